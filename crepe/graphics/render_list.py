"""The render list, a table of everything that a scene draws, and the base class of drawables."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Never, TypedDict

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.core.attributes import reject_keywords
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.registry import Registry
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.graphics.camera import Camera, View
from crepe.graphics.colors import WHITE, Color
from crepe.graphics.drawable_state import MAX_LAYER, MAX_ORDER, SEQUENCE_MASK, DrawableState
from crepe.graphics.kernels.layout import DRAWABLE, MARK
from crepe.graphics.marks import EMPTY, Marks
from crepe.table import Table, create_field_writer, create_record_struct
from crepe.vec import Vec2, VecLike

ANCHORS = {
    "bottom-left": 0j,
    "bottom": 0.5 + 0j,
    "bottom-right": 1 + 0j,
    "left": 0.5j,
    "centre": 0.5 + 0.5j,
    "right": 1 + 0.5j,
    "top-left": 1j,
    "top": 0.5 + 1j,
    "top-right": 1 + 1j,
}
"""The named points of a rectangle, as fractions of its size from the lower left."""

_DEFAULT_PARALLAX = Vec2(1.0, 1.0)
_ROW_SIZE = DRAWABLE.itemsize
_ROW_STRUCT = create_record_struct(
    DRAWABLE,
    "transform_row",
    "sort_key",
    "marks_address",
    "mark_count",
    "anchor",
    "parallax",
    "tint",
    "is_screen_space",
    "has_bounds",
)
_write_tint_field = create_field_writer(DRAWABLE, "tint")


def check_order(name: str, value: Any) -> int:
    return check.whole(name, value, -MAX_ORDER, MAX_ORDER)


def check_layer(name: str, value: Any) -> int:
    return check.whole(name, value, -MAX_LAYER, MAX_LAYER)


def check_anchor(name: str, value: Any) -> str:
    return check.choice(name, "centre" if value == "center" else value, ANCHORS)


def _check_parallax(name: str, value: Any) -> Vec2:
    return check.vector(name, (value, value) if isinstance(value, int | float) else value)


class Placement(TypedDict, total=False):
    """The keywords that every drawable takes. Each is an attribute of Drawable."""

    order: int
    """The draw order (z-index) within the layer."""
    layer: int
    """The sorting layer, which takes precedence over `order`."""
    parallax: float | VecLike
    """The parallax scroll factor: one number, or one for each axis."""
    screen: str | None
    """The window anchor for drawing in screen space, or None for world space."""


class Drawable(Component):
    """The base class of components that are drawn. Override `marks` to draw custom geometry.

    The keywords `order`, `layer`, `parallax` and `screen` set the attributes of the same names.
    """

    order = Setting(check_order, 0)
    """The draw order (z-index), within ±1,000,000. A higher or, if equal, later one is on top."""
    layer = Setting(check_layer, 0)
    """The sorting layer, within ±100. A higher layer is on top, regardless of `order`."""
    parallax = Setting(_check_parallax, _DEFAULT_PARALLAX)
    """The scroll factor: 1 moves with the world, 0 with the camera, and a fraction is distant."""
    screen = Setting(check.optional(check_anchor), None)
    """A window anchor such as "top-left", "centre" or "bottom", or None for world space.

    With an anchor it is drawn in screen space, on top of the world. Its object's position and all
    its sizes are then in pixels, relative to the anchor, with Y up.
    """

    live: ClassVar[bool] = False
    """Set this in a subclass whose `marks` are in the world's frame and change in every frame."""

    _state_type = DrawableState
    _engine_state: DrawableState

    def __init__(
        self,
        *,
        order: int = 0,
        layer: int = 0,
        parallax: float | VecLike = _DEFAULT_PARALLAX,
        screen: str | None = None,
        **unknown: Never,
    ) -> None:
        # Assigning a Setting takes several calls, so defaults are skipped to keep spawning fast.
        if unknown:
            reject_keywords(type(self), unknown)
        if type(order) is not int or order != 0:
            self.order = order
        if type(layer) is not int or layer != 0:
            self.layer = layer
        if parallax is not _DEFAULT_PARALLAX:
            self.parallax = parallax
        if screen is not None:
            self.screen = screen

    def marks(self) -> Marks:
        """Return its draw primitives, in its object's frame. They are cached until `on_change`."""
        return EMPTY

    def tint(self) -> Color:
        """Return the colour that multiplies the colour of each of its `marks`."""
        return WHITE

    def on_enable(self) -> None:
        self._engine_context.services[RenderList].add_drawable(self)

    def on_disable(self) -> None:
        self._engine_context.services[RenderList].remove_drawable(self)

    def on_change(self) -> None:
        if row := self._engine_state.row:
            self._engine_context.services[RenderList].dirty_drawables[row] = self

    def _get_sort_key(self) -> int:
        """Of two drawables, the one with the higher key is on top."""
        return self._engine_state.compute_sort_key(self.screen, self.layer, self.order)


