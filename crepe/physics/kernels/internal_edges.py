"""Internal edge (ghost collision) detection, at the seams between static or kinematic shapes.

The input is a contact point and its normal. A contact is on an internal edge if an adjacent shape
continues the surface past it, so that a body would otherwise catch on a seam between two tiles.
"""

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import dot
from crepe.physics.kernels.accessors import (
    can_collide,
    get_convex_proxy,
    get_shape,
    get_shape_body,
    get_tree_roots,
    is_dynamic,
    is_static,
    traverse_tree,
)
from crepe.physics.kernels.convex_distance import (
    get_edge,
    get_edge_count,
    get_extent,
    get_previous_vertex,
)
from crepe.physics.kernels.layout import DEEP_PENETRATION, SWEPT_AABB
from crepe.physics.kernels.one_way import is_one_way, passes_one_way

_COPLANAR_TOLERANCE = 1e-4  # metres
_MAX_DEPTH = 10 * DEEP_PENETRATION  # of a contact point below the surface that covers it


@helper
def _find_covering_normal(
    world: Record, neighbour: int, surface: int, point: complex, normal: complex, centre: complex
) -> complex:
    """Return the normal of an edge of `neighbour` that continues `surface` past `point`, or 0.

    `normal` is the contact normal of `surface`, and `centre` is that of the colliding body.
    """
    proxy, surface_proxy = get_convex_proxy(neighbour, True), get_convex_proxy(surface, True)
    covering_normal = 0j
    for index in range(get_edge_count(proxy)):
        edge = get_edge(proxy.vertices, index)
        plane_offset = dot(edge.normal, edge.point) + proxy.radius
        depth = plane_offset - dot(edge.normal, point)
        if depth < -_COPLANAR_TOLERANCE:
            return 0j  # `point` is outside `neighbour`
        if (
            depth < _MAX_DEPTH
            and dot(edge.normal, centre) > plane_offset
            and get_extent(surface_proxy, edge.normal) <= plane_offset + _COPLANAR_TOLERANCE
            and dot(edge.normal, normal) < 1.0 - 1e-9
            and not passes_one_way(world, neighbour, edge.normal, -depth)
        ):
            start = get_previous_vertex(proxy, index)
            edge_extent = max(dot(edge.point, normal), dot(start, normal))
            rounding = proxy.radius * dot(edge.normal, normal)
            if edge_extent + rounding > dot(point, normal) + _COPLANAR_TOLERANCE:
                covering_normal = edge.normal
    return covering_normal


@helper
def get_internal_edge_normal(
    world: Record, surface: int, shape: int, point: complex, normal: complex
) -> complex:
    """Return the true surface normal if a contact is on an internal edge, and otherwise 0.

    The dynamic `shape` touches the static or kinematic `surface` at `point`, with its `normal`.
    """
    is_surface_static = is_static(get_shape_body(surface))
    centre = get_shape_body(shape).centre
    static_root, dynamic_root = get_tree_roots(world)
    node, swept_count = static_root if is_surface_static else dynamic_root, 0
    if world.is_predicting and not is_surface_static:  # the tree does not have the future poses
        node, swept_count = 0, world.swept_aabb_count
    while node or swept_count:
        if node:
            neighbour, node = traverse_tree(node, point, 0j, _COPLANAR_TOLERANCE * (1 + 1j), 0j)
        else:
            swept_count -= 1
            neighbour = row(SWEPT_AABB, world.swept_aabbs, swept_count).shape
        if (
            neighbour
            and neighbour != surface
            and not is_dynamic(get_shape_body(neighbour))
            and not get_shape(neighbour).sensor
            and can_collide(world, shape, neighbour)
            and (not is_one_way(world, neighbour) or is_one_way(world, surface))
        ):
            true_normal = _find_covering_normal(world, neighbour, surface, point, normal, centre)
            if true_normal != 0j:
                return true_normal
    return 0j
