"""Units and their orders. An illegal order raises IllegalOrder and costs no action points."""

import itertools
import math
from collections.abc import Iterable

from crepe import CircleCollider, Component, GameObject, SavedField, Setting, check
from crepe_adapters.health import Health, hurt
from crepe_adapters.tactics import combat
from crepe_adapters.tactics.battlefield import (
    EXPLOSION_HITBOX_LAYER,
    EXPLOSION_HITBOX_RADIUS,
    SHOT_HITBOX_LAYER,
    Battlefield,
    IllegalOrder,
)
from crepe_adapters.tactics.combat import Attack
from crepe_adapters.tactics.grid import get_step_cost
from crepe_adapters.tactics.tile_colliders import DeferredDeathHandler
from crepe_adapters.tactics.tiles import Tile, check_tile_coordinates, get_tile_centre
from crepe_adapters.tactics.weapons import FIRE_MODES, SKILL_MULTIPLIERS, Item, Weapon
lazy from crepe_adapters.tactics.kernels import field_of_view

COSTS = {
    "throw": 20,
    "strike": 25,
    "reload": 25,
    "prime": 20,
    "pick up": 10,
    "wield": 10,
    "open": 6,
}
"""The cost of each order, as a percentage of a unit's `max_points`."""
MAX_ADJACENT_DISTANCE = 1.5
"""In tiles. It includes the diagonal neighbours."""
_UNARMED_DAMAGE = 10


def _compute_facing(start: Tile, target: Tile) -> int:
    """Return the nearest of the 8 directions from `start` to `target`."""
    start_column, start_row = start
    target_column, target_row = target
    angle = math.atan2(start_row - target_row, target_column - start_column)
    return round(angle / (math.pi / 4)) % 8


