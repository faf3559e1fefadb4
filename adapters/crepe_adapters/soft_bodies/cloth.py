"""Cloth: a grid of point masses, joined by maximum-distance constraints that can tear."""

import math

import numpy as np
from numpy.typing import NDArray

from crepe import (
    ColorLike,
    HingeJoint,
    Marks,
    Material,
    RopeJoint,
    SavedField,
    Setting,
    Stage,
    System,
    Vec2,
    check,
    marks,
)
from crepe.vec import to_points
from crepe_adapters.soft_bodies.base import MAX_MASS_COUNT, Positions
from crepe_adapters.soft_bodies.solid_threads import ThreadedBody

type _Mask = NDArray[np.bool_]

FABRIC = Material(name="fabric", density=6, friction=0.5, strength=0.05)
"""The default material of Cloth."""
_PIN_MODES = ("top", "corners", "left", "none")
_YIELD_FORCE_FACTOR = 2.5  # a thread's yield force, as a multiple of its cloth's weight
_MIN_GRAVITY = 9.81  # m/s², for computing that weight


class _TearSystem(System):
    stage = Stage.PROJECTILES

    def run(self, dt: float) -> None:
        for cloth in self.scene.components(Cloth):
            if cloth.active and cloth.tears_at < math.inf:
                cloth.tear_overstretched_threads()


