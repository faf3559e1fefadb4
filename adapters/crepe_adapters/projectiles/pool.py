"""The projectile pool: a packed array of projectiles. Bullets and arrows have one each."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crepe import GameObject, SavedField, Scene, check
from crepe.table import Records, ensure_capacity
from crepe_adapters.common.limits import MAX_SPEED
from crepe_adapters.fluid_volumes.volumes import VolumeForceSystem
from crepe_adapters.projectiles.kernels.layout import HIT, PROJECTILE
from crepe_adapters.shadows.shadow import Shadows
lazy from crepe_adapters.projectiles.kernels import flight

PROJECTILE_LAYER = "projectile"
"""Projectiles pass through colliders on any layer that does not collide with this one."""
MIN_MUZZLE_SPEED = 1e-9
"""In m/s. Kernels divide by the muzzle speed."""
_INSTIGATOR_IGNORE_TIME = 0.5  # seconds after the launch; a ricochet ends it early
_STATE_COLUMNS = (
    *("position", "velocity", "elevation", "vertical_speed"),
    *("muzzle_speed", "damage_scale", "time_to_live", "instigator_ignore_time"),
)
_SAVED_COLUMNS = (*_STATE_COLUMNS, "id", "instigator_serial")

type Vectors = list[complex] | NDArray[np.complex128]


class ProjectilePool:
    """Stores projectiles, oldest first, and advances them all with one kernel call."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._volume_system = scene.system(VolumeForceSystem)
        self._storage: Records = np.zeros(16, PROJECTILE)
        self._hit_buffer: Records = np.empty(64, HIT)
        self._last_id = 0
        self.rows = self._storage[:0]
        """The PROJECTILE rows in use. Every method that changes the pool replaces this view."""

    def add_projectiles(
        self,
        positions: Vectors,
        velocities: Vectors,
        *,
        elevations: ArrayLike,
        vertical_speeds: ArrayLike,
        ammo_address: int,
        lifetime: float,
        instigator: GameObject | None,
    ) -> Records:
        """Append a projectile for each complex position and velocity, and return the new rows.

        `elevations` (NaN for none) and `vertical_speeds` are scalars or arrays. The caller keeps
        the AMMO record at `ammo_address` alive.
        """
        rows = self._append_rows(len(positions))
        rows["position"] = positions
        rows["velocity"] = velocities
        rows["ammo_address"] = ammo_address
        rows["id"] = np.arange(self._last_id + 1, self._last_id + len(rows) + 1)
        rows["instigator_serial"] = instigator.serial if instigator else 0
        speeds = np.hypot(np.abs(velocities), vertical_speeds, out=rows["muzzle_speed"])
        np.maximum(speeds, MIN_MUZZLE_SPEED, out=speeds)
        rows["damage_scale"] = 1.0
        rows["time_to_live"] = lifetime
        rows["instigator_ignore_time"] = _INSTIGATOR_IGNORE_TIME
        rows["transform"] = 0
        rows["elevation"] = elevations
        rows["vertical_speed"] = vertical_speeds
        self._last_id += len(rows)
        if not np.isnan(elevations).all():
            self._scene.system(Shadows).add_projectile_pool(self)
        return rows

    def _append_rows(self, count: int) -> Records:
        """Return `count` uninitialised rows at the end of `rows`."""
        if len(self.rows) + count > len(self._storage):
            # A paused scene has no step that would remove the ended projectiles.
            self.retain_projectiles(self.rows["time_to_live"] > 0)
            # The spare capacity amortises that compaction.
            min_capacity = len(self.rows) + count
            self._storage = ensure_capacity(self._storage, min_capacity + min_capacity // 4)
        first_index = len(self.rows)
        self.rows = self._storage[: first_index + count]
        return self.rows[first_index:]

    def retain_projectiles(self, mask: NDArray[np.bool_]) -> None:
        """Remove the rows for which `mask` is False, and keep the order of the rest."""
        retained = self.rows[mask]
        self.rows = self._storage[: len(retained)]
        self.rows[:] = retained

    def advance_projectiles(self) -> Records:
        """Advance every projectile by one step, and apply the impulses of its hits.

        Returns the HIT rows, which are valid until the next call.
        """
        world_address, query_filter = self._scene.probe(meets=PROJECTILE_LAYER)
        volumes = self._volume_system.get_all_volumes()
        next_index = live_count = hit_count = 0
        while True:
            next_index, live_count, hit_count = flight.advance_projectiles(
                world_address,
                query_filter,
                volumes,
                self.rows,
                self._hit_buffer,
                next_index,
                live_count,
                hit_count,
            )
            if next_index >= len(self.rows):
                break
            self._hit_buffer = ensure_capacity(self._hit_buffer, len(self._hit_buffer) + 1)
        self.rows = self._storage[:live_count]
        hits = self._hit_buffer[:hit_count]
        if hit_count:
            flight.apply_hit_impulses(world_address, hits)
        return hits

    def hash_state(self) -> bytes:
        """Serial numbers are omitted, since the objects that frames spawn affect them."""
        return b"".join(np.nan_to_num(self.rows[name], nan=-1).tobytes() for name in _STATE_COLUMNS)

    def get_saved_rows(self) -> tuple[dict[str, Any], int]:
        """Return the columns for a scene file, and the last id."""
        return SavedField.get_columns(self.rows, _SAVED_COLUMNS), self._last_id

    def set_saved_rows(self, columns: Any, last_id: Any, ammo_addresses: ArrayLike) -> None:
        rows = SavedField.check_columns(PROJECTILE, _SAVED_COLUMNS, "elevation")("bullets", columns)
        check.array("muzzle_speed", rows["muzzle_speed"], MIN_MUZZLE_SPEED)
        check.array("velocity", abs(rows["velocity"]), 0, 2 * MAX_SPEED)
        rows["ammo_address"] = ammo_addresses
        self._last_id = check.whole("last_id", last_id, 0, 2**62)
        self.rows = self._storage = rows
        if not np.isnan(rows["elevation"]).all():
            self._scene.system(Shadows).add_projectile_pool(self)
