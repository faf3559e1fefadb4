"""Capsule fitting for the edges of a mass-spring mesh: the solid threads of cloth and rope.

The inputs are the world's address and THREADED_BODY rows. Each node has at least one capsule for
each of its neighbours, which extends from the node to the midpoint between them. A node's capsules
are interchangeable, and any whose neighbour is destroyed or absent gets a length of 0. Sleeping
nodes are skipped.
"""

from crepe.kit import (
    WORLD,
    Record,
    get_array_signature,
    get_body,
    get_convex_proxy,
    get_shape,
    helper,
    is_static,
    kernel,
    row,
    set_capsule_end,
)
from crepe.table import Records
from crepe_adapters.soft_bodies.kernels.layout import NEIGHBOURS, NODE, THREADED_BODY
from crepe_adapters.soft_bodies.kernels.nodes import get_node_body


@helper
def _fit_node_capsules(world: Record, soft_body: Record, node_index: int) -> None:
    body_address = get_node_body(world, row(NODE, soft_body.nodes_address, node_index))
    body = get_body(body_address)
    neighbours = row(NEIGHBOURS, soft_body.neighbours_address, node_index)
    is_moving = body_address != 0 and not (body.sleeping or is_static(body))
    shape = body.first_shape if is_moving else 0
    slot = 0
    while shape:
        _, vertex_count, _ = get_convex_proxy(shape, False)
        if get_shape(shape).group == soft_body.collision_group and vertex_count == 2:
            offset = 0j
            if slot < neighbours.count:
                neighbour = row(NODE, soft_body.nodes_address, neighbours.indices[slot])
                neighbour_address = get_node_body(world, neighbour)
                if neighbour_address:
                    offset = get_body(neighbour_address).centre - body.centre
            set_capsule_end(world, shape, 0.5 * offset * body.rotation.conjugate())
            slot += 1
        shape = get_shape(shape).next_shape


@kernel(f"void(i8, {get_array_signature(THREADED_BODY)})")
def fit_capsules(world_address: int, soft_bodies: Records) -> None:
    """Extend each node's capsules halfway to its neighbours."""
    world = row(WORLD, world_address, 0)
    for soft_body in soft_bodies:
        for node_index in range(soft_body.node_count):
            _fit_node_capsules(world, soft_body, node_index)
