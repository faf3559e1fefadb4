"""Copies a Rigidbody's mass and settings to Chipmunk and to its row of BODY."""

import math
from typing import TYPE_CHECKING

from crepe.core.setting import create_settings_reader
from crepe.physics.body import Body, BodyType
from crepe.physics.chipmunk.axis_lock import update_axis_lock
from crepe.physics.kernels.layout import BODY
from crepe.table import create_record_struct
lazy from crepe.physics.kernels import synchronization

if TYPE_CHECKING:
    from crepe.physics.world import World

_FIELDS_BY_SETTING = {
    "gravity_scale": "gravity_scale",
    "damping": "damping",
    "drag": "drag",
    "angular_damping": "angular_damping",
    "max_speed": "max_speed",
    "max_spin": "max_spin",
    "buoyancy": "buoyancy",
    "lock_x": "lock_x",
    "lock_y": "lock_y",
    "lock_rotation": "lock_rotation",
    "can_sleep": "can_sleep",
    "bullet": "is_bullet",
}
"""The Settings of Rigidbody that are copied to BODY, in the order of its fields."""
_read_settings = create_settings_reader(*_FIELDS_BY_SETTING)
_ROW_SIZE = BODY.itemsize
_SETTINGS_STRUCT = create_record_struct(
    BODY,
    "body",
    "transform",
    *_FIELDS_BY_SETTING.values(),
    "deeply_penetrating",
    "needs_wake",
    "max_extent",
    "min_extent",
)


def sync_body_settings(world: World, body: Body) -> None:
    state = body.rigidbody
    assert state is not None
    rigidbody = state.component
    shape_mass, moment, centre, max_extent, min_extent = body.get_mass_properties()
    if state.body_type is BodyType.DYNAMIC:
        mass = state.mass or shape_mass
        moment = math.inf if rigidbody.lock_rotation else moment * mass / shape_mass
        synchronization.set_mass(world.address, body.address, mass, moment, centre)
        if body.axis_lock or rigidbody.lock_x or rigidbody.lock_y:
            update_axis_lock(world.space, world.wrappers, body, rigidbody.lock_x, rigidbody.lock_y)
    else:
        max_extent += abs(centre)  # it rotates about its origin
    world.joints.mark_body_dirty(body)
    _SETTINGS_STRUCT.pack_into(
        world.bodies.bytes,
        body.row * _ROW_SIZE,
        body.address,
        body.node.row,
        *_read_settings(rigidbody),
        True,  # it may be deep inside something, until a step has tested that
        False,  # no wake is requested
        max_extent,
        min_extent,
    )
