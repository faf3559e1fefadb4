"""Physics debug draw: collider outlines and contact points as line primitives.

The inputs are the physics world and a square region, with which both AABB trees are queried. The
output is an array of MARK in the world's frame. It must not be empty: primitives beyond its
capacity are counted, and overwrite its last element. The world is not changed.
"""

import math
from typing import Any

from numpy.typing import NDArray

from crepe.graphics.kernels.layout import MARK, STROKE
from crepe.native.jit import get_array_signature, helper, kernel, row
from crepe.native.vector_math import rotation
from crepe.physics.kernels.accessors import (
    get_convex_proxy,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    is_dynamic,
    traverse_tree,
)
from crepe.physics.kernels.contact_points import (
    get_contact_count,
    get_contact_point,
    get_next_arbiter,
)
from crepe.physics.kernels.convex_distance import (
    get_edge,
    get_edge_count,
    get_previous_vertex,
    get_vertex,
)
from crepe.physics.kernels.layout import WORLD

# Colours are 0xAABBGGRR.
_NON_DYNAMIC_COLOR = 0xFFF0E060
_AWAKE_COLOR = 0xFF50FF50
_SLEEPING_COLOR = 0xFFA0A0A0
_SENSOR_COLOR = 0xFF30D0FF
_CONTACT_COLOR = 0xFF3030FF
_CIRCLE_SEGMENT_COUNT = 16


@helper
def _append_line(
    marks: NDArray[Any], mark_count: int, start: complex, end: complex, radius: float, color: int
) -> int:
    """Return the new `mark_count`, as the other helpers do."""
    mark = marks[min(mark_count, len(marks) - 1)]
    mark.primitive_type = STROKE
    mark.a = start
    mark.b = end
    mark.radius = radius
    mark.color = color
    return mark_count + 1


@helper
def _append_outline(
    marks: NDArray[Any], mark_count: int, shape: int, line_radius: float, color: int
) -> int:
    """Draw each edge, offset by the rounding radius, and a circle of that radius at each vertex."""
    proxy = get_convex_proxy(shape, True)
    vertices, vertex_count, radius = proxy
    for index in range(get_edge_count(proxy)):
        offset = get_edge(vertices, index).normal * radius
        start = get_previous_vertex(proxy, index) + offset
        end = get_vertex(proxy, index) + offset
        mark_count = _append_line(marks, mark_count, start, end, line_radius, color)
    for index in range(_CIRCLE_SEGMENT_COUNT * vertex_count if radius else 0):
        centre = get_vertex(proxy, index // _CIRCLE_SEGMENT_COUNT)
        offset = radius * rotation(index * math.tau / _CIRCLE_SEGMENT_COUNT)
        start = centre + offset
        end = centre + offset * rotation(math.tau / _CIRCLE_SEGMENT_COUNT)
        mark_count = _append_line(marks, mark_count, start, end, line_radius, color)
    return mark_count


@kernel(f"i8(i8, c16, f8, f8, {get_array_signature(MARK)})")
def draw_world(
    world_address: int, centre: complex, half_extent: float, line_radius: float, marks: NDArray[Any]
) -> int:
    """Draw the shapes within `half_extent` metres of `centre` on each axis, and their contacts.

    Return the number of primitives, which may exceed the length of `marks`.
    """
    world = row(WORLD, world_address, 0)
    mark_count = 0
    for node in get_tree_roots(world):
        while node:
            shape, node = traverse_tree(node, centre, 0j, half_extent * (1 + 1j), 0j)
            if not (shape and get_shape_index(world, shape)):
                continue
            body = get_shape_body(shape)
            if get_shape(shape).sensor:
                color = _SENSOR_COLOR
            elif is_dynamic(body):
                color = _SLEEPING_COLOR if body.sleeping else _AWAKE_COLOR
            else:
                color = _NON_DYNAMIC_COLOR
            mark_count = _append_outline(marks, mark_count, shape, line_radius, color)
            arbiter = body.first_arbiter if is_dynamic(body) else 0
            while arbiter:
                for index in range(get_contact_count(arbiter)):
                    point = get_contact_point(arbiter, index)
                    mark_count = _append_line(
                        marks, mark_count, point, point, 4 * line_radius, _CONTACT_COLOR
                    )
                arbiter = get_next_arbiter(arbiter, get_shape(shape).body)
    return mark_count
