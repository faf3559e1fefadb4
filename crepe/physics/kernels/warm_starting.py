"""Warm starting: rescales the accumulated impulses when the length of Chipmunk's step changes.

The inputs are the contacts and joints of the last step, and the old and new `dt`. Chipmunk scales
the warm-start impulses that it applies, but not the accumulated values that it stores, which would
jolt every loaded contact and joint. After rescaling, `space.dt` equals `world.dt`, so Chipmunk's
own factor is 1.
"""

from crepe.native.jit import Record, helper, row
from crepe.physics.kernels.accessors import get_body, get_space, is_dynamic
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONTACT, FLOAT_ITEM
from crepe.physics.kernels.layout import BODY, JOINT


@helper
def _scale_contact_impulses(body_address: int, scale: float) -> None:
    """Scale the arbiters, even sleeping ones, in which this body is the first dynamic one."""
    address = get_body(body_address).first_arbiter
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        is_body_a = arbiter.body_a == body_address
        if is_body_a or not is_dynamic(get_body(arbiter.body_a)):
            for index in range(arbiter.count):
                contact = row(CP_CONTACT, arbiter.contacts, index)
                contact.normal_impulse *= scale
                contact.tangent_impulse *= scale
        address = arbiter.next_of_a if is_body_a else arbiter.next_of_b


@helper
def rescale_impulses(world: Record, body_count: int) -> None:
    """Call this before a step of `world.dt`. It does nothing if the last step had that length."""
    space = get_space(world)
    if space.dt == world.dt or not space.dt:
        return
    scale = world.dt / space.dt
    space.dt = world.dt
    for index in range(1, body_count):
        address = row(BODY, world.bodies, index).body
        if address and is_dynamic(get_body(address)):
            _scale_contact_impulses(address, scale)
    for index in range(1, world.joint_count):
        joint = row(JOINT, world.joints, index)
        for constraint_index in range(joint.constraint_count):
            impulse = joint.constraints[constraint_index] + joint.impulse_offsets[constraint_index]
            for axis in range(joint.impulse_counts[constraint_index]):
                row(FLOAT_ITEM, impulse, axis).value *= scale
