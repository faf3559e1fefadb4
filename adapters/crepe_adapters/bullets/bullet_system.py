"""Bullets with travel time, gravity, drag and wind. They are rows of an array, not GameObjects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crepe import (
    Floats,
    GameObject,
    Marks,
    PointsLike,
    SavedField,
    Scene,
    Stage,
    System,
    VecLike,
    check,
)
from crepe.table import Records
from crepe.vec import to_complex, to_points
from crepe_adapters.ammo import PISTOL_9MM, Ammo
from crepe_adapters.bullets.hitscan import Pass, create_passes
from crepe_adapters.bullets.traces import Traces
from crepe_adapters.common.arrays import make_read_only
from crepe_adapters.common.instigator import validate_instigator
from crepe_adapters.common.limits import MAX_SPEED
from crepe_adapters.common.vertical_motion import check_vertical_motions
from crepe_adapters.health import Health, find_health
from crepe_adapters.projectiles.pool import ProjectilePool

MAX_BULLETS = 10_000_000
_PRUNE_INTERVAL = 600  # steps


@dataclass(frozen=True, slots=True)
class BulletHit:
    """The event for a bullet in flight that penetrated, stopped in or ricocheted off an object."""

    hit: Pass
    """The object, the points, the speeds and the damage of the hit."""
    bullet: int
    """The bullet's id, as returned by `launch_bullet` or `launch_bullets`."""
    ammo: Ammo
    """The Ammo that the bullet was launched with."""
    by: GameObject | None
    """The instigator, if any. It may have been destroyed."""


def _check_velocities(value: PointsLike) -> Floats:
    return check.array("velocities", check.points("velocities", value), -MAX_SPEED, MAX_SPEED)


class Bullets(System):
    """`scene.system(Bullets)`: all bullets in flight, oldest first.

    Its arrays are read-only copies. Assign a whole array to move or steer the bullets.
    """

    stage = Stage.PROJECTILES
    order = 10

    saved_fields = (SavedField("bullets", check.of_type(dict), "_saved_bullets"),)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._pool = ProjectilePool(scene)
        self._traces = scene.system(Traces)
        self._ammo_by_address: dict[int, Ammo] = {}  # keeps the AMMO records alive
        self._instigators_by_serial: dict[int, GameObject] = {}

    def __len__(self) -> int:
        return len(self._pool.rows)

    @property
    def ids(self) -> NDArray[np.int64]:
        """The id of each bullet. Indices shift as bullets are removed, but an id is stable."""
        return make_read_only(self._pool.rows["id"].copy())

    @property
    def positions(self) -> Floats:
        """The world positions, in metres, as an assignable array of shape (n, 2)."""
        return make_read_only(to_points(self._pool.rows["position"]))

    @positions.setter
    def positions(self, values: PointsLike) -> None:
        self._write_vectors("position", check.points("positions", values))

    @property
    def velocities(self) -> Floats:
        """The velocities in the world frame, in m/s, as an assignable array of shape (n, 2)."""
        return make_read_only(to_points(self._pool.rows["velocity"]))

    @velocities.setter
    def velocities(self, values: PointsLike) -> None:
        self._write_vectors("velocity", _check_velocities(values))

    @property
    def elevations(self) -> Floats:
        """The elevation of each bullet, in metres. It is NaN for one launched without any."""
        return make_read_only(self._pool.rows["elevation"].copy())

    def remove(self, which: ArrayLike) -> None:
        """Remove the bullets that `which` selects: a list of ids, or a Boolean mask.

        Raises ValueError unless a mask has one element for each bullet.
        """
        which = np.asarray(which)
        if which.dtype == bool and which.shape != (len(self),):
            raise ValueError(f"which must have the shape ({len(self)},), not {which.shape}")
        mask = which if which.dtype == bool else np.isin(self.ids, check.array("which", which))
        self._pool.retain_projectiles(~mask)

    def add_bullets(
        self,
        positions: Floats,
        velocities: PointsLike,
        elevations: ArrayLike,
        vertical_speeds: ArrayLike,
        ammo: Ammo,
        by: GameObject | None,
        spare_shooter: bool,
    ) -> NDArray[np.int64]:
        """Internal: validate the arguments of a launch, and append the bullets."""
        velocities = _check_velocities(velocities)
        check.same_length(positions=positions, velocities=velocities)
        check.whole("the number of bullets", len(self) + len(positions), 0, MAX_BULLETS)
        ammo_address = check.instance("ammo", ammo, Ammo).parameter_record.ctypes.data
        if by is not None:
            validate_instigator(self.scene, by)
            self._instigators_by_serial[by.serial] = by
        self._ammo_by_address[ammo_address] = ammo
        rows = self._pool.add_projectiles(
            to_complex(positions),
            to_complex(velocities),
            elevations=elevations,
            vertical_speeds=vertical_speeds,
            ammo_address=ammo_address,
            lifetime=ammo.lifetime,
            instigator=by,
        )
        if not spare_shooter:
            rows["instigator_ignore_time"] = 0
        return rows["id"].copy()

    def run(self, dt: float) -> None:
        if self.scene.steps % _PRUNE_INTERVAL == 0:
            self._prune_references()
        if len(self._pool.rows) and len(hits := self._pool.advance_projectiles()):
            world_address, _ = self.scene.probe()
            self._traces.add_holes(world_address, hits)
            if self.scene.has(Health):
                self._apply_hit_damage(hits)
            if self.scene.hears(BulletHit):
                self._emit_hit_events(hits)

    def on_switch(self) -> None:
        self._pool.retain_projectiles(np.zeros(len(self), bool))

    def marks(self) -> Marks:
        return self._traces.draw_bullets(self._pool.rows)

    def hash_state(self) -> object:
        return self._pool.hash_state() if len(self) else None

    def _write_vectors(self, field_name: str, values: Floats) -> None:
        check.same_length(bullets=self._pool.rows, values=values)
        self._pool.rows[field_name] = to_complex(values)

    def _prune_references(self) -> None:
        """Release the Ammo and the instigators that no bullet refers to any more."""
        addresses = np.unique(self._pool.rows["ammo_address"]).tolist()
        serials = np.unique(self._pool.rows["instigator_serial"]).tolist()
        self._ammo_by_address = {address: self._ammo_by_address[address] for address in addresses}
        self._instigators_by_serial = {
            serial: self._instigators_by_serial[serial] for serial in serials if serial
        }

    def _apply_hit_damage(self, hits: Records) -> None:
        shape_indices = hits["shape_index"].tolist()
        health_by_shape = {
            shape_index: find_health(self.scene.collider_of(shape_index).owner)
            for shape_index in set(shape_indices)
        }
        for shape_index, damage, entry, serial in zip(
            shape_indices,
            hits["damage"].tolist(),
            hits["entry"].tolist(),
            hits["instigator_serial"].tolist(),
            strict=True,
        ):
            if health := health_by_shape[shape_index]:
                health.apply_damage(
                    damage, self._instigators_by_serial.get(serial), entry, "bullet"
                )

    def _emit_hit_events(self, hits: Records) -> None:
        for hit, bullet_id, ammo_address, serial in zip(
            create_passes(self.scene, hits),
            hits["projectile_id"].tolist(),
            hits["ammo_address"].tolist(),
            hits["instigator_serial"].tolist(),
            strict=True,
        ):
            ammo = self._ammo_by_address[ammo_address]
            instigator = self._instigators_by_serial.get(serial)
            self.scene.emit(BulletHit(hit, bullet_id, ammo, instigator))

    @property
    def _saved_bullets(self) -> dict[str, Any]:
        addresses, ammo_indices = np.unique(self._pool.rows["ammo_address"], return_inverse=True)
        columns, last_id = self._pool.get_saved_rows()
        ammo_list = [self._ammo_by_address[address] for address in addresses.tolist()]
        return {
            "columns": columns,
            "last_id": last_id,
            "ammo": ammo_list,
            "ammo_indices": ammo_indices,
            "instigators": list(self._instigators_by_serial.values()),
        }

    @_saved_bullets.setter
    def _saved_bullets(self, saved: dict[str, Any]) -> None:
        ammo_list = check.list_of(check.of_type(Ammo))("ammo", saved["ammo"])
        self._ammo_by_address = {ammo.parameter_record.ctypes.data: ammo for ammo in ammo_list}
        addresses = np.array([ammo.parameter_record.ctypes.data for ammo in ammo_list], np.int64)
        self._pool.set_saved_rows(
            saved["columns"], saved["last_id"], addresses[saved["ammo_indices"]]
        )
        instigators = check.list_of(check.of_type(GameObject))("instigators", saved["instigators"])
        self._instigators_by_serial = {obj.serial: obj for obj in instigators}


