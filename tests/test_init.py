"""`praxis init` in workspaces made here."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from praxis_fuzz.cli.init import init
from praxis_fuzz.config import load_config
from praxis_fuzz.errors import InputError
from praxis_fuzz.text import base58

IDL = '{"name": "p", "instructions": [{"name": "go"}]}'
KEYS = [bytes([number]) * 32 for number in range(1, 7)]
ADDRESSES = [base58(key) for key in KEYS]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def crate(name):
    return f'[package]\nname = "{name}"\n[lib]\ncrate-type = ["cdylib", "lib"]\n'


def run(*arguments):
    return CliRunner().invoke(init, arguments, catch_exceptions=False)


def configured(*arguments):
    assert run(*arguments).exit_code == 0
    return load_config(Path("praxis.toml"))


@pytest.fixture
def anchor_workspace():
    manifest = f"""\ufeff[programs.localnet]\r
        my_bank = "{ADDRESSES[0]}"
        oracle = {{ address = "{ADDRESSES[1]}" }}
        [[test.genesis]]
        address = "{ADDRESSES[2]}"
        program = "fixtures/dex.so"
        [[test.genesis]]
        address = "{ADDRESSES[5]}"
        program = "fixtures/gone.so"
        [[test.validator.account]]
        address = "{ADDRESSES[3]}"
        filename = "fixtures/mint é.json"
        [[test.validator.account_dir]]
        directory = "accounts"
        [[test.validator.clone]]
        address = "{ADDRESSES[4]}"
    """
    write({"Anchor.toml": manifest, "programs/my-bank/Cargo.toml": crate("my-bank"), "target/idl/my_bank.json": IDL})
    binaries = ["deploy/my_bank.so", "deploy/oracle.so", "sbpf-solana-solana/release/my_bank.so"]
    write({f"target/{name}": "" for name in binaries})
    write(dict.fromkeys(["fixtures/dex.so", "fixtures/mint é.json", "accounts/a.json"], ""))


def test_anchor_workspace(anchor_workspace, tmp_path):
    assert "gone.so: no such file" in run().stderr
    config = load_config(Path("praxis.toml"))
    assert config.program.model_dump() == {
        "name": "my_bank",
        "path": tmp_path / "target/deploy/my_bank.so",
        "idl": tmp_path / "target/idl/my_bank.json",
        "harness": tmp_path / "fuzz.py",
        "id": KEYS[0],
        "debug": tmp_path / "target/sbpf-solana-solana/release/my_bank.so",
    }
    assert [(other.id, other.path.name) for other in config.programs] == [(KEYS[1], "oracle.so"), (KEYS[2], "dex.so")]
    assert [(a.address, a.path.name) for a in config.accounts] == [(KEYS[3], "mint é.json"), (None, "a.json")]
    assert (config.fork.accounts, config.fork.url) == ([KEYS[4]], None)
    assert "configure" in compile(Path("fuzz.py").read_text(), "fuzz.py", "exec").co_names


def test_from_a_folder_inside_the_workspace(anchor_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir("programs/my-bank")
    assert configured().program.path == tmp_path / "target/deploy/my_bank.so"
    assert str(tmp_path) not in Path("praxis.toml").read_text(encoding="utf-8")


def test_one_of_several_programs_must_be_chosen(anchor_workspace):
    write({"target/idl/oracle.json": IDL})
    with pytest.raises(InputError, match="--program: my_bank, oracle"):
        run()
    with pytest.raises(InputError, match="did you mean 'oracle'"):
        run("--program", "oracel")
    assert configured("--program", "My-Bank").program.name == "my_bank"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f'// declare_id!("{ADDRESSES[2]}");\nsolana_program::declare_id!(\n"{ADDRESSES[0]}"\n);', KEYS[0]),
        ("", KEYS[1]),
    ],
)
def test_cargo_workspace_takes_the_declared_id_before_the_keypair(source, expected):
    write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
            "crates/client/Cargo.toml": '[package]\nname = "client"',
            "crates/amm/Cargo.toml": crate("amm"),
            "crates/amm/src/lib.rs": source,
            "idl/amm.json": IDL,
            "target/deploy/amm.so": "",
            "target/deploy/amm-keypair.json": json.dumps(list(KEYS[5] + KEYS[1])),
        }
    )
    assert configured().program.id == expected
    assert ADDRESSES[5] not in Path("praxis.toml").read_text()


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({}, "no Anchor.toml or Cargo.toml"),
        ({"Cargo.toml": "[package]"}, "no program found"),
        ({"Cargo.toml": crate("amm")}, "amm.so: not built yet; run `cargo build-sbf`"),
        ({"Anchor.toml": "", "programs/amm/Cargo.toml": crate("amm")}, "run `anchor build`"),
        ({"Cargo.toml": crate("amm"), "target/deploy/amm.so": ""}, "amm.json: no IDL"),
        ({"Cargo.toml": crate("amm"), "target/deploy/amm.so": "", "idl.json": "{"}, "idl.json: not valid JSON"),
    ],
)
def test_it_says_what_is_missing_and_writes_nothing(files, advice):
    write(files)
    with pytest.raises(InputError, match=advice):
        run()
    assert not Path("praxis.toml").exists()
    assert not Path("fuzz.py").exists()


def test_it_never_overwrites(anchor_workspace):
    write({"fuzz.py": "mine"})
    assert configured().program.harness is None
    write({"praxis.toml": "mine"})
    for arguments in ([], ["--example", "escrow"]):
        with pytest.raises(InputError, match="already exists"):
            run(*arguments)
    assert Path("fuzz.py").read_text() == Path("praxis.toml").read_text() == "mine"


def test_the_example_stands_alone(tmp_path):
    program = configured("--example", "escrow").program
    for path in filter(None, (program.path, program.idl, program.harness, program.debug)):
        assert path.is_file()
        assert path.is_relative_to(tmp_path)
    assert program.path and program.idl
