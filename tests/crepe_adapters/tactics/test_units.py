"""A unit's orders and previews."""

import pytest

from crepe_adapters.tactics import WEAPONS, Battlefield, IllegalOrder, Item, Unit
from tests.crepe_adapters.tactics.helpers import GRENADE, GUN, create_empty_field


@pytest.mark.parametrize(("mode", "accuracy", "cost"), [("snap", 31, 16), ("aimed", 66, 33)])
def test_sniper_accuracy_and_cost_match_the_laser_squad_manual(mode, accuracy, cost):
    sniper = Unit(create_empty_field(), "a", (0, 0), [WEAPONS["Sniper rifle"]], points=50, skill=40)
    assert sniper.accuracy(mode) == accuracy
    assert sniper.cost(mode) == cost


@pytest.mark.parametrize(
    ("tile", "expected"), [((5, 0), True), ((8, 1), True), ((9, 1), False), ((5, 8), False)]
)
def test_unit_sees_only_within_its_view_cone(tile, expected):
    unit = Unit(create_empty_field(), "a", (5, 4), facing=2)
    assert unit.sees(tile) == expected


def test_turn_costs_one_point_for_each_45_degrees():
    unit = Unit(create_empty_field(), "a", (5, 4), facing=2)
    unit.turn(6)
    assert unit.points == 46


def test_move_spends_the_predicted_cost():
    field = Battlefield.from_text("..#..\n..+:.\n..#..")
    unit = Unit(field, "a", (0, 0))
    field.put(Item(GUN), (4, 1))
    assert unit.move_cost((4, 1)) == 6 + 6 + 6 + 5
    unit.move((4, 1))
    assert unit.points == 27
    assert unit.owner.position == (4, -1)


def test_move_opens_the_doors_on_its_path():
    field = Battlefield.from_text("..#..\n..+:.\n..#..")
    unit = Unit(field, "a", (0, 0))
    assert not field.can_see((1, 1), (4, 1))
    unit.move((4, 1))
    assert field.can_see((1, 1), (4, 1))


def test_pick_up_equips_an_unarmed_unit():
    field = create_empty_field()
    unit = Unit(field, "a", (0, 0))
    field.put(Item(GUN), (4, 1))
    unit.move((4, 1))
    unit.pick_up(field.items[4, 1][0])
    assert unit.weapon.kind is GUN


def test_strike_damages_an_adjacent_enemy():
    field = create_empty_field()
    unit = Unit(field, "a", (0, 0), [GUN], skill=100)
    enemy = Unit(field, "b", (1, 0))
    assert unit.strike(enemy).hit
    assert 6 <= 60 - enemy.health.value <= 18
    assert unit.points == 38


def test_reload_consumes_a_spare_clip():
    unit = Unit(create_empty_field(), "a", (0, 0), [GUN])
    unit.weapon.rounds = 0
    unit.reload()
    assert (unit.weapon.rounds, unit.weapon.clips) == (5, 0)
    assert unit.points == 38


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        (lambda unit: unit.move((3, 0)), "too few points"),
        (lambda unit: unit.move((4, 0)), "no path"),
        (lambda unit: unit.fire((5, 0)), "no line of sight"),
        (lambda unit: unit.fire((-1, 0)), "off the map"),
        (lambda unit: unit.fire((2, 0), "auto"), "no weapon with auto"),
        (lambda unit: unit.fire((2, 0)), "too few points"),
        (lambda unit: unit.throw(unit.inventory[1], (19, 0)), "beyond its range"),
        (lambda unit: unit.reload(), "nothing to reload"),
        (lambda unit: unit.field.units[1].fire((9, 0)), "no ammo"),
        (lambda unit: unit.field.units[1].turn(3), "turn of a"),
    ],
)
def test_illegal_order_raises_and_changes_no_state(order, reason):
    field = Battlefield.from_text("....#" + "." * 15)
    unit = Unit(field, "a", (0, 0), [GUN, GRENADE], facing=4)
    unit.points = 11
    enemy = Unit(field, "b", (6, 0), [GUN])
    enemy.weapon.rounds = 0
    expected_hash = field.scene.state_hash()
    with pytest.raises(IllegalOrder, match=reason):
        order(unit)
    assert field.scene.state_hash() == expected_hash


def test_step_accepts_a_list_as_the_tile():
    field = create_empty_field()
    unit = Unit(field, "a", (5, 4))
    unit.step([6, 4], 4)
    assert unit.tile == (6, 4)
    assert field.unit_at((6, 4)) is unit
