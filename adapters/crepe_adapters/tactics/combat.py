"""Attack resolution: hit rolls, hitscan shots, throws, opportunity fire and armour.

A roll is uniform from 0 to 100. It hits if it is in the hit band, which is centred on 50 and is as
wide as the accuracy.
"""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crepe import Component, GameObject, Material, SavedField, Vec2, check
from crepe_adapters.ammo import Ammo, Rule
from crepe_adapters.bullets.hitscan import Shot, fire
from crepe_adapters.health import Health
from crepe_adapters.tactics.tile_colliders import BOUNDARY_MATERIAL, WALL_LAYER
from crepe_adapters.tactics.tiles import Tile, TileType, get_tile_at, get_tile_centre

if TYPE_CHECKING:
    from crepe_adapters.tactics.units import Unit

UNIT_MATERIAL = Material(name="unit", strength=0.35)
_RAY_COUNT = 21
"""A hit follows one of this many rays across the target, so a preview can trace all of them."""
_MISS_ANGLE_PER_POINT = 0.008  # radians for each point of the miss margin
_EMPTY_TILE_RADIUS = 0.3  # metres: the radius of a target with no unit
_TILE_HALF_DIAGONAL = 0.71  # metres


@dataclass(frozen=True, slots=True)
class Attack:
    """The result of a shot, a throw or a melee strike. It is also emitted as an event."""

    unit: Unit
    """The attacker."""
    mode: str
    """The fire mode ("auto", "snap" or "aimed"), or "throw" or "strike"."""
    target: Tile
    """The tile that was aimed at."""
    roll: float
    """The hit roll, from 0 to 100."""
    hit: bool
    """Whether it reached the unit on `target`, or the tile itself if that was empty."""
    end: Vec2
    """Where it stopped or landed, in world coordinates."""
    shot: Shot | None = None
    """The hitscan result of a shot. None for a throw or a strike."""
    reaction: bool = False
    """Whether it was opportunity fire."""


class UnitHealth(Health):
    """Subtracts a unit's armour from damage, and applies the friendly fire rule."""

    saved_fields = (SavedField("unit", check.of_type(Component)),)

    def __init__(self, unit: Unit, maximum: float) -> None:
        super().__init__(maximum, keep=True)
        self._unit = unit

    def apply_damage(
        self, amount: float, by: GameObject | None, point: complex | None, cause: str
    ) -> float:
        unit = self._unit
        attacker = unit.field.units_by_object.get(by, unit) if by else unit
        if attacker is not unit and attacker.team == unit.team and not unit.field.friendly_fire:
            return 0.0
        armour = 0 if cause == "script" else unit.armour
        return super().apply_damage(max(amount - armour, 0), by, point, cause)


def get_miss_margin(roll: float, accuracy: float) -> float:
    """Return the signed distance of `roll` from the hit band, which is 0 for a hit.

    It is positive below the band, where the attack deviates to the left, and negative above it.
    """
    return max(50 - accuracy / 2 - roll, 0) + min(50 + accuracy / 2 - roll, 0)


def get_damage_range(base_damage: float) -> range:
    """Return the integers from 50% to 150% of `base_damage`, with a minimum of 1."""
    return range(max(math.ceil(base_damage / 2), 1), max(math.floor(base_damage * 1.5), 1) + 1)


@functools.lru_cache(1024)
def _create_ammo(damage: int, tile_types: tuple[TileType, ...]) -> Ammo:
    """A tile absorbs its constitution from `damage`. A unit or the map's boundary absorbs all."""
    tile_rules = {
        tile_type.material: Rule(min(tile_type.constitution / damage, 1), 0)
        for tile_type in tile_types
        if tile_type.constitution
    }
    stopping_rules = dict.fromkeys((UNIT_MATERIAL, BOUNDARY_MATERIAL), Rule(1, 1))
    return Ammo(damage=damage, rules=tile_rules | stopping_rules)


class _LineOfFire:
    """The geometry and the ammo that all shots from `unit` at `target` share."""

    def __init__(self, unit: Unit, target: Tile, damage: int) -> None:
        field = unit.field
        self._instigator = unit.owner
        self._damage = damage
        self._origin = get_tile_centre(unit.tile)
        self._victim = field.unit_at(target)
        self._to_target = get_tile_centre(target) - self._origin
        target_radius = self._victim.size / 2 if self._victim else _EMPTY_TILE_RADIUS
        self._half_angle = math.asin(target_radius / self._to_target.length)
        allies = [other.owner for other in field.units if other.team == unit.team]
        self._ignored_objects = [] if field.friendly_fire else allies
        self._ammo = _create_ammo(damage, tuple(field.tile_types))

    def cast_ray(self, lateral_offset: float, miss_margin: float, *, dry_run: bool) -> Shot:
        """`lateral_offset` is from -1 at the target's right edge to 1 at its left edge."""
        angle = lateral_offset * self._half_angle + miss_margin * _MISS_ANGLE_PER_POINT
        return fire(
            self._instigator.scene,
            self._origin,
            self._origin + self._to_target.rotated(angle),
            self._ammo,
            by=self._instigator,
            ignore=self._ignored_objects,
            dry_run=dry_run,
        )

    def get_absorbed_damage(self, shot: Shot) -> float:
        """Return the damage that cover absorbed before the target, or inf if `shot` missed it."""
        for penetration in shot.passes:
            if self._victim:
                is_target = penetration.object is self._victim.owner
            else:
                distance = self._origin.distance(penetration.entry)
                is_target = distance > self._to_target.length - _TILE_HALF_DIAGONAL
            if is_target:
                return self._damage - penetration.damage
        return math.inf


