"""Voronoi cells of a convex polygon, by Sutherland-Hodgman clipping against each bisector.

The inputs are a convex ring and the seed points, as complex numbers. A ring is closed: its last
vertex repeats its first. Clipping keeps it convex and closed, or leaves it empty.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.kit import cross, dot, helper, kernel, length
from crepe.vec import Floats

type Points = NDArray[np.complex128]


@kernel("c16[::1](c16[:, ::1], f8[:, ::1])")
def sample_points(triangles: Points, uniform_samples: Floats) -> Points:
    """Return a uniformly distributed point in `triangles` for each row of `uniform_samples`.

    A row holds three numbers in [0, 1): one selects a triangle, and two are barycentric.
    """
    cumulative_areas = np.empty(len(triangles))  # doubled, as is `total_area`
    total_area = 0.0
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        total_area += abs(cross(b - a, c - a))
        cumulative_areas[index] = total_area
    points = np.empty(len(uniform_samples), np.complex128)
    for index in range(len(uniform_samples)):
        triangle_index = 0
        while cumulative_areas[triangle_index] < uniform_samples[index, 0] * total_area:
            triangle_index += 1
        u, v = uniform_samples[index, 1], uniform_samples[index, 2]
        if u + v > 1.0:
            u, v = 1.0 - u, 1.0 - v
        triangle = triangles[triangle_index]
        a, b, c = triangle[0], triangle[1], triangle[2]
        points[index] = a + (b - a) * u + (c - a) * v
    return points


@helper
def _clip_ring(ring: list[complex], origin: complex, normal: complex) -> list[complex]:
    """Clip a convex `ring` to the half-plane behind `origin`, whose outward normal is `normal`."""
    clipped = ring[:0]
    for index in range(len(ring) - 1):
        a, b = ring[index], ring[index + 1]
        distance_a, distance_b = dot(a - origin, normal), dot(b - origin, normal)
        if distance_a <= 0.0:
            clipped.append(a)
        if distance_a * distance_b < 0.0:
            clipped.append(a + (b - a) * (distance_a / (distance_a - distance_b)))
    if clipped:
        clipped.append(clipped[0])
    return clipped


@kernel("Tuple((c16[::1], f8, f8, c16))(c16[::1], c16[::1], i8)")
def compute_cell(
    hull: Points, seeds: Points, seed_index: int
) -> tuple[Points, float, float, complex]:
    """Compute the Voronoi cell of `seeds[seed_index]` within the convex ring `hull`.

    Returns its vertices, relative to its centroid, then its area, perimeter and centroid.
    """
    seed = seeds[seed_index]
    ring = [vertex for vertex in hull]  # noqa: C416
    for other_seed in seeds:
        if other_seed != seed:
            ring = _clip_ring(ring, (other_seed + seed) * 0.5, other_seed - seed)
    vertices = np.empty(max(len(ring) - 1, 0), np.complex128)
    signed_area = perimeter = 0.0
    first_moment = 0j
    for index in range(len(vertices)):
        a, b = ring[index] - ring[0], ring[index + 1] - ring[0]
        signed_area += cross(a, b) / 2
        perimeter += length(b - a)
        first_moment += (a + b) * (cross(a, b) / 6)
    centroid = ring[0] + first_moment * (1.0 / signed_area) if signed_area else 0j
    for index in range(len(vertices)):
        vertices[index] = ring[index] - centroid
    return vertices, abs(signed_area), perimeter, centroid
