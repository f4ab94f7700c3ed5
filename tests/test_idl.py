"""Each dialect loads into the model, and a bad IDL is refused in one line."""

import hashlib
import json
import time
from pathlib import Path

import pytest

from praxis_fuzz.errors import InputError
from praxis_fuzz.idl import load_idl, parse_idl
from praxis_fuzz.idl.error_names import error_name
from praxis_fuzz.idl.layout import fixed_size, min_size, static_fields
from praxis_fuzz.idl.model import AccountSeed, ArgSeed, ConstSeed, Derivation, Slot
from praxis_fuzz.idl.names import snake_case
from praxis_fuzz.idl.types import Blob
from praxis_fuzz.text import key_of

SAMPLES = Path(__file__).parent / "samples"
DIALECTS = ["anchor", "anchor-legacy", "shank", "codama"]


def sample(dialect):
    return load_idl(SAMPLES / f"{dialect}.idl.json")


def legacy(argument="u8", types=(), accounts=(), count=1):
    args = [{"name": "x", "type": argument}]
    instructions = [{"name": f"go{n or ''}", "accounts": list(accounts), "args": args} for n in range(count)]
    return json.dumps({"name": "p", "instructions": instructions, "types": list(types)}).encode()


def struct(name, *fields, **more):
    return {"name": name, "type": {"kind": "struct", "fields": list(fields)}, **more}


def doubling(levels):
    return [struct("T0", "u8"), *(struct(f"T{n + 1}", *[{"defined": f"T{n}"}] * 2) for n in range(levels))]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialect_is_recognised(dialect):
    idl = sample(dialect)
    assert (idl.name, idl.version, idl.dialect, idl.notes) == ("bank", "0.1.0", dialect, ())
    assert idl.address == key_of("Fg6PaFpoGXkYsidMpWTK6W2BeZ7FEfcYkg476zPFsLnS")


def test_anchor_groups_are_flattened_and_their_seeds_name_the_nearest_account():
    vault_seeds = (ConstSeed(b"v"), AccountSeed("owner"), ArgSeed("terms.first"))
    book_seeds = (AccountSeed("referral_owner"), AccountSeed("vault", "owner", "vault"))
    assert sample("anchor").instructions[0].slots == (
        Slot("owner", writable=True, signer=True, relations=("vault",)),
        Slot("vault", writable=True, pda=Derivation(vault_seeds), account_type="vault"),
        Slot("referral_owner"),
        Slot("book", optional=True, pda=Derivation(book_seeds, AccountSeed("system_program"))),
        Slot("system_program", address=bytes(32)),
    )


def test_zero_copy_fields_are_aligned_as_on_sbf():
    book = sample("anchor").accounts[1]
    offsets = {field.path: field.offset - len(book.tag) for field in static_fields(book)}
    assert [offsets[path] for path in ("version", "total", "orders.1.size", "live")] == [0, 8, 36, 824]
    assert "orders.4.size" not in offsets
    assert book.size == 2 + 832


def test_packed_fields_are_not_aligned():
    content = (SAMPLES / "anchor.idl.json").read_bytes().replace(b'"kind": "c"', b'"kind": "c", "packed": true')
    assert parse_idl(content).accounts[1].size == 2 + 1 + 16 + 500 + 1


def test_static_fields_end_where_offsets_start_to_vary():
    vault = sample("anchor").accounts[0]
    assert [(f.path, f.offset) for f in static_fields(vault)] == [("owner", 2), ("frozen", 34), ("limit.tag", 35)]
    assert (vault.size, fixed_size(vault.layout), min_size(vault.layout)) == (None, None, 35)


def test_legacy_tags_are_hashes_and_relations_move_to_the_account_that_is_held():
    idl = sample("anchor-legacy")
    (instruction,) = idl.instructions
    assert instruction.tag == hashlib.sha256(b"global:set_fee_v2").digest()[:8]
    assert idl.accounts[0].tag == hashlib.sha256(b"account:FeeConfig").digest()[:8]
    admin, config, log = instruction.slots
    assert (admin.relations, config.relations, log.optional) == (("fee_config",), (), True)
    assert config.pda == Derivation((ConstSeed(b"fee"), ConstSeed(b"\2\1"), ArgSeed("tier_id")))


def test_shank_optional_accounts_and_signers():
    (instruction,) = sample("shank").instructions
    assert (instruction.name, instruction.tag, instruction.omits_absent) == ("set_limits", b"\7", True)
    assert instruction.slots[1:] == (Slot("authority", may_sign=True), Slot("log", optional=True))


def test_codama_tags_links_and_remaining_accounts():
    idl = sample("codama")
    (instruction,) = idl.instructions
    seeds = (ConstSeed(b"vault"), AccountSeed("owner"), ArgSeed("amount"))
    assert (instruction.tag, instruction.omits_absent) == (b"\5\1\0", True)
    assert instruction.slots == (
        Slot("owner", may_sign=True),
        Slot("vault", writable=True, pda=Derivation(seeds), account_type="vault"),
        Slot("system_program", optional=True, address=bytes(32)),
    )
    assert instruction.remaining == (Slot("multi_signers", signer=True, optional=True),)
    assert (idl.accounts[0].tag, idl.accounts[0].size, idl.errors) == (b"\xab\xcd", 42, {1: "TooPoor"})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("swapV2", "swap_v2"),
        ("initialize2", "initialize2"),
        ("token0Vault", "token0_vault"),
        ("swapAToB", "swap_a_to_b"),
        ("mintNFTEdition", "mint_nft_edition"),
        ("token_0_mint", "token_0_mint"),
        ("_bump", "bump"),
        ("de\u0301po\u0302t", "dépôt"),
        ("a\x1b[2J\n../b", "a_2j_b"),
        ("", "unnamed"),
    ],
)
def test_snake_case(name, expected):
    assert snake_case(name) == expected


