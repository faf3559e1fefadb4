"""The state of a battle: its map, units, items, turn order and fog of war."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crepe import (
    Component,
    GameObject,
    PathLike,
    SavedField,
    Scene,
    StrictAttributes,
    Vec2,
    VecLike,
    check,
)
from crepe_adapters.explosions.explosives import explode
from crepe_adapters.tactics.grid import Grid
from crepe_adapters.tactics.map_loader import load_map, parse_map
from crepe_adapters.tactics.tile_colliders import POWER_PER_TILE, TileObjectManager
from crepe_adapters.tactics.tiles import (
    LEGEND,
    RUBBLE,
    Tile,
    TileType,
    check_tile_coordinates,
    get_tile_at,
    get_tile_centre,
)
from crepe_adapters.tactics.weapons import Item
lazy from crepe_adapters.tactics.kernels import field_of_view

if TYPE_CHECKING:
    from crepe_adapters.explosions.blast import Blast
    from crepe_adapters.tactics.units import Unit

SHOT_HITBOX_LAYER = "unit"
EXPLOSION_HITBOX_LAYER = "unit explosion hitbox"
EXPLOSION_HITBOX_RADIUS = 0.1
"""In metres. It is smaller than the hitbox for shots, so that an explosion flows past a unit."""

_MAX_SOLID_TILE_TYPES = 60
_DEFAULT_TILE_IMAGE_SHAPE = (8, 8, 3)
_GRID_LINE_BRIGHTNESS = 0.88
_FOG_BRIGHTNESS = (0.45, 0.68, 1.0)  # by fog level: unexplored, explored, visible
_VISIBLE_FOG_LEVEL = 2
_check_unit = check.of_type(Component)  # Unit's module imports this one


class IllegalOrder(ValueError):
    """Raised for an order that breaks the rules. It costs no points, and its message says why."""


class Battlefield(StrictAttributes):
    """A tile map with its units, its items, the turn order and each team's fog of war.

    `rows` lists the TileTypes from the top row down, with up to 512 on a side. A tile is 1 m wide,
    and tile (column, row) is centred on the world point (column, -row). The objects are spawned in
    `scene`, or in a new Scene with no gravity. Unless `friendly_fire` is set, a unit's attacks do
    not damage its allies. Any method raises IllegalOrder for a tile outside the map.
    """

    belongs_to_scene = True
    """Internal: `load_scene` fills in the instance that `build` has made, as for a component."""
    saved_fields = (
        SavedField("friendly_fire", check.flag, "friendly_fire"),
        SavedField("scene", check.of_type(Scene), "scene"),
        SavedField("grid", check.of_type(Grid), "grid", is_hashed=False),
        SavedField(
            "tile_types", check.list_of(check.of_type(TileType)), "tile_types", is_hashed=False
        ),
        SavedField("tile_objects", check.of_type(TileObjectManager), "tile_objects"),
        SavedField("units", check.list_of(_check_unit), "units"),
        SavedField(
            "items",
            check.dict_of(check_tile_coordinates, check.list_of(check.of_type(Item))),
            "items",
        ),
        SavedField("primed_by", check.dict_of(check.of_type(Item), _check_unit), "primed_by"),
        SavedField(
            "units_by_object",
            check.dict_of(check.of_type(GameObject), _check_unit),
            "units_by_object",
            is_hashed=False,
        ),
        SavedField("teams", check.list_of(check.text), "teams"),
        SavedField("turn", check.whole, "turn"),
        SavedField(
            "explored", check.dict_of(check.text, check.of_type(np.ndarray)), is_hashed=False
        ),
    )

    def __init__(
        self, rows: list[list[TileType]], scene: Scene | None = None, *, friendly_fire: bool = False
    ) -> None:
        self.friendly_fire = check.flag("friendly_fire", friendly_fire)
        """Whether a unit's attacks damage its allies."""
        self.grid = Grid(rows)
        self.tile_types = _collect_tile_types(rows)
        self.scene = (
            Scene(gravity=(0, 0)) if scene is None else check.instance("scene", scene, Scene)
        )
        """The Scene that holds the GameObjects of the tiles and the units."""
        self.scene.set_collides(SHOT_HITBOX_LAYER, "blast", False)
        self.scene.set_collides(EXPLOSION_HITBOX_LAYER, "projectile", False)
        self.tile_objects = TileObjectManager(self.grid)
        self.tile_objects.spawn_objects(self.scene)
        self.scene.probe()  # builds the spatial index now, so that the first shot does not
        self.units: list[Unit] = []
        """The living units, in order of creation."""
        self.items: dict[Tile, list[Item]] = {}
        """The items on the ground, by tile."""
        self.primed_by: dict[Item, Unit] = {}
        self.units_by_object: dict[GameObject, Unit] = {}  # includes the dead, as instigators
        self.teams: list[str] = []
        """The names of the teams, in turn order."""
        self.turn = 0
        """The number of turns that have ended."""
        self._explored: dict[str, NDArray[np.bool_]] = {}

    @staticmethod
    def from_text(
        text: str,
        legend: Mapping[str, TileType] = LEGEND,
        scene: Scene | None = None,
        *,
        friendly_fire: bool = False,
    ) -> Battlefield:
        """Return a Battlefield from `text`, which has a line for each row.

        `legend` maps each character to a TileType. `scene` and `friendly_fire` are as in the
        constructor. Raises ValueError for an unknown character or for rows of unequal length.
        """
        return Battlefield(parse_map(text, legend), scene, friendly_fire=friendly_fire)

    @staticmethod
    def from_file(
        path: PathLike,
        legend: Mapping[str, TileType] = LEGEND,
        scene: Scene | None = None,
        *,
        friendly_fire: bool = False,
    ) -> Battlefield:
        """Return a Battlefield from the UTF-8 `.txt` map or the Tiled map at `path`.

        In a Tiled map, a tile's class is the name of a TileType in `legend`, and a cell with no
        class is floor. `scene` and `friendly_fire` are as in the constructor. Raises
        FileNotFoundError for a missing file, and ValueError for an invalid one.
        """
        return Battlefield(load_map(path, legend), scene, friendly_fire=friendly_fire)

    @property
    def size(self) -> Tile:
        """The number of columns and the number of rows."""
        return self.grid.width, self.grid.height

    @property
    def team(self) -> str | None:
        """The active team, or None before any unit is created.

        Teams take turns in the order in which their first units were created.
        """
        return self.teams[self.turn % len(self.teams)] if self.teams else None

    @property
    def winner(self) -> str | None:
        """The only team with living units, if there have been several teams; otherwise None."""
        surviving_teams = {unit.team for unit in self.units}
        return surviving_teams.pop() if len(surviving_teams) == 1 and len(self.teams) > 1 else None

    def check_tile(self, tile: Any) -> Tile:
        """Internal: return `tile` as a tuple of integers, or raise if it is off the map."""
        check.vector("tile", tile)
        column, row = (check.whole("tile", coordinate, -math.inf) for coordinate in tile)
        if not self.grid.contains_tile((column, row)):
            width, height = self.size
            raise IllegalOrder(f"({column}, {row}) is off the map, which is {width} x {height}")
        return column, row

    def __getitem__(self, tile: Tile) -> TileType:
        """Return the current TileType of `tile`."""
        return self.grid.get_tile_type(self.check_tile(tile))

    def position(self, tile: Tile) -> Vec2:
        """Return the centre of `tile`, in world coordinates."""
        return get_tile_centre(self.check_tile(tile))

    def tile_at(self, point: VecLike) -> Tile | None:
        """Return the tile that contains the world `point`, or None outside the map."""
        tile = get_tile_at(check.vector("point", point))
        return tile if self.grid.contains_tile(tile) else None

    def unit_at(self, tile: Tile) -> Unit | None:
        """Return the living unit on `tile`, or None. A tile outside the map has none."""
        return next((unit for unit in self.units if unit.tile == tuple(tile)), None)

    def put(self, item: Item, tile: Tile) -> None:
        """Add `item` to the ground at `tile`. Each item adds 1 to the tile's move cost."""
        self.items.setdefault(self.check_tile(tile), []).append(check.instance("item", item, Item))

    def can_see(self, a: Tile, b: Tile) -> bool:
        """Return whether tiles `a` and `b` have line of sight. It is symmetric, with no facing."""
        return self.grid.has_line_of_sight(self.check_tile(a), self.check_tile(b))

    def visible(self, team: str) -> NDArray[np.bool_]:
        """Return the current field of view of the units of `team`, as a (rows, columns) mask.

        Raises ValueError for an unknown team.
        """
        check.choice("team", team, self.teams)
        mask = np.zeros(self.grid.transparent.shape, bool)
        for unit in self.units:
            if unit.team == team:
                self._accumulate_view(mask, unit)
        self._explored[team] = mask | self._explored.get(team, False)
        return mask

    def explored(self, team: str) -> NDArray[np.bool_]:
        """Return the tiles that have ever been visible to `team`, as a (rows, columns) mask.

        Raises ValueError for an unknown team.
        """
        self.visible(team)
        return self._explored[team].copy()

    def update_explored(self, unit: Unit) -> None:
        """Internal: add the field of view of `unit` to its team's explored tiles."""
        mask = self._explored.setdefault(unit.team, np.zeros(self.grid.transparent.shape, bool))
        self._accumulate_view(mask, unit)

    def _accumulate_view(self, mask: NDArray[np.bool_], unit: Unit) -> None:
        column, row = tile = unit.tile
        left, top, visible = self.grid.get_view(tile)
        field_of_view.accumulate_cone(mask, left, top, visible, column, row, unit.facing, unit.cone)

    def blast(
        self, tile: Tile, power: float, by: GameObject | None = None, *, dry_run: bool = False
    ) -> Blast:
        """Cause an explosion at `tile` that flows around walls, and return its Blast.

        `power`, from 1 to 100,000, is the damage at the centre, and the radius is `power` / 30
        tiles. `by` is the instigator. With `dry_run` nothing changes, and the Blast predicts the
        hits and the chain reaction. Raises ValueError if `power` is out of range.
        """
        radius = check.number("power", power, 1, 100_000) / POWER_PER_TILE
        centre = self.position(tile)
        blast = explode(
            self.scene, centre, radius, 0, power, flow=True, by=by, dry_run=dry_run, field=dry_run
        )
        if not dry_run:
            self.tile_objects.process_deaths()
        return blast

    def reach(self, tile: Tile, power: float) -> dict[Tile, float]:
        """Predict the area of effect of a `blast` of `power` at `tile`, and of its chain reaction.

        Returns the damage, before armour, to a unit on each affected tile. It is exact for an
        occupied tile, and an estimate for an empty one.
        """
        initial_blast = self.blast(tile, power, dry_run=True)
        total_damage: dict[Tile, float] = {}
        for blast in (initial_blast, *initial_blast.chain):
            damage_by_tile = _estimate_damage_by_tile(blast)
            damage_by_object = {hit.object: hit.damage for hit in blast.hits}
            for unit in self.units:
                if unit.owner in damage_by_object or unit.tile in damage_by_tile:
                    damage_by_tile[unit.tile] = damage_by_object.get(unit.owner, 0.0)
            for affected_tile, damage in damage_by_tile.items():
                total_damage[affected_tile] = total_damage.get(affected_tile, 0.0) + damage
        return total_damage

    def end_turn(self) -> None:
        """End the active team's turn, and restore the action points of the next team's units.

        Each grenade that the active team primed detonates if its fuse is 0, or else counts down.
        """
        for item, unit in list(self.primed_by.items()):
            if unit.team != self.team:
                continue
            if item.fuse:
                item.fuse -= 1
            else:
                del self.primed_by[item]
                self._detonate_item(item, unit.owner)
        self.turn += 1
        for unit in self.units:
            if unit.team == self.team:
                unit.points = unit.max_points

    def _detonate_item(self, item: Item, instigator: GameObject) -> None:
        containers = [(unit.tile, unit.inventory) for unit in self.units]
        containers += self.items.items()
        for tile, items in [(tile, items) for tile, items in containers if item in items]:
            items.remove(item)
            self.blast(tile, item.kind.blast, instigator)

    def picture(
        self, team: str | None = None, art: Mapping[str, ArrayLike] | None = None
    ) -> NDArray[np.uint8]:
        """Render the map as a (height, width, 3) RGB image, for a Sprite with `crisp` set.

        With `team`, its fog of war darkens the tiles. `art` maps the names of tile types to RGB
        images of one size, and any other type is filled with its `color`. Raises ValueError for an
        unknown team or for images of different sizes.
        """
        images = _create_tile_images(self.tile_types, art or {})
        brightness = np.reshape(_FOG_BRIGHTNESS, (3, 1, 1, 1, 1))
        images_by_fog_level = (images * brightness).astype(np.uint8)
        fog_levels = (
            _VISIBLE_FOG_LEVEL
            if team is None
            else self.visible(team).astype(int) + self.explored(team)
        )
        index_by_type = {tile_type: index for index, tile_type in enumerate(self.tile_types)}
        type_indices = [[index_by_type[cell] for cell in row] for row in self.grid.rows]
        tiles = images_by_fog_level[fog_levels, type_indices]
        return np.asarray(tiles.swapaxes(1, 2).reshape(self.grid.height * images.shape[1], -1, 3))

    def finish_loading(self) -> None:
        """Internal: kernels index the masks by the tiles of the units, with no bounds check."""
        for mask in self._explored.values():
            if mask.shape != self.grid.transparent.shape or mask.dtype != bool:
                raise ValueError(f"a mask of explored tiles has the shape {mask.shape}")


