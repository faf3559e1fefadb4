"""Reads an object, and merges it with its template."""

import functools
from pathlib import Path

from crepe import check
from crepe.graphics.colors import Color
from crepe.graphics.text import MAX_LENGTH
from crepe.tiled.fields import Location, Node
from crepe.tiled.properties import read_properties
from crepe.tiled.records import GID_MASK, MAX_GID, MapObject, Shape, TextContent, TileLookup

_DEFAULTS = MapObject(
    location=Location(Path(), Path()),
    id=0,
    name="",
    class_name="",
    position=0j,
    size=0j,
    rotation=0.0,
    opacity=1.0,
    visible=True,
    shape=Shape("rectangle"),
    gid=0,
    get_tile=None,
    properties={},
)
_SHAPE_FIELDS = frozenset(("ellipse", "capsule", "point", "polygon", "polyline", "text"))


def read_object(node: Node, template: MapObject | None, get_tile: TileLookup) -> MapObject:
    """Return the object that `node` defines. `get_tile` resolves its gid.

    A field that `node` omits comes from `template`, as does an empty name, class or size.
    """
    base = template or _DEFAULTS
    size = node.get_vector("width", "height", 0)
    gid = node.get_integer("gid", 0, 0, MAX_GID)
    has_tile = gid & GID_MASK
    if (has_tile or base.gid) and min(size.real, size.imag) < 0:
        name, value = ("width", size.real) if size.real < 0 else ("height", size.imag)
        raise node.location.create_value_error(name, "positive for a tile object", value)
    return MapObject(
        location=node.location,
        id=node.get_integer("id", 0, -MAX_GID, MAX_GID),
        name=node.get_string("name", "") or base.name,
        class_name=node.get_class() or base.class_name,
        position=node.get_vector("x", "y", 0),
        size=complex(size.real or base.size.real, size.imag or base.size.imag),
        rotation=node.get_number("rotation", base.rotation),
        opacity=node.get_number("opacity", base.opacity, 0, 1),
        visible=node.get_boolean("visible", base.visible),
        shape=_read_shape(node) or base.shape,
        gid=gid if has_tile else base.gid,
        get_tile=functools.partial(get_tile, gid, node.location) if has_tile else base.get_tile,
        properties=base.properties | read_properties(node),
    )


def _read_shape(node: Node) -> Shape | None:
    if _SHAPE_FIELDS.isdisjoint(node.fields):
        return None
    for flag in ("ellipse", "capsule", "point"):
        if node.has_field(flag) and node.get_boolean(flag):
            return Shape(flag)
    for name in ("polygon", "polyline"):
        if node.has_field(name):
            outline = Node({"points": node.fields[name]}, node.location.append_element(name))
            points = outline.iter_children("points", "point")
            if not (vertices := tuple(point.get_vector("x", "y") for point in points)):
                raise node.location.create_error(f"{name} has no points")
            return Shape(name, vertices)
    return (
        Shape("text", text=_read_text(node.get_child("text"))) if node.has_field("text") else None
    )


def _read_text(node: Node) -> TextContent:
    if len(text := node.get_string("text", "")) > MAX_LENGTH:
        raise node.location.create_value_error(
            "text", f"at most {MAX_LENGTH:,} characters long", text
        )
    return TextContent(
        text,
        node.get_number("pixelsize", 16, check.MIN_POSITIVE),
        node.get_color("color") or Color(0, 0, 0),
        node.get_choice("halign", ("left", "center", "right", "justify"), "left"),
        node.get_choice("valign", ("top", "center", "bottom"), "top"),
    )
