"""State from a cluster: fetched once into a snapshot on disk, and read from there ever after."""

import hashlib
import os
import struct
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgpack

from praxis_fuzz.config import Config
from praxis_fuzz.config.accounts import MAX_ACCOUNT_SIZE, StoredAccount
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file, write_file
from praxis_fuzz.text import base58, key_of

if TYPE_CHECKING:
    from praxis_fuzz.svm.rpc import RpcClient

FORMAT = "praxis-fork"
VERSION = 1
MAX_SNAPSHOT_SIZE = 512 * MEGABYTE
MAX_ADDRESSES = 100_000
URL_VARIABLE = "PRAXIS_FORK_URL"

_CLOCK = key_of("SysvarC1ock11111111111111111111111111111111")
_CLOCK_LAYOUT = struct.Struct("<QqQQq")
_CLOCK_FIELDS = ("slot", "epoch_start_timestamp", "epoch", "leader_schedule_epoch", "unix_timestamp")
_NATIVE_LOADER = key_of("NativeLoader1111111111111111111111111111111")
_UPGRADEABLE_LOADER = key_of("BPFLoaderUpgradeab1e11111111111111111111111")
# Where the ELF starts in the account that holds it.
_ELF_OFFSETS = {
    key_of("BPFLoader1111111111111111111111111111111111"): 0,
    key_of("BPFLoader2111111111111111111111111111111111"): 0,
    _UPGRADEABLE_LOADER: 45,
    key_of("LoaderV411111111111111111111111111111111111"): 48,
}
_PROGRAM_STATE = (2).to_bytes(4, "little")  # an upgradeable program's account: this, then where its code is
_CODE_BATCH = 10  # each may be 10 MB


@dataclass(frozen=True)
class Fork:
    accounts: list[StoredAccount]
    programs: dict[bytes, bytes] = field(repr=False)  # id -> ELF
    slot: int
    epoch_start_timestamp: int
    epoch: int
    leader_schedule_epoch: int
    unix_timestamp: int
    missing: list[bytes]  # asked for, and not on the cluster
    builtins: list[bytes]  # asked for, and part of the runtime


def load_fork(config: Config, out_dir: Path) -> Fork:
    """The state that `[fork]` names. The network is used only if its snapshot does not exist yet."""
    origin = config.source or "praxis.toml"
    accounts, programs = sorted(set(config.fork.accounts)), sorted(set(config.fork.programs))
    digest = hashlib.sha256(msgpack.packb([accounts, programs])).hexdigest()[:16]
    path = config.fork.snapshot or out_dir / "fork" / f"{digest}.msgpack"
    if os.path.exists(path):
        fork = parse_snapshot(read_file(path, MAX_SNAPSHOT_SIZE), str(path))
        held = {*fork.programs, *fork.builtins}
        lacking = {*programs} - held | {*accounts} - held - {*fork.missing} - {a.address for a in fork.accounts}
        if lacking := lacking - {_CLOCK}:
            raise InputError(f"{path}: does not hold {base58(min(lacking))}; delete it to fetch again")
        return fork
    url = os.environ.get(URL_VARIABLE, "").strip() or config.fork.url
    if not url:
        raise InputError(f"{origin}: no snapshot at {path}; set fork.url or {URL_VARIABLE} to an RPC node to fetch it")
    from praxis_fuzz.svm.rpc import RpcClient  # offline runs do without the HTTP stack

    try:
        fork = fetch_fork(RpcClient(url), accounts, programs)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    content = pack_snapshot(fork)
    if len(content) > MAX_SNAPSHOT_SIZE:
        raise InputError(f"{origin}: the forked state is larger than the limit of {MAX_SNAPSHOT_SIZE:,} bytes")
    write_file(path, content)
    return fork


