"""The Liquid component, and the system that steps it."""

import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe import (
    Color,
    ColorLike,
    Drawable,
    Floats,
    Marks,
    PointsLike,
    SavedField,
    Scene,
    Setting,
    Stage,
    System,
    VecLike,
    check,
    check_color,
    marks,
)
from crepe.table import Records, ensure_capacity
from crepe.vec import to_complex, to_points
from crepe_adapters.common.arrays import make_read_only
from crepe_adapters.explosions.blast import LAYER as BLAST_LAYER
from crepe_adapters.explosions.blast import Blast
from crepe_adapters.fluid_volumes.volumes import LAYER, WATER_DENSITY, VolumeForceSystem
from crepe_adapters.liquid.kernels.layout import (
    BODY_PROXY,
    BOUNDARY_CONTACT,
    FALL_TIMEOUT,
    MAX_PAIRS_PER_PARTICLE,
    MAX_SPEED,
    PARTICLE,
    SOA_ROW_COUNT,
    SOLVER_STATE,
)
from crepe_adapters.liquid.volume_grid import VolumeGrid
lazy from crepe_adapters.liquid.kernels import marching_squares, poisson_disk, sph_solver

MAX_PARTICLES = 500_000
_MAX_SURFACE_CELLS = 500_000  # of the marching squares grid
_BLAST_SLAB_THICKNESS = 0.5  # metres: a blast accelerates liquid as it would a slab this thick
_PARTICLE_COLUMNS = ("position", "velocity", "is_compressed", "serial", "fall_time")
_SOLVER_COLUMNS = ("sound_speed", "rest_density", "sound_crossings", "step_count")


def _check_spacing(name: str, value: Any) -> float:
    return check.number(name, value, 1e-3, 100)


