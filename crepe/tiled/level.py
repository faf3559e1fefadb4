"""Builds a Tiled map in a scene."""

import cmath
import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
import PIL.Image

from crepe import check
from crepe.core.component import Component
from crepe.core.game_object import GameObject
from crepe.core.saved_fields import SavedField
from crepe.files import PathLike, asset_path
from crepe.geometry import polygons
from crepe.graphics import marks
from crepe.graphics.colors import Color
from crepe.graphics.images import load_image
from crepe.graphics.sprite import Sprite
from crepe.physics.body import BodyType
from crepe.physics.colliders import Collider
from crepe.physics.rigidbody import Rigidbody
from crepe.scene import Scene
from crepe.tiled import shapes
from crepe.tiled.fields import Location
from crepe.tiled.layers import AlignedText, LayerStyle, StaticBatch, is_pixel_art
from crepe.tiled.map_reader import read_map
from crepe.tiled.properties import Properties, copy_values
from crepe.tiled.records import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    GroupLayer,
    ImageLayer,
    Layer,
    MapObject,
    ObjectLayer,
    Tile,
    TiledMap,
    TileLayer,
)
from crepe.tiled.settings import ColliderSettings, get_body_type, get_collider_settings
from crepe.tiled.tile_layers import TileLayerBuilder
from crepe.vec import Vec2, from_complex

_BASE_ORDER = -1000  # the first layer draws at this order + 1
_REPEAT_COUNT = 100  # copies of a repeating image layer in each direction


@dataclasses.dataclass(eq=False)
class TiledObject(Component):
    """The data of an object in a Tiled map, as it was when `load_tiled` spawned it."""

    id: int
    """Its ID in the map. An object with no ID gets a negative one."""
    name: str
    """Its name, or ""."""
    kind: str
    """Its class, or else that of its tile, or ""."""
    layer: str
    """The name of its object layer."""
    position: Vec2
    """Its centre, in world coordinates."""
    size: Vec2
    """Its width and height before rotation, in metres."""
    points: list[Vec2]
    """The vertices of its outline, in world coordinates."""
    properties: dict[str, Any]
    """Its custom properties by name, including those that it inherits."""

    saved_fields: ClassVar = (
        SavedField("id", check.of_type(int), "id"),
        SavedField("name", check.text, "name"),
        SavedField("kind", check.text, "kind"),
        SavedField("layer", check.text, "layer"),
        SavedField("position", check.vector, "position"),
        SavedField("size", check.vector, "size"),
        SavedField("points", check.list_of(check.vector), "points"),
        SavedField("properties", check.of_type(dict), "properties"),
    )


class Level(NamedTuple):
    """The result of `load_tiled`."""

    root: GameObject
    """The parent of all of the level's objects. Destroy it to unload the level."""
    size: Vec2
    """The map's width and height, in metres."""
    background: Color | None
    """The map's background colour, or None if it is unset."""
    properties: dict[str, Any]
    """The map's custom properties, by name."""
    objects: list[GameObject]
    """A GameObject with a TiledObject for each object in the map, in drawing order."""


type ComponentFactory = Callable[[TiledObject], Iterable[Component] | None]


class _SpawnRequest(NamedTuple):
    components: list[Component]
    options: dict[str, Any]
    """The keywords of `Scene.spawn`."""
    tiled_object: TiledObject | None = None
    """None for a layer."""


class _Bounds(NamedTuple):
    """An object's extent about its origin and before its rotation, in pixels with Y down."""

    centre: complex
    size: complex
    vertices: list[complex]


def _swap_axes(size: complex) -> complex:
    return complex(size.imag, size.real)


def _compute_bounds(record: MapObject, tile: Tile | None) -> _Bounds:
    if tile is None:
        vertices = shapes.get_vertices(record)
        if record.shape.type not in ("polygon", "polyline"):
            return _Bounds(record.size / 2, record.size, vertices)
        xs, ys = np.real(vertices), np.imag(vertices)
        size = complex(np.ptp(xs), np.ptp(ys))
        return _Bounds(complex(xs.min(), ys.min()) + size / 2, size, vertices)
    width, height = record.size.real or tile.image.width, record.size.imag or tile.image.height
    centre = complex(width * (0.5 - tile.anchor.real), height * (0.5 - tile.anchor.imag))
    size, offset = tile.fit_to_box(complex(width, height))
    centre += offset
    if record.gid & FLIP_DIAGONAL:  # the lower left corner stays fixed
        centre += (size.imag - size.real) / 2 * (1 + 1j)
        size = _swap_axes(size)
    vertices = [centre - size / 2 + vertex for vertex in shapes.get_box_vertices(size)]
    return _Bounds(centre, size, vertices)


