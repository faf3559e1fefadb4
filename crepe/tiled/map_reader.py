"""Reads a map, with the tilesets and templates that it references, into records."""

import bisect
import functools
import itertools
from collections.abc import Iterable
from pathlib import Path

from crepe import check
from crepe.graphics.colors import WHITE
from crepe.tiled.documents import read_document, read_referenced_document
from crepe.tiled.encoding import decode_gids
from crepe.tiled.fields import Location, Node
from crepe.tiled.images import has_image, read_image
from crepe.tiled.objects import read_object
from crepe.tiled.properties import read_properties
from crepe.tiled.records import (
    GID_MASK,
    Chunk,
    GroupLayer,
    ImageLayer,
    Layer,
    MapObject,
    ObjectLayer,
    Tile,
    TiledMap,
    TileLayer,
    TileLookup,
)
from crepe.tiled.tilesets import Tileset

MAX_TILES = 16_000_000
"""The maximum number of tiles in all the layers of a map."""

_RENDER_ORDERS = ("right-down", "right-up", "left-down", "left-up")


def read_map(path: Path) -> TiledMap:
    """Return the map at `path`.

    Raises ValueError or FileNotFoundError, with a message that names the file and the field.
    """
    location = Location(path, path)
    try:
        return _MapReader(read_document(location, "map")).read_map()
    except RecursionError as error:
        raise location.create_error("layers or properties are nested too deeply") from error


