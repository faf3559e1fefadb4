"""Runs the variations of scenes on an engine, and compares crepe with Box2D."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from random import Random

from benchmarks.harness import Row
from benchmarks.quality.crepe_backend import CrepeWorld
from benchmarks.quality.pymunk_backend import PymunkWorld
from benchmarks.quality.result import Result
from benchmarks.quality.scenes import SCENES
from benchmarks.quality.step_time import compare_step_times
from benchmarks.quality.world import World, WorldFactory

SEED_COUNT = 8

type Results = dict[tuple[str, int], Result]
"""By scene name and seed."""


def _create_box2d_world(gravity: float) -> World:
    from benchmarks.quality.box2d_backend import Box2DWorld  # pyb2d3 is optional

    return Box2DWorld(gravity)


ENGINES: dict[str, WorldFactory] = {
    "crepe": CrepeWorld,
    "box2d": _create_box2d_world,
    "pymunk": PymunkWorld,
}


def run_variation(scene_name: str, engine: str, seed: int) -> Result:
    with ExitStack() as stack:
        return SCENES[scene_name](
            lambda gravity: stack.enter_context(closing(ENGINES[engine](gravity))),
            Random(f"{scene_name} {seed}"),
        )


def run_scenes(scene_names: Iterable[str], engine: str, seed_count: int = SEED_COUNT) -> Results:
    return {
        (name, seed): run_variation(name, engine, seed)
        for name in scene_names
        for seed in range(seed_count)
    }


def compare_with_box2d() -> Iterator[Row]:
    """The row's ratio is the fraction of the variations passed by Box2D that crepe passes."""
    variations = [key for key, result in run_scenes(SCENES, "box2d").items() if result.passed]
    pass_count = sum(run_variation(name, "crepe", seed).passed for name, seed in variations)
    name = f"Quality, {len(variations)} scene variations that Box2D passes"
    yield Row(name, "Box2D 3", len(variations) / max(pass_count, 1), 1, 1, "runs per pass")


BENCHMARKS = {"quality": compare_with_box2d, "substeps": compare_step_times}
