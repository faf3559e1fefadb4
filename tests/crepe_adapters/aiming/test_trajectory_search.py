import math
import random

import numpy as np
import pymunk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import BoxCollider, ChainCollider, CircleCollider, Material, Rigidbody, Scene, Vec2
from crepe_adapters import ARROW, Ball, Water, aim, find_throw, predict
from tests.crepe_adapters.aiming.simulation import (
    create_kinematic_body,
    simulate_end_position,
    simulate_path,
)
from tests.crepe_adapters.top_down_scenes import spawn_barricade


def spawn_box(scene, left, bottom, right, top, **options):
    collider = BoxCollider(right - left, top - bottom, **options)
    return scene.spawn(collider, at=((left + right) / 2, (bottom + top) / 2))


def create_obstacle_scene(rng, obstacle_count=14, **options):
    scene = Scene(**options)
    for x in range(-30, 30, 2):
        spawn_box(scene, x, -1, x + 2, 0)
    scene.spawn(ChainCollider([(-14, 0), (-14, 12), (14, 12), (14, 0)]))
    for _ in range(obstacle_count):
        material = Material(bounce=rng.choice([0, 0, 0.7]), friction=rng.random())
        box = BoxCollider(rng.uniform(0.05, 1), rng.uniform(1, 4), material=material)
        collider = rng.choice([box, box, CircleCollider(0.8, material=material)])
        position = rng.uniform(-8, 8), rng.uniform(0, 9)
        scene.spawn(collider, at=position, angle=rng.choice([0, 0.4, 2]))
    return scene


def find_min_clear_steps(scene, start, target, max_speed, ball):
    """Return the shortest flight time whose arc is clear by pymunk's segment queries, or None."""
    space = scene.pymunk
    shape_filter = pymunk.ShapeFilter()
    for steps in range(1, 400):
        throw = aim(scene, start, target, steps / 60, ball)
        if throw.velocity.length <= max_speed:
            segments = zip(throw.path[:-1].tolist(), throw.path[1:].tolist(), strict=True)
            hits = (space.segment_query_first(a, b, ball.radius, shape_filter) for a, b in segments)
            if not any(hits):
                return steps
    return None


@pytest.mark.parametrize("seed", range(40))
def test_find_throw_matches_exhaustive_scan(seed):
    rng = random.Random(seed)
    scene = create_obstacle_scene(rng, 9, wind=(rng.uniform(-5, 5), 0))
    ball = Ball(
        rng.choice([0.05, 0.2]), damping=rng.choice([0, 0.2]), drag=rng.choice([0, 0, 0.02])
    )
    start, target = (-11, rng.uniform(1, 6)), (11, rng.uniform(1, 6))
    throw = find_throw(scene, start, target, 24, ball)
    assert (throw.steps if throw else None) == find_min_clear_steps(scene, start, target, 24, ball)
    if throw:
        assert simulate_path(throw) == pytest.approx(throw.path, abs=1e-6)


def test_find_throw_passes_gap_with_one_centimetre_of_clearance(scene):
    path = aim(scene, (0, 0), (20, 0), 2).path
    height = np.interp(10, *path.T)
    spawn_box(scene, 9.99, -9, 10.01, height - 0.105)
    spawn_box(scene, 9.99, height + 0.105, 10.01, 99)
    assert find_throw(scene, (0, 0), (20, 0)).time == 2


def test_find_throw_reports_blocking_object(scene):
    wall = spawn_box(scene, 5, -9, 6, 99)
    failure = find_throw(scene, (0, 0), (9, 0))
    assert not failure
    assert failure.blocked_by is wall
    assert failure.reason.startswith("blocked")


def test_find_throw_reports_closest_attempt_when_out_of_range(scene):
    spawn_box(scene, 5, -9, 6, 99)
    failure = find_throw(scene, (0, 0), (-900, 0), 10)
    assert not failure
    assert failure.blocked_by is None
    assert failure.reason.startswith("out of range")
    assert failure.closest.velocity.length == pytest.approx(10)
    assert failure.closest.velocity.angle == pytest.approx(0.75 * math.pi, abs=0.05)


def test_find_throw_ignores_thrower_target_sensors_and_filtered_layers(scene, floor):
    thrower = spawn_box(scene, -1, 0, 1, 2)
    enemy = spawn_box(scene, 8, 0, 9, 2)
    spawn_box(scene, 3, 0, 4, 99, sensor=True)
    spawn_box(scene, 5, 0, 6, 99, layer="net")
    scene.set_collides("net", "default", False)
    assert find_throw(scene, (0, 1), enemy, by=thrower).strikes is enemy
    assert find_throw(scene, (0, 1), enemy).blocked_by is thrower


