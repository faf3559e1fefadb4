"""Lists the regions of memory that hold the state of a Chipmunk space, for snapshots.

The state has three parts, so that the two that seldom change need not be copied each time: the
static bodies with their shapes, the static tree, and the rest. Each function writes rows of REGION
while there is capacity, and returns the number that it needs. A region's `address` and `size` are:

- BYTES, STATIC_BODY: those of memory that never moves. A STATIC_BODY has a contact or a joint.
- ARRAY_ITEMS: the CP_ARRAY, and the size of its items, which move when it grows.
- VERTICES: the polygon, and the size of its vertices, which move when they are set.
- SLEEPING_CONTACTS: the arbiter, and the size of its contacts, which are freed when it wakes.
- NODE_POOL, BIN_POOL, SPACE_POOLS: the tree, hash set or space, and its number of blocks.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, get_array_signature, helper, kernel, row
from crepe.physics.kernels.accessors import (
    get_array_item,
    get_body,
    get_shape,
    is_static,
)
from crepe.physics.kernels.chipmunk_layout import (
    BLOCK_SIZE,
    CIRCLE,
    CP_ARBITER,
    CP_ARRAY,
    CP_BODY,
    CP_CIRCLE,
    CP_CONSTRAINT,
    CP_CONTACT,
    CP_CONTACT_BUFFER,
    CP_HASH_BIN,
    CP_HASH_SET,
    CP_POLYGON,
    CP_SHAPE_CLASS,
    CP_SPACE,
    CP_TREE,
    POLYGON,
    VERTEX,
)
from crepe.physics.kernels.layout import (
    ARRAY_ITEMS,
    BIN_POOL,
    BROAD_PHASE,
    BYTES,
    NODE_POOL,
    REGION,
    SLEEPING_CONTACTS,
    SPACE_POOLS,
    STATIC_BODY,
    VERTICES,
)
from crepe.table import Records, get_field_offset

REGIONS = get_array_signature(REGION)

_ARBITER_SIZE = CP_ARBITER.itemsize
_BODY_SIZE = CP_BODY.itemsize
_CIRCLE_SIZE = CP_CIRCLE.itemsize
_CONTACT_SIZE = CP_CONTACT.itemsize
_CONTACT_BUFFER_SIZE = CP_CONTACT_BUFFER.itemsize
_SEGMENT_SIZE = 328  # only a game creates these, through pymunk
_SPACE_SIZE = CP_SPACE.itemsize
_TREE_SIZE = CP_TREE.itemsize
_VERTEX_SIZE = VERTEX.itemsize
_VERTEX_COUNT_OFFSET = get_field_offset(CP_POLYGON, "count")
_BIN_LISTS_OFFSET = get_field_offset(CP_HASH_SET, "pooled_bins")
_CACHE_OFFSET = get_field_offset(BROAD_PHASE, "collision_id_cache")


@helper
def _add_region(regions: Records, count: int, region_type: int, address: int, size: int) -> int:
    if count < len(regions):
        region = regions[count]
        region.address, region.size, region.region_type = address, size, region_type
    return count + 1


@helper
def _add_array(regions: Records, count: int, array: int) -> int:
    return _add_region(regions, count, ARRAY_ITEMS, array, 8 * row(CP_ARRAY, array, 0).count)


@helper
def _add_pool(regions: Records, count: int, pool_type: int, owner: int, block_array: int) -> int:
    blocks = row(CP_ARRAY, block_array, 0)
    for index in range(blocks.count):
        count = _add_region(regions, count, BYTES, get_array_item(blocks, index), BLOCK_SIZE)
    return _add_region(regions, count, pool_type, owner, blocks.count)


@helper
def _add_hash_set(regions: Records, count: int, address: int) -> int:
    """Its table is omitted, and is rebuilt from its bins."""
    count = _add_region(regions, count, BYTES, address + _BIN_LISTS_OFFSET, 16)
    return _add_pool(regions, count, BIN_POOL, address, row(CP_HASH_SET, address, 0).blocks)


@helper
def _add_tree(regions: Records, count: int, address: int) -> int:
    tree = row(CP_TREE, address, 0)
    count = _add_region(regions, count, BYTES, address, _TREE_SIZE)
    count = _add_array(regions, count, tree.leaves)
    count = _add_hash_set(regions, count, tree.leaf_set)
    return _add_pool(regions, count, NODE_POOL, address, tree.blocks)


@helper
def _add_body_with_shapes(regions: Records, count: int, body: int, body_type: int) -> int:
    count = _add_region(regions, count, body_type, body, _BODY_SIZE)
    shape = get_body(body).first_shape
    while shape:
        shape_type = row(CP_SHAPE_CLASS, get_shape(shape).shape_class, 0).shape_type
        if shape_type == POLYGON:
            vertices_size = 2 * row(CP_POLYGON, shape, 0).count * _VERTEX_SIZE
            count = _add_region(regions, count, BYTES, shape, _VERTEX_COUNT_OFFSET)
            count = _add_region(regions, count, VERTICES, shape, vertices_size)
        else:
            size = _CIRCLE_SIZE if shape_type == CIRCLE else _SEGMENT_SIZE
            count = _add_region(regions, count, BYTES, shape, size)
        shape = get_shape(shape).next_shape
    return count


@helper
def _add_arbiter(regions: Records, count: int, address: int, is_sleeping: bool) -> int:
    arbiter = row(CP_ARBITER, address, 0)
    count = _add_region(regions, count, BYTES, address, _ARBITER_SIZE)
    contacts_size = arbiter.count * _CONTACT_SIZE
    if is_sleeping:
        count = _add_region(regions, count, SLEEPING_CONTACTS, address, contacts_size)
    elif contacts_size:
        count = _add_region(regions, count, BYTES, arbiter.contacts, contacts_size)
    for body in (arbiter.body_a, arbiter.body_b):
        if get_body(body).first_arbiter == address and is_static(get_body(body)):
            count = _add_region(regions, count, STATIC_BODY, body, _BODY_SIZE)
    return count


@helper
def _add_sleeping_arbiters(regions: Records, count: int, body: int) -> int:
    """An arbiter belongs to its first body, unless that is static."""
    address = get_body(body).first_arbiter
    while address:
        arbiter = row(CP_ARBITER, address, 0)
        if arbiter.body_a == body or is_static(get_body(arbiter.body_a)):
            count = _add_arbiter(regions, count, address, True)
        address = arbiter.next_of_a if arbiter.body_a == body else arbiter.next_of_b
    return count


@helper
def _is_moving_member(body: Record) -> bool:
    """A joint's anchor may be a body that is in no space."""
    return body.space != 0 and not is_static(body)


