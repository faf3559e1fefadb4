"""An overlay of colliders, contacts and timings, with pause, single step and slow motion."""

import math

import numpy as np

from crepe import check
from crepe.core.context import get_context
from crepe.core.system import HostSystem
from crepe.graphics.drawable_state import MAX_LAYER
from crepe.graphics.kernels.layout import BOX, MARK
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import Drawable, get_render_list
from crepe.graphics.text import Text
from crepe.physics.world import get_world
from crepe.scene import Scene, get_game_loop
from crepe.table import ensure_capacity
lazy from crepe.gameplay.kernels import debug_draw

_SLOW_MOTION_SCALE = 0.2
_KEY_HELP = "F3 hide   F4 pause   F5 step   F6 slow"
_LINE_RADIUS = 0.7  # pixels
_PANEL_PADDING_X = 10  # pixels
_PANEL_PADDING_Y = 8
_PANEL_COLOR = 0xD0000000  # 0xAABBGGRR


class _PhysicsDebugRenderer(Drawable):
    """Draws the collider outlines and contact points that are in view."""

    live = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(layer=MAX_LAYER)
        self._scene = scene
        self._mark_buffer = np.zeros(256, MARK)

    def marks(self) -> Marks:
        view, pixel_ratio = get_render_list(get_context(self._scene)).get_current_viewport()
        centre = complex(*view.centre)
        view_radius = math.hypot(*view.size) / 2 / view.scale
        line_radius = _LINE_RADIUS * pixel_ratio / view.scale
        world_address, _ = self._scene.probe()
        while True:
            mark_count = debug_draw.draw_world(
                world_address, centre, view_radius, line_radius, self._mark_buffer
            )
            if mark_count <= len(self._mark_buffer):
                return self._mark_buffer[:mark_count]
            self._mark_buffer = ensure_capacity(self._mark_buffer, mark_count)


def _format_statistics(scene: Scene) -> str:
    context = get_context(scene)
    world = get_world(context)
    playback_state = "paused" if scene.paused else f"x{scene.time_scale:g}"
    timings = context.schedule.timings or {}
    lines = [
        _KEY_HELP,
        f"step {scene.steps:,}, {playback_state}",
        f"{len(context.registry.nodes):,} objects, {len(world.bodies_by_row):,} bodies, "
        f"{world.sleeping_count:,} asleep",
        *(f"{name}  {1000 * seconds:.2f} ms" for name, seconds in timings.items()),
    ]
    return "\n".join(lines)


class _StatisticsPanel(Text):
    """Draws the key help, object counts and timings at the right edge of the screen."""

    live = True

    def __init__(self, scene: Scene) -> None:
        super().__init__(size=13, screen="right", layer=MAX_LAYER)
        self._scene = scene

    def marks(self) -> Marks:
        self.text = _format_statistics(self._scene)
        width, height = self.extent
        glyphs = super().marks()
        glyphs["a"] -= _PANEL_PADDING_X
        half_width = width / 2 + _PANEL_PADDING_X
        half_height = height / 2 + _PANEL_PADDING_Y
        centre = -half_width
        background = np.array(
            [(BOX, 0, centre, half_width, half_height * 1j, 0, _PANEL_COLOR)], MARK
        )
        return np.concatenate([background, glyphs])


class Debug(HostSystem):
    """The debug overlay, from `scene.system(Debug)`: collider outlines, contacts and timings.

    In a window, F3 toggles it.
    """

    transient_attributes = ("_is_shown",)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._is_shown = False

    @property
    def shown(self) -> bool:
        """Whether the overlay is drawn and `timings` are measured. It can be assigned."""
        return self._is_shown

    @shown.setter
    def shown(self, shown: bool) -> None:
        if check.flag("shown", shown) != self._is_shown:
            self._is_shown = shown
            self.sync_after_restore()
            get_context(self.scene).schedule.timings = {} if shown else None

    def sync_after_restore(self) -> None:
        """Internal: add its drawables to the render list or remove them, as `shown` requires."""
        render_list = get_render_list(get_context(self.scene))
        drawable_types = _PhysicsDebugRenderer, _StatisticsPanel
        drawables = [
            item for item in render_list.get_live_drawables() if isinstance(item, drawable_types)
        ]
        if not self._is_shown:
            for drawable in drawables:
                render_list.remove_drawable(drawable)
        elif not drawables:
            for drawable_type in drawable_types:
                render_list.add_drawable(drawable_type(self.scene))

    @property
    def timings(self) -> dict[str, float]:
        """A moving average of each system's seconds per step or frame. Empty unless `shown`."""
        return dict(get_context(self.scene).schedule.timings or {})

    def press(self, key: str) -> bool:
        """Handle the key named `key`, and return whether the overlay consumed it.

        "f3" toggles `shown`. While it is shown, "f4" toggles pause, "f5" pauses and requests a
        single step, and "f6" toggles slow motion.
        """
        scene = self.scene
        if key == "f3":
            self.shown = not self.shown
        elif not self.shown or key not in ("f4", "f5", "f6"):
            return False
        elif key == "f4":
            scene.paused = not scene.paused
        elif key == "f5":
            scene.paused = True
            get_game_loop(scene).is_step_requested = True
        else:
            is_slow_motion = scene.time_scale == _SLOW_MOTION_SCALE
            scene.time_scale = 1.0 if is_slow_motion else _SLOW_MOTION_SCALE
        return True
