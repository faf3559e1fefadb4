"""A conservative occupancy grid, for culling spatial queries with NumPy."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.layouts import Point, Wall

CELL_SIZE = 0.5


class OccupancyGrid:
    def __init__(self, origin: Point, shape: tuple[int, int], walls: Iterable[Wall]) -> None:
        self._origin = np.array(origin)
        self._max_cell = np.array(shape) - 3
        self.cells = np.zeros(shape, bool)
        for x, y, width, height in walls:
            half_extents = np.array([width, height]) / 2 + CELL_SIZE
            columns, rows = self.get_cells((x, y) + np.array([-half_extents, half_extents]))
            self.cells[columns[0] : columns[1] + 1, rows[0] : rows[1] + 1] = True

    def get_cells(self, points: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        cells = np.clip(((points - self._origin) / CELL_SIZE).astype(int), 2, self._max_cell)
        return cells[:, 0], cells[:, 1]

    def is_occupied(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        occupied: NDArray[np.bool_] = self.cells[self.get_cells(points)]
        return occupied