class Unit(Component):
    """A combatant. The constructor spawns its `owner` on `field`, at `tile`, as a member of `team`.

    `inventory` holds Items, or Weapons to create Items from. `points` is its action points for each
    turn, and `health` its hit points. `size` is its diameter, from 0.3 to 1 tile, and `cone` the
    full angle of its view cone, in radians. `name` names its GameObject. `facing`, `armour`,
    `skill` and `strength` set the attributes of those names. Raises IllegalOrder if `tile` is not
    free. Every order raises IllegalOrder if the unit is dead, its team is not active, or it has too
    few points. An order with a target also costs the points to turn towards it.
    """

    armour = Setting(check.non_negative, 0.0)
    """Subtracted from the damage of each hit, unless its cause is "script"."""
    skill = Setting(check.non_negative, 40.0)
    """Adds to its `accuracy`."""
    strength = Setting(check.non_negative, 40.0)
    """Scales its `throw_range` and its melee damage, which is the weapon's `melee` at 40."""

    saved_fields = (
        SavedField("field", check.of_type(Battlefield), "field"),
        SavedField("team", check.text, "team"),
        SavedField("tile", check_tile_coordinates),
        SavedField("facing", lambda name, value: check.whole(name, value, 0, 7)),
        SavedField("max_points", check.whole, "max_points"),
        SavedField("points", check.of_type(int), "points"),
        SavedField("size", check.positive, "size"),
        SavedField("cone", check.non_negative, "cone"),
        SavedField("inventory", check.list_of(check.of_type(Item)), "inventory"),
        SavedField("health", check.of_type(Health), "health"),
    )
    saved_methods = ("_remove_from_field",)

    def __init__(
        self,
        field: Battlefield,
        team: str,
        tile: Tile,
        inventory: Iterable[Weapon | Item] = (),
        *,
        facing: int = 0,
        points: int = 50,
        health: float = 60,
        armour: float = 0,
        skill: float = 40,
        strength: float = 40,
        size: float = 2 / 3,
        cone: float = math.pi / 2,
        name: str | None = None,
    ) -> None:
        self.field = check.instance("field", field, Battlefield)
        """The Battlefield that it is on."""
        if field.tile_objects.is_destroyed:
            raise IllegalOrder("the battlefield has been destroyed")
        self.team = check.text("team", team)
        """The name of its team."""
        self._tile = field.check_tile(tile)
        self._facing = check.whole("facing", facing, 0, 7)
        if field[tile].constitution or field[tile].move_cost is None or field.unit_at(tile):
            occupant = "unit" if field.unit_at(tile) else field[tile].name
            raise IllegalOrder(f"{self._tile} is not free: it holds a {occupant}")
        self.max_points = check.whole("points", points, 1)
        """The action points that it has at the start of each turn."""
        self.points = self.max_points
        """The action points that it has left."""
        self.armour = armour
        self.skill = skill
        self.strength = strength
        self.size = check.number("size", size, 0.3, 1)
        """Its diameter, in tiles."""
        self.cone = check.number("cone", cone, 0, math.tau)
        """The full angle of its view cone, in radians."""
        if not isinstance(inventory, Iterable):
            raise TypeError(check.format_error("inventory", "a list", inventory))
        self.inventory = [
            entry if isinstance(entry, Item) else Item(check.instance("inventory", entry, Weapon))
            for entry in inventory
        ]
        """The Items that it carries. It drops them when it dies."""
        self.health: Health = combat.UnitHealth(self, health)
        """Its Health component."""
        self._spawn_owner(name)

    def _spawn_owner(self, name: str | None) -> None:
        field = self.field
        field.scene.spawn(
            self,
            self.health,
            CircleCollider(self.size / 2, material=combat.UNIT_MATERIAL, layer=SHOT_HITBOX_LAYER),
            CircleCollider(EXPLOSION_HITBOX_RADIUS, layer=EXPLOSION_HITBOX_LAYER),
            DeferredDeathHandler(field.tile_objects, self._remove_from_field),
            at=get_tile_centre(self._tile),
            angle=self._facing * math.pi / 4,
            name=name,
            tag=self.team,
            parent=field.tile_objects.owner,
        )
        field.units.append(self)
        field.units_by_object[self.owner] = self
        if self.team not in field.teams:
            field.teams.append(self.team)
        field.update_explored(self)

    @property
    def tile(self) -> Tile:
        """Its position, as (column, row)."""
        return self._tile

    @property
    def facing(self) -> int:
        """Its direction, in steps of 45°: 0 is east, 2 north, 4 west and 6 south."""
        return self._facing

    @property
    def alive(self) -> bool:
        """Whether it is on the field and has health left."""
        return self in self.field.units and self.owner.alive and not self.health.dead

    @property
    def weapon(self) -> Item | None:
        """The equipped Item, which is the first in its `inventory`; None if that is empty."""
        return self.inventory[0] if self.inventory else None

    def sees(self, tile: Tile) -> bool:
        """Return whether `tile` is in its view cone and in its line of sight."""
        column, row = self.field.check_tile(tile)
        viewer_column, viewer_row = self._tile
        dx, dy = column - viewer_column, row - viewer_row
        is_in_cone = field_of_view.is_in_cone(dx, dy, self._facing, self.cone)
        return is_in_cone and self.field.can_see(self._tile, tile)

    def cost(self, mode: str) -> int:
        """Return the action points that `mode` costs, excluding any turn to face the target.

        `mode` is a fire mode, or "throw", "strike", "reload", "prime", "pick up", "wield" or
        "open". Raises IllegalOrder for a fire mode that its weapon lacks.
        """
        percent = COSTS[mode] if mode in COSTS else self._get_weapon_type(mode).modes[mode].cost
        return max(math.floor(self.max_points * percent / 100 + 1e-9), 1)

    def accuracy(self, mode: str) -> int:
        """Return the percentage of rolls that hit, including the bonus for its `skill`.

        `mode` is a fire mode, "throw" or "strike". Raises IllegalOrder for a fire mode that its
        weapon lacks.
        """
        if mode in ("throw", "strike"):
            return min(50 + int(self.skill / 2), 100)
        weapon_type = self._get_weapon_type(mode)
        bonus = self.skill * weapon_type.skill / 100 * SKILL_MULTIPLIERS[mode]
        return min(math.floor(weapon_type.modes[mode].accuracy + bonus + 1e-9), 100)

    def hit_chance(self, target: Tile | Unit, mode: str = "snap") -> float:
        """Return the probability, from 0 to 1, that a shot in the fire `mode` hits `target`.

        It accounts for cover, and is 0 with no line of sight. Raises IllegalOrder if its weapon
        lacks `mode`, or if `target` is dead or is its own tile.
        """
        tile = self._resolve_target(target)
        weapon_type = self._get_weapon_type(mode)
        if not self.field.can_see(self._tile, tile):
            return 0.0
        return self.accuracy(mode) / 100 * combat.compute_exposure(self, tile, weapon_type.damage)

    def throw_range(self, item: Item | Weapon) -> float:
        """Return how many tiles it can throw `item`: its `strength` divided by the weight."""
        return self.strength / (item.kind if isinstance(item, Item) else item).weight

    def route(self, goal: Tile) -> list[tuple[Tile, int]]:
        """Return the lowest-cost path to the tile `goal`, as (tile, action points) for each step.

        It ends beside `goal` if a unit is there, and is empty if there is no path.
        """
        field = self.field
        goal = field.check_tile(goal)
        costs = field.grid.move_costs.copy()
        for (column, row), items in field.items.items():
            if costs[row, column]:
                costs[row, column] += len(items)
        for other in field.units:
            if other.tile != goal:
                costs[other.tile[::-1]] = 0
        path = field.grid.find_path(self._tile, goal, costs)
        if field.unit_at(goal):
            path = path[:-1]
        steps = []
        for (start_column, start_row), (column, row) in itertools.pairwise([self._tile, *path]):
            is_diagonal = start_column != column and start_row != row
            steps.append(((column, row), int(get_step_cost(costs[row, column], is_diagonal))))
        return steps

    def move_cost(self, goal: Tile) -> int | None:
        """Return the action points to move to the tile `goal`, or None if it is unreachable."""
        route = self.route(goal)
        if self._get_route_end(route) != tuple(goal):
            return None
        return sum(cost for _, cost in route)

    def move(self, goal: Tile) -> list[Attack]:
        """Move to the tile `goal`, opening doors, and return the opportunity fire that it drew.

        Raises IllegalOrder if there is no path.
        """
        route = self.route(goal)
        if not route or self._get_route_end(route) != tuple(goal):
            raise IllegalOrder(f"there is no path to {tuple(goal)}")
        self._check_can_act(sum(cost for _, cost in route))
        return [attack for tile, cost in route if self.alive for attack in self.step(tile, cost)]

    def step(self, tile: Tile, cost: int) -> list[Attack]:
        """Move to the adjacent `tile` for `cost` points, and return the opportunity fire it drew.

        Pass it each step of a `route` to animate a move. Raises IllegalOrder unless `tile` is
        adjacent and free.
        """
        field = self.field
        tile = field.check_tile(tile)
        if (
            math.dist(self._tile, tile) > MAX_ADJACENT_DISTANCE
            or field.unit_at(tile)
            or field[tile].move_cost is None
        ):
            raise IllegalOrder(f"{tile} is not a free tile next to {self._tile}")
        self._check_can_act(check.whole("cost", cost, 1))
        self.points -= cost
        if opened_type := field[tile].opens_to:
            field.tile_objects.set_tile_type(tile, opened_type)
        self._facing = _compute_facing(self._tile, tile)
        self._tile = tile
        self._sync_pose()
        reactions = (combat.try_opportunity_fire(other, self) for other in list(field.units))
        return [attack for attack in reactions if attack]

    def turn(self, facing: int) -> None:
        """Rotate to `facing`, from 0 to 7, for 1 action point for each 45°.

        Raises ValueError if `facing` is out of range.
        """
        self._spend_points(0, check.whole("facing", facing, 0, 7))

    def open(self, tile: Tile) -> None:
        """Open the door at `tile`. Raises IllegalOrder unless one is orthogonally adjacent."""
        opened_type = self.field[tile].opens_to
        if opened_type is None or math.dist(self._tile, tile) > 1:
            raise IllegalOrder(f"there is no adjacent closed door at {tuple(tile)}")
        self._spend_points(self.cost("open"), _compute_facing(self._tile, tile))
        self.field.tile_objects.set_tile_type(self.field.check_tile(tile), opened_type)
        self.field.update_explored(self)

    def fire(self, target: Tile | Unit, mode: str = "snap") -> Attack:
        """Fire one round at `target`, a tile or a unit, and return the Attack.

        `mode` is "auto", "snap" or "aimed". Raises IllegalOrder if its weapon lacks `mode` or has
        no rounds, or if there is no line of sight.
        """
        tile = self._resolve_target(target)
        self._check_fire_mode(mode)
        if not self.inventory[0].rounds:
            raise IllegalOrder("no ammo")
        if not self.field.can_see(self._tile, tile):
            raise IllegalOrder(f"no line of sight to {tile}")
        self._spend_points(self.cost(mode), _compute_facing(self._tile, tile))
        return combat.fire_round(self, tile, mode, is_reaction=False)

    def wield(self, item: Item | Weapon) -> None:
        """Equip `item` as its `weapon`. Raises IllegalOrder if it does not carry `item`."""
        item = self._find_item(item)
        self._spend_points(self.cost("wield"))
        self.inventory.sort(key=lambda other: other is not item)

    def reload(self) -> None:
        """Refill its weapon from a spare clip. Raises IllegalOrder if it is full or has none."""
        weapon = self.weapon
        if weapon is not None and not weapon.clips:
            raise IllegalOrder("no spare clip")
        if weapon is None or weapon.rounds == weapon.kind.ammo:
            raise IllegalOrder("nothing to reload")
        self._spend_points(self.cost("reload"))
        weapon.rounds = weapon.kind.ammo
        weapon.clips -= 1

    def strike(self, victim: Unit) -> Attack:
        """Make a melee attack on `victim`, with its weapon or unarmed, and return the Attack.

        Raises IllegalOrder unless `victim` is alive, adjacent and in line of sight.
        """
        tile = self._resolve_target(check.instance("victim", victim, Unit))
        rng = self.scene.random
        is_adjacent = math.dist(self._tile, tile) <= MAX_ADJACENT_DISTANCE
        if not (is_adjacent and self.field.can_see(self._tile, tile)):
            raise IllegalOrder(f"{tile} is out of melee range")
        self._spend_points(self.cost("strike"), _compute_facing(self._tile, tile))
        roll = rng.uniform(0, 100)
        is_hit = not combat.get_miss_margin(roll, self.accuracy("strike"))
        if is_hit:
            melee_damage = self.weapon.kind.melee if self.weapon else _UNARMED_DAMAGE
            damage = rng.choice(combat.get_damage_range(melee_damage * self.strength / 40))
            hurt(victim.owner, damage, by=self.owner, cause="blow")
        attack = Attack(self, "strike", tile, roll, is_hit, get_tile_centre(tile))
        return combat.finish_attack(attack)

    def prime(self, item: Item | Weapon, turns: int = 0) -> None:
        """Arm the grenade `item`, to detonate after `turns` more turns of its team, from 0 to 99.

        With 0 it detonates at the end of this turn. Raises IllegalOrder if it does not carry
        `item`, or if that is not a grenade.
        """
        turns = check.whole("turns", turns, 0, 99)
        item = self._find_item(item)
        if item.kind.modes or not item.kind.blast:
            raise IllegalOrder(f"the {item.kind.name} cannot be primed")
        self._spend_points(self.cost("prime"))
        item.fuse = turns
        self.field.primed_by[item] = self

    def throw(self, item: Item | Weapon, target: Tile | Unit) -> Attack:
        """Throw `item` at `target`, a tile or a unit, and return the Attack. A miss scatters.

        Raises IllegalOrder if it does not carry `item`, or if `target` is beyond `throw_range`.
        """
        tile = self._resolve_target(target)
        item = self._find_item(item)
        if math.dist(self._tile, tile) > self.throw_range(item):
            raise IllegalOrder(f"{tile} is beyond its range of {self.throw_range(item):.1f} tiles")
        self._spend_points(self.cost("throw"), _compute_facing(self._tile, tile))
        roll = self.scene.random.uniform(0, 100)
        miss_margin = combat.get_miss_margin(roll, self.accuracy("throw"))
        end_tile = combat.roll_landing_tile(self, tile, miss_margin)
        self.inventory.remove(item)
        self.field.put(item, end_tile)
        attack = Attack(self, "throw", tile, roll, end_tile == tile, get_tile_centre(end_tile))
        return combat.finish_attack(attack)

    def pick_up(self, item: Item) -> None:
        """Add `item` to its `inventory`. Raises IllegalOrder unless `item` is on its tile."""
        if item not in self.field.items.get(self._tile, ()):
            raise IllegalOrder(f"{item} is not on the ground at {self._tile}")
        self._spend_points(self.cost("pick up"))
        self.field.items[self._tile].remove(item)
        self.inventory.append(item)

    def drop(self, item: Item | Weapon) -> None:
        """Put `item` on its tile, at no cost. Raises IllegalOrder if it does not carry `item`."""
        self._check_can_act(0)
        item = self._find_item(item)
        self.inventory.remove(item)
        self.field.put(item, self._tile)

    def on_destroy(self) -> None:
        self.owner.destroy()

    def _check_fire_mode(self, mode: str) -> None:
        check.choice("mode", mode, FIRE_MODES)
        if not (self.weapon and mode in self.weapon.kind.modes):
            raise IllegalOrder(f"it holds no weapon with {mode} fire")

    def _get_weapon_type(self, fire_mode: str) -> Weapon:
        """Raise IllegalOrder unless the equipped weapon has `fire_mode`."""
        self._check_fire_mode(fire_mode)
        return self.inventory[0].kind

    def _find_item(self, item: Item | Weapon) -> Item:
        """A Weapon selects one carried Item of that type: a primed one, if there is any."""
        matches = [carried for carried in self.inventory if item in (carried, carried.kind)]
        if not matches:
            raise IllegalOrder(f"it does not carry {getattr(item, 'name', item)}")
        return min(matches, key=lambda carried: carried.fuse is None)

    def _get_route_end(self, route: list[tuple[Tile, int]]) -> Tile:
        if not route:
            return self._tile
        tile, _ = route[-1]
        return tile

    def _resolve_target(self, target: Tile | Unit) -> Tile:
        if isinstance(target, Unit) and not target.alive:
            raise IllegalOrder("the target is dead")
        tile = target.tile if isinstance(target, Unit) else self.field.check_tile(target)
        if tile == self._tile:
            raise IllegalOrder("the target is its own tile")
        return tile

    def _check_can_act(self, cost: int) -> None:
        if not self.alive:
            raise IllegalOrder("the unit is dead")
        if self.field.team != self.team:
            raise IllegalOrder(f"it is the turn of {self.field.team}")
        if cost > self.points:
            raise IllegalOrder(f"too few points: it needs {cost} and has {self.points}")

    def _spend_points(self, cost: int, facing: int | None = None) -> None:
        """Spend `cost` and the points to rotate to `facing`, or raise IllegalOrder."""
        facing = self._facing if facing is None else facing
        cost += abs((facing - self._facing + 4) % 8 - 4)
        self._check_can_act(cost)
        self.points -= cost
        if facing != self._facing:
            self._facing = facing
            self._sync_pose()

    def _sync_pose(self) -> None:
        self.owner.teleport(get_tile_centre(self._tile), self._facing * math.pi / 4)
        self.field.update_explored(self)

    def _remove_from_field(self, _owner: GameObject) -> None:
        self.field.units.remove(self)
        while self.inventory:
            self.field.put(self.inventory.pop(), self._tile)
