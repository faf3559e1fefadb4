import math

import numpy as np
import pytest

from crepe import BoxCollider, CapsuleCollider, CircleCollider, Material, Rigidbody, Scene, Vec2
from crepe.materials import STEEL, WOOD
from crepe_adapters import Ammo, Arrow, Bullets, Water, Wind, Wing, fire, launch_bullet, shoot_arrow

AMMO = Ammo(speed=400, drag=0.001)
SPEED_RATIO = math.exp(-1.5 * 0.001 * 1000 / 1.2)
"""The fraction of its speed that AMMO retains after 1.5 m of water."""


def spawn_glider(scene, velocity, angle=0.0):
    wings = Wing(1.0, (-0.02, 0)), Wing(0.2, (-1, 0), -0.08)
    body = Rigidbody(3, velocity)
    return scene.spawn(body, BoxCollider(1.5, 0.1), *wings, at=(0, 500), angle=angle)


def test_wings_support_glider_in_steady_glide(scene):
    glider = spawn_glider(scene, (12, 0))
    scene.step(3600)
    velocity = glider[Rigidbody].velocity
    force = sum((wing.force for wing in glider.get_all(Wing)), Vec2(0, 0))
    assert force == pytest.approx((0, 3 * 9.81), abs=0.6)
    assert 8 < velocity.x / -velocity.y < 20


def test_wing_lift_is_linear_in_angle_of_attack_until_stall():
    lift_coefficients = []
    for angle in (0.1, 0.2, -0.2, 0.45):
        scene = Scene(gravity=(0, 0), wind=(-10, 0))
        wing = Wing(2.0)
        scene.spawn(Rigidbody(1e6), wing, angle=angle)
        scene.step()
        lift_coefficients.append(wing.force.y / (0.5 * 1.2 * 100 * 2))
    assert lift_coefficients[:3] == pytest.approx([0.5, 1, -1])
    assert lift_coefficients[3] < 0.6


def test_wing_stall_pitches_glider_down(scene):
    glider = spawn_glider(scene, Vec2.polar(7, 1.0), 1.0)
    scene.step(100)
    assert glider.angle < -0.3


def test_large_wing_on_light_body_is_stable(scene):
    glider = scene.spawn(Rigidbody(1e-3, (50, -20)), BoxCollider(0.1, 0.01), Wing(50, (-0.1, 0)))
    scene.step(600)
    assert glider[Rigidbody].velocity.length < 60


def measure_drift(scene, x):
    """Return the horizontal displacements of a body and of a bullet that start at `x`."""
    ball = scene.spawn(Rigidbody(drag=0.2), CircleCollider(0.1), at=(x, 0))
    launch_bullet(scene, (x, 5), (0, 1), Ammo(drag=0.2))
    scene.step(60)
    return ball.position.x - x, scene.system(Bullets).positions[-1, 0] - x


def test_wind_volume_acts_as_scene_wind_only_inside_its_box(scene):
    expected = measure_drift(Scene(wind=(8, 0)), 0)
    assert min(expected) > 1
    scene.spawn(Wind(100, 100, (0, -8)), angle=math.pi / 2)
    assert measure_drift(scene, 0) == pytest.approx(expected)
    assert measure_drift(scene, 70) == (0, 0)


@pytest.mark.parametrize("density", [5, 30, 45])
def test_water_submerges_fraction_equal_to_density_ratio(scene, density):
    scene.spawn(Water(40, 10), at=(0, -5))
    material = Material(density=density)
    raft = scene.spawn(Rigidbody(), BoxCollider(2, 0.4, material=material), at=(0, 1), angle=0.3)
    ball = scene.spawn(Rigidbody(), CircleCollider(0.5, material=material), at=(9, -3))
    scene.step(1800)
    submerged_angle = 2 * math.acos(ball.position.y / 0.5)
    submerged_fraction = (submerged_angle - math.sin(submerged_angle)) / math.tau
    assert (0.2 - raft.position.y) / 0.4 == pytest.approx(density / 50, rel=0.01)
    assert submerged_fraction == pytest.approx(density / 50, rel=0.03)


def test_new_water_current_carries_sleeping_wood_but_not_steel(scene, floor):
    wood = scene.spawn(Rigidbody(), CapsuleCollider(1, 0.2, material=WOOD), at=(0, 0.2))
    steel = scene.spawn(Rigidbody(), CapsuleCollider(1, 0.2, material=STEEL), at=(-5, 0.2))
    scene.step(90)
    assert wood[Rigidbody].sleeping
    scene.spawn(Water(100, 2, (1, 0)), at=(0, 1))
    scene.step(600)
    assert wood.position.y == pytest.approx(1.96, abs=0.05)
    assert wood[Rigidbody].velocity.x == pytest.approx(1, abs=0.05)
    assert steel.position.y == pytest.approx(0.2, abs=0.05)


@pytest.fixture
def water_scene(zero_gravity_scene):
    """A scene with 1.5 m of water in front of a steel box."""
    zero_gravity_scene.spawn(Water(1.5, 50), at=(3, 0))
    zero_gravity_scene.spawn(BoxCollider(1, 1, material=STEEL), at=(5, 0))
    return zero_gravity_scene


def test_water_slows_hitscan_shot_exponentially_with_distance(water_scene):
    shot = fire(water_scene, (0, 0), (1, 0), AMMO)
    assert shot.passes[0].speed_in == pytest.approx(400 * SPEED_RATIO, rel=0.001)


def test_water_slows_projectiles_exponentially_with_distance(water_scene):
    for _ in range(500):
        launch_bullet(water_scene, (0, 5), (400, 0), AMMO)
    arrow = shoot_arrow(water_scene, (0, 9), (70, 0))[Arrow]
    water_scene.step(12)
    bullet_speeds = water_scene.system(Bullets).velocities[:, 0]
    assert bullet_speeds == pytest.approx(np.full(500, 400 * SPEED_RATIO), rel=0.04)
    assert arrow.velocity.x == pytest.approx(70 * SPEED_RATIO**2, rel=0.04)


def test_water_ignores_body_above_ground(zero_gravity_scene):
    scene = zero_gravity_scene
    scene.spawn(Water(99, 99))
    material = Material(bounce=0.0)
    airborne, grounded = (
        scene.spawn(
            Rigidbody(1, (5, 0), elevation=elevation),
            CircleCollider(0.1, material=material),
            at=(0, y),
        )
        for y, elevation in ((0, 9), (5, 0.1))
    )
    scene.step(30)
    assert airborne[Rigidbody].velocity.x == 5
    assert grounded.position.x < 1
