#!/usr/bin/env python3
"""Fuzz one of Praxis's own parsers with Atheris: scripts/fuzz_parsers.py NAME [libFuzzer flags].

A parser may return or raise InputError with one line. Anything else is a fault, and so is an input that takes
over 2 s or 1 GB. Crash files and the corpus go to artifacts/parsers/NAME/.
"""

import contextlib
import json
import random
import sys
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import atheris
import msgpack

instrumented = atheris.instrument_imports(include=["praxis_fuzz"])
# Atheris never frees the operands of a comparison that it traces, and in the ELF reader those are large arrays.
instrumented._trace_dataflow = sys.argv[1:2] != ["elf"]
with instrumented:
    from praxis_fuzz.checks.leads import find_leads
    from praxis_fuzz.config import load_config, parse_config
    from praxis_fuzz.config.accounts import parse_account
    from praxis_fuzz.errors import InputError
    from praxis_fuzz.executor.executor import Executor
    from praxis_fuzz.executor.target import Target
    from praxis_fuzz.findings.archive import canonical, pack_archive, parse_archive
    from praxis_fuzz.findings.bundle import Bundle
    from praxis_fuzz.findings.corpus import checked_recipe
    from praxis_fuzz.findings.replay import replay
    from praxis_fuzz.findings.story import story_lines, tell
    from praxis_fuzz.idl import parse_idl
    from praxis_fuzz.idl.codec import decode, decode_account, encode
    from praxis_fuzz.idl.layout import min_size, static_fields
    from praxis_fuzz.sbpf.probes import Probes
    from praxis_fuzz.sbpf.reader import read_program
    from praxis_fuzz.svm.fork import parse_snapshot
    from praxis_mutators.record import Record, pack

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_FLAGS = ["-max_total_time=120", "-timeout=2", "-rss_limit_mb=1024", "-max_len=16384"]
OWN_FLAGS = {"elf": ["-max_len=65536"], "bundle": ["-max_len=65536"]}


def use_idl(content: bytes) -> None:
    """An IDL that loads must also be safe to use."""
    idl = parse_idl(content, "input")
    find_leads(idl)
    for data in (bytes(256), b"\1\0\0\0" * 64):
        for account in idl.accounts:
            static_fields(account)
            decode_account(idl, account.tag + data)
        for instruction in idl.instructions:
            min_size(instruction.args)
            with contextlib.suppress(ValueError):
                encode(instruction.args, decode(instruction.args, data))


def use_elf(content: bytes) -> None:
    Probes(read_program(content, "input")).build()


@cache
def escrow() -> Target:
    return Target(load_config(ROOT / "harness" / "targets" / "escrow" / "praxis.toml"))


def use_bundle(content: bytes) -> None:
    """A bundle that loads must also convert and replay."""
    bundle, target = Bundle.from_bytes(content, "input"), escrow()
    assert Bundle.from_bytes(bundle.to_json().encode(), "JSON").to_bytes() == bundle.to_bytes()
    target.deploy(target.program_id)  # which forgets the recipes and stand-ins of earlier bundles
    story_lines(tell(target.world, replay(target, bundle).trace))


def use_recipe(content: bytes) -> None:
    """A recipe that loads must also run, for an honest actor and in an attack."""
    recipe, executor = checked_recipe(content, "input"), escrow_executor()
    if recipe.instruction in executor.target.book.base:
        executor.target.book.forget_drafts()
        record = Record(recipe=executor.target.book.draft(recipe))
        for each in (record, record._replace(actor=3, attack=1, slot=1)):
            executor.run(pack(each))


@cache
def escrow_executor() -> Executor:
    return Executor(escrow(), cache_bytes=0)


def use_archive(content: bytes) -> None:
    """With its checksum put right as well, since no mutation would get past it."""
    with contextlib.suppress(InputError):
        parse_archive(content, "input")
    archive = canonical(*parse_archive(content[:-32] + sha256(content[:-32]).digest(), "input"))
    assert parse_archive(pack_archive(archive), "input") == archive


# Name -> the parser, and a pattern for its seed files.
PARSERS: dict[str, tuple[Callable[[bytes], object], str]] = {
    "idl": (use_idl, "tests/samples/*.idl.json"),
    "config": (lambda content: parse_config(content, Path("praxis.toml")), "tests/samples/praxis.toml"),
    "account": (lambda content: parse_account(content, "input"), "tests/samples/account.json"),
    "fork": (lambda content: parse_snapshot(content, "input"), "tests/samples/fork-*.msgpack"),
    "elf": (use_elf, "harness/targets/escrow/*.so"),
    "bundle": (use_bundle, "tests/samples/bundle-*"),
    "recipe": (use_recipe, "tests/samples/corpus-v1/recipes/*"),
    "archive": (use_archive, "tests/samples/archive-*"),
}

ODD_VALUES: list[Any] = [None, True, -1, 0, 1, 255, 1 << 20, 1 << 64, 1e400, 0.5, "", "0", "\ud800", "\n", [], {}, [[]]]


def places(node: Any) -> Iterator[tuple[Any, Any]]:
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    """Most changes to the bytes of a document only break its syntax, so it mostly has a value replaced instead."""
    rng = random.Random(seed)
    if content.startswith(b"\x7fELF") and rng.random() < 0.9:
        # In place, since an insertion moves every offset, and mostly in the headers at either end.
        at = rng.choice([rng.randrange(256), len(content) - rng.randrange(1024), rng.randrange(len(content))])
        at = max(at, 0)
        return (content[:at] + bytes(atheris.Mutate(content[at : at + 8], 8)).ljust(8, b"\0") + content[at + 8 :])[
            :max_size
        ]
    is_json = content.lstrip()[:1] in (b"{", b"[")
    load, dump = (json.loads, lambda value: json.dumps(value).encode()) if is_json else (msgpack.unpackb, msgpack.packb)
    with contextlib.suppress(ValueError, RecursionError, OverflowError):
        document = load(content)
        if (spots := list(places(document))) and rng.random() < 0.9:
            parent, key = rng.choice(spots)
            alike = [holder[name] for holder, name in spots if name == key]
            anything = [holder[name] for holder, name in spots]
            if rng.random() < 0.15:
                del parent[key]
            else:
                parent[key] = load(dump(rng.choice(rng.choice([ODD_VALUES, alike, alike, anything]))))
            return bytes(dump(document)[:max_size])
    return bytes(atheris.Mutate(content, max_size))


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in PARSERS:
        sys.exit(f"usage: {sys.argv[0]} {{{','.join(PARSERS)}}} [libFuzzer flags]")
    name, flags = sys.argv[1], sys.argv[2:]
    parse, seeds = PARSERS[name]

    def test_one(content: bytes) -> None:
        try:
            parse(content)
        except InputError as error:
            assert str(error).isprintable(), "the message is not one printable line"

    folder = ROOT / "artifacts" / "parsers" / name
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(sorted(ROOT.glob(seeds))):
        (corpus / f"seed-{index}").write_bytes(seed.read_bytes())
    inputs = [] if any(not flag.startswith("-") for flag in flags) else [str(corpus)]
    arguments = [sys.argv[0], *DEFAULT_FLAGS, *OWN_FLAGS.get(name, ()), f"-artifact_prefix={folder}/", *flags, *inputs]
    atheris.Setup(arguments, test_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
