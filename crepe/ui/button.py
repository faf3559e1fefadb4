"""Push buttons, in screen space or in world space."""

from collections.abc import Callable
from typing import NamedTuple, Unpack

import numpy as np

from crepe import check
from crepe.core.context import get_context
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.graphics import colors
from crepe.graphics.colors import WHITE, Color, ColorLike
from crepe.graphics.kernels.layout import BOX, MARK
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import ANCHORS, Placement, get_render_list
from crepe.graphics.text import Text
from crepe.input.controls import ButtonUse
from crepe.input.state import NO_WIDGET, get_input_state
from crepe.scene import Scene
from crepe.vec import Vec2

_DEFAULT_BACKGROUND = Color(47, 111, 196)
# A highlight is the fraction by which the background is blended to white or, if negative, to black.
_HOVERED_HIGHLIGHT = 0.22
_PRESSED_HIGHLIGHT = -0.25
# The total padding around the label, in font sizes.
_HORIZONTAL_PADDING = 2
_VERTICAL_PADDING = 0.8
_CORNER_RADIUS_FRACTION = 0.3  # of the panel's smaller half extent


class Button(Text):
    """A push button: the label `text` on a panel, centred on its object.

    `on_click()` is called when the left mouse button is pressed and released on it, even while the
    scene is paused. It consumes that input, so no Click or MouseUp is emitted. `size` is the font
    size, and `color` the label's colour. Sizes are in metres, or in pixels with `screen`.
    `width`, `height` and `background` set the attributes of the same names.
    """

    width = Setting(check.optional(check.positive), None)
    """The panel's width, in metres or with `screen` in pixels. None fits the label."""
    height = Setting(check.optional(check.positive), None)
    """The panel's height, in metres or with `screen` in pixels. None fits the label."""
    background = Setting(colors.check_color, _DEFAULT_BACKGROUND)
    """The panel's colour, which is lightened while hovered and darkened while pressed."""

    saved_fields = (SavedField("on_click", check.callback, "on_click"),)

    def __init__(
        self,
        text: str,
        on_click: Callable[[], object],
        *,
        width: float | None = None,
        height: float | None = None,
        size: float | None = None,
        color: ColorLike = WHITE,
        background: ColorLike = _DEFAULT_BACKGROUND,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(text, color, size, align="centre", **placement)
        self.width = width
        self.height = height
        self.background = background
        self.on_click = check.callback("on_click", on_click)
        """The callback of a click. It takes no arguments."""
        self._widget_id = NO_WIDGET
        self._highlight = 0.0

    @property
    def hovered(self) -> bool:
        """Whether it is the topmost active Button under the pointer."""
        if not self.active:
            return False
        return get_input_state(get_context(self.scene)).find_hovered_widget() == self._widget_id

    def click(self) -> None:
        """Inject a click on it, for a test, or for keyboard or gamepad navigation of a menu."""
        get_input_state(get_context(self.scene)).enqueue_event(ButtonUse(self._widget_id))

    def on_enable(self) -> None:
        super().on_enable()
        widget = _Widget(self, self._contains_point, self._get_draw_order, self._set_highlight)
        self._widget_id = self.scene.system(ButtonSystem).add_widget(widget)

    def on_disable(self) -> None:
        super().on_disable()
        self.scene.system(ButtonSystem).remove_widget(self._widget_id)

    def marks(self) -> Marks:
        half_size = self._get_half_size()
        label = super().marks()
        label["color"] = self.color.packed
        radius = _CORNER_RADIUS_FRACTION * min(half_size)
        color = _apply_highlight(self.background, self._highlight)
        panel = np.array([(BOX, 0, 0, half_size.x, half_size.y * 1j, radius, color.packed)], MARK)
        return np.concatenate([panel, label])

    def tint(self) -> Color:
        return WHITE  # `color` applies to the label only

    def _get_half_size(self) -> Vec2:
        label_width, label_height = self.extent
        width = self.width or label_width + _HORIZONTAL_PADDING * self._font_size
        height = self.height or label_height + self._font_size * _VERTICAL_PADDING
        return Vec2(width, height) / 2

    def _contains_point(self, point: Vec2) -> bool:
        """Hit-test the world `point` against the panel as it is drawn."""
        view, pixel_ratio = get_render_list(self._engine_context).get_current_viewport()
        if self.screen:
            anchor = ANCHORS[self.screen]
            view_width, view_height = view.size
            anchor_pixel = anchor.real * view_width, anchor.imag * view_height
            point = (view.to_screen(point) - anchor_pixel) / pixel_ratio
        else:
            point -= (view.centre.x * (1 - self.parallax.x), view.centre.y * (1 - self.parallax.y))
        local_point = self.owner.to_local(point)
        half_size = self._get_half_size()
        return abs(local_point.x) <= half_size.x and abs(local_point.y) <= half_size.y

    def _get_draw_order(self) -> int:
        return self._get_sort_key()

    def _set_highlight(self, highlight: float) -> None:
        if highlight != self._highlight:
            self._highlight = highlight
            self.on_change()

    def finish_loading(self) -> None:
        self._widget_id = NO_WIDGET
        self._highlight = 0.0


def _apply_highlight(color: Color, highlight: float) -> Color:
    *channels, alpha = color
    red, green, blue = (
        round(channel + ((255 - channel) if highlight > 0 else channel) * highlight)
        for channel in channels
    )
    return Color(red, green, blue, alpha)


class _Widget(NamedTuple):
    """An active Button, with the methods of it that ButtonSystem calls."""

    button: Button
    contains_point: Callable[[Vec2], bool]
    get_draw_order: Callable[[], int]
    set_highlight: Callable[[float], None]


class ButtonSystem(System):
    """Hit-tests, activates and highlights the active Buttons. It is the input's WidgetLayer."""

    stage = Stage.DRAWING

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._last_widget_id = NO_WIDGET
        self._widgets: dict[int, _Widget] = {}
        self._input_state = get_input_state(get_context(scene))
        self._input_state.widget_layer = self

    def add_widget(self, widget: _Widget) -> int:
        """Return a new widget id. Replays store these ids, which count from 1 in call order."""
        self._last_widget_id += 1
        self._widgets[self._last_widget_id] = widget
        return self._last_widget_id

    def remove_widget(self, widget_id: int) -> None:
        del self._widgets[widget_id]

    def find_widget_at(self, position: Vec2) -> int:
        draw_orders = {
            widget_id: widget.get_draw_order()
            for widget_id, widget in self._widgets.items()
            if widget.contains_point(position)
        }
        return max(draw_orders, key=draw_orders.__getitem__, default=NO_WIDGET)

    def activate_widget(self, widget_id: int) -> None:
        get_context(self.scene).events.enqueue_call(self._call_click_handler, widget_id)

    def _call_click_handler(self, widget_id: int) -> None:
        # An earlier handler may have disabled it.
        if widget_id in self._widgets and get_context(self.scene).runs_game_code:
            self._widgets[widget_id].button.on_click()

    def run(self, dt: float) -> None:
        hovered_id = self._input_state.find_hovered_widget()
        highlight = _PRESSED_HIGHLIGHT if self._input_state.mouse_captures else _HOVERED_HIGHLIGHT
        for widget_id, widget in self._widgets.items():
            widget.set_highlight(highlight if widget_id == hovered_id else 0.0)
