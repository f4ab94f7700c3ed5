"""A corpus as one file. The same inputs always give the same bytes, so nothing in it is compressed or dated."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

import msgpack

from praxis_fuzz.errors import InputError
from praxis_fuzz.files import MEGABYTE
from praxis_fuzz.findings.corpus import MAX_INPUT_FILE_BYTES, checked_recipe
from praxis_mutators.record import ACTOR, RECIPE, RECORD_SIZE

FORMAT, VERSION = "praxis-corpus", 1
MAX_ARCHIVE_BYTES = 512 * MEGABYTE
MAX_ENTRIES = 1_000_000
_DIGEST_SIZE = 32


class Archive(NamedTuple):
    inputs: list[bytes]
    recipes: list[bytes]


def canonical(inputs: Iterable[bytes], recipes: Iterable[bytes]) -> Archive:
    """Sorted, with no duplicates and no recipe that is not used."""
    ordered = sorted(set(inputs), key=lambda data: (len(data), data))
    used = {data[at + RECIPE : at + ACTOR] for data in ordered for at in range(0, len(data), RECORD_SIZE)}
    return Archive(ordered, sorted(each for each in set(recipes) if sha256(each).digest()[: ACTOR - RECIPE] in used))


def pack_archive(archive: Archive) -> bytes:
    """Every byte string is a valid input, so only the checksum at the end can show damage."""
    body: bytes = msgpack.packb([FORMAT, VERSION, archive.inputs, archive.recipes])
    if len(body) + _DIGEST_SIZE > MAX_ARCHIVE_BYTES or max(map(len, archive)) > MAX_ENTRIES:
        raise InputError(f"an archive holds at most {MAX_ENTRIES:,} inputs and {MAX_ARCHIVE_BYTES:,} bytes")
    return body + sha256(body).digest()


def parse_archive(content: bytes, origin: object) -> Archive:
    reader = msgpack.Unpacker(max_buffer_size=MAX_ARCHIVE_BYTES, max_array_len=0, max_map_len=0)
    body = memoryview(content)[:-_DIGEST_SIZE]
    try:
        reader.feed(body)
        reader.read_array_header()
        if reader.unpack() != FORMAT or type(version := reader.unpack()) is not int:
            raise ValueError
        if version != VERSION:
            raise InputError(f"{origin}: a corpus archive of version {version}; this release reads {VERSION}")
        if sha256(body).digest() != content[-_DIGEST_SIZE:]:
            raise InputError(f"{origin}: the archive is damaged or cut short")
        archive = Archive(_byte_strings(reader), _byte_strings(reader))
    except (ValueError, msgpack.UnpackException):
        raise InputError(f"{origin}: not a corpus archive") from None
    for recipe in archive.recipes:
        checked_recipe(recipe, origin)
    return archive


def _byte_strings(reader: msgpack.Unpacker) -> list[bytes]:
    count = reader.read_array_header()
    if count > MAX_ENTRIES:
        raise ValueError
    items = [reader.unpack() for _ in range(count)]
    if not all(type(item) is bytes and len(item) <= MAX_INPUT_FILE_BYTES for item in items):
        raise ValueError
    return items
