"""The inputs and findings of a campaign, in memory and on disk."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from praxis_fuzz.checks.pack import select_checks
from praxis_fuzz.engine.messages import Entry
from praxis_fuzz.engine.settings import Settings
from praxis_fuzz.engine.watchdog import name_of
from praxis_fuzz.executor.target import Target
from praxis_fuzz.files import read_file
from praxis_fuzz.findings.bundle import Bundle, make_bundle
from praxis_fuzz.findings.corpus import MAX_INPUT_FILE_BYTES, Corpus, add_recipes
from praxis_fuzz.findings.finding import Finding, signature
from praxis_fuzz.findings.replay import replay
from praxis_fuzz.findings.store import Store
from praxis_fuzz.text import base58, printable
from praxis_mutators.record import MAX_INPUT, RECORD_SIZE, unpack


class Ledger:
    def __init__(self, target: Target, store: Store, settings: Settings) -> None:
        self._target, self._store, self._settings = target, store, settings
        self.entries = load_entries(target, [store.corpus.folder]) if store.corpus.folder.exists() else []
        self.seeds = load_entries(target, settings.seeds)
        self._inputs = {data for data, _ in self.entries}
        self.findings = {finding.id: finding for finding in current_findings(target, store)}

    def add(self, entries: Iterable[Entry]) -> None:
        for data, recipes in entries:
            if data not in self._inputs:
                self._inputs.add(data)
                add_recipes(self._target.book, recipes, "a worker")
                self._store.corpus.add(data, recipes)
                self.entries.append((data, recipes))

    def file(self, bundle: Bundle) -> None:
        finding = bundle.finding
        if finding.id not in self.findings or self.findings[finding.id].rank < finding.rank:
            finding.seed, finding.replay_cmd = self._settings.seed, self._replay_command(finding)
            self._store.save(bundle)
            self.findings[finding.id] = finding

    def file_timeout(self, entry: Entry, seconds: float, in_last_step: bool) -> str | None:
        """Returns the name of the call, if known. The input is not run again here: it would hang the supervisor."""
        data, limit = entry[0][:MAX_INPUT], self._settings.timeout_secs
        add_recipes(self._target.book, entry[1], "a worker")
        name = next((name_of(self._target, record) for record in unpack(data)[-1:] if in_last_step), None)
        finding = Finding(
            id=signature(("timeout", name or "")),
            instruction=name and printable(name),
            kind="timeout",
            severity="medium",
            confidence="suspected",
            message=f"a call, with the harness's code for it, ran for more than {limit:g} s",
            actions=len(data) // RECORD_SIZE,
            found_after_secs=round(seconds, 2),
        )
        self.file(make_bundle(self._target, finding, "", [], data).model_copy(update={"timeout_secs": limit}))
        return name

    def _replay_command(self, finding: Finding) -> str:
        config = self._target.config
        words: list[object] = ["--config", config.source]
        if not config.source:
            words = ["--program", config.program.path]
            words += ["--idl", config.program.idl] if config.program.idl else []
            words += ["--program-id", base58(config.program.id)] if config.program.id else []
        words += ["--forked"] * (config.backend.fuzz == "fork")
        words += ["--out", self._store.folder.absolute(), "--seed", finding.id]
        here = Path.cwd()
        shown = (
            word.relative_to(here) if isinstance(word, Path) and word.is_relative_to(here) else word for word in words
        )
        return shlex.join(["praxis", "replay", *map(str, shown)])


def load_entries(target: Target, paths: Iterable[Path]) -> list[Entry]:
    """The inputs of these corpus folders or files. Their recipes are entered in the target's book."""
    inputs: list[bytes] = []
    beside_files: dict[Path, None] = {}
    for path in paths:
        if path.is_dir():
            inputs += Corpus(path).load(target.book)
        else:
            inputs.append(read_file(path, MAX_INPUT_FILE_BYTES))
            beside_files |= {path.parent: None, path.absolute().parent.parent / "corpus": None}
    for folder in beside_files:
        Corpus(folder).load_recipes(target.book)
    return [(data, target.book.recipes_of(data)) for data in inputs]


def current_findings(target: Target, store: Store) -> list[Finding]:
    """The stored findings that hold for this build and these checks. The others stay on disk."""
    enabled = (None, *select_checks(target.config.checks.enabled))

    def holds(bundle: Bundle) -> bool:
        """A harness may have changed although the program has not."""
        if bundle.program_sha256 == target.digest and bundle.finding.kind not in ("invariant", "timeout"):
            return True
        if not (reproduced := replay(target, bundle).reproduced):
            store.outdated.add(bundle.finding.id)
        return reproduced

    return [bundle.finding for bundle in store.bundles() if bundle.finding.check in enabled and holds(bundle)]
