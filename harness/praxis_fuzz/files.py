"""Bounded reads and atomic writes."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from praxis_fuzz.errors import InputError

MEGABYTE = 1 << 20
_PARTIAL = ".partial-"
_ABANDONED_SECS = 60


def read_file(path: Path, limit: int) -> bytes:
    """Read at most `limit` bytes, and refuse a longer file."""
    try:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size  # zero for a pipe
            content = stream.read((size or limit) + 1) if size <= limit else b""
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    if max(size, len(content)) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return content


def write_file(path: Path, content: bytes | str, mode: int = 0o600, sync: bool = False) -> None:
    """Replace `path` all at once. Files are private by default, since they may describe live bugs.

    What is written outlives the process in any case; with `sync`, it is never left half-written by a power cut.
    """
    content = content.encode() if isinstance(content, str) else content
    make_folder(path.parent)
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/null, which must not be replaced
            path.write_bytes(content)
            return
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=_PARTIAL)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(content)
                if sync:
                    stream.flush()
                    os.fsync(descriptor)
            os.chmod(temporary, mode)
            os.replace(temporary, path)
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from error


def make_folder(folder: Path) -> None:
    """Every folder that this creates is private, which `mkdir(parents=True)` does only for the last."""
    try:
        if not folder.is_dir():
            make_folder(folder.parent)
            folder.mkdir(0o700, exist_ok=True)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{folder}: cannot write: {cause}") from error


def remove_abandoned(folder: Path) -> None:
    """Remove what a killed `write_file` left. A recent file may be one that another process is still writing."""
    for path in folder.glob(f"{_PARTIAL}*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECS:
                path.unlink()


@contextmanager
def locked(folder: Path, shared: bool = False, refusal: str | None = None) -> Iterator[None]:
    """Hold a lock that ends with the process. It waits its turn, unless there is a `refusal` to give."""
    import fcntl  # which Windows lacks

    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB * bool(refusal))
        except BlockingIOError:
            raise InputError(f"{folder}: {refusal}") from None
        except OSError:
            pass  # some network file systems have no locks, and each write is atomic without one
        yield
    finally:
        os.close(descriptor)
