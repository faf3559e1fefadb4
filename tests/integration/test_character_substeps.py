"""The character controller behaves the same while the rest of the scene causes substeps."""

import math

import pytest

import crepe
from crepe import BodyType, BoxCollider, Rigidbody
from tests.crepe.gameplay.character_scenes import (
    get_foot_height,
    measure_jump_height,
    spawn_character,
    spawn_slope,
)
from tests.substep_scenes import force_substeps, get_substep_count


@pytest.fixture
def scene():
    scene = crepe.Scene(gravity=(0, -24))
    force_substeps(scene)
    yield scene
    assert get_substep_count(scene) > 1


@pytest.mark.parametrize("degrees", [-48, 0, 10, 30])
@pytest.mark.parametrize("jump_height", [0.4, 1.5, 5])
@pytest.mark.parametrize("one_way", [False, True])
def test_jump_on_a_slope_keeps_its_height_and_x_position(scene, degrees, jump_height, one_way):
    spawn_slope(scene, degrees, one_way=one_way)
    character = spawn_character(scene, 0, 1, 60, jump_height=jump_height)
    for _ in range(3):
        assert measure_jump_height(character, 90) == pytest.approx(jump_height, abs=0.03)
    assert character.grounded
    assert character.owner.position.x == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize("velocity", [(3, 0), (0, 4), (0, -4), (-2, -2)])
def test_moving_platform_carries_the_character(scene, velocity):
    platform = spawn_slope(scene, 0)
    platform.add(Rigidbody(type=BodyType.KINEMATIC))
    character = spawn_character(scene)
    platform[Rigidbody].velocity = velocity
    scene.step(20)
    offset = character.owner.position - platform.position
    assert all(scene.step() or character.grounded for _ in range(90))
    assert character.owner.position - platform.position == pytest.approx(offset, abs=0.01)


@pytest.mark.parametrize("degrees", [0, 20, -35])
def test_character_velocity_is_relative_to_a_conveyor(scene, degrees):
    belt_velocity = crepe.Vec2.polar(2, math.radians(degrees))
    spawn_slope(scene, degrees, surface_velocity=belt_velocity)
    character = spawn_character(scene, 0, 0.3)
    for direction, factor in ((0, 1), (-1, -2)):
        character.move(direction)
        scene.step(20)
        start = character.owner.position
        scene.step(60)
        assert character.owner.position - start == pytest.approx(belt_velocity * factor, abs=0.02)


@pytest.mark.parametrize("spacing", [0.1, 0.5, 2])
def test_each_drop_stops_on_the_next_platform(scene, floor, spacing):
    for row in (1, 2, 3):
        scene.spawn(BoxCollider(2, 0.1, one_way=True), at=(0, row * spacing - 0.05))
    character = spawn_character(scene, 0, 3 * spacing)
    for row in (2, 1, 0, 0):
        character.drop()
        scene.step(40)
        assert character.grounded
        assert get_foot_height(character) == pytest.approx(row * spacing, abs=0.01)
