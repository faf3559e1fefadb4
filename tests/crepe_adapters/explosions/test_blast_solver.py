"""Falloff, depenetration and occlusion that direct and flowing blasts have in common."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import BoxCollider, ChainCollider, Rigidbody, Scene, Vec2
from crepe_adapters import Health, explode
from tests.crepe_adapters.explosions.helpers import (
    direct_and_flowing,
    get_damage,
    spawn_target,
    spawn_wall,
)


@direct_and_flowing
@pytest.mark.parametrize("impulse", [100, -100])
@pytest.mark.parametrize("distance", [2, 5, 8])
def test_impulse_and_damage_have_linear_falloff(zero_gravity_scene, flow, impulse, distance):
    target = spawn_target(zero_gravity_scene, (0, distance + 0.25), 0.5)
    (hit,) = explode(zero_gravity_scene, (0, 0), 10, impulse, 80, flow).hits
    body = target[Rigidbody]
    intensity = 1 - distance / 10
    assert body.velocity == pytest.approx((0, impulse * 0.5 * intensity), rel=0.02, abs=0.3)
    assert body.spin == pytest.approx(0, abs=0.3)
    assert get_damage(target) == pytest.approx(80 * intensity, rel=0.02)
    assert hit.damage == pytest.approx(80 * intensity, rel=0.02)
    assert hit.exposure == pytest.approx(1, rel=0.02)
    assert hit.impulse == pytest.approx(body.velocity)


@direct_and_flowing
@pytest.mark.parametrize("is_circle", [False, True])
def test_small_target_near_the_radius_is_hit_at_every_angle(flow, is_circle):
    for degrees in range(0, 360, 7):
        scene = Scene()
        target = spawn_target(scene, Vec2.polar(9.8, math.radians(degrees)), 0.1, is_circle)
        explode(scene, (0, 0), 10, 100, 100, flow)
        assert get_damage(target) > 0
        assert target[Rigidbody].velocity.normalized().dot(target.position.normalized()) > 0.99


@direct_and_flowing
@pytest.mark.parametrize("depth", [0, 1e-9, 0.004])
@pytest.mark.parametrize("x", [0, 0.37])
def test_centre_inside_a_thin_tiled_floor_moves_to_the_nearest_side(scene, flow, depth, x):
    for left in range(-30, 30):
        spawn_wall(scene, left, -0.02, left + 1, 0)
    above = spawn_target(scene, (2, 0.5))
    below = spawn_target(scene, (0, -0.52))
    blast = explode(scene, (x, -depth), 4, 100, 100, flow)
    assert blast.position == pytest.approx((x, 0), abs=1e-3)
    assert get_damage(above) >= 100 * (1 - (1.5 - x) / 4) - 1
    assert get_damage(below) == 0
    assert below[Rigidbody].velocity == (0, 0)


@direct_and_flowing
def test_blast_deep_inside_a_wall_hits_nothing(scene, flow):
    spawn_wall(scene, -1, -1, 1, 1)
    spawn_target(scene, (2, 0))
    assert explode(scene, (0, 0), 9, 100, 100, flow).hits == []


@direct_and_flowing
def test_body_that_contains_the_centre_takes_full_damage_and_does_not_occlude(scene, floor, flow):
    container = spawn_target(scene, (0, 0.5))
    other = spawn_target(scene, (3, 0.5))
    scene.step(90)
    explode(scene, container.position, 5, 10, 100, flow)
    assert get_damage(container) == pytest.approx(100)
    assert get_damage(other) > 49


@direct_and_flowing
def test_blast_wakes_sleeping_bodies(scene, floor, flow):
    body = spawn_target(scene, (3, 0.5))[Rigidbody]
    scene.step(90)
    assert body.sleeping
    explode(scene, (0, 0.5), 5, 10, 100, flow)
    assert not body.sleeping


@pytest.mark.parametrize("depth", [-0.01, 0, 0.01])
def test_blast_on_the_surface_of_a_box_acts_on_its_full_width(zero_gravity_scene, depth):
    box = spawn_target(zero_gravity_scene, (0.5 - depth, 0))
    explode(zero_gravity_scene, (0, 0), 100, 10)
    assert box[Rigidbody].velocity == pytest.approx((10, 0), abs=0.1)


@direct_and_flowing
@pytest.mark.parametrize(
    ("health", "keep", "is_destroyed"), [(20, False, True), (95, False, False), (20, True, False)]
)
def test_occluder_transmits_the_excess_damage_only_if_destroyed(
    zero_gravity_scene, flow, health, keep, is_destroyed
):
    scene = zero_gravity_scene
    scene.spawn(
        ChainCollider([(1, -0.5), (-1, -0.5), (-1, 0.5), (9, 0.5)]),
        ChainCollider([(1, -0.5), (9, -0.5)]),
    )
    target = spawn_target(scene, (3, 0), 0.3)
    unoccluded = explode(scene, (0, 0), 5, damage=100, flow=flow, dry_run=True).damage_to(target)
    door = spawn_wall(scene, 1, -0.5, 1.1, 0.5, Health(health, keep=keep))
    explode(scene, (0, 0), 5, damage=100, flow=flow)
    transmitted = unoccluded - 20 if flow else unoccluded * (1 - 20 / 80)
    assert get_damage(target) == pytest.approx(transmitted if is_destroyed else 0, abs=2)
    scene.step()
    assert door.alive != is_destroyed


@direct_and_flowing
@given(
    st.floats(-0.4, 0.4),
    st.floats(-0.4, 0.4),
    st.sampled_from([2, 3.5, 7, 56]),
    st.sampled_from([0, 0.3]),
)
def test_blast_does_not_leak_between_tiles_that_share_a_vertex(flow, x, y, radius, angle):
    scene = Scene()
    for position in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        scene.spawn(BoxCollider(1, 1), at=Vec2(*position).rotated(angle), angle=angle)
    for position in ((0.7, 0.7), (-0.7, 0.7), (0.7, -0.7), (-0.7, -0.7)):
        spawn_target(scene, Vec2(*position).rotated(angle), 0.39, is_circle=True)
    assert explode(scene, Vec2(x, y).rotated(angle), radius, 9, 9, flow).hits == []
