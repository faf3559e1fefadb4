"""The colliders and draw primitives of tile layers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crepe
from crepe.tiled.layers import StaticBatch
from tests.crepe.tiled.helpers import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    edit_tileset,
    format_csv_layer,
    format_properties,
    format_tileset,
    get_solid_cells,
)

FLIP_X = 1 << 31
FLIP_Y = 1 << 30
FLIP_DIAGONAL = 1 << 29


@given(cells=st.lists(st.sampled_from([0, 5, 5]), min_size=30, max_size=30))
def test_merged_colliders_cover_exactly_the_solid_cells(write_map, cells):
    scene = crepe.Scene()
    crepe.load_tiled(scene, write_map(format_csv_layer(cells, 6), 6, 5), solid="g")
    assert get_solid_cells(scene, 6, 5) == [cell // 5 for cell in cells]
    assert sum(collider.area for collider in scene.components(crepe.Collider)) == pytest.approx(
        sum(cells) / 5
    )


@pytest.mark.parametrize(
    "flags", [a | b | c for a in (0, FLIP_X) for b in (0, FLIP_Y) for c in (0, FLIP_DIAGONAL)]
)
def test_flip_flags_apply_to_the_image_and_the_collision_shape(scene, write_map, flags):
    def apply_flips(grid):
        grid = np.swapaxes(grid, 0, 1) if flags & FLIP_DIAGONAL else np.array(grid)
        return grid[:: -1 if flags & FLIP_Y else 1, :: -1 if flags & FLIP_X else 1].tolist()

    crepe.load_tiled(scene, write_map(format_csv_layer([6 | flags], 1), 1, 1), solid=["g"])
    scene.spawn(crepe.Camera(1), at=(0.5, 0.5))
    frame = np.asarray(crepe.screenshot(scene, (40, 40)))
    assert frame[10::20, 10::20].tolist() == apply_flips([[RED, GREEN], [BLUE, WHITE]])
    is_solid = [[bool(scene.objects_at((x, y))) for x in (0.1, 0.4, 0.9)] for y in (0.9, 0.4, 0.1)]
    expected = apply_flips([[False, None], [None, True]])
    assert all(expected[r][c] in (None, is_solid[2 * r][2 * c]) for r in (0, 1) for c in (0, 1))


@pytest.mark.parametrize("x", [2, -0.2, 4.25])
def test_each_row_of_one_way_tiles_is_a_platform(load_map, scene, x):
    data = f'<data encoding="csv">{",".join(["1"] * 12)}</data>'
    properties = format_properties(one_way=True, solid=True)
    load_map(f'{format_tileset()}<layer width="4" height="3">{properties}{data}</layer>')
    top = scene.raycast((2, 9), (2, -9)).point.y
    character = scene.spawn(crepe.CharacterController(), at=(x, top + 1))
    for row in range(3):
        scene.step(60)
        assert character.position == pytest.approx((x, top - row + 0.8), abs=0.01)
        assert character[crepe.CharacterController].grounded
        character[crepe.CharacterController].drop()


@pytest.mark.parametrize(("attribute", "half_width"), [("", 1), (' tilerendersize="grid"', 0.5)])
@pytest.mark.parametrize(("order", "direction"), [("right-down", 1), ("left-up", -1)])
def test_oversized_tiles_fit_the_grid_or_overlap_in_render_order(
    scene, write_map, tmp_path, attribute, half_width, order, direction
):
    edit_tileset(tmp_path, 'name="t"', 'name="t"' + attribute)
    path = write_map(format_csv_layer([5] * 80, 40), 40, 2)
    header = f'tilewidth="4" tileheight="4" renderorder="{order}"'
    path.write_text(path.read_text().replace('tilewidth="8" tileheight="8"', header))
    crepe.load_tiled(scene, path)
    marks = np.concatenate([batch.marks() for batch in scene.components(StaticBatch)])
    assert marks["b"].tolist() == [half_width] * 80
    if not attribute:
        cells = [complex(x + 1, -y) for y in range(2) for x in range(40)]
        assert marks["a"].tolist() == cells[::direction]
