"""Trajectory search for direct throws and bank shots, and arrow flight."""

import math
import random
import statistics
from collections.abc import Iterator
from functools import partial

import pymunk

import crepe
from benchmarks import internals
from benchmarks.baselines.occupancy_grid import OccupancyGrid
from benchmarks.baselines.pymunk_scenes import build_static_space
from benchmarks.baselines.throw_scan import BALL_RADIUS, MAX_SPEED, GridScan, scan_flight_times
from benchmarks.harness import (
    VECTORIZED_BASELINE,
    Baseline,
    Row,
    compare_trials,
    time_call,
    time_per_item,
)
from benchmarks.layouts import DT, GRAVITY, Point, Wall
from crepe.materials import DIRT
from crepe_adapters import Ball, Water, Wind, find_throw, shoot_arrow

BALL = Ball(BALL_RADIUS)
FUSE_STEPS = 150
type ThrowCase = tuple[Point, Point]
"""The start and the target."""


def _create_obstacles() -> list[Wall]:
    """Return 500 boxes: the ground, 99 posts on it, and 400 ledges in the air."""
    rng = random.Random(3)
    walls: list[Wall] = [(0, -0.5, 600, 1)]
    for _ in range(99):
        height = rng.uniform(1, 7)
        walls.append((rng.uniform(-250, 250), height / 2, 0.4, height))
    return walls + [
        (rng.uniform(-250, 250), rng.uniform(3, 30), rng.uniform(0.5, 3), 0.4) for _ in range(400)
    ]


def _build_static_scene() -> crepe.Scene:
    scene = crepe.Scene(gravity=GRAVITY)
    for x, y, width, height in _create_obstacles():
        scene.spawn(crepe.BoxCollider(width, height), at=(x, y))
    return scene


def _build_moving_scene() -> crepe.Scene:
    """Return the static scene with 50 ledges made kinematic, five Water and five Wind volumes."""
    scene = _build_static_scene()
    rng = random.Random(6)
    for collider in rng.sample(scene.components(crepe.BoxCollider)[100:], 50):
        velocity = rng.uniform(-3, 3), rng.uniform(-1, 1)
        angular_velocity = rng.uniform(-1, 1)
        collider.owner.add(
            crepe.Rigidbody(None, velocity, type=crepe.BodyType.KINEMATIC, spin=angular_velocity)
        )
    for _ in range(5):
        scene.spawn(Water(8, 1), at=(rng.uniform(-220, 220), 0.5))
        scene.spawn(Wind(10, 20, (rng.uniform(-8, 8), 0)), at=(rng.uniform(-220, 220), 10))
    return scene


def _create_cases(scene: crepe.Scene, case_count: int, max_distance: float) -> list[ThrowCase]:
    """Return random cases whose start and target are clear of the colliders in `scene`."""
    rng = random.Random(4)
    cases: list[ThrowCase] = []
    while len(cases) < case_count:
        x = rng.uniform(-220, 220)
        target = x + rng.choice([-1, 1]) * rng.uniform(8, max_distance), rng.uniform(0.15, 1)
        case = (x, 1.5), target
        if not any(scene.objects_in_circle(point, 0.12) for point in case):
            cases.append(case)
    return cases


def _time_throws(scene: crepe.Scene, cases: list[ThrowCase], ball: Ball = BALL) -> float:
    return time_per_item(cases, lambda case: find_throw(scene, *case, MAX_SPEED, ball), 1)


def measure_throws() -> Iterator[Row]:
    scene = _build_static_scene()
    space = build_static_space(_create_obstacles())
    grid_scan = GridScan(space, OccupancyGrid((-310, -5), (1240, 100), _create_obstacles()))
    flight_steps = {case: scan_flight_times(space, *case) for case in _create_cases(scene, 300, 40)}
    for case, expected_steps in flight_steps.items():
        throw = find_throw(scene, *case, MAX_SPEED)
        if not expected_steps == grid_scan.find_throw(*case) == (throw.steps if throw else None):
            raise RuntimeError(f"crepe and the baselines find different flight times for {case}")
    for name, is_solvable in (("solvable", True), ("unsolvable", False)):
        cases = [case for case, steps in flight_steps.items() if bool(steps) == is_solvable]
        grid_trial = partial(time_per_item, cases, lambda case: grid_scan.find_throw(*case), 1)
        scan_trial = partial(time_per_item, cases, lambda case: scan_flight_times(space, *case), 1)
        yield from compare_trials(
            f"find_throw, {name}",
            partial(_time_throws, scene, cases),
            [
                Baseline(VECTORIZED_BASELINE, grid_trial, 10),
                Baseline("Python scan on pymunk", scan_trial, 50),
            ],
        )
    yield from _measure_moving_throws(scene, list(flight_steps))


