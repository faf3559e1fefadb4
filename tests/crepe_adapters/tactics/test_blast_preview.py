"""`Battlefield.reach`, which previews the damage of a blast."""

import random

import pytest

from crepe_adapters.tactics import Battlefield, Unit


@pytest.mark.parametrize("seed", range(25))
def test_reach_predicts_blast_damage_to_unit(seed):
    rng = random.Random(seed)
    rows = ["".join(rng.choices("..........cc%#G=+T", k=9)) for _ in range(7)]
    free_tiles = [(x, y) for y in range(7) for x in range(9) if rows[y][x] == "."]
    blast_tile, unit_tile = rng.sample(free_tiles, 2)
    power = rng.choice([60, 90, 120])
    battlefield = Battlefield.from_text("\n".join(rows))
    empty_tile_damage = battlefield.reach(blast_tile, power).get(unit_tile, 0)
    unit = Unit(battlefield, "red", unit_tile, health=5000)
    expected = battlefield.reach(blast_tile, power).get(unit_tile, 0)
    battlefield.blast(blast_tile, power)
    assert 5000 - unit.health.value == pytest.approx(expected)
    assert empty_tile_damage == pytest.approx(expected, rel=0.05, abs=3)
