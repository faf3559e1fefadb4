"""Conventional explosion code: radial raycasts, a grid flood fill and a full terrain rebuild."""

import heapq
import math
from collections import defaultdict
from typing import Any

import pymunk
import shapely

from benchmarks.layouts import Point

type Cell = tuple[int, int]

_NEIGHBOUR_OFFSETS = [(x, y, math.hypot(x, y)) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def cast_blast_rays(
    space: pymunk.Space, centre: Point, radius: float, impulse: float, ray_count: int
) -> dict[Any, float]:
    """Apply an impulse at each ray's first hit. Return each body's unoccluded angle in radians."""
    exposures: dict[Any, float] = defaultdict(float)
    raycast = space.segment_query_first
    query_filter = pymunk.ShapeFilter()
    angle_step = math.tau / ray_count
    for index in range(ray_count):
        x, y = math.cos(index * angle_step), math.sin(index * angle_step)
        hit = raycast(centre, (centre[0] + x * radius, centre[1] + y * radius), 0, query_filter)
        if hit and (body := hit.shape.body):
            magnitude = impulse * hit.alpha * radius * angle_step * (1 - hit.alpha)
            body.apply_impulse_at_world_point((x * magnitude, y * magnitude), hit.point)
            exposures[body] += angle_step
    return exposures


def flood_fill(solid_cells: set[Cell], max_cell_count: int) -> dict[Cell, float]:
    """Run Dijkstra's algorithm from cell (0, 0), and return the blast strength in each cell."""
    queue = [(0.0, 0, 0)]
    distances = {(0, 0): 0.0}
    strengths: dict[Cell, float] = {}
    while queue and len(strengths) < max_cell_count:
        distance, x, y = heapq.heappop(queue)
        if (x, y) in strengths:
            continue
        strengths[x, y] = 1 - math.sqrt(len(strengths) / max_cell_count)
        for dx, dy, cost in _NEIGHBOUR_OFFSETS:
            cell = x + dx, y + dy
            if distance + cost < distances.get(cell, math.inf) and cell not in solid_cells:
                if dx and dy and ((x + dx, y) in solid_cells or (x, y + dy) in solid_cells):
                    continue
                distances[cell] = distance + cost
                heapq.heappush(queue, (distance + cost, *cell))
    return strengths


class RebuiltTerrain:
    """Triangulates the entire outline and replaces every shape after each crater."""

    def __init__(self, outline: Any) -> None:
        self.outline = outline
        self.space = pymunk.Space()

    def carve(self, centre: Point, radius: float) -> None:
        self.outline = self.outline.difference(shapely.Point(centre).buffer(radius, 6))
        triangles: Any = shapely.get_coordinates(
            shapely.constrained_delaunay_triangles(self.outline)
        )
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        self.space.remove(*self.space.shapes, *self.space.bodies)
        self.space.add(
            body,
            *(pymunk.Poly(body, vertices[:3]) for vertices in triangles.reshape(-1, 4, 2).tolist()),
        )
