"""Store: a persistent key-value store, backed by a JSON file."""

import contextlib
import json
import ntpath
import os
import re
import zlib
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import platformdirs

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.errors import SaveError
from crepe.files import PathLike, open_saved_file, save_overlay, write_atomic

FORMAT_VERSION = 1
_FORMAT_NAME = "crepe save"
_LOCK_TIMEOUT = 30.0  # seconds
_FILE_NAME_PATTERN = re.compile(r"\w([\w .-]{0,98}\w)?")


def _check_file_name(name: str, value: Any) -> str:
    if not _FILE_NAME_PATTERN.fullmatch(check.text(name, value)):
        raise ValueError(
            check.format_error(name, "letters and digits, with ' ', '.' or '-' between", value)
        )
    return str(value)


def check_not_reserved(name: str, value: str) -> str:
    """Return `value`. On every platform, raise ValueError if it is a Windows device name."""
    if ntpath.isreserved(value):
        raise ValueError(check.format_error(name, "a name that Windows does not reserve", value))
    return value


def _find_slot_file(directory: Path, slot: str) -> Path:
    """Return the path for `slot`. Slots that differ only in case get distinct case-folded names."""
    file_name = f"{slot}.json"
    # Not `exists`, which ignores case on Windows and macOS, and is true for a device name.
    if not (directory.is_dir() and file_name in os.listdir(directory)):
        check_not_reserved("slot", slot)
        if slot != slot.casefold():
            file_name = f"{slot}+{zlib.crc32(slot.encode()):08x}.json"
    return (directory / file_name).resolve()


def _check_serializable(name: str, value: Any) -> None:
    """Raise TypeError for a non-JSON `value`, or a key that JSON would convert to a string."""
    if isinstance(value, dict):
        for key, item in value.items():
            _check_serializable(f"{name}[{check.text(f'a key in {name}', key)!r}]", item)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_serializable(f"{name}[{index}]", item)
    elif not isinstance(value, str | int | float | None):
        raise TypeError(
            check.format_error(name, "a string, a number, None, or a list or dict of those", value)
        )


def _encode_values(values: dict[str, Any]) -> bytes:
    return json.dumps(
        {"format": _FORMAT_NAME, "version": FORMAT_VERSION, "values": values}, indent=1
    ).encode()


class Store(MutableMapping[str, Any], StrictAttributes):
    """A persistent key-value store with a dict's interface. Each write is atomic and durable.

    Its file is named after `slot`, in the directory `folder`: by default the user's data directory
    for `game`. Keys are strings, and values are JSON types. A read returns a copy, with lists for
    tuples: to change a value, assign it again. Raises ValueError if `game` or `slot` is not a valid
    file name, and SaveError if the file is corrupt, has a newer format or cannot be written.
    """

    def __init__(self, game: str, slot: str = "save", *, folder: PathLike | None = None) -> None:
        game = _check_file_name("game", game)
        slot = _check_file_name("slot", slot)
        if folder is None:
            folder = platformdirs.user_data_path(check_not_reserved("game", game), appauthor=False)
        self.path = _find_slot_file(Path(folder), slot)
        """The absolute path of the JSON file. The first write creates it."""
        self._read_values()  # report a corrupt file now

    def _read_values(self) -> dict[str, Any]:
        """There is no cache, so that a write by another Store or process is never lost."""
        try:
            with open_saved_file(self.path) as file:
                content = json.load(file)
        except FileNotFoundError, NotADirectoryError:
            return {}
        except (ValueError, RecursionError) as error:
            raise SaveError(f"the save {self.path} is corrupt: {error}") from error
        match content:
            case {"format": "crepe save", "version": int(version)} if version > FORMAT_VERSION:
                raise SaveError(f"the save {self.path} is of version {version}, from a newer crepe")
            case {"format": "crepe save", "version": 1, "values": dict(values)}:
                return values
        raise SaveError(f"the save {self.path} is corrupt: it lacks its format, version or values")

    @contextlib.contextmanager
    def _edit_values(self) -> Iterator[dict[str, Any]]:
        """Yield the values, then write them back. A file lock excludes other writers."""
        if (overlay := save_overlay.get()) is not None:
            values = self._read_values()
            yield values
            overlay[self.path] = _encode_values(values)
            return
        import filelock  # it imports asyncio, which would slow `import crepe`

        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.path.with_suffix(".lock"), _LOCK_TIMEOUT):
                values = self._read_values()
                yield values
                write_atomic(self.path, _encode_values(values))
        except OSError as error:
            raise SaveError(f"cannot write the save {self.path}: {error}") from error

    def update(self, values: Any = (), /, **more: Any) -> None:
        """Set the items of `values` and the keywords `more` in one atomic write.

        Raises TypeError if a key is not a string, or a value is not of a JSON type.
        """
        changes = dict(values, **more)
        _check_serializable("save", changes)
        with self._edit_values() as stored_values:
            stored_values.update(changes)

    def clear(self) -> None:
        """Remove every key, in one atomic write."""
        with self._edit_values() as stored_values:
            stored_values.clear()

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __delitem__(self, key: str) -> None:
        with self._edit_values() as stored_values:
            del stored_values[key]

    def __getitem__(self, key: str) -> Any:
        return self._read_values()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read_values())

    def __len__(self) -> int:
        return len(self._read_values())
