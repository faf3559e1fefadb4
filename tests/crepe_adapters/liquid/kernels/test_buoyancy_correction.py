"""The correction for particles that jam around a submerged body."""

import pytest

from crepe import BoxCollider, CircleCollider, Material, Rigidbody
from crepe.materials import WOOD
from tests.crepe_adapters.liquid.scenes import spawn_tank


def test_small_wooden_ball_rises_from_deep_liquid(scene):
    water = spawn_tank(scene, 1)
    ball = scene.spawn(Rigidbody(), CircleCollider(0.1, material=WOOD), at=(0.5, 0.4))
    water.fill((0, 0), (1, 3))
    scene.step(480)
    assert ball.position.y == pytest.approx(3, abs=0.06)


def test_dense_stack_sinks_with_drag(scene):
    water = spawn_tank(scene, 2, spacing=0.06)
    dense_material = Material(density=100)
    lower_box, _ = (
        scene.spawn(Rigidbody(), BoxCollider(0.5, 0.2, material=dense_material), at=(1, y))
        for y in (3.2, 3.4)
    )
    water.fill((0, 0), (2, 4))
    scene.step(60)
    assert 0 < -lower_box[Rigidbody].velocity.y < 0.5 * 9.81 / 2
