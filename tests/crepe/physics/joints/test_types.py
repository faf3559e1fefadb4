"""The springs, motors and limits of each joint type, compared with closed forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crepe
from crepe import (
    BodyType,
    BoxCollider,
    CircleCollider,
    DistanceJoint,
    HingeJoint,
    MouseDrag,
    Rigidbody,
    RopeJoint,
    SliderJoint,
    SpringJoint,
    WeldJoint,
    WheelJoint,
)
from tests.crepe.physics.body_helpers import spawn_point_mass

GRAVITY = 9.81
JOINT_TYPES = (
    HingeJoint,
    WeldJoint,
    SliderJoint,
    WheelJoint,
    DistanceJoint,
    RopeJoint,
    SpringJoint,
)


def measure_period(scene, get_displacement, step_count=600):
    """Return the mean time, in seconds, between upward zero crossings of the displacement."""
    samples = []
    for _ in range(step_count):
        scene.step()
        samples.append(get_displacement())
    samples = np.array(samples)
    indices = np.flatnonzero((samples[:-1] < 0) & (samples[1:] >= 0))
    times = (indices + samples[indices] / (samples[indices] - samples[indices + 1])) / 60
    return (times[-1] - times[0]) / (len(times) - 1)


@pytest.mark.parametrize("length", [0.5, 2, 10])
@pytest.mark.parametrize(
    ("joint_type", "anchor_keyword"), [(HingeJoint, "at"), (DistanceJoint, "to"), (RopeJoint, "to")]
)
def test_pendulum_period_matches_the_closed_form(scene, length, joint_type, anchor_keyword):
    joint = joint_type(**{anchor_keyword: (0, 0)})
    bob = spawn_point_mass(scene, crepe.Vec2(0, -length).rotated(0.1), joint)
    period = measure_period(scene, lambda: bob.position.x, 1200)
    assert period == pytest.approx(math.tau * math.sqrt(length / GRAVITY), rel=0.01)


@pytest.mark.parametrize("mass", [0.1, 10, 1000])
@pytest.mark.parametrize(("hertz", "damping_ratio"), [(0.5, 0), (2, 0.1), (5, 0.1), (12, 0)])
def test_spring_frequency_is_independent_of_mass(zero_gravity_scene, mass, hertz, damping_ratio):
    spring = SpringJoint(to=(0, 0), length=2, hertz=hertz, damping_ratio=damping_ratio)
    bob = spawn_point_mass(zero_gravity_scene, (2.2, 0), spring, mass=mass)
    period = measure_period(zero_gravity_scene, lambda: bob.position.x - 2, round(300 / hertz))
    assert 1 / period == pytest.approx(hertz * math.sqrt(1 - damping_ratio**2), rel=0.02)


def test_spring_between_two_dynamic_bodies_oscillates_at_hertz(zero_gravity_scene):
    heavy = spawn_point_mass(zero_gravity_scene, (0, 0), mass=50)
    spring = SpringJoint(heavy, length=1.8, hertz=2, damping_ratio=0)
    light = spawn_point_mass(zero_gravity_scene, (2, 0), spring)
    period = measure_period(zero_gravity_scene, lambda: light.position.x - heavy.position.x - 1.8)
    assert period == pytest.approx(0.5, rel=0.02)


def test_slider_spring_oscillates_at_hertz(zero_gravity_scene):
    slider = SliderJoint(axis=(1, 1), hertz=3, damping_ratio=0)
    spawn_point_mass(zero_gravity_scene, (0, 5), slider, velocity=(1, 1))
    period = measure_period(zero_gravity_scene, lambda: slider.travel)
    assert period == pytest.approx(1 / 3, rel=0.02)


def test_hinge_spring_oscillates_at_hertz(zero_gravity_scene):
    hinge = HingeJoint(hertz=1, damping_ratio=0)
    spawn_point_mass(zero_gravity_scene, (0, 9), hinge, spin=1)
    assert measure_period(zero_gravity_scene, lambda: hinge.angle) == pytest.approx(1, rel=0.02)


def test_many_stiff_springs_on_one_body_are_stable(zero_gravity_scene):
    hub = spawn_point_mass(zero_gravity_scene, (0.1, 0))
    for index in range(40):
        hub.add(SpringJoint(to=((-1) ** index * 3, 0), length=3, hertz=1000, damping_ratio=0))
    zero_gravity_scene.step(600)
    assert abs(hub.position.x) < 0.2


@pytest.mark.parametrize("load_fraction", [0.97, 1.03])
def test_hinge_motor_stalls_at_max_torque(scene, load_fraction):
    max_torque = load_fraction * 6 * GRAVITY
    motor = HingeJoint(at=(0, 0), motor_speed=1, max_torque=max_torque)
    arm = scene.spawn(Rigidbody(3), BoxCollider(4, 0.1), motor, at=(2, 0))
    scene.step(30)
    assert (arm.position.y > 0) == (load_fraction > 1)
    assert motor.torque == pytest.approx(max_torque)


@pytest.mark.parametrize("load_fraction", [0.97, 1.03])
def test_slider_motor_stalls_at_max_force(scene, load_fraction):
    motor = SliderJoint(axis=(0, 1), motor_speed=1, max_force=load_fraction * 3 * GRAVITY)
    load = spawn_point_mass(scene, (9, 0), motor, mass=3)
    scene.step(30)
    assert (load.position.y > 0) == (load_fraction > 1)


def test_hinge_motor_maintains_a_speed_below_the_sleep_threshold(scene):
    wheel = spawn_point_mass(scene, (0, 0), HingeJoint(motor_speed=0.001, max_torque=9))
    scene.step(600)
    assert wheel.angle == pytest.approx(0.01, rel=0.01)


def test_hinge_motor_stops_at_its_limit(scene):
    hinge = HingeJoint(motor_speed=-2, max_torque=1, limits=(-1, 0.5))
    door = spawn_point_mass(scene, (3, 0), hinge)
    scene.step(600)
    assert door.angle == pytest.approx(-1, rel=0.01)


def test_slider_motor_stops_at_both_limits(scene):
    slider = SliderJoint(motor_speed=-0.5, max_force=50, limits=(-1.5, 1))
    piston = spawn_point_mass(scene, (6, 0), slider)
    scene.step(120)
    assert slider.travel == pytest.approx(-1, abs=0.02)
    scene.step(480)
    assert (*piston.position, piston.angle) == pytest.approx((4.5, 0, 0), abs=0.01)
    slider.motor_speed = 1
    scene.step(300)
    assert slider.travel == pytest.approx(1, abs=0.01)


def test_limits_are_enforced_at_high_speed(scene):
    slider = SliderJoint(axis=(0, 1), limits=(-0.8, 0))
    hinge = HingeJoint(at=(4, 0), limits=(-0.5, 0.5), motor_speed=20, max_torque=600)
    piston = spawn_point_mass(scene, (0, 0), slider)
    scene.spawn(Rigidbody(2), BoxCollider(2, 0.2), hinge, at=(5, 0))
    for step in range(60):
        if step == 40:
            piston[Rigidbody].velocity = (0, 200)
        scene.step()
        assert -0.81 < slider.travel < 0.01
        assert hinge.angle < 0.52


def test_weld_is_rigid_under_load_and_reports_its_reaction(scene):
    beam = scene.spawn(Rigidbody(20), BoxCollider(2, 0.2), WeldJoint(at=(0, 0)), at=(1, 0))
    scene.spawn(Rigidbody(100), BoxCollider(0.5, 0.5), WeldJoint(beam, (2, 0)), at=(2.25, 0))
    scene.step(600)
    loads = []
    for _ in range(300):
        scene.step()
        loads.append((beam[WeldJoint].force, beam[WeldJoint].torque))
    assert (*beam.position, beam.angle) == pytest.approx((1, 0, 0), abs=0.005)
    assert np.mean(loads, 0) == pytest.approx((120 * GRAVITY, 245 * GRAVITY), rel=0.02)


def test_wheel_joint_drives_a_car_and_compresses_its_suspension(scene, floor):
    car = scene.spawn(Rigidbody(150), BoxCollider(2.4, 0.4), at=(0, 0.8))
    for x in (-0.9, 0.9):
        joint = WheelJoint(car, motor_speed=-10, max_torque=200)
        scene.spawn(Rigidbody(12), CircleCollider(0.4), joint, at=(x, 0.4))
    scene.step(240)
    assert car[Rigidbody].velocity.x == pytest.approx(4, rel=0.02)
    assert 0.02 < joint.travel < 0.2


def test_mouse_joint_drags_a_body_until_the_button_is_released(scene, floor):
    crate = scene.spawn(Rigidbody(500), BoxCollider(1, 1), at=(0, 0.5))
    scene.spawn(MouseDrag())
    scene.step(90)
    scene.input.press_mouse((0, 0.5))
    scene.step()
    scene.input.move_mouse((3, 4))
    scene.step(90)
    assert crate.position == pytest.approx((3, 4), abs=0.05)
    scene.input.release_mouse((3, 4))
    scene.step(90)
    assert crate.position.y < 0.8


@given(st.sampled_from(JOINT_TYPES), st.data())
def test_extreme_settings_keep_the_simulation_finite(joint_type, data):
    def spawn_random_body():
        return spawn_point_mass(
            scene,
            (0, data.draw(st.sampled_from([1, 2]))),
            mass=data.draw(st.sampled_from([1e-3, 1, 1e6])),
            type=data.draw(st.sampled_from(BodyType)),
            lock_rotation=data.draw(st.booleans()),
        )

    scene = crepe.Scene()
    floor = scene.spawn(BoxCollider(200, 1), at=(0, -0.5))
    unconnected = spawn_point_mass(scene, (-90, 0.05))
    a, b = spawn_random_body(), spawn_random_body()
    joint = a.add(joint_type(data.draw(st.sampled_from([None, floor, b]))))
    max_values = {"damping_ratio": 1e3, "motor_speed": 1e3}
    for name in ("hertz", "damping_ratio", "max_torque", "max_force", "motor_speed", "length"):
        if hasattr(joint, name):
            value = data.draw(st.sampled_from([0, 1e-9, 1, 1e3, 1e12]))
            setattr(joint, name, min(value, max_values.get(name, 1e12)))
    scene.step(60)
    assert np.isfinite([*a.position, a.angle, *b.position]).all()
    assert unconnected.position.y == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(
    ("keyword", "value", "error"),
    [
        ("hertz", -1, ValueError),
        ("limits", (1, 0), ValueError),
        ("axis", (0, 0), ValueError),
        ("other", 3, TypeError),
    ],
)
def test_invalid_argument_is_named_in_the_error(keyword, value, error):
    with pytest.raises(error, match=f"{keyword} must be"):
        SliderJoint(**{keyword: value})
