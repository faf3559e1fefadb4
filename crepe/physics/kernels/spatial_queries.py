"""Spatial queries: ray casts, circle casts, overlap tests and the nearest shape.

The inputs are world-frame geometry and a `Filter`. Results go to `world.query_results`. A kernel's
result count includes the results that did not fit, so that its caller can grow the buffer and
repeat the query.
"""

from crepe.core.kernels.poses import is_in_subtree
from crepe.native.jit import Record, helper, kernel, row
from crepe.native.vector_math import length, unit
from crepe.physics.kernels.accessors import (
    ConvexProxy,
    get_convex_proxy,
    get_elevation_range,
    get_shape,
    get_shape_index,
    get_tree_roots,
    traverse_tree,
)
from crepe.physics.kernels.chipmunk_layout import VERTEX
from crepe.physics.kernels.convex_distance import (
    DISTANCE_EPSILON,
    compute_separation,
    intersect_line,
)
from crepe.physics.kernels.layout import IGNORED_SERIAL, QUERY_RESULT, SHAPE, WORLD
from crepe.vec import Floats

type Filter = tuple[int, bool, int, float, float]
"""`layer_mask, includes_sensors, ignored_count, min_elevation, max_elevation`.

The query ignores the first `ignored_count` objects of `world.ignored_serials`.
"""
FILTER = "Tuple((i8, b1, i8, f8, f8))"
"""The type of a `Filter` in a kernel's signature."""

_MIN_SORTED_LENGTH = 1.0  # metres: for a shorter ray, an unsorted traversal is faster


@helper
def get_filtered_shape_index(world: Record, shape: int, query_filter: Filter) -> int:
    """Return the row of SHAPE of `shape` if it passes `query_filter`, or 0. `shape` may be 0."""
    if not shape:
        return 0
    layer_mask, includes_sensors, ignored_count, min_elevation, max_elevation = query_filter
    shape_view = get_shape(shape)
    if not shape_view.categories & layer_mask or (shape_view.sensor and not includes_sensors):
        return 0
    shape_index = get_shape_index(world, shape)
    if world.any_elevation:
        low, high = get_elevation_range(world, shape)
        if low > max_elevation or high <= min_elevation:
            return 0
    for index in range(ignored_count):
        serial = row(IGNORED_SERIAL, world.ignored_serials, index).serial
        if is_in_subtree(world.transforms, row(SHAPE, world.shapes, shape_index).transform, serial):
            return 0
    return shape_index


@helper
def _create_box_proxy(world: Record, half_size: complex) -> ConvexProxy:
    """Return a box about the origin, or a point if `half_size` is 0, valid until the next call."""
    mirrored = half_size.conjugate()
    for index, (point, normal) in enumerate(
        ((half_size, 1 + 0j), (-mirrored, 1j), (-half_size, -1 + 0j), (mirrored, -1j))
    ):
        vertex = row(VERTEX, world.query_vertices, index)
        vertex.point, vertex.normal = point, normal
    return ConvexProxy(world.query_vertices, 4 if half_size != 0j else 1, 0.0)


@helper
def get_point_separation(
    world: Record, shape: int, point: complex
) -> tuple[float, complex, complex]:
    """Return the signed distance from `point` to `shape`, and its closest normal and point.

    The distance is in metres and negative inside. Points are in the world frame.
    """
    point_proxy = _create_box_proxy(world, 0j)
    return compute_separation(point_proxy, point, 1 + 0j, get_convex_proxy(shape, True))


@helper
def _get_result(world: Record, index: int) -> Record:
    """Return result `index`, or the spare last row if it exceeds the capacity."""
    return row(QUERY_RESULT, world.query_results, min(index, world.query_capacity))


