import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import BodyType, BoxCollider, Rigidbody, Scene, Vec2
from crepe.materials import CONCRETE, DIRT, STEEL, STRAW, WOOD
from crepe_adapters import Arrow, ArrowHit, Health, shoot_arrow
from tests.crepe_adapters.projectiles.helpers import record_events, spawn_plank


def test_arrow_follows_reference_trajectory_aligned_with_its_velocity():
    """The baseball in Downey, Modeling and Simulation in Python, chapter 22."""
    scene = Scene((0, -9.8))
    scene.spawn(BoxCollider(400, 2, material=DIRT), at=(0, -1))
    hits = record_events(scene, ArrowHit)
    arrow = shoot_arrow(scene, (0, 1), Vec2.polar(40, math.pi / 4), drag=0.0057152)
    while not hits:
        assert arrow.angle == pytest.approx(arrow[Arrow].velocity.angle, abs=0.01)
        scene.step()
    assert (hits[0].point.x, scene.time) == pytest.approx((99.305, 5.0045), rel=0.005)


@given(st.floats(5, 150), st.floats(0, 2), st.sampled_from([WOOD, DIRT, STRAW]))
def test_penetration_depth_is_proportional_to_energy_over_strength(speed, start_x, material):
    scene = Scene((0, 0))
    target = spawn_plank(scene, 5, width=4, material=material)
    hits = record_events(scene, ArrowHit)
    arrow = shoot_arrow(scene, (start_x, 0.5), (speed, 0), drag=0)[Arrow]
    scene.step(60)
    expected_depth = 0.1 * (speed / 70) ** 2 / material.strength
    (hit,) = hits
    assert (arrow.stuck_in, hit.object, hit.outcome) == (target, target, "stuck")
    assert (*arrow.tip, *hit.local_point) == pytest.approx((3 + expected_depth, 0.5, -2, 0.5))
    assert (hit.speed, hit.depth) == pytest.approx((speed, expected_depth))


def test_arrow_penetrates_thin_target_and_loses_speed(zero_gravity_scene):
    spawn_plank(zero_gravity_scene, 5, width=0.036)
    arrow = shoot_arrow(zero_gravity_scene, (0, 0), (70, 0), drag=0)[Arrow]
    zero_gravity_scene.step(20)
    assert arrow.flying
    assert arrow.velocity == pytest.approx((56, 0))


def test_arrow_ricochets_at_grazing_angle(zero_gravity_scene):
    zero_gravity_scene.spawn(BoxCollider(40, 1, material=WOOD), at=(0, -0.5))
    hits = record_events(zero_gravity_scene, ArrowHit)
    arrow = shoot_arrow(zero_gravity_scene, (0, 0.5), (60, -6))[Arrow]
    zero_gravity_scene.step(20)
    assert [hit.outcome for hit in hits] == ["glanced"]
    assert arrow.flying
    assert arrow.velocity.y > 0


@pytest.mark.parametrize("material", [STEEL, CONCRETE])
def test_arrow_falls_to_ground_after_hitting_impenetrable_material(scene, floor, material):
    spawn_plank(scene, 5, material=material, width=0.02)
    arrow = shoot_arrow(scene, (0, 1), (70, 0))
    scene.step(900)
    assert arrow[Arrow].stuck_in is None
    assert arrow.position.x < 5
    assert arrow.position.y == pytest.approx(0, abs=0.03)
    assert arrow[Arrow].velocity.length < 0.05


def test_hit_applies_impulse_and_damage_to_target(zero_gravity_scene):
    target = spawn_plank(zero_gravity_scene, 5, Rigidbody(mass=2), Health(100), width=1)
    shoot_arrow(zero_gravity_scene, (0, 0), (70, 0), drag=0)
    zero_gravity_scene.step(20)
    assert target[Rigidbody].velocity == pytest.approx((0.025 * 70 / 2, 0))
    assert target[Health].value == pytest.approx(70)


@pytest.mark.parametrize("speed", [30, 200, 900])
def test_fast_thin_target_does_not_tunnel_past_arrow(zero_gravity_scene, speed):
    body = Rigidbody(type=BodyType.KINEMATIC, velocity=(-speed, 0))
    spawn_plank(zero_gravity_scene, 7.77, body, width=0.02)
    hits = record_events(zero_gravity_scene, ArrowHit)
    shoot_arrow(zero_gravity_scene, (0, 0), (3, 0), drag=0)
    zero_gravity_scene.step(30)
    assert [hit.speed for hit in hits] == pytest.approx([speed + 3])


def create_moving_target_with_arrow(scene):
    target = spawn_plank(scene, 5, Rigidbody(type=BodyType.KINEMATIC), width=1)
    arrow = shoot_arrow(scene, (3, 1), (60, 0))
    scene.step(5)
    target[Rigidbody].velocity = (2, 1)
    target[Rigidbody].spin = 3
    return target, arrow


def test_stuck_arrow_follows_target_without_drift(scene):
    target, arrow = create_moving_target_with_arrow(scene)
    expected_pose = (*target.to_local(arrow.position), arrow.angle)
    scene.step(1000)
    local_pose = (*target.to_local(arrow.position), arrow.angle - target.angle)
    assert local_pose == pytest.approx(expected_pose)


def test_stuck_arrow_falls_with_point_velocity_of_destroyed_target(scene):
    target, arrow = create_moving_target_with_arrow(scene)
    scene.step(1000)
    tip = arrow.position
    expected_velocity = target[Rigidbody].velocity_at(tip)
    target.destroy()
    assert (arrow[Arrow].stuck_in, arrow[Arrow].velocity) == (None, expected_velocity)
    scene.step(120)
    assert arrow.position.y < tip.y - 5


def test_arrow_ignores_instigator_only_just_after_launch(scene):
    archer = spawn_plank(scene, 0, width=1)
    arrow = shoot_arrow(scene, (0, 0), (0, 15), by=archer)[Arrow]
    scene.step(60)
    assert arrow.flying
    scene.step(180)
    assert arrow.stuck_in is archer


def test_destroyed_or_disabled_arrow_stops_moving_its_transform(zero_gravity_scene):
    destroyed, disabled, unaffected = (
        shoot_arrow(zero_gravity_scene, (0, y), (10 + y, 0), drag=0) for y in range(3)
    )
    destroyed.destroy()
    disabled.enabled = False
    bystander = zero_gravity_scene.spawn()
    zero_gravity_scene.step(60)
    disabled.enabled = True
    zero_gravity_scene.step(60)
    xs = [obj.position.x for obj in (bystander, disabled, unaffected)]
    assert xs == pytest.approx([0, 11, 24])


@pytest.mark.parametrize("method", ["release", "unparent", "disable and destroy"])
def test_detached_arrow_falls_next_to_its_target(scene, floor, method):
    target = spawn_plank(scene, 5, y=2, width=1)
    arrow = shoot_arrow(scene, (3, 1.5), (60, 0))
    scene.step(10)
    if method == "release":
        arrow[Arrow].release()
    elif method == "unparent":
        arrow.parent = None
    else:
        target.enabled = False
        target.destroy()
    scene.step(240)
    assert arrow.position == pytest.approx((4.5, 0), abs=0.5)
    assert arrow[Arrow].stuck_in is not target


def test_assigning_velocity_steers_flying_arrow(scene):
    spawn_plank(scene, 5, width=1)
    hits = record_events(scene, ArrowHit)
    arrow = shoot_arrow(scene, (0, 0), (20, 3))[Arrow]
    arrow.velocity = (-20, 0)
    scene.step(30)
    assert arrow.tip.x < -9
    assert hits == []
