"""A body on a conveyor sleeps only when it has stopped."""

import pytest

from crepe import (
    BoxCollider,
    Rigidbody,
)


@pytest.mark.parametrize("speed", [0.002, -0.03])
def test_a_crate_on_a_slow_conveyor_stays_awake(scene, speed):
    scene.spawn(BoxCollider(40, 1, surface_velocity=(speed, 0)), at=(0, -0.5))
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))[Rigidbody]
    scene.step(600)
    assert crate.owner.position.x == pytest.approx(10 * speed, rel=0.02)


@pytest.mark.parametrize("speed", [0.03, 2])
def test_a_crate_that_a_conveyor_pushes_against_a_wall_sleeps(scene, speed):
    scene.spawn(BoxCollider(40, 1, surface_velocity=(speed, 0)), at=(0, -0.5))
    scene.spawn(BoxCollider(1, 4), at=(1.1, 2))
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))[Rigidbody]
    scene.step(600)
    assert crate.sleeping
    assert crate.owner.position.x == pytest.approx(0.1, abs=0.01)
