"""Narrow-gap pressure correction, for gaps beside a body that are too thin to hold particles.

The inputs are a body and the force by which its pressure falls short of Archimedes'. Only a gap to
an immovable shape counts: one that is not dynamic, or whose body is itself blocked on that side.
Between two free bodies the missing forces cancel. Sides are relative to the context's `up`.
"""

from crepe.kit import (
    SHAPE,
    dot,
    get_body,
    get_convex_proxy,
    get_filtered_shape_index,
    get_point_separation,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_tree_roots,
    get_vertex,
    helper,
    is_dynamic,
    row,
    traverse_tree,
    unit,
)
from crepe_adapters.liquid.kernels.coupling_context import CouplingContext

_MAX_GAP_WIDTH = 2.5  # spacings
_BELOW, _LEFT, _RIGHT = 1, 2, 4  # the bits of `blocked_sides`


@helper
def _get_side(normal: complex, up: complex) -> int:
    """Return the side of the body on which a surface with `normal` lies, or 0 for above it."""
    if abs(dot(normal, up)) > 0.5:
        return _BELOW * (dot(normal, up) > 0.0)
    return _RIGHT if dot(normal, 1j * up) > 0.0 else _LEFT


@helper
def _is_obstacle(context: CouplingContext, body: int, shape: int) -> bool:
    """Whether `shape` collides with the liquid, and belongs to a body other than `body`."""
    passes_filter = get_filtered_shape_index(context.world, shape, context.query_filter)
    return bool(passes_filter and get_shape(shape).body != body)


@helper
def _is_immovable(context: CouplingContext, shape: int, side: int) -> bool:
    world = context.world
    proxies = context.proxies
    proxy = proxies[row(SHAPE, world.shapes, get_shape_index(world, shape)).body]
    is_active = proxy.active_step == proxies[0].active_step
    return bool(not is_dynamic(get_shape_body(shape)) or (is_active and proxy.blocked_sides & side))


@helper
def has_floor_within(context: CouplingContext, body: int, point: complex, radius: float) -> bool:
    """Whether a shape that could carry the weight of `body` is within `radius` of `point`."""
    for node in get_tree_roots(context.world):
        while node:
            shape, node = traverse_tree(node, point, 0j, radius * (1 + 1j), 0j)
            if _is_obstacle(context, body, shape) and _is_immovable(context, shape, _BELOW):
                distance, _, _ = get_point_separation(context.world, shape, point)
                if distance < radius:
                    return True
    return False


@helper
def _get_gap_normal(
    context: CouplingContext, shape: int, vertex_index: int, obstacle: int, max_width: float
) -> complex:
    """Return the normal of `obstacle` if it is immovable and near a vertex of `shape`, or 0."""
    convex_proxy = get_convex_proxy(shape, True)
    _, _, radius = convex_proxy
    point = get_vertex(convex_proxy, vertex_index)
    centre = (get_shape(shape).low + get_shape(shape).high) / 2
    inset = 0.05 * (centre - point)  # the vertex may be inside a thin wall
    distance, normal, _ = get_point_separation(context.world, obstacle, point + inset)
    is_narrow = distance - dot(inset, normal) < max_width + radius
    if is_narrow and _is_immovable(context, obstacle, _get_side(normal, context.up)):
        return normal
    return 0j


@helper
def compute_gap_force(
    context: CouplingContext, body: int, missing_force: complex, spacing: float, is_submerged: bool
) -> tuple[complex, int]:
    """Return the component of `missing_force` that the gaps of `body` explain, and their sides.

    Unless `is_submerged`, only gaps to the left and the right contribute, and only horizontally.
    """
    world = context.world
    up = context.up
    max_width = _MAX_GAP_WIDTH * spacing
    force = 0j
    blocked_sides = 0
    shape = get_body(body).first_shape
    while shape:
        low, high = get_shape(shape).low, get_shape(shape).high
        centre, half_size = (low + high) / 2, (high - low) / 2 + max_width * (1 + 1j)
        _, vertex_count, _ = get_convex_proxy(shape, True)
        for root in get_tree_roots(world):
            node = root if get_filtered_shape_index(world, shape, context.query_filter) else 0
            while node:
                obstacle, node = traverse_tree(node, centre, 0j, half_size, 0j)
                for index in range(vertex_count if _is_obstacle(context, body, obstacle) else 0):
                    normal = _get_gap_normal(context, shape, index, obstacle, max_width)
                    side = _get_side(normal, up) if normal else 0
                    direction = normal
                    if not is_submerged:
                        direction = unit(normal - up * dot(normal, up)) * (side > _BELOW)
                    force += direction * max(dot(missing_force - force, direction), 0.0)
                    blocked_sides |= side
        shape = get_shape(shape).next_shape
    return force, blocked_sides
