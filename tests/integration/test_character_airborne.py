"""The character controller off the ground: on a rope, on a steep slope and in a liquid."""

import math

import pytest

import crepe
from crepe import (
    ChainCollider,
    CharacterController,
    CircleCollider,
    HingeJoint,
    PolygonCollider,
    Rigidbody,
    RopeJoint,
)
from crepe_adapters import Rope
from crepe_adapters.liquid import Liquid


@pytest.fixture
def scene():
    return crepe.Scene(gravity=(0, -24))


@pytest.mark.parametrize("is_soft_rope", [False, True])
@pytest.mark.parametrize("direction", [0, 1])
def test_character_swings_on_a_rope_to_its_initial_height(scene, is_soft_rope, direction):
    obj = scene.spawn(CharacterController(), at=(-4, -3))
    if is_soft_rope:
        scene.spawn(Rope((0, 0), obj))
    else:
        obj.add(RopeJoint(to=(0, 0)))
    obj[CharacterController].move(direction)
    assert max(scene.step() or obj.position.x for _ in range(120)) > 3.8


@pytest.mark.parametrize("has_slack_rope", [False, True])
def test_unloaded_joint_does_not_affect_air_control(scene, has_slack_rope):
    obj = scene.spawn(CharacterController())
    if has_slack_rope:
        obj.add(RopeJoint(to=(0, 0), length=50))
    else:
        scene.spawn(Rigidbody(5), CircleCollider(0.1), HingeJoint(obj))
    for direction in (1, 0):
        obj[CharacterController].move(direction)
        scene.step(20)
        assert obj[Rigidbody].velocity.x == pytest.approx(6 * direction, abs=0.1)


def test_character_slides_over_the_seam_of_a_steep_slope(scene):
    slope = math.tan(math.radians(52.5))
    scene.spawn(PolygonCollider([(0, 0), (-3, 3 * slope), (-3, 0)]))
    scene.spawn(PolygonCollider([(0, 0), (-3, 0), (-3, -3 * slope), (3, -3 * slope)]))
    for index in range(40):
        x = -0.03 - 0.004 * index
        obj = scene.spawn(CharacterController(), at=(x + 0.3, 0.8 - x * slope))
        scene.step(45)
        assert obj.position.y < 0, f"{x=}"
        obj.destroy()


@pytest.mark.parametrize("spacing", [0.06, 0.15])
def test_character_jumps_from_the_bottom_of_a_liquid(scene, spacing):
    scene.spawn(ChainCollider([(0, 9), (0, 0), (3, 0), (3, 9)]))
    scene.spawn(Liquid(spacing))[Liquid].fill((0, 0), (3, 2))
    obj = scene.spawn(CharacterController(), at=(1.33, 3))
    scene.step(240)
    start_height = obj.position.y
    assert start_height < 0.82 + 1.1 * spacing
    obj[CharacterController].jump()
    assert max(scene.step() or obj.position.y for _ in range(40)) > start_height + 1


@pytest.mark.parametrize("foot_height", [0.2, 0.5])
def test_character_jumps_from_a_rope_only_within_step_height_of_the_ground(
    scene, floor, foot_height
):
    obj = scene.spawn(CharacterController(), RopeJoint(to=(0, 5)), at=(0, foot_height + 0.8))
    scene.step(30)
    obj[CharacterController].jump()
    scene.step(10)
    assert (obj.position.y > 2) == (foot_height < 0.35)


def test_character_does_not_jump_again_at_the_apex_of_a_low_jump(scene, floor):
    obj = scene.spawn(CharacterController(jump_height=0.2), at=(0, 0.8))
    for _ in range(120):
        obj[CharacterController].jump()
        scene.step()
        assert obj.position.y < 1.02
