"""cpShapes, in memory that crepe owns. A shape is passed around as that memory."""

import functools
import weakref
from typing import Any

from crepe.core.transforms import IDENTITY, Pose, transform_point
from crepe.geometry.polygons import Ring
from crepe.physics.chipmunk.bindings import BYTES, Memory, ffi, get_pointer_address, lib
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.kernels.chipmunk_layout import CP_CIRCLE, CP_POLYGON, VERTEX
from crepe.vec import Vec2

type Shape = Memory

MAX_INLINE_VERTICES = 6
"""Chipmunk stores this many in the struct, and allocates memory for more."""
CIRCLE_SIZE = CP_CIRCLE.itemsize
POLYGON_SIZE = CP_POLYGON.itemsize + 2 * MAX_INLINE_VERTICES * VERTEX.itemsize
_SHAPE_POINTER = ffi.typeof("cpShape*")
_CIRCLE_POINTER = ffi.typeof("cpCircleShape*")
_POLYGON_POINTER = ffi.typeof("cpPolyShape*")


def get_shape_pointer(shape: Shape) -> Any:
    return ffi.cast(_SHAPE_POINTER, shape)


def get_shape_address(shape: Shape) -> int:
    return get_pointer_address(shape)


@functools.lru_cache(256)
def _create_vertex_array(points: Ring, frame: Pose) -> Any:
    if frame is not IDENTITY:
        points = tuple([transform_point(frame, point) for point in points])
    return ffi.new("cpVect[]", [(point.real, point.imag) for point in points])


def create_shape(body: ChipmunkBody, points: Ring, radius: float, frame: Pose) -> Shape:
    """Create a convex shape rounded by `radius`. `points` are in `frame`, within the body's."""
    vertices = _create_vertex_array(points, frame)
    vertex_count = len(points)
    if vertex_count == 1:
        shape = ffi.new(BYTES, CIRCLE_SIZE)
        lib.cpCircleShapeInit(ffi.cast(_CIRCLE_POINTER, shape), body.pointer, radius, vertices[0])
        return shape
    # A capsule is a polygon of two vertices, because pymunk's queries miss the ends of a Segment.
    shape = ffi.new(BYTES, POLYGON_SIZE)
    polygon = ffi.cast(_POLYGON_POINTER, shape)
    lib.cpPolyShapeInitRaw(polygon, body.pointer, vertex_count, vertices, radius)
    if vertex_count > MAX_INLINE_VERTICES:
        # This frees the vertices just before the struct is freed, while it can still be read.
        weakref.finalize(shape, lib.cpShapeDestroy, get_shape_pointer(shape)).atexit = False
    return shape


def set_vertices(shape: Shape, points: Ring, frame: Pose) -> None:
    vertices = _create_vertex_array(points, frame)
    if len(vertices) == 1:
        lib.cpCircleShapeSetOffset(get_shape_pointer(shape), vertices[0])
    else:
        lib.cpPolyShapeSetVertsRaw(get_shape_pointer(shape), len(vertices), vertices)


def set_surface_velocity(shape: Shape, velocity: Vec2) -> None:
    lib.cpShapeSetSurfaceVelocity(get_shape_pointer(shape), velocity)


def is_circle(shape: Shape) -> bool:
    return len(shape) == CIRCLE_SIZE


def is_in_space(shape: Shape) -> bool:
    return bool(lib.cpShapeGetSpace(get_shape_pointer(shape)))


def get_aabb(shape: Shape) -> tuple[complex, complex]:
    """Return the lower left and the upper right vertex, in the world's frame."""
    aabb = lib.cpShapeGetBB(get_shape_pointer(shape))
    return complex(aabb.l, aabb.b), complex(aabb.r, aabb.t)


def get_body_address(shape: Shape) -> int:
    return get_pointer_address(lib.cpShapeGetBody(get_shape_pointer(shape)))
