"""Buoyancy of bodies that touch a wall, a slope or each other."""

import numpy as np
import pytest

from crepe import BoxCollider, CircleCollider, PolygonCollider, Rigidbody
from crepe.materials import WOOD
from tests.crepe_adapters.liquid.scenes import spawn_tank


@pytest.mark.parametrize("height", [0.26, 0.8])
@pytest.mark.parametrize(
    "create_collider",
    [
        lambda: BoxCollider(0.5, 0.5, material=WOOD),
        lambda: CircleCollider(0.25, material=WOOD),
        lambda: PolygonCollider(
            np.array([(1, -1), (1, 1), (-1, 1), (-1, 0), (0, 0), (0, -1)]) / 4, material=WOOD
        ),
    ],
)
def test_wood_in_contact_with_a_wall_rises(scene, create_collider, height):
    water = spawn_tank(scene, 2, spacing=0.06)
    wood = scene.spawn(Rigidbody(), create_collider(), at=(1.75, height))
    water.fill((0, 0), (2, 2))
    scene.step(420)
    assert wood.position.y > 1.6


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_submerged_wooden_boat_rises_from_a_slope(scene, slope):
    water = spawn_tank(scene, 3, spacing=0.06)
    scene.spawn(BoxCollider(5, 3, offset=(0, -1.5)), at=(1.5, 0.8), angle=slope)
    hull = [(-0.5, 0.3), (-0.4, 0), (0.4, 0), (0.5, 0.3), (0.38, 0.3), (0.3, 0.12), (-0.3, 0.12)]
    collider = PolygonCollider([*hull, (-0.38, 0.3)], material=WOOD)
    boat = scene.spawn(Rigidbody(), collider, at=(1.5, 0.8), angle=slope)
    water.fill((0, 0), (3, 2.5))
    scene.step(480)
    assert boat[Rigidbody].centre.y > 2.1


@pytest.mark.parametrize("second_position", [(1.25, 0.25), (1.75, 0.75)])
def test_two_crates_in_a_tank_corner_rise(scene, second_position):
    water = spawn_tank(scene, 2, spacing=0.06)
    crates = [
        scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5, material=WOOD), at=position)
        for position in ((1.75, 0.25), second_position)
    ]
    water.fill((0, 0), (2, 2.5))
    scene.step(600)
    assert min(crate.position.y for crate in crates) > 1.7
