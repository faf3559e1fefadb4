"""The contents of a Tiled map, independent of its file format.

Vectors are complex numbers, in pixels with Y down.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.graphics.colors import Color
from crepe.graphics.images import Image
from crepe.tiled.fields import Location
from crepe.tiled.properties import Properties

FLIP_X = 1 << 31
FLIP_Y = 1 << 30
FLIP_DIAGONAL = 1 << 29
GID_MASK = (1 << 28) - 1
"""The bits of a global tile ID (gid) that are not flags."""
MAX_GID = (1 << 32) - 1

type TileLookup = Callable[[int, Location], Tile]
"""Returns the tile for a gid. The location is that of the reference, for errors."""


class TextContent(NamedTuple):
    text: str
    pixel_size: float
    color: Color
    horizontal_alignment: str
    vertical_alignment: str


class Shape(NamedTuple):
    type: Literal["rectangle", "ellipse", "capsule", "point", "polygon", "polyline", "text"]
    vertices: tuple[complex, ...] = ()
    text: TextContent | None = None


@dataclass(slots=True)
class MapObject:
    """An object or a tile's collision shape, merged with its template."""

    location: Location
    id: int
    name: str
    class_name: str
    position: complex
    size: complex
    rotation: float
    """In degrees, clockwise about `position`."""
    opacity: float
    visible: bool
    shape: Shape
    gid: int
    """0 unless it is a tile object."""
    get_tile: Callable[[], Tile] | None
    properties: Properties


class Tile(NamedTuple):
    image: Image
    offset: complex
    anchor: complex
    """A tile object's origin, as fractions of its size from its top left."""
    collision_shapes: list[MapObject]
    class_name: str
    properties: Properties
    fills_cell: bool
    preserves_aspect: bool
    has_isometric_grid: bool

    def fit_to_box(self, box_size: complex) -> tuple[complex, complex]:
        """Return its size and its offset when it is drawn in a box of `box_size`."""
        scale_x, scale_y = box_size.real / self.image.width, box_size.imag / self.image.height
        if self.preserves_aspect:
            scale_x = scale_y = min(scale_x, scale_y)
        size = complex(self.image.width * scale_x, self.image.height * scale_y)
        return size, complex(self.offset.real * scale_x, self.offset.imag * scale_y)


class Chunk(NamedTuple):
    origin: complex
    """The column and the row of its top left cell."""
    gids: NDArray[np.uint32]


class TileLayer(NamedTuple):
    chunks: list[Chunk]


class ObjectLayer(NamedTuple):
    objects: list[MapObject]
    """In drawing order."""


class ImageLayer(NamedTuple):
    load_image: Callable[[], Image] | None
    repeat_x: bool
    repeat_y: bool


class GroupLayer(NamedTuple):
    layers: list[Layer]


@dataclass(frozen=True)
class Layer:
    location: Location
    name: str
    offset: complex
    parallax: complex
    tint: Color
    opacity: float
    visible: bool
    properties: Properties
    content: TileLayer | ObjectLayer | ImageLayer | GroupLayer


@dataclass(frozen=True)
class TiledMap:
    location: Location
    column_count: int
    row_count: int
    cell_size: complex
    render_order: str
    parallax_origin: complex
    background: Color | None
    properties: Properties
    layers: list[Layer]
    get_tile: TileLookup

    @property
    def size(self) -> complex:
        return complex(
            self.column_count * self.cell_size.real, self.row_count * self.cell_size.imag
        )
