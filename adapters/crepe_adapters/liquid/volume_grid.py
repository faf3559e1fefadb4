"""A liquid's volume fraction on regular grids, which apply drag to shots as Water does."""

import math

import numpy as np
from numpy.typing import NDArray

from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME

_MAX_NODE_COUNT = 100_000
_MAX_NODES_PER_PARTICLE = 16
_PADDING = 5  # nodes: an empty boundary on each side, rounding, and a spare row and column


def _split_positions(
    positions: NDArray[np.complex128], spacing: float
) -> list[NDArray[np.complex128]]:
    """Bisect `positions` until each cluster's grid is small or dense, despite outliers."""
    width, height = np.ptp(positions.real), np.ptp(positions.imag)
    node_count = (width / spacing + _PADDING) * (height / spacing + _PADDING)
    if node_count <= max(_MAX_NODE_COUNT, _MAX_NODES_PER_PARTICLE * len(positions)):
        return [positions]
    coordinates = positions.real if width > height else positions.imag
    is_low = coordinates < (coordinates.min() + coordinates.max()) / 2
    low_clusters = _split_positions(positions[is_low], spacing)
    return low_clusters + _split_positions(positions[~is_low], spacing)


def _deposit_particles(
    positions: NDArray[np.complex128], spacing: float, volume: np.void
) -> NDArray[np.float32]:
    """Return the nodes of a cloud-in-cell deposit, and set the box of `volume` to cover them."""
    low = complex(positions.real.min(), positions.imag.min())
    size = complex(positions.real.max(), positions.imag.max()) - low
    column_count = math.floor(size.real / spacing) + _PADDING
    row_count = math.floor(size.imag / spacing) + _PADDING
    x_fraction, columns = np.modf((positions.real - low.real) / spacing + 1)
    y_fraction, rows = np.modf((positions.imag - low.imag) / spacing + 1)
    indices = (rows * column_count + columns).astype(np.intp)
    nodes = np.zeros(row_count * column_count, np.float32)
    for x_offset, x_weight in ((0, 1 - x_fraction), (1, x_fraction)):
        for y_offset, y_weight in ((0, 1 - y_fraction), (column_count, y_fraction)):
            weights = (x_weight * y_weight).astype(np.float32)
            np.add.at(nodes, indices + x_offset + y_offset, weights)
    half_size = complex(column_count - 2, row_count - 2) * spacing / 2
    volume["centre"] = low - spacing * (1 + 1j) + half_size
    volume["half_extents"] = half_size
    volume["column_count"] = column_count
    volume["cell_size"] = spacing
    volume["drag"] = 1
    return nodes


class VolumeGrid:
    """The volume fraction of particles at `positions`, each with an area of `spacing` squared."""

    def __init__(self, positions: NDArray[np.complex128], spacing: float) -> None:
        clusters = _split_positions(positions, spacing)
        self._volumes = np.zeros(len(clusters), FLUID_VOLUME)
        self._nodes = [
            _deposit_particles(cluster, spacing, volume)
            for cluster, volume in zip(clusters, self._volumes, strict=True)
        ]

    def get_volumes(self, density: float) -> NDArray[np.void]:
        """Return FLUID_VOLUME rows, which hold the addresses of this object's nodes."""
        self._volumes["grid"] = [nodes.ctypes.data for nodes in self._nodes]
        self._volumes["density"] = density
        return self._volumes
