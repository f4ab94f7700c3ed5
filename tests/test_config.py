"""praxis.toml and account files."""

import base64
import json
import time
from pathlib import Path

import pytest

from praxis_fuzz.config import Config, load_config, parse_config
from praxis_fuzz.config.accounts import MAX_ACCOUNT_SIZE, StoredAccount, load_account, parse_account
from praxis_fuzz.errors import InputError
from praxis_fuzz.text import key_of

SAMPLES = Path(__file__).parent / "samples"
ID = "Fg6PaFpoGXkYsidMpWTK6W2BeZ7FEfcYkg476zPFsLnS"


def parse(text):
    return parse_config(text.encode(), Path("praxis.toml"))


def account_file(**changes):
    document = json.loads((SAMPLES / "account.json").read_bytes())
    return json.dumps(document | {"account": document["account"] | changes}).encode()


def test_sample():
    config = load_config(SAMPLES / "praxis.toml")
    assert config.source == SAMPLES / "praxis.toml"
    assert (config.program.path, config.program.id) == (SAMPLES / "target/deploy/bank.so", key_of(ID))
    assert config.programs[0].path == SAMPLES.parent / "other.so"
    assert (config.backend.fuzz, config.backend.profile, config.backend.forked) == ("litesvm", "isolated", "fork")
    assert (config.fuzz.seed, config.fuzz.iterations, config.checks.max_confidence_pct) == (0xDEADBEEF, 50_000, 2.5)
    assert (config.known[0].instruction, config.known[0].account) == ("open_vault", None)


def test_no_file_gives_the_defaults():
    config = Config.for_program(Path("a.so"), None, ID)
    assert (config.program.path, config.program.idl, config.program.id) == (Path.cwd() / "a.so", None, key_of(ID))
    assert (config.source, config.fuzz.mutations, config.report.fail_on) == (None, None, "high")
    with pytest.raises(InputError, match="'nope' is not a base58 address"):
        Config.for_program(None, None, "nope")


def test_backends_follow_the_default():
    backend = parse("[backend]\ndefault = 'mollusk'\nfuzz = 'litesvm'").backend
    assert (backend.fuzz, backend.profile) == ("litesvm", "isolated")


def test_a_file_as_people_save_it_reads_like_a_clean_one():
    clean = f"[program]\npath='a/b.so'\nid='{ID}'\n[fuzz]\nseed=16\nmutations=['X']\n[report]\nfail_on='info'"
    saved = (
        f"\ufeff[Program]\r\nPath=' a\\b.so '\r\nid=' {ID} '\r\n[fuzz]\r\nseed='0x10'\r\nmutations=' X'\r\n"
        "[report]\r\nfail-on='INFO '"
    )
    assert parse(saved) == parse(clean)


def test_the_url_is_never_shown():
    config = parse("[fork]\nurl = 'http://127.0.0.1/SECRET'")
    assert config.fork.url.endswith("SECRET")
    assert "SECRET" not in repr(config) + config.model_dump_json()


BAD = {
    "table": ("[fuz]", "unknown key 'fuz'; did you mean 'fuzz'"),
    "key": ("[fuzz]\niteratons = 1", "fuzz: unknown key 'iteratons'; did you mean 'iterations'"),
    "value": ("[backend]\nfuzz = 'litsvm'", "backend.fuzz: unknown backend 'litsvm'; did you mean 'litesvm'"),
    "item": ("[report]\nformats = ['json', 'sariff']", r"report.formats\[2\]: .* did you mean 'sarif'"),
    "range": ("[fuzz]\nparallel = 0", "fuzz.parallel: must be greater than or equal to 1"),
    "boolean": ("[fuzz]\nseed = true", "fuzz.seed: must be a number"),
    "nan": ("[fuzz]\nbudget_secs = nan", "fuzz.budget_secs: must be a finite number"),
    "no reason": ("[[known]]\nkind = 'panic'", r"known\[1\].reason: is required"),
    "single brackets": ("[known]\nkind = 'panic'", r"known: .*\[\[name\]\]"),
    "address": ("[program]\nid = 'abc'", "program.id: 'abc' is not a base58 address"),
    "escape in a path": ('[program]\npath = ".\\target"', "forward slashes"),
    "twice": ("[fuzz]\nseed = 1\nSeed = 2", "given twice"),
    "source": ("source = 'x'", "unknown key 'source'"),
    "syntax": ("[fuzz\n", "not valid TOML.*line 1"),
    "nesting": ("a = " + "[" * 100_000, "nested too deeply"),
    "dotted key": ("a." * 400_000 + "a = 1", "limit of 200 dots"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_quickly_in_one_line(case):
    text, cause = BAD[case]
    start = time.process_time()
    with pytest.raises(InputError, match=rf"^praxis\.toml: .*{cause}.*\Z"):
        parse(text)
    assert time.process_time() - start < 2


def test_account_sample():
    assert load_account(SAMPLES / "account.json") == StoredAccount(key_of(ID), 1461600, b"\1\2\3\4", bytes(32), False)
    assert load_account(SAMPLES / "account.json", b"\1" * 32).address == b"\1" * 32


def test_the_largest_account_loads_and_a_larger_one_does_not(tmp_path):
    path = tmp_path / "account.json"
    path.write_bytes(account_file(data=[base64.b64encode(bytes(MAX_ACCOUNT_SIZE)).decode(), "base64"]))
    assert len(load_account(path).data) == MAX_ACCOUNT_SIZE
    path.write_bytes(account_file(data=[base64.b64encode(bytes(MAX_ACCOUNT_SIZE + 1)).decode(), "base64"]))
    with pytest.raises(InputError, match="larger than the limit"):
        load_account(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Public Key: abc", "not valid JSON"),
        (b"[1, 2]", "solana account"),
        (account_file(lamports=-1), "lamports"),
        (account_file(owner="x"), "owner"),
        (account_file(data=["!", "base64"]), "not valid base64"),
        (account_file(data={"parsed": {}}), "'data' must be"),
    ],
    ids=range(6),
)
def test_a_bad_account_is_refused(content, cause):
    with pytest.raises(InputError, match=rf"^a\.json: .*{cause}"):
        parse_account(content, "a.json")
