"""Copies the regions of a Chipmunk space out, and back to the same addresses.

Pointers therefore stay valid, and the simulation continues bit for bit. Chipmunk frees the blocks
of its pools only with the space. Those that are newer than the copy return to the free lists.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, call_c, call_c_pointer, get_address, helper, kernel, row
from crepe.physics.kernels.accessors import get_array_item, get_body
from crepe.physics.kernels.chipmunk_layout import (
    BLOCK_SIZE,
    CP_ARBITER,
    CP_ARRAY,
    CP_CONTACT_BUFFER,
    CP_HASH_BIN,
    CP_HASH_SET,
    CP_NODE,
    CP_POLYGON,
    CP_SPACE,
    CP_TREE,
    POINTER_ITEM,
    VERTEX,
)
from crepe.physics.kernels.layout import (
    ARRAY_ITEMS,
    BIN_POOL,
    BROAD_PHASE,
    NODE_POOL,
    SLEEPING_CONTACTS,
    SPACE_POOLS,
    STATIC_BODY,
    VERTICES,
)
from crepe.physics.kernels.space_regions import REGIONS
from crepe.table import Records

_ARBITER_SIZE = CP_ARBITER.itemsize
_BIN_SIZE = CP_HASH_BIN.itemsize
_NODE_SIZE = CP_NODE.itemsize
_VERTEX_SIZE = VERTEX.itemsize


@helper
def _copy_memory(destination: int, source: int, size: int) -> None:
    for index in range(size // 8):
        row(POINTER_ITEM, destination, index).address = row(POINTER_ITEM, source, index).address


@helper
def _get_data_size(region: Record) -> int:
    return int(region.size * (region.region_type < NODE_POOL))


@helper
def _get_data_address(region: Record) -> int:
    if region.region_type == ARRAY_ITEMS:
        return int(row(CP_ARRAY, region.address, 0).items)
    if region.region_type == VERTICES:
        return int(row(CP_POLYGON, region.address, 0).vertices)
    if region.region_type == SLEEPING_CONTACTS:
        return int(row(CP_ARBITER, region.address, 0).contacts)
    return int(region.address)


@kernel(f"i8({REGIONS})")
def measure_regions(regions: Records) -> int:
    """Return the total size of their data, in bytes."""
    size = 0
    for region in regions:
        size += _get_data_size(region)
    return size


@kernel(f"void({REGIONS}, u1[::1])")
def read_regions(regions: Records, data: NDArray[np.uint8]) -> None:
    position = get_address(data)
    for region in regions:
        _copy_memory(position, _get_data_address(region), _get_data_size(region))
        position += _get_data_size(region)


@helper
def _unlink_static_bodies(regions: Records) -> None:
    """Clear their lists of contacts and joints, which belong to the dynamic part of the state."""
    for region in regions:
        if region.region_type == STATIC_BODY:
            body = get_body(region.address)
            body.first_arbiter = body.first_constraint = 0


@helper
def _release_dynamic_state(space: Record, regions: Records, free_memory: int) -> None:
    _unlink_static_bodies(regions)
    for region in regions:
        if region.region_type == SLEEPING_CONTACTS:
            call_c(free_memory, _get_data_address(region))
    broad_phase = row(BROAD_PHASE, row(CP_TREE, space.dynamic_tree, 0).tree_class, 0)
    for index in range(broad_phase.cache_length):
        broad_phase.collision_id_cache[index, 0] = 0


@helper
def _recycle_node_blocks(tree: Record, first_block: int) -> None:
    blocks = row(CP_ARRAY, tree.blocks, 0)
    for index in range(first_block, blocks.count):
        for slot in range(BLOCK_SIZE // _NODE_SIZE):
            node = get_array_item(blocks, index) + slot * _NODE_SIZE
            row(CP_NODE, node, 0).parent = tree.pooled_nodes
            tree.pooled_nodes = node


@helper
def _rebuild_hash_set(hash_set: Record, first_new_block: int) -> None:
    """The table keeps its current size, which affects no result."""
    blocks = row(CP_ARRAY, hash_set.blocks, 0)
    for index in range(first_new_block, blocks.count):
        for slot in range(BLOCK_SIZE // _BIN_SIZE):
            address = get_array_item(blocks, index) + slot * _BIN_SIZE
            row(CP_HASH_BIN, address, 0).next = hash_set.pooled_bins
            hash_set.pooled_bins = address
    table = hash_set.table
    for index in range(hash_set.size):
        row(POINTER_ITEM, table, index).address = 0
    hash_set.count = 0
    address = hash_set.first_bin
    while address:
        hash_bin = row(CP_HASH_BIN, address, 0)
        bucket = row(POINTER_ITEM, table, int(hash_bin.hash % hash_set.size))
        hash_bin.next, bucket.address = bucket.address, address
        hash_set.count += 1
        address = hash_bin.next_in_use


@helper
def _find_contact_buffers(space: Record) -> NDArray[np.bool_]:
    """Return whether each of the space's blocks is a contact buffer, or else holds arbiters."""
    blocks = row(CP_ARRAY, space.blocks, 0)
    is_contact_buffer = np.zeros(blocks.count, np.bool_)
    buffer = space.contact_buffer
    while buffer:
        for index in range(blocks.count):
            is_contact_buffer[index] |= get_array_item(blocks, index) == buffer
        buffer = row(CP_CONTACT_BUFFER, buffer, 0).next
        buffer *= buffer != space.contact_buffer
    return is_contact_buffer


