"""Ray casting with interval merging: the solid intervals along a ray.

The inputs are a ray and a query filter; the world's query result buffer is overwritten. The
intervals are sorted by entry distance, and those of one object and material are merged where they
touch. A ray that is tangent to one shape is outside it, but a ray along the seam between two
touching shapes is inside the stronger.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    QUERY_RESULT,
    SHAPE,
    Filter,
    IgnoredObject,
    Record,
    append_ray_hits,
    dot,
    get_convex_proxy,
    get_extent,
    helper,
    intersect_line,
    is_shape_ignored,
    row,
)
from crepe_adapters.projectiles.kernels.layout import INTERVAL

SURFACE_TOLERANCE = 1e-7
"""In metres. Surfaces that are closer than this are touching."""
_SEAM_MARGIN = 10 * SURFACE_TOLERANCE
_ORIGIN_OFFSET = 1e-5  # metres behind the origin, to find a shape that touches the ray only there

# The side of the ray on which a tangent shape lies.
_LEFT = 1
_RIGHT = -1
_NOT_TANGENT = 0


class Ray(NamedTuple):
    origin: complex
    direction: complex
    """A unit vector."""


@helper
def _get_world_proxy(world: Record, shape_index: int) -> Any:
    return get_convex_proxy(row(SHAPE, world.shapes, shape_index).shape, True)


@helper
def _get_tangent_side(world: Record, shape_index: int, ray: Ray) -> int:
    """Return `_LEFT` or `_RIGHT` for a shape that only touches `ray`, or else `_NOT_TANGENT`."""
    left_normal = 1j * ray.direction
    convex_proxy = _get_world_proxy(world, shape_index)
    if get_extent(convex_proxy, -left_normal) + dot(left_normal, ray.origin) < SURFACE_TOLERANCE:
        return _LEFT
    if get_extent(convex_proxy, left_normal) - dot(left_normal, ray.origin) < SURFACE_TOLERANCE:
        return _RIGHT
    return _NOT_TANGENT


@helper
def _compute_exposed_normal(
    world: Record, interval: Record, ray: Ray, result_count: int, is_exit: bool
) -> complex:
    """Return the normal at one end of `interval`: at a vertex, of the edge that no shape covers."""
    distance = interval.exit_distance if is_exit else interval.entry_distance
    is_left_covered = is_right_covered = False
    for index in range(result_count):
        result = row(QUERY_RESULT, world.query_results, index)
        side = result.ray
        if side and result.near - _SEAM_MARGIN <= distance <= result.far + _SEAM_MARGIN:
            is_left_covered = is_left_covered or side == _LEFT
            is_right_covered = is_right_covered or side == _RIGHT
    if is_left_covered != is_right_covered:
        # Cast a parallel ray on the uncovered side.
        offset = -_SEAM_MARGIN if is_left_covered else _SEAM_MARGIN
        entry_distance, exit_distance, entry_normal, exit_normal = intersect_line(
            _get_world_proxy(world, interval.shape_index),
            ray.origin + 1j * ray.direction * offset,
            ray.direction,
            0.0,
        )
        if entry_distance <= exit_distance:
            return exit_normal if is_exit else entry_normal
    if is_left_covered and is_right_covered:
        return ray.direction if is_exit else -ray.direction
    return complex(interval.exit_normal if is_exit else interval.entry_normal)


@helper
def _insert_interval(
    world: Record,
    intervals: NDArray[Any],
    count: int,
    result: Record,
    entry_distance: float,
    exit_distance: float,
) -> int:
    """Insert an interval of the shape of `result` in sorted order, and return the new `count`."""
    clamped_entry = max(entry_distance, 0.0)
    if exit_distance - clamped_entry < SURFACE_TOLERANCE or count == len(intervals):
        return count
    sort_key = clamped_entry, result.shape_index
    index = count
    while index:
        previous = intervals[index - 1]
        if not (previous.entry_distance, previous.shape_index) > sort_key:
            break
        intervals[index] = previous
        index -= 1
    interval = intervals[index]
    interval.shape_index = result.shape_index
    interval.entry_distance = clamped_entry
    interval.exit_distance = exit_distance
    interval.entry_normal = result.normal
    interval.exit_normal = result.far_normal
    interval.strength = row(SHAPE, world.shapes, result.shape_index).strength
    interval.hit_index = -1
    return count + 1


@helper
def _merge_intervals(world: Record, intervals: NDArray[Any], count: int) -> int:
    """Merge, in place, touching intervals of one object and material. Return the new `count`."""
    merged_count = 0
    for index in range(count):
        interval = intervals[index]
        shape_record = row(SHAPE, world.shapes, interval.shape_index)
        for earlier in intervals[:merged_count]:
            earlier_record = row(SHAPE, world.shapes, earlier.shape_index)
            if (
                earlier_record.transform == shape_record.transform
                and earlier_record.material == shape_record.material
                and interval.entry_distance <= earlier.exit_distance + SURFACE_TOLERANCE
            ):
                if interval.exit_distance > earlier.exit_distance:
                    earlier.exit_distance = interval.exit_distance
                    earlier.exit_normal = interval.exit_normal
                break
        else:
            intervals[merged_count] = interval
            merged_count += 1
    return merged_count


@helper
def find_solid_intervals(
    world: Record,
    query_filter: Filter,
    ignored_instigator: IgnoredObject,
    ray: Ray,
    max_distance: float,
) -> NDArray[Any]:
    """Return the INTERVAL rows that start within `max_distance` metres along `ray`."""
    start = ray.origin - ray.direction * _ORIGIN_OFFSET
    end = ray.origin + ray.direction * max_distance
    result_count = append_ray_hits(world, 0, start, end, 0.0, query_filter, True, 0)
    intervals = np.empty(2 * result_count, INTERVAL)
    count = 0
    has_tangent_shape = False
    for index in range(result_count):
        result = row(QUERY_RESULT, world.query_results, index)
        result.near -= _ORIGIN_OFFSET
        result.far -= _ORIGIN_OFFSET
        starts_inside = result.near < -1e-6
        if not is_shape_ignored(world, result.shape_index, ignored_instigator, starts_inside):
            side = _get_tangent_side(world, result.shape_index, ray)
            result.ray = side  # there is only one ray, so its index field can store the side
            if side == _NOT_TANGENT:
                count = _insert_interval(world, intervals, count, result, result.near, result.far)
            else:
                has_tangent_shape = True

    # A seam is where a shape that is tangent on the left overlaps one that is tangent on the right.
    for pair_index in range(result_count * result_count if has_tangent_shape else 0):
        left = row(QUERY_RESULT, world.query_results, pair_index // result_count)
        right = row(QUERY_RESULT, world.query_results, pair_index % result_count)
        if left.ray == _LEFT and right.ray == _RIGHT:
            left_strength = row(SHAPE, world.shapes, left.shape_index).strength
            right_strength = row(SHAPE, world.shapes, right.shape_index).strength
            stronger = right if left_strength < right_strength else left
            seam_start = max(left.near, right.near)
            seam_end = min(left.far, right.far)
            count = _insert_interval(world, intervals, count, stronger, seam_start, seam_end)

    for interval in intervals[: count if has_tangent_shape else 0]:
        if _get_tangent_side(world, interval.shape_index, ray) == _NOT_TANGENT:
            interval.entry_normal = _compute_exposed_normal(
                world, interval, ray, result_count, False
            )
            interval.exit_normal = _compute_exposed_normal(world, interval, ray, result_count, True)
    return intervals[: _merge_intervals(world, intervals, count)]
