"""Spatial hash that selects the dynamic bodies that need CCD against other dynamic bodies.

The input is each body's translation in the coming step. Only relative motion matters: bodies that
fall together need no CCD. So each body adds its translation to the bounds of the cells that it
sweeps, and gets `needs_dynamic_ccd` only if one of those cells has a translation that differs
enough from its own. Hash collisions can only add candidates.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import length
from crepe.physics.kernels.accessors import (
    get_body,
    get_convex_proxy,
    get_shape,
    get_step_translation,
    is_dynamic,
)
from crepe.physics.kernels.chipmunk_layout import VECTOR
from crepe.physics.kernels.layout import BODY
from crepe.table import record

_RESTITUTION_TRAVEL_FRACTION = 0.03
_MAX_CELL_SPAN = 6  # a body that sweeps more cells along an axis is compared with every other
_EMPTY_BOUNDS = complex(math.inf, math.inf), complex(-math.inf, -math.inf)
_BOUNDS = record(low=VECTOR, high=VECTOR)


@helper
def get_safe_travel(min_extent: float, restitution: float) -> float:
    """Return a shape's contribution to the relative translation per step that needs no CCD.

    Within the sum of two inscribed radii, neither centre passes the other. With `restitution` the
    limit is far lower, because the direction of a bounce depends on the point of first contact.
    """
    return min_extent * _RESTITUTION_TRAVEL_FRACTION if restitution else min_extent


@helper
def _get_body_safe_travel(world: Record, body_state: Record, body: Record) -> float:
    restitution = get_shape(body.first_shape).restitution if world.any_shape_restitution else 0.0
    return get_safe_travel(body_state.min_extent, restitution)


@helper
def _get_union(low: complex, high: complex, point: complex) -> tuple[complex, complex]:
    return (
        complex(min(low.real, point.real), min(low.imag, point.imag)),
        complex(max(high.real, point.real), max(high.imag, point.imag)),
    )


@helper
def reset_translation_bounds(world: Record) -> None:
    world.min_translation, world.max_translation = _EMPTY_BOUNDS
    world.min_safe_travel = math.inf


@helper
def extend_translation_bounds(world: Record, body_state: Record) -> None:
    """Include a dynamic body's translation. Call it for each before `mark_ccd_candidates`."""
    body = get_body(body_state.body)
    body_state.needs_dynamic_ccd = False
    if body.first_shape:
        world.min_translation, world.max_translation = _get_union(
            world.min_translation, world.max_translation, get_step_translation(body, world.dt)
        )
        safe_travel = _get_body_safe_travel(world, body_state, body)
        world.min_safe_travel = min(world.min_safe_travel, safe_travel)


@helper
def _extend_bounds(bounds: Record, translation: complex) -> None:
    bounds.low, bounds.high = _get_union(bounds.low, bounds.high, translation)


@helper
def _get_max_squared_distance(bounds: Record, translation: complex) -> float:
    """Return the squared distance from `translation` to the farthest point of `bounds`."""
    x = max(bounds.high.real - translation.real, translation.real - bounds.low.real, 0.0)
    y = max(bounds.high.imag - translation.imag, translation.imag - bounds.low.imag, 0.0)
    return float(x * x + y * y)


@helper
def _get_cell_range(
    centre: float, translation: float, radius: float, cells_per_metre: float
) -> tuple[int, int]:
    """Return the half-open range of cells that a circle sweeps along one axis."""
    low = centre + min(translation, 0.0) - radius
    high = centre + max(translation, 0.0) + radius
    return math.floor(low * cells_per_metre), math.floor(high * cells_per_metre) + 1


@helper
def mark_ccd_candidates(world: Record, body_count: int) -> None:
    """Set `needs_dynamic_ccd` on at least one body of each pair that could tunnel."""
    min_safe_travel = world.min_safe_travel
    if not length(world.max_translation - world.min_translation) > 2.0 * min_safe_travel:
        return
    dynamic_rows = np.empty(body_count, np.int64)
    dynamic_count = 0
    total_size = 0.0
    for index in range(1, body_count):
        body_state = row(BODY, world.bodies, index)
        body = get_body(body_state.body)
        if body_state.body and is_dynamic(body) and body.first_shape:
            translation = get_step_translation(body, world.dt)
            diameter = 2.0 * max(body_state.max_extent, body_state.min_extent)
            total_size += diameter + abs(translation.real) + abs(translation.imag)
            dynamic_rows[dynamic_count] = index
            dynamic_count += 1
    cells_per_metre = dynamic_count / total_size
    cell_count = 1 << int(math.log2(dynamic_count) + 2)
    # Two rows follow the cells: the bounds of all bodies, and of those that sweep too many cells.
    cells: NDArray[Any] = np.empty(cell_count + 2, _BOUNDS)
    for bounds in cells:
        bounds.low, bounds.high = _EMPTY_BOUNDS
    all_index, large_index = cell_count, cell_count + 1
    cells[all_index].low, cells[all_index].high = world.min_translation, world.max_translation
    for is_query_pass in (False, True):
        for index in dynamic_rows[:dynamic_count]:
            body_state = row(BODY, world.bodies, index)
            body = get_body(body_state.body)
            translation = get_step_translation(body, world.dt)
            safe_travel = _get_body_safe_travel(world, body_state, body)
            if is_query_pass and length(translation) <= safe_travel:
                continue  # the other body of a pair is then the candidate
            radius = body_state.max_extent + get_convex_proxy(body.first_shape, False).radius
            centre = body.centre
            left, right = _get_cell_range(centre.real, translation.real, radius, cells_per_metre)
            bottom, top = _get_cell_range(centre.imag, translation.imag, radius, cells_per_metre)
            is_large = max(right - left, top - bottom) > _MAX_CELL_SPAN
            bounds = cells[all_index if is_large else large_index]
            max_squared = _get_max_squared_distance(bounds, translation)
            if is_large:
                _extend_bounds(cells[large_index], translation)
            for x in range(left, left if is_large else right):
                for y in range(bottom, top):
                    bounds = cells[(x * 73856093 ^ y * 19349663) & (cell_count - 1)]
                    if is_query_pass:
                        squared = _get_max_squared_distance(bounds, translation)
                        max_squared = max(max_squared, squared)
                    else:
                        _extend_bounds(bounds, translation)
            body_state.needs_dynamic_ccd = (
                is_query_pass and max_squared > (safe_travel + min_safe_travel) ** 2
            )
