"""Synchronisation of body poses, mass properties and shape properties from crepe to Chipmunk.

The inputs are TRANSFORM and SHAPE rows. Each kernel replaces several calls through pymunk. To give
Chipmunk a new property of a shape, add it to SHAPE and copy it in `copy_shape_properties`.
"""

import math

from crepe.core.kernels.layout import TRANSFORM
from crepe.core.kernels.poses import interpolate_pose
from crepe.native.jit import Record, helper, kernel, row
from crepe.native.vector_math import length, rotation, unit
from crepe.physics.kernels.accessors import (
    get_body,
    get_body_state,
    get_convex_proxy,
    get_shape,
    wake_body,
)
from crepe.physics.kernels.chipmunk_layout import VERTEX
from crepe.physics.kernels.layout import SHAPE, WORLD

_MIN_CAPSULE_LENGTH = 1e-4  # metres


@kernel("void(i8, i8, i8, i8)")
def initialize_body_pose(
    world_address: int, body_address: int, transform: int, body_row: int
) -> None:
    """Give a new body the world pose of row `transform`. `body_row` is 0 for a static body."""
    world = row(WORLD, world_address, 0)
    body = get_body(body_address)
    body.centre, body.angle = interpolate_pose(world.transforms, transform, 1.0)
    body.origin, body.rotation = body.centre, rotation(body.angle)
    body.rotation_column = 1j * body.rotation
    if body_row:
        row(TRANSFORM, world.transforms, transform).body = body_row


@kernel("void(i8, i8, f8, f8, c16)")
def set_mass(
    world_address: int, body_address: int, mass: float, moment: float, local_centre: complex
) -> None:
    """Set a body's mass properties without moving its origin, and wake it."""
    body = get_body(body_address)
    wake_body(row(WORLD, world_address, 0), body_address)
    body.mass, body.inverse_mass = mass, 1.0 / mass
    body.moment, body.inverse_moment = moment, 1.0 / moment
    body.local_centre = local_centre
    body.centre = body.origin + local_centre * body.rotation


@helper
def copy_shape_properties(world: Record, shape_index: int) -> None:
    """Copy row `shape_index` of SHAPE to its Chipmunk shape, and wake its body."""
    shape_state = row(SHAPE, world.shapes, shape_index)
    shape = get_shape(shape_state.shape)
    wake_body(world, shape.body)
    shape.shape_index = shape_index
    # See combine_friction in accessors.py.
    shape.friction = math.sqrt(shape_state.friction)
    shape.restitution = shape_state.restitution
    shape.sensor = shape_state.sensor
    shape.group = shape_state.group
    shape.categories, shape.mask = shape_state.categories, shape_state.mask
    world.any_one_way |= shape_state.one_way_normal != 0j
    world.any_shape_restitution |= shape_state.restitution > 0.0
    world.any_elevation |= shape_state.has_elevation


@kernel("void(i8, i8)")
def sync_shape_properties(world_address: int, shape_index: int) -> None:
    """Call `copy_shape_properties` from Python."""
    copy_shape_properties(row(WORLD, world_address, 0), shape_index)


@helper
def set_capsule_end(world: Record, shape: int, end: complex) -> None:
    """Make the capsule `shape` extend from its body's origin to `end`, in the body's frame.

    Its world-frame geometry is updated by the next step.
    """
    vertices = get_convex_proxy(shape, False).vertices
    direction = unit(end) if end != 0j else 1 + 0j
    first, second = row(VERTEX, vertices, 0), row(VERTEX, vertices, 1)
    first.point, first.normal = -_MIN_CAPSULE_LENGTH * direction, 1j * direction
    second.point, second.normal = end, -1j * direction
    body_state = get_body_state(world, shape)
    body_state.max_extent = max(body_state.max_extent, length(end))