def _get_lateral_offset(ray_index: int) -> float:
    return 1 - (2 * ray_index + 1) / _RAY_COUNT


def compute_exposure(unit: Unit, target: Tile, base_damage: float) -> float:
    """Return the probability that a shot whose roll is a hit penetrates the target's cover."""
    damage_range = get_damage_range(base_damage)
    line_of_fire = _LineOfFire(unit, target, damage_range[-1])
    penetrating_count = 0.0
    for ray_index in range(_RAY_COUNT):
        shot = line_of_fire.cast_ray(_get_lateral_offset(ray_index), 0, dry_run=True)
        absorbed_damage = line_of_fire.get_absorbed_damage(shot)
        if absorbed_damage < math.inf:
            min_damage = max(math.floor(absorbed_damage + 1e-6) + 1, damage_range.start)
            penetrating_count += len(range(min_damage, damage_range.stop))
    return penetrating_count / _RAY_COUNT / len(damage_range)


def _roll_shot(
    unit: Unit, target: Tile, accuracy: float, base_damage: float
) -> tuple[float, bool, Shot]:
    """Roll for the hit and the damage, and fire. Return the roll, whether it hit, and the Shot."""
    rng = unit.field.scene.random
    roll = rng.uniform(0, 100)
    damage = rng.choice(get_damage_range(base_damage))
    miss_margin = get_miss_margin(roll, accuracy)
    if miss_margin:
        lateral_offset = math.copysign(1 + 1e-6, miss_margin)
    else:
        band_fraction = (roll - 50 + accuracy / 2) / max(accuracy, 1e-9)
        lateral_offset = _get_lateral_offset(min(int(band_fraction * _RAY_COUNT), _RAY_COUNT - 1))
    line_of_fire = _LineOfFire(unit, target, damage)
    shot = line_of_fire.cast_ray(lateral_offset, miss_margin, dry_run=False)
    is_hit = line_of_fire.get_absorbed_damage(shot) < math.inf and not miss_margin
    return roll, is_hit, shot


def fire_round(unit: Unit, target: Tile, mode: str, *, is_reaction: bool) -> Attack:
    """Fire the unit's weapon. The caller validates the order and spends the action points."""
    weapon = unit.inventory[0]
    weapon.rounds -= 1
    with unit.scene.holding_events():
        roll, is_hit, shot = _roll_shot(unit, target, unit.accuracy(mode), weapon.kind.damage)
        if weapon.kind.blast:  # it detonates in front of the surface that it hit
            point = shot.end - (shot.end - shot.start).normalized() * 0.01
            unit.field.blast(get_tile_at(point), weapon.kind.blast, unit.owner)
        return finish_attack(Attack(unit, mode, target, roll, is_hit, shot.end, shot, is_reaction))


def try_opportunity_fire(unit: Unit, mover: Unit) -> Attack | None:
    """Fire a snap shot if `unit` sees the enemy `mover` and has at least half its points."""
    weapon = unit.weapon
    if unit.team == mover.team or not (unit.alive and mover.alive):
        return None
    if not (weapon and weapon.rounds and weapon.kind.snap):
        return None
    cost = unit.cost("snap")
    if unit.points < max(unit.max_points / 2, cost) or not unit.sees(mover.tile):
        return None
    unit.points -= cost
    return fire_round(unit, mover.tile, "snap", is_reaction=True)


def finish_attack(attack: Attack) -> Attack:
    """Emit `attack` as an event, destroy the objects that it killed, and return it."""
    attack.unit.scene.emit(attack)
    attack.unit.field.tile_objects.process_deaths()
    return attack


def roll_landing_tile(unit: Unit, target: Tile, miss_margin: float) -> Tile:
    """Return where a thrown item lands. It passes over units and low cover, but not walls."""
    field = unit.field
    origin = get_tile_centre(unit.tile)
    displacement = get_tile_centre(target) - origin
    if miss_margin and displacement.length:
        min_deviation = math.copysign(math.atan(0.75 / displacement.length), miss_margin)
        deviation = min_deviation + miss_margin * _MISS_ANGLE_PER_POINT
        displacement = displacement.rotated(deviation) * field.scene.random.uniform(0.85, 1.15)
    wall_hit = field.scene.raycast(origin, origin + displacement, layers=WALL_LAYER)
    distance = wall_hit.distance - 0.01 if wall_hit else displacement.length
    while True:  # move back towards the thrower until the tile is not solid
        tile = get_tile_at(origin + displacement.normalized() * max(distance, 0))
        if not field[tile].constitution or distance <= 0:
            return tile
        distance -= 0.25
