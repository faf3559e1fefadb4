"""One-way platforms: shapes that are solid only on the side of their `one_way_normal`.

The inputs are a contact's normal and separation. The test never uses velocity. An arbiter's LANDED
flag keeps a contact solid, however deep it gets, once it has begun on the solid side.
"""

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot
from crepe.physics.kernels.accessors import get_body, get_shape_body, get_shape_state
from crepe.physics.kernels.chipmunk_layout import CP_CONTACT
from crepe.physics.kernels.layout import DEEP_PENETRATION, LANDED

MAX_LANDING_DEPTH = 2 * DEEP_PENETRATION
"""A shape that is deeper than this in a one-way shape, in metres, is passing through it."""
_MIN_LANDING_COSINE = 0.5


@helper
def is_one_way(world: Record, shape: int) -> bool:
    return bool(get_shape_state(world, shape).one_way_normal != 0j)


@helper
def passes_one_way(world: Record, platform: int, normal: complex, separation: float) -> bool:
    """Return whether `platform` is one-way, and not solid to a contact with its `normal`."""
    local_normal = get_shape_state(world, platform).one_way_normal
    return local_normal != 0j and (
        dot(local_normal * get_shape_body(platform).rotation, normal) < _MIN_LANDING_COSINE
        or separation < -MAX_LANDING_DEPTH
    )


@helper
def filter_one_way_contact(world: Record, arbiter: Record) -> bool:
    """Update the LANDED flag of `arbiter`. Return True if its shapes pass through each other."""
    shape_a = arbiter.shape_a
    shape_b = arbiter.shape_b
    normal = arbiter.normal
    if not (is_one_way(world, shape_a) or is_one_way(world, shape_b)):
        return False
    a, b = get_body(arbiter.body_a), get_body(arbiter.body_b)
    separation = 0.0
    for index in range(0 if arbiter.flags & LANDED else arbiter.count):
        contact = row(CP_CONTACT, arbiter.contacts, index)
        offset = b.centre + contact.offset_b - a.centre - contact.offset_a
        separation = min(separation, dot(offset, normal))
    is_passing = passes_one_way(world, shape_a, normal, separation) or passes_one_way(
        world, shape_b, -normal, separation
    )
    arbiter.flags = arbiter.flags & ~LANDED if is_passing else arbiter.flags | LANDED
    return is_passing
