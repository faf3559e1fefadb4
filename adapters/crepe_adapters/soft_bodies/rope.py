"""Rope: a chain of point masses, with long-range attachments (tethers) that bear its loads."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crepe import (
    BodyType,
    ColorLike,
    GameObject,
    HingeJoint,
    Marks,
    Material,
    Rigidbody,
    RopeJoint,
    SavedField,
    Vec2,
    VecLike,
    check,
    marks,
)
from crepe.vec import to_points
from crepe_adapters.common.bodies import find_ancestor_body
from crepe_adapters.soft_bodies.base import MAX_MASS_COUNT, smooth_polyline
from crepe_adapters.soft_bodies.solid_threads import ThreadedBody

HEMP = Material(name="hemp", density=30, friction=0.8, strength=0.3)
"""The default material of Rope."""


class _Anchor(NamedTuple):
    """The attachment of one end of a rope."""

    object: GameObject | None
    """None for a point that is fixed in the world."""
    point: Vec2
    """In world coordinates, at the time that the rope was constructed."""

    @property
    def is_destroyed(self) -> bool:
        return self.object is not None and not self.object.alive

    @property
    def is_fixed(self) -> bool:
        """Whether it is not part of a dynamic body."""
        body = find_ancestor_body(self.object, include_inactive=True)
        return body is None or body.type is not BodyType.DYNAMIC


def _create_anchor(name: str, end: GameObject | VecLike, point: VecLike | None) -> _Anchor:
    """`point` overrides the position of `end`. `name` is for the error message."""
    obj, position = (end, end.position) if isinstance(end, GameObject) else (None, end)
    return _Anchor(obj, check.vector(name, position if point is None else point))


def _check_anchor(name: str, value: object) -> _Anchor:
    return _Anchor(
        *check.tuple_of(check.optional(check.of_type(GameObject)), check.vector)(name, value)
    )


class _RopeLink(RopeJoint):
    """Joins adjacent masses of a Rope, and calls `on_removed` when the rope is cut there."""

    saved_fields = (SavedField("on_removed", check.callback),)

    def __init__(self, other: GameObject, length: float, on_removed: Callable[[], None]) -> None:
        super().__init__(other, length=length)
        self._on_removed = on_removed

    def on_destroy(self) -> None:
        self._on_removed()


class _RopeAnchorJoint(HingeJoint):
    """Joins an end of a Rope to its anchor, and calls `on_removed` when that end is detached."""

    saved_fields = (SavedField("on_removed", check.callback),)

    def __init__(self, other: GameObject | None, on_removed: Callable[[], None]) -> None:
        super().__init__(other)
        self._on_removed = on_removed

    def on_destroy(self) -> None:
        self._on_removed()


class Rope(ThreadedBody):
    """A rope from `start` to `end`, each of which is an object or a fixed point in the world.

    An object is attached at its position, or at the world point `at` (for `start`) or `to` (for
    `end`). With `loose`, the end is not attached. `length` and `radius` are in metres, and `length`
    defaults to the distance between the ends. The density of `material` determines its mass. It is
    drawn in `color`, and `order` is the draw order. Raises ValueError if an argument is out of
    range, or if `length` exceeds 40,000 times `radius`.
    """

    saved_fields = (
        SavedField("start", _check_anchor),
        SavedField("end", _check_anchor),
        SavedField("radius", lambda name, value: check.number(name, value, 0.001, 100)),
        SavedField("loose", check.flag, "_is_loose"),
        SavedField("length", check.positive),
        SavedField(
            "tethers",
            check.list_of(check.tuple_of(check.of_type(GameObject), check.of_type(RopeJoint))),
        ),
    )
    saved_methods = ("_remove_tethers",)

    def __init__(
        self,
        start: GameObject | VecLike,
        end: GameObject | VecLike,
        color: ColorLike = "#b58a56",
        *,
        at: VecLike | None = None,
        to: VecLike | None = None,
        length: float | None = None,
        radius: float = 0.04,
        loose: bool = False,
        material: Material = HEMP,
        order: int = 0,
    ) -> None:
        super().__init__(color, material, order)
        self._start = _create_anchor("start or at", start, at)
        self._end = _create_anchor("end or to", end, to)
        self._radius = check.number("radius", radius, 0.001, 100)
        self._is_loose = check.flag("loose", loose)
        length = math.dist(self._start.point, self._end.point) if length is None else length
        self._length = check.number("length", length, 0.01, 4 * radius * MAX_MASS_COUNT)
        self._tethers: list[tuple[GameObject, RopeJoint]] = []

    def on_destroy(self) -> None:
        self._remove_tethers()
        super().on_destroy()

    def marks(self) -> Marks:
        positions = self._interpolate_positions(self.scene.blend)
        points = to_points(smooth_polyline(positions[~np.isnan(positions)]))
        return marks.strokes(points[:-1], points[1:], self._radius, self.color)

    def _build_mesh(self) -> None:
        # An anchor's object may have been destroyed before the rope was first enabled.
        start, end = self._start, self._end
        for anchor in (start, end):
            if anchor.object and not anchor.is_destroyed:
                self.scene.check_object("an end", anchor.object)
        link_count = max(round(self._length / (4 * self._radius)), 2)
        self._build_chain(link_count)
        for index, mass in enumerate(self.masses):
            anchor = end if 2 * index > link_count else start
            if anchor.object and not anchor.is_destroyed:
                mass[Rigidbody].ignore(anchor.object)
        if not start.is_destroyed:
            self.masses[0].add(_RopeAnchorJoint(start.object, self._remove_tethers))
        if not (self._is_loose or end.is_destroyed):
            self.masses[-1].add(_RopeAnchorJoint(end.object, self._remove_tethers))
        if not (start.is_destroyed or end.is_destroyed):
            self._add_tethers(link_count)

    def _build_chain(self, link_count: int) -> None:
        local_start = self.owner.to_local(self._start.point)
        local_end = self.owner.to_local(self._end.point)
        points = np.linspace(local_start, local_end, link_count + 1)
        mass = 2 * self._radius * self._length * self.material.density / link_count
        self._spawn_masses(points, self._radius, mass, damping=0.3)
        link_length = self._length / link_count
        for previous, current in itertools.pairwise(self.masses):
            current.add(_RopeLink(previous, link_length, self._remove_tethers))
        indices = np.arange(link_count + 1)
        self.set_solid_threads(np.stack([indices[:-1], indices[1:]]), link_length)

    def _add_tethers(self, link_count: int) -> None:
        """Add joints that bypass the chain, whose light links would stretch under a heavy load."""
        start = self._start
        end = self._end
        length = self._length
        end_object = self.masses[-1] if self._is_loose else end.object
        if end_object and end_object is not start.object:
            joint = RopeJoint(start.object, end.point, start.point, length=length)
            self._add_tether(end_object, joint)
        elif start.object:
            self._add_tether(start.object, RopeJoint(None, start.point, end.point, length=length))
        if not self._is_loose and start.is_fixed and end.is_fixed:
            # A load may rest on any mass of a span, so each one is tethered to both ends.
            for index in range(2, link_count - 1):
                mass = self.masses[index]
                distance = length * index / link_count
                self._add_tether(mass, RopeJoint(start.object, to=start.point, length=distance))
                self._add_tether(
                    mass, RopeJoint(end.object, to=end.point, length=length - distance)
                )

    def _add_tether(self, owner: GameObject, joint: RopeJoint) -> None:
        self._tethers.append((owner, owner.add(joint)))

    def _remove_tethers(self) -> None:
        tethers, self._tethers = self._tethers, []
        for owner, joint in tethers:
            if owner.alive and joint in owner.components:
                owner.remove(joint)
