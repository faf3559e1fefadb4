"""Continuous ray cast for point projectiles, which move after the physics step.

The inputs are a segment, and each body's poses before and after the step that has just run. Each
shape is tested in its own moving frame, so that no fast shape can tunnel through the point. Every
body either has swept AABBs, or moved by at most `world.last_max_travel`.
"""

import math

from crepe.core.kernels.layout import TRANSFORM
from crepe.core.kernels.poses import is_in_subtree
from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import cross, length, rotation, unit
from crepe.physics.kernels.accessors import (
    get_body,
    get_body_state,
    get_convex_proxy,
    get_elevation_range,
    get_prism_entry_fraction,
    get_shape,
    get_shape_body,
    get_tree_roots,
    intersects_swept_box,
    is_dynamic,
    traverse_tree,
    wake_body,
)
from crepe.physics.kernels.ccd import DYNAMIC_TREE, FAST_BODY_DISTANCE, SWEPT_LIST
from crepe.physics.kernels.convex_distance import DISTANCE_EPSILON, intersect_line
from crepe.physics.kernels.layout import SHAPE, SWEPT_AABB
from crepe.physics.kernels.spatial_queries import Filter, get_filtered_shape_index

type IgnoredObject = tuple[int, bool]
"""`serial, ignores_entry`: an object's serial number or 0, and whether to ignore hits from outside.

A segment that starts inside that object always ignores it.
"""

_MIN_SORTED_LENGTH = 10.0  # metres: for a shorter segment, an unsorted traversal is faster


@helper
def _get_last_motion(world: Record, body_state: Record) -> tuple[complex, float]:
    """Return the translation of the body's origin in the last step, and its rotation's travel."""
    pose = row(TRANSFORM, world.transforms, body_state.transform)
    angle = min(abs(pose.angle - pose.last_angle), 2.0)
    radius = body_state.max_extent + length(get_body(body_state.body).local_centre)
    return pose.position - pose.last_position, angle * radius


@helper
def get_last_swept_aabb(world: Record, shape: int) -> tuple[complex, complex]:
    """Return the lower and upper bounds of an AABB that contained `shape` during the last step."""
    aabb, body_state = get_shape(shape), get_body_state(world, shape)
    if not body_state.body:
        return aabb.low, aabb.high
    translation, rotation_travel = _get_last_motion(world, body_state)
    padding = complex(
        max(translation.real, 0.0) + rotation_travel, max(translation.imag, 0.0) + rotation_travel
    )
    return aabb.low - padding, aabb.high + padding - translation


@helper
def record_last_motion(world: Record, body_state: Record) -> None:
    """After a step, add swept AABBs for a fast body, or extend `last_max_travel` for a slow one."""
    translation, rotation_travel = _get_last_motion(world, body_state)
    travel = abs(translation.real) + abs(translation.imag) + rotation_travel
    if travel <= FAST_BODY_DISTANCE:
        world.last_max_travel = max(world.last_max_travel, travel)
        return
    shape = get_body(body_state.body).first_shape
    while shape:
        if get_body_state(world, shape).body:
            swept = row(SWEPT_AABB, world.swept_aabbs, world.swept_aabb_count)
            swept.shape = shape
            swept.low, swept.high = get_last_swept_aabb(world, shape)
            world.swept_aabb_count += 1
        shape = get_shape(shape).next_shape


@helper
def _get_last_displacement(world: Record, shape: int, point: complex) -> complex:
    """Return the last step's displacement of the shape's body at `point`.

    A `point` outside the body's bounding circle is clamped to that circle.
    """
    body_state = get_body_state(world, shape)
    if not body_state.body:
        return 0j
    pose = row(TRANSFORM, world.transforms, body_state.transform)
    translation = pose.position - pose.last_position
    step_rotation = rotation(pose.angle - pose.last_angle)
    centre_offset = (get_shape_body(shape).centre - pose.position) * step_rotation.conjugate()
    arm = point - pose.last_position - centre_offset
    radius = body_state.max_extent + get_convex_proxy(shape, True).radius
    arm = unit(arm) * radius if length(arm) > radius else arm
    return complex(translation + (centre_offset + arm) * (step_rotation - 1.0))


