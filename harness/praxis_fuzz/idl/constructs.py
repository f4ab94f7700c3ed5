"""The `construct` classes behind the codec.

Construct's own Struct keeps field values beside its methods, so a field named `get` would break it, and its
repeaters trust a count or swallow errors. IDLs and account data are untrusted, so the containers are ours.
"""

import reprlib
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any, NoReturn

from construct import Construct, ConstructError, Container, VarInt, stream_read
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from praxis_fuzz.errors import unknown
from praxis_fuzz.idl.names import snake_case

_MAX_ENCODED_SIZE = 16 << 20  # padding can make a short value very long
_MAX_EMPTY_ITEMS = 1024  # items of no size, whose count the length of the data does not bound


def mismatch(path: str, expected: str, value: Any) -> NoReturn:
    raise ConstructError(f"expected {expected}, got {reprlib.repr(value)}", path)


def _check_size(stream: BytesIO, path: str) -> None:
    if stream.tell() > _MAX_ENCODED_SIZE:
        raise ConstructError(f"longer than the limit of {_MAX_ENCODED_SIZE:,} bytes", path)


def _remaining(stream: BytesIO) -> int:
    position = stream.tell()
    end = stream.seek(0, 2)
    stream.seek(position)
    return end - position


class Leaf(Construct):
    """A value of `size` bytes. Both conversions raise a built-in error on a mismatch."""

    def __init__(self, size: int, what: str, load: Callable[[bytes], Any], dump: Callable[[Any], bytes]) -> None:
        super().__init__()
        self._size, self._what, self._load, self._dump = size, what, load, dump

    def _parse(self, stream: BytesIO, context: Any, path: str) -> Any:
        raw = stream_read(stream, self._size, path)
        try:
            return self._load(raw)
        except ValueError:
            mismatch(path, self._what, raw)

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        try:
            stream.write(self._dump(value))
        except (TypeError, ValueError, OverflowError):
            mismatch(path, self._what, value)


def key_bytes(value: Any) -> bytes:
    if isinstance(value, Keypair):
        return bytes(value.pubkey())
    if isinstance(value, str):
        return bytes(Pubkey.from_string(value.strip()))
    if isinstance(value, Pubkey | bytes | bytearray | memoryview) and len(raw := bytes(value)) == 32:
        return raw
    raise ValueError("not an address")


class ShortU16(Construct):
    def _parse(self, stream: BytesIO, context: Any, path: str) -> int:
        start = stream.tell()
        head = BytesIO(stream.read(3))
        value: int = VarInt._parse(head, context, path)
        stream.seek(start + head.tell())
        if value >> 16:
            mismatch(path, "a short_u16", value)
        return value

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        if not isinstance(value, int) or value >> 16:
            mismatch(path, "a short_u16", value)
        VarInt._build(value, stream, context, path)


class Counted(Construct):
    """Something with a fixed count, a count as a prefix, or None for whatever remains."""

    def __init__(self, count: int | Construct | None) -> None:
        super().__init__()
        self._count = count

    def _read_count(self, stream: BytesIO, context: Any, path: str) -> int | None:
        count = self._count._parse(stream, context, path) if isinstance(self._count, Construct) else self._count
        if count is not None and count < 0:
            mismatch(path, "a length", count)
        return count

    def _read_bytes(self, stream: BytesIO, context: Any, path: str) -> bytes:
        count, left = self._read_count(stream, context, path), _remaining(stream)
        if count is not None and count > left:
            mismatch(path, f"{count} bytes", left)
        return stream.read(count)

    def _write_count(self, count: int, stream: BytesIO, context: Any, path: str) -> None:
        if isinstance(self._count, Construct):
            self._count._build(count, stream, context, path)
        elif self._count not in (None, count):
            mismatch(path, f"a length of {self._count}", count)

    def _write_bytes(self, raw: bytes, pad: bool, stream: BytesIO, context: Any, path: str) -> None:
        if pad and isinstance(self._count, int):
            raw = raw.ljust(self._count, b"\0")
        self._write_count(len(raw), stream, context, path)
        stream.write(raw)
        _check_size(stream, path)


class ByteString(Counted):
    def __init__(self, count: int | Construct | None, text: bool) -> None:
        super().__init__(count)
        self._text = text

    def _parse(self, stream: BytesIO, context: Any, path: str) -> bytes | str:
        raw = self._read_bytes(stream, context, path)
        if not self._text:
            return raw
        try:
            return (raw.rstrip(b"\0") if isinstance(self._count, int) else raw).decode()
        except UnicodeDecodeError:
            mismatch(path, "UTF-8 text", raw)

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        if not isinstance(value, str | bytes | bytearray | memoryview | list | tuple | Pubkey):
            mismatch(path, "text" if self._text else "bytes", value)
        try:
            raw = value.encode() if isinstance(value, str) else bytes(value)
        except (TypeError, ValueError):
            mismatch(path, "text" if self._text else "bytes", value)
        self._write_bytes(raw, self._text, stream, context, path)


class Window(Counted):
    """An item inside a counted run of bytes."""

    def __init__(self, item: Construct, size: int | Construct) -> None:
        super().__init__(size)
        self._item = item

    def _parse(self, stream: BytesIO, context: Any, path: str) -> Any:
        return self._item._parse(BytesIO(self._read_bytes(stream, context, path)), context, path)

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        inner = BytesIO()
        self._item._build(value, inner, context, path)
        self._write_bytes(inner.getvalue(), True, stream, context, path)


