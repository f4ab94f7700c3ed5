"""Values encode to known bytes and come back."""

import json
import os
import random
import struct
from pathlib import Path

import pytest
from solders import system_program
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from praxis_fuzz.idl import load_idl
from praxis_fuzz.idl import types as wire
from praxis_fuzz.idl.codec import decode, decode_account, encode, to_plain
from praxis_fuzz.idl.error_names import error_name
from praxis_fuzz.idl.layout import fixed_size, min_size, static_fields
from praxis_fuzz.idl.model import Idl

SAMPLES = Path(__file__).parent / "samples"
KEY = Pubkey(b"\7" * 32)


def sample(dialect):
    return load_idl(SAMPLES / f"{dialect}.idl.json")


def real_idls():
    if "PRAXIS_TEST_DATA" not in os.environ:
        pytest.skip("PRAXIS_TEST_DATA does not name a folder with third-party IDLs")
    return Path(os.environ["PRAXIS_TEST_DATA"]) / "idls"


def any_value(layout, rng, depth=0):
    def length(count):
        return count if isinstance(count, int) else rng.randrange(4) if depth < 8 else 0

    def inner(item):
        return any_value(item, rng, depth + 1)

    match layout:
        case wire.Int(size=size, signed=signed):
            raw = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])
            return int.from_bytes(raw, "little", signed=signed)
        case wire.Float():
            return rng.randrange(-999, 999) / 8
        case wire.Bool():
            return rng.random() < 0.5
        case wire.Key():
            return Pubkey(rng.randbytes(32))
        case wire.Blob(text=True, count=count):
            return "".join(rng.choices("ab" if isinstance(count, int) else "aé\0", k=length(count)))
        case wire.Blob():
            return rng.randbytes(length(layout.count))
        case wire.Seq():
            return [inner(layout.item) for _ in range(length(layout.count))]
        case wire.Option():
            value = inner(layout.item) if rng.random() < 0.7 else None
            # Without a prefix, zeros are None.
            return value if value is None or layout.prefix or any(encode(layout.item, value)) else None
        case wire.Struct():
            return {field.name: inner(field.type) for field in layout.fields if not isinstance(field.type, wire.Const)}
        case wire.Enum():
            variant = rng.choice(layout.variants)
            return {variant.name: body} if (body := inner(variant.body)) else variant.name
        case wire.Sized():
            return inner(layout.item)
        case wire.Recursive():
            return inner(layout.target)


def assert_round_trips(idl):
    rng = random.Random(0)
    layouts = [instruction.args for instruction in idl.instructions for _ in range(20)]
    for layout in layouts + [account.layout for account in idl.accounts if min_size(account.layout) < 10_000]:
        value = any_value(layout, rng)
        data = encode(layout, value)
        assert to_plain(decode(layout, data)) == to_plain(value)
        assert encode(layout, decode(layout, data)) == data
        assert len(data) >= min_size(layout)
        assert fixed_size(layout) in (None, len(data))


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.idl.json")), ids=lambda path: path.name)
def test_samples_round_trip(path):
    assert_round_trips(load_idl(path))


def test_real_idls_load_whole_and_round_trip():
    paths = sorted(real_idls().glob("*.json"))
    assert paths
    for path in paths:
        idl, root = load_idl(path), json.loads(path.read_bytes())
        assert len(idl.instructions) == len(root.get("program", root)["instructions"])
        assert all("is not defined" in note for note in idl.notes), path.name
        assert_round_trips(idl)


def test_system_instructions_match_those_of_solders():
    instructions = {instruction.name: instruction for instruction in load_idl(real_idls() / "system.json").instructions}
    instruction = instructions["create_account_with_seed"]
    data = instruction.tag + encode(instruction.args, [KEY, "seed", 5, 6, KEY])
    keys = dict.fromkeys(["from_pubkey", "to_pubkey", "base", "owner"], KEY)
    assert data == system_program.create_account_with_seed({**keys, "seed": "seed", "lamports": 5, "space": 6}).data


@pytest.mark.parametrize("name", ["system", "spl_token", "spl_token_2022", "associated_token"])
def test_built_in_error_names_match_the_programs_own(name):
    idl = load_idl(real_idls() / f"{name}.json")
    assert {code: error_name(Idl("other"), idl.address, False, code) for code in idl.errors} == idl.errors


