"""Accessors for Chipmunk's bodies and shapes and for crepe's records, and collision filtering.

It also has the stackless traversal of Chipmunk's AABB trees. The inputs are addresses and row
indices, which must be valid: no function checks them.
"""

import math
from typing import NamedTuple

import numpy as np

from crepe.core.kernels.layout import TRANSFORM
from crepe.core.kernels.poses import is_in_subtree
from crepe.native.jit import Record, call_c, helper, row
from crepe.native.vector_math import cross, dot
from crepe.physics.kernels.chipmunk_layout import (
    CIRCLE,
    CP_ARBITER,
    CP_ARRAY,
    CP_BODY,
    CP_CIRCLE,
    CP_NODE,
    CP_POLYGON,
    CP_SHAPE,
    CP_SHAPE_CLASS,
    CP_SPACE,
    CP_TREE,
    POINTER_ITEM,
    POLYGON,
    VERTEX,
)
from crepe.physics.kernels.layout import BODY, DEEP_PENETRATION, SHAPE

ELEVATION_TOLERANCE = 1e-9
"""Elevation ranges that overlap by less than this, in metres, do not collide."""
_CIRCLE_CENTRE_OFFSET = CP_SHAPE.itemsize
_VECTOR_SIZE = CP_CIRCLE["centre"].itemsize
_VERTEX_SIZE = VERTEX.itemsize


class ConvexProxy(NamedTuple):
    """A convex hull with a rounding radius, like Box2D's b2ShapeProxy.

    A circle has one vertex and a capsule two. Functions that crepe.kit exports unpack a proxy, so
    they accept a plain tuple too.
    """

    vertices: int
    """The address of the vertices, which are in counter-clockwise order."""
    vertex_count: int
    """The number of vertices."""
    radius: float
    """The rounding radius, in metres."""


@helper
def get_body(address: int) -> Record:
    """Return a writable view of the Chipmunk body at `address`.

    Adapters may read `mass`, `moment`, `inverse_mass`, `inverse_moment`, `local_centre` (the centre
    of mass in the body's frame), `centre` (in the world frame), `origin`, `angle`, `rotation` and
    `first_shape`; and test `sleeping`, `first_arbiter` (it has contacts) and `first_constraint`
    (it has joints) against 0. They may also write `velocity`, `spin` (angular velocity), `force`,
    `torque`, `idle_time`, and `bias_velocity` and `bias_spin`, which move it for one step only.
    A write does not wake the body: see `wake_body`.
    """
    return row(CP_BODY, address, 0)


@helper
def get_shape(address: int) -> Record:
    """Return a view of the Chipmunk shape at `address`.

    Adapters may read `body` (an address), `next_shape` (of that body, or 0), `low` and `high` (its
    AABB in the world frame), `sensor`, `group`, `categories`, `mask`, `restitution`,
    `surface_velocity` and `friction`, which is the square root of the material's.
    """
    return row(CP_SHAPE, address, 0)


@helper
def get_space(world: Record) -> Record:
    return row(CP_SPACE, world.space, 0)


@helper
def get_array_item(array: Record, index: int) -> int:
    """Return the address at `index` in the CP_ARRAY `array`."""
    return int(row(POINTER_ITEM, array.items, index).address)


@helper
def get_solved_arbiters(world: Record) -> Record:
    """Return the CP_ARRAY of the arbiters that the current or last step solves."""
    return row(CP_ARRAY, get_space(world).arbiters, 0)


@helper
def get_arbiter(arbiters: Record, index: int) -> Record:
    """Return the arbiter at `index` in the CP_ARRAY `arbiters`."""
    return row(CP_ARBITER, get_array_item(arbiters, index), 0)


@helper
def wake_body(world: Record, address: int) -> None:
    """Wake the Chipmunk body at `address`, and the other bodies of its island."""
    call_c(world.wake, address)


