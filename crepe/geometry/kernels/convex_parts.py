"""Hertel-Mehlhorn convex decomposition, with polygon mass properties and a convexity test.

Points are complex numbers, in metres. The input of the decomposition is a triangulation, held as
half-edges: half-edge 3t + k joins vertices k and k + 1 of triangle t. Every part that it returns is
convex, is counter-clockwise, and has at most `_MAX_PART_VERTICES` vertices.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import helper, kernel
from crepe.native.vector_math import cross, dot, length

type Points = NDArray[np.complex128]
type Integers = NDArray[np.int64]

_MAX_PART_VERTICES = 12


@helper
def _remove_diagonals(origins: Points, next_edges: Integers, edge_order: Integers) -> Integers:
    """Unlink from `next_edges` each pair of twin half-edges whose removal leaves a convex part.

    Return the vertex count of each half-edge's part, or 0 for a half-edge that was removed.
    """
    previous_edges = np.empty_like(next_edges)
    vertex_counts = np.full(len(origins), 3)
    for edge in range(len(origins)):
        previous_edges[next_edges[edge]] = edge
    for index in range(len(edge_order) - 1):
        edge_a, edge_b = edge_order[index], edge_order[index + 1]
        merged_count = vertex_counts[edge_a] + vertex_counts[edge_b] - 2
        can_merge = vertex_counts[edge_a] > 0 and merged_count <= _MAX_PART_VERTICES
        for edge, twin in ((edge_a, edge_b), (edge_b, edge_a)):
            vertex = origins[edge]
            next_vertex = origins[next_edges[next_edges[twin]]]
            can_merge &= vertex == origins[next_edges[twin]]
            can_merge &= cross(vertex - origins[previous_edges[edge]], next_vertex - vertex) >= 0
        if can_merge:
            for edge, twin in ((edge_a, edge_b), (edge_b, edge_a)):
                previous_edge, next_edge = previous_edges[edge], next_edges[twin]
                next_edges[previous_edge] = next_edge
                previous_edges[next_edge] = previous_edge
            vertex_counts[edge_a] = 0
            vertex_counts[edge_b] = 0
            edge = next_edges[edge_a]
            for _ in range(merged_count):
                vertex_counts[edge] = merged_count
                edge = next_edges[edge]
    return vertex_counts


@kernel("Tuple((c16[::1], i8[::1]))(c16[:, ::1], i8[::1])")
def merge_triangles(triangles: Points, edge_order: Integers) -> tuple[Points, Integers]:
    """Return the concatenated vertices of the convex parts, and the end index of each part.

    Each row of `triangles` is a closed ring of 4 points, in either winding order. `edge_order`
    lists the half-edges in the order in which to try their removal, with twins adjacent.
    """
    origins = np.empty(len(edge_order), np.complex128)
    next_edges = np.empty_like(edge_order)
    for index in range(len(triangles)):
        first = triangles[index, 0]
        is_clockwise = int(cross(triangles[index, 1] - first, triangles[index, 2] - first) < 0)
        for side in range(3):
            origins[3 * index + side] = triangles[index, side + is_clockwise]
            next_edges[3 * index + side] = 3 * index + (side + 1 + is_clockwise) % 3
    vertex_counts = _remove_diagonals(origins, next_edges, edge_order)
    vertices = np.empty_like(origins)
    end_indices = np.empty_like(edge_order)
    output_count = 0
    part_count = 0
    for first_edge in range(len(origins)):
        edge = first_edge
        if vertex_counts[edge]:
            while vertex_counts[edge]:
                vertices[output_count] = origins[edge]
                output_count += 1
                vertex_counts[edge] = 0  # marks it as visited
                edge = next_edges[edge]
            end_indices[part_count] = output_count
            part_count += 1
    return vertices, end_indices[:part_count]


@kernel("Tuple((f8, c16, f8, f8))(c16[::1], i8, i8)")
def compute_mass_properties(
    vertices: Points, start: int, end: int
) -> tuple[float, complex, float, float]:
    """Return the area, centroid, inertia and min_extent of `vertices[start:end]`.

    The polygon is convex and counter-clockwise. The results are defined as in a ConvexPart.
    """
    origin = vertices[start]
    area = 0.0
    first_moment = 0j
    second_moment = 0.0
    for index in range(start + 2, end):
        a, b = vertices[index - 1] - origin, vertices[index] - origin
        area += cross(a, b) / 2
        first_moment += (a + b) * (cross(a, b) / 6)
        second_moment += cross(a, b) * (dot(a, a) + dot(a, b) + dot(b, b)) / 12
    centroid = origin + first_moment * (1 / area)
    min_extent = math.inf
    b = vertices[end - 1]
    for index in range(start, end):
        a, b = b, vertices[index]
        if a != b:
            min_extent = min(min_extent, cross(b - a, centroid - a) / length(b - a))
    return area, centroid, second_moment - dot(first_moment, first_moment) / area, min_extent


@kernel("Tuple((b1, b1, f8))(c16[::1])")
def classify_ring(closed_ring: Points) -> tuple[bool, bool, float]:
    """Return `is_clockwise`, `is_convex` and `min_deviation` for a ring that repeats its start.

    A vertex's deviation is its distance, in metres, from the line through its two neighbours.
    """
    doubled_area = 0.0
    left_turn_count = 0
    right_turn_count = 0
    min_deviation = math.inf
    # A star polygon also turns one way only, but reverses its direction along X more than twice.
    reversal_count = 0
    for index in range(len(closed_ring) - 1):
        a, b, c = (
            closed_ring[index - 1 if index else -2],
            closed_ring[index],
            closed_ring[index + 1],
        )
        orientation = cross(b - a, c - b)
        doubled_area += cross(b - closed_ring[0], c - closed_ring[0])
        left_turn_count += orientation > 0
        right_turn_count += orientation < 0
        reversal_count += (b.real > a.real) != (c.real > b.real)
        min_deviation = min(min_deviation, abs(orientation) / length(c - a) if orientation else 0.0)
    is_convex = not (left_turn_count and right_turn_count) and reversal_count <= 2
    return doubled_area < 0, is_convex, min_deviation
