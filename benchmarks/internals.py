"""The benchmarks' only access to non-public parts of crepe and its adapters.

Functions that serve timed code return bound methods, which adds no call overhead.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

import crepe
from benchmarks.layouts import Point
from crepe.capture import open_offscreen_renderer
from crepe.core.context import get_context
from crepe.graphics.batch_builder import BatchBuilder
from crepe.graphics.render_list import get_render_list

if TYPE_CHECKING:
    from crepe_adapters import Ball
    from crepe_adapters.tactics import Battlefield

type Size = tuple[int, int]


class FrameFunctions(NamedTuple):
    build_batches: Callable[[], object]
    """Builds a frame's instance arrays, with no OpenGL calls."""
    draw: Callable[[], object]
    """Draws a frame, and waits for OpenGL to finish."""


@contextlib.contextmanager
def open_renderer(scene: crepe.Scene, size: Size) -> Iterator[FrameFunctions]:
    """Open an offscreen renderer whose `draw` also builds the batches."""
    with open_offscreen_renderer(scene, size) as screen:
        yield FrameFunctions(screen.skip_frame, screen.draw_frame)


@contextlib.contextmanager
def open_two_phase_renderer(scene: crepe.Scene, size: Size) -> Iterator[FrameFunctions]:
    """Open an offscreen renderer whose `draw` only submits the last result of `build_batches`."""
    with open_offscreen_renderer(scene, size) as screen:
        build_frame = screen.renderer.batch_builder.build_frame
        last_frame = build_frame(size)

        def build_batches() -> None:
            nonlocal last_frame
            last_frame = build_frame(size)

        screen.renderer.batch_builder.build_frame = lambda *_: last_frame  # type: ignore[method-assign]
        yield FrameFunctions(build_batches, screen.draw_frame)


def create_batch_function(scene: crepe.Scene) -> Callable[[Size], object]:
    """Return a function that builds the instance arrays for a window size, without OpenGL."""
    return BatchBuilder(get_context(scene)).build_frame


def get_render_list_updater(scene: crepe.Scene) -> Callable[[], object]:
    """Return the function that applies the pending changes of drawables to the render list."""
    return get_render_list(get_context(scene)).flush_changes


def get_convex_shape(collider: crepe.Collider) -> tuple[list[Point], float]:
    """Return the local vertices and the rounding radius of a convex `collider`."""
    (convex_part,) = collider.geometry.parts
    return [(vertex.real, vertex.imag) for vertex in convex_part.points], convex_part.radius


def get_visibility_cache_clearer(field: Battlefield) -> Callable[[], object]:
    """Return the function that discards the cached fields of view of `field`."""
    return field.grid.view_cache.clear


def get_transparency_grid(field: Battlefield) -> NDArray[np.bool_]:
    """Return the [row, column] array that is True where a tile does not block sight."""
    return field.grid.transparent


def get_bank_shot_velocities(
    scene: crepe.Scene, start: Point, target: Point, max_speed: float, ball: Ball, fuse_steps: int
) -> list[complex]:
    """Return the launch velocities that `find_throw` simulates for a fuse and up to 3 bounces."""
    # Not at module level, even as lazy imports: Scene() would load them in every benchmark.
    from crepe_adapters.aiming import trajectory_search
    from crepe_adapters.aiming.kernels.layout import BANK_SHOT_LOG

    log = np.empty(trajectory_search.BANK_TRIES, BANK_SHOT_LOG)
    search = complex(*start), math.nan, (complex(*target), 0j, 0j, 0.0, 0.0), max_speed
    trajectory_search.find_bank_shot(scene, search, ball, None, fuse_steps, (3, True, 0.25), log)
    velocities: list[complex] = log["velocity"][1 : log["count"][0] + 1].tolist()
    return velocities
