"""The folder of a campaign: corpus/, findings/, runs/ and reports/."""

from pathlib import Path

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import locked, read_file, remove_abandoned, write_file
from praxis_fuzz.findings.bundle import MAX_BUNDLE_BYTES, Bundle
from praxis_fuzz.findings.corpus import Corpus, input_name
from praxis_fuzz.findings.finding import Finding, by_severity


def read_bundle(path: Path) -> Bundle:
    return Bundle.from_bytes(read_file(path, MAX_BUNDLE_BYTES), path)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.corpus = Corpus(folder / "corpus")
        self.findings_folder, self.runs_folder, self.reports_folder = (
            folder / name for name in ("findings", "runs", "reports")
        )
        self.outdated: set[str] = set()  # ids whose bundles no longer reproduce, so that any new one is better

    def save(self, bundle: Bundle) -> None:
        """The bundle is the record. It goes last, so that it is never on disk without its crash file and JSON."""
        finding, folder = bundle.finding, self.findings_folder
        path = folder / f"{finding.id}.bundle"
        with locked(folder):
            old = read_bundle(path) if path.exists() else None
            is_rival = old and old.program_sha256 == bundle.program_sha256 and finding.id not in self.outdated
            if old and is_rival and old.finding.rank >= finding.rank:
                return  # another campaign on this folder got there first
            self.corpus.add_recipes(bundle.recipes)
            write_file(self.crash_file(bundle), bundle.input)
            write_file(folder / f"{finding.id}.json", finding.model_dump_json(indent=2) + "\n")
            write_file(path, bundle.to_bytes(), sync=True)
            self.outdated.discard(finding.id)

    def tidy(self) -> None:
        for folder in (self.corpus.folder, self.corpus.folder / "recipes", self.findings_folder, self.runs_folder):
            remove_abandoned(folder)

    def crash_file(self, bundle: Bundle) -> Path:
        return (
            self.findings_folder
            / f"{'timeout' if bundle.finding.kind == 'timeout' else 'crash'}-{input_name(bundle.input)}"
        )

    def bundles(self) -> list[Bundle]:
        return [read_bundle(path) for path in sorted(self.findings_folder.glob("*.bundle"))]

    def findings(self) -> list[Finding]:
        return by_severity(bundle.finding for bundle in self.bundles())

    def bundle(self, finding_id: str) -> Bundle:
        """The bundle whose id is, or begins with, this."""
        prefix = finding_id.strip().lower()
        paths = [path for path in self.findings_folder.glob("*.bundle") if prefix and path.stem.startswith(prefix)]
        if len(paths) != 1:
            raise InputError(f"{self.findings_folder}: {len(paths) or 'no'} findings have the id {finding_id!r}")
        return read_bundle(paths[0])
