"""Parses a map, tileset or template file, and identifies files of any other type."""

import json
from typing import Any
from xml.etree import ElementTree

from crepe.tiled.fields import Location, Node
from crepe.tiled.normalization import normalize_element

MAX_BYTES = 256 * 2**20

_DESCRIPTIONS = {
    "map": "a Tiled map",
    "tileset": "a Tiled tileset",
    "template": "a Tiled object template",
    "world": "a Tiled world (a .world file, which lists maps to load one by one)",
    "project": "a Tiled project",
    "ldtk": "an LDtk project or level (LDtk can export Tiled maps)",
}
_SUFFIXES = {".world": "world", ".tiled-project": "project", ".ldtk": "ldtk", ".ldtkl": "ldtk"}
_SIGNATURE_FIELDS = {
    "ldtk": ("__header__", "jsonVersion", "layerInstances", "defs"),
    "map": ("orientation", "layers"),
    "world": ("maps", "patterns"),
    "project": ("folders", "propertyTypes", "automappingRulesFile"),
    "tileset": ("tilecount", "columns", "tiles", "image"),
    "template": ("object",),
}
"""Top-level fields that identify a JSON file with no `type`, in order of precedence."""


def _identify_json(fields: dict[str, Any], suffix: str) -> str | None:
    if fields.get("type") in tuple(_DESCRIPTIONS):
        return str(fields["type"])
    for file_type, names in _SIGNATURE_FIELDS.items():
        if any(name in fields for name in names):
            return file_type
    return _SUFFIXES.get(suffix.lower())


def read_document(location: Location, expected_type: str) -> Node:
    """Return the root of `location.file_path`: a "map", a "tileset" or a "template".

    Raises FileNotFoundError if it is missing, and ValueError if it is not a valid `expected_type`.
    """
    path = location.file_path
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise location.create_error(f"the file has {size:,} bytes; the limit is {MAX_BYTES:,}")
        content = path.read_bytes().lstrip()
    except FileNotFoundError as error:
        raise FileNotFoundError(location.format_message("there is no such file")) from error
    except OSError as error:
        cause = "it is a directory" if path.is_dir() else f"cannot open it ({error.strerror})"
        raise location.create_error(cause) from error
    if not content:
        raise location.create_error("the file is empty")
    is_xml = b"<" in content[:8]  # a byte order mark may precede it
    try:
        root = ElementTree.fromstring(content) if is_xml else json.loads(content)
        fields = normalize_element(root) if is_xml else root
    except RecursionError as error:
        raise location.create_error("the file's elements are nested too deeply") from error
    except UnicodeError as error:
        raise location.create_error("the file is not UTF-8 text") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        message = f"the file is not valid {'XML' if is_xml else 'JSON'}: {error}"
        raise location.create_error(message) from error
    if not isinstance(fields, dict):
        raise location.create_value_error("the top-level value", "a JSON object", fields)
    file_type = root.tag if is_xml else _identify_json(fields, path.suffix) or expected_type
    if file_type != expected_type:
        actual = _DESCRIPTIONS.get(file_type, f"XML with the root <{file_type:.60}>")
        raise location.create_error(f"the file is {actual}, not {_DESCRIPTIONS[expected_type]}")
    return Node({"layers": []} | fields if is_xml else fields, location)


def read_referenced_document(node: Node, name: str, expected_type: str) -> Node:
    """Return the root of the file that the field `name` of `node` refers to."""
    location = Location(node.location.map_path, node.get_existing_path(name))
    return read_document(location, expected_type)
