"""Reading a map's header, layers and references."""

import numpy as np
import pytest

from tests.crepe.tiled.helpers import (
    GREEN,
    RED,
    check_load_fails,
    format_csv_layer,
    format_layer,
    format_tileset,
    get_colliders,
    render_first_cell,
)


def test_layer_positions_are_in_cells_except_on_image_layers(load_map, scene):
    layers = format_layer("1,0,0,0", attributes='name="ground" x="2"')
    layers += '<imagelayer name="sky" x="4" y="8"><image source="tiles.png"/></imagelayer>'
    load_map(format_tileset() + layers, solid="ground")
    assert [collider is not None for collider in get_colliders(scene)] == [
        False,
        False,
        True,
        False,
    ]
    assert scene.find("sky").position == (0.5, 0)


def test_unsupported_features_and_editor_data_are_ignored(load_map, scene):
    extras = (
        '<tile id="0" probability="2">'
        '<animation><frame tileid="1" duration="9"/></animation></tile>'
        '<wangsets><wangset name="a" type="corner" tile="-1"/></wangsets>'
    )
    layer = format_layer(f"1,{1 << 31},0,0", attributes='mode="add" locked="1"')
    load_map("<editorsettings><export/></editorsettings>" + format_tileset(extras) + layer)
    assert np.array_equal(render_first_cell(scene), [RED, GREEN, RED, RED])


def test_isometric_map_raises_and_spawns_nothing(scene, write_map):
    path = write_map("", orientation="isometric")
    check_load_fails(scene, path, ValueError, "orientation.*isometric")


@pytest.mark.parametrize(
    ("gids", "cause"),
    [([5, 0, 0, 5, 99, 0], "no tile with the id 94"), ([1] * 6, "no tileset has tile 1")],
)
def test_unknown_gid_raises_and_spawns_nothing(scene, write_map, gids, cause):
    check_load_fails(scene, write_map(format_csv_layer(gids)), ValueError, cause)


def test_map_over_the_tile_limit_raises_and_spawns_nothing(scene, write_map):
    layer = '<layer name="g" width="9000" height="9000"><data encoding="csv">5</data></layer>'
    check_load_fails(scene, write_map(layer), ValueError, "16,000,000")


def test_missing_template_raises_and_spawns_nothing(scene, write_map):
    path = write_map('<objectgroup><object template="missing.tx"/></objectgroup>')
    check_load_fails(scene, path, FileNotFoundError, "missing.tx")