def _create_tile_images(
    tile_types: list[TileType], art: Mapping[str, ArrayLike]
) -> NDArray[np.float64]:
    """Return an image for each of `tile_types`, as a (type, height, width, 3) array."""
    images = {name: check.array("art", image, 0, 255) for name, image in art.items()}
    shapes = list(dict.fromkeys(image.shape for image in images.values()))
    shape = shapes[0] if shapes else _DEFAULT_TILE_IMAGE_SHAPE
    if len(shapes) > 1 or len(shape) != 3 or shape[-1] != 3:
        raise ValueError(f"art must hold RGB images of one size, not the shapes {shapes}")
    brightness = np.ones(shape)
    brightness[-1] = brightness[:, -1] = _GRID_LINE_BRIGHTNESS
    return np.array(
        [
            images.get(tile_type.name, brightness * np.array(tile_type.color[:3]))
            for tile_type in tile_types
        ]
    )


def _estimate_damage_by_tile(blast: Blast) -> dict[Tile, float]:
    """For each tile, return the maximum damage on the boundary of an explosion hitbox there."""
    assert blast.field is not None
    points = blast.field.points * (1, -1)  # as (column, row)
    tiles = np.rint(points).astype(int)
    distances = np.hypot(*(points - tiles).T) - EXPLOSION_HITBOX_RADIUS
    strengths = blast.field.strengths - np.maximum(distances, 0) / blast.radius
    indices = np.flatnonzero((distances <= math.sqrt(2) * blast.field.spacing) & (strengths > 0))
    indices = indices[np.argsort(strengths[indices])]  # the dict keeps each tile's last value
    damages = (strengths[indices] * blast.charge.damage).tolist()
    return dict(zip(map(tuple, tiles[indices].tolist()), damages, strict=True))


def _collect_tile_types(rows: list[list[TileType]]) -> list[TileType]:
    """Return the distinct types in `rows`, and those that destruction or opening can produce."""
    tile_types = list(dict.fromkeys(tile_type for row in rows for tile_type in row))
    for tile_type in tile_types:  # the list grows during the loop
        for successor in (tile_type.becomes or RUBBLE, tile_type.opens_to):
            if successor and successor not in tile_types:
                tile_types.append(successor)
    solid_count = sum(tile_type.constitution > 0 for tile_type in tile_types)
    check.whole("the number of solid tile types", solid_count, 0, _MAX_SOLID_TILE_TYPES)
    return tile_types