@pytest.mark.parametrize(
    ("dialect", "value", "expected"),
    [
        (
            "anchor",
            {"terms": {"first": 1, "rest": [2, 3]}, "rule": {"AllOf": {"rules": ["anyone"]}}, "memo": "é"},
            "0100 0200 0300  02 01000000 00  01 02000000 c3a9",
        ),
        ("anchor-legacy", {"tier_id": 4, "rates": {"cells": [-1, 1]}, "heir": None}, "04 ffff 0100" + " 00" * 36),
        (
            "shank",
            {"limits": {1: 2}, "flags": {9, 3}, "range": (-2, b"z")},
            "01000000 01 0200  02000000 03 09  fe 01000000 7a",
        ),
        (
            "codama",
            {"amount": 1, "memo": "a" * 128, "speed": "very_fast", "cap": None, "shares": [1, 2]},
            "0001 03 8001" + " 61" * 128 + " 0900 0000 0100 0200",
        ),
    ],
)
def test_known_bytes(dialect, value, expected):
    assert encode(sample(dialect).instructions[0].args, value) == bytes.fromhex(expected)


def test_a_key_may_be_given_in_any_form():
    keypair = Keypair.from_seed(bytes(32))
    key = keypair.pubkey()
    assert {encode(wire.Key(), form) for form in (keypair, key, str(key), bytes(key))} == {bytes(key)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"terms": {"first": 1, "rest": [2, 1 << 16]}}, r"terms\.rest\.1: expected a u16, got 65536"),
        ({"terms": {"first": 1, "rest": [2]}}, r"terms\.rest: expected a length of 2"),
        ({"terms": {"first": 1}}, r"terms\.rest: missing"),
        ({"rule": "anyon"}, "rule: unknown variant 'anyon'; did you mean 'anyone'"),
        ({"rule": {"only": 32}}, r"rule\.only\.0: expected an address"),
        ({"memo": 3}, "memo: expected text"),
        ({"meno": ""}, "unknown field 'meno'; did you mean 'memo'"),
    ],
)
def test_a_mismatch_names_its_field(change, message):
    value = {"terms": {"first": 1, "rest": [2, 3]}, "rule": "anyone", "memo": None}
    with pytest.raises(ValueError, match=f"^{message}"):
        encode(sample("anchor").instructions[0].args, value | change)


@pytest.mark.parametrize(
    ("layout", "data"),
    [
        (wire.Seq(wire.Struct(), wire.Int(4)), b"\xff" * 4),
        (wire.Seq(wire.Struct(), None), b"\0"),
        (wire.Seq(wire.Int(2), None), b"\0\0\0"),
        (wire.Blob(wire.Int(16)), b"\xff" * 20),
        (wire.Option(wire.Int(1)), b"\2\0"),
        (wire.Bool(), b"\2"),
        (wire.Int(2, varint=True), b"\xff\xff\x7f"),
        (sample("anchor").instructions[0].args, bytes(6) + b"\2\1\0\0\0" * 5000),
    ],
    ids=range(8),
)
def test_hostile_data_is_a_value_error(layout, data):
    with pytest.raises(ValueError):
        decode(layout, data)


def test_padding_cannot_fill_the_memory():
    with pytest.raises(ValueError, match="longer than the limit"):
        encode(wire.Seq(wire.Option(wire.Blob(1 << 20), padded=True), None), [None] * 100)


def test_fields_may_have_the_names_of_dict_methods():
    layout = wire.Struct(tuple(wire.Field(name, wire.Int(1)) for name in ("get", "items", "keys", "update")))
    value = decode(layout, b"\1\2\3\4")
    assert (value["items"], to_plain(value)["keys"], encode(layout, value)) == (2, 3, b"\1\2\3\4")


def test_accounts_are_told_apart_by_tag():
    idl = sample("anchor")
    account, vault = decode_account(idl, b"\x09\x09" + bytes(KEY) + b"\1\0\xfe" + bytes(8))
    assert (account.name, vault.owner, vault.limit) == ("vault", KEY, None)
    assert json.dumps(to_plain(vault)) == f'{{"owner": "{KEY}", "frozen": true, "limit": null, "bump": 254}}'
    assert decode_account(idl, bytes(45)) is None
    assert decode_account(idl, b"\x09\x09") is None


def test_untagged_accounts_are_told_apart_by_a_leading_enum():
    account, receipt = decode_account(sample("shank"), b"\1" + struct.pack("<Q", 5))
    assert (account.name, receipt.amount) == ("receipt", 5)


def test_token_account_fields_are_where_the_token_program_keeps_them():
    idl = load_idl(real_idls() / "spl_token.json")
    account, _ = decode_account(idl, bytes(165))
    offsets = {field.path: field.offset for field in static_fields(account)}
    assert [offsets[path] for path in ("owner", "amount", "delegate", "state.tag")] == [32, 64, 76, 108]
