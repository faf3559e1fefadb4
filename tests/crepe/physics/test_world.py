"""Sleeping, waking, teleports, and recovery from non-finite motion."""

import math

import pytest

import crepe
from crepe import BoxCollider, Rigidbody
from tests.crepe.physics.body_helpers import spawn_box_body


def test_body_with_drag_does_not_prevent_others_from_sleeping(scene, floor):
    stack = [spawn_box_body(scene, (0, 0.5 + row), gravity_scale=1 + row) for row in range(3)]
    falling_body = spawn_box_body(scene, (50, 999), drag=0.5)
    scene.step(150)
    assert all(body.sleeping for body in stack)
    assert not falling_body.sleeping


@pytest.mark.parametrize(
    "remove_support",
    [
        lambda floor: floor.destroy(),
        lambda floor: setattr(floor, "position", (0, -9)),
        lambda floor: setattr(floor, "enabled", False),
        lambda floor: setattr(floor[BoxCollider], "sensor", True),
        lambda floor: floor.scene.set_collides("default", "default", False),
    ],
)
def test_sleeping_body_wakes_when_its_support_is_removed(scene, floor, remove_support):
    body = spawn_box_body(scene)
    scene.step(90)
    assert body.sleeping
    remove_support(floor)
    scene.step(30)
    assert body.owner.position.y < 0


def test_teleport_discards_the_bias_velocity_of_an_overlap(zero_gravity_scene):
    zero_gravity_scene.spawn(BoxCollider(2, 2))
    body = spawn_box_body(zero_gravity_scene, (0, 1))
    zero_gravity_scene.step()
    body.owner.position = (10, 10)
    zero_gravity_scene.step(3)
    assert body.owner.position == pytest.approx((10, 10))


def test_non_finite_body_is_named_in_the_error_and_reset(scene, floor):
    lower = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))
    upper = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 1.5), name="diverged box")
    scene.step(5)
    upper[Rigidbody].pymunk.velocity = math.nan, 0
    with pytest.raises(crepe.SimulationError, match="diverged box"):
        scene.step()
    scene.step(60)
    assert (scene.objects_at((0, 0.5)), scene.objects_at((0, 1.5))) == ([lower], [upper])
