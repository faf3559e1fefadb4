"""Fog of war, explosions and turns."""

import pytest

from crepe_adapters.tactics import Battlefield, Unit
from tests.crepe_adapters.tactics.helpers import GRENADE, GUN, create_empty_field


def test_tile_stays_explored_after_it_leaves_the_view_cone():
    field = create_empty_field()
    Unit(field, "a", (5, 4), facing=2).turn(6)
    assert not field.visible("a")[0, 5]
    assert field.explored("a")[0, 5]
    assert not field.explored("a")[0, 0]


def create_terminal_chain():
    """Return a field with a shooter, an enemy beside the last terminal, and one behind a wall."""
    field = Battlefield.from_text("......T.T.T.#..\n............#..")
    Unit(field, "a", (0, 0), [GUN])
    Unit(field, "b", (11, 0), [GUN], health=30)
    Unit(field, "b", (13, 0))
    return field


def test_reach_includes_the_chain_reaction_and_stops_at_walls():
    field = create_terminal_chain()
    _, exposed, occluded = field.units
    damage_by_tile = field.reach((5, 0), 60)
    assert damage_by_tile[exposed.tile] > 30
    assert occluded.tile not in damage_by_tile


def test_shot_at_an_explosive_tile_starts_a_chain_reaction():
    field = create_terminal_chain()
    shooter, exposed, occluded = field.units
    field.reach((5, 0), 60)  # a prediction must not affect the result
    shooter.fire((6, 0), "aimed")
    assert [field[x, 0].name for x in (6, 8, 10, 12)] == ["rubble"] * 3 + ["wall"]
    assert not exposed.alive
    assert len(field.items[11, 0]) == 1
    assert occluded.health.value == 60


@pytest.mark.parametrize("row", ["..GG.....", "...G.....", "........."])
def test_reach_predicts_the_total_damage_of_a_chain_reaction(row):
    field = Battlefield.from_text(f".........\n{row}\n.........")
    unit = Unit(field, "a", (5, 1), health=999)
    predicted_damage = field.reach((3, 1), 90)[5, 1]
    field.blast((3, 1), 90)
    assert 999 - unit.health.value == pytest.approx(predicted_damage, rel=0.06)


def test_fuse_counts_only_the_turns_of_the_priming_team():
    field = Battlefield.from_text("..c....#..")
    unit = Unit(field, "a", (0, 0), [GRENADE], skill=100)
    enemy = Unit(field, "b", (6, 0), health=20)
    unit.prime(GRENADE, 1)
    unit.throw(GRENADE, (5, 0))
    for expected_alive in (True, True, False):
        field.end_turn()
        assert enemy.alive == expected_alive
    assert field.winner == "a"
