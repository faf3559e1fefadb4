"""Hit rolls, cover, throws and opportunity fire."""

import math
from collections import Counter
from dataclasses import replace

import pytest

from crepe_adapters import Health
from crepe_adapters.tactics import (
    Battlefield,
    Item,
    Mode,
    Unit,
)
from tests.crepe_adapters.tactics.helpers import GRENADE, GUN, create_empty_field


def fire_repeatedly(unit, target, count):
    attacks = []
    for _ in range(count):
        unit.points = 50
        unit.weapon.rounds = 5
        attacks.append(unit.fire(target, "snap"))
    return attacks


@pytest.fixture
def attacks_by_roll():
    """400 shots with an accuracy of 30, along +X at a small target 7 tiles away."""
    field = create_empty_field(30, 21)
    unit = Unit(field, "a", (2, 10), [GUN])
    target = Unit(field, "b", (9, 10), size=1 / 3, health=1e9)
    return sorted(fire_repeatedly(unit, target, 400), key=lambda attack: attack.roll)


def test_shot_hits_exactly_when_its_roll_is_in_the_hit_band(attacks_by_roll):
    assert all(attack.hit == (35 <= attack.roll <= 65) for attack in attacks_by_roll)


def test_miss_deviates_by_its_signed_miss_margin(attacks_by_roll):
    misses = [attack for attack in attacks_by_roll if not attack.hit]
    angles = [(attack.end - attack.unit.owner.position).angle for attack in misses]
    assert angles == sorted(angles, reverse=True)
    assert [angle > 0 for angle in angles] == [attack.roll < 35 for attack in misses]
    assert any(abs(7 * math.tan(angle)) < 0.5 for angle in angles)


def test_miss_continues_to_the_map_boundary(attacks_by_roll):
    assert all(
        attack.unit.field.tile_at(attack.end + (0.01, 0)) is None or abs(attack.end.y + 10) > 10
        for attack in attacks_by_roll
        if not attack.hit
    )


@pytest.mark.parametrize("row", ["....c...", "..=.=...", "........"])
def test_hit_chance_matches_the_hit_rate_of_10_000_shots(row):
    field = Battlefield.from_text(f"........\n{row}\n...#....")
    unit = Unit(field, "a", (0, 1), [replace(GUN, snap=Mode(20, 70))])
    target = Unit(field, "b", (7, 2), size=1, health=1e9)
    for cover in field.tile_objects.objects.values():
        cover[Health].maximum = 1e9
        cover[Health].heal(1e9)
    chance = unit.hit_chance(target)
    hit_rate = sum(attack.hit for attack in fire_repeatedly(unit, target, 10_000)) / 10_000
    assert 0.05 < chance < 0.69
    assert hit_rate == pytest.approx(chance, abs=3.5 * math.sqrt(chance * (1 - chance) / 10_000))


def test_cover_and_armour_are_subtracted_from_the_damage():
    field = Battlefield.from_text(".=.")
    unit = Unit(field, "a", (0, 0), [GUN])
    target = Unit(field, "b", (2, 0), armour=7, health=999)
    window, body = unit.fire(target, "aimed").shot.passes
    assert 20 <= window.damage <= 60
    assert body.damage == pytest.approx(window.damage - 5)
    assert 999 - target.health.value == pytest.approx(window.damage - 12)
    assert field[1, 0].name == "rubble"


@pytest.mark.parametrize("friendly_fire", [False, True])
def test_ally_is_hit_only_with_friendly_fire(friendly_fire):
    field = create_empty_field(friendly_fire=friendly_fire)
    unit = Unit(field, "a", (0, 0), [GUN])
    ally = Unit(field, "a", (4, 0), health=999)
    assert unit.fire(Unit(field, "b", (9, 0)), "aimed").hit != friendly_fire
    field.blast((4, 1), 90, unit.owner)
    assert (ally.health.value < 999) == friendly_fire


@pytest.mark.parametrize(("points", "facing", "shot_count"), [(50, 4, 3), (24, 4, 0), (50, 0, 0)])
def test_opportunity_fire_requires_half_the_points_and_sight(points, facing, shot_count):
    field = create_empty_field()
    mover = Unit(field, "a", (0, 4), health=999)
    guard = Unit(field, "b", (11, 4), [GUN], facing=facing)
    guard.points = points
    assert [attack.reaction for attack in mover.move((6, 4))] == [True] * shot_count


@pytest.mark.parametrize(("target", "expected_end"), [((5, 0), (5, 0)), ((9, 0), (6, 0))])
def test_throw_passes_over_low_cover_but_not_walls(target, expected_end):
    field = Battlefield.from_text("..c....#..")
    unit = Unit(field, "a", (0, 0), [GUN], skill=100)
    Unit(field, "b", (6, 0))
    assert unit.throw(GUN, target).end == expected_end


def test_missed_throw_scatters():
    unit = Unit(create_empty_field(), "a", (0, 4), skill=0)
    counts_by_position = Counter()
    for _ in range(400):
        unit.points = 50
        unit.inventory = [Item(GRENADE)]
        counts_by_position[unit.throw(unit.weapon, (8, 4)).end] += 1
    assert counts_by_position[8, -4] == pytest.approx(200, abs=35)
    assert len(counts_by_position) > 8
