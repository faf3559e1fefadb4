"""The buffers that the query kernels read and write."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from crepe.core.guard import exclusive
from crepe.physics.elevation import UNBOUNDED
from crepe.physics.kernels.layout import LINEAR_SLOP, QUERY_RESULT
from crepe.physics.layers import ALL_LAYERS
from crepe.table import Records
lazy from crepe.physics.kernels import spatial_queries

if TYPE_CHECKING:
    from crepe.physics.kernels.spatial_queries import Filter
    from crepe.physics.world import World


class QueryBuffers:
    shallow_attributes = ("_query_vertices", "_results")

    def __init__(self, world: World) -> None:
        self._world = world
        self._scene_guard = world.context.guard
        self._query_vertices = np.zeros((4, 2), np.complex128)  # a point and a normal for each
        world.record["query_vertices"] = self._query_vertices.ctypes.data
        self._allocate_results(64)
        self._allocate_ignored_serials(8)

    @exclusive
    def _allocate_results(self, capacity: int) -> None:
        self._results = np.empty(capacity + 1, QUERY_RESULT)  # the last row takes the overflow
        self.result_bytes = self._results.view(np.uint8).data
        self._world.record["query_results"] = self._results.ctypes.data
        self._world.record["query_capacity"] = capacity

    @exclusive
    def _allocate_ignored_serials(self, capacity: int) -> None:
        serials = np.zeros(capacity, np.int64)
        self._ignored_serials = serials.data
        self._world.record["ignored_serials"] = serials.ctypes.data

    def create_filter(
        self,
        layer_bits: int,
        includes_sensors: bool,
        ignored_serials: list[int],
        elevation_range: tuple[float, float],
    ) -> Filter:
        """Return a filter that is valid until the next one is created."""
        if len(ignored_serials) > len(self._ignored_serials):
            self._allocate_ignored_serials(2 * len(ignored_serials))
        for index, serial in enumerate(ignored_serials):
            self._ignored_serials[index] = serial
        return layer_bits, includes_sensors, len(ignored_serials), *elevation_range

    def reserve_results(self, count: int) -> None:
        if count >= len(self._results):
            self._allocate_results(count)

    def run_query(self, kernel: Callable[..., int], *arguments: Any) -> Records:
        """Return the results of `kernel`, which are valid until the next query."""
        count = kernel(self._world.address, *arguments)
        if count >= len(self._results):
            self._allocate_results(2 * count)
            kernel(self._world.address, *arguments)
        return self._results[:count]

    def find_shapes_near(self, low: complex, high: complex) -> list[int]:
        """Return the rows of all shapes, sensors included, that touch the AABB."""
        centre = (low + high) / 2
        half_size = (high - low) / 2
        every_shape = ALL_LAYERS, True, 0, *UNBOUNDED
        results = self.run_query(
            spatial_queries.query_overlap, centre, half_size, LINEAR_SLOP, every_shape
        )
        rows: list[int] = results["shape_index"].tolist()
        return rows