@helper
def append_ray_hits(
    world: Record,
    ray_index: int,
    start: complex,
    end: complex,
    radius: float,
    query_filter: Filter,
    finds_all: bool,
    result_count: int,
) -> int:
    """Cast a circle of `radius` from `start` to `end`, in the world frame.

    Append its nearest hit on a shape that passes `query_filter`, or with `finds_all` every hit, to
    the first `result_count` query results, tagged with `ray_index`. Return the new count.
    """
    max_distance = length(end - start)
    direction = unit(end - start) if max_distance else 1 + 0j
    half_size = (radius + 2 * DISTANCE_EPSILON) * (1 + 1j)
    sort_direction = 0j if finds_all or max_distance < _MIN_SORTED_LENGTH else direction
    nearest_index = 0
    for node in get_tree_roots(world):
        while node:
            shape, node = traverse_tree(
                node, start, direction * max_distance, half_size, sort_direction
            )
            shape_index = get_filtered_shape_index(world, shape, query_filter)
            if not shape_index:
                continue
            proxy = get_convex_proxy(shape, True)
            near, far, normal, far_normal = intersect_line(proxy, start, direction, radius)
            # A ray that leaves the surface that it starts on does not hit it.
            if near > far or near > max_distance or far <= DISTANCE_EPSILON:
                continue
            # Ties are broken by the lower shape index, independently of the tree's structure.
            if nearest_index and max(near, 0.0) == max_distance and shape_index > nearest_index:
                continue
            point = start + direction * near - normal * radius
            if near < -DISTANCE_EPSILON:  # it starts inside the shape
                point, normal = start, -direction
                if radius:
                    _, normal, point = get_point_separation(world, shape, start)
            result = _get_result(world, result_count)
            result.ray, result.shape_index = ray_index, shape_index
            result.near, result.far = near, far
            result.point = point
            result.normal = normal
            result.far_normal = far_normal
            if finds_all:
                result_count += 1
            else:
                nearest_index, max_distance = shape_index, max(near, 0.0)
    return result_count + (nearest_index != 0)


@kernel(f"i8(i8, f8, f8, f8, f8, f8, {FILTER}, b1)")
def query_ray(
    world_address: int,
    start_x: float,
    start_y: float,
    end_x: float,
    end_y: float,
    radius: float,
    query_filter: Filter,
    finds_all: bool,
) -> int:
    """Cast one ray, as `append_ray_hits` does. Return the result count."""
    world = row(WORLD, world_address, 0)
    start, end = complex(start_x, start_y), complex(end_x, end_y)
    return append_ray_hits(world, 0, start, end, radius, query_filter, finds_all, 0)


@kernel(f"i8(i8, f8[:, ::1], f8[:, ::1], f8, {FILTER}, b1)")
def query_rays(
    world_address: int,
    starts: Floats,
    ends: Floats,
    radius: float,
    query_filter: Filter,
    finds_all: bool,
) -> int:
    """Cast a ray for each row of `starts` and `ends`. Return the result count."""
    world = row(WORLD, world_address, 0)
    count = 0
    for index in range(len(starts)):
        start = complex(starts[index, 0], starts[index, 1])
        end = complex(ends[index, 0], ends[index, 1])
        count = append_ray_hits(world, index, start, end, radius, query_filter, finds_all, count)
    return count


@kernel(f"i8(i8, c16, c16, f8, {FILTER})")
def query_overlap(
    world_address: int, centre: complex, half_size: complex, radius: float, query_filter: Filter
) -> int:
    """Find the shapes within `radius` of a box, and return their count.

    The `near` of a result is its signed distance from the box.
    """
    world = row(WORLD, world_address, 0)
    box = _create_box_proxy(world, half_size)
    search_half_size = half_size + (radius + DISTANCE_EPSILON) * (1 + 1j)
    count = 0
    for node in get_tree_roots(world):
        while node:
            shape, node = traverse_tree(node, centre, 0j, search_half_size, 0j)
            shape_index = get_filtered_shape_index(world, shape, query_filter)
            if not shape_index:
                continue
            proxy = get_convex_proxy(shape, True)
            separation, normal, point = compute_separation(box, centre, 1 + 0j, proxy)
            if separation <= radius + DISTANCE_EPSILON:
                result = _get_result(world, count)
                result.shape_index, result.near = shape_index, separation
                result.point, result.normal = point, normal
                count += 1
    return count


@kernel(f"b1(i8, f8, f8, f8, {FILTER})")
def query_nearest(
    world_address: int, x: float, y: float, max_distance: float, query_filter: Filter
) -> bool:
    """Make the closest shape within `max_distance` result 0. Return False if there is none."""
    world = row(WORLD, world_address, 0)
    count = query_overlap(world_address, complex(x, y), 0j, max_distance, query_filter)
    nearest = _get_result(world, 0)
    for index in range(1, count):
        result = _get_result(world, index)
        if result.near < nearest.near:
            nearest.shape_index, nearest.near = result.shape_index, result.near
            nearest.point, nearest.normal = result.point, result.normal
    return count > 0
