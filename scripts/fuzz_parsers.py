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
from pathlib import Path
from typing import Any

import atheris

with atheris.instrument_imports(include=["praxis_fuzz"]):
    from praxis_fuzz.checks.leads import find_leads
    from praxis_fuzz.config import parse_config
    from praxis_fuzz.config.accounts import parse_account
    from praxis_fuzz.errors import InputError
    from praxis_fuzz.idl import parse_idl
    from praxis_fuzz.idl.codec import decode, decode_account, encode
    from praxis_fuzz.idl.layout import min_size, static_fields
    from praxis_fuzz.svm.fork import parse_snapshot

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_FLAGS = ["-max_total_time=120", "-timeout=2", "-rss_limit_mb=1024", "-max_len=16384"]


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


# Name -> the parser, and a pattern for its seed files.
PARSERS: dict[str, tuple[Callable[[bytes], object], str]] = {
    "idl": (use_idl, "tests/samples/*.idl.json"),
    "config": (lambda content: parse_config(content, Path("praxis.toml")), "tests/samples/praxis.toml"),
    "account": (lambda content: parse_account(content, "input"), "tests/samples/account.json"),
    "fork": (lambda content: parse_snapshot(content, "input"), "tests/samples/fork-*.msgpack"),
}

ODD_VALUES: list[Any] = [None, True, -1, 0, 1, 255, 1 << 20, 1 << 64, 1e400, 0.5, "", "0", "\ud800", "\n", [], {}, [[]]]


def places(node: Any) -> Iterator[tuple[Any, Any]]:
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    """Most changes to the bytes of JSON only break its syntax, so JSON mostly has a value replaced instead."""
    rng = random.Random(seed)
    with contextlib.suppress(ValueError, RecursionError):
        document = json.loads(content)
        if (spots := list(places(document))) and rng.random() < 0.9:
            parent, key = rng.choice(spots)
            alike = [holder[name] for holder, name in spots if name == key]
            anything = [holder[name] for holder, name in spots]
            if rng.random() < 0.15:
                del parent[key]
            else:
                parent[key] = json.loads(json.dumps(rng.choice(rng.choice([ODD_VALUES, alike, alike, anything]))))
            return json.dumps(document).encode()[:max_size]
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
    arguments = [sys.argv[0], *DEFAULT_FLAGS, f"-artifact_prefix={folder}/", *flags, *inputs]
    atheris.Setup(arguments, test_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
