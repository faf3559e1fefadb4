"""Reads and writes the motion and the contact forces of all bodies, for scene files."""

import numpy as np
from numpy.typing import NDArray

from crepe.core.kernels.layout import TRANSFORM
from crepe.native.jit import Record, get_array_signature, helper, kernel, row
from crepe.physics.kernels.accessors import get_body, get_shape_state, get_space, is_dynamic
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONTACT
from crepe.physics.kernels.layout import BODY, WORLD
from crepe.table import Records, record

MOTION = record(
    centre="c16",
    angle="f8",
    rotation="c16",
    origin="c16",
    velocity="c16",
    spin="f8",
    force="c16",
    torque="f8",
    idle_time="f8",
)
"""The fields of a Chipmunk body that a step changes. There is one for each row of BODY."""
CONTACT_FORCE = record(
    first_serial="i8",  # the lower of the serials of the two colliders' objects
    second_serial="i8",
    point="c16",  # in the world's frame
    force="c16",  # in newtons: along the normal, and along the tangent
    address="i8",  # of its CP_CONTACT
)
_CONTACT_SIZE = CP_CONTACT.itemsize
_MAX_CONTACT_DISTANCE = 0.05  # metres
_MOTIONS = get_array_signature(MOTION)
_CONTACT_FORCES = get_array_signature(CONTACT_FORCE)


@kernel(f"{_MOTIONS}(i8, i8)")
def read_motions(world_address: int, body_count: int) -> Records:
    world = row(WORLD, world_address, 0)
    motions = np.zeros(body_count, MOTION)
    for index in range(body_count):
        if row(BODY, world.bodies, index).body:
            body, motion = get_body(row(BODY, world.bodies, index).body), motions[index]
            motion.centre, motion.angle = body.centre, body.angle
            motion.rotation, motion.origin = body.rotation, body.origin
            motion.velocity, motion.spin = body.velocity, body.spin
            motion.force, motion.torque, motion.idle_time = body.force, body.torque, body.idle_time
    return motions


@kernel(f"void(i8, {_MOTIONS})")
def write_motions(world_address: int, motions: Records) -> None:
    """It clears the bias velocities, and wakes nothing."""
    world = row(WORLD, world_address, 0)
    for index in range(len(motions)):
        if row(BODY, world.bodies, index).body:
            body, motion = get_body(row(BODY, world.bodies, index).body), motions[index]
            body.centre, body.angle = motion.centre, motion.angle
            body.rotation, body.origin = motion.rotation, motion.origin
            body.rotation_column = 1j * motion.rotation
            body.velocity, body.spin = motion.velocity, motion.spin
            body.force, body.torque, body.idle_time = motion.force, motion.torque, motion.idle_time
            body.bias_velocity, body.bias_spin = 0j, 0.0


@helper
def _read_arbiter(world: Record, arbiter: Record, contacts: Records, count: int) -> int:
    serial_a = row(
        TRANSFORM, world.transforms, get_shape_state(world, arbiter.shape_a).transform
    ).serial
    serial_b = row(
        TRANSFORM, world.transforms, get_shape_state(world, arbiter.shape_b).transform
    ).serial
    for index in range(arbiter.count):
        if count + index < len(contacts):
            source, contact = row(CP_CONTACT, arbiter.contacts, index), contacts[count + index]
            contact.first_serial = min(serial_a, serial_b)
            contact.second_serial = max(serial_a, serial_b)
            contact.point = get_body(arbiter.body_a).centre + source.offset_a
            impulse = complex(source.normal_impulse, source.tangent_impulse)
            contact.force = impulse * (1.0 / get_space(world).dt)
            contact.address = arbiter.contacts + index * _CONTACT_SIZE
    return int(count + arbiter.count)


@kernel(f"{_CONTACT_FORCES}(i8, i8)")
def read_contact_forces(world_address: int, body_count: int) -> Records:
    """Return the contacts of the last step, and those of sleeping bodies."""
    world = row(WORLD, world_address, 0)
    contacts = np.zeros(0, CONTACT_FORCE)
    for _ in range(2):  # the first pass only counts them
        count = 0
        for index in range(body_count):
            body = row(BODY, world.bodies, index).body
            address = get_body(body).first_arbiter if body and is_dynamic(get_body(body)) else 0
            while address:
                arbiter = row(CP_ARBITER, address, 0)
                if arbiter.body_a == body or not is_dynamic(get_body(arbiter.body_a)):
                    count = _read_arbiter(world, arbiter, contacts, count)
                address = arbiter.next_of_a if arbiter.body_a == body else arbiter.next_of_b
        if count != len(contacts):
            contacts = np.zeros(count, CONTACT_FORCE)
    return contacts


@kernel(f"void(i8, {_CONTACT_FORCES}, {_CONTACT_FORCES}, i8[::1], i8[::1])")
def write_contact_forces(
    world_address: int,
    contacts: Records,
    saved: Records,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
) -> None:
    """Give each of `contacts` the force of the nearest in its range of `saved`, if there is one."""
    dt = get_space(row(WORLD, world_address, 0)).dt
    for index in range(len(contacts)):
        min_distance = _MAX_CONTACT_DISTANCE
        target = row(CP_CONTACT, contacts[index].address, 0)
        target.normal_impulse = target.tangent_impulse = 0.0
        for candidate in saved[starts[index] : ends[index]]:
            distance = abs(candidate.point - contacts[index].point)
            if distance < min_distance:
                min_distance = distance
                target.normal_impulse = candidate.force.real * dt
                target.tangent_impulse = candidate.force.imag * dt
