"""Buoyancy and drag on bodies that are smaller or thinner than the particle spacing."""

import math

import pytest

from crepe import BoxCollider, CircleCollider, Material, Rigidbody
from crepe.materials import WOOD
from crepe_adapters import Water
from tests.crepe_adapters.liquid.scenes import (
    create_tank_scene,
    fill_tank,
    get_surface_height,
    spawn_tank,
)


@pytest.mark.parametrize("spacing", [0.06, 0.15])
@pytest.mark.parametrize(
    ("density", "multiplier", "floats"),
    [(30, 1, True), (100, 1, False), (100, 3, True), (30, 0, False)],
)
def test_small_and_thin_bodies_follow_archimedes(spacing, density, multiplier, floats):
    width, depth = 40 * spacing, 10 * spacing
    material = Material(density=density)
    scene = create_tank_scene(width)
    colliders = [CircleCollider(radius * spacing, material=material) for radius in (0.1, 0.6, 1.2)]
    colliders += [BoxCollider(6 * spacing, 0.1 * spacing, material=material)]
    height = 3 * spacing if floats else depth + 2 * spacing
    bodies = [
        scene.spawn(
            Rigidbody(buoyancy=multiplier), collider, at=((5 + 9 * index) * spacing, height)
        )
        for index, collider in enumerate(colliders)
    ]
    liquid = fill_tank(scene, width, depth, spacing)
    scene.step(600)
    expected = get_surface_height(liquid, width) if floats else spacing
    assert [body.position.y for body in bodies] == pytest.approx([expected] * 4, abs=2 * spacing)


@pytest.mark.parametrize("spacing", [0.06, 0.15])
@pytest.mark.parametrize(("density", "multiplier"), [(30, 0), (100, 1)])
def test_thin_plate_sinks_to_the_floor_and_stays_there(spacing, density, multiplier):
    scene = create_tank_scene(40 * spacing)
    collider = BoxCollider(6 * spacing, 0.1 * spacing, material=Material(density=density))
    plate = scene.spawn(Rigidbody(buoyancy=multiplier), collider, at=(32 * spacing, 12 * spacing))
    fill_tank(scene, 40 * spacing, 10 * spacing, spacing)
    scene.step(480)
    for _ in range(120):
        scene.step()
        assert plate.position.y < 1.5 * spacing


def test_small_body_has_about_the_same_terminal_velocity_as_in_water():
    liquid_scene, water_scene = create_tank_scene(1), create_tank_scene(1)
    fill_tank(liquid_scene, 1, 2, 0.08)
    water_scene.spawn(Water(1, 2), at=(0.5, 1))
    speeds = []
    for scene in (liquid_scene, water_scene):
        scene.step(180)
        collider = CircleCollider(0.02, material=Material(density=100))
        pebble = scene.spawn(Rigidbody(), collider, at=(0.5, 1.6))[Rigidbody]
        scene.step(60)
        speeds.append(pebble.velocity.y)
    assert speeds[0] == pytest.approx(speeds[1], rel=0.25)


def test_surge_transports_a_plank_thinner_than_the_spacing(scene):
    water = spawn_tank(scene, 20)
    plank = scene.spawn(Rigidbody(), BoxCollider(0.3, 0.03, material=WOOD), at=(1.5, 0.015))
    water.fill((0, 0), (1, 1))
    scene.step(120)
    assert plank.position.x > 3


@pytest.mark.parametrize("radius", [0.005, 0.02, 0.05])
def test_viscous_drag_adds_no_energy_to_a_falling_pebble(scene, radius):
    spawn_tank(scene, 1, viscosity=1.0).fill((0, 0), (1, 0.6))
    pebble = Rigidbody(velocity=(2, -3))
    scene.spawn(pebble, CircleCollider(radius, material=WOOD), at=(0.3, 0.8))
    free_fall_speed = math.sqrt(2**2 + 3**2 + 2 * 9.81 * 0.8)
    for _ in range(60):
        scene.step()
        assert max(pebble.velocity.length, abs(pebble.spin) * radius) < free_fall_speed