def test_find_throw_allows_start_and_target_on_ground(scene, floor):
    throw = find_throw(scene, (0, 0.1), (8, 0.1), min_time=1)
    assert throw.time == 1
    assert simulate_end_position(throw) == pytest.approx((8, 0.1))


@pytest.mark.parametrize("ball", [Ball(), ARROW])
def test_find_throw_avoids_closing_kinematic_door(scene, floor, ball):
    unobstructed = find_throw(scene, (0, 1.5), (14, 1.5), ball=ball)
    scene.spawn(create_kinematic_body((0, -3)), BoxCollider(0.5, 3), at=(10, 4.2))
    throw = find_throw(scene, (0, 1.5), (14, 1.5), ball=ball)
    assert throw.exact
    assert throw.steps > unobstructed.steps
    assert simulate_end_position(throw).distance((14, 1.5)) < 1e-6


def test_find_throw_passes_opening_kinematic_door(scene, floor):
    expected = find_throw(scene, (0, 1.5), (14, 1.5)).steps
    scene.spawn(create_kinematic_body((0, 12)), BoxCollider(0.5, 3), at=(10, 1.5))
    assert find_throw(scene, (0, 1.5), (14, 1.5)).steps == expected


def test_find_throw_passes_one_way_platform_only_with_rising_ball(scene):
    platform = scene.spawn(BoxCollider(300, 0.2, one_way=True), at=(5, 3))
    assert find_throw(scene, (0, 1.5), (6, 5)).steps == aim(scene, (0, 1.5), (6, 5), speed=25).steps
    assert find_throw(scene, (0, 5), (6, 1.5)).blocked_by is platform
    assert find_throw(scene, (0, 1.5), (6, 5), ball=ARROW).blocked_by is platform


@pytest.mark.parametrize("ball", [Ball(), Ball(mass=10), ARROW])
def test_find_throw_reaches_target_under_water(scene, ball):
    scene.spawn(Water(99, 4), at=(0, -2))
    throw = find_throw(scene, (0, 1.5), (6, -0.3), ball=ball)
    assert simulate_end_position(throw).distance((6, -0.3)) < 1e-6


@pytest.mark.parametrize("ball", [Ball(), Ball(drag=0.05, damping=0.2), ARROW])
def test_find_throw_with_elevation_clears_low_cover(zero_gravity_scene, ball):
    barricade = spawn_barricade(zero_gravity_scene)
    assert find_throw(zero_gravity_scene, (0, 0), (6, 1), ball=ball).blocked_by is barricade
    throw = find_throw(zero_gravity_scene, (0, 0), (6, 1), ball=ball, elevation=0.5)
    assert throw.exact
    assert simulate_end_position(throw).distance((6, 1)) < 1e-6
    assert np.interp(5, throw.path[:, 0], throw.elevations) > 1


def test_find_throw_with_fuse_ends_near_target_object(scene, floor):
    enemy = scene.spawn(Rigidbody(), BoxCollider(0.6, 1.6), at=(10, 0.8))
    throw = find_throw(scene, (0, 1), enemy, bounces=3, fuse=2, within=1)
    assert simulate_end_position(throw).distance(enemy.position) <= 1


def create_corridor_case():
    scene = Scene(gravity=(0, 0))
    scene.spawn(ChainCollider([(0, 0), (10, 0), (10, 10), (7, 10), (7, 3), (0, 3)], loop=True))
    return scene, (1, 1.5), (8.5, 7), Ball(damping=0.3, material=Material(bounce=0.9, friction=0))


def create_doorway_case():
    scene = Scene()
    for bounds in ((-9, -1, 30, 0), (8, 1.2, 8.3, 4), (8, 4, 16, 4.3), (15.7, 0, 16, 4)):
        spawn_box(scene, *bounds)
    return scene, (0, 1.5), (12, 0.1), Ball()


@pytest.mark.parametrize("create_case", [create_corridor_case, create_doorway_case])
@pytest.mark.parametrize("fuse", [None, 2, 3])
def test_bank_shot_reaches_target_that_no_arc_reaches(create_case, fuse):
    scene, start, target, ball = create_case()
    assert not find_throw(scene, start, target, 14, ball)
    throw = find_throw(scene, start, target, 14, ball, bounces=3, fuse=fuse)
    assert throw.velocity.length <= 14 + 1e-9
    assert 1 <= throw.bounces <= 3
    assert throw.time == fuse or fuse is None
    assert simulate_end_position(throw).distance(target) <= 0.25


