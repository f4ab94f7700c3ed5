"""Compile instructions to the wire format. All but the data is reusable, and most calls differ only in data."""

from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

from praxis_fuzz.svm.protocol import SIGNER, WRITABLE, Instruction

MAX_KEYS = 128
# Signers come first, and within each half the writable keys.
_RANK = {SIGNER | WRITABLE: 0, SIGNER: 1, WRITABLE: 2, 0: 3}


class Layout(NamedTuple):
    keys: list[bytes]
    stateful: list[bytes]  # all but the payer and those that can only be read
    signers: int
    front: bytes  # blank signatures, header, keys, a blank blockhash and the count of instructions
    heads: list[bytes]  # each instruction up to its data

    def serialize(self, instructions: Sequence[Instruction]) -> bytes:
        if len(instructions) == 1:
            data = instructions[0][3]
            return b"".join((self.front, self.heads[0], short_length(len(data)), data))
        wire = self.front
        for head, instruction in zip(self.heads, instructions, strict=True):
            wire += head + short_length(len(instruction.data)) + instruction.data
        return wire


@cache
def short_length(length: int) -> bytes:
    return bytes((length,)) if length < 128 else bytes((length & 127 | 128,)) + short_length(length >> 7)


def lay_out(instructions: Sequence[Instruction], payer: bytes, read_only: Container[bytes] = ()) -> Layout:
    merged = {payer: SIGNER | WRITABLE}
    for program, keys, flags, _ in instructions:
        for key, flag in zip(keys, flags, strict=True):
            merged[key] = 0 if key in read_only else merged.get(key, 0) | flag
        merged.setdefault(program, 0)
    if len(merged) > MAX_KEYS:
        raise ValueError(f"a transaction may name at most {MAX_KEYS} accounts")
    groups: tuple[list[bytes], ...] = ([], [], [], [])
    for key, flag in merged.items():
        groups[_RANK[flag]].append(key)
    ordered = groups[0] + groups[1] + groups[2] + groups[3]
    position = dict(zip(ordered, range(MAX_KEYS), strict=False)).__getitem__
    signers = len(groups[0]) + len(groups[1])
    front = b"".join(
        (
            short_length(signers),
            bytes(64 * signers),
            bytes((signers, len(groups[1]), len(groups[3]))),
            short_length(len(ordered)),
            *ordered,
            bytes(32),
            short_length(len(instructions)),
        )
    )
    heads = [
        bytes((position(program),)) + short_length(len(keys)) + bytes(map(position, keys))
        for program, keys, _, _ in instructions
    ]
    return Layout(ordered, [key for key in ordered[1:] if key not in read_only], signers, front, heads)
