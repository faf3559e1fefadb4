"""Spawning a level with `load_tiled`."""

import numpy as np
import pytest

import crepe
from tests.crepe.tiled.helpers import (
    GREEN,
    RED,
    check_load_fails,
    format_tileset,
    render_first_cell,
)


@pytest.mark.parametrize("as_json", [False, True])
def test_objects_spawn_with_their_template_and_the_components_from_make(scene, write_map, as_json):
    xml = """<group name="all"><objectgroup name="props">
        <object id="1" template="sets/box.tx" x="8" y="8" width="16" rotation="90">
         <properties><property name="hp" type="int" value="7"/>
         <property name="c" type="color" value=""/></properties></object>
        <object id="2" name="floor" type="stone" x="0" y="40" width="80" height="8"/>
        </objectgroup></group>"""
    objects = [
        {
            "id": 1,
            "template": "sets/box.tx",
            "x": 8,
            "y": 8,
            "width": 16,
            "rotation": 90,
            "properties": [{"name": "hp", "type": "int", "value": 7}],
        },
        {"id": 2, "name": "floor", "type": "stone", "x": 0, "y": 40, "width": 80, "height": 8},
    ]
    layers = [{"type": "objectgroup", "name": "props", "objects": objects}] if as_json else xml
    level = crepe.load_tiled(
        scene,
        write_map(layers),
        4,
        ["props"],
        lambda tiled_object: [crepe.Text(str(tiled_object.properties.get("hp")))],
    )
    box, floor = level.objects
    assert (box.name, floor.tag, box[crepe.Text].text) == ("box", "stone", "7")
    assert (*box.position, box.angle, *box[crepe.Sprite].size) == pytest.approx(
        (3, 0, -np.pi / 2, 4, 2)
    )
    scene.step(120)
    assert box.position == pytest.approx((3, -4), abs=0.01)
    level.root.destroy()
    assert scene.objects == []


def test_tile_object_is_drawn_with_its_diagonal_flip(load_map, scene):
    tile_object = f'<object gid="{1 | 1 << 29}" y="8" width="8" height="8"/>'
    load_map(format_tileset() + f"<objectgroup>{tile_object}</objectgroup>")
    assert np.array_equal(render_first_cell(scene), [RED, RED, GREEN, RED])


def test_exception_in_make_destroys_the_partial_level(scene, write_map):
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        crepe.load_tiled(
            scene,
            write_map('<objectgroup><object x="1" y="1"/></objectgroup>'),
            make=lambda _: 1 / 0,
        )
    assert scene.objects == []


def test_unknown_solid_layer_raises_and_spawns_nothing(scene, write_map):
    path = write_map('<objectgroup name="other"/>')
    check_load_fails(scene, path, ValueError, "'other', not 'g'")
