"""The battle benchmark's layout and per-frame commands, which crepe and the baselines share."""

import math
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.harness import time_call
from benchmarks.layouts import Layout, Point

VIEW_HEIGHT = 90
BULLET_COUNT = 10_000
BULLET_SPEED = 25.0
SPARKS_PER_BLAST = 1000
SPARK_LIFETIME = 2.0
SPARK_SPEED_RANGE = (2.0, 12.0)
BLAST_RADIUS = 4.0
BLAST_IMPULSE = 60.0
BLAST_DAMAGE = 50.0
WARM_UP_FRAMES = 130
TIMED_FRAMES = 300

_STACK_XS = [(index - 49.5) * 1.5 for index in range(100)]
_FLOOR_YS = (0, 8, 16, 24)
LAYOUT = Layout(
    [(0, -0.5, 1000, 1)] + [(x, y - 0.1, 1.2, 0.2) for x in _STACK_XS for y in _FLOOR_YS[1:]],
    0.5,
    [(x, y + 0.25 + 0.5 * row) for x in _STACK_XS for y in _FLOOR_YS for row in range(5)],
)
"""400 stacks of five crates, on the ground and on three levels of ledges."""
_ENEMY_POSITIONS = [(x, 28.0) for x in _STACK_XS[2::5]]


class FrameCommands(NamedTuple):
    shots: list[tuple[float, float, float, float]]
    """The (x, y, vx, vy) of each bullet to launch."""
    blast_position: Point | None
    throw: tuple[Point, Point] | None
    """The start and target of a throw to search for."""


def _iter_commands(get_bullet_count: Callable[[], int]) -> Iterator[FrameCommands]:
    """Yield each frame's commands.

    Shots refill the scene to `BULLET_COUNT`, and each enemy aims once a second.
    """
    shot_rng = random.Random(11)
    target_rng = random.Random(12)
    for frame_index in range(WARM_UP_FRAMES + TIMED_FRAMES):
        shots = []
        for _ in range(min(BULLET_COUNT - get_bullet_count(), 100)):
            angle = shot_rng.uniform(1.0, math.pi - 1.0)
            velocity = BULLET_SPEED * math.cos(angle), BULLET_SPEED * math.sin(angle)
            shots.append((shot_rng.uniform(-40, 40), 40.0, *velocity))
        blast_position = target_rng.choice(_STACK_XS) + 0.75, target_rng.choice(_FLOOR_YS) + 3.0
        start = _ENEMY_POSITIONS[frame_index // 3 % len(_ENEMY_POSITIONS)]
        target = start[0] + target_rng.uniform(-30, 30), target_rng.choice(_FLOOR_YS[2:]) + 3.5
        yield FrameCommands(
            shots,
            None if frame_index % 12 else blast_position,
            None if frame_index % 3 else (start, target),
        )


def run_scenario(
    get_bullet_count: Callable[[], int],
    update_frame: Callable[[FrameCommands], object],
    draw_frame: Callable[[], object],
) -> list[list[float]]:
    """Return [seconds in `update_frame`, seconds in `draw_frame`, bullet count] for each frame."""
    draw_frame()
    return [
        [time_call(lambda: update_frame(commands)), time_call(draw_frame), get_bullet_count()]  # noqa: B023
        for commands in _iter_commands(get_bullet_count)
    ]
