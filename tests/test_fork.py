"""Fetching forked state from a loopback RPC node, and its snapshot."""

import base64
import json
import struct
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import msgpack
import pytest

from praxis_fuzz.config import Config
from praxis_fuzz.config.accounts import StoredAccount
from praxis_fuzz.errors import InputError
from praxis_fuzz.svm import rpc
from praxis_fuzz.svm.fork import URL_VARIABLE, Fork, load_fork, pack_snapshot, parse_snapshot
from praxis_fuzz.text import base58, key_of

SNAPSHOT = Path(__file__).parent / "samples" / "fork-v1.msgpack"
SECRET = "s3cr3t-k3y"
UPGRADEABLE = "BPFLoaderUpgradeab1e11111111111111111111111"
ELF = b"\x7fELF code"


def key(number):
    return number.to_bytes(32, "big")


class Node(HTTPServer):
    """Serves `accounts`, a slot later each time, after it has used up `scripted` replies."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v2/{SECRET}?api-key={SECRET}"
        self.requests, self.scripted, self.accounts = [], [], {}
        self.put(key_of("SysvarC1ock11111111111111111111111111111111"), struct.pack("<QqQQq", 50, 1, 2, 3, 4))

    def put(self, address, data=b"", owner="1" * 32, executable=False):
        encoded = [base64.b64encode(data).decode(), "base64"]
        self.accounts[base58(address)] = {"lamports": 9, "data": encoded, "owner": owner, "executable": executable}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        node = self.server
        addresses, options = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["params"]
        node.requests.append((addresses, options))
        node.authorization = self.headers["Authorization"]
        result = {"context": {"slot": 49 + len(node.requests)}, "value": [node.accounts.get(a) for a in addresses]}
        status, headers, body = node.scripted.pop(0) if node.scripted else (200, {}, {"result": result})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def node():
    with Node() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def config(**fork):
    return Config.model_validate({"fork": fork})


def test_state_is_fetched_once_and_then_read_offline(node, tmp_path):
    node.put(key(1), b"data")
    node.put(key(2), b"\2\0\0\0" + key(3), UPGRADEABLE, executable=True)
    node.put(key(3), b"\3\0\0\0" + bytes(41) + ELF, UPGRADEABLE)
    node.put(key(4), ELF + b"4", "BPFLoader2111111111111111111111111111111111", executable=True)
    node.put(key(0), b"system", "NativeLoader1111111111111111111111111111111", executable=True)
    wanted = {"accounts": [key(1), key(4), key(5)], "programs": [key(0), key(2)]}
    fork = load_fork(config(url=node.url, **wanted), tmp_path)
    account = StoredAccount(key(1), 9, b"data", bytes(32))
    assert fork == Fork([account], {key(2): ELF, key(4): ELF + b"4"}, 50, 1, 2, 3, 4, [key(5)], [key(0)])
    assert load_fork(config(url=node.url, **wanted), tmp_path) == load_fork(config(**wanted), tmp_path) == fork
    assert len(node.requests) == 2
    (snapshot,) = tmp_path.rglob("*.msgpack")
    assert SECRET.encode() not in snapshot.read_bytes()


def test_batches_hold_100_and_never_go_back_in_time(node, tmp_path, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, node.url)
    load_fork(config(accounts=[key(n) for n in range(250)]), tmp_path)
    batches = [(len(addresses), options.get("minContextSlot")) for addresses, options in node.requests]
    assert batches == [(100, None), (100, 50), (51, 51)]


def test_passing_failures_are_retried(node):
    behind = {"error": {"code": -32016, "message": "Minimum context slot has not been reached"}}
    node.scripted = [(429, {"Retry-After": "7"}, ""), (200, {}, behind), (200, {"Content-Length": "99"}, "")]
    waits = []
    assert rpc.RpcClient(node.url, waits.append).accounts([key(1)]) == {key(1): None}
    assert waits == [7, 1, 2]


def test_a_login_in_the_url_is_sent_as_basic_authentication(node):
    rpc.RpcClient(node.url.replace("//", "//me:pass@")).accounts([key(1)])
    assert node.authorization == "Basic bWU6cGFzcw=="


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([(503, {}, "")] * rpc.ATTEMPTS, "failed 6 times, last with: HTTP 503"),
        ([(401, {}, SECRET)], "HTTP 401"),
        ([(302, {"Location": "/elsewhere"}, "")], "HTTP 302"),
        ([(200, {}, {"error": {"code": -32602, "message": f"bad key {SECRET}\n"}})], r"-32602: bad key \*\*\*\\n"),
        ([(200, {}, "<html>")], "not JSON-RPC"),
        ([(200, {}, {"result": {"context": {"slot": 1}, "value": []}})], "not a list of the accounts"),
        ([(200, {}, {"result": {"context": {"slot": 1}, "value": [{"lamports": SECRET}]}})], "malformed"),
    ],
)
def test_a_failure_is_explained_without_the_key(node, replies, cause):
    node.scripted = list(replies)
    with pytest.raises(InputError, match=cause) as raised:
        rpc.RpcClient(node.url, lambda _: None).accounts([key(1)])
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    assert len(node.requests) == len(replies)


def test_an_oversized_reply_is_refused(node, monkeypatch):
    monkeypatch.setattr(rpc, "MAX_REPLY_SIZE", 10)
    with pytest.raises(InputError, match="past 10 bytes"):
        rpc.RpcClient(node.url).accounts([key(1)])


@pytest.mark.parametrize(
    "url", [SECRET, f"ws://127.0.0.1/{SECRET}", f"http://127.0.0.1:{SECRET}", "http://[", "http://"]
)
def test_only_http_addresses_are_taken(url):
    with pytest.raises(InputError, match=r"^fork\.url must be an http:// or https:// address$"):
        rpc.RpcClient(url)


def test_there_is_no_default_address(tmp_path):
    with pytest.raises(InputError, match=r"set fork\.url"):
        load_fork(config(accounts=[key(1)]), tmp_path)


@pytest.mark.parametrize(("program", "cause"), [(key(1), "is not a program"), (key(2), "may have been closed")])
def test_a_program_without_code_is_refused_and_nothing_is_stored(node, tmp_path, program, cause):
    node.put(key(2), b"\2\0\0\0" + key(3), UPGRADEABLE, executable=True)
    with pytest.raises(InputError, match=cause):
        load_fork(config(url=node.url, programs=[program]), tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_committed_snapshot_opens(tmp_path):
    fork = load_fork(config(snapshot=SNAPSHOT), tmp_path)
    assert fork.accounts == [StoredAccount(b"\1" * 32, 5, b"abc", b"\2" * 32)]
    assert (fork.programs, fork.slot, fork.unix_timestamp) == ({b"\2" * 32: b"\x7fELF sample"}, 1000, 1_700_000_400)
    assert pack_snapshot(fork) == SNAPSHOT.read_bytes()


def test_a_snapshot_that_lacks_an_address_is_not_used(tmp_path):
    with pytest.raises(InputError, match=f"does not hold {base58(key(9))}"):
        load_fork(config(snapshot=SNAPSHOT, accounts=[b"\1" * 32, key(9)]), tmp_path)


def test_damaged_and_later_snapshots_are_refused():
    content = SNAPSHOT.read_bytes()
    for length in range(len(content)):
        with pytest.raises(InputError, match="damaged"):
            parse_snapshot(content[:length], "snapshot")
    with pytest.raises(InputError, match="version 2"):
        parse_snapshot(msgpack.packb(msgpack.unpackb(content) | {"version": 2}), "snapshot")