@helper
def _add_constraints(regions: Records, count: int, body: int, sizes: NDArray[np.int64]) -> int:
    address = get_body(body).first_constraint
    while address:
        constraint = row(CP_CONSTRAINT, address, 0)
        other = constraint.b if constraint.a == body else constraint.a
        is_anchored = not _is_moving_member(get_body(other))
        if is_anchored and get_body(other).first_constraint == address:
            count = _add_region(regions, count, STATIC_BODY, other, _BODY_SIZE)
        if is_anchored or constraint.a == body:
            for index in range(len(sizes)):
                if sizes[index, 0] == constraint.constraint_class:
                    count = _add_region(regions, count, BYTES, address, sizes[index, 1])
        address = constraint.next_of_a if constraint.a == body else constraint.next_of_b
    return count


@helper
def _add_moving_bodies(
    regions: Records, count: int, space: Record, constraint_sizes: NDArray[np.int64]
) -> int:
    for array in (space.awake_bodies, space.sleeping_islands):
        bodies = row(CP_ARRAY, array, 0)
        for index in range(bodies.count):
            body = get_array_item(bodies, index)
            while body:
                count = _add_body_with_shapes(regions, count, body, BYTES)
                count = _add_constraints(regions, count, body, constraint_sizes)
                if get_body(body).sleeping:
                    count = _add_sleeping_arbiters(regions, count, body)
                body = get_body(body).next_sleeping_body
    return count


@helper
def _add_cached_arbiters(regions: Records, count: int, space: Record) -> int:
    hash_bin = row(CP_HASH_SET, space.cached_arbiters, 0).first_bin
    while hash_bin:
        count = _add_arbiter(regions, count, row(CP_HASH_BIN, hash_bin, 0).item, False)
        hash_bin = row(CP_HASH_BIN, hash_bin, 0).next_in_use
    count = _add_hash_set(regions, count, space.cached_arbiters)
    buffer = space.contact_buffer
    while buffer:
        count = _add_region(regions, count, BYTES, buffer, _CONTACT_BUFFER_SIZE)
        buffer = row(CP_CONTACT_BUFFER, buffer, 0).next
        buffer *= buffer != space.contact_buffer
    return count


@kernel(f"i8(i8, {REGIONS}, i8[:, ::1])")
def list_dynamic_regions(
    space_address: int, regions: Records, constraint_sizes: NDArray[np.int64]
) -> int:
    """Each row of `constraint_sizes` is a constraint class's address, and its struct's size."""
    space = row(CP_SPACE, space_address, 0)
    count = _add_region(regions, 0, BYTES, space_address, _SPACE_SIZE)
    for array in (
        space.awake_bodies,
        space.sleeping_islands,
        space.constraints,
        space.arbiters,
        space.pooled_arbiters,
    ):
        count = _add_array(regions, count, array)
    count = _add_tree(regions, count, space.dynamic_tree)
    count = _add_moving_bodies(regions, count, space, constraint_sizes)
    count = _add_cached_arbiters(regions, count, space)
    broad_phase = row(CP_TREE, space.dynamic_tree, 0).tree_class
    cache_size = 16 * row(BROAD_PHASE, broad_phase, 0).cache_length
    count = _add_region(regions, count, BYTES, broad_phase, _CACHE_OFFSET + cache_size)
    block_count = row(CP_ARRAY, space.blocks, 0).count
    return _add_region(regions, count, SPACE_POOLS, space_address, block_count)


@kernel(f"i8(i8, {REGIONS})")
def list_static_tree_regions(space_address: int, regions: Records) -> int:
    return _add_tree(regions, 0, row(CP_SPACE, space_address, 0).static_tree)


@kernel(f"i8(i8, {REGIONS})")
def list_static_body_regions(space_address: int, regions: Records) -> int:
    space = row(CP_SPACE, space_address, 0)
    count = _add_array(regions, 0, space.static_bodies)
    bodies = row(CP_ARRAY, space.static_bodies, 0)
    for index in range(bodies.count):
        count = _add_body_with_shapes(regions, count, get_array_item(bodies, index), STATIC_BODY)
    return count


@kernel("UniTuple(i8, 2)(i8)")
def get_static_tree_version(space_address: int) -> tuple[int, int]:
    """Return two numbers, of which one changes with the tree: its stamp and its leaf count."""
    tree = row(CP_TREE, row(CP_SPACE, space_address, 0).static_tree, 0)
    return tree.stamp, row(CP_ARRAY, tree.leaves, 0).count
