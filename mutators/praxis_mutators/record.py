"""The action record, format 1. Every byte string decodes, and zero means "as the recipe has it"."""

import struct
from enum import IntEnum
from typing import NamedTuple

RECORD_SIZE = 32
MAX_RECORDS = 64
MAX_INPUT = RECORD_SIZE * MAX_RECORDS

KIND, RECIPE, ACTOR, ATTACK, SLOT, CHOICES, VARIANT, ARGS = 0, 1, 5, 6, 7, 8, 15, 16
CHOICE_COUNT, ARGS_SIZE, EXTENSION_SIZE = VARIANT - CHOICES, RECORD_SIZE - ARGS, RECORD_SIZE - 1
JOINED = 0x80  # in the kind byte: part of the previous record's transaction
ACTORS = 4
FIRST_ATTACK = 0xC0  # lower values of the attack byte are honest


class Kind(IntEnum):
    CALL = 0
    FORWARDED = 1  # a call through the attacker's program
    CLOCK = 2
    PRICE = 3
    TRANSFER = 4  # a token or lamport operation
    USER = 5
    EXTENSION = 6  # 31 more bytes of arguments for the record before it


KINDS = tuple(Kind(byte % 8 % 7) for byte in range(256))
_CONTINUES = tuple(byte >= JOINED or KINDS[byte] is Kind.EXTENSION for byte in range(256))
_STARTERS = bytes(byte for byte in range(256) if not _CONTINUES[byte])
_ATTACKS = tuple(byte - FIRST_ATTACK if byte >= FIRST_ATTACK else None for byte in range(256))
_FIELDS = struct.Struct(f"B{ACTOR - RECIPE}sBBB{CHOICE_COUNT}sB{ARGS_SIZE}s")
_SPLITTERS = [struct.Struct(f"{RECORD_SIZE}s" * count).unpack_from for count in range(MAX_RECORDS + 1)]
_EXTENSION, _new = Kind.EXTENSION, tuple.__new__  # both are slow to reach by their own names


class Record(NamedTuple):
    """One action: a record together with its extensions."""

    kind: Kind = Kind.CALL
    recipe: bytes = bytes(4)
    actor: int = 0
    attack: int | None = None
    slot: int = 0
    choices: bytes = bytes(CHOICE_COUNT)
    variant: int = 0
    args: bytes = bytes(ARGS_SIZE)


def split(data: bytes) -> list[bytes]:
    """Cut an input into its transactions. A ragged tail, and anything past 64 records, is ignored."""
    end = min(len(data), MAX_INPUT) & -RECORD_SIZE
    records = list(_SPLITTERS[end // RECORD_SIZE](data))
    if not data[:end:RECORD_SIZE].translate(None, _STARTERS):
        return records
    transactions: list[bytes] = []
    for record in records:
        if transactions and _CONTINUES[record[KIND]]:
            transactions[-1] += record
        else:
            transactions.append(record)
    return transactions


def unpack(transaction: bytes) -> list[Record]:
    records: list[Record] = []
    at = 0
    for first, recipe, actor, attack, slot, choices, variant, args in _FIELDS.iter_unpack(transaction):
        if (kind := KINDS[first]) is not _EXTENSION:
            records.append(_new(Record, (kind, recipe, actor % ACTORS, _ATTACKS[attack], slot, choices, variant, args)))
        elif records:
            records[-1] = records[-1]._replace(args=records[-1].args + transaction[at + 1 : at + RECORD_SIZE])
        at += RECORD_SIZE
    return records


def pack(*records: Record) -> bytes:
    """The bytes of one transaction."""
    packed = b""
    for record in records:
        attack = 0 if record.attack is None else FIRST_ATTACK + record.attack
        packed += bytes((record.kind | JOINED * bool(packed), *record.recipe, record.actor, attack, record.slot))
        packed += record.choices + bytes((record.variant,)) + record.args[:ARGS_SIZE].ljust(ARGS_SIZE, b"\0")
        for at in range(ARGS_SIZE, len(record.args), EXTENSION_SIZE):
            packed += bytes((Kind.EXTENSION,)) + record.args[at : at + EXTENSION_SIZE].ljust(EXTENSION_SIZE, b"\0")
    return packed
