"""Position projection keeps joints at their lengths and limits, and adds no energy."""

import math

import pytest

import crepe
from crepe import (
    CircleCollider,
    DistanceJoint,
    Rigidbody,
    RopeJoint,
)


@pytest.mark.parametrize("joint_type", [DistanceJoint, RopeJoint])
def test_an_orbiting_body_keeps_its_speed_and_radius(zero_gravity_scene, joint_type):
    body = zero_gravity_scene.spawn(
        Rigidbody(1, (0, 6)), CircleCollider(0.1), joint_type(to=(0, 0)), at=(2, 0)
    )
    zero_gravity_scene.step(600)
    assert 0.9 * 6 < body[Rigidbody].velocity.length < 1.005 * 6
    assert body.position.length == pytest.approx(2, abs=0.01)


def test_a_rope_joint_stretches_only_past_its_max_force(scene):
    loads = [
        scene.spawn(Rigidbody(mass), RopeJoint(to=(x, 1), max_force=100), at=(x, 0))
        for x, mass in ((0, 9), (5, 20))
    ]
    scene.step(60)
    assert loads[0].position.y == pytest.approx(0, abs=0.01)
    assert loads[1][Rigidbody].velocity.y == pytest.approx(100 / 20 - 9.81, abs=0.2)


def test_a_falling_load_does_not_overshoot_its_rope(scene):
    load = scene.spawn(Rigidbody(5, (0, -20)), RopeJoint(to=(0, 0), length=3))
    for _ in range(60):
        scene.step()
        assert math.hypot(*load.position) < 3.01


def test_a_motor_driven_hinge_that_hits_a_ball_stays_near_its_limit():
    scene = crepe.Scene(gravity=(0, -1.1))
    hinge = crepe.HingeJoint(at=(0, 0), limits=(0, 0.9), max_torque=5)
    scene.spawn(Rigidbody(0.1), crepe.CapsuleCollider(0.08, 0.008), hinge, at=(0.04, 0))
    scene.spawn(Rigidbody(0.08), CircleCollider(0.0135), at=(0.05, 0.022))
    scene.step(40)
    hinge.motor_speed = 30
    for _ in range(120):
        scene.step()
        assert hinge.angle < 1.1
    assert hinge.angle == pytest.approx(0.9, abs=0.01)