class _MapReader:
    def __init__(self, root: Node) -> None:
        root.get_choice("orientation", ("orthogonal",))
        self._root = root
        self._cell_size = complex(
            *(
                root.get_number(name, minimum=check.MIN_POSITIVE)
                for name in ("tilewidth", "tileheight")
            )
        )
        self._tile_count = 0
        self._generated_ids = itertools.count(-1, -1)
        self._external_tilesets: dict[Path, Tileset] = {}
        self._templates: dict[tuple[Path, str], MapObject] = {}
        self._get_tile = self._read_tilesets(root.iter_children("tilesets", "tileset"))

    def read_map(self) -> TiledMap:
        root = self._root
        root.get_value("layers")  # required at the top level, and optional in a group
        return TiledMap(
            root.location,
            *root.get_size("width", "height"),
            cell_size=self._cell_size,
            render_order=root.get_choice("renderorder", _RENDER_ORDERS, "right-down"),
            parallax_origin=root.get_vector("parallaxoriginx", "parallaxoriginy", 0),
            background=root.get_color("backgroundcolor"),
            properties=read_properties(root),
            layers=self._read_layers(root),
            get_tile=self._get_tile,
        )

    def _read_tilesets(self, nodes: Iterable[Node]) -> TileLookup:
        """Return the gid lookup of the tilesets `nodes`. Each map and template has its own."""
        tilesets: dict[int, Tileset] = {}
        for node in nodes:
            if (first_gid := node.get_integer("firstgid", None, 1, GID_MASK)) in tilesets:
                raise node.location.create_error(f"firstgid {first_gid} is used by two tilesets")
            tilesets[first_gid] = self._read_tileset(node)
        first_gids = sorted(tilesets)

        def get_tile(gid: int, location: Location) -> Tile:
            gid &= GID_MASK
            if not (index := bisect.bisect(first_gids, gid)):
                raise location.create_error(
                    f"no tileset has tile {gid}: tilesets has no entry with firstgid <= gid"
                )
            first_gid = first_gids[index - 1]
            tileset = tilesets[first_gid]
            tile_id = gid - first_gid
            if (tile := tileset.get_tile(tile_id)) is None:
                raise location.create_error(f"gid {gid}: {tileset.describe_missing_tile(tile_id)}")
            return tile

        return get_tile

    def _read_tileset(self, node: Node) -> Tileset:
        if not node.get_string("source", ""):
            return Tileset(node, self._read_object)
        path = node.get_existing_path("source")
        if path not in self._external_tilesets:
            root = read_referenced_document(node, "source", "tileset")
            self._external_tilesets[path] = Tileset(root, self._read_object)
        return self._external_tilesets[path]

    def _read_template(self, instance: Node) -> MapObject | None:
        if not (reference := instance.get_string("template", "")):
            return None
        key = instance.location.file_path, reference
        if key not in self._templates:
            root = read_referenced_document(instance, "template", "template")
            root.get_value("object")  # required
            tilesets = [root.get_child("tileset")] if root.has_field("tileset") else []
            get_tile = self._read_tilesets(tilesets)
            self._templates[key] = read_object(root.get_child("object"), None, get_tile)
        return self._templates[key]

    def _read_object(self, node: Node) -> MapObject:
        record = read_object(node, self._read_template(node), self._get_tile)
        record.id = record.id or next(self._generated_ids)
        return record

    def _read_layers(self, parent: Node) -> list[Layer]:
        return [self._read_layer(node) for node in parent.iter_children("layers", "layer")]

    def _read_layer(self, node: Node) -> Layer:
        offset = node.get_vector("offsetx", "offsety", 0)
        position = node.get_vector("x", "y", 0)
        content: TileLayer | ObjectLayer | ImageLayer | GroupLayer
        match node.get_choice("type", ("tilelayer", "objectgroup", "imagelayer", "group")):
            case "tilelayer":
                content = TileLayer(self._read_chunks(node))
            case "objectgroup":
                content = ObjectLayer(self._read_objects(node))
            case "group":
                content = GroupLayer(self._read_layers(node))
            case _:
                content = ImageLayer(
                    functools.partial(read_image, node) if has_image(node) else None,
                    node.get_boolean("repeatx", False),
                    node.get_boolean("repeaty", False),
                )
        # `x` and `y` are in cells. On an image layer they are pixels, superseded by `offsetx`.
        if isinstance(content, ImageLayer) and not node.has_field("offsetx"):
            offset += position
        elif isinstance(content, ObjectLayer | GroupLayer):
            cell_size = self._cell_size
            offset += complex(position.real * cell_size.real, position.imag * cell_size.imag)
        return Layer(
            location=node.location,
            name=node.get_string("name", ""),
            offset=offset,
            parallax=node.get_vector("parallaxx", "parallaxy", 1),
            tint=node.get_color("tintcolor") or WHITE,
            opacity=node.get_number("opacity", 1, 0, 1),
            visible=node.get_boolean("visible", True),
            properties=read_properties(node),
            content=content,
        )

    def _read_objects(self, layer: Node) -> list[MapObject]:
        objects = list(map(self._read_object, layer.iter_children("objects", "object", "id")))
        if layer.get_choice("draworder", ("topdown", "index"), "topdown") == "topdown":
            objects.sort(key=lambda record: record.position.imag)
        return objects

    def _read_chunks(self, layer: Node) -> list[Chunk]:
        """Return the decoded chunks of `layer`. A finite layer is one chunk."""

        def get_origin(node: Node, default: int | None) -> complex:
            return complex(node.get_integer("x", default), node.get_integer("y", default))

        layer_origin = get_origin(layer, 0)
        chunk_nodes = [
            (layer_origin + get_origin(chunk, None), chunk)
            for chunk in layer.iter_children("chunks", "chunk")
        ]
        if layer.has_field("data") and not chunk_nodes:
            chunk_nodes = [(layer_origin, layer)]
        sizes = [node.get_size("width", "height") for _, node in chunk_nodes]
        self._tile_count += sum(width * height for width, height in sizes)
        if self._tile_count > MAX_TILES:
            raise layer.location.create_error(
                f"its width and height bring the number of tiles to {self._tile_count:,}; "
                f"the limit is {MAX_TILES:,}"
            )
        return [
            Chunk(origin, decode_gids(layer, node, *size))
            for (origin, node), size in zip(chunk_nodes, sizes, strict=True)
        ]