def launch_bullets(
    scene: Scene,
    positions: PointsLike,
    velocities: PointsLike,
    ammo: Ammo = PISTOL_9MM,
    *,
    by: GameObject | None = None,
    spare_shooter: bool = True,
    elevation: ArrayLike | None = None,
    vertical_speed: ArrayLike = 0.0,
) -> NDArray[np.int64]:
    """Launch n bullets of `ammo` in `scene`, and return their ids.

    `positions` (metres) and `velocities` (m/s) are (n, 2) arrays in the world frame. A bullet does
    the ammo's full damage at its launch speed. With `spare_shooter`, it passes through the
    instigator `by` for 0.5 s or until it ricochets. In a top-down scene, `elevation` in metres and
    `vertical_speed` in m/s are each one number or n numbers. Raises ValueError if the lengths
    differ, or if the scene would have over 10 million bullets.
    """
    bullets = check.instance("scene", scene, Scene).system(Bullets)
    spare_shooter = check.flag("spare_shooter", spare_shooter)
    positions = check.points("positions", positions)
    elevations, vertical_speeds = check_vertical_motions(elevation, vertical_speed, len(positions))
    return bullets.add_bullets(
        positions, velocities, elevations, vertical_speeds, ammo, by, spare_shooter
    )


def launch_bullet(
    scene: Scene,
    position: VecLike,
    velocity: VecLike,
    ammo: Ammo = PISTOL_9MM,
    *,
    by: GameObject | None = None,
    elevation: float | None = None,
    vertical_speed: float = 0.0,
) -> int:
    """Launch one bullet of `ammo` in `scene`, and return its id.

    `position` (metres) and `velocity` (m/s) are in the world frame. The instigator `by`,
    `elevation`, `vertical_speed` and the errors are as for `launch_bullets`.
    """
    position = check.vector("position", position)
    velocity = check.vector("velocity", velocity)
    ids = launch_bullets(
        scene,
        [position],
        [velocity],
        ammo,
        by=by,
        elevation=elevation,
        vertical_speed=vertical_speed,
    )
    return int(ids[0])
