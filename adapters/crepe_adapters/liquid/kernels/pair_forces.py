"""SPH density summation, and pairwise pressure, viscosity and cohesion, on pairs of SIMD blocks.

The inputs are `soa` and the pair list of `find_block_pairs`. The smoothing kernel is the spiky
kernel (1 - r / h)³. Pressure forces are the gradient of the squared compression, so buoyancy
follows from displaced volume alone. Each pair's accelerations are equal and opposite. Lengths are
in fixed-point units, of which h has FIXED_POINT_SCALE.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import helper
from crepe_adapters.liquid.kernels.layout import (
    ACCELERATION_X,
    ACCELERATION_Y,
    DENSITY,
    FIXED_POINT_SCALE,
    VELOCITY_X,
    VELOCITY_Y,
    X,
    Y,
)
from crepe_adapters.liquid.kernels.simd import (
    Matrix4x4,
    add_column_sums,
    add_row_sums,
    compute_minimum,
    compute_sqrt,
    load_columns,
    load_matrix,
    load_rows,
    splat_scalar,
    store_matrix,
    subtract_column_sums,
)

type Array = NDArray[Any]

DENSITY_PER_COMPRESSION = 1.08
"""The derivative of the density with respect to volumetric compression, near the rest density."""
_MAX_COMPRESSION = 0.3


@helper
def _get_proximity(distance: Matrix4x4) -> Matrix4x4:
    """Return max(h - `distance`, 0)."""
    return splat_scalar(FIXED_POINT_SCALE) - compute_minimum(distance, FIXED_POINT_SCALE)


@helper
def compute_densities(
    soa: Array, pairs: Array, pair_ends: Array, distances: Array, rest_density: float
) -> None:
    """Set the DENSITY row to the density minus `rest_density`, and cache each pair's distances."""
    x, y = soa[X].view(np.int32), soa[Y].view(np.int32)
    densities = soa[DENSITY]
    densities[:] = 0.0
    pair_start = 0
    for block in range(len(pair_ends)):
        block_x, block_y = load_rows(x, block), load_rows(y, block)
        total = splat_scalar(0.0)
        for pair in range(pair_start, pair_ends[block]):
            other = pairs[np.uint64(pair)]
            dx, dy = block_x - load_columns(x, other), block_y - load_columns(y, other)
            distance = compute_sqrt(dx * dx + dy * dy)
            store_matrix(distances, pair, distance + 0.01)  # `add_pair_accelerations` divides by it
            proximity = _get_proximity(distance)
            weight = proximity * proximity * proximity
            total = total + weight
            if other != block:
                add_column_sums(densities, other, weight)
        add_row_sums(densities, block, total)
        pair_start = pair_ends[block]
    for index in range(len(densities)):
        density = densities[index] * np.float32(1 / FIXED_POINT_SCALE**3)
        densities[index] = density - np.float32(1 + rest_density)  # 1 is the self-contribution


@helper
def convert_to_compressions(densities: Array) -> None:
    """Replace each excess density by its compression, clamped so that no pressure is negative."""
    for index in range(len(densities)):
        compression = densities[index] * np.float32(1 / DENSITY_PER_COMPRESSION)
        densities[index] = min(max(compression, np.float32(0.0)), np.float32(_MAX_COMPRESSION))


@helper
def add_pair_accelerations(
    soa: Array,
    pairs: Array,
    pair_ends: Array,
    distances: Array,
    stiffness: float,
    damping: float,
    cohesion: float,
) -> None:
    """Add to ACCELERATION_X and ACCELERATION_Y, from the compressions in the DENSITY row.

    `stiffness` is in m/s² per unit of compression, `damping` in 1/s, and `cohesion` in m/s².
    """
    x, y = soa[X].view(np.int32), soa[Y].view(np.int32)
    velocity_x, velocity_y = soa[VELOCITY_X], soa[VELOCITY_Y]
    acceleration_x, acceleration_y = soa[ACCELERATION_X], soa[ACCELERATION_Y]
    compressions = soa[DENSITY]
    stiffness = stiffness / FIXED_POINT_SCALE**2
    damping = damping / FIXED_POINT_SCALE**2
    cohesion = cohesion / FIXED_POINT_SCALE
    pair_start = 0
    for block in range(len(pair_ends)):
        block_x, block_y = load_rows(x, block), load_rows(y, block)
        total_x, total_y = splat_scalar(0.0), splat_scalar(0.0)
        block_velocity_x = load_rows(velocity_x, block)
        block_velocity_y = load_rows(velocity_y, block)
        # The second term is a short-range repulsion that balances the cohesion.
        block_pressure = (
            load_rows(compressions, block) * stiffness + 1.5 * cohesion / FIXED_POINT_SCALE
        )
        for pair in range(pair_start, pair_ends[block]):
            other = pairs[np.uint64(pair)]
            distance = load_matrix(distances, pair)
            dx, dy = block_x - load_columns(x, other), block_y - load_columns(y, other)
            proximity = _get_proximity(distance)
            weight = proximity / distance
            pressure = block_pressure + load_columns(compressions, other) * stiffness
            relative_x = block_velocity_x - load_columns(velocity_x, other)
            relative_y = block_velocity_y - load_columns(velocity_y, other)
            separation_rate = relative_x * dx + relative_y * dy
            scale = (proximity * pressure - cohesion - separation_rate * damping * weight) * weight
            total_x, total_y = total_x + scale * dx, total_y + scale * dy
            if other != block:
                subtract_column_sums(acceleration_x, other, scale * dx)
                subtract_column_sums(acceleration_y, other, scale * dy)
        add_row_sums(acceleration_x, block, total_x)
        add_row_sums(acceleration_y, block, total_y)
        pair_start = pair_ends[block]
