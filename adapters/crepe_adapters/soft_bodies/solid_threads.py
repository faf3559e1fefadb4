"""Colliders between the masses of cloth and rope, so that thin bodies cannot pass between them."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crepe import CapsuleCollider, CircleCollider, GameObject, Rigidbody, SavedField, check
from crepe_adapters.common.table_system import TableComponent, TableSystem
from crepe_adapters.soft_bodies.base import SoftBody
from crepe_adapters.soft_bodies.kernels.layout import MAX_NEIGHBOURS, NEIGHBOURS, THREADED_BODY
lazy from crepe_adapters.soft_bodies.kernels import thread_capsules

_RADIUS_FRACTION = 0.9  # of a mass's radius, so that only the masses touch level ground
_INITIAL_LENGTH = 1e-3  # metres
_NEIGHBOUR_COLUMNS = ("count", "indices")


class _ThreadSystem(TableSystem):
    record = THREADED_BODY

    def run(self, dt: float) -> None:
        if len(self.rows):
            world_address, _ = self.scene.probe()
            thread_capsules.fit_capsules(world_address, self.rows)


class ThreadedBody(TableComponent, SoftBody):
    """A soft body whose solid threads are pairs of capsules, refitted in every step."""

    system = _ThreadSystem
    _neighbours = np.zeros(0, NEIGHBOURS)

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField(
            "neighbours",
            SavedField.check_columns(NEIGHBOURS, _NEIGHBOUR_COLUMNS),
            read=lambda self: SavedField.get_columns(self._neighbours, _NEIGHBOUR_COLUMNS),
        ),
    )

    def set_solid_threads(self, ends: NDArray[np.int64], thread_length: float) -> None:
        """Internal: choose which threads have colliders.

        `ends` has shape (2, n), and holds the indices of the two masses of each thread.
        `thread_length` is their mean rest length in metres, which scales the masses' buoyancy.
        """
        neighbours = np.zeros(len(self.masses), NEIGHBOURS)
        counts, indices = neighbours["count"], neighbours["indices"]
        for index, other_index in np.concatenate([ends, ends[::-1]], 1).T.tolist():
            indices[index, counts[index]] = other_index
            counts[index] += 1
        old_counts = self._neighbours["count"] if len(self._neighbours) else 0
        for index in np.flatnonzero(counts > old_counts).tolist():
            _add_capsules(self.masses[index], int(counts[index]), thread_length)
        self._neighbours = neighbours
        self.on_change()

    def get_field_values(self) -> dict[str, Any]:
        return {
            "nodes_address": self._nodes.ctypes.data,
            "node_count": len(self._neighbours),
            "neighbours_address": self._neighbours.ctypes.data,
            "collision_group": self.owner.serial,
        }

    def finish_loading(self) -> None:
        super().finish_loading()
        check.same_length(masses=self.masses, neighbours=self._neighbours)
        check.array("the neighbour counts", self._neighbours["count"], 0, MAX_NEIGHBOURS)
        check.array("the neighbours", self._neighbours["indices"], 0, len(self.masses) - 1)


def _add_capsules(mass: GameObject, capsule_count: int, thread_length: float) -> None:
    """Add capsules to `mass` until it has `capsule_count`, without changing its buoyant force."""
    if not (mass.alive and CircleCollider in mass and Rigidbody in mass):
        return
    circle = mass[CircleCollider]
    radius = _RADIUS_FRACTION * circle.radius
    for _ in range(capsule_count - len(mass.get_all(CapsuleCollider))):
        mass.add(
            CapsuleCollider(
                _INITIAL_LENGTH,
                radius,
                material=circle.material,
                layer=circle.layer,
                group=circle.group,
            )
        )
    capsule_area = math.pi * radius**2 + radius * thread_length
    mass[Rigidbody].buoyancy = circle.area / (circle.area + capsule_count * capsule_area)
