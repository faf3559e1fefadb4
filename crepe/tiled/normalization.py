"""Converts Tiled's XML to the structure of its JSON, so that one reader serves both formats.

Attribute values stay strings. An `<image>` stays nested, because it can embed its data.
"""

from typing import Any
from xml.etree.ElementTree import Element

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_ARRAY_FIELDS = {
    ("map", "tileset"): "tilesets",
    ("tileset", "tile"): "tiles",
    ("objectgroup", "object"): "objects",
}
"""The JSON array for each repeatable (parent tag, child tag)."""
_NESTED_TAGS = {"tileset", "object", "objectgroup", "image", "tileoffset", "grid"}


def normalize_element(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for child in element:
        tag = child.tag
        if array_name := _ARRAY_FIELDS.get((element.tag, tag)):
            fields.setdefault(array_name, []).append(normalize_element(child))
        elif tag in _LAYER_TYPES and element.tag in ("map", "group"):
            layer = normalize_element(child) | {"type": _LAYER_TYPES[tag]}
            fields.setdefault("layers", []).append(layer)
        elif tag in _NESTED_TAGS:
            fields[tag] = normalize_element(child)
        elif tag == "properties":
            fields.setdefault(tag, []).extend(map(_normalize_property, child.findall("property")))
        elif tag == "data":
            fields |= _normalize_data(child)
        elif tag in ("ellipse", "capsule", "point"):
            fields[tag] = True
        elif tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in child.get("points", "").split())
            fields[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag == "text":
            fields[tag] = child.attrib | {"text": child.text or ""}
    return element.attrib | fields


def _normalize_property(element: Element) -> dict[str, Any]:
    """Convert a `<property>` or a list's `<item>`.

    A class keeps its members in `properties`, with the types that JSON omits.
    """
    match element.get("type"):
        case "class":
            return normalize_element(element) | {"value": {}}
        case "list":
            return element.attrib | {
                "value": list(map(_normalize_property, element.findall("item")))
            }
        case _:  # a multi-line string is the element's text
            return element.attrib | {"value": element.get("value") or element.text or ""}


def _normalize_data(data: Element) -> dict[str, Any]:
    def get_content(element: Element) -> str | list[str] | None:
        if tiles := element.findall("tile"):
            return [tile.get("gid", "0") for tile in tiles]
        return (element.text or "").strip() or None

    fields = {name: data.get(name) for name in ("encoding", "compression")}
    chunks = [chunk.attrib | {"data": get_content(chunk)} for chunk in data.findall("chunk")]
    return fields | {"data": get_content(data), "chunks": chunks}
