"""Pressurised soft bodies: a closed ring of point masses, with shape matching."""

import itertools
import math
from typing import Any

import numpy as np
import shapely

from crepe import (
    ColorLike,
    DistanceJoint,
    Floats,
    Marks,
    Material,
    PointsLike,
    SavedField,
    Setting,
    check,
    check_region,
    marks,
)
from crepe.vec import to_points
from crepe_adapters.common.table_system import TableComponent, TableSystem
from crepe_adapters.soft_bodies.base import SoftBody, smooth_polyline
from crepe_adapters.soft_bodies.kernels.layout import JELLY_BODY
lazy from crepe_adapters.soft_bodies.kernels import shape_matching

JELLY = Material(name="jelly", density=40, friction=0.8, strength=0.2)
"""The default material of Jelly and Blob."""
# The spacing of the masses is the perimeter divided by a number in this range.
_MIN_SEGMENT_COUNT, _MAX_SEGMENT_COUNT = 32, 400


class _JellySystem(TableSystem):
    record = JELLY_BODY

    def run(self, dt: float) -> None:
        if len(self.rows):
            world_address, _ = self.scene.probe()
            shape_matching.update_jellies(world_address, self.rows)


class Jelly(TableComponent, SoftBody):
    """A hollow soft body whose rest shape is the polygon `points`, in metres in its object's frame.

    Its object follows the mean position of its masses. `hertz`, `pressure` and `damping` set the
    attributes of those names. The density of `material` determines its mass. It is drawn in
    `color`, and `order` is the draw order. Raises ValueError if an argument is out of range, or if
    `points` is not one polygon without holes.
    """

    system = _JellySystem
    hertz = Setting(check.non_negative, 4.0)
    """The frequency of the shape-matching springs, in Hz. At 2 it sags under its own weight.

    It is clamped by the time step: to 9.5 at 60 steps per second.
    """
    pressure = Setting(check.fraction, 0.5)
    """The stiffness with which it preserves its area, from 0 to 1."""
    damping = Setting(check.non_negative, 4.0)
    """The rate at which its deformation velocity decays, in 1/s."""

    saved_fields = (
        SavedField("radius", check.positive),
        SavedField("total_mass", check.positive),
        SavedField("rest_shape", check.of_type(shapely.Polygon), is_hashed=False),
    )

    def __init__(
        self,
        points: PointsLike,
        color: ColorLike = "#e85d9a",
        *,
        hertz: float = 4.0,
        pressure: float = 0.5,
        damping: float = 4.0,
        material: Material = JELLY,
        order: int = 0,
    ) -> None:
        super().__init__(color, material, order)
        self.hertz = hertz
        self.pressure = pressure
        self.damping = damping
        polygon = check_region("points", points)
        check.number("the area of points", polygon.area, 1e-4, 1e8)
        if not isinstance(polygon, shapely.Polygon) or polygon.interiors:
            raise ValueError("points must be one outline, with no holes")
        spacing = min(polygon.length / _MIN_SEGMENT_COUNT, polygon.area / polygon.length)
        spacing = max(spacing, polygon.length / _MAX_SEGMENT_COUNT)
        self._radius = 0.6 * spacing
        self._total_mass = polygon.area * self.material.density
        # The masses are inset by their radius, unless that splits or collapses the polygon.
        inset = polygon.buffer(-self._radius, join_style="mitre")
        ring = inset if isinstance(inset, shapely.Polygon) and inset.area else polygon
        self._rest_shape = shapely.orient_polygons(ring.simplify(spacing / 25).segmentize(spacing))

    @property
    def area(self) -> float:
        """The current area of the polygon through the centres of its masses, in m²."""
        positions = self.positions
        return float(shapely.Polygon(positions).area) if len(positions) > 2 else 0.0

    def get_field_values(self) -> dict[str, Any]:
        return {
            "nodes_address": self._nodes.ctypes.data,
            "node_count": len(self._nodes),
            "hertz": self.hertz,
            "damping": self.damping,
            "pressure": self.pressure,
            "rest_area": self._rest_shape.area,
        }

    def marks(self) -> Marks:
        ring = self._interpolate_positions(self.scene.blend)
        ring = ring[~np.isnan(ring)]
        if len(ring) < 3:
            return marks.EMPTY
        # Smooth a polyline that overlaps itself at both ends, and trim it to one closed loop.
        border = to_points(smooth_polyline(np.concatenate([ring[-1:], ring, ring[:2]]))[5:-3])
        starts, ends = border[:-1], border[1:]
        border_color = (*(round(0.6 * channel) for channel in self.color[:3]), self.color.alpha)
        return np.concatenate(
            [
                marks.strokes(starts, ends, self._radius, border_color),
                marks.strokes(starts, ends, 0.65 * self._radius, self.color),
                marks.triangles(_triangulate_ring(to_points(ring)), self.color),
            ]
        )

    def _build_mesh(self) -> None:
        points = shapely.get_coordinates(self._rest_shape)[:-1]
        mass = self._total_mass / len(points)
        buoyancy = mass / self.material.density / (math.pi * self._radius**2)
        self._spawn_masses(points, self._radius, mass, bullet=True, buoyancy=buoyancy)
        for current, following in itertools.pairwise([*self.masses, self.masses[0]]):
            current.add(DistanceJoint(following))


def _triangulate_ring(points: Floats) -> Floats:
    """Return an (n, 3, 2) array of triangles that fill the polygon, which may self-intersect."""
    interior = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    try:
        coordinates = shapely.get_coordinates(shapely.constrained_delaunay_triangles(interior))
    except shapely.errors.GEOSException:  # it has collapsed to slivers, which the border covers
        coordinates = np.zeros((0, 2))
    return coordinates.reshape(-1, 4, 2)[:, :3]


class Blob(Jelly):
    """A circular Jelly of `radius` metres, which is supported mainly by its `pressure`.

    `color`, `hertz`, `damping`, `material` and `order` are those of Jelly. Raises ValueError if an
    argument is out of range.
    """

    def __init__(
        self,
        radius: float,
        color: ColorLike = "#6fcf6a",
        *,
        hertz: float = 1.5,
        pressure: float = 1.0,
        damping: float = 4.0,
        material: Material = JELLY,
        order: int = 0,
    ) -> None:
        directions = np.exp(1j * np.linspace(0, math.tau, _MIN_SEGMENT_COUNT, endpoint=False))
        points = to_points(check.number("radius", radius, 0.01, 1000) * directions)
        super().__init__(
            points,
            color,
            hertz=hertz,
            pressure=pressure,
            damping=damping,
            material=material,
            order=order,
        )
