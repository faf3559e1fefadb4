"""The custom properties that configure colliders."""

import pytest

import crepe
from tests.crepe.tiled.helpers import format_layer, format_properties, format_tileset, get_colliders


def test_tile_overrides_the_collider_properties_of_its_layer(load_map, scene):
    tiles = (
        f'<tile id="1">{format_properties(one_way=True, friction=0.0, layer="ice")}</tile>'
        f'<tile id="2">{format_properties(solid=False)}</tile>'
    )
    layer = format_layer("1,2,3,4", format_properties(friction=0.9, bounce="0.5"))
    load_map(format_tileset(tiles) + layer, solid="ground")
    plain, ice, empty, last = get_colliders(scene)
    assert (plain.one_way, plain.material.friction, plain.layer) == (False, 0.9, "default")
    assert (ice.one_way, ice.material.friction, ice.layer) == (True, 0, "ice")
    assert (ice.material.bounce, ice.area, plain.area) == (0.5, 1, 2)
    assert empty is None
    assert last is plain


def test_tile_properties_set_the_surface_velocity(load_map, scene):
    tile = f'<tile id="1">{format_properties(surface_velocity_x=-2.5, surface_velocity_y=1)}</tile>'
    load_map(format_tileset(tile) + format_layer("1,2,2,1"), solid="ground")
    velocities = [collider.surface_velocity for collider in get_colliders(scene)]
    assert velocities == [(0, 0), (-2.5, 1), (-2.5, 1), (0, 0)]


def test_solid_and_sensor_tiles_collide_on_any_layer(load_map, scene):
    tiles = (
        f'<tile id="1">{format_properties(solid="true")}</tile>'
        f'<tile id="2">{format_properties(sensor=True)}</tile>'
        f'<tile id="3">{format_properties(solid="")}</tile>'
    )
    load_map(format_tileset(tiles) + format_layer("1,2,3,4"))
    colliders = scene.components(crepe.Collider)
    assert {(collider.sensor, collider.outline().bounds) for collider in colliders} == {
        (False, (1, -1, 2, 0)),
        (True, (2, -1, 3, 0)),
    }


@pytest.mark.parametrize(
    "layer",
    [format_layer("1,0,0,0"), '<objectgroup name="ground"><object gid="1" y="8"/></objectgroup>'],
)
def test_collision_shape_overrides_the_properties_of_its_tile(load_map, scene, layer):
    tile = f"""<tile id="0">{format_properties(friction=0.25)}<objectgroup>
        <object y="4" width="8" height="4"/>
        <object width="8" height="2">{format_properties(sensor=True, friction=1.0)}</object>
        <object width="1" height="1">{format_properties(solid=False)}</object>
        </objectgroup></tile>"""
    load_map(format_tileset(tile) + layer, solid="ground")
    actual = {(c.sensor, c.material.friction, c.area) for c in scene.components(crepe.Collider)}
    assert actual == {(False, 0.25, 0.5), (True, 1, 0.25)}


def test_solid_false_exempts_a_child_of_a_solid_group(load_map, scene):
    exempt = format_properties(solid=False)
    objects = f'<object width="8" height="8"/><object x="8" width="8" height="8">{exempt}</object>'
    layers = format_layer("0,0,1,1", exempt) + f"<objectgroup>{objects}</objectgroup>"
    load_map(format_tileset() + f'<group name="all">{layers}</group>', solid="all")
    assert [collider is not None for collider in get_colliders(scene)] == [True] + [False] * 3
