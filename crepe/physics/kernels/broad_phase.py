"""Broad phase: breadth-first tree-versus-tree traversal, which replaces Chipmunk's pair search.

The inputs are the dynamic and the static AABB tree. Chipmunk enlarges each AABB by six steps of
motion, and keeps the resulting pairs in linked lists. This module tests tight AABBs in every step,
and passes each overlapping pair to the narrow phase once, sorted by insertion order, which suits
both the cache and the solver.

Overlap tests are unpredictable branches, so the loops are branchless: they write every candidate,
and advance the output index only for those that they keep.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, call_c, callback, helper, row
from crepe.physics.kernels.aabb_tree import Addresses, get_filter_key, rebuild_tree, refit_tree
from crepe.physics.kernels.accessors import get_array_item, get_shape
from crepe.physics.kernels.chipmunk_layout import (
    CP_ARRAY,
    CP_LEAF,
    CP_NODE,
    CP_SPACE,
    CP_TREE,
    POINTER,
)
from crepe.physics.kernels.layout import BROAD_PHASE, COLLISION_ID_CACHE_SIZE, WORLD
from crepe.physics.kernels.restitution import resolve_impacts
from crepe.table import record

_REBUILD_COST = 24  # AABB tests per leaf
_UNLIMITED_COST = 1 << 62
_NODE_PAIR = record(a=POINTER, b=POINTER)


@helper
def _set_pair(pairs: Addresses, index: int, a: int, b: int) -> None:
    pair = row(_NODE_PAIR, pairs.ctypes.data, index)
    pair.a, pair.b = a, b


@helper
def _aabbs_overlap(node_a: int, node_b: int) -> bool:
    a, b = row(CP_NODE, node_a, 0), row(CP_NODE, node_b, 0)
    overlaps_x = (a.low.real <= b.high.real) & (b.low.real <= a.high.real)
    return bool(overlaps_x & (a.low.imag <= b.high.imag) & (b.low.imag <= a.high.imag))


@helper
def _get_half_perimeter(node: Record) -> float:
    size = node.high - node.low
    return float(size.real + size.imag)


@helper
def _find_leaf_pairs(
    dynamic_root: int, static_root: int, internal_nodes: Addresses, max_cost: int
) -> tuple[Addresses, int]:
    """Return the pairs of overlapping leaves, and the cost in AABB tests.

    The search stops, with an incomplete result, once the cost exceeds `max_cost`.
    """
    # The first level is the children of each internal node of the dynamic tree, and the two roots.
    level = np.empty((len(internal_nodes) + 1, 2), np.int64)
    level_size = 0
    for address in internal_nodes:
        node = row(CP_NODE, address, 0)
        node_a, node_b = node.a, node.b
        _set_pair(level, level_size, node_a, node_b)
        level_size += _aabbs_overlap(node_a, node_b) & (node.filter_key == 0)
    _set_pair(level, level_size, dynamic_root, static_root)
    level_size += static_root != 0
    leaf_pairs = np.empty((0, 2), np.int64)
    pair_count = cost = 0
    while level_size and cost <= max_cost:
        if len(leaf_pairs) < pair_count + level_size:
            old_pairs = leaf_pairs
            leaf_pairs = np.empty((2 * (pair_count + level_size), 2), np.int64)
            for index in range(pair_count):
                _set_pair(leaf_pairs, index, old_pairs[index, 0], old_pairs[index, 1])
        cost += level_size
        # Output the pairs of two leaves. Keep the others, with the node to descend into first.
        pending_count = 0
        for index in range(level_size):
            node_a, node_b = level[index, 0], level[index, 1]
            a, b = row(CP_NODE, node_a, 0), row(CP_NODE, node_b, 0)
            are_leaves = (a.shape != 0) & (b.shape != 0)
            is_b_larger = _get_half_perimeter(a) < _get_half_perimeter(b)
            swap = int((a.shape != 0) | (b.shape == 0) & is_b_larger)
            _set_pair(leaf_pairs, pair_count, node_a, node_b)
            level[pending_count, swap], level[pending_count, 1 - swap] = node_a, node_b
            pair_count += are_leaves
            pending_count += not are_leaves
        pending = level
        level = np.empty((2 * pending_count, 2), np.int64)
        level_size = 0
        for index in range(pending_count):
            parent, other = row(CP_NODE, pending[index, 0], 0), pending[index, 1]
            for child in (parent.a, parent.b):
                _set_pair(level, level_size, child, other)
                level_size += _aabbs_overlap(child, other)
    return leaf_pairs[:pair_count], cost


@helper
def _filter_pairs(pairs: Addresses) -> Addresses:
    """Remove the pairs within one body or group, which Chipmunk would reject one at a time."""
    count = 0
    for index in range(len(pairs)):
        leaf_a, leaf_b = pairs[index, 0], pairs[index, 1]
        _set_pair(pairs, count, leaf_a, leaf_b)
        count += get_filter_key(row(CP_NODE, leaf_a, 0)) != get_filter_key(row(CP_NODE, leaf_b, 0))
    return pairs[:count]


@helper
def _get_leaf_rank(dynamic_leaves: Record, leaf: int) -> int:
    """Return the insertion index of `leaf`; in the static tree, its bitwise complement."""
    index = row(CP_LEAF, leaf, 0).index
    is_in_dynamic_tree = (
        index < dynamic_leaves.count and get_array_item(dynamic_leaves, index) == leaf
    )
    return int(index if is_in_dynamic_tree else ~index)


@helper
def _sort_pairs(dynamic_leaves: Record, pairs: Addresses) -> NDArray[np.int32]:
    """Return the lower and the higher rank of each pair, sorted by the higher and then the lower.

    It is a radix sort of two counting-sort passes, in which all static leaves share one bucket.
    """
    ranks = np.empty((2, len(pairs), 2), np.int32)  # two buffers, which the passes alternate
    starts = np.zeros((2, dynamic_leaves.count + 2), np.int32)
    for index in range(len(pairs)):
        a = _get_leaf_rank(dynamic_leaves, pairs[index, 0])
        b = _get_leaf_rank(dynamic_leaves, pairs[index, 1])
        swap = int(a > b)
        ranks[0, index, swap], ranks[0, index, 1 - swap] = a, b
        starts[swap, max(a, -1) + 2] += 1
        starts[1 - swap, max(b, -1) + 2] += 1
    for key in range(2):
        for rank in range(dynamic_leaves.count):
            starts[key, rank + 1] += starts[key, rank]
        for index in range(len(pairs)):
            bucket = max(ranks[key, index, key], -1) + 1
            destination = starts[key, bucket]
            starts[key, bucket] = destination + 1
            ranks[1 - key, destination, 0] = ranks[key, index, 0]
            ranks[1 - key, destination, 1] = ranks[key, index, 1]
    sorted_ranks: NDArray[np.int32] = ranks[0]
    return sorted_ranks


@callback("void(i8, i8, i8)")
def collide_overlapping_pairs(tree_address: int, collide: int, space: int) -> None:
    """Refit the dynamic AABB tree, and call the narrow phase `collide` for each overlapping pair.

    Rebuild the tree once the accumulated excess of AABB tests exceeds `_REBUILD_COST` per leaf.
    Chipmunk calls this as the tree's `reindexQuery`, directly before its solver.
    """
    tree = row(CP_TREE, tree_address, 0)
    if not tree.root:
        return
    state = row(BROAD_PHASE, tree.tree_class, 0)
    static_tree = row(CP_TREE, row(CP_SPACE, space, 0).static_tree, 0)
    leaves, static_leaves = row(CP_ARRAY, tree.leaves, 0), row(CP_ARRAY, static_tree.leaves, 0)

    internal_nodes = refit_tree(tree)
    max_cost = state.baseline_cost + _REBUILD_COST * leaves.count - state.excess_cost
    pairs, cost = _find_leaf_pairs(tree.root, static_tree.root, internal_nodes, max_cost)
    # The second term is for spatial queries, which a degraded tree slows too.
    state.excess_cost += max(cost - state.baseline_cost, 0) + leaves.count // 16
    if cost > max_cost:
        rebuild_tree(tree, internal_nodes)
        pairs, cost = _find_leaf_pairs(tree.root, static_tree.root, internal_nodes, _UNLIMITED_COST)
        state.baseline_cost = cost
        state.excess_cost = 0
    state.baseline_cost = min(state.baseline_cost, cost)

    ranks = _sort_pairs(leaves, _filter_pairs(pairs))
    stack_depths = np.zeros(leaves.count, np.int32)
    pair_number = 0  # among the pairs with the same higher rank
    for index in range(len(ranks)):
        low, high = ranks[index, 0], ranks[index, 1]
        leaf_a = get_array_item(static_leaves, ~low) if low < 0 else get_array_item(leaves, low)
        leaf_b = get_array_item(leaves, high)
        # The solver is biased towards a pair's first contact point, and solves alternate levels of
        # a stack together. If all those pairs had the same orientation, the stack would lean.
        stack_depths[high] = 0 if low < 0 else stack_depths[low] + 1
        if stack_depths[high] & 2:
            leaf_a, leaf_b = leaf_b, leaf_a
        shape_a, shape_b = row(CP_NODE, leaf_a, 0).shape, row(CP_NODE, leaf_b, 0).shape
        pair_number = pair_number + 1 if index and high == ranks[index - 1, 1] else 0
        cache_index = (4 * high + pair_number) % COLLISION_ID_CACHE_SIZE
        state.cache_length = max(state.cache_length, cache_index + 1)
        cache_entry = state.collision_id_cache[cache_index]
        pair_key = get_shape(shape_a).hash_id << 32 | get_shape(shape_b).hash_id
        collision_id = cache_entry[1] * (cache_entry[0] == pair_key)
        cache_entry[1] = call_c(collide, shape_a, shape_b, collision_id, space)
        cache_entry[0] = pair_key

    world = row(WORLD, state.world, 0)
    if world.any_contact_restitution:
        world.any_contact_restitution = False
        resolve_impacts(world)