def _create_solver_buffers(capacity: int) -> tuple[NDArray[Any], ...]:
    """Return the `buffers` of `step_liquid` for `capacity` particles, a multiple of 4."""
    cell_starts = np.empty(2 ** math.ceil(math.log2(2 * capacity)) + 2, np.int32)
    pairs = np.empty(MAX_PAIRS_PER_PARTICLE * capacity, np.uint32)
    pair_ends = np.empty(capacity // 4, np.uint32)
    distances = np.empty(16 * len(pairs), np.float32)
    contacts = np.empty(2 * capacity, BOUNDARY_CONTACT)
    clearances = np.empty(capacity)
    soa_buffer = np.empty(SOA_ROW_COUNT * capacity, np.float32)
    return cell_starts, pairs, pair_ends, distances, contacts, clearances, soa_buffer


class LiquidSystem(System):
    """Steps each active Liquid, applies blasts to it, and exposes its volume to shots."""

    stage = Stage.FORCES

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._is_subscribed = False
        scene.system(VolumeForceSystem).get_liquid_volumes = self._get_volumes

    def _get_volumes(self) -> list[Records]:
        liquids = self.scene.components(Liquid)
        return [liquid.get_volumes() for liquid in liquids if liquid.active and liquid.count]

    def subscribe_to_blasts(self) -> None:
        """Subscribe with a level's first liquid, so that a scene switch keeps the handler order."""
        if not self._is_subscribed:
            self.scene.on(Blast, self._on_blast)
            self._is_subscribed = True

    def on_switch(self) -> None:
        self._is_subscribed = False
        if self.scene.has(Liquid):
            self.subscribe_to_blasts()

    def run(self, dt: float) -> None:
        for liquid in self.scene.components(Liquid):
            if liquid.active:
                liquid.step_particles()

    def _on_blast(self, blast: Blast) -> None:
        if not blast.charge.impulse:
            return
        for liquid in self.scene.components(Liquid):
            if liquid.active:
                liquid.apply_blast(blast)


class Liquid(Drawable):
    """A body of liquid, simulated by weakly compressible smoothed-particle hydrodynamics (SPH).

    Its particles are `spacing` metres apart at rest, from 0.001 to 100, and are in the world frame
    whatever its object's pose. `density`, `viscosity`, `tension` and `color` set the attributes of
    those names; `order` and `layer` are as for any Drawable. It collides with colliders and exerts
    forces on bodies, but two Liquids do not interact. Raises ValueError for a value out of range.
    """

    live = True
    shallow_attributes = ("_solver_buffers", "_surface_marks")
    density = Setting(check.positive, WATER_DENSITY)
    """The rest density, in kg/m²."""
    viscosity = Setting(check.non_negative, 0.0)
    """The kinematic viscosity in addition to water's, in m²/s. 0.02 is oil, and 0.2 is honey."""
    tension = Setting(check.non_negative, 0.0)
    """The surface tension, approximately in newtons. At 1 the liquid forms beads."""
    color = Setting(check_color, Color(46, 134, 222, 200))
    """The fill colour. The contour is drawn in a lighter tint of it."""

    saved_fields = (
        SavedField("spacing", _check_spacing),
        SavedField("next_serial", lambda name, value: check.whole(name, value, 0, 2**62)),
        SavedField(
            "particles",
            SavedField.check_columns(PARTICLE, _PARTICLE_COLUMNS),
            "_front_buffer",
            read=lambda self: SavedField.get_columns(self._particles, _PARTICLE_COLUMNS),
            is_hashed=False,
        ),
        SavedField(
            "solver",
            SavedField.check_columns(SOLVER_STATE, _SOLVER_COLUMNS),
            "_solver_state",
            read=lambda self: SavedField.get_columns(self._solver_state, _SOLVER_COLUMNS),
        ),
    )

    def __init__(
        self,
        spacing: float = 0.04,
        *,
        density: float = WATER_DENSITY,
        viscosity: float = 0.0,
        tension: float = 0.0,
        color: ColorLike = "#2e86dec8",
        order: int = 5,
        layer: int = 0,
    ) -> None:
        super().__init__(order=order, layer=layer)
        self._spacing = _check_spacing("spacing", spacing)
        self.density = density
        self.viscosity = viscosity
        self.tension = tension
        self.color = color
        self._count = 0
        self._next_serial = 0
        self._front_buffer = np.zeros(0, PARTICLE)  # its first `_count` rows are the particles
        self._back_buffer = np.zeros(0, PARTICLE)
        self._solver_buffers: tuple[NDArray[Any], ...] = ()
        self._solver_state = np.zeros(1, SOLVER_STATE)
        self._reset_caches()

    def _reset_caches(self) -> None:
        self._proxies = np.zeros(0, BODY_PROXY)
        self._surface_marks = np.zeros(256, marks.EMPTY.dtype)
        self._volume_grid: VolumeGrid | None = None  # built for the first shot after a change

    @property
    def spacing(self) -> float:
        """The rest distance between particles, in metres. Each has an area of `spacing` squared."""
        return self._spacing

    @property
    def count(self) -> int:
        """The number of particles."""
        return self._count

    @property
    def positions(self) -> Floats:
        """A read-only (n, 2) copy of the particles' world positions in metres, oldest first."""
        return self._copy_field("position")

    @property
    def velocities(self) -> Floats:
        """A read-only (n, 2) copy of the particles' world velocities in m/s, oldest first."""
        return self._copy_field("velocity")

    @property
    def _particles(self) -> Records:
        return self._front_buffer[: self._count]

    def _copy_field(self, field_name: str) -> Floats:
        oldest_first = np.argsort(self._particles["serial"])
        return make_read_only(to_points(self._particles[field_name][oldest_first]))

    def fill(self, lower_left: VecLike, upper_right: VecLike, velocity: VecLike = (0, 0)) -> int:
        """Fill the box from `lower_left` to `upper_right`, in world metres, with particles.

        It skips positions that colliders or this liquid occupy, and returns the number added.
        `velocity` is in m/s in the world frame, and is clamped to 30 m/s. Raises ValueError if the
        box is empty, or if the liquid could exceed 500,000 particles.
        """
        low = check.vector("lower_left", lower_left)
        high = check.vector("upper_right", upper_right)
        if high.x <= low.x or high.y <= low.y:
            raise ValueError(
                check.format_error("upper_right", f"above and right of {low}", upper_right)
            )
        width, height = high - low
        spacing = self._spacing
        column_count = max(math.floor(width / spacing + 0.02), 1)
        count = max(round(width * height / spacing**2), 1)
        self._check_particle_limit(count)
        # Full rows from the bottom up. The remainder is spread evenly over the top row.
        rows, columns = np.divmod(np.arange(count), column_count)
        row_lengths = np.minimum(count - rows * column_count, column_count)
        row_height = spacing**2 * column_count / width if width > spacing else spacing
        offsets = (columns + 0.5) / row_lengths * width + 1j * (rows + 0.5) * row_height
        points = to_points(offsets + complex(*low))
        return self._add_particles(points, velocity, separate_points=False)

    def add(self, points: PointsLike, velocity: VecLike = (0, 0)) -> int:
        """Add a particle at each of `points`, in world metres, and return the number added.

        It skips a point that is in a collider, or too near a particle or an earlier accepted point.
        `velocity` is in m/s in the world frame, and is clamped to 30 m/s. Raises ValueError if the
        liquid could exceed 500,000 particles.
        """
        return self._add_particles(points, velocity, separate_points=True)

    def _add_particles(self, points: PointsLike, velocity: VecLike, separate_points: bool) -> int:
        positions = to_complex(check.points("points", points))
        initial_velocity = complex(*check.vector("velocity", velocity).limited(MAX_SPEED))
        self._check_particle_limit(len(positions))
        self.scene.check_object("the liquid's object", self.owner)
        if len(positions):
            positions = self._select_vacant_positions(positions, separate_points)
        self._volume_grid = None
        old_count = self._count
        self._count += len(positions)
        if self._count > len(self._front_buffer):
            self._grow_buffers(old_count)
        added = self._particles[old_count:]
        serials = np.arange(self._next_serial, self._next_serial + len(added)) % 2**32
        added[:] = 0
        added["serial"] = serials
        added["velocity"] = initial_velocity
        # Deterministic jitter breaks the symmetry of a lattice, which would otherwise not collapse.
        added["position"] = positions + 0.01 * self._spacing * np.exp(1j * serials**2.0)
        self._next_serial += len(added)
        return len(added)

    def _select_vacant_positions(
        self, candidates: NDArray[np.complex128], separate_points: bool
    ) -> NDArray[np.complex128]:
        centre = candidates.mean()
        radius = abs(candidates - centre).max() + self._spacing
        positions = self._particles["position"]
        nearby_positions = positions[abs(positions - centre) < radius]
        world_address, query_filter = self.scene.probe(meets=LAYER)
        is_vacant = poisson_disk.find_vacant_points(
            world_address,
            query_filter,
            candidates,
            nearby_positions,
            self._spacing,
            separate_points,
        )
        return candidates[is_vacant]

    def remove(self, centre: VecLike, radius: float) -> int:
        """Remove the particles within `radius` metres of the world point `centre`.

        Returns the number removed. Raises ValueError if `radius` is negative.
        """
        offsets = self._particles["position"] - complex(*check.vector("centre", centre))
        return self._retain_particles(abs(offsets) > check.non_negative("radius", radius))

    def _retain_particles(self, mask: NDArray[np.bool_]) -> int:
        """Remove the particles that are False in `mask`, and return their number."""
        removed_count = self._count - int(mask.sum())
        if removed_count:
            self._volume_grid = None
            self._front_buffer[: self._count - removed_count] = self._particles[mask]
            self._count -= removed_count
        return removed_count

    def _check_particle_limit(self, added_count: int) -> None:
        if self._count + added_count > MAX_PARTICLES:
            raise ValueError(
                f"the liquid would have {self._count + added_count:,} particles, and the limit is "
                f"{MAX_PARTICLES:,}; use a spacing larger than {self._spacing}"
            )

    def _grow_buffers(self, old_count: int) -> None:
        """Reallocate for `_count` particles, keeping the first `old_count`.

        The capacity is a multiple of the SIMD width. To save memory, only an eighth is spare.
        """
        capacity = 4 * (self._count * 9 // 32 + 8)
        old_particles = self._front_buffer[:old_count]
        self._front_buffer = np.zeros(capacity, PARTICLE)
        self._front_buffer[:old_count] = old_particles
        self._back_buffer = np.zeros(capacity, PARTICLE)
        self._solver_buffers = _create_solver_buffers(capacity)

    def step_particles(self) -> None:
        """Internal: advance the particles by one fixed step."""
        if not self._count:
            return
        world_address, query_filter = self.scene.probe(meets=LAYER)
        self._proxies = ensure_capacity(self._proxies, sph_solver.get_body_capacity(world_address))
        state: Any = self._solver_state[0]
        state["spacing"] = self._spacing
        state["particle_mass"] = self.density * self._spacing**2
        state["viscosity"] = self.viscosity
        state["surface_tension"] = self.tension
        self._volume_grid = None
        is_swapped = sph_solver.step_liquid(
            world_address,
            query_filter,
            self._solver_state,
            self._particles,
            self._back_buffer[: self._count],
            self._proxies,
            self._solver_buffers,
        )
        if is_swapped:
            self._front_buffer, self._back_buffer = self._back_buffer, self._front_buffer
        if state["expired_count"]:
            self._retain_particles(self._particles["fall_time"] <= FALL_TIMEOUT)

    def apply_blast(self, blast: Blast) -> None:
        """Internal: accelerate the unoccluded particles, with linear falloff."""
        offsets = self._particles["position"] - complex(*blast.position)
        indices = np.flatnonzero((abs(offsets) < blast.radius) & (offsets != 0))
        ends = to_points(self._particles["position"][indices])
        starts = ends + 0.999 * (np.array(blast.position) - ends)
        indices = indices[~self.scene.raycast_many(starts, ends, meets=BLAST_LAYER).hit]
        distances = abs(offsets[indices])
        impulses = blast.charge.impulse * (1 - distances / blast.radius)
        speeds = np.clip(impulses / (self.density * _BLAST_SLAB_THICKNESS), -MAX_SPEED, MAX_SPEED)
        self._particles["velocity"][indices] += offsets[indices] / distances * speeds

    def get_volumes(self) -> Records:
        """Internal: return the FLUID_VOLUME rows that apply drag to shots."""
        if self._volume_grid is None:
            self._volume_grid = VolumeGrid(self._particles["position"], self._spacing)
        return self._volume_grid.get_volumes(self.density)

    def on_enable(self) -> None:
        self.scene.system(LiquidSystem).subscribe_to_blasts()
        super().on_enable()

    def hash_state(self) -> object:
        return zlib.crc32(
            self._particles["position"].tobytes() + self._particles["velocity"].tobytes()
        )

    def _compute_draw_bounds(self) -> tuple[Floats, Floats]:
        """Return the particles' padded AABB, clipped to a square that contains the view."""
        points = to_points(self._particles["position"])
        low = points.min(0) - 0.6 - 2 * self._spacing
        high = points.max(0) + 0.6 + 2 * self._spacing
        if view := self.scene.view:
            radius = 0.75 * math.hypot(*view.size) / view.scale
            low = np.maximum(low, view.centre - (radius, radius))
            high = np.minimum(high, view.centre + (radius, radius))
        return low, high

    def marks(self) -> Marks:
        if not self._count:
            return marks.EMPTY
        low, high = self._compute_draw_bounds()
        if (high <= low).any():
            return marks.EMPTY
        cell_size = 0.8 * self._spacing
        while np.prod((high - low) / cell_size + 2) > _MAX_SURFACE_CELLS:
            cell_size *= 1.5
        contour_color = Color(*((channel + 2 * 255) // 3 for channel in self.color[:3]))
        while True:
            count = marching_squares.build_surface(
                self._particles,
                self.scene.dt * (1 - self.scene.blend),
                self._spacing,
                complex(*np.floor(low / cell_size) * cell_size),
                complex(*high),
                cell_size,
                self.color.packed,
                contour_color.packed,
                self._surface_marks,
            )
            if count <= len(self._surface_marks):
                return self._surface_marks[:count]
            self._surface_marks = ensure_capacity(self._surface_marks, 2 * count)

    def finish_loading(self) -> None:
        check.whole("the length of solver", len(self._solver_state), 1, 1)
        check.array("sound_speed", self._solver_state["sound_speed"], 0, 1e4)
        self._count = check.whole(
            "the number of particles", len(self._front_buffer), 0, MAX_PARTICLES
        )
        check.array("a particle's speed", abs(self._front_buffer["velocity"]), 0, 10 * MAX_SPEED)
        self._grow_buffers(self._count)
        self._reset_caches()
