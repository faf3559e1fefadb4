"""SPH interpolation of the liquid's volume fraction and velocity at a point.

The input is a ParticleField, whose particles must be in the order that its grid was built for.
Points are in the world frame.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from crepe.kit import helper, length
from crepe_adapters.liquid.kernels.layout import SMOOTHING_RADIUS
from crepe_adapters.liquid.kernels.neighbour_search import Grid, get_cell_range


class ParticleField(NamedTuple):
    """The sorted particles of a liquid, their grid, and their rest spacing in metres."""

    particles: NDArray[Any]
    grid: Grid
    spacing: float


@helper
def _get_weight(offset: complex, spacing: float) -> float:
    """Return the kernel (1 - r / h)³, normalised so that it sums to 1 inside the liquid."""
    proximity = max(1 - length(offset) / (SMOOTHING_RADIUS * spacing), 0.0)
    return 10 / (math.pi * SMOOTHING_RADIUS**2) * proximity**3


@helper
def sample_liquid(liquid: ParticleField, point: complex) -> tuple[float, complex]:
    """Return the volume fraction at `point`, which is 0.5 on the surface, and the velocity."""
    particles, grid, spacing = liquid
    fraction = 0.0
    weighted_velocity = 0j
    for neighbour in range(9):
        start, end = get_cell_range(grid, point, neighbour)
        for index in range(start, end):
            weight = _get_weight(particles[index].position - point, spacing)
            fraction += weight
            weighted_velocity += particles[index].velocity * weight
    return fraction, weighted_velocity / fraction if fraction else 0j


@helper
def get_submerged_fraction(volume_fraction: float) -> float:
    """Return a value that rises from 0 to 1 over about one spacing across the surface."""
    return min(max(2 * volume_fraction - 0.5, 0.0), 1.0)


@helper
def scatter_velocity(liquid: ParticleField, point: complex, velocity: complex) -> None:
    """Add `velocity`, times its kernel weight, to each particle near `point`."""
    particles, grid, spacing = liquid
    for neighbour in range(9):
        start, end = get_cell_range(grid, point, neighbour)
        for index in range(start, end):
            particle = particles[index]
            particle.velocity += velocity * _get_weight(particle.position - point, spacing)