def _create_sprite(tile: Tile, gid: int, size: Vec2, options: dict[str, Any]) -> Sprite:
    image = tile.image
    if gid & FLIP_DIAGONAL:
        image = load_image(image.pixels.transpose(PIL.Image.Transpose.TRANSPOSE))
    flip_x, flip_y = bool(gid & FLIP_X), bool(gid & FLIP_Y)
    return Sprite(image, *size, flip_x=flip_x, flip_y=flip_y, crisp=is_pixel_art(image), **options)


class _LevelPlanner:
    """Creates every component before anything is spawned, so an invalid map changes nothing."""

    def __init__(self, tiled_map: TiledMap, pixels_per_metre: float, solid_names: set[str]) -> None:
        self._map = tiled_map
        self._pixels_per_metre = pixels_per_metre
        self._solid_names = solid_names
        self._top_left = 1j * tiled_map.size.imag
        self._parallax_origin = self._convert_to_world(tiled_map.parallax_origin)
        self.layer_names: list[str] = []

    def _convert_to_world(self, pixel: complex) -> complex:
        return (pixel.conjugate() + self._top_left) / self._pixels_per_metre

    def _get_position(self, pixel: complex, style: LayerStyle, location: Location) -> Vec2:
        """Return the world position, in metres, at which to spawn the map's point `pixel`.

        A parallax layer is drawn at `pixel` when the camera is at the map's parallax origin.
        """
        parallax_x, parallax_y = (1.0, 1.0) if style.solid else style.parallax
        origin = self._parallax_origin
        position = self._convert_to_world(pixel) - complex(
            origin.real * (1 - parallax_x), origin.imag * (1 - parallax_y)
        )
        if not abs(position) <= check.MAX_MAGNITUDE:
            rule = f"within {check.MAX_MAGNITUDE:g} m of the origin, after offsets and parallax"
            raise location.create_value_error("its position", rule, (position.real, position.imag))
        return from_complex(position)

    def plan_layers(self, layers: list[Layer], parent_style: LayerStyle) -> Iterator[_SpawnRequest]:
        for layer in layers:
            self.layer_names.append(layer.name)
            default_order = _BASE_ORDER + len(self.layer_names)
            style = parent_style.combine_with(layer, layer.name in self._solid_names, default_order)
            match layer.content:
                case GroupLayer(children):
                    yield from self.plan_layers(children, style)
                case ObjectLayer(records):
                    yield from (self._plan_object(record, layer.name, style) for record in records)
                case TileLayer(chunks):
                    builder = TileLayerBuilder(
                        self._map, self._pixels_per_metre, style, layer.location, chunks
                    )
                    colliders = builder.create_colliders()
                    style = style._replace(solid=style.solid or bool(colliders))
                    yield self._plan_layer(layer, style, [*colliders, *builder.create_drawables()])
                case ImageLayer() as content:
                    drawables = self._create_image_drawables(content, style, layer.location)
                    yield self._plan_layer(layer, style, drawables)

    def _plan_layer(
        self, layer: Layer, style: LayerStyle, components: list[Component]
    ) -> _SpawnRequest:
        position = self._get_position(style.offset, style, layer.location)
        return _SpawnRequest(components, {"at": position, "name": layer.name})

    def _create_image_drawables(
        self, layer: ImageLayer, style: LayerStyle, location: Location
    ) -> list[Component]:
        if layer.load_image is None or not style.visible:
            return []
        image = layer.load_image()
        size = complex(image.width, image.height) / self._pixels_per_metre
        columns, rows = (
            np.arange(-_REPEAT_COUNT * repeats, _REPEAT_COUNT * repeats + 1)
            for repeats in (layer.repeat_x, layer.repeat_y)
        )
        quad = marks.create_textured_quad(image, size.conjugate() / 2, size, is_pixel_art(image))
        copies = np.repeat(quad, len(columns) * len(rows))
        copies["a"] += (columns * size.real + 1j * rows[:, None] * size.imag).ravel()
        with location.annotate_errors():
            return [StaticBatch(copies, [image], **style.get_draw_options())]

    def _plan_object(self, record: MapObject, layer_name: str, style: LayerStyle) -> _SpawnRequest:
        tile = record.get_tile() if record.get_tile else None
        bounds = _compute_bounds(record, tile)
        angle = math.radians(record.rotation)
        rotation = cmath.rect(1, angle)
        origin = record.position + style.offset
        properties = style.properties | (tile.properties if tile else {}) | record.properties
        centre = origin + bounds.centre * rotation
        tiled_object = TiledObject(
            id=record.id,
            name=record.name,
            kind=record.class_name or (tile.class_name if tile else ""),
            layer=layer_name,
            position=self._get_position(centre, style, record.location),
            size=from_complex(bounds.size / self._pixels_per_metre),
            points=[
                from_complex(self._convert_to_world(origin + vertex * rotation))
                for vertex in bounds.vertices
            ],
            properties=copy_values(properties),
        )
        components: list[Component] = [tiled_object]
        if style.visible and record.visible:
            components += self._create_drawables(record, tile, tiled_object.size, style)
        body_type = get_body_type(properties)
        components += self._create_colliders(record, tile, bounds, style, body_type is not None)
        if body_type is not None and body_type is not BodyType.STATIC:
            components.append(Rigidbody(type=body_type))
        options = {
            "at": tiled_object.position,
            "angle": -angle,
            "name": tiled_object.name or None,
            "tag": tiled_object.kind or None,
        }
        return _SpawnRequest(components, options, tiled_object)

    def _create_drawables(
        self, record: MapObject, tile: Tile | None, size: Vec2, style: LayerStyle
    ) -> list[Component]:
        try:
            if tile is not None:
                options = style.get_draw_options(record.opacity)
                return [_create_sprite(tile, record.gid, size, options)]
            if (text := record.shape.text) is not None:
                options = style.get_draw_options(record.opacity, text.color)
                return [AlignedText(text, size, self._pixels_per_metre, **options)]
        except ValueError as error:  # a size or a parallax is out of the drawable's range
            raise record.location.create_error(str(error)) from error
        return []

    def _create_colliders(
        self,
        record: MapObject,
        tile: Tile | None,
        bounds: _Bounds,
        style: LayerStyle,
        has_body: bool,
    ) -> list[Collider]:
        def get_settings(tile_properties: Properties) -> ColliderSettings | None:
            declared = tile_properties | record.properties
            return get_collider_settings(style.properties, declared, style.solid, has_body)

        size = bounds.size / self._pixels_per_metre
        if tile is not None and tile.collision_shapes:
            image_size = _swap_axes(size) if record.gid & FLIP_DIAGONAL else size
            axes = shapes.get_half_axes(record.gid, image_size)
            parts_by_settings = shapes.create_tile_parts(tile, *axes, get_settings)
            if parts_by_settings is not None:
                return shapes.create_colliders(parts_by_settings)
        if (settings := get_settings(tile.properties if tile else {})) is None:
            return []
        if tile is not None:
            geometry = polygons.create_box(size.real, size.imag, 0j, 0.0)
        else:
            geometry = shapes.create_geometry(
                record, lambda point: (point - bounds.centre).conjugate() / self._pixels_per_metre
            )
        return [settings.create_collider(geometry)] if geometry.parts else []


