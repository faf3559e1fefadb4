"""Box casts for a character controller: ground detection, step climbing and clearance tests.

The inputs are the character's box, which is upright and centred on its body's origin, and its
contacts from the last step. Y is up. A surface is walkable if the Y of its normal is at least
`min_normal_y`. The kernels move nothing.
"""

import math
from typing import NamedTuple

from crepe.native.jit import Record, helper, kernel, row
from crepe.native.vector_math import cross, dot
from crepe.physics.kernels.accessors import (
    ConvexProxy,
    can_collide,
    get_convex_proxy,
    get_point_velocity,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    is_dynamic,
    is_ignoring,
    traverse_tree,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER
from crepe.physics.kernels.convex_distance import (
    DISTANCE_EPSILON,
    compute_separation,
    get_vertex,
    intersect_line,
)
from crepe.physics.kernels.layout import DEEP_PENETRATION, LANDED, SHAPE, WORLD
from crepe.physics.kernels.one_way import is_one_way, passes_one_way

_SKIN_WIDTH = 0.035  # metres: how far below or above the box's bottom the ground may be
_INSET = DEEP_PENETRATION + 0.001  # metres: more than the box penetrates a wall, to miss its seams
_STEP_OVERLAP = _INSET + 0.004  # metres: how far the box is moved onto a step
_STEP_PROBE_COUNT = 5
_HEIGHT_TOLERANCE = 0.008  # metres: a smaller difference in height is contact slop
_MIN_FLOOR_NORMAL_Y = 0.01  # with less, the surface is a wall or a ceiling
_MAX_SLIDING_NORMAL_SPEED = 0.05  # m/s along the normal: a slower body slides on the surface
_LEFT, _RIGHT = 1, 2


class SurfaceHit(NamedTuple):
    shape: int
    """0 for a miss."""
    distance: float
    point: complex
    normal: complex


@helper
def _is_obstacle(world: Record, shape: int, other: int) -> bool:
    if not other or not get_shape_index(world, other) or get_shape(other).sensor:
        return False
    is_ignored = is_ignoring(world, shape, other) or is_ignoring(world, other, shape)
    return can_collide(world, shape, other) and not is_ignored


@helper
def _cast_edge(
    proxy: ConvexProxy, centre: complex, half_length: float, direction: complex
) -> tuple[float, complex, complex]:
    """Sweep an edge along its normal, `direction`. Return the distance, the point and the normal.

    The first hit on a convex proxy is at an end of the edge or at a vertex of the proxy. The
    distance is negative if it is behind the edge, and infinite for a miss.
    """
    distance, point, normal = math.inf, 0j, 0j
    for sign in (-1.0, 1.0):
        start = centre + 1j * direction * (sign * half_length)
        near, far, near_normal, _ = intersect_line(proxy, start, direction, 0.0)
        if near <= far and near < distance:
            distance, point, normal = near, start + direction * near, near_normal
    for index in range(proxy.vertex_count):
        vertex = get_vertex(proxy, index) - direction * proxy.radius
        near = dot(vertex - centre, direction)
        is_within_edge = abs(cross(direction, vertex - centre)) <= half_length
        if is_within_edge and near < distance - DISTANCE_EPSILON:
            distance, point, normal = near, vertex, -direction
    return distance, point, normal


@helper
def _cast_box_face(
    world: Record,
    shape: int,
    centre: complex,
    half_length: float,
    inset: float,
    direction: complex,
    max_distance: float,
    min_normal_y: float,
    travel: float,
) -> tuple[SurfaceHit, SurfaceHit]:
    """Sweep one face of the box. Return the nearest walkable surface and the nearest steep one.

    The face is `inset` shorter at each end, and distances are extrapolated to its full length.
    Walkable surfaces are compared by their distance after a move of `travel` along X.
    """
    walkable = steep = SurfaceHit(0, math.inf, 0j, 0j)
    min_score = math.inf
    start = centre - direction * _SKIN_WIDTH
    translation = direction * (max_distance + _SKIN_WIDTH)
    half_size = complex(abs(direction.imag), abs(direction.real)) * half_length
    for node in get_tree_roots(world):
        while node:
            other, node = traverse_tree(node, start, translation, half_size, 0j)
            if not _is_obstacle(world, shape, other):
                continue
            proxy = get_convex_proxy(other, True)
            distance, point, normal = _cast_edge(proxy, centre, half_length - inset, direction)
            if distance < -_SKIN_WIDTH or distance == math.inf:
                continue
            cosine = max(-dot(normal, direction), _MIN_FLOOR_NORMAL_Y)
            distance -= inset * abs(cross(normal, direction)) / cosine
            if distance > max_distance:
                continue
            if direction == -1j and passes_one_way(world, other, normal, distance * cosine):
                continue
            if normal.imag >= min_normal_y:
                score = distance + travel * normal.real / normal.imag
                if score < min_score:
                    walkable, min_score = SurfaceHit(other, distance, point, normal), score
            elif distance < steep.distance:
                steep = SurfaceHit(other, distance, point, normal)
    return walkable, steep


@helper
def _get_contact(world: Record, arbiter: Record, is_body_a: bool) -> SurfaceHit:
    """Return the other shape of `arbiter`, or a miss if the contact has ended since the step."""
    shape = arbiter.shape_a if is_body_a else arbiter.shape_b
    other = arbiter.shape_b if is_body_a else arbiter.shape_a
    if get_shape_index(world, shape) and _is_obstacle(world, shape, other):
        separation, _, point = compute_separation(
            get_convex_proxy(shape, True), 0j, 1 + 0j, get_convex_proxy(other, True)
        )
        is_solid = not is_one_way(world, other) or arbiter.flags & LANDED != 0
        if is_solid and separation < 0.25 * _HEIGHT_TOLERANCE:
            normal = -arbiter.normal if is_body_a else arbiter.normal
            return SurfaceHit(other, min(separation, 0.0), point, normal)
    return SurfaceHit(0, math.inf, 0j, 0j)


@helper
def _get_side(normal: complex) -> int:
    """Return the side of the character on which a surface with this `normal` lies."""
    return _LEFT if normal.real > 0.0 else _RIGHT


@helper
def _classify_contacts(
    world: Record, shape: int, min_normal_y: float
) -> tuple[SurfaceHit, bool, int, int, bool]:
    """Return the ground contact, `is_wedged`, `steep_sides`, `obstacle_sides`, `is_deflected`."""
    body_address = get_shape(shape).body
    body = get_shape_body(shape)
    ground = SurfaceHit(0, math.inf, 0j, 0j)
    left = right = SurfaceHit(0, math.inf, 0j, -1j)
    steep_sides = obstacle_sides = 0
    is_deflected = False
    address = body.first_arbiter
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        is_body_a = arbiter.body_a == body_address
        address = arbiter.next_of_a if is_body_a else arbiter.next_of_b
        other, separation, point, normal = _get_contact(world, arbiter, is_body_a)
        if not other:
            continue
        if normal.imag >= _MIN_FLOOR_NORMAL_Y:
            speed = dot(body.velocity - get_point_velocity(get_shape_body(other), point), normal)
            is_deflected |= abs(speed) < _MAX_SLIDING_NORMAL_SPEED
        if normal.imag >= min_normal_y:
            if normal.imag > ground.normal.imag:
                ground = SurfaceHit(other, separation / normal.imag, point, normal)
            continue
        if normal.imag >= _MIN_FLOOR_NORMAL_Y:
            steep_sides |= _get_side(normal)
        if normal.imag > -_MIN_FLOOR_NORMAL_Y and not is_dynamic(get_shape_body(other)):
            obstacle_sides |= _get_side(normal)
        if normal.real > 0.0 and normal.imag > left.normal.imag:
            left = SurfaceHit(other, 0.0, point, normal)
        if normal.real < 0.0 and normal.imag > right.normal.imag:
            right = SurfaceHit(other, 0.0, point, normal)
    # Two frictionless contacts support the body if +Y lies between their normals.
    is_wedged = (
        not ground.shape
        and left.shape != 0
        and right.shape != 0
        and cross(left.normal, right.normal) > 1e-4
    )
    if is_wedged:
        support = left if left.normal.imag >= right.normal.imag else right
        ground = SurfaceHit(support.shape, 0.0, support.point, 1j)
    return ground, is_wedged, steep_sides, obstacle_sides, is_deflected


@kernel("Tuple((i8, f8, c16, c16, c16, i8, i8, b1))(i8, i8, c16, f8, f8, f8)")
def find_support(
    world_address: int,
    shape_index: int,
    half_size: complex,
    snap_distance: float,
    min_normal_y: float,
    direction: float,
) -> tuple[int, float, complex, complex, complex, int, int, bool]:
    """Return the ground's shape index or 0, its distance, point, normal and velocity, and flags.

    The flags are `steep_sides`, `obstacle_sides` and `is_deflected`: see character_probe.py.
    `snap_distance` is 0 for an airborne character. `direction` is the sign of its motion along X.
    """
    world = row(WORLD, world_address, 0)
    shape = row(SHAPE, world.shapes, shape_index).shape
    ground, steep = _cast_box_face(
        world,
        shape,
        get_shape_body(shape).origin - 1j * half_size.imag,
        half_size.real,
        min(_INSET, 0.5 * half_size.real),
        -1j,
        max(snap_distance, _SKIN_WIDTH),
        min_normal_y,
        direction * _HEIGHT_TOLERANCE,
    )
    contact, is_wedged, steep_sides, obstacle_sides, is_deflected = _classify_contacts(
        world, shape, min_normal_y
    )
    if steep.distance <= _SKIN_WIDTH:
        steep_sides |= _get_side(steep.normal)
    # Extrapolated from the side of a rounded vertex, the steep distance may be far below 0.
    steep_distance = max(steep.distance, 0.0)
    tolerance = _SKIN_WIDTH if snap_distance else _HEIGHT_TOLERANCE
    is_occluded = ground.distance > steep_distance + tolerance
    uses_contact = (
        is_occluded
        or not ground.shape
        or (contact.shape != 0 and ground.distance > _HEIGHT_TOLERANCE)
    )
    other, distance, point, normal = contact if uses_contact else ground
    velocity = 0j
    if other:
        velocity = get_point_velocity(get_shape_body(other), point)
        if not (uses_contact and is_wedged):
            tangent = 1j * normal
            velocity += tangent * dot(get_shape(other).surface_velocity, tangent)
        if contact.shape or steep_sides:
            distance = min(distance, 0.0 if contact.shape else steep_distance)
    other_index = get_shape_index(world, other) if other else 0
    return other_index, distance, point, normal, velocity, steep_sides, obstacle_sides, is_deflected


@helper
def _has_clearance(world: Record, shape: int, offset: complex, max_depth: float) -> bool:
    """Return whether `shape`, moved by `offset`, penetrates no solid by more than `max_depth`."""
    aabb = get_shape(shape)
    centre, half_size = (aabb.low + aabb.high) * 0.5 + offset, (aabb.high - aabb.low) * 0.5
    for node in get_tree_roots(world):
        while node:
            other, node = traverse_tree(node, centre, 0j, half_size, 0j)
            if _is_obstacle(world, shape, other) and not is_one_way(world, other):
                separation, _, _ = compute_separation(
                    get_convex_proxy(shape, True), offset, 1 + 0j, get_convex_proxy(other, True)
                )
                if separation < -max_depth:
                    return False
    return True


@kernel("c16(i8, i8, c16, f8, f8, f8, f8, b1)")
def find_step_offset(
    world_address: int,
    shape_index: int,
    half_size: complex,
    direction: float,
    max_distance: float,
    step_height: float,
    min_normal_y: float,
    is_blocked: bool,
) -> complex:
    """Return the translation onto a step within `max_distance` along `direction`, or 0.

    With `is_blocked`, a contact blocks the motion. It may be too low for the cast: a box that
    penetrates the floor collides with the tip of a ramp as with a wall.
    """
    world = row(WORLD, world_address, 0)
    shape = row(SHAPE, world.shapes, shape_index).shape
    bottom = get_shape_body(shape).origin - 1j * half_size.imag
    half_height = 0.5 * max(min(step_height, 2.0 * half_size.imag) - _HEIGHT_TOLERANCE, 0.0)
    front = bottom + complex(direction * half_size.real, _HEIGHT_TOLERANCE + half_height)
    _, riser = _cast_box_face(
        world, shape, front, half_height, 0.0, complex(direction), max_distance, min_normal_y, 0.0
    )
    if not (is_blocked or (riser.shape != 0 and not is_dynamic(get_shape_body(riser.shape)))):
        return 0j
    distance, min_rise = (0.0, 0.0) if is_blocked else (riser.distance, _HEIGHT_TOLERANCE)
    # The tread of a sloped or rounded riser begins farther ahead than its base.
    probe_spacing = min(half_size.real, step_height) / (_STEP_PROBE_COUNT - 1)
    for index in range(_STEP_PROBE_COUNT):
        offset = complex(direction * (distance + _STEP_OVERLAP + index * probe_spacing))
        start = bottom + offset + 1j * step_height
        tread, steep = _cast_box_face(
            world, shape, start, half_size.real, 0.0, -1j, step_height, min_normal_y, 0.0
        )
        if not tread.shape or tread.distance > steep.distance:
            continue
        rise = step_height - tread.distance
        slope = abs(tread.normal.real / tread.normal.imag)
        max_rise = step_height + _HEIGHT_TOLERANCE + _STEP_OVERLAP * slope
        if min_rise < rise <= max_rise and _has_clearance(world, shape, offset + 1j * rise, 0.01):
            return offset + 1j * rise
    return 0j


@kernel("b1(i8, i8, f8)")
def release_platforms(world_address: int, shape_index: int, depth: float) -> bool:
    """End the contacts with one-way shapes. Return False if a solid blocks a descent by `depth`."""
    world = row(WORLD, world_address, 0)
    shape = row(SHAPE, world.shapes, shape_index).shape
    if not _has_clearance(world, shape, -1j * depth, _INSET):
        return False
    body_address = get_shape(shape).body
    address = get_shape_body(shape).first_arbiter
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        arbiter.flags &= ~LANDED
        address = arbiter.next_of_a if arbiter.body_a == body_address else arbiter.next_of_b
    return True
