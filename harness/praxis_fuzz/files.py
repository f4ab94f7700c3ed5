"""Bounded reads and atomic writes."""

import os
import tempfile
from pathlib import Path

from praxis_fuzz.errors import InputError

MEGABYTE = 1 << 20


def read_file(path: Path, limit: int) -> bytes:
    """Read at most `limit` bytes, and refuse a longer file."""
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return content


def write_file(path: Path, content: bytes | str, mode: int = 0o600) -> None:
    """Replace `path` all at once. Files are private by default, since they may describe live bugs."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
            os.chmod(temporary, mode)
            os.replace(temporary, path)
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from error
