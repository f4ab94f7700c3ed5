"""A finding as a stand-alone test. A bundle is untrusted, so its text goes only into comments and literals."""

import os
import re
import textwrap
import zlib
from base64 import b64encode
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from praxis_fuzz.api.regression_runner import fingerprint
from praxis_fuzz.errors import InputError
from praxis_fuzz.executor.target import Target
from praxis_fuzz.findings.bundle import Bundle, StoredTransaction
from praxis_fuzz.findings.story import story_lines
from praxis_fuzz.svm.protocol import SIGNER, WRITABLE
from praxis_fuzz.text import base58, printable
from praxis_fuzz.world.world import stand_in_elf

_DOCSTRING = '''\
"""A regression test written by Praxis. It needs only solders.

It fails while the program answers these transactions exactly as the flawed build did.
Set PRAXIS_PROGRAM to run it on another build.
"""
'''


def regression_name(bundle: Bundle) -> str:
    return "test_" + re.sub(r"[^a-z0-9]+", "_", f"{bundle.finding.kind}_{bundle.finding.id}".lower())[:60]


def regression_test(bundle: Bundle, target: Target, folder: Path) -> str:
    """The source of a test that will be kept in `folder`."""
    finding = bundle.finding
    if not bundle.transactions:
        raise InputError(f"the finding {finding.id} has no transactions to run again")
    if bundle.program_id != target.program_id:
        raise InputError(f"the finding {finding.id} was recorded for the program at {base58(bundle.program_id)}")
    runner = files(__package__).joinpath("regression_runner.py").read_text().partition('"""\n')[2]
    what = printable(f"{finding.severity} {finding.invariant or finding.kind}: {finding.message}")
    end = {each.address: each for sent in bundle.transactions for each in (*sent.given, *sent.changes)}
    written = {each.address for sent in bundle.transactions for each in sent.changes}
    lines = [
        _DOCSTRING,
        # This comes after line 2, where a comment could declare an encoding.
        *(f"# {line}".rstrip() for line in (*textwrap.wrap(what, 116), "", *story_lines(finding.steps))),
        runner,
        "",
        f"def {regression_name(bundle)}() -> None:",
        "    programs = {",
        *(f"        {base58(key)!r}: {source}," for key, source in _programs(bundle, target, folder)),
        "    }",
        f"    assert not shows_the_bug(programs, TRANSACTIONS, END), {what!a}",
        "\n",
        "TRANSACTIONS = [",
        *(f"    {line}" for sent in bundle.transactions for line in _transaction(sent)),
        "]",
        "END = {",
        *(
            f"    {base58(key)!r}: {fingerprint(each.lamports, each.owner, each.data)!r},"
            for key, each in end.items()
            if key in written
        ),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _programs(bundle: Bundle, target: Target, folder: Path) -> Iterator[tuple[bytes, str]]:
    """The user's programs are read from their files, and any others are embedded."""
    assert target.config.program.path
    yield target.program_id, f"program_under_test({os.path.relpath(target.config.program.path, folder)!a})"
    paths = {other.id: other.path for other in target.config.programs}
    used = {key for sent in bundle.transactions for each in sent.instructions for key in (each.program, *each.keys)}
    for key, elf in (dict.fromkeys(bundle.stand_ins, stand_in_elf()) | target.world.programs).items():
        if key in used and key != target.program_id:
            yield (
                key,
                f"beside({os.path.relpath(paths[key], folder)!a})" if key in paths else f"unpacked({_packed(elf)})",
            )


def _transaction(sent: StoredTransaction) -> Iterator[str]:
    yield "{"
    yield f"    'attacker': {sent.hostile}, 'slot': {sent.slot}, 'timestamp': {sent.timestamp},"
    yield "    'given': ["
    for account in sent.given:
        address, owner = base58(account.address), base58(account.owner)
        yield f"        ({address!r}, {account.lamports}, {owner!r}, {_packed(account.data)}),"
    yield "    ],"
    yield "    'instructions': ["
    for instruction in sent.instructions:
        yield f"        ({base58(instruction.program)!r}, {instruction.data.hex()!r}, ["
        for key, flags in zip(instruction.keys, instruction.flags, strict=False):
            yield f"            ({base58(key)!r}, {'s' * bool(flags & SIGNER) + 'w' * bool(flags & WRITABLE)!r}),"
        yield "        ]),"
    yield "    ],"
    yield f"    'error': {sent.error!a},"
    yield "},"


def _packed(data: bytes) -> str:
    return repr(b64encode(zlib.compress(data, 9)).decode())
