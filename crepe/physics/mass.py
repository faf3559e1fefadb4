"""The mass properties of a body, from its shapes."""

import functools
import math
from typing import NamedTuple

from crepe.core.transforms import Pose
from crepe.geometry.polygons import Geometry

_SHAPELESS_MOMENT = 1 / 6  # that of a 1 m square of 1 kg


class MassProperties(NamedTuple):
    mass: float
    moment: float
    centre: complex
    """The centre of mass, in the body's frame."""
    max_extent: float
    """The distance from the centre to the farthest vertex."""
    min_extent: float
    """The smallest inscribed radius of any convex part."""


@functools.lru_cache(256)
def compute_mass_properties(*shapes: tuple[Geometry, float, Pose]) -> MassProperties:
    """Each of `shapes` is a geometry, its density, and its pose in the body's frame."""
    mass = second_moment = 0.0
    first_moment = 0j
    min_extent = math.inf
    vertices: list[complex] = []
    for geometry, density, (x, y, angle) in shapes:
        origin = complex(x, y)
        rotation = complex(math.cos(angle), math.sin(angle))
        for part in geometry.parts:
            centroid = origin + rotation * part.centroid
            mass += density * part.area
            first_moment += density * part.area * centroid
            second_moment += density * (part.inertia + part.area * abs(centroid) ** 2)
            min_extent = min(min_extent, part.min_extent)
            vertices += [origin + rotation * point for point in part.points]
    if mass:
        centre = first_moment / mass
        moment = max(second_moment - mass * abs(centre) ** 2, mass * min_extent**2 / 2)
    else:
        mass = 1.0
        moment = _SHAPELESS_MOMENT
        centre = 0j
    max_extent = max([abs(vertex - centre) for vertex in vertices], default=0.0)
    return MassProperties(mass, moment, centre, max_extent, min_extent)
