"""The container of a scene file: a ZIP archive of a JSON document and its binary data."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from crepe import check
from crepe.errors import SaveError
from crepe.files import (
    PathLike,
    open_saved_file,
    save_overlay,
    validate_output_path,
    write_atomic,
)

FORMAT_VERSION = 1
MAX_DOCUMENT_BYTES = 256 * 2**20
"""Uncompressed. It is enough for about a million objects."""
MAX_DATA_BYTES = 2**30

_FORMAT_NAME = "crepe scene"
_DOCUMENT_NAME = "scene.json"
_DATA_NAME = "data.bin"
_MAX_COMPRESSED_DATA_BYTES = 16 * 2**20  # more is mostly sound, which is slow to compress
_ARCHIVE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError),
    *(NotImplementedError, RecursionError, OverflowError),
    RuntimeError,  # a member is encrypted
)


class Archive(NamedTuple):
    document: dict[str, Any]
    data: bytes


def write_archive(path: PathLike, archive: Archive) -> None:
    output_path = validate_output_path(path)
    document = {"format": _FORMAT_NAME, "version": FORMAT_VERSION} | archive.document
    text = json.dumps(document, separators=(",", ":"), check_circular=False, allow_nan=False)
    check.whole("the size of a scene file's document", len(text), 0, MAX_DOCUMENT_BYTES)
    check.whole("the size of a scene file's data", len(archive.data), 0, MAX_DATA_BYTES)
    is_data_compressed = len(archive.data) <= _MAX_COMPRESSED_DATA_BYTES
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, content, is_compressed in (
            (_DOCUMENT_NAME, text.encode(), True),
            (_DATA_NAME, archive.data, is_data_compressed),
        ):
            method = zipfile.ZIP_DEFLATED if is_compressed else zipfile.ZIP_STORED
            file.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    if (overlay := save_overlay.get()) is not None:
        overlay[output_path] = buffer.getvalue()
        return
    try:
        write_atomic(output_path, buffer.getvalue())
    except OSError as error:
        raise SaveError(f"cannot write the scene file {output_path}: {error}") from error


def _read_member(file: zipfile.ZipFile, name: str, max_size: int) -> bytes:
    member = file.getinfo(name)
    check.whole(f"the size of {name}", member.file_size, 0, max_size)
    if member.compress_type not in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        raise ValueError(f"{name} has the compression method {member.compress_type}")
    with file.open(member) as stream:
        return stream.read(max_size + 1)


def read_archive(path: PathLike) -> Archive:
    """Raises SaveError for a damaged file or a newer one, and OSError if it cannot be opened."""
    path = Path(path).resolve()
    with open_saved_file(path) as source:
        try:
            with zipfile.ZipFile(source) as file:
                document = json.loads(_read_member(file, _DOCUMENT_NAME, MAX_DOCUMENT_BYTES))
                check.instance("its document", document, dict)
                check.choice("its format", document.get("format"), [_FORMAT_NAME])
                version = check.whole("its version", document.get("version"), 1)
                if version <= FORMAT_VERSION:
                    return Archive(document, _read_member(file, _DATA_NAME, MAX_DATA_BYTES))
        except (*_ARCHIVE_ERRORS, OSError) as error:
            raise SaveError(f"{path} is damaged, or is not a scene file: {error}") from error
    raise SaveError(f"the scene file {path} is of version {version}, from a newer crepe")
