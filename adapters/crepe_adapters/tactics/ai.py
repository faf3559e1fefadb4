"""A greedy AI. It knows every enemy's position, and attacks only those in its line of sight."""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

from crepe_adapters.tactics.battlefield import Battlefield, IllegalOrder
from crepe_adapters.tactics.tile_colliders import POWER_PER_TILE
from crepe_adapters.tactics.units import MAX_ADJACENT_DISTANCE, Unit
from crepe_adapters.tactics.weapons import Item

_MAX_TARGET_CANDIDATES = 3
_MIN_HIT_CHANCE = 0.1
_MAX_ROTATION_COST = 4  # action points, for 180°
_AMMO_COST = 10  # action points that a round is valued at; with none, auto fire would always win


class _ShotPlan(NamedTuple):
    target: Unit
    mode: str


class _ThrowPlan(NamedTuple):
    grenade: Item
    target: Unit


def _get_enemies(unit: Unit) -> list[Unit]:
    """Return the living enemies of `unit`, nearest first."""
    enemies = [other for other in unit.field.units if other.team != unit.team]
    return sorted(enemies, key=lambda enemy: math.dist(unit.tile, enemy.tile))


def _plan_shot(unit: Unit) -> _ShotPlan | None:
    """Choose the mode with the best accuracy for its cost, and the likeliest nearby target."""
    weapon = unit.weapon
    if not (weapon and weapon.rounds):
        return None
    modes = [mode for mode in weapon.kind.modes if unit.cost(mode) <= unit.points]
    if not modes:
        return None
    mode = max(modes, key=lambda mode: unit.accuracy(mode) / (unit.cost(mode) + _AMMO_COST))
    view = unit.field.grid.get_view(unit.tile)
    visible_enemies = [enemy for enemy in _get_enemies(unit) if view.contains_tile(enemy.tile)]
    max_hit_chance = unit.accuracy(mode) / 100  # for a target with no cover
    hit_chances: dict[Unit, float] = {}
    for enemy in visible_enemies[:_MAX_TARGET_CANDIDATES]:
        hit_chances[enemy] = unit.hit_chance(enemy, mode)
        if hit_chances[enemy] >= max_hit_chance:
            break
    target = max(hit_chances, key=hit_chances.__getitem__, default=None)
    return _ShotPlan(target, mode) if target and hit_chances[target] >= _MIN_HIT_CHANCE else None


def _plan_throw(unit: Unit) -> _ThrowPlan | None:
    """Find a target with two enemies in the explosion's radius and no ally, by a tile's margin."""
    grenades = (item for item in unit.inventory if item.kind.blast and not item.kind.modes)
    if (grenade := next(grenades, None)) is None:
        return None
    if unit.points < unit.cost("prime") + unit.cost("throw") + _MAX_ROTATION_COST:
        return None
    radius = grenade.kind.blast / POWER_PER_TILE
    view = unit.field.grid.get_view(unit.tile)
    for enemy in _get_enemies(unit):
        is_in_range = math.dist(unit.tile, enemy.tile) <= unit.throw_range(grenade)
        if is_in_range and view.contains_tile(enemy.tile):
            distances = {other: math.dist(other.tile, enemy.tile) for other in unit.field.units}
            spares_allies = all(
                distance > radius + 1
                for other, distance in distances.items()
                if other.team == unit.team
            )
            victim_count = sum(distance < radius - 1 for distance in distances.values())
            if spares_allies and victim_count > 1:
                return _ThrowPlan(grenade, enemy)
    return None


def _can_strike(unit: Unit, enemy: Unit) -> bool:
    is_adjacent = math.dist(unit.tile, enemy.tile) < MAX_ADJACENT_DISTANCE
    return is_adjacent and unit.field.can_see(unit.tile, enemy.tile)


def act(unit: Unit) -> Iterator[None]:
    """Return a generator that spends the action points of `unit` under AI control.

    It yields after each order, so that a game can animate it.
    """
    route = None
    with contextlib.suppress(IllegalOrder):
        while unit.alive and (enemies := _get_enemies(unit)):
            nearest_enemy = enemies[0]
            weapon = unit.weapon
            usable_guns = [
                item for item in unit.inventory if item.kind.modes and (item.rounds or item.clips)
            ]
            if throw_plan := _plan_throw(unit):
                unit.prime(throw_plan.grenade)
                unit.throw(throw_plan.grenade, throw_plan.target)
                yield
                return  # any further move would approach the grenade
            if usable_guns and weapon not in usable_guns:
                unit.wield(usable_guns[0])
            elif shot_plan := _plan_shot(unit):
                unit.fire(shot_plan.target, shot_plan.mode)
            elif weapon and weapon.kind.modes and weapon.clips and not weapon.rounds:
                unit.reload()
            elif _can_strike(unit, nearest_enemy):
                unit.strike(nearest_enemy)
            elif route := route or unit.route(nearest_enemy.tile):
                unit.step(*route.pop(0))
            else:
                return
            yield


def take_turn(field: Battlefield) -> None:
    """Run `act` for every unit of the active team on `field`, and then end the turn."""
    for unit in [unit for unit in field.units if unit.team == field.team]:
        for _ in act(unit):
            pass
    field.end_turn()
