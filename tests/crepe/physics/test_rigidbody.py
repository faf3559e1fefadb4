"""The motion and the settings of a Rigidbody."""

import math

import pytest

from crepe import BodyType, BoxCollider, CircleCollider, Rigidbody, Scene, Setting, check
from tests.crepe.physics.body_helpers import spawn_box_body


def test_off_centre_impulse_changes_linear_and_angular_velocity(zero_gravity_scene):
    body = spawn_box_body(zero_gravity_scene, (0, 0), mass=6)
    body.apply_impulse((0, 3), at=(0.5, 0))
    assert (*body.velocity, body.spin) == pytest.approx((0, 0.5, 1.5))
    assert body.velocity_at((0.5, 0)) == pytest.approx((0, 1.25))


@pytest.mark.parametrize(
    ("settings", "expected_velocity"),
    [
        ({"gravity_scale": 0.5}, (0, -50)),
        ({"gravity_scale": 0, "damping": 0.7, "velocity": (2, 0)}, (2 * math.exp(-7), 0)),
        ({"drag": 0.4}, (3, -5)),
    ],
    ids=["gravity scale", "damping", "terminal velocity"],
)
def test_velocity_after_ten_seconds_matches_the_closed_form(settings, expected_velocity):
    scene = Scene(gravity=(0, -10), wind=(3, 0))
    body = spawn_box_body(scene, **settings)
    scene.step(600)
    assert body.velocity == pytest.approx(expected_velocity)


def test_trajectory_with_drag_matches_the_published_range_and_time():
    """Downey, Modeling and Simulation in Python, chapter 22."""
    scene = Scene(gravity=(0, -9.8))
    ball = scene.spawn(Rigidbody(velocity=(800**0.5,) * 2, drag=0.0057152), at=(0, 1))
    while ball.position.y > 0:
        previous = ball.position
        scene.step()
    fraction = previous.y / (previous.y - ball.position.y)
    assert previous.x + (ball.position.x - previous.x) * fraction == pytest.approx(
        99.305, rel=0.005
    )
    assert scene.time - (1 - fraction) / 60 == pytest.approx(5.0045, rel=0.005)


def test_max_speed_and_max_spin_clamp_the_velocities(scene):
    body = spawn_box_body(scene, (20, 99), max_speed=3, spin=9, max_spin=2)
    scene.step(120)
    assert (body.velocity.length, body.spin) == pytest.approx((3, 2))


def test_locked_axis_supports_a_load(scene, floor):
    platform = spawn_box_body(scene, (0, 3), lock_y=True, lock_rotation=True, velocity=(0, 4))
    load = spawn_box_body(scene, (0.3, 4))
    scene.step(120)
    assert (platform.owner.position.y, platform.owner.angle) == pytest.approx((3, 0))
    assert load.owner.position.y == pytest.approx(4, abs=0.01)


def test_move_to_carries_a_load_and_lasts_one_step(scene):
    platform = scene.spawn(Rigidbody(type=BodyType.KINEMATIC), BoxCollider(4, 1), at=(0, -0.5))
    load = spawn_box_body(scene)
    scene.step(60)
    for step in range(1, 121):
        platform[Rigidbody].move_to((step / 120, -0.5 + step / 240))
        scene.step()
    scene.step(30)
    assert platform.position == pytest.approx((1, 0))
    assert load.owner.position == pytest.approx((1, 1), abs=0.03)  # it slides 2 cm at the end


def test_type_change_of_a_sleeping_body_preserves_its_mass_and_locks(scene, floor):
    body = spawn_box_body(scene, mass=7, lock_rotation=True)
    scene.step(90)
    for body_type in (BodyType.KINEMATIC, BodyType.STATIC, BodyType.DYNAMIC):
        body.type = body_type
        scene.step(3)
    body.owner.add(CircleCollider(0.1))
    body.apply_impulse((0, 14), at=(0.5, 0))
    assert (body.mass, body.velocity.y, body.spin) == pytest.approx((7, 2, 0), abs=1e-3)


def test_touching_lists_the_living_objects_in_contact(scene, floor):
    lower, upper = (scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, y)) for y in (0.5, 1.5))
    scene.step(120)
    assert lower[Rigidbody].touching == [floor, upper]
    upper.destroy()
    assert lower[Rigidbody].touching == [floor]


def test_constructor_preserves_a_default_that_a_subclass_overrides():
    class Balloon(Rigidbody):
        gravity_scale = Setting(check.number, -0.5)

    assert Balloon().gravity_scale == -0.5