def _get_state(drawable: Drawable) -> DrawableState:
    return drawable._engine_state  # noqa: SLF001 - the render list's only way from one to the other


class _SystemDrawable(Drawable):
    """Draws the `marks` of a System. It is not attached to an object."""

    live = True

    def __init__(self, system: System) -> None:
        super().__init__(order=system.order)
        self._system = system

    def marks(self) -> Marks:
        marks = self._system.marks()
        return EMPTY if marks is None else marks


def _get_contiguous_marks(marks: Marks) -> tuple[Marks, int]:
    """Validate the result of `Drawable.marks`. Return it as a contiguous array, and its address."""
    if not (isinstance(marks, np.ndarray) and marks.dtype == MARK and marks.ndim == 1):
        raise TypeError(check.format_error("marks()", "an array from crepe.marks", marks))
    marks = np.ascontiguousarray(marks)
    return marks, marks.ctypes.data


class Viewport(NamedTuple):
    view: View
    pixel_ratio: float
    """Framebuffer pixels per screen-space pixel: 2 on a typical HiDPI display."""


class RenderList(Table):
    """A DRAWABLE row for each active drawable. Rows are written lazily, when a frame is built."""

    transient_attributes = ("last_viewport",)

    def __init__(self, registry: Registry) -> None:
        super().__init__(DRAWABLE)
        self._registry = registry
        self.dirty_drawables: dict[int, Drawable] = {}
        """The drawables whose rows are out of date, by row."""
        self.mark_count = 0
        """The total over all rows."""
        self.last_sequence = 0
        """The highest `DrawableState.sequence` that has been assigned."""
        self.flush_callbacks: list[Callable[[], None]] = []
        """Called in each flush, after the dirty rows have been written."""
        self.last_viewport = Viewport(View(Vec2(0.0, 0.0), 72.0, (1280, 720)), 1.0)
        """The viewport of the last frame that was built."""
        self._live_drawables: dict[int, Drawable] = {}
        self._draw_order: NDArray[np.int64] = np.zeros(0, np.int64)
        self._needs_sort = False

    def get_current_viewport(self) -> Viewport:
        """Return the last frame's viewport, updated to the current state of the camera if any."""
        cameras = [camera for camera in self._registry.get_components(Camera) if camera.active]
        view, pixel_ratio = self.last_viewport
        return Viewport(cameras[-1].view(view.size) if cameras else view, pixel_ratio)

    def get_live_drawables(self) -> list[Drawable]:
        return list(self._live_drawables.values())

    def add_system(self, system: System) -> None:
        self.add_drawable(_SystemDrawable(system))

    def add_drawable(self, drawable: Drawable) -> None:
        state = _get_state(drawable)
        if not state.sequence:
            self.last_sequence += 1
            state.sequence = self.last_sequence
        state.row = row = self.allocate_row()
        state.marks = EMPTY
        state.sort_key = 0
        self.dirty_drawables[row] = drawable
        if drawable.live:
            self._live_drawables[row] = drawable

    def remove_drawable(self, drawable: Drawable) -> None:
        state = _get_state(drawable)
        row = state.row
        state.row = 0
        self.dirty_drawables.pop(row, None)
        self._live_drawables.pop(row, None)
        self.mark_count -= len(state.marks)
        state.marks = EMPTY
        self.free_row(row)
        self._needs_sort = True

    def rebuild_rows(self, drawables: list[Drawable]) -> None:
        """Free every row but those of the active `drawables` and of unattached live drawables."""
        retained = [drawable for drawable in self._live_drawables.values() if not drawable.attached]
        for drawable in drawables:
            if drawable.active:
                retained.append(drawable)
            else:
                state = _get_state(drawable)
                state.row = 0
                state.marks = EMPTY
        by_row = {row: drawable for drawable in retained if (row := _get_state(drawable).row)}
        self.dirty_drawables = by_row
        self._live_drawables = {row: drawable for row, drawable in by_row.items() if drawable.live}
        self.retain_rows(by_row)
        self.mark_count = sum(len(_get_state(drawable).marks) for drawable in retained)
        self._needs_sort = True

    def flush_changes(self) -> NDArray[np.int64]:
        """Write the rows of the dirty and live drawables. Return all rows in draw order."""
        # Many drawables share one array, and `ctypes.data` is slow.
        address_cache: dict[int, tuple[Marks, int]] = {}
        self.dirty_drawables.update(self._live_drawables)
        for row, drawable in list(self.dirty_drawables.items()):
            state = _get_state(drawable)
            if state.row != row:  # the `marks` of another drawable has removed it
                continue
            marks = drawable.marks()
            if id(marks) in address_cache:
                marks, address = address_cache[id(marks)]
            else:
                marks, address = _get_contiguous_marks(marks)
                address_cache[id(marks)] = marks, address  # holding it keeps its id unique
            if state.row == row:
                self._write_row(drawable, state, marks, address)
                self.dirty_drawables.pop(row, None)  # last, so that it stays dirty on an exception
        for callback in self.flush_callbacks:
            callback()
        if self._needs_sort:
            self._sort_rows()
        return self._draw_order

    def write_tint(self, row: int, tint: Color) -> None:
        _write_tint_field(self.bytes, row, tint.packed)

    def get_sequences(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the `DrawableState.sequence` of each of `rows`."""
        sort_keys: NDArray[np.int64] = self.rows["sort_key"][rows]
        return sort_keys & SEQUENCE_MASK

    def _write_row(
        self, drawable: Drawable, state: DrawableState, marks: Marks, marks_address: int
    ) -> None:
        row = state.row
        screen = drawable.screen
        sort_key = state.compute_sort_key(screen, drawable.layer, drawable.order)
        self.mark_count += len(marks) - len(state.marks)
        state.marks = marks
        if state.sort_key != sort_key:
            if state.sort_key:
                self.clear_row(row)  # resets `is_sorted`
            self._needs_sort = True
            state.sort_key = sort_key
        transform_row = state.node.row if state.is_attached and not drawable.live else 0
        anchor = ANCHORS[screen] if screen else 0j
        parallax_x, parallax_y = drawable.parallax
        red, green, blue, alpha = drawable.tint()
        _ROW_STRUCT.pack_into(
            self.bytes,
            row * _ROW_SIZE,
            transform_row,
            sort_key,
            marks_address,
            len(marks),
            anchor.real,
            anchor.imag,
            parallax_x,
            parallax_y,
            int.from_bytes((red, green, blue, alpha), "little"),
            bool(screen),
            False,  # has_bounds
        )

    def _sort_rows(self) -> None:
        rows = self.rows[: self.count]
        sorted_rows = self._draw_order[rows["is_sorted"][self._draw_order]]
        new_rows = np.flatnonzero((rows["sort_key"] != 0) & ~rows["is_sorted"])
        rows["is_sorted"][new_rows] = True
        used_rows = np.concatenate([sorted_rows, new_rows])
        # The stable sort (Timsort) takes linear time on the prefix that is already sorted.
        self._draw_order = used_rows[np.argsort(rows["sort_key"][used_rows], kind="stable")]
        self._needs_sort = False


def get_render_list(context: Context) -> RenderList:
    render_list: RenderList = context.services[RenderList]
    return render_list
