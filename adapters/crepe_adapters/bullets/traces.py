"""Bullet hole decals and tracers. They are visual only, and never affect the simulation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import shapely
lazy from shapely.geometry.base import BaseGeometry

from crepe import Floats, GameObject, Marks, SavedField, Scene, System, check, marks
from crepe.table import Records, RecordType
from crepe.vec import to_points
from crepe_adapters.bullets.kernels.layout import HOLE, RING_BUFFER, TRACER_SEGMENT
from crepe_adapters.common.carve_signal import CarvePriority, CarveSignal
lazy from crepe_adapters.bullets.kernels import traces

MAX_HOLES = 1_000_000
_DEFAULT_MAX_HOLES = 500
_MAX_TRACER_SEGMENTS = 4096


class _RingBuffer:
    """Owns the memory of a ring buffer, which kernels write to through `address`."""

    def __init__(self, record_type: RecordType, capacity: int) -> None:
        self.rows = np.zeros(capacity, record_type)
        self._header = np.zeros(1, RING_BUFFER)
        self._header["rows_address"] = self.rows.ctypes.data
        self._header["capacity"] = capacity
        self.address = self._header.ctypes.data


class Traces(System):
    """`scene.system(Traces)`: the scene's bullet hole decals and tracers, and their settings."""

    order = 10
    hole_radius = 0.015
    """The radius of a bullet hole, in metres."""
    tracer_width = 0.03
    """The width of a tracer and of a bullet in flight, in metres."""
    tracer_seconds = 0.2
    """The fade-out time of the tracer of a `fire`, in seconds. 0 also hides bullets in flight."""

    saved_fields = (
        SavedField("hole_radius", check.non_negative, "hole_radius"),
        SavedField("tracer_width", check.non_negative, "tracer_width"),
        SavedField("tracer_seconds", check.non_negative, "tracer_seconds"),
        SavedField("max_holes", check.whole, "max_holes"),
    )

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._holes = _RingBuffer(HOLE, _DEFAULT_MAX_HOLES)
        self._tracers = _RingBuffer(TRACER_SEGMENT, _MAX_TRACER_SEGMENTS)
        scene.system(CarveSignal).add_listener(self.clear, CarvePriority.DECALS)

    @property
    def max_holes(self) -> int:
        """The capacity, past which a new hole replaces the oldest. Assigning it removes all."""
        return len(self._holes.rows)

    @max_holes.setter
    def max_holes(self, count: int) -> None:
        self._holes = _RingBuffer(HOLE, check.whole("max_holes", count, 0, MAX_HOLES))

    @property
    def holes(self) -> Floats:
        """The world position of each hole, as an array of shape (n, 2)."""
        surface_points, _ = self._compute_hole_endpoints(1.0)
        return to_points(surface_points)

    def clear(self, obj: GameObject | None = None, region: BaseGeometry | None = None) -> None:
        """Remove every hole and tracer or, given `obj`, only the holes in that object.

        `region`, a Shapely geometry in the frame of `obj`, limits that to the holes inside it.
        """
        serials = self._holes.rows["serial"]
        if obj is None:
            serials[:] = 0
            self._tracers.rows[:] = 0
            return
        indices = np.flatnonzero(serials == obj.serial)
        if region is not None and len(indices):
            local_points = to_points(self._holes.rows["surface_point"][indices])
            indices = indices[shapely.intersects_xy(region, local_points)]
        serials[indices] = 0

    def on_switch(self) -> None:
        self.clear()

    def marks(self) -> Marks:
        tracer_seconds = check.non_negative("tracer_seconds", self.tracer_seconds)
        tracer_width = check.non_negative("tracer_width", self.tracer_width)
        hole_radius = check.non_negative("hole_radius", self.hole_radius)
        surface_points, inner_points = self._compute_hole_endpoints(self.scene.blend)
        primitives = np.empty(_MAX_TRACER_SEGMENTS + self.max_holes, marks.EMPTY.dtype)
        count = traces.draw_tracers_and_holes(
            self._tracers.rows,
            self.scene.time,
            tracer_seconds,
            tracer_width,
            surface_points,
            inner_points,
            hole_radius,
            primitives,
        )
        return primitives[:count]

    # The next three methods are for `fire` and `Bullets`, not for games.

    def add_holes(self, world_address: int, hits: Records) -> None:
        """Internal: record the entry and exit holes of `hits`."""
        traces.add_holes(world_address, self._holes.address, hits)

    def add_tracer(self, hits: Records, start: complex, end: complex, muzzle_speed: float) -> None:
        """Internal: record the tracer of a hitscan shot."""
        traces.add_tracer(self._tracers.address, hits, start, end, muzzle_speed, self.scene.time)

    def draw_bullets(self, bullets: Records) -> Marks:
        """Internal: return the draw primitives of the `bullets` in flight."""
        if not (len(bullets) and self.tracer_seconds):
            return marks.EMPTY
        tracer_width = check.non_negative("tracer_width", self.tracer_width)
        primitives = np.empty(len(bullets), marks.EMPTY.dtype)
        traces.draw_bullets(bullets, self.scene.dt, self.scene.blend, tracer_width, primitives)
        return primitives

    def _compute_hole_endpoints(self, blend: float) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the surface points and the inner points of the holes, in world coordinates."""
        world_address, _ = self.scene.probe()
        surface_points = np.empty(self.max_holes, complex)
        inner_points = np.empty(self.max_holes, complex)
        count = traces.transform_holes(
            world_address, self._holes.rows, blend, surface_points, inner_points
        )
        return surface_points[:count], inner_points[:count]
