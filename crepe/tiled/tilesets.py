"""Reads a tileset. A tile and its image are read when the map first uses the tile."""

import functools
from collections.abc import Callable

from crepe.graphics.images import Image
from crepe.tiled.fields import Node
from crepe.tiled.images import get_declared_width, has_image, read_image
from crepe.tiled.properties import read_properties
from crepe.tiled.records import MapObject, Tile

_ANCHORS = {
    "unspecified": 1j,
    "topleft": 0j,
    "top": 0.5 + 0j,
    "topright": 1 + 0j,
    "left": 0.5j,
    "center": 0.5 + 0.5j,
    "right": 1 + 0.5j,
    "bottomleft": 1j,
    "bottom": 0.5 + 1j,
    "bottomright": 1 + 1j,
}


def _index_tiles(tileset: Node) -> dict[int, Node]:
    if isinstance(tileset.get_value("tiles", {}), dict):  # the "json1" format: objects keyed by ID
        tiles, values, types = map(
            tileset.get_child, ("tiles", "tileproperties", "tilepropertytypes")
        )
        entries = [
            {
                "id": key,
                "properties": values.fields.get(key),
                "propertytypes": types.fields.get(key),
            }
            | tiles.get_child(key).fields
            for key in tiles.fields | values.fields
        ]
        tileset = Node({"tiles": entries}, tileset.location)
    nodes = tileset.iter_children("tiles", "tile", "id")
    return {node.get_integer("id", minimum=0): node for node in nodes}


class Tileset:
    def __init__(self, node: Node, read_shape: Callable[[Node], MapObject]) -> None:
        self._node = node
        self._read_shape = read_shape
        self._tile_nodes = _index_tiles(node)
        self._tiles: dict[int, Tile | None] = {}
        self._properties = read_properties(node)
        self._offset = node.get_child("tileoffset").get_vector("x", "y", 0)
        self._anchor = _ANCHORS[node.get_choice("objectalignment", _ANCHORS, "unspecified")]
        self._render_size = node.get_choice("tilerendersize", ("tile", "grid"), "tile")
        self._fill_mode = node.get_choice("fillmode", ("stretch", "preserve-aspect-fit"), "stretch")
        self._grid_orientation = node.get_child("grid").get_choice(
            "orientation", ("orthogonal", "isometric"), "orthogonal"
        )

    def get_tile(self, tile_id: int) -> Tile | None:
        if tile_id not in self._tiles:
            self._tiles[tile_id] = self._read_tile(tile_id)
        return self._tiles[tile_id]

    def describe_missing_tile(self, tile_id: int) -> str:
        name = self._node.get_string("name", "")[:60]
        message = f"the tileset {name!r} in {self._node.location.file_path} has no "
        if not has_image(self._node):
            return message + f"image source for the tile with the id {tile_id}"
        size = f"{self._sheet.width} x {self._sheet.height}"
        return message + (
            f"tile with the id {tile_id}: by its tilewidth, tileheight, columns, margin and "
            f"spacing, it lies outside the image of {size} pixels"
        )

    def _read_tile(self, tile_id: int) -> Tile | None:
        node = self._tile_nodes.get(tile_id, Node({}, self._node.location))
        image = _crop_tile_image(node) if has_image(node) else self._crop_sheet(tile_id)
        if image is None:
            return None
        group = node.get_child("objectgroup")
        offset = group.get_vector("offsetx", "offsety", 0)
        properties = read_properties(group)
        shapes = list(map(self._read_shape, group.iter_children("objects", "object", "id")))
        for shape in shapes:
            shape.position += offset
            shape.properties = properties | shape.properties
        return Tile(
            image=image,
            offset=self._offset,
            anchor=self._anchor,
            collision_shapes=shapes,
            class_name=node.get_class(),
            properties=self._properties | read_properties(node),
            fills_cell=self._render_size == "grid",
            preserves_aspect=self._fill_mode == "preserve-aspect-fit",
            has_isometric_grid=self._grid_orientation == "isometric",
        )

    @functools.cached_property
    def _sheet(self) -> Image:
        return read_image(self._node)

    def _crop_sheet(self, tile_id: int) -> Image | None:
        node = self._node
        if not has_image(node):
            return None
        width, height = (node.get_integer(name, minimum=1) for name in ("tilewidth", "tileheight"))
        margin, spacing = (node.get_integer(name, 0, 0) for name in ("margin", "spacing"))
        sheet_width = get_declared_width(node) or self._sheet.width
        column_count = node.get_integer("columns", 0, 0) or max(
            (sheet_width - margin + spacing) // (width + spacing), 1
        )
        row, column = divmod(tile_id, column_count)
        left, top = margin + column * (width + spacing), margin + row * (height + spacing)
        if left + width > self._sheet.width or top + height > self._sheet.height:
            return None
        return Image(self._sheet.pixels.crop((left, top, left + width, top + height)))


def _crop_tile_image(node: Node) -> Image:
    """Return the sub-rectangle that a tile of an image collection uses."""
    image = read_image(node)
    left = node.get_integer("x", 0, 0, image.width - 1)
    top = node.get_integer("y", 0, 0, image.height - 1)
    width = node.get_integer("width", 0, 0, image.width - left) or image.width - left
    height = node.get_integer("height", 0, 0, image.height - top) or image.height - top
    if (width, height) == image.pixels.size:
        return image
    return Image(image.pixels.crop((left, top, left + width, top + height)))
