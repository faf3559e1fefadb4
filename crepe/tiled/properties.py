"""Reads Tiled's custom properties."""

import copy
import sys
from typing import Any, NamedTuple

from crepe.tiled.fields import Location, Node, parse_number

_TYPES = ("string", "int", "float", "bool", "color", "file", "object", "class", "list")


class Property(NamedTuple):
    value: Any
    location: Location
    """The element that declares it, for errors about a value that another element inherits."""


type Properties = dict[str, Property]


def read_properties(node: Node) -> Properties:
    entries = node.fields.get("properties")
    if entries is None:
        return {}
    if isinstance(entries, dict):  # the "json1" format: values and types by name
        types = node.get_child("propertytypes").fields
        entries = [
            {"name": name, "type": types.get(name), "value": value}
            for name, value in entries.items()
        ]
        node = Node({"properties": entries}, node.location)
    return {
        entry.get_string("name"): Property(_read_value(entry), node.location)
        for entry in node.iter_children("properties", "property")
    }


def copy_values(properties: Properties) -> dict[str, Any]:
    """Return the values of `properties` by name.

    Lists and classes are copied, since many objects can inherit one property.
    """
    return {
        name: copy.deepcopy(value) if isinstance(value, list | dict) else value
        for name, (value, _) in properties.items()
    }


def _read_value(node: Node) -> Any:
    """Return the value of a property or a list item. An unset colour or file is ""."""
    if not node.has_field("type"):
        return node.get_value("value")
    match node.get_choice("type", _TYPES, "string"):
        case "int" | "object":
            return node.get_integer("value", None, -(2**63), 2**64 - 1)
        case "float":
            number = parse_number(value := node.get_value("value"))
            if number is None or (isinstance(number, int) and abs(number) > sys.float_info.max):
                raise node.location.create_value_error("value", "a number", value)
            return float(number)
        case "bool":
            return node.get_boolean("value")
        case "color":
            return node.get_color("value") or ""
        case "file":
            reference = node.get_string("value")
            return node.get_path("value") if reference and "://" not in reference else reference
        case "list":
            return [_read_value(item) for item in node.iter_children("value", "item")]
        case "class":
            members = node.get_child("value").fields
            untyped = {name: _read_member(value, node.location) for name, value in members.items()}
            return untyped | copy_values(read_properties(node))
        case _:
            return node.get_value("value")


def _read_member(value: Any, location: Location) -> Any:
    """Convert a class's member `value`. JSON omits its type, but not those of a list's items."""
    if isinstance(value, dict):
        return {name: _read_member(member, location) for name, member in value.items()}
    if not isinstance(value, list):
        return value
    return [
        _read_value(Node(item, location.append_element(f"value[{index}]")))
        if isinstance(item, dict) and item.keys() >= {"type", "value"}
        else _read_member(item, location)
        for index, item in enumerate(value)
    ]
