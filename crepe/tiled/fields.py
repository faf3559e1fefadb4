"""Typed access to the fields of a Tiled file, with errors that name the file and the field."""

import contextlib
import math
import os
import re
import reprlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crepe.graphics.colors import Color

MAX_MAGNITUDE = 10**9
"""The default bound of a numeric field."""

_MAX_PATH_LENGTH = 4096
_HEX_COLOR = re.compile(r"#?([0-9a-f]{2})?([0-9a-f]{6})", re.IGNORECASE)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Location(NamedTuple):
    """An element of a map, or of a tileset or template that the map references."""

    map_path: Path
    file_path: Path
    elements: tuple[str, ...] = ()
    """From the root of `file_path` inwards, such as ("layer 'ground'", "object 3")."""

    def append_element(self, element: str) -> Location:
        return Location(self.map_path, self.file_path, (*self.elements, element))

    def format_message(self, message: str) -> str:
        files = () if self.file_path == self.map_path else (f"in {self.file_path}",)
        position = ", ".join(files + self.elements)
        return ": ".join(filter(None, (f"cannot read the map {self.map_path}", position, message)))

    def create_error(self, message: str) -> ValueError:
        return ValueError(self.format_message(message))

    def create_value_error(self, name: str, rule: str, value: object) -> ValueError:
        """Return the error for the field `name`, whose `value` does not satisfy `rule`."""
        return self.create_error(f"{name} must be {rule}, not {reprlib.repr(value)}")

    @contextlib.contextmanager
    def annotate_errors(self) -> Iterator[None]:
        """Prefix this location to an error from one of the engine's argument checks."""
        try:
            yield
        except ValueError as error:
            raise self.create_error(str(error)) from error


def parse_number(value: object) -> int | float | None:
    """Return the number that a JSON value or an XML attribute holds, or None."""
    if isinstance(value, str):
        try:
            return int(value) if value.lstrip("-").isdecimal() else float(value)
        except ValueError:
            return None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


class Node(NamedTuple):
    """A JSON object or a normalised XML element.

    A getter raises ValueError if its field is invalid, or is absent and `default` is None.
    """

    fields: dict[str, Any]
    location: Location

    def has_field(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def get_value(self, name: str, default: Any = None) -> Any:
        value = self.fields.get(name)
        if value is None and default is None:
            raise self.location.create_error(f"the field {name!r} is missing")
        return default if value is None else value

    def get_string(self, name: str, default: str | None = None) -> str:
        if default is not None and name not in self.fields:
            return default
        value = self.get_value(name, default)
        if not isinstance(value, str):
            raise self.location.create_value_error(name, "a string", value)
        return value

    def get_choice(self, name: str, options: Collection[str], default: str | None = None) -> str:
        value = self.get_string(name, default) or default or ""
        if value not in options:
            raise self.location.create_value_error(name, " or ".join(map(repr, options)), value)
        return value

    def get_number(
        self,
        name: str,
        default: float | None = None,
        minimum: float = -MAX_MAGNITUDE,
        maximum: float = MAX_MAGNITUDE,
    ) -> float:
        if default is not None and name not in self.fields:
            return float(default)
        value = self.fields[name] if name in self.fields else self.get_value(name)
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except ValueError, TypeError, OverflowError:
            number = math.nan
        if not minimum <= number <= maximum:
            raise self.location.create_value_error(
                name, f"a number from {minimum:g} to {maximum:g}", value
            )
        return number

    def get_integer(
        self,
        name: str,
        default: int | None = None,
        minimum: int = -MAX_MAGNITUDE,
        maximum: int = MAX_MAGNITUDE,
    ) -> int:
        value = self.get_value(name, default)
        number = parse_number(value)
        if number is None or not minimum <= number <= maximum or number % 1:
            rule = f"an integer from {minimum:,} to {maximum:,}"
            raise self.location.create_value_error(name, rule, value)
        return int(number)

    def get_vector(self, x_name: str, y_name: str, default: float | None = None) -> complex:
        return complex(self.get_number(x_name, default), self.get_number(y_name, default))

    def get_size(self, width_name: str, height_name: str) -> tuple[int, int]:
        return self.get_integer(width_name, minimum=0), self.get_integer(height_name, minimum=0)

    def get_boolean(self, name: str, default: bool | None = None) -> bool:
        if default is not None and name not in self.fields:
            return default
        value = self.get_value(name, default)
        boolean = _BOOLEANS.get(str(value).lower())
        if boolean is None:
            raise self.location.create_value_error(name, "true or false", value)
        return boolean

    def get_color(self, name: str) -> Color | None:
        """Return the colour in the field `name`, or None if the field is absent or empty."""
        if not (value := self.get_string(name, "")):
            return None
        if not (match := _HEX_COLOR.fullmatch(value)):
            raise self.location.create_value_error(name, "a colour, as #RRGGBB or #AARRGGBB", value)
        alpha, rgb = match.groups()
        return Color(*bytes.fromhex(rgb + (alpha or "ff")))

    def get_path(self, name: str) -> Path:
        """Return the field `name` as a path, resolved against the directory of its file."""
        value = self.get_string(name)
        if not 0 < len(value) <= _MAX_PATH_LENGTH or "\0" in value:
            raise self.location.create_value_error(name, "a file path", value)
        return Path(os.path.normpath(self.location.file_path.parent / value))

    def get_existing_path(self, name: str) -> Path:
        path = self.get_path(name)
        if not os.path.isfile(path):  # Path.is_file can raise for an invalid file name
            message = f"{name} refers to {path}, and there is no such file"
            raise FileNotFoundError(self.location.format_message(message))
        return path.resolve()

    def get_class(self) -> str:
        """Return the class name, or "". Tiled 1.9 writes it as `class`, and others as `type`."""
        return self.get_string("class", "") or self.get_string("type", "")

    def get_child(self, name: str) -> Node:
        """Return the object in the field `name`. An absent child has no fields."""
        fields = self.get_value(name, {})
        if not isinstance(fields, dict):
            raise self.location.create_value_error(name, "a JSON object", fields)
        return Node(fields, self.location.append_element(name))

    def iter_children(self, name: str, label: str, key: str = "name") -> Iterator[Node]:
        """Yield each object in the array `name`.

        Errors identify a child by `label` and its field `key`, or else by its index.
        """
        children = self.get_value(name, [])
        if not isinstance(children, list):
            raise self.location.create_value_error(name, "an array", children)
        for index, fields in enumerate(children):
            if not isinstance(fields, dict):
                raise self.location.create_value_error(f"{name}[{index}]", "a JSON object", fields)
            identifier = fields.get(key)
            if identifier in (None, ""):
                element = f"{name}[{index}]"
            elif key == "name":
                element = f"{label} {str(identifier)[:60]!r}"
            else:
                element = f"{label} {identifier!s:.60}"
            yield Node(fields, self.location.append_element(element))
