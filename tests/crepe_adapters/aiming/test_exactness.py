"""`Throw.exact` is true only if the simulation follows the path, and a NoThrow has no solution."""

import dataclasses
import math
import random

import numpy as np
import pytest

import crepe
from crepe import BodyType, BoxCollider, CircleCollider, Material, Rigidbody
from crepe_adapters import ARROW, Arrow, Ball, Water, Wind, aim, find_throw, predict
from crepe_adapters.liquid import Liquid
from tests.crepe_adapters.aiming.simulation import create_kinematic_body, get_last_step_miss
from tests.substep_scenes import force_substeps

MAX_SPEED = 22
START_CLEARANCE = 1.0


def create_collider(rng, is_top_down, **options):
    options["material"] = Material(bounce=rng.choice((0, 0, 0.6)), friction=rng.uniform(0.1, 1))
    if is_top_down:
        options["elevation"] = rng.choice([None, (0, rng.uniform(0.3, 2)), (2.5, 3)])
    if rng.random() < 0.25:
        return CircleCollider(rng.uniform(0.3, 1.2), **options)
    size = rng.uniform(0.2, 4), rng.uniform(0.2, 1.5)
    return BoxCollider(*size, angle=rng.choice((0, rng.uniform(0, 3))), **options)


def create_random_case(seed):
    """Return a scene with every type of obstacle, and the start, target and options of a throw."""
    rng = random.Random(seed)
    is_top_down = rng.random() < 0.3
    gravity = (0, 0) if is_top_down else (0, -rng.choice((9.81, 20)))
    scene = crepe.Scene(gravity, (rng.uniform(-3, 3), 0), rng.choice((30, 60, 60, 90, 144)))
    if not is_top_down:
        scene.spawn(BoxCollider(80, 1, surface_velocity=(rng.choice((0, 2)), 0)), at=(0, -0.5))
        if scene.rate <= 60 and rng.random() < 0.3:
            force_substeps(scene)

    def sample_point():
        return rng.uniform(-10, 10), rng.uniform(0.5, 8)

    for _ in range(rng.randint(0, 3)):
        scene.spawn(create_collider(rng, is_top_down), at=sample_point())
        conveyor = create_collider(rng, is_top_down, surface_velocity=(rng.uniform(-4, 4), 0))
        scene.spawn(conveyor, at=sample_point())
    for _ in range(rng.randint(0, 2)):
        scene.spawn(BoxCollider(rng.uniform(2, 8), 0.2, one_way=True), at=sample_point())
    for _ in range(rng.randint(0, 4)):
        velocity = rng.uniform(-3, 3), rng.uniform(-2, 2)
        body = create_kinematic_body(velocity, rng.choice((0, rng.gauss(0, 1))))
        collider = create_collider(rng, is_top_down, one_way=rng.random() < 0.2)
        scene.spawn(body, collider, at=sample_point())
    for _ in range(rng.randint(0, 2)):
        wind = Wind(rng.uniform(2, 8), rng.uniform(2, 8), (rng.gauss(0, 6), rng.gauss(0, 3)))
        scene.spawn(wind, at=sample_point(), angle=rng.uniform(0, 3))
    if rng.random() < 0.4:
        water = Water(rng.uniform(2, 8), 3, (rng.choice((0, 1)), 0))
        scene.spawn(water, at=(rng.uniform(-10, 10), 0))
    if rng.random() < 0.2:
        scene.spawn(Rigidbody(), BoxCollider(0.6, 0.6), at=(rng.uniform(-25, 25), 2))
    scene.step(rng.randint(0, 3))
    ball = Ball(
        rng.uniform(0.05, 0.25),
        rng.choice((0.4, 5, 20)),
        damping=rng.choice((0, 0, 0.2)),
        drag=rng.choice((0, 0.02)),
    )
    start, target = sample_point(), sample_point()
    while scene.objects_in_circle(start, START_CLEARANCE):
        start = start[0], start[1] + 1
    options = {"ball": ARROW if rng.random() < 0.25 else ball}
    if is_top_down:
        options["elevation"] = rng.uniform(0.5, 2)
    return scene, start, target, options


def simulate_max_error(throw):
    """Launch `throw`, and return the projectile's maximum distance from the predicted path."""
    projectile = throw.launch()
    error = 0.0
    is_arrow = Arrow in projectile
    ends_on_ground = is_arrow and throw.elevations is not None and throw.elevations[-1] == 0
    for step in range(1, throw.steps + (throw.strikes is None and not ends_on_ground)):
        throw.scene.step()
        error = max(error, projectile.position.distance(throw.path[step]))
        if throw.elevations is not None:
            elevation = projectile[Arrow if is_arrow else Rigidbody].elevation
            error = max(error, abs(elevation - throw.elevations[step]))
    return error


def test_exact_find_throw_matches_simulation(example_count):
    errors = {}
    for seed in range(5 * example_count):
        scene, start, target, options = create_random_case(seed)
        throw = find_throw(scene, start, target, MAX_SPEED, **options)
        if throw and throw.exact:
            errors[seed] = max(simulate_max_error(throw), throw.end.distance(target))
    assert len(errors) > 2 * example_count
    assert {seed: error for seed, error in errors.items() if error > 1e-6} == {}