@helper
def is_shape_ignored(
    world: Record, shape_index: int, ignored: IgnoredObject, is_inside: bool
) -> bool:
    """Return whether `ignored` applies to a shape. `is_inside`: the segment starts inside it."""
    serial, ignores_entry = ignored
    transform = row(SHAPE, world.shapes, shape_index).transform
    return bool(
        serial
        and (ignores_entry or is_inside)
        and is_in_subtree(world.transforms, transform, serial)
    )


@helper
def first_hit(
    world: Record,
    query_filter: Filter,
    ignored: IgnoredObject,
    start: complex,
    end: complex,
    step_fraction: float,
    elevations: tuple[float, float] = (math.nan, math.nan),
) -> tuple[int, complex, float, float]:
    """Cast a point from `start` to `end` (world frame) over the last `step_fraction` of the step.

    The step is the one that has just run; with a `step_fraction` of 0, every shape is stationary.
    Only shapes that pass `query_filter` and are not `ignored` are tested. `elevations` are those at
    `start` and `end`, if the point has any. Return the first shape hit or 0, `start` as carried
    along by that shape, and the entry and exit distances from there, in metres.
    """
    hit_shape, hit_start, hit_near, hit_far = 0, start, 0.0, 0.0
    hit_fraction = 1.0
    start_elevation, _ = elevations
    roots = get_tree_roots(world)
    translation = end - start
    sort_direction = unit(translation) if length(translation) > _MIN_SORTED_LENGTH else 0j
    for source in range(SWEPT_LIST + 1 if step_fraction else SWEPT_LIST):
        node = roots[source] if source < SWEPT_LIST else 0
        index = 0
        margin = world.last_max_travel * step_fraction * (source == DYNAMIC_TREE)
        half_size = (2 * DISTANCE_EPSILON + margin) * (1 + 1j)
        while node or (source == SWEPT_LIST and index < world.swept_aabb_count):
            if node:
                shape, node = traverse_tree(
                    node, start, translation * hit_fraction, half_size, sort_direction
                )
            else:
                swept = row(SWEPT_AABB, world.swept_aabbs, index)
                index += 1
                shape = swept.shape * intersects_swept_box(
                    swept.low, swept.high, start, translation, half_size
                )
            shape_index = get_filtered_shape_index(world, shape, query_filter)
            if not shape_index:
                continue
            displacement = 0j
            if step_fraction:
                displacement = _get_last_displacement(world, shape, start) * step_fraction
            carried_start = start + displacement
            if carried_start == end:  # it moves with the shape, to within rounding error
                continue
            distance = length(translation - displacement)
            near, far, _, _ = intersect_line(
                get_convex_proxy(shape, True), carried_start, unit(translation - displacement), 0.0
            )
            if near <= far and not math.isnan(start_elevation):
                planar_fraction = max(near, 0.0) / distance
                entry_fraction = get_prism_entry_fraction(
                    get_elevation_range(world, shape), elevations, planar_fraction, far / distance
                )
                near = near if entry_fraction == planar_fraction else entry_fraction * distance
            if (
                near > far
                or far <= DISTANCE_EPSILON
                or not max(near, 0.0) < hit_fraction * distance
            ):
                continue
            is_inside = near < -1e-6
            if is_shape_ignored(world, shape_index, ignored, is_inside):
                continue
            # A partial rotation is approximated, so a point may seem inside what it has just left.
            if is_inside and displacement != 0j and step_fraction < 1.0:
                continue
            hit_shape, hit_start, hit_near, hit_far = shape, carried_start, max(near, 0.0), far
            hit_fraction = hit_near / distance
    return hit_shape, hit_start, hit_near, hit_far


@helper
def apply_shape_impulse(world: Record, shape_index: int, impulse: complex, point: complex) -> None:
    """Apply `impulse` (N·s) at `point` (world frame) to the shape's body, if that is dynamic.

    It wakes the body, which changes the AABB trees, so never call it during a traversal.
    """
    shape = row(SHAPE, world.shapes, shape_index).shape
    body = get_shape_body(shape)
    if is_dynamic(body) and impulse != 0j and length(impulse) < math.inf:
        wake_body(world, get_shape(shape).body)
        body.velocity += impulse * body.inverse_mass
        body.spin += cross(point - body.centre, impulse) * body.inverse_moment