@helper
def get_convex_proxy(shape: int, in_world: bool) -> ConvexProxy:
    """Return the geometry of `shape`: in the world frame if `in_world`, or else in its body's.

    For a raw pymunk Segment, the proxy has no vertices.
    """
    shape_type = row(CP_SHAPE_CLASS, get_shape(shape).shape_class, 0).shape_type
    if shape_type == CIRCLE:
        centre_address = shape + _CIRCLE_CENTRE_OFFSET + _VECTOR_SIZE * in_world
        return ConvexProxy(centre_address, 1, row(CP_CIRCLE, shape, 0).radius)
    if shape_type == POLYGON:
        polygon = row(CP_POLYGON, shape, 0)
        vertex_count = int(np.int64(polygon.count))  # Numba does not widen a NamedTuple's fields
        vertices = polygon.vertices + _VERTEX_SIZE * vertex_count * (not in_world)
        return ConvexProxy(vertices, vertex_count, polygon.radius)
    return ConvexProxy(0, 0, 0.0)


@helper
def get_shape_body(shape: int) -> Record:
    """Return the Chipmunk body of `shape`, as `get_body` does."""
    return get_body(get_shape(shape).body)


@helper
def get_shape_index(world: Record, shape: int) -> int:
    """Return the row of SHAPE of `shape`, or 0 if it is not crepe's or has been removed."""
    index: int = get_shape(shape).shape_index
    if 0 < index < world.shape_capacity and row(SHAPE, world.shapes, index).shape == shape:
        return index
    return 0


@helper
def get_shape_state(world: Record, shape: int) -> Record:
    """Return the SHAPE record of `shape`, or the all-zero row 0."""
    return row(SHAPE, world.shapes, get_shape_index(world, shape))


@helper
def get_body_state(world: Record, shape: int) -> Record:
    """Return the BODY record of the body of `shape`. For a static body, its `body` is 0."""
    return row(BODY, world.bodies, get_shape_state(world, shape).body)


@helper
def get_transform_body_state(world: Record, transform: int) -> Record:
    """Return the BODY record of the body that moves row `transform` of TRANSFORM.

    Its `body` is 0 if there is no such body.
    """
    while row(TRANSFORM, world.transforms, transform).frame_row:
        transform = row(TRANSFORM, world.transforms, transform).frame_row
    index = row(TRANSFORM, world.transforms, transform).body
    return row(BODY, world.bodies, index * (row(BODY, world.bodies, index).transform == transform))


@helper
def is_dynamic(body: Record) -> bool:
    """Return whether the Chipmunk `body` is neither static nor kinematic."""
    return bool(body.inverse_mass != 0.0)


@helper
def is_static(body: Record) -> bool:
    """Return whether the Chipmunk `body` is static."""
    return bool(body.idle_time == math.inf)


@helper
def is_kinematic(body: Record) -> bool:
    return not (is_dynamic(body) or is_static(body))


@helper
def get_point_velocity(body: Record, point: complex) -> complex:
    """Return the velocity of `body` at `point`, in the world frame."""
    return complex(body.velocity + 1j * body.spin * (point - body.centre))


@helper
def get_step_translation(body: Record, dt: float) -> complex:
    """Return the translation of the centre of mass in Chipmunk's next position update."""
    return complex((body.velocity + body.bias_velocity) * dt)


@helper
def get_step_rotation(body: Record, dt: float) -> float:
    """Return the change of angle in Chipmunk's next position update."""
    return float((body.spin + body.bias_spin) * dt)


@helper
def get_deep_penetration(body_state: Record) -> float:
    """Return the penetration that is deep for this body, in metres. It is less for a thin one."""
    return float(min(DEEP_PENETRATION, 0.25 * body_state.min_extent))


@helper
def get_elevation_range(world: Record, shape: int) -> tuple[float, float]:
    """Return the lowest and the highest elevation of `shape`, in metres.

    A shape without a range of its own extends by its inscribed radius above and below its body's
    elevation. If the body has no elevation either, the range is unbounded.
    """
    shape_state = get_shape_state(world, shape)
    body_state = row(BODY, world.bodies, shape_state.body)
    elevation = body_state.elevation
    if shape_state.has_elevation:
        return elevation + shape_state.min_elevation, elevation + shape_state.max_elevation
    half_height = shape_state.min_extent if body_state.has_elevation else math.inf
    return elevation - half_height, elevation + half_height


@helper
def get_prism_entry_fraction(
    elevation_range: tuple[float, float], elevations: tuple[float, float], near: float, far: float
) -> float:
    """Return the fraction of a segment at which it enters a prism, or infinity.

    The segment is inside the prism's cross-section from fraction `near` to `far`. `elevations` are
    those of its start and end, and `elevation_range` is that of the prism.
    """
    low, high = elevation_range
    start, end = elevations
    elevation = start + (end - start) * near
    if low <= elevation < high:
        return near
    fraction = (min(max(elevation, low), high) - start) / (end - start)
    is_entering = (end < start) == (elevation >= high)
    return fraction if is_entering and fraction <= min(far, 1.0) and end != start else math.inf


