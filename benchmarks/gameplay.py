"""Particles, animated sprites, a large Tiled map and steering agents."""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pymunk

import crepe
from benchmarks import internals, layouts
from benchmarks.harness import (
    Baseline,
    Row,
    compare_trials,
    create_arcade_trial,
    create_subprocess_trial,
    get_resident_bytes,
    time_call,
)
from benchmarks.layouts import DT, WINDOW_SIZE


def _time_particles() -> float:
    """Time the motion, ageing and fading of particles, up to the update of the render list."""
    scene = crepe.Scene()
    crepe.Particles(life=10, cap=50_000).burst(scene, (0, 0), 50_000)
    update_render_list = internals.get_render_list_updater(scene)
    return time_call(lambda: (scene.step(), update_render_list()), 100)  # type: ignore[func-returns-value]


def measure_particles() -> Iterator[Row]:
    baseline = Baseline("Arcade", create_arcade_trial("time_particles()"), 50)
    yield from compare_trials("50,000 particles", _time_particles, [baseline], round_count=3)


def _time_animation() -> float:
    scene = crepe.Scene()
    clip = crepe.Clip([layouts.create_crate_image().rotate(20 * index) for index in range(4)])
    scene.spawn(crepe.Camera(30), at=(0, 14))
    for position in layouts.create_separated_boxes(5000).positions:
        scene.spawn(crepe.Animator({"spin": clip}, 0.3), at=position)
    build_batches = internals.create_batch_function(scene)
    build_batches(WINDOW_SIZE)
    return time_call(lambda: (scene.advance(DT), build_batches(WINDOW_SIZE)), 120)  # type: ignore[func-returns-value]


def measure_animation() -> Iterator[Row]:
    baseline = Baseline("Arcade", create_arcade_trial("time_animation()"), 5)
    yield from compare_trials("5,000 animated sprites", _time_animation, [baseline], round_count=3)


def measure_map_load(path: str, measure_memory: bool) -> float:
    """Return the megabytes that loading takes if `measure_memory`, and otherwise the seconds."""
    scene = crepe.Scene()
    initial_bytes = get_resident_bytes()
    start = time.perf_counter()
    crepe.load_tiled(scene, path, solid=["rock"])
    scene.step()
    if measure_memory:
        return (get_resident_bytes() - initial_bytes) / 1e6
    return time.perf_counter() - start


def measure_tiled_map() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        path = str(layouts.write_tiled_map(Path(directory)))
        for name, unit in (("Loading a 500 x 500 map", "s"), ("Its memory", "MB")):
            expression = f"measure_map_load({path!r}, {unit != 's'})"
            yield from compare_trials(
                name,
                create_subprocess_trial("gameplay", expression),
                [Baseline("Arcade", create_arcade_trial(expression), 5)],
                round_count=1,
                unit=unit,
            )


def measure_steering() -> Iterator[Row]:
    """Time circles that each steer to arrive at a random goal, including the physics step."""
    rng = random.Random(10)
    max_speed = 4.0
    max_acceleration = 12.0
    endpoints = [
        [(rng.uniform(0, 200), rng.uniform(0, 200)) for _ in range(2)] for _ in range(2000)
    ]

    def time_crepe() -> float:
        scene = crepe.Scene(gravity=(0, 0))
        for start, goal in endpoints:
            agent = crepe.Steering(max_speed, max_acceleration)
            scene.spawn(crepe.CircleCollider(0.25), agent, at=start)
            agent.arrive(goal)
        scene.step()
        return time_call(scene.step, 120)

    def time_pymunk() -> float:
        space = pymunk.Space()
        agents = []
        for start, goal in endpoints:
            body = pymunk.Body(1, math.inf)
            body.position = start
            space.add(body, pymunk.Circle(body, 0.25))
            agents.append((body, *goal))

        def step() -> None:
            for body, goal_x, goal_y in agents:
                x, y = body.position
                vx, vy = body.velocity
                distance = math.hypot(goal_x - x, goal_y - y) or 1.0
                scale = min(max_speed, math.sqrt(2 * max_acceleration * distance)) / distance
                dvx, dvy = (goal_x - x) * scale - vx, (goal_y - y) * scale - vy
                fraction = min(max_acceleration * DT / (math.hypot(dvx, dvy) or 1.0), 1.0)
                body.velocity = vx + dvx * fraction, vy + dvy * fraction
            space.step(DT)

        step()
        return time_call(step, 120)

    yield from compare_trials(
        "2,000 steering agents", time_crepe, [Baseline("loop on pymunk", time_pymunk, 10)]
    )


BENCHMARKS = {
    "particles": measure_particles,
    "animated": measure_animation,
    "tiled": measure_tiled_map,
    "steering": measure_steering,
}