class Cloth(ThreadedBody):
    """A tearable sheet of `width` by `height` metres, centred on its object and drawn in `color`.

    `pinned` selects the masses that are fixed in the world: "top", "corners" (the top two), "left"
    or "none". `spacing` is the distance between masses in metres, and `drag` is that of each mass's
    Rigidbody. The density of `material` determines its mass, and `order` is the draw order.
    `tears_at` is the multiple of its rest length at which a thread tears. Raises ValueError if an
    argument is out of range, or if it needs more than 10,000 masses.
    """

    tears_at = Setting(check.limit, 1.8)
    """The multiple of its rest length at which a thread tears. With `math.inf`, none tears."""

    saved_fields = (
        SavedField("size", check.vector),
        SavedField("column_count", check.whole),
        SavedField("row_count", check.whole),
        SavedField(
            "pinned", lambda name, value: check.choice(name, value, _PIN_MODES), "_pin_mode"
        ),
        SavedField("drag", check.non_negative),
        SavedField("yield_force", check.limit),
        SavedField("threads", check.list_of(check.of_type(RopeJoint)), is_hashed=False),
        SavedField("thread_ends", lambda name, value: check.array(name, value, 0).astype(np.int64)),
        SavedField("rest_lengths", check.array),
        SavedField("is_intact", lambda name, value: check.instance(name, value, np.ndarray) != 0),
    )

    def __init__(
        self,
        width: float,
        height: float,
        color: ColorLike = "#f2c14e",
        *,
        pinned: str = "top",
        spacing: float = 0.2,
        tears_at: float = 1.8,
        drag: float = 0.6,
        material: Material = FABRIC,
        order: int = 0,
    ) -> None:
        super().__init__(color, material, order)
        self._size = Vec2(check.number("width", width, 0.01), check.number("height", height, 0.01))
        spacing = check.number("spacing", spacing, 0.01)
        self.tears_at = tears_at
        self._column_count, self._row_count = (
            max(round(side / spacing), 1) + 1 for side in self._size
        )
        check.whole("the number of masses", self._column_count * self._row_count, 4, MAX_MASS_COUNT)
        self._pin_mode = check.choice("pinned", pinned, _PIN_MODES)
        self._drag = check.non_negative("drag", drag)
        self._yield_force = math.inf
        # One element for each thread: the horizontal ones in row-major order, then the vertical.
        self._threads: list[RopeJoint] = []
        self._thread_ends = np.zeros((2, 0), np.int64)
        self._rest_lengths = np.zeros(0)
        self._is_intact = np.ones(0, bool)

    @property
    def torn(self) -> int:
        """The number of threads that have torn."""
        return int((~self._is_intact).sum())

    def on_enable(self) -> None:
        self.scene.system(_TearSystem)
        super().on_enable()

    def on_change(self) -> None:
        super().on_change()
        if self._threads and (force := self._compute_yield_force()) != self._yield_force:
            self._yield_force = force
            for thread in self._threads:
                if thread.attached and thread.owner.alive:
                    thread.max_force = force

    def tear_overstretched_threads(self) -> None:
        """Internal: remove the threads that are longer than `tears_at` allows."""
        starts, ends = self._interpolate_positions(1.0)[self._thread_ends]
        # False for NaN, so that the threads of a destroyed mass tear too.
        is_within_limit = abs(starts - ends) <= self.tears_at * self._rest_lengths
        torn_indices = np.flatnonzero(self._is_intact & ~is_within_limit)
        for index in torn_indices:
            self._is_intact[index] = False
            mass = self.masses[self._thread_ends[0, index]]
            if mass.alive and self._threads[index] in mass.components:
                mass.remove(self._threads[index])
        if len(torn_indices):
            self._update_solid_threads()

    def marks(self) -> Marks:
        positions = self._interpolate_positions(self.scene.blend)
        is_visible = self._is_intact & ~np.isnan(positions[self._thread_ends]).any(0)
        cell_area = self._rest_lengths[0] * self._rest_lengths[-1]
        starts, ends = positions[self._thread_ends[:, is_visible]]
        stroke_radius = 0.05 * math.sqrt(cell_area)
        strokes = marks.strokes(to_points(starts), to_points(ends), stroke_radius, self.color)
        return np.concatenate([strokes, self._create_triangles(positions, is_visible, cell_area)])

    def _create_triangles(self, positions: Positions, is_visible: _Mask, cell_area: float) -> Marks:
        """Return two triangles for each cell, except any that lacks one of its two threads."""
        grid = positions.reshape(self._row_count, -1)
        horizontal, vertical = self._split_by_axis(is_visible)
        upper = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1]], -1)
        lower = np.stack([grid[1:, 1:], grid[1:, :-1], grid[:-1, 1:]], -1)
        triangles = np.concatenate(
            [upper[horizontal[:-1] & vertical[:, :-1]], lower[horizontal[1:] & vertical[:, 1:]]]
        )
        # A compressed triangle is darker, which shows the folds.
        first, second, third = triangles.T
        doubled_areas = abs(((second - first).conjugate() * (third - first)).imag)
        brightness = np.clip(0.6 + 0.4 * doubled_areas / cell_area, 0, 1)
        colors = np.outer(brightness, self.color).astype(np.uint8)
        colors[:, 3] = self.color.alpha
        return marks.triangles(to_points(triangles).reshape(-1, 3, 2), colors)

    def _build_mesh(self) -> None:
        width, height = self._size
        mass_count = self._column_count * self._row_count
        xs = np.linspace(-0.5, 0.5, self._column_count)
        ys = np.linspace(0.5, -0.5, self._row_count)
        points = to_points(xs * width + 1j * height * ys[:, None])
        radius = 0.35 * min(width / (self._column_count - 1), height / (self._row_count - 1))
        mass = width * height * self.material.density / mass_count
        self._spawn_masses(points, radius, mass, drag=self._drag, damping=0.3)

        indices = np.arange(mass_count).reshape(self._row_count, -1)
        horizontal_ends = np.reshape((indices[:, :-1], indices[:, 1:]), (2, -1))
        vertical_ends = np.reshape((indices[:-1], indices[1:]), (2, -1))
        self._thread_ends = np.concatenate([horizontal_ends, vertical_ends], 1)
        self._yield_force = self._compute_yield_force()
        self._threads = [
            self.masses[start].add(RopeJoint(self.masses[end], max_force=self._yield_force))
            for start, end in self._thread_ends.T.tolist()
        ]
        self._rest_lengths = np.array([thread.length for thread in self._threads])
        self._is_intact = np.ones(len(self._threads), bool)

        pinned_indices = {
            "top": indices[0],
            "corners": indices[0, [0, -1]],
            "left": indices[:, 0],
            "none": (),
        }
        for index in pinned_indices[self._pin_mode]:
            self.masses[index].add(HingeJoint())
        self._update_solid_threads()

    def _compute_yield_force(self) -> float:
        """Return the tension at which a thread stretches. It makes tearing substep-independent."""
        weight = self._size.x * self._size.y * self.material.density
        weight *= max(self.scene.gravity.length, _MIN_GRAVITY)
        return _YIELD_FORCE_FACTOR * weight if self.tears_at < math.inf else math.inf

    def _split_by_axis(self, thread_mask: _Mask) -> tuple[_Mask, _Mask]:
        """Return `thread_mask` as two grids: for the horizontal and for the vertical threads."""
        horizontal, vertical = np.split(thread_mask, [self._row_count * (self._column_count - 1)])
        return horizontal.reshape(self._row_count, -1), vertical.reshape(-1, self._column_count)

    def _update_solid_threads(self) -> None:
        """Make the boundary solid. A thread between two intact cells needs no collider."""
        horizontal, vertical = self._split_by_axis(self._is_intact)
        is_cell_intact = np.pad(
            horizontal[:-1] & horizontal[1:] & vertical[:, :-1] & vertical[:, 1:], 1
        )
        interior_masks = (
            is_cell_intact[:-1, 1:-1] & is_cell_intact[1:, 1:-1],
            is_cell_intact[1:-1, :-1] & is_cell_intact[1:-1, 1:],
        )
        is_solid = self._is_intact & ~np.concatenate(interior_masks, axis=None)
        self.set_solid_threads(self._thread_ends[:, is_solid], float(self._rest_lengths.mean()))

    def finish_loading(self) -> None:
        super().finish_loading()
        check.whole("the number of masses", self._column_count * self._row_count, 4, MAX_MASS_COUNT)
        starts, _ = check.array("thread_ends", self._thread_ends, 0, len(self.masses) - 1)
        check.same_length(
            threads=self._threads,
            thread_ends=starts,
            rest_lengths=self._rest_lengths,
            is_intact=self._is_intact,
        )