def _measure_moving_throws(static_scene: crepe.Scene, all_cases: list[ThrowCase]) -> Iterator[Row]:
    moving_scene = _build_moving_scene()
    pools = moving_scene.components(Water)
    submerged_cases = [
        (start, target) for start, target in all_cases if any(pool.holds(target) for pool in pools)
    ]
    dry_cases = [case for case in all_cases if case not in submerged_cases]
    for name, cases, ball, target_ratio in (
        ("50 moving and 10 regions", dry_cases, BALL, 0.5),
        ("the same with drag", dry_cases, Ball(BALL_RADIUS, drag=0.01), 0.5),
        ("the same, under water", submerged_cases, BALL, None),
    ):
        static_trial = partial(_time_throws, static_scene, cases, ball)
        yield from compare_trials(
            f"find_throw, {name}",
            partial(_time_throws, moving_scene, cases, ball),
            [Baseline("crepe with none", static_trial, target_ratio)],
        )


def _simulate_in_pymunk(
    space: pymunk.Space, start: Point, target: Point, velocities: list[complex]
) -> float:
    """Return the min distance from `target` after `FUSE_STEPS`, over the launch `velocities`."""
    body = pymunk.Body(BALL.mass, pymunk.moment_for_circle(BALL.mass, 0, BALL.radius))
    shape = pymunk.Circle(body, BALL.radius)
    shape.friction = math.sqrt(BALL.material.friction)
    shape.elasticity = BALL.material.bounce
    space.add(body, shape)
    min_distance = math.inf
    for velocity in velocities:
        body.position = start
        body.velocity = velocity.real, velocity.imag
        body.angular_velocity = 0
        for _ in range(FUSE_STEPS):
            space.step(DT)
        min_distance = min(min_distance, math.dist(body.position, target))
    space.remove(body, shape)
    return min_distance


def measure_bank_shots() -> Iterator[Row]:
    """Time the cases that have no direct arc of the fuse's duration, solvable or not."""
    scene = _build_static_scene()
    space = build_static_space(_create_obstacles())
    fuse = FUSE_STEPS * DT
    crepe_seconds = []
    baseline_seconds = []
    for start, target in _create_cases(scene, 100, 20):
        if find_throw(scene, start, target, MAX_SPEED, fuse=fuse, within=1e-9):
            continue
        velocities = internals.get_bank_shot_velocities(
            scene, start, target, MAX_SPEED, BALL, FUSE_STEPS
        )
        search = partial(find_throw, scene, start, target, MAX_SPEED, BALL, 3, fuse)
        crepe_seconds.append(statistics.median(time_call(search) for _ in range(3)))
        simulate = partial(_simulate_in_pymunk, space, start, target, velocities)
        baseline_seconds.append(time_call(simulate))
    yield Row(
        "Bank shot, mean",
        "the same tries in pymunk",
        statistics.fmean(crepe_seconds),
        statistics.fmean(baseline_seconds),
        10,
    )
    yield Row("Bank shot, median", "a frame", statistics.median(crepe_seconds), DT, None)
    yield Row("Bank shot, worst", "a frame", max(crepe_seconds), DT, None)


def _measure_flying_arrows() -> Iterator[Row]:
    rng = random.Random(5)
    drag = 0.002
    launches = [
        ((rng.uniform(-250, 250), rng.uniform(32, 60)), (rng.uniform(-40, 40), rng.uniform(8, 30)))
        for _ in range(2000)
    ]

    def time_crepe() -> float:
        scene = _build_static_scene()
        for start, velocity in launches:
            shoot_arrow(scene, start, velocity, drag=drag)
        scene.step()
        return time_call(scene.step, 90)

    def time_pymunk() -> float:
        space = build_static_space(_create_obstacles())
        bodies = []
        for start, velocity in launches:
            body = pymunk.Body(0.025, 0.001)
            body.position = start
            body.velocity = velocity
            shaft = pymunk.Segment(body, (-0.7, 0), (0, 0), 0.01)
            shaft.filter = pymunk.ShapeFilter(group=1)
            space.add(body, shaft)
            bodies.append(body)

        def step() -> None:
            for body in bodies:
                vx, vy = body.velocity
                drag_factor = -0.025 * drag * math.hypot(vx, vy)
                body.angle = math.atan2(vy, vx)
                body.force = drag_factor * vx, drag_factor * vy
            space.step(DT)

        return time_call(step, 90)

    return compare_trials(
        "2,000 arrows in flight", time_crepe, [Baseline("steered pymunk bodies", time_pymunk, 5)]
    )


def _measure_stuck_arrows() -> Row:
    scene = crepe.Scene(gravity=(0, 0))
    rigidbody = crepe.Rigidbody(type=crepe.BodyType.KINEMATIC, spin=0.1)
    scene.spawn(rigidbody, crepe.CircleCollider(5, material=DIRT))
    scene.step()
    baseline_seconds = time_call(scene.step, 2000)
    for index in range(1000):
        shoot_arrow(scene, crepe.Vec2.polar(6, index), crepe.Vec2.polar(-50, index))
    scene.step(10)
    crepe_seconds = time_call(scene.step, 2000)
    return Row("Step with 1,000 stuck arrows", "with none", crepe_seconds, baseline_seconds, None)


def measure_arrows() -> Iterator[Row]:
    yield from _measure_flying_arrows()
    yield _measure_stuck_arrows()


BENCHMARKS = {"throws": measure_throws, "bank": measure_bank_shots, "arrows": measure_arrows}
