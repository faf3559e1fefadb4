"""Contact graph traversal, for kernels outside crepe.physics.

The inputs are addresses of Chipmunk arbiters, each of which is the contact manifold of two shapes.
A body's arbiters form a linked list, from its `first_arbiter` to 0, that is valid between steps.
"""

from crepe.native.jit import helper, row
from crepe.physics.kernels.accessors import get_body
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_CONTACT


@helper
def get_next_arbiter(arbiter_address: int, body_address: int) -> int:
    """Return the address of the next arbiter in the list of that body, or 0 after the last."""
    arbiter = row(CP_ARBITER, arbiter_address, 0)
    return int(arbiter.next_of_a if arbiter.body_a == body_address else arbiter.next_of_b)


@helper
def get_contact_count(arbiter_address: int) -> int:
    return int(row(CP_ARBITER, arbiter_address, 0).count)


@helper
def get_contact_point(arbiter_address: int, index: int) -> complex:
    """Return contact point `index` on the arbiter's first shape, in the world's frame."""
    arbiter = row(CP_ARBITER, arbiter_address, 0)
    contact = row(CP_CONTACT, arbiter.contacts, index)
    return complex(get_body(arbiter.body_a).centre + contact.offset_a)