def test_error_names_depend_on_who_raised_them():
    anchor, shank, target = sample("anchor"), sample("shank"), b"\1" * 32
    token = key_of("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb")
    assert error_name(anchor, target, True, 6000) == "TooPoor"
    assert error_name(anchor, target, True, 2006) == "ConstraintSeeds"
    assert error_name(anchor, target, True, 3012) == "AccountNotInitialized"
    assert error_name(shank, target, True, 2006) == "Custom(2006)"
    assert error_name(shank, bytes(32), False, 0) == "AccountAlreadyInUse"
    assert error_name(shank, token, False, 4) == "OwnerMismatch"
    assert error_name(shank, b"\2" * 32, False, 0) == "Custom(0)"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_bom_crlf_and_stray_spaces_change_nothing(dialect):
    content = (SAMPLES / f"{dialect}.idl.json").read_bytes()
    saved = b"\xef\xbb\xbf" + content.replace(b"\n", b" \r\n").replace(b'"kind": "', b'"kind": " ')
    saved = saved.replace(b'" struct"', b'"Struct"')
    assert repr(parse_idl(saved)) == repr(parse_idl(content))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (legacy({"defined": "Missing"}), "'Missing' is not defined"),
        (legacy({"matrix": "u8"}), "unknown type"),
        (legacy({"array": ["u8", "MAX"]}), "unknown length 'MAX'"),
        (legacy({"defined": "T"}, [struct("T", {"defined": "T"})]), "always contains itself"),
    ],
)
def test_what_is_not_understood_is_noted_and_left_raw(content, note):
    idl = parse_idl(content)
    assert idl.instructions[0].args.fields[0].type == Blob(None)
    assert note in idl.notes[0]


def test_seeds_that_name_nothing_are_noted():
    idl = parse_idl(legacy(accounts=[{"name": "a", "pda": {"seeds": [{"kind": "account", "path": "b"}]}}]))
    assert idl.instructions[0].slots[0].pda is None
    assert idl.notes == ("instruction go: seeds of a ignored: 'b' is not an account of the instruction",)


def test_codama_sub_instructions_are_noted():
    root = json.loads((SAMPLES / "codama.idl.json").read_text())
    (instruction,) = root["program"]["instructions"]
    instruction["subInstructions"] = [dict(instruction)]
    (note,) = parse_idl(json.dumps(root).encode()).notes
    assert "sub-instructions" in note


def test_clashing_names_are_numbered():
    idl = parse_idl(legacy(accounts=[{"name": name} for name in ("a", "a_2", "A", "_a")]))
    assert len({slot.name for slot in idl.instructions[0].slots}) == 4


def growing_generic():
    def use(argument):
        return {"definedWithTypeArgs": {"name": "G", "args": [{"type": argument}]}}

    return legacy(use("u8"), [struct("G", use({"vec": {"generic": "T"}}), generics=["T"])])


BAD = {
    "empty": (b"", "not valid JSON"),
    "utf-16": ("{}".encode("utf-16"), "save it as UTF-8"),
    "list": (b"[]", "must be an object"),
    "other JSON": (b'{"name": "package"}', "not an Anchor, Shank or Codama IDL"),
    "deep JSON": (b"[" * 100_000, "nested too deeply"),
    "no name": (b'{"instructions": [{}]}', "'name' must be a string"),
    "bad flag": (legacy(accounts=[{"name": "a", "isMut": "no"}]), "instruction go: 'isMut' must be true or false"),
    "too many accounts": (legacy(accounts=[{"name": "a"}] * 257), "limit of 256"),
    "huge array": (legacy({"array": [{"array": ["u8", 1 << 20]}, 1 << 20]}), "past the limit"),
    "negative array": (legacy({"array": ["u8", -1]}), "negative"),
    "exponential": (legacy({"defined": "T20"}, doubling(20)), "expands past the limit"),
    "exponential in all": (legacy({"defined": "T13"}, doubling(13), count=500), "all types together"),
    "endless generic": (growing_generic(), "nested deeper"),
    "too many instructions": (legacy(count=20_000), "more than the limit"),
    "too large": (b" " * (17 << 20), "larger than the limit"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_refused_quickly_in_one_line(case):
    content, cause = BAD[case]
    start = time.process_time()
    with pytest.raises(InputError, match=rf"^x\.json: .*{cause}.*\Z"):
        parse_idl(content, "x.json")
    assert time.process_time() - start < 2


def test_500_instructions_load_quickly():
    content = legacy({"defined": "T6"}, doubling(6), [{"name": f"account{n}"} for n in range(30)], count=500)
    start = time.process_time()
    idl = parse_idl(content)
    assert time.process_time() - start < 2
    assert len(idl.instructions) == 500
    assert fixed_size(idl.instructions[-1].args) == 64
