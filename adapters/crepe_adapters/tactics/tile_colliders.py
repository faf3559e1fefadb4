"""The GameObjects that give a map's solid tiles their colliders, health and explosives."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from crepe import BoxCollider, Component, GameObject, Material, SavedField, Scene, check
from crepe_adapters.explosions.explosives import Explosive
from crepe_adapters.health import DeathHandler, Health
from crepe_adapters.tactics.grid import Grid
from crepe_adapters.tactics.tiles import (
    RUBBLE,
    Tile,
    TileType,
    check_tile_coordinates,
    get_tile_centre,
)

WALL_LAYER = "tile"
LOW_COVER_LAYER = "low tile"
BOUNDARY_MATERIAL = Material(name="the edge of the map", strength=1e6)
POWER_PER_TILE = 30
"""An unobstructed explosion's radius, in tiles, is its power divided by this."""
_CORNER_SEAL_SIZE = 0.002  # metres


class _PendingDeath(NamedTuple):
    victim: GameObject
    instigator: GameObject | None


class DeferredDeathHandler(DeathHandler):
    """Defers the destruction of a tile or a unit until the current shot or explosion has ended.

    `on_removed` is called with the object when it is destroyed, unless the battlefield is too.
    """

    saved_fields = (
        SavedField("manager", lambda name, value: check.instance(name, value, TileObjectManager)),
        SavedField("on_removed", check.callback),
    )

    def __init__(
        self, manager: TileObjectManager, on_removed: Callable[[GameObject], None]
    ) -> None:
        self._manager = manager
        self._on_removed = on_removed

    def on_death(self, by: GameObject | None) -> None:
        self._manager.enqueue_death(self.owner, by)
        self.scene.after(0, self._manager.process_deaths)  # in case no order caused the damage

    def on_destroy(self) -> None:
        if not self._manager.is_destroyed:
            self._on_removed(self.owner)


class _CornerSealCollider(BoxCollider):
    """Blocks shots and explosions at the vertex that two diagonally adjacent tiles share."""


class TileObjectManager(Component):
    """Keeps a GameObject for each solid tile of `grid`. Its owner is the battlefield's root."""

    saved_fields = (
        SavedField("grid", check.of_type(Grid), is_hashed=False),
        SavedField(
            "pending_deaths",
            check.list_of(
                check.tuple_of(check.of_type(GameObject), check.optional(check.of_type(GameObject)))
            ),
        ),
        SavedField("is_destroyed", check.flag, "is_destroyed"),
        SavedField("change_count", check.whole, "change_count"),
        SavedField(
            "objects",
            check.dict_of(check_tile_coordinates, check.of_type(GameObject)),
            "objects",
            is_hashed=False,
        ),
    )
    saved_methods = ("_replace_destroyed_tile",)

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._pending_deaths: list[_PendingDeath] = []
        self.is_destroyed = False
        self.change_count = 0
        """The number of calls to `set_tile_type`, for invalidating caches."""
        self.objects: dict[Tile, GameObject] = {}

    def spawn_objects(self, scene: Scene) -> None:
        scene.spawn(self, *self._create_boundary_colliders(), name="battlefield")
        for row, column in itertools.product(range(self._grid.height), range(self._grid.width)):
            self._spawn_tile((column, row))
        for tile in self.objects:
            self._update_corner_seals(tile)

    def on_destroy(self) -> None:
        self.is_destroyed = True
        self.owner.destroy()

    def set_tile_type(self, tile: Tile, tile_type: TileType) -> None:
        """Change `tile` in the grid, and replace its GameObject."""
        if previous_object := self.objects.pop(tile, None):
            previous_object.destroy()
        self._grid.set_tile_type(tile, tile_type)
        self.change_count += 1
        if self.is_destroyed:
            return
        self._spawn_tile(tile)
        column, row = tile
        for dx, dy in itertools.product((-1, 0, 1), (-1, 0)):
            if (neighbour := (column + dx, row + dy)) in self.objects:
                self._update_corner_seals(neighbour)

    def enqueue_death(self, victim: GameObject, instigator: GameObject | None) -> None:
        self._pending_deaths.append(_PendingDeath(victim, instigator))

    def process_deaths(self) -> None:
        """Detonate and destroy each dead object, including those that the detonations kill."""
        while self._pending_deaths:
            victim, instigator = self._pending_deaths.pop(0)
            if victim.alive and (explosive := victim.get(Explosive)):
                explosive.detonate(instigator)
            victim.destroy()

    def _create_boundary_colliders(self) -> list[BoxCollider]:
        width, height = self._grid.width, self._grid.height
        centre = get_tile_centre((width - 1, height - 1)) / 2
        boxes = [((1, height + 2), (sign * (width + 1) / 2, 0.0)) for sign in (-1, 1)]
        boxes += [((width, 1), (0.0, sign * (height + 1) / 2)) for sign in (-1, 1)]
        return [
            BoxCollider(*size, offset=centre + offset, material=BOUNDARY_MATERIAL, layer=WALL_LAYER)
            for size, offset in boxes
        ]

    def _spawn_tile(self, tile: Tile) -> None:
        tile_type = self._grid.get_tile_type(tile)
        if not tile_type.constitution:
            return

        layer = LOW_COVER_LAYER if tile_type.low else WALL_LAYER
        components: list[Component] = [BoxCollider(1, 1, material=tile_type.material, layer=layer)]
        if tile_type.constitution < math.inf:
            components.append(Health(tile_type.constitution))
            components.append(
                DeferredDeathHandler(self, partial(self._replace_destroyed_tile, tile))
            )
        if power := tile_type.explosion:
            components.append(Explosive(power / POWER_PER_TILE, 0, power, flow=True))
        self.objects[tile] = self.scene.spawn(
            *components, at=get_tile_centre(tile), tag=tile_type.name, parent=self.owner
        )

    def _replace_destroyed_tile(self, tile: Tile, obj: GameObject) -> None:
        """`set_tile_type` may have replaced `obj` already."""
        if self.objects.get(tile) is obj:
            del self.objects[tile]
            self.set_tile_type(tile, self._grid.get_tile_type(tile).becomes or RUBBLE)

    def _update_corner_seals(self, tile: Tile) -> None:
        """Recreate the seals at the two lower vertices of `tile`."""
        obj = self.objects[tile]
        for seal in obj.get_all(_CornerSealCollider):
            obj.remove(seal)
        column, row = tile
        tile_type = self._grid.get_tile_type(tile)
        for dx in (-1, 1):
            diagonal = column + dx, row + 1
            if diagonal in self.objects and not (
                self._is_wall((column + dx, row)) or self._is_wall((column, row + 1))
            ):
                joins_walls = not tile_type.low and self._is_wall(diagonal)
                seal = _CornerSealCollider(
                    _CORNER_SEAL_SIZE,
                    _CORNER_SEAL_SIZE,
                    offset=(dx / 2, -0.5),
                    material=tile_type.material,
                    layer=WALL_LAYER if joins_walls else LOW_COVER_LAYER,
                )
                obj.add(seal)

    def _is_wall(self, tile: Tile) -> bool:
        return tile in self.objects and not self._grid.get_tile_type(tile).low