def load_tiled(
    scene: Scene,
    path: PathLike,
    pixels_per_metre: float | None = None,
    solid: str | Iterable[str] = (),
    make: ComponentFactory | None = None,
) -> Level:
    """Spawn the orthogonal TMX or JSON map at `path` in `scene`, and return the Level.

    The map's lower left is at the world origin. `pixels_per_metre` defaults to the width of a tile.
    The layers and groups that `solid` names get colliders. `make` is called with each TiledObject,
    and returns components to add to its GameObject, or None. Raises FileNotFoundError for a missing
    file, and ValueError for an invalid map or an unknown name in `solid`. After any error, none of
    the level's objects remain in `scene`.
    """
    check.instance("scene", scene, Scene)
    path = asset_path(path)
    pixels_per_metre = check.optional(check.positive)("pixels_per_metre", pixels_per_metre)
    solid_names = {
        check.text("solid", name) for name in ([solid] if isinstance(solid, str) else solid)
    }
    tiled_map = read_map(path)
    pixels_per_metre = pixels_per_metre or tiled_map.cell_size.real
    planner = _LevelPlanner(tiled_map, pixels_per_metre, solid_names)
    requests = list(planner.plan_layers(tiled_map.layers, LayerStyle()))
    for name in sorted(solid_names):
        check.choice(f"solid, for {path.name},", name, planner.layer_names)
    root = scene.spawn(name=path.stem)
    objects = []
    try:
        for components, options, tiled_object in requests:
            extra_components = make(tiled_object) if make and tiled_object else None
            if isinstance(extra_components, Component):
                extra_components = [extra_components]
            obj = scene.spawn(*components, *(extra_components or ()), parent=root, **options)
            if tiled_object:
                objects.append(obj)
    except BaseException:
        root.destroy()
        raise
    size = from_complex(tiled_map.size / pixels_per_metre)
    return Level(root, size, tiled_map.background, copy_values(tiled_map.properties), objects)
