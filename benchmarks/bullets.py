"""Projectiles among 2,000 boards, half of them in free fall, and a hitscan shot through planks."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pymunk
from numpy.typing import NDArray

import crepe
from benchmarks.baselines import bullet_loops, pymunk_scenes
from benchmarks.baselines.bullet_loops import BOARD_SIZE, Box2DLoop, PymunkLoop
from benchmarks.harness import (
    Baseline,
    Row,
    compare_trials,
    create_subprocess_trial,
    get_resident_bytes,
    time_call,
)
from benchmarks.layouts import GRAVITY, Wall
from crepe.materials import WOOD
from crepe_adapters import Ammo, BulletHit, Health, ammo, fire, launch_bullets

AMMO = Ammo(
    speed=bullet_loops.SPEED,
    mass=bullet_loops.MASS,
    damage=bullet_loops.DAMAGE,
    drag=bullet_loops.DRAG,
    penetration=bullet_loops.PENETRATION,
)
BOARD_COUNT = 2000


class Workload(NamedTuple):
    boards: NDArray[np.float64]
    """Rows of (x, y, angle)."""
    bullets: NDArray[np.float64]
    """Rows of (x, y, vx, vy)."""


def _create_workload(bullet_count: int, hit_fraction: float) -> Workload:
    """Spread boards and bullets so that about `hit_fraction` of the bullets hit in each step."""
    rng = np.random.default_rng(6)
    mean_board_width = 2 * sum(BOARD_SIZE) / math.pi
    size = math.sqrt(BOARD_COUNT * mean_board_width * bullet_loops.SPEED / 60 / hit_fraction)
    boards = rng.uniform((0, 0, 0), (size, size, math.tau), (BOARD_COUNT, 3))
    angles = rng.uniform(0, math.tau, bullet_count)
    velocities = bullet_loops.SPEED * np.column_stack([np.cos(angles), np.sin(angles)])
    return Workload(boards, np.hstack([rng.uniform(0, size, (bullet_count, 2)), velocities]))


def _build_scene(workload: Workload) -> crepe.Scene:
    scene = crepe.Scene(gravity=GRAVITY)
    for index, (x, y, angle) in enumerate(workload.boards.tolist()):
        rigidbodies = [crepe.Rigidbody()] if index % 2 else []
        scene.spawn(
            crepe.BoxCollider(*BOARD_SIZE, material=WOOD),
            Health(1e9),
            *rigidbodies,
            at=(x, y),
            angle=angle,
        )
    scene.step()
    return scene


def _launch_workload(scene: crepe.Scene, workload: Workload) -> None:
    launch_bullets(scene, workload.bullets[:, :2], workload.bullets[:, 2:], AMMO)


def _time_crepe(workload: Workload, step_count: int) -> float:
    scene = _build_scene(workload)
    _launch_workload(scene, workload)
    return time_call(scene.step, step_count)


def _time_loop(
    loop_type: type[PymunkLoop | Box2DLoop], workload: Workload, step_count: int
) -> float:
    loop = loop_type(workload.boards.tolist(), [])
    loop.step()
    loop.bullets = workload.bullets.tolist()
    return time_call(loop.step, step_count)


def _measure_hit_fraction(workload: Workload, step_count: int) -> float:
    """Return crepe's hits per bullet per step. Raise RuntimeError if pymunk's count disagrees."""
    scene = _build_scene(workload)
    loop = PymunkLoop(workload.boards.tolist(), workload.bullets.tolist())
    hits: list[BulletHit] = []
    scene.on(BulletHit, hits.append)
    _launch_workload(scene, workload)
    scene.step(step_count)
    for _ in range(step_count):
        loop.step()
    if abs(len(hits) - loop.hit_count) > 0.1 * loop.hit_count:
        raise RuntimeError(
            f"the hit counts differ by over 10%: {len(hits)} in crepe, {loop.hit_count} in pymunk"
        )
    return len(hits) / step_count / len(workload.bullets)


def measure_bytes_per_bullet() -> float:
    workload = _create_workload(1_000_000, 0.005)
    scene = _build_scene(workload)
    initial_bytes = get_resident_bytes()
    _launch_workload(scene, workload)
    scene.step(3)
    return (get_resident_bytes() - initial_bytes) / len(workload.bullets)


def measure_projectiles() -> Iterator[Row]:
    for bullet_count, hit_fraction, step_count, pymunk_target, box2d_target in (
        (100_000, 0.005, 4, 15, 8),
        (100_000, 0.05, 4, 5, 2),
        (10, 0.005, 60, 1 / 1.5, None),
    ):
        workload = _create_workload(bullet_count, hit_fraction)
        name = f"{bullet_count:,} bullets"
        if bullet_count > 10:
            name += f", {_measure_hit_fraction(workload, step_count):.1%} hitting"
        pymunk_trial = partial(_time_loop, PymunkLoop, workload, step_count)
        box2d_trial = partial(_time_loop, Box2DLoop, workload, step_count)
        yield from compare_trials(
            name,
            partial(_time_crepe, workload, step_count),
            [
                Baseline("loop on pymunk", pymunk_trial, pymunk_target),
                Baseline("loop on Box2D 3", box2d_trial, box2d_target),
            ],
            round_count=3 if bullet_count > 10 else 9,
        )
    bytes_per_bullet = create_subprocess_trial("bullets", "measure_bytes_per_bullet()")()
    yield Row("Memory for a bullet", "budget", bytes_per_bullet, 200, 1, "bytes")


def measure_hitscan() -> Iterator[Row]:
    planks: list[Wall] = [(x, 0, 0.1, 2) for x in range(1, 7)]
    scene = crepe.Scene()
    space = pymunk_scenes.build_static_space(planks)
    query_filter = pymunk.ShapeFilter()
    for x, y, width, height in planks:
        scene.spawn(crepe.BoxCollider(width, height, material=WOOD), at=(x, y))

    def find_entries_and_exits() -> object:
        hits = sorted(
            space.segment_query((0, 0), (100, 1), 0, query_filter), key=lambda hit: hit.alpha
        )
        return [(hit, hit.shape.segment_query((100, 1), (0, 0))) for hit in hits]

    yield from compare_trials(
        "fire through six planks",
        partial(time_call, partial(fire, scene, (0, 0), (100, 1), ammo.RIFLE_556), 3000),
        [Baseline("pymunk by hand", partial(time_call, find_entries_and_exits, 3000), 1 / 1.5)],
    )


BENCHMARKS = {"bullets": measure_projectiles, "fire": measure_hitscan}