def test_exact_aim_matches_simulation(example_count):
    errors = {}
    for seed in range(5 * example_count):
        scene, start, target, options = create_random_case(seed)
        constraints = {"time": 1.3}, {"speed": 18}, {"apex": 8.0}, {"angle": 1.3}
        throw = aim(scene, start, target, **constraints[seed % 4], **options)
        if throw and throw.exact:
            errors[seed] = max(simulate_max_error(throw), get_last_step_miss(throw, target))
    assert len(errors) > example_count
    assert {seed: error for seed, error in errors.items() if error > 1e-6} == {}


def test_exact_predict_matches_simulation(example_count):
    errors = {}
    bounce_count = 0
    for seed in range(5 * example_count):
        scene, start, target, options = create_random_case(seed)
        velocity = 1.2 * (np.array(target) - start)
        vertical = {"vertical_speed": seed % 7 - 1} if "elevation" in options else {}
        throw = predict(scene, start, velocity, 3, **options, **vertical)
        if throw.exact:
            errors[seed] = simulate_max_error(throw)
            bounce_count += throw.bounces
    assert bounce_count > 4 * example_count
    assert {seed: error for seed, error in errors.items() if error > 1e-3} == {}


def is_target_reachable(seed):
    """Simulate the free-flight launch of each duration, and return whether any is unobstructed.

    The scene has no dynamic bodies and the projectiles do not collide with each other, so they are
    independent and share one simulation.
    """
    scene, start, target, options = create_random_case(seed)
    if options["ball"] is not ARROW:
        options["ball"] = dataclasses.replace(options["ball"], layer="candidate")
        scene.set_collides("candidate", "candidate", False)
    throws = [
        throw
        for steps in range(1, round(5 * scene.rate))
        if (throw := aim(scene, start, target, steps / scene.rate, **options))
        and math.hypot(*throw.velocity, throw.vertical_speed) <= MAX_SPEED
    ]
    paths = {throw.launch(): throw.path for throw in throws}
    step = 0
    while paths:
        scene.step()
        step += 1
        for projectile, path in list(paths.items()):
            if projectile.position.distance(path[step]) > 1e-6:
                del paths[projectile]
                projectile.destroy()
            elif step == len(path) - 1:
                return True
    return False


def test_no_throw_is_confirmed_by_exhaustive_simulation(example_count):
    failed_seeds = []
    for seed in range(3 * example_count):
        scene, start, target, options = create_random_case(seed)
        throw = find_throw(scene, start, target, MAX_SPEED, **options)
        has_dynamic = any(body.type is BodyType.DYNAMIC for body in scene.components(Rigidbody))
        if not throw and not has_dynamic:
            failed_seeds.append(seed)
    false_negatives = [seed for seed in failed_seeds if is_target_reachable(seed)]
    assert len(failed_seeds) > example_count / 4
    assert len(false_negatives) <= 0.01 * len(failed_seeds), false_negatives


@pytest.mark.parametrize("seed", range(20))
def test_predict_does_not_change_state_hash(seed):
    hashes = []
    for is_predicting in (False, True):
        scene, start, target, options = create_random_case(seed)
        for x in range(-8, 9, 2):
            scene.spawn(Rigidbody(), BoxCollider(0.4, 0.4), at=(x, 9))
        for _ in range(40):
            if is_predicting:
                predict(scene, start, np.array(target) - start, 2, **options)
            scene.step(2)
        hashes.append(scene.state_hash())
    assert hashes[0] == hashes[1]


def test_throw_is_inexact_near_awake_dynamic_body(scene, floor):
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(5, 0.5))
    scene.step(120)
    assert crate[Rigidbody].sleeping
    assert find_throw(scene, (0, 2), (10, 2)).exact
    crate[Rigidbody].velocity = 0, 6
    assert not find_throw(scene, (0, 2), (10, 2)).exact
    assert not predict(scene, (0, 2), (9, 3)).exact
    assert find_throw(scene, (60, 2), (70, 2)).exact
    assert find_throw(scene, (5, 2), (10, 2), by=crate).exact


def test_throw_is_exact_above_elevation_range_of_awake_body(zero_gravity_scene):
    collider = CircleCollider(0.3, elevation=(0, 1.8))
    zero_gravity_scene.spawn(Rigidbody(can_sleep=False), collider, at=(5, 0))
    assert find_throw(zero_gravity_scene, (0, 0), (10, 0), elevation=1.5, min_time=2).exact


def test_throw_is_inexact_near_body_under_move_to(scene):
    door = scene.spawn(create_kinematic_body(), BoxCollider(1, 1), at=(5, 5))
    door[Rigidbody].move_to((5, 4.9))
    assert not find_throw(scene, (0, 2), (10, 2)).exact
    scene.step(2)
    assert find_throw(scene, (0, 2), (10, 2)).exact


def test_throw_is_inexact_near_liquid(scene, floor):
    scene.spawn(Liquid(0.2))[Liquid].fill((4, 0), (6, 1))
    assert not find_throw(scene, (0, 2), (5, 0.5)).exact
    assert find_throw(scene, (0, 6), (10, 6)).exact


def test_throw_is_inexact_near_moving_fluid_volume(scene, floor):
    assert find_throw(scene, (0, 6), (10, 6)).exact
    scene.spawn(create_kinematic_body((0, -5)), Water(2, 2), at=(5, 8))
    assert not find_throw(scene, (0, 6), (10, 6)).exact


def test_aim_is_inexact_through_wall(scene):
    assert aim(scene, (0, 0), (10, 0), 1).exact
    scene.spawn(BoxCollider(1, 9), at=(5, 0))
    assert not aim(scene, (0, 0), (10, 0), 1).exact
