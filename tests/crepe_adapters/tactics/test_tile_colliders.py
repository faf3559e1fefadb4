"""The GameObjects of solid tiles."""

from dataclasses import replace

import pytest

from crepe_adapters import fire
from crepe_adapters.ammo import PISTOL_9MM
from crepe_adapters.tactics import Battlefield, TileType, Unit


@pytest.mark.parametrize(
    ("text", "start", "end"), [("...\n..#\n.#.", (0, 0), (2, 2)), ("...\n#..\n.#.", (2, 0), (0, 2))]
)
def test_diagonal_walls_block_shots_and_explosions(text, start, end):
    field = Battlefield.from_text(text)
    unit = Unit(field, "a", start)
    target = Unit(field, "b", end)
    ammo = replace(PISTOL_9MM, penetration=1e-3)
    fire(field.scene, unit.owner.position, target.owner, ammo, by=unit.owner)
    field.blast((1, 1), 60)
    assert target.health.value == 60


def test_custom_wall_with_default_constitution_blocks_an_explosion():
    wall = TileType(name="wall", move_cost=None, blocks_sight=True)
    field = Battlefield.from_text(".....#...", {".": TileType(name="grass"), "#": wall})
    unit = Unit(field, "a", (6, 0))
    field.blast((4, 0), 90)
    assert unit.health.value == 60


def test_door_opens_after_the_tile_objects_are_destroyed():
    field = Battlefield.from_text("###\n.+.\n###")
    unit = Unit(field, "a", (0, 1))
    unit.owner.parent = None
    field.scene.find("battlefield").destroy()
    field.scene.step()
    unit.move((2, 1))
    assert unit.tile == (2, 1)
