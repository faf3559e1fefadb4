"""Separating axis test, closest points and line casts for rounded convex proxies.

The inputs are `ConvexProxy` values, whose vertices are counter-clockwise. Separations are signed:
negative is a penetration. A proxy with one vertex has no edges and no normals.
"""

import math

from crepe.native.jit import Record, helper, row
from crepe.native.vector_math import cross, dot, length
from crepe.physics.kernels.accessors import ConvexProxy
from crepe.physics.kernels.chipmunk_layout import VERTEX

DISTANCE_EPSILON = 1e-9
"""A distance below this, in metres, is rounding error."""

type ProxyFields = tuple[int, int, float]
"""A `ConvexProxy`, or a plain tuple of its fields."""


@helper
def get_edge(vertices: int, index: int) -> Record:
    """Return the edge that ends at vertex `index`, given the `vertices` address of a proxy.

    The result has the end `point` and the outward unit `normal`. A circle has no edges.
    """
    return row(VERTEX, vertices, index)


@helper
def get_vertex(proxy: ProxyFields, index: int) -> complex:
    """Return vertex `index` of `proxy`, in the proxy's frame."""
    vertices, _, _ = proxy
    return complex(row(VERTEX, vertices, index).point)


@helper
def get_previous_vertex(proxy: ProxyFields, index: int) -> complex:
    """Return the vertex of `proxy` before `index`; for index 0, the last."""
    _, vertex_count, _ = proxy
    return get_vertex(proxy, index - 1 if index else vertex_count - 1)


@helper
def get_edge_count(proxy: ProxyFields) -> int:
    _, vertex_count, _ = proxy
    return vertex_count if vertex_count > 1 else 0


@helper
def get_extent(proxy: ProxyFields, direction: complex) -> float:
    """Return the support function: the largest projection of `proxy` on the unit `direction`."""
    _, vertex_count, radius = proxy
    max_projection = -math.inf
    for index in range(vertex_count):
        max_projection = max(max_projection, dot(direction, get_vertex(proxy, index)))
    return max_projection + radius


@helper
def _get_closest_boundary_point(proxy: ConvexProxy, point: complex) -> complex:
    """Return the point closest to `point` on the edges of `proxy`, ignoring its radius."""
    closest, min_squared = 0j, math.inf
    for index in range(proxy.vertex_count):
        start = get_previous_vertex(proxy, index)
        edge = get_vertex(proxy, index) - start
        projection = dot(point - start, edge)
        candidate = start
        if projection > 0.0:
            candidate = start + edge * min(projection / dot(edge, edge), 1.0)
        squared = dot(point - candidate, point - candidate)
        if squared < min_squared:
            closest, min_squared = candidate, squared
    return closest


@helper
def _find_max_separation(
    a: ConvexProxy, origin: complex, orientation: complex, b: ConvexProxy
) -> tuple[float, complex, complex]:
    """Return the largest separation over the edges of `b`, that edge's normal, and a's vertex."""
    max_separation, best_normal, best_vertex = -math.inf, 1 + 0j, 0j
    for edge_index in range(get_edge_count(b)):
        edge = get_edge(b.vertices, edge_index)
        separation, deepest_vertex = math.inf, 0j
        for vertex_index in range(a.vertex_count):
            vertex = origin + orientation * get_vertex(a, vertex_index)
            distance = dot(edge.normal, vertex - edge.point)
            if distance < separation:
                separation, deepest_vertex = distance, vertex
        if separation > max_separation:
            max_separation, best_normal, best_vertex = separation, edge.normal, deepest_vertex
    return max_separation, best_normal, best_vertex


@helper
def compute_separation(
    a: ConvexProxy, origin: complex, orientation: complex, b: ConvexProxy
) -> tuple[float, complex, complex]:
    """Return the signed distance between `a` and `b`, and the normal and the point on `b`.

    The results are in b's frame, in which a's frame is at `origin` with the unit `orientation`.
    """
    inverse = orientation.conjugate()
    separation, normal, point = _find_max_separation(a, origin, orientation, b)
    point -= normal * separation
    a_separation, a_normal, b_vertex = _find_max_separation(b, -origin * inverse, inverse, a)
    if a_separation > separation:
        separation = a_separation
        normal = -a_normal * orientation
        point = origin + b_vertex * orientation
    if separation > -DISTANCE_EPSILON or separation == -math.inf:
        # The hulls are disjoint. The closest features may be two vertices, which no edge normal
        # describes.
        min_squared, offset = math.inf, 0j
        for index in range(a.vertex_count):
            on_a = origin + orientation * get_vertex(a, index)
            on_b = _get_closest_boundary_point(b, on_a)
            squared = dot(on_a - on_b, on_a - on_b)
            if squared < min_squared:
                min_squared, offset, point = squared, on_a - on_b, on_b
        for index in range(b.vertex_count if a.vertex_count > 1 else 0):
            on_b = get_vertex(b, index)
            on_a = origin + orientation * _get_closest_boundary_point(a, (on_b - origin) * inverse)
            squared = dot(on_a - on_b, on_a - on_b)
            if squared < min_squared:
                min_squared, offset, point = squared, on_a - on_b, on_b
        separation = length(offset)
        if separation > DISTANCE_EPSILON:
            normal = offset * (1.0 / separation)
    return separation - a.radius - b.radius, normal, point + normal * b.radius


@helper
def intersect_line(
    proxy: ProxyFields, start: complex, direction: complex, radius: float
) -> tuple[float, float, complex, complex]:
    """Cast a circle of `radius` along an infinite line, in the frame of `proxy`.

    Return the entry distance, the exit distance, and the proxy's normal at each. Distances are in
    metres from `start` along the unit `direction`, and may be negative. For a miss, the entry
    distance exceeds the exit distance.
    """
    vertices, vertex_count, proxy_radius = proxy
    total_radius = proxy_radius + radius
    near, far = math.inf, -math.inf
    near_normal = far_normal = 0j
    for index in range(get_edge_count(proxy)):
        edge = get_edge(vertices, index)
        head = edge.point + edge.normal * total_radius - start
        tail = get_previous_vertex(proxy, index) + edge.normal * total_radius - start
        head_side, tail_side = cross(direction, head), cross(direction, tail)
        # Both edges at a vertex compute the same side for it, so no line passes between them.
        if (
            min(head_side, tail_side) > DISTANCE_EPSILON
            or max(head_side, tail_side) < -DISTANCE_EPSILON
            or abs(head_side - tail_side) <= DISTANCE_EPSILON
        ):
            continue
        fraction = min(max(tail_side / (tail_side - head_side), 0.0), 1.0)
        distance = dot(direction, tail + (head - tail) * fraction)
        cosine = dot(edge.normal, direction)
        if cosine < 0.0 and distance < near:
            near, near_normal = distance, edge.normal
        if cosine > 0.0 and distance > far:
            far, far_normal = distance, edge.normal
    if total_radius > 0.0:
        for index in range(vertex_count):
            centre = get_vertex(proxy, index) - start
            side = cross(direction, centre)
            if abs(side) < total_radius:
                middle = dot(direction, centre)
                half_chord = math.sqrt(total_radius**2 - side**2)
                if middle - half_chord < near:
                    near = middle - half_chord
                    near_normal = (direction * near - centre) * (1.0 / total_radius)
                if middle + half_chord > far:
                    far = middle + half_chord
                    far_normal = (direction * far - centre) * (1.0 / total_radius)
    if far < near <= far + DISTANCE_EPSILON:
        far = near
    return near, far, near_normal, far_normal
