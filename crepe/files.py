"""Asset path resolution, and atomic file writes."""

import contextlib
import errno
import io
import os
import sys
import time
import zlib
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from crepe import check

type PathLike = str | os.PathLike[str]
"""A file system path: a string, or an object such as `pathlib.Path`."""

BUSY_TIMEOUT = 5.0 if sys.platform == "win32" else 0.0
"""Seconds to wait for another process to close a file."""
_STALE_FILE_AGE = 3600.0
"""Seconds after which a temporary file cannot belong to a write in progress."""

save_overlay = ContextVar[dict[Path, bytes] | None]("save_overlay", default=None)
"""File contents by path. While it is set, in a replay or a lookahead, saves go here instead.
An empty one stands for a file that does not exist."""
original_files = ContextVar[dict[Path, bytes] | None]("original_files", default=None)
"""While it is set, it gets what each file held before its first write, as an overlay."""


def asset_path(path: PathLike) -> Path:
    """Return the absolute path of the asset `path`.

    A relative `path` is resolved against the main script's directory, unless it exists only in the
    working directory. Raises TypeError if `path` is not a path.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(check.format_error("path", "the path of a file", path))
    script_path = getattr(sys.modules["__main__"], "__file__", None)
    script_relative_path = Path(script_path or ".").parent / path
    if script_relative_path.exists() or not Path(path).exists():
        return script_relative_path.resolve()
    return Path(path).resolve()


def validate_output_path(path: PathLike) -> Path:
    """Return `path` resolved. Raise OSError early if it is a directory, or has no parent one."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {path.parent}")
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a directory")
    return path


def retry_while_busy[T](operation: Callable[[], T]) -> T:
    """Call `operation`, and retry on PermissionError for up to `BUSY_TIMEOUT`.

    On Windows, a file cannot be replaced while it is open, nor opened while it is replaced.
    """
    deadline = time.monotonic() + BUSY_TIMEOUT
    while time.monotonic() < deadline:
        try:
            return operation()
        except PermissionError:
            time.sleep(0.001)
    return operation()


def open_saved_file(path: Path) -> BinaryIO:
    """Open `path` for reading, or its contents in the `save_overlay`."""
    content = (save_overlay.get() or {}).get(path)
    if content == b"":
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return io.BytesIO(content) if content else retry_while_busy(lambda: path.open("rb"))


def write_atomic(path: Path, content: bytes) -> None:
    """Replace the file `path` atomically. A killed process or a full disk leaves it unchanged."""
    if (originals := original_files.get()) is not None and path not in originals:
        originals[path] = retry_while_busy(path.read_bytes) if path.exists() else b""
    prefix = f".writing-{zlib.crc32(os.fsencode(path.name)):08x}-"
    temporary_path = path.with_name(f"{prefix}{os.urandom(4).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            retry_while_busy(lambda: temporary_path.replace(path))
        except FileNotFoundError:
            if not path.is_file():  # otherwise a concurrent write has superseded this one
                raise
    finally:
        temporary_path.unlink(missing_ok=True)
    _remove_stale_files(path.parent, prefix)


def _remove_stale_files(directory: Path, prefix: str) -> None:
    """Delete interrupted writes' temporary files: those with `prefix`, and any other once stale."""
    for temporary_path in directory.glob(".writing-????????-????????.tmp"):
        with contextlib.suppress(OSError):
            age = time.time() - temporary_path.stat().st_mtime
            if temporary_path.name.startswith(prefix) or age > _STALE_FILE_AGE:
                temporary_path.unlink()