class Items(Counted):
    def __init__(self, item: Construct, count: int | Construct | None) -> None:
        super().__init__(count)
        self._item = item

    def _parse(self, stream: BytesIO, context: Any, path: str) -> list[Any]:
        count = self._read_count(stream, context, path)
        items: list[Any] = []
        while _remaining(stream) if count is None else len(items) < count:
            start = stream.tell()
            items.append(self._item._parse(stream, context, f"{path}.{len(items)}"))
            if stream.tell() == start:
                context["empty_items"] = context.get("empty_items", 0) + 1
                if context["empty_items"] > _MAX_EMPTY_ITEMS:
                    raise ConstructError("too many items of no size", path)
        return items

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        if isinstance(value, Mapping):
            value = list(type(value).items(value))
        elif isinstance(value, set | frozenset):
            value = sorted(value, key=lambda item: bytes(item) if isinstance(item, Pubkey) else item)
        elif not isinstance(value, list | tuple | bytes | range):
            mismatch(path, "a list", value)
        self._write_count(len(value), stream, context, path)
        for index, item in enumerate(value):
            self._item._build(item, stream, context, f"{path}.{index}")
            _check_size(stream, path)


class Maybe(Construct):
    """`padding` is the number of zeros that stand in for an absent item, or None if nothing does."""

    def __init__(self, item: Construct, prefix: Construct | None, padding: int | None) -> None:
        super().__init__()
        self._item, self._prefix, self._padding = item, prefix, padding

    def _parse(self, stream: BytesIO, context: Any, path: str) -> Any:
        if self._prefix is not None:
            present = self._prefix._parse(stream, context, path)
            if present not in (0, 1):
                mismatch(path, "an option tag of 0 or 1", present)
        elif self._padding is None:
            present = _remaining(stream)
        else:
            present = any(stream_read(stream, self._padding, path))
            stream.seek(-self._padding, 1)
        if present:
            return self._item._parse(stream, context, path)
        stream_read(stream, self._padding or 0, path)
        return None

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        if self._prefix is not None:
            self._prefix._build(int(value is not None), stream, context, path)
        if value is None:
            stream.write(bytes(self._padding or 0))
        else:
            self._item._build(value, stream, context, path)


class Fields(Construct):
    """A struct. A field given as bytes is a constant, which appears in no value."""

    def __init__(self, fields: list[tuple[str, Construct | bytes]]) -> None:
        super().__init__()
        self._fields = fields
        self.names = dict.fromkeys(name for name, field in fields if not isinstance(field, bytes))

    def _parse(self, stream: BytesIO, context: Any, path: str) -> Container:
        values = Container()
        for name, field in self._fields:
            if not isinstance(field, bytes):
                values[name] = field._parse(stream, context, f"{path}.{name}")
            # Padding may hold anything.
            elif (found := stream_read(stream, len(field), f"{path}.{name}")) != field and any(field):
                mismatch(f"{path}.{name}", reprlib.repr(field), found)
        return values

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        values = self._by_name(value, path)
        for name, field in self._fields:
            if isinstance(field, bytes):
                stream.write(field)
            elif name in values:
                field._build(values[name], stream, context, f"{path}.{name}")
            else:
                raise ConstructError("missing", f"{path}.{name}")

    def _by_name(self, value: Any, path: str) -> Mapping[str, Any]:
        is_row = isinstance(value, list | tuple) and len(value) == len(self.names)
        if is_row:
            return dict(zip(self.names, value, strict=True))
        if self.names.keys() == {"0"} and not (isinstance(value, Mapping) and "0" in value):
            return {"0": value}  # a wrapper of one value may be left out
        if not isinstance(value, Mapping):
            mismatch(path, f"the fields {', '.join(self.names) or '(none)'}", value)
        for name in value:
            if name not in self.names:
                raise ConstructError(unknown("field", str(name), self.names), path)
        return value


class Choice(Construct):
    """An enum: the name of a variant without fields, or {name: fields}."""

    def __init__(self, prefix: Construct, variants: list[tuple[str, int, Fields]]) -> None:
        super().__init__()
        self._prefix = prefix
        self._by_tag = {tag: (name, body) for name, tag, body in variants}
        self._by_name = {name: (tag, body) for name, tag, body in variants}

    def _parse(self, stream: BytesIO, context: Any, path: str) -> Any:
        tag = self._prefix._parse(stream, context, path)
        if tag not in self._by_tag:
            mismatch(path, "the tag of a variant", tag)
        name, body = self._by_tag[tag]
        fields = body._parse(stream, context, f"{path}.{name}")
        return Container({name: fields}) if body.names else name

    def _build(self, value: Any, stream: BytesIO, context: Any, path: str) -> None:
        if isinstance(value, str):
            value = {value: {}}
        if not isinstance(value, Mapping) or len(value) != 1:
            mismatch(path, "a variant's name or {name: fields}", value)
        (given,) = value
        name = given if given in self._by_name else snake_case(str(given))
        if name not in self._by_name:
            raise ConstructError(unknown("variant", str(given), self._by_name), path)
        tag, body = self._by_name[name]
        self._prefix._build(tag, stream, context, path)
        body._build(value[given], stream, context, f"{path}.{name}")
