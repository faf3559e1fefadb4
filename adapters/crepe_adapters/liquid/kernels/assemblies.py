"""Connected components ("assemblies") of the bodies that may overlap, such as a ragdoll's limbs.

The inputs are the active proxies and Chipmunk's AABB trees. Particles press only on the outside of
an assembly, so only the sum of its members' forces is comparable with Archimedes' force. An
assembly is a linked list of proxies through `next_member`, which starts at their common `root`.
"""

import math
from typing import Any

from numpy.typing import NDArray

from crepe.kit import (
    SHAPE,
    Filter,
    Record,
    cross,
    get_body,
    get_convex_proxy,
    get_extent,
    get_filtered_shape_index,
    get_previous_vertex,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    get_vertex,
    helper,
    is_dynamic,
    length,
    passes_collision_filter,
    row,
    traverse_tree,
)
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext, UprightBounds

type Array = NDArray[Any]


@helper
def find_overlaps(world: Record, query_filter: Filter, shape: int, overlaps: Array) -> int:
    """Fill `overlaps` with the other dynamic shapes that may overlap `shape`. Return the count."""
    low, high = get_shape(shape).low, get_shape(shape).high
    count = 0
    for node in get_tree_roots(world):
        while node and count < len(overlaps):
            other, node = traverse_tree(node, (low + high) / 2, 0j, (high - low) / 2, 0j)
            if (
                other != shape
                and get_filtered_shape_index(world, other, query_filter)
                and is_dynamic(get_shape_body(other))
            ):
                are_jointed = (
                    get_shape_body(shape).first_constraint
                    and get_shape_body(other).first_constraint
                )
                if are_jointed or not passes_collision_filter(shape, other):
                    overlaps[count] = other
                    count += 1
    return count


@helper
def _merge_assemblies(proxies: Array, root: int, other_root: int) -> None:
    member = last_member = other_root
    while member:
        proxies[member].root = root
        last_member = member
        member = proxies[member].next_member
    proxies[last_member].next_member = proxies[root].next_member
    proxies[root].next_member = other_root


@helper
def link_assemblies(context: CouplingContext, active_indices: Array, overlaps: Array) -> None:
    """Merge each body that touches the liquid with the bodies that may overlap it."""
    world = context.world
    query_filter = context.query_filter
    proxies = context.proxies
    for index in active_indices:
        proxies[index].root = index
        proxies[index].next_member = 0
    for index in active_indices:
        proxy = proxies[index]
        body = get_body(proxy.body)
        shape = body.first_shape if proxy.impulse_magnitude_sum and is_dynamic(body) else 0
        while shape:
            if get_filtered_shape_index(world, shape, query_filter):
                for other_shape in overlaps[: find_overlaps(world, query_filter, shape, overlaps)]:
                    other = proxies[
                        row(SHAPE, world.shapes, get_shape_index(world, other_shape)).body
                    ]
                    is_active = other.active_step == proxy.active_step
                    if is_active and other.root != proxy.root and not other.is_unresolved:
                        _merge_assemblies(proxies, proxy.root, other.root)
            shape = get_shape(shape).next_shape


@helper
def get_shape_area(shape: int) -> float:
    """Return the area of a convex shape, including its rounding."""
    convex_proxy = get_convex_proxy(shape, False)
    _, vertex_count, radius = convex_proxy
    area = math.pi * radius**2
    for index in range(vertex_count):
        start, end = get_previous_vertex(convex_proxy, index), get_vertex(convex_proxy, index)
        area += cross(start, end) / 2 + length(end - start) * radius
    return area


@helper
def measure_assembly(context: CouplingContext, root: int) -> UprightBounds:
    """Set each member's `area`, and return the assembly's bounds."""
    up = context.up
    right = -1j * up
    low, high = complex(math.inf, math.inf), complex(-math.inf, -math.inf)
    member = root
    while member:
        proxy = context.proxies[member]
        proxy.area = 0.0
        shape = get_body(proxy.body).first_shape
        while shape:
            if get_filtered_shape_index(context.world, shape, context.query_filter):
                convex_proxy = get_convex_proxy(shape, True)
                proxy.area += get_shape_area(shape)
                low = complex(
                    min(low.real, -get_extent(convex_proxy, -right)),
                    min(low.imag, -get_extent(convex_proxy, -up)),
                )
                high = complex(
                    max(high.real, get_extent(convex_proxy, right)),
                    max(high.imag, get_extent(convex_proxy, up)),
                )
            shape = get_shape(shape).next_shape
        member = proxy.next_member
    return UprightBounds(low, high)