@helper
def elevations_overlap(world: Record, shape: int, other: int) -> bool:
    if not world.any_elevation:
        return True
    low, high = get_elevation_range(world, shape)
    other_low, other_high = get_elevation_range(world, other)
    return max(low, other_low) < min(high, other_high) - ELEVATION_TOLERANCE


@helper
def combine_friction(shape_a: int, shape_b: int) -> float:
    """Return the friction coefficient of a contact: the geometric mean of its materials'.

    Each shape stores a square root, so that Chipmunk's own product is that mean too.
    """
    return float(get_shape(shape_a).friction * get_shape(shape_b).friction)


@helper
def passes_collision_filter(shape: int, other: int) -> bool:
    """Return whether the layers of two shapes collide, and they share no body or group."""
    a, b = get_shape(shape), get_shape(other)
    is_related = a.body == b.body or (a.group != 0 and a.group == b.group)
    return bool(a.categories & b.mask) and bool(b.categories & a.mask) and not is_related


@helper
def can_collide(world: Record, shape: int, other: int) -> bool:
    return passes_collision_filter(shape, other) and elevations_overlap(world, shape, other)


@helper
def is_ignoring(world: Record, shape: int, other: int) -> bool:
    """Return whether the body of `shape` is set to pass through the object of `other`."""
    body_state = get_body_state(world, shape)
    return bool(body_state.ignore_steps > 0.0) and is_in_subtree(
        world.transforms, get_shape_state(world, other).transform, body_state.ignored_serial
    )


@helper
def get_tree_roots(world: Record) -> tuple[int, int]:
    """Return the roots of the static AABB tree, which has sleeping shapes too, and the dynamic."""
    space = get_space(world)
    return row(CP_TREE, space.static_tree, 0).root, row(CP_TREE, space.dynamic_tree, 0).root


@helper
def intersects_swept_box(
    low: complex, high: complex, start: complex, translation: complex, half_size: complex
) -> bool:
    """Return whether the AABB from `low` to `high` intersects a swept box (separating axis test).

    The box has `half_size`, and its centre moves from `start` by `translation`.
    """
    half = (high - low) * 0.5 + half_size
    offset = start + translation * 0.5 - (high + low) * 0.5
    distance_x, distance_y = abs(translation.real), abs(translation.imag)
    return (
        abs(offset.real) <= half.real + distance_x * 0.5
        and abs(offset.imag) <= half.imag + distance_y * 0.5
        and abs(cross(translation, offset)) <= half.real * distance_y + half.imag * distance_x
    )


@helper
def _get_nearer_child(node: Record, direction: complex) -> int:
    if direction == 0j:
        return int(node.a)
    a, b = row(CP_NODE, node.a, 0), row(CP_NODE, node.b, 0)
    return int(node.a if dot(a.low + a.high - b.low - b.high, direction) <= 0.0 else node.b)


@helper
def traverse_tree(
    node: int, start: complex, translation: complex, half_size: complex, direction: complex
) -> tuple[int, int]:
    """Return the next shape whose AABB a swept box intersects, or 0, and the node to resume from.

    Begin with a root from `get_tree_roots`, and repeat until the node is 0. The box has
    `half_size`, and its centre moves from `start` by `translation`, in the world frame. Shapes are
    roughly sorted along `direction`, which must be constant during a traversal; 0 is faster where
    order does not matter. The traversal follows parent links instead of keeping a stack.
    """
    while node:
        current = row(CP_NODE, node, 0)
        is_hit = intersects_swept_box(current.low, current.high, start, translation, half_size)
        if is_hit and not current.shape:
            node = _get_nearer_child(current, direction)
            continue
        next_node = 0
        while row(CP_NODE, node, 0).parent:
            parent_address = row(CP_NODE, node, 0).parent
            parent = row(CP_NODE, parent_address, 0)
            if node == _get_nearer_child(parent, direction):
                next_node = parent.a + parent.b - node  # the sibling
                break
            node = parent_address
        if is_hit:
            return current.shape, next_node
        node = next_node
    return 0, 0
