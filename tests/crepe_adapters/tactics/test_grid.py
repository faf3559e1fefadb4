"""Line of sight and pathfinding."""

import itertools
import math
import random

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from crepe_adapters.tactics import (
    LEGEND,
    Battlefield,
    Unit,
)
from crepe_adapters.tactics.grid import Grid
from tests.crepe_adapters.tactics.helpers import create_empty_field


@given(st.integers(0, 10**6))
def test_line_of_sight_is_symmetric_and_blocked_between_touching_walls(seed):
    rng = random.Random(seed)
    tiles = list(itertools.product(range(9), repeat=2))
    walls = set(rng.sample(tiles, 16))
    field = Battlefield.from_text(
        "\n".join("".join(".#"[(x, y) in walls] for x in range(9)) for y in range(9))
    )
    wall_segments = shapely.MultiLineString(
        [(a, b) for a, b in itertools.combinations(walls, 2) if math.dist(a, b) < 1.5]
    )
    wall_area = shapely.union_all(
        [shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5) for x, y in walls]
    )
    for a, b in rng.sample(list(itertools.combinations(tiles, 2)), 150):
        is_visible = field.can_see(a, b)
        assert is_visible == field.can_see(b, a)
        if not walls & {a, b}:
            line = shapely.LineString([a, b])
            assert not (is_visible and line.intersects(wall_segments))
            assert is_visible or line.intersects(wall_area)


def test_line_of_sight_has_no_maximum_distance():
    field = create_empty_field(400, 3)
    assert field.can_see((2, 1), (399, 0))
    assert field.can_see((200, 1), (0, 2))
    Unit(field, "a", (390, 1), facing=4)
    assert field.visible("a")[:, :389].all()


@pytest.mark.parametrize("seed", range(5))
def test_view_after_tile_changes_matches_a_new_grid(seed):
    rng = random.Random(seed)

    def choose_tile_type():
        return rng.choices((LEGEND["."], LEGEND["#"]), (3, 1))[0]

    grid = Grid([[choose_tile_type() for _ in range(9)] for _ in range(7)])
    for _ in range(60):
        grid.set_tile_type((rng.randrange(9), rng.randrange(7)), choose_tile_type())
        viewer = rng.randrange(9), rng.randrange(7)
        expected = Grid(grid.rows).get_view(viewer)
        assert grid.get_view(viewer).visible.tolist() == expected.visible.tolist()


def test_move_cost_matches_bellman_ford():
    rng = random.Random(5)
    for _ in range(20):
        rows = [[rng.choice("...::") for _ in range(9)] for _ in range(9)]
        field = Battlefield.from_text("\n".join(map("".join, rows)))
        expected = dict.fromkeys(itertools.product(range(9), repeat=2), math.inf) | {(0, 0): 0}
        for _, (x, y), dx, dy in itertools.product(range(14), expected, (-1, 0, 1), (-1, 0, 1)):
            cost = field[x, y].move_cost * (1.5 if dx and dy else 1)
            expected[x, y] = min(expected[x, y], expected.get((x + dx, y + dy), math.inf) + cost)
        unit = Unit(field, "a", (0, 0))
        assert {tile: unit.move_cost(tile) for tile in expected} == expected


@pytest.mark.parametrize(
    ("text", "start", "end"), [("...\n..#\n.#.", (0, 0), (2, 2)), ("...\n#..\n.#.", (2, 0), (0, 2))]
)
def test_diagonal_walls_block_sight_and_movement(text, start, end):
    field = Battlefield.from_text(text)
    unit = Unit(field, "a", start)
    Unit(field, "b", end)
    assert not field.can_see(start, end)
    assert unit.move_cost(end) is None
    assert unit.route(end) == []
