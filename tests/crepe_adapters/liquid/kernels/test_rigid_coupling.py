"""The forces that particles exert on rigid bodies."""

import math

import numpy as np
import pytest

from crepe import (
    BoxCollider,
    CapsuleCollider,
    ChainCollider,
    CircleCollider,
    Material,
    Rigidbody,
    WeldJoint,
)
from crepe.materials import STEEL, STRAW, WOOD
from crepe_adapters.liquid import Liquid, Spout
from tests.crepe_adapters.liquid.scenes import get_rms_speed, spawn_drum, spawn_tank


@pytest.mark.parametrize(("material", "start_height"), [(WOOD, 1.3), (WOOD, 0.15), (STRAW, 1.3)])
def test_floating_box_draft_matches_its_density(scene, material, start_height):
    water = spawn_tank(scene, 2)
    box = scene.spawn(Rigidbody(), BoxCollider(0.8, 0.3, material=material), at=(1, start_height))
    water.fill((0, 0), (2, 0.8))
    scene.step(900)
    surface_height = (water.count * 0.04**2 + 0.8 * 0.3 * material.density / 50) / 2
    assert (surface_height - box.position.y + 0.15) / 0.3 == pytest.approx(
        material.density / 50, rel=0.1, abs=0.01 / 0.3
    )


def test_dense_body_sinks_while_light_bodies_rest_at_the_surface(scene):
    water = spawn_tank(scene, 3)
    water.fill((0, 0), (3, 0.8))
    colliders = (
        BoxCollider(0.3, 0.3, material=STEEL),
        CircleCollider(0.1, material=STRAW),
        CapsuleCollider(0.5, 0.01, material=STRAW),
    )
    steel, *light_bodies = (
        scene.spawn(Rigidbody(), collider, at=(x + 0.5, 1.2))
        for x, collider in enumerate(colliders)
    )
    scene.step(720)
    assert steel.position.y < 0.2
    assert [body.position.y for body in light_bodies] == pytest.approx([0.88, 0.82], abs=0.06)
    assert max(body[Rigidbody].velocity.length for body in light_bodies) < 0.1


def test_cup_load_equals_the_weight_of_its_liquid(scene):
    water = scene.spawn(Liquid())[Liquid]
    joint = WeldJoint()
    scene.spawn(Rigidbody(20), BoxCollider(2, 0.2), joint, at=(0, -0.12))
    cup = ChainCollider([(-0.4, 1), (-0.4, 0), (0.4, 0), (0.4, 1)], 0.02)
    scene.spawn(Rigidbody(20), cup)
    scene.spawn(Spout(water, 1, 0.1), at=(0, 1.2), angle=-math.pi / 2)
    scene.step(240)
    mass_errors = []
    for _ in range(60):
        scene.step()
        mass_errors.append(joint.force / 9.81 - 40 - water.count * 50 * 0.04**2)
    assert abs(np.mean(mass_errors)) < 2


def test_hydrostatic_thrust_accelerates_frictionless_blocks(scene):
    water = spawn_tank(scene, 9)
    frictionless = Material(friction=0)
    blocks = [
        scene.spawn(Rigidbody(50), BoxCollider(1, 1.2, material=frictionless), at=(x, 0.6))
        for x in (3.5, 4.5)
    ]
    water.fill((0, 0), (3, 0.8))
    scene.step(30)
    thrust = 50 * 9.81 * 0.8**2 / 2
    assert blocks[1][Rigidbody].velocity.x == pytest.approx(thrust / 100 * 0.5, rel=0.35)


@pytest.mark.parametrize("mass", [10, 30])
def test_thrown_drum_of_liquid_comes_to_rest(scene, floor, mass):
    drum, water = spawn_drum(scene, Rigidbody(mass, (6, 0), spin=3))
    scene.step(900)
    assert get_rms_speed(water) < 0.01
    assert drum[Rigidbody].velocity.length < 0.01