def test_bank_shot_search_reaches_end_points_of_random_throws():
    solved_count = 0
    for seed in range(40):
        rng = random.Random(seed)
        scene = create_obstacle_scene(rng)
        known = predict(scene, (-11, 2), Vec2.polar(rng.uniform(6, 18), rng.uniform(0, 1.4)), 2.5)
        throw = find_throw(scene, (-11, 2), known.end, 18, bounces=known.bounces, fuse=2.5)
        solved_count += bool(throw)
    assert solved_count >= 39


def test_bank_shot_search_fails_for_enclosed_target(scene, floor):
    enclosure = scene.spawn(ChainCollider([(5, 0), (5, 3), (9, 3), (9, 0)]))
    assert find_throw(scene, (0, 1), (7, 1), bounces=4, fuse=3).blocked_by is enclosure


def test_bank_shot_with_elevation_passes_wall_and_low_cover(zero_gravity_scene):
    scene = zero_gravity_scene
    spawn_barricade(scene)
    scene.spawn(ChainCollider([(2, -20), (2, 2)], 0.1), ChainCollider([(-5, 5), (20, 5)], 0.1))
    options = {"ball": Ball(material=Material(bounce=0.6)), "elevation": 1.5, "fuse": 3}
    assert not find_throw(scene, (0, 0), (7, 1), **options)
    throw = find_throw(scene, (0, 0), (7, 1), bounces=6, **options)
    assert simulate_end_position(throw).distance((7, 1)) <= 0.25


@given(st.integers(0, 10**6))
def test_predict_matches_simulation_among_static_obstacles(seed):
    rng = random.Random(seed)
    gravity = rng.choice([(0, -9.81), (0, -9.81), (0, 0), (2, -20)])
    scene = create_obstacle_scene(rng, gravity=gravity, wind=(3, 0))
    material = Material(bounce=rng.choice([0, 0.3, 0.6]), friction=rng.choice([0, 0.6]))
    ball = Ball(
        radius=rng.choice([0.01, 0.1, 0.4]),
        mass=2,
        gravity_scale=rng.choice([1, 0.5]),
        damping=rng.choice([0, 0.3]),
        drag=rng.choice([0, 0.02]),
        material=material,
    )
    velocity = Vec2.polar(rng.choice([1, 8, 20, 60]), rng.uniform(0, 7))
    scene.step(rng.randrange(9))
    initial_hash = scene.state_hash()
    throw = predict(scene, (-11, rng.choice([ball.radius, 3])), velocity, 5, ball)
    assert scene.state_hash() == initial_hash
    assert simulate_path(throw) == pytest.approx(throw.path, abs=1e-3)


def test_predict_ends_at_dynamic_body(zero_gravity_scene):
    crate = zero_gravity_scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(5, 0))
    throw = predict(zero_gravity_scene, (0, 0), (7, 0))
    assert throw.strikes is crate
    assert throw.end == pytest.approx((4.4, 0))


def get_final_x_velocity(throw):
    return (throw.path[-1, 0] - throw.path[-2, 0]) * throw.scene.rate


def test_predict_rolls_ball_at_two_thirds_of_sliding_speed(scene, floor):
    throw = predict(scene, (0, 0.1), (6, 0), 2, Ball(angular_damping=0))
    assert get_final_x_velocity(throw) == pytest.approx(4)


def test_predict_bounces_off_kinematic_wall(zero_gravity_scene):
    zero_gravity_scene.spawn(create_kinematic_body((-3, 0)), BoxCollider(1, 9), at=(6, 0))
    throw = predict(zero_gravity_scene, (0, 0), (5, 0), 2, Ball(material=Material(bounce=0.5)))
    assert get_final_x_velocity(throw) == pytest.approx(-3 - 0.5 * (5 + 3))


def test_predict_applies_surface_velocity(scene):
    scene.spawn(BoxCollider(200, 1, surface_velocity=(4, 0)), at=(0, -0.5))
    throw = predict(scene, (0, 1), (0, 0), 12)
    assert get_final_x_velocity(throw) == pytest.approx(4, abs=0.01)
    assert simulate_end_position(throw).distance(throw.end) < 1e-6


def test_wind_change_after_predict_wakes_body_with_drag(scene, floor):
    crate = scene.spawn(Rigidbody(drag=1), BoxCollider(1, 1), at=(0, 0.5))
    scene.step(90)
    predict(scene, (5, 5), (1, 0), ball=Ball(drag=0.1))
    scene.wind = (20, 0)
    scene.step(30)
    assert crate.position.x > 1


def test_predict_rejects_vertical_speed_without_elevation(zero_gravity_scene):
    with pytest.raises(ValueError, match="needs an elevation"):
        predict(zero_gravity_scene, (0, 0), (1, 1), vertical_speed=1)
