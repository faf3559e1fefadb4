"""AABB tree (bounding volume hierarchy) maintenance: refit, top-down rebuild and tree rotations.

The inputs are Chipmunk's static and dynamic trees, which are changed in place. Only Chipmunk
allocates and frees nodes: these functions relink them, and never reorder the array of leaves.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, call_c, helper, kernel, row
from crepe.physics.kernels.accessors import (
    get_array_item,
    get_body,
    get_shape,
    get_shape_body,
    get_space,
    intersects_swept_box,
    is_static,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARRAY, CP_NODE, CP_TREE
from crepe.physics.kernels.layout import SHAPE, WORLD
from crepe.physics.kernels.synchronization import copy_shape_properties

type Addresses = NDArray[np.int64]


@helper
def get_filter_key(node: Record) -> int:
    """Return the negated group, or else the body, that all the shapes under `node` share; or 0.

    Two shapes with equal keys never collide.
    """
    if not node.shape:
        return int(node.filter_key)
    shape = get_shape(node.shape)
    return int(-shape.group or shape.body)


@helper
def _refit_node(node: Record) -> None:
    """Set the AABB and the filter key of an internal node from its children."""
    a, b = row(CP_NODE, node.a, 0), row(CP_NODE, node.b, 0)
    node.filter_key = get_filter_key(a) * (get_filter_key(a) == get_filter_key(b))
    node.low = complex(min(a.low.real, b.low.real), min(a.low.imag, b.low.imag))
    node.high = complex(max(a.high.real, b.high.real), max(a.high.imag, b.high.imag))


@helper
def refit_tree(tree: Record) -> Addresses:
    """Fit every AABB tightly to its shapes. Return the internal nodes, parents first."""
    leaves = row(CP_ARRAY, tree.leaves, 0)
    for index in range(leaves.count):
        leaf = row(CP_NODE, get_array_item(leaves, index), 0)
        shape = get_shape(leaf.shape)
        leaf.low, leaf.high = shape.low, shape.high
    internal_nodes = np.empty(leaves.count + 1, np.int64)
    internal_nodes[0] = tree.root
    node_count = 1
    for index in range(leaves.count - 1):
        node = row(CP_NODE, internal_nodes[index], 0)
        for child in (node.a, node.b):
            internal_nodes[node_count] = child
            node_count += not row(CP_NODE, child, 0).shape
    for index in range(leaves.count - 2, -1, -1):
        _refit_node(row(CP_NODE, internal_nodes[index], 0))
    return internal_nodes[: leaves.count - 1]


@helper
def _partition_leaves(aabbs: NDArray[np.float64], order: Addresses, start: int, end: int) -> int:
    """Partition `order[start:end]` in place, and return the index of the split.

    The split is at the midpoint of whichever of the four AABB coordinates has the largest range.
    Unlike a split by centres, that isolates a huge AABB near the root.
    """
    low = math.inf, math.inf, math.inf, math.inf
    high = -math.inf, -math.inf, -math.inf, -math.inf
    for index in range(start, end):
        leaf = order[index]
        left, bottom, right, top = aabbs[leaf, 0], aabbs[leaf, 1], aabbs[leaf, 2], aabbs[leaf, 3]
        low = min(low[0], left), min(low[1], bottom), min(low[2], right), min(low[3], top)
        high = max(high[0], left), max(high[1], bottom), max(high[2], right), max(high[3], top)
    axis = 0
    for other in range(1, 4):
        axis = other if high[other] - low[other] > high[axis] - low[axis] else axis
    midpoint = (low[axis] + high[axis]) / 2
    split = start
    for index in range(start, end):
        leaf = order[index]
        order[index], order[split] = order[split], leaf
        split += aabbs[leaf, axis] < midpoint
    return split if start < split < end else (start + end) // 2


@helper
def rebuild_tree(tree: Record, internal_nodes: Addresses) -> None:
    """Rebuild `tree` top-down, reusing `internal_nodes`, which remain ordered parents first."""
    leaves = row(CP_ARRAY, tree.leaves, 0)
    leaf_count = len(internal_nodes) + 1
    aabbs = np.empty((leaf_count, 4))
    order = np.arange(leaf_count)
    for index in range(leaf_count):
        leaf = row(CP_NODE, get_array_item(leaves, index), 0)
        aabbs[index, 0], aabbs[index, 1] = leaf.low.real, leaf.low.imag
        aabbs[index, 2], aabbs[index, 3] = leaf.high.real, leaf.high.imag
    ranges = np.empty((leaf_count, 2), np.int64)  # of each internal node, in `order`
    ranges[0, 0], ranges[0, 1] = 0, leaf_count
    used_count = 1
    for index in range(len(internal_nodes)):
        node = row(CP_NODE, internal_nodes[index], 0)
        start, end = ranges[index, 0], ranges[index, 1]
        split = _partition_leaves(aabbs, order, start, end)
        for child_start, child_end in ((start, split), (split, end)):
            child = get_array_item(leaves, order[child_start])
            if child_end - child_start > 1:
                child = internal_nodes[used_count]
                ranges[used_count, 0], ranges[used_count, 1] = child_start, child_end
                used_count += 1
            row(CP_NODE, child, 0).parent = internal_nodes[index]
            node.a, node.b = node.b, child
    for index in range(len(internal_nodes) - 1, -1, -1):
        _refit_node(row(CP_NODE, internal_nodes[index], 0))


@helper
def _get_union_half_perimeter(node_a: int, node_b: int) -> float:
    a, b = row(CP_NODE, node_a, 0), row(CP_NODE, node_b, 0)
    width = max(a.high.real, b.high.real) - min(a.low.real, b.low.real)
    return float(width + max(a.high.imag, b.high.imag) - min(a.low.imag, b.low.imag))


@helper
def _replace_child(parent: int, old_child: int, new_child: int) -> None:
    node = row(CP_NODE, parent, 0)
    node.a, node.b = (new_child, node.b) if node.a == old_child else (node.a, new_child)
    row(CP_NODE, new_child, 0).parent = parent


@helper
def _rotate_node(address: int) -> None:
    """Swap a child with a child of its sibling, if that reduces the sibling's perimeter."""
    node = row(CP_NODE, address, 0)
    best_gain, best_child, best_grandchild = 0.0, 0, 0
    for child, sibling_address in ((node.a, node.b), (node.b, node.a)):
        sibling = row(CP_NODE, sibling_address, 0)
        if not sibling.shape:
            half_perimeter = _get_union_half_perimeter(sibling.a, sibling.b)
            for grandchild, remaining in ((sibling.a, sibling.b), (sibling.b, sibling.a)):
                gain = half_perimeter - _get_union_half_perimeter(child, remaining)
                if gain > best_gain:
                    best_gain, best_child, best_grandchild = gain, child, grandchild
    if best_child:
        sibling_address = row(CP_NODE, best_grandchild, 0).parent
        _replace_child(address, best_child, best_grandchild)
        _replace_child(sibling_address, best_grandchild, best_child)
        _refit_node(row(CP_NODE, sibling_address, 0))