@helper
def _recycle_space_blocks(
    space: Record, first_block: int, is_contact_buffer: NDArray[np.bool_], push_item: int
) -> None:
    blocks = row(CP_ARRAY, space.blocks, 0)
    for index in range(first_block, blocks.count):
        block = get_array_item(blocks, index)
        if is_contact_buffer[index]:  # it becomes the oldest of the ring, and has expired
            space.contact_buffer = space.contact_buffer or block
            newest = row(CP_CONTACT_BUFFER, space.contact_buffer, 0)
            header = row(CP_CONTACT_BUFFER, block, 0)
            header.stamp, header.count = space.stamp - space.persistence - 1, 0
            header.next = newest.next
            newest.next = block
        else:
            for slot in range(BLOCK_SIZE // _ARBITER_SIZE):
                call_c(push_item, space.pooled_arbiters, block + slot * _ARBITER_SIZE)


@kernel(f"void(i8, {REGIONS}, {REGIONS}, u1[::1], UniTuple(i8, 3))")
def write_regions(
    space_address: int,
    current_regions: Records,
    regions: Records,
    data: NDArray[np.uint8],
    functions: tuple[int, int, int],
) -> None:
    """Write one part of the state. For the dynamic part, `current_regions` lists what it replaces.

    `functions` are the addresses of cpContactArrAlloc, of the matching `free` and of cpArrayPush.
    """
    allocate_contacts, free_memory, push_item = functions
    space = row(CP_SPACE, space_address, 0)
    is_contact_buffer = _find_contact_buffers(space)
    if len(current_regions):
        _release_dynamic_state(space, current_regions, free_memory)
    position = get_address(data)
    for region in regions:
        region_type, address, size = region.region_type, region.address, _get_data_size(region)
        if region_type == ARRAY_ITEMS:  # an array never shrinks, so they fit
            row(CP_ARRAY, address, 0).count = size // 8
        elif region_type == SLEEPING_CONTACTS:
            arbiter = row(CP_ARBITER, address, 0)
            arbiter.contacts = call_c_pointer(allocate_contacts, arbiter.count)
        elif region_type == VERTICES:  # a game may have changed their number, through pymunk
            size *= size == 2 * row(CP_POLYGON, address, 0).count * _VERTEX_SIZE
        elif region_type == NODE_POOL:
            _recycle_node_blocks(row(CP_TREE, address, 0), region.size)
        elif region_type == BIN_POOL:
            _rebuild_hash_set(row(CP_HASH_SET, address, 0), region.size)
        elif region_type == SPACE_POOLS:
            _recycle_space_blocks(space, region.size, is_contact_buffer, push_item)
        _copy_memory(_get_data_address(region), position, size)
        position += _get_data_size(region)
    if not len(current_regions):
        _unlink_static_bodies(regions)
