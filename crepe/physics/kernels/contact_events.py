"""Contact event queue, which kernels fill during a step and physics/contacts.py reads after it.

The inputs are the WORLD record and a pair of shapes, with their contact point and normal.
The buffer has a reserved row for the EXIT of each reported pair, so an EXIT is never dropped.
"""

from crepe.native.jit import Record, helper, row
from crepe.physics.kernels.accessors import get_shape_index, get_shape_state
from crepe.physics.kernels.layout import CONTACT_EVENT, EXIT


@helper
def has_contact_listener(world: Record, shape_a: int, shape_b: int) -> bool:
    if not (get_shape_index(world, shape_a) and get_shape_index(world, shape_b)):
        return False
    return bool(
        world.reports_all_contacts
        or get_shape_state(world, shape_a).has_listeners
        or get_shape_state(world, shape_b).has_listeners
    )


@helper
def enqueue_contact_event(
    world: Record,
    event_type: int,
    shape_a: int,
    shape_b: int,
    point: complex,
    normal: complex,
    speed: float,
) -> bool:
    """Append a CONTACT_EVENT. Return False, and append nothing, if the buffer is full."""
    if event_type != EXIT and world.contact_event_count >= world.contact_event_capacity:
        return False
    event = row(CONTACT_EVENT, world.contact_events, world.contact_event_count)
    event.event_type = event_type
    event.shape_index_a = get_shape_index(world, shape_a)
    event.shape_index_b = get_shape_index(world, shape_b)
    event.point = point
    event.normal = normal
    event.speed = speed
    world.contact_event_count += 1
    return True
