"""The folder of a campaign: corpus/, findings/, runs/ and reports/."""

from pathlib import Path

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import read_file, write_file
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

    def save(self, bundle: Bundle) -> None:
        """The bundle is the record, and goes first. The crash file and the JSON are views of it."""
        finding, folder = bundle.finding, self.findings_folder
        path = folder / f"{finding.id}.bundle"
        outdated = read_bundle(path) if path.exists() else None
        if outdated and outdated.program_sha256 == bundle.program_sha256 and outdated.finding.rank >= finding.rank:
            return  # another campaign on this folder got there first
        write_file(path, bundle.to_bytes())
        self.corpus.add_recipes(bundle.recipes)
        write_file(self.crash_file(bundle), bundle.input)
        write_file(folder / f"{finding.id}.json", finding.model_dump_json(indent=2) + "\n")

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
