"""The step time of the scenes that need substeps, against pymunk's fastest passing settings."""

import functools
import itertools
import time
from collections.abc import Callable, Iterator
from random import Random

from benchmarks.harness import Baseline, Row, compare_trials
from benchmarks.quality.crepe_backend import CrepeWorld
from benchmarks.quality.pymunk_backend import PymunkWorld, SolverSettings
from benchmarks.quality.scenes import SCENES
from benchmarks.quality.world import World

SCENE_NAMES = ("column", "high_gravity_column", "mass_ratio", "loaded_bridge", "chain")
SEED_COUNT = 8
CANDIDATE_SETTINGS = [
    SolverSettings(substep_count, iterations, use_simd=True)
    for substep_count, iterations in itertools.product((1, 2, 3, 4, 6, 8, 12), (5, 10, 20, 40, 100))
]


class _PassCriteriaError(Exception):
    """A variation of the scene has failed its pass criteria."""


def _measure_step_time(scene_name: str, create_world: Callable[[float], World]) -> float:
    """Return the mean seconds per step over all variations of the scene."""
    durations: list[float] = []

    def create_timed_world(gravity: float) -> World:
        world = create_world(gravity)
        step = world.step

        def timed_step() -> None:
            start = time.perf_counter()
            step()
            durations.append(time.perf_counter() - start)

        world.step = timed_step  # type: ignore[method-assign]
        return world

    for seed in range(SEED_COUNT):
        if not SCENES[scene_name](create_timed_world, Random(f"{scene_name} {seed}")).passed:
            raise _PassCriteriaError(f"{scene_name} fails with seed {seed}")
    return sum(durations) / len(durations)


def _measure_pymunk(scene_name: str, settings: SolverSettings) -> float:
    return _measure_step_time(scene_name, functools.partial(PymunkWorld, settings=settings))


def _find_fastest_settings(scene_name: str) -> SolverSettings | None:
    step_times = {}
    for settings in CANDIDATE_SETTINGS:
        try:
            step_times[settings] = _measure_pymunk(scene_name, settings)
        except _PassCriteriaError:
            continue
    return min(step_times, key=step_times.__getitem__, default=None)


def compare_step_times() -> Iterator[Row]:
    """A scene that pymunk fails at every one of `CANDIDATE_SETTINGS` has no row."""
    for scene_name in SCENE_NAMES:
        if settings := _find_fastest_settings(scene_name):
            baseline = f"pymunk, {settings.substep_count} x {settings.iterations}"
            yield from compare_trials(
                f"Sound step, {scene_name.replace('_', ' ')}",
                functools.partial(_measure_step_time, scene_name, CrepeWorld),
                [Baseline(baseline, functools.partial(_measure_pymunk, scene_name, settings), 1)],
            )
