"""Tile types, and the conversion between tile and world coordinates."""

import dataclasses
import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crepe import ColorLike, Fill, Material, Vec2, check

type Tile = tuple[int, int]
"""Tile coordinates, as (column, row). Row 0 is the top row."""

MAX_MAP_SIZE = 512
"""The maximum width and height of a map, in tiles."""
MAX_MOVE_COST = 1000
_UNSET: Any = sentinel("_UNSET")
_types_by_fields: weakref.WeakValueDictionary[object, TileType] = weakref.WeakValueDictionary()


def check_tile_coordinates(name: str, value: object) -> Tile:
    """For scene files. Accept a tile of the largest map."""
    column, row = check.tuple_of(check.whole, check.whole)(name, value)
    return check.whole(name, column, 0, MAX_MAP_SIZE - 1), check.whole(
        name, row, 0, MAX_MAP_SIZE - 1
    )


def get_tile_centre(tile: Tile) -> Vec2:
    column, row = tile
    return Vec2(float(column), float(-row))


def get_tile_at(point: Vec2) -> Tile:
    """Return the tile that contains the world `point`. It can be outside the map."""
    return round(point.x), round(-point.y)


@dataclass(frozen=True, kw_only=True, eq=False)
class TileType:
    """The properties that all tiles of one type share. The fields are keyword-only.

    Raises ValueError or TypeError for an invalid field.
    """

    name: str
    """The tag of its tiles' GameObjects, and the tile class that selects it in a Tiled map."""
    move_cost: int | None = 4
    """The action points to step onto it, from 1 to 1000; 1.5 times as many diagonally.

    None blocks movement.
    """
    blocks_sight: bool = False
    """Whether it is opaque."""
    constitution: float = _UNSET
    """Its hit points, and the damage that it absorbs from a shot or an explosion.

    With 0 it has no collider. The default is `math.inf`, which is indestructible, if it blocks both
    movement and sight, and otherwise 0.
    """
    low: bool = False
    """Whether it is low cover, which thrown items pass over."""
    becomes: TileType | None = None
    """The type that replaces it when it is destroyed. None means rubble."""
    opens_to: TileType | None = None
    """For a door, the type that replaces it when it is opened."""
    explosion: float = 0.0
    """The power of its explosion when it is destroyed. It requires a finite `constitution`."""
    color: ColorLike = "gray"
    """Its colour in `Battlefield.picture`."""
    material: Material = field(init=False, repr=False)
    """The Material of its colliders, which is derived from `name` and `constitution`."""

    def __post_init__(self) -> None:
        if self.move_cost is not None:
            check.whole("move_cost", self.move_cost, 1, MAX_MOVE_COST)
        check.flag("blocks_sight", self.blocks_sight)
        check.flag("low", self.low)
        if self.constitution is _UNSET:
            is_wall = self.move_cost is None and self.blocks_sight
            object.__setattr__(self, "constitution", math.inf if is_wall else 0.0)
        check.limit("constitution", self.constitution)
        if check.non_negative("explosion", self.explosion) and not 0 < self.constitution < math.inf:
            rule = "positive and finite for a tile with an explosion"
            raise ValueError(check.format_error("constitution", rule, self.constitution))
        for name in ("becomes", "opens_to"):
            if getattr(self, name) is not None:
                check.instance(name, getattr(self, name), TileType)
        object.__setattr__(self, "color", Fill(self.color).color)
        strength = min(self.constitution / 25, 1e6)
        material = Material(name=check.text("name", self.name), strength=strength)
        object.__setattr__(self, "material", material)
        _types_by_fields.setdefault(self._get_field_values(), self)

    def _get_field_values(self) -> tuple[object, ...]:
        return tuple(vars(self)[item.name] for item in dataclasses.fields(self))

    def get_shared_instance(self) -> TileType:
        """Internal: return the oldest living equal type, so that a loaded map uses its legend's."""
        return _types_by_fields.get(self._get_field_values(), self)


FLOOR = TileType(name="floor", color="#77828f")
RUBBLE = TileType(name="rubble", move_cost=6, color="#5f5a55")
OPEN_DOOR = TileType(name="open door", color="#8f8468")
LEGEND: Mapping[str, TileType] = {
    ".": FLOOR,
    ":": RUBBLE,
    "#": TileType(
        name="wall", move_cost=None, blocks_sight=True, constitution=200, color="#d5dae1"
    ),
    "%": TileType(
        name="partition", move_cost=None, blocks_sight=True, constitution=45, color="#aab4a5"
    ),
    "+": TileType(
        name="door",
        move_cost=6,
        blocks_sight=True,
        constitution=35,
        opens_to=OPEN_DOOR,
        color="#c8892f",
    ),
    "=": TileType(name="window", move_cost=None, constitution=5, color="#8fd3f0"),
    "c": TileType(name="crate", move_cost=None, constitution=30, low=True, color="#a97d4b"),
    "T": TileType(
        name="terminal", move_cost=None, constitution=15, low=True, explosion=70, color="#39d98a"
    ),
    "G": TileType(
        name="gas tank", move_cost=None, constitution=10, low=True, explosion=130, color="#e4572e"
    ),
}
"""The default TileType for each character of a text map."""