@helper
def _rebalance_ancestors(leaf: int) -> None:
    """Apply tree rotations (Kensler, 2008) from a newly inserted `leaf` up to the root.

    Chipmunk never rebalances, so leaves inserted in sorted order would degenerate into a list.
    """
    node = row(CP_NODE, leaf, 0).parent
    while node:
        _rotate_node(node)
        node = row(CP_NODE, node, 0).parent


@helper
def _is_rebuild_cheaper(new_count: int, old_count: int) -> bool:
    """Return whether a rebuild costs less than inserting `new_count` leaves one at a time."""
    return new_count**2 > 16 * old_count + 64


@helper
def rebalance_new_leaves(tree: Record, new_count: int) -> None:
    """Rebalance `tree` after Chipmunk has inserted its last `new_count` leaves."""
    leaves = row(CP_ARRAY, tree.leaves, 0)
    if _is_rebuild_cheaper(new_count, leaves.count - new_count):
        rebuild_tree(tree, refit_tree(tree))
        return
    for _ in range(int(math.log2(new_count)) + 1):  # a pass at least halves the depth of a list
        for index in range(leaves.count - new_count, leaves.count):
            _rebalance_ancestors(get_array_item(leaves, index))


@helper
def _find_leaf(tree: Record, shape_address: int) -> int:
    """Return the shape's leaf, or 0 if it is not in `tree`."""
    shape = get_shape(shape_address)
    centre = (shape.low + shape.high) * 0.5
    stack = [tree.root]
    while stack and tree.root:
        address = stack.pop()
        node = row(CP_NODE, address, 0)
        if node.shape == shape_address:
            return int(address)
        if not node.shape and intersects_swept_box(node.low, node.high, centre, 0j, 0j):
            stack.append(node.a)
            stack.append(node.b)
    return 0


@kernel("void(i8, i8)")
def reindex_body(world_address: int, body_address: int) -> None:
    """Update the leaves of a body's shapes after it has been teleported."""
    world = row(WORLD, world_address, 0)
    call_c(world.reindex_body, world.space, body_address)
    body = get_body(body_address)
    static_tree = row(CP_TREE, get_space(world).static_tree, 0)
    shape = body.first_shape if is_static(body) else 0  # the broad phase rebuilds the dynamic tree
    while shape:
        leaf = _find_leaf(static_tree, shape)
        if leaf:
            _rebalance_ancestors(leaf)
        shape = get_shape(shape).next_shape


@helper
def _insert_at_root(world: Record, tree: Record, shape: int) -> None:
    """Add `shape` as a sibling of the root, in constant time. The tree must then be rebuilt.

    The root is disguised as a leaf with an empty AABB, so that Chipmunk does not descend into it.
    """
    root = row(CP_NODE, tree.root, 0)
    root_shape = root.shape
    root.shape = root_shape or shape  # a real leaf keeps its shape, which is its hash key
    root.low = complex(math.inf, math.inf)
    call_c(world.add_shape, world.space, shape)
    root.shape = root_shape


@kernel("void(i8, i8[::1])")
def add_shapes(world_address: int, shape_indices: NDArray[np.int64]) -> None:
    """Add the shapes at `shape_indices` to the space, and keep both trees balanced."""
    world = row(WORLD, world_address, 0)
    space = get_space(world)
    shapes = np.empty_like(shape_indices)
    for index, shape_index in enumerate(shape_indices):
        # This wakes bodies, which moves leaves between the trees, so it precedes every insertion.
        copy_shape_properties(world, shape_index)
        shapes[index] = row(SHAPE, world.shapes, shape_index).shape
    for is_static_tree in (True, False):
        tree = row(CP_TREE, space.static_tree if is_static_tree else space.dynamic_tree, 0)
        new_count = 0
        for shape in shapes:
            new_count += is_static(get_shape_body(shape)) == is_static_tree
        leaves = row(CP_ARRAY, tree.leaves, 0)
        needs_rebuild = _is_rebuild_cheaper(new_count, leaves.count)
        for shape in shapes:
            if is_static(get_shape_body(shape)) != is_static_tree:
                continue
            if needs_rebuild and tree.root:
                _insert_at_root(world, tree, shape)
            else:
                call_c(world.add_shape, world.space, shape)
                _rebalance_ancestors(get_array_item(leaves, leaves.count - 1))
        if needs_rebuild:
            rebuild_tree(tree, refit_tree(tree))