def fetch_fork(client: "RpcClient", accounts: list[bytes], programs: list[bytes]) -> Fork:
    """A program that is listed among the accounts is fetched as a program."""
    addresses = list(dict.fromkeys([_CLOCK, *accounts, *programs]))
    if len(addresses) > MAX_ADDRESSES:
        raise InputError(f"[fork] names more than the limit of {MAX_ADDRESSES:,} addresses")
    found = client.accounts(addresses)
    for address in programs:
        if not (account := found[address]) or not account.executable:
            raise InputError(f"fork.programs: {base58(address)} is not a program on that cluster")
    clock = found.pop(_CLOCK)
    if clock is None or len(clock.data) != _CLOCK_LAYOUT.size:
        raise InputError("the RPC node has no valid clock")
    present = [account for account in found.values() if account]
    deployed = [account for account in present if account.executable and account.owner != _NATIVE_LOADER]
    code_addresses = {
        account.address: account.data[4:]
        for account in deployed
        if account.owner == _UPGRADEABLE_LOADER and len(account.data) == 36 and account.data.startswith(_PROGRAM_STATE)
    }
    code = client.accounts(list(code_addresses.values()), _CODE_BATCH)
    return Fork(
        accounts=[account for account in present if not account.executable],
        programs={
            account.address: _elf(account.address, code.get(code_addresses.get(account.address, b""), account))
            for account in deployed
        },
        missing=[address for address, account in found.items() if account is None],
        builtins=[account.address for account in present if account.executable and account.owner == _NATIVE_LOADER],
        **dict(zip(_CLOCK_FIELDS, _CLOCK_LAYOUT.unpack(clock.data), strict=True)),
    )


def _elf(program: bytes, holder: StoredAccount | None) -> bytes:
    elf = holder.data[_ELF_OFFSETS.get(holder.owner, 0) :] if holder else b""
    if not elf.startswith(b"\x7fELF"):
        raise InputError(f"the program {base58(program)} has no code on that cluster; it may have been closed")
    return elf


def pack_snapshot(fork: Fork) -> bytes:
    content: bytes = msgpack.packb(
        {
            "format": FORMAT,
            "version": VERSION,
            "clock": {name: getattr(fork, name) for name in _CLOCK_FIELDS},
            "accounts": [astuple(account) for account in fork.accounts],
            "programs": list(fork.programs.items()),
            "missing": fork.missing,
            "builtins": fork.builtins,
        }
    )
    return content


def parse_snapshot(content: bytes, origin: str) -> Fork:
    try:
        document = msgpack.unpackb(content, max_array_len=MAX_ADDRESSES, max_map_len=64, max_str_len=256)
        if document["format"] != FORMAT or type(document["version"]) is not int:
            raise ValueError
        if document["version"] != VERSION:
            raise InputError(f"{origin}: a fork snapshot of version {document['version']}; this reads {VERSION}")
        clock = _CLOCK_LAYOUT.unpack(_CLOCK_LAYOUT.pack(*(document["clock"][name] for name in _CLOCK_FIELDS)))
        return Fork(
            accounts=[_account(row) for row in document["accounts"]],
            programs={_key(address): _data(elf) for address, elf in document["programs"]},
            missing=[_key(address) for address in document["missing"]],
            builtins=[_key(address) for address in document["builtins"]],
            **dict(zip(_CLOCK_FIELDS, clock, strict=True)),
        )
    except (ValueError, TypeError, LookupError, struct.error, msgpack.UnpackException):
        raise InputError(f"{origin}: not a fork snapshot, or a damaged one; delete it to fetch again") from None


def _account(row: Any) -> StoredAccount:
    match row:
        case [address, int(lamports), data, owner, bool(executable)] if lamports >= 0:
            return StoredAccount(_key(address), lamports, _data(data), _key(owner), executable)
    raise ValueError


def _key(value: Any) -> bytes:
    if not isinstance(value, bytes) or len(value) != 32:
        raise ValueError
    return value


def _data(value: Any) -> bytes:
    if not isinstance(value, bytes) or len(value) > MAX_ACCOUNT_SIZE:
        raise ValueError
    return value
