"""A small Solana JSON-RPC client. Providers put keys anywhere in a URL, so no part of it reaches a message."""

import base64
import json
import re
import time
from collections.abc import Callable, Sequence
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from praxis_fuzz.config.accounts import StoredAccount, account_from_json
from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE
from praxis_fuzz.text import base58, printable

MAX_BATCH = 100  # the most that getMultipleAccounts takes
MAX_REPLY_SIZE = 256 * MEGABYTE
ATTEMPTS = 6
_FIRST_WAIT_SECS = 0.5
_MAX_WAIT_SECS = 30
_SILENCE_SECS = 30
_REPLY_SECS = 300
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PASSING_CODES = (429, -32005, -32016)  # rate limit, node is behind, minContextSlot not reached


class _PassingFailure(Exception):
    def __init__(self, cause: str, wait_secs: int = 0) -> None:
        super().__init__(cause)
        self.wait_secs = wait_secs


class _NoRedirects(HTTPRedirectHandler):
    """Requests go only to the address that the user gave."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class RpcClient:
    def __init__(self, url: str, sleep: Callable[[float], None] = time.sleep) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not re.fullmatch(r"[!-~]+", url):
            raise InputError("fork.url must be an http:// or https:// address")
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "praxis"}
        login = ""
        if parts.username is not None:
            login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
            self._headers["Authorization"] = f"Basic {login}"
        words = re.findall(r"[^/?&=#:@.\s]+", f"{url} {unquote(url)} {login}")
        self._secrets = {word.lower() for word in (*words, parts.password or "") if len(word) > 3}
        self._sleep = sleep
        self._opener = build_opener(_NoRedirects)
        self.slots: list[int] = []  # of each reply so far

    def accounts(self, addresses: Sequence[bytes], batch: int = MAX_BATCH) -> dict[bytes, StoredAccount | None]:
        """The API cannot pin a slot, so each batch is asked to be no older than the one before."""
        found: dict[bytes, StoredAccount | None] = {}
        for start in range(0, len(addresses), batch):
            keys = addresses[start : start + batch]
            options: dict[str, Any] = {"encoding": "base64", "commitment": "finalized"}
            if self.slots:
                options["minContextSlot"] = self.slots[-1]
            match self.call("getMultipleAccounts", [[base58(key) for key in keys], options]):
                case {"context": {"slot": int(slot)}, "value": list(values)} if len(values) == len(keys):
                    self.slots.append(slot)
                case _:
                    raise InputError("the RPC node's reply is not a list of the accounts asked for")
            for key, value in zip(keys, values, strict=True):
                try:
                    found[key] = None if value is None else account_from_json(key, value)
                except ValueError as error:
                    raise InputError(f"the RPC node's reply for {base58(key)} is malformed: {error}") from None
        return found

    def call(self, method: str, params: list[Any]) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        for attempt in range(ATTEMPTS):
            try:
                return self._result(self._post(body))
            except _PassingFailure as failure:
                cause = str(failure)
                if attempt + 1 < ATTEMPTS:
                    self._sleep(min(max(failure.wait_secs, _FIRST_WAIT_SECS * 2**attempt), _MAX_WAIT_SECS))
        raise InputError(f"the RPC node failed {ATTEMPTS} times, last with: {cause}")

    def _post(self, body: bytes) -> bytearray:
        # No error is chained: the originals hold the URL.
        try:
            with self._opener.open(Request(self._url, body, self._headers), timeout=_SILENCE_SECS) as response:
                reply, deadline = bytearray(), time.monotonic() + _REPLY_SECS
                while chunk := response.read1(MEGABYTE):
                    reply += chunk
                    if len(reply) > MAX_REPLY_SIZE or time.monotonic() > deadline:
                        raise InputError(f"the RPC node's reply is past {MAX_REPLY_SIZE:,} bytes or {_REPLY_SECS} s")
                if response.length:
                    raise _PassingFailure("the reply was cut short")
                return reply
        except HTTPError as error:
            error.close()
            if error.code not in _PASSING_STATUSES:
                raise InputError(f"the RPC node answered with HTTP {error.code}; check fork.url") from None
            wait = re.fullmatch(r"[0-9]{1,9}", error.headers.get("Retry-After", "").strip())
            raise _PassingFailure(f"HTTP {error.code}", int(wait[0]) if wait else 0) from None
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise _PassingFailure(self._redacted(getattr(reason, "strerror", None) or type(reason).__name__)) from None

    def _result(self, reply: bytearray) -> Any:
        try:
            document = json.loads(reply)
        except (ValueError, RecursionError):
            document = None
        match document:
            case {"error": {"code": int(code), "message": str(message)}}:
                cause = f"error {code}: {self._redacted(message)}"
                if code in _PASSING_CODES:
                    raise _PassingFailure(cause)
                raise InputError(f"the RPC node answered with {cause}")
            case {"result": result}:
                return result
        raise InputError("the reply from fork.url is not JSON-RPC")

    def _redacted(self, text: str) -> str:
        """Servers quote the key that they refuse."""
        secrets = sorted(self._secrets, key=len, reverse=True)
        return printable(re.sub("|".join(map(re.escape, secrets)), "***", text, flags=re.IGNORECASE)[:200])
