"""Accounts in the JSON that `solana account --output json` writes and that RPC nodes return."""

import base64
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE, read_file
from praxis_fuzz.text import key_of

MAX_ACCOUNT_SIZE = 10 * MEGABYTE
MAX_ACCOUNT_FILE_SIZE = 16 * MEGABYTE


@dataclass(frozen=True)
class StoredAccount:
    address: bytes
    lamports: int
    data: bytes = field(repr=False)
    owner: bytes
    executable: bool = False


def load_account(path: Path, address: bytes | None = None) -> StoredAccount:
    """`address`, if given, replaces the one in the file."""
    return parse_account(read_file(path, MAX_ACCOUNT_FILE_SIZE), str(path), address)


def parse_account(content: bytes, origin: str, address: bytes | None = None) -> StoredAccount:
    try:
        document = json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{origin}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: not valid JSON: {error}") from None
    if not isinstance(document, dict) or "account" not in document:
        raise InputError(f"{origin}: has no 'account'; write it with `solana account ADDRESS --output json`")
    try:
        return account_from_json(address or _key(document, "pubkey"), document["account"])
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None


def account_from_json(address: bytes, account: Any) -> StoredAccount:
    """Raises ValueError, which quotes nothing of `account`, if it is malformed."""
    if not isinstance(account, dict):
        raise ValueError("an account must be an object")
    lamports, executable = account.get("lamports"), account.get("executable", False)
    if type(lamports) is not int or not 0 <= lamports < 1 << 64:
        raise ValueError("'lamports' must be an integer from 0 to 2^64 - 1")
    if not isinstance(executable, bool):
        raise ValueError("'executable' must be true or false")
    return StoredAccount(address, lamports, _data(account.get("data")), _key(account, "owner"), executable)


def _key(node: dict[str, Any], name: str) -> bytes:
    value = node.get(name)
    try:
        return key_of(value if isinstance(value, str) else "")
    except ValueError:
        raise ValueError(f"{name!r} must be a base58 address") from None


def _data(value: Any) -> bytes:
    match value:
        case [str(text), str(encoding)] if encoding.strip().lower() == "base64":
            try:
                data = base64.b64decode("".join(text.split()), validate=True)
            except ValueError:
                raise ValueError("'data' is not valid base64") from None
            if len(data) > MAX_ACCOUNT_SIZE:
                raise ValueError(f"'data' is larger than the limit of {MAX_ACCOUNT_SIZE:,} bytes")
            return data
    raise ValueError('\'data\' must be ["...", "base64"]')
