"""Render interpolation of the positions and elevations of shadow casters.

The input is a table of SHADOW rows. The world is not modified.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    WORLD,
    get_array_signature,
    get_transform_body_state,
    interpolate_pose,
    kernel,
    row,
)
from crepe_adapters.shadows.kernels.layout import SHADOW


@kernel(f"Tuple((c16[::1], f8[::1]))(i8, {get_array_signature(SHADOW)}, f8)")
def interpolate_casters(
    world_address: int, shadows: NDArray[Any], blend: float
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each row's world position, and the height of its underside. Both are 0 if it is free.

    `blend` is the interpolation fraction from the previous step to the current one.
    """
    world = row(WORLD, world_address, 0)
    positions = np.zeros(len(shadows), np.complex128)
    heights = np.zeros(len(shadows))
    for index, shadow in enumerate(shadows):
        if shadow.transform:
            body_state = get_transform_body_state(world, shadow.transform)
            elevation = body_state.elevation - body_state.vertical_speed * (1.0 - blend) * world.dt
            positions[index], _ = interpolate_pose(world.transforms, shadow.transform, blend)
            heights[index] = 0.0 if body_state.is_landed else max(elevation - shadow.radius, 0.0)
    return positions, heights
