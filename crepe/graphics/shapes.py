"""Drawables of a solid colour: filled colliders, polylines and dots."""

from typing import Any, ClassVar, Unpack

import numpy as np

from crepe import check
from crepe.core.node import Node
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting
from crepe.graphics import colors, marks
from crepe.graphics.colors import WHITE, Color, ColorLike
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import Drawable, Placement, get_render_list
from crepe.physics.colliders import Collider
from crepe.physics.world import get_world
from crepe.vec import Floats, PointsLike


def _check_read_only_points(name: str, value: Any) -> Floats:
    """The array is read-only, because a change in place would not be drawn."""
    points = check.points(name, value)
    points.flags.writeable = False
    return points


_NO_POINTS = _check_read_only_points("points", ())


class TintedDrawable(Drawable):
    """A drawable whose `color` is its tint, so that changing it need not rebuild its marks."""

    _color = WHITE

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("color", colors.check_color, default=WHITE),
    )

    def __init__(self, color: ColorLike, **placement: Unpack[Placement]) -> None:
        super().__init__(**placement)
        if color is not WHITE:
            self.color = color

    @property
    def color(self) -> Color:
        """Its colour, which multiplies that of its image if any. Assign any ColorLike."""
        return self._color

    @color.setter
    def color(self, value: ColorLike) -> None:
        color = colors.check_color("color", value)
        state = self._engine_state
        state.require_alive()
        self._color = color
        if state.row and self.tint() is color:  # then its marks do not depend on the colour
            get_render_list(self._engine_context).write_tint(state.row, color)
        elif state.is_active:
            self.on_change()

    def tint(self) -> Color:
        return self._color


class Fill(TintedDrawable):
    """Fills the colliders of its object with `color`, and an optional `outline` of `outline_width`.

    If `shapes` are given, it draws those colliders instead, and they do not collide.

    >>> from crepe import CircleCollider
    >>> sun = Fill("gold", CircleCollider(2))
    """

    outline = Setting(check.optional(colors.check_color), None)
    """The colour of the outline, or None for no outline."""
    outline_width = Setting(check.non_negative, 0.04)
    """The width of the outline, in metres, or in pixels in screen space."""

    saved_fields = (SavedField("shapes", check.list_of(check.of_type(Collider))),)

    def __init__(
        self,
        color: ColorLike = WHITE,
        *shapes: Collider,
        outline: ColorLike | None = None,
        outline_width: float = 0.04,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(color, **placement)
        self._shapes = [check.instance("shape", shape, Collider) for shape in shapes]
        if outline is not None or outline_width != self.outline_width:
            self.outline = outline
            self.outline_width = outline_width

    def marks(self) -> Marks:
        colliders = self._shapes or self.owner.get_all(Collider)
        geometries = tuple([collider.geometry for collider in colliders])
        if self.outline is None:
            return marks.get_cached_geometry_marks(geometries, WHITE, None, 0.0)
        return marks.get_cached_geometry_marks(
            geometries, self.color, self.outline, self.outline_width
        )

    def tint(self) -> Color:
        return self.color if self.outline is None else WHITE

    def _on_attach(self) -> None:
        get_world(self._engine_context).colliders_changed.connect(_invalidate_fills)


def _invalidate_fills(node: Node) -> None:
    for component in node.get_components():
        if isinstance(component, Fill):
            component.on_change()


class Line(TintedDrawable):
    """A polyline through `points`, of `color` and `width`. It is closed if `loop`."""

    points = Setting(_check_read_only_points, _NO_POINTS)
    """Its vertices: a read-only (n, 2) array in its object's frame. Assign to it to change them."""
    width = Setting(check.non_negative, 0.05)
    """The line width, in metres, or in pixels in screen space."""
    loop = Setting(check.flag, False)
    """Whether a segment joins the last point to the first."""

    def __init__(
        self,
        points: PointsLike = (),
        color: ColorLike = WHITE,
        width: float = 0.05,
        *,
        loop: bool = False,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(color, **placement)
        self.points = points
        self.width = width
        self.loop = loop

    def marks(self) -> Marks:
        points = np.concatenate([self.points, self.points[:1]]) if self.loop else self.points
        return marks.strokes(points[:-1], points[1:], self.width / 2)


class Dots(TintedDrawable):
    """A disc of `color` and `radius` at each of `points`."""

    points = Setting(_check_read_only_points, _NO_POINTS)
    """The centres: a read-only (n, 2) array in its object's frame. Assign to it to change them."""
    radius = Setting(check.non_negative, 0.05)
    """The radius of each disc, in metres, or in pixels in screen space."""

    def __init__(
        self,
        points: PointsLike = (),
        color: ColorLike = WHITE,
        radius: float = 0.05,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(color, **placement)
        self.points = points
        self.radius = radius

    def marks(self) -> Marks:
        return marks.strokes(self.points, self.points, self.radius)
