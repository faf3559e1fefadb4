"""Generational index lookup of a soft body's point masses, and their interpolated positions.

The inputs are the world and NODE rows. A node's object may have been destroyed and its transform
row reused, so every lookup compares serials first. The world is not changed.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.kit import (
    TRANSFORM,
    WORLD,
    Record,
    get_array_signature,
    get_transform_body_state,
    helper,
    interpolate_pose,
    kernel,
    row,
)
from crepe.table import Records
from crepe_adapters.soft_bodies.kernels.layout import NODE


@helper
def _is_node_alive(world: Record, node: Record) -> bool:
    return bool(row(TRANSFORM, world.transforms, node.transform).serial == node.serial)


@helper
def get_node_body(world: Record, node: Record) -> int:
    """Return the address of the node's body, or 0 if its object has been destroyed."""
    return (
        int(get_transform_body_state(world, node.transform).body)
        if _is_node_alive(world, node)
        else 0
    )


@kernel(f"c16[::1](i8, {get_array_signature(NODE)}, f8)")
def interpolate_positions(
    world_address: int, nodes: Records, blend: float
) -> NDArray[np.complex128]:
    """Return world positions at the fraction `blend` of the last step; NaN for a destroyed node."""
    world = row(WORLD, world_address, 0)
    positions = np.empty(len(nodes), np.complex128)
    for index, node in enumerate(nodes):
        if _is_node_alive(world, node):
            positions[index], _ = interpolate_pose(world.transforms, node.transform, blend)
        else:
            positions[index] = math.nan
    return positions
