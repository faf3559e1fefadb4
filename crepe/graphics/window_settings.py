"""WindowSettings: what a game asks of its window, which applies it in the next frame."""

from typing import Any

from crepe import check
from crepe.core.attributes import Uncopyable, format_suggestion
from crepe.core.context import Context
from crepe.core.snapshot.declarations import Opaque
from crepe.graphics.images import ImageLike, check_image

type Size = tuple[int, int]

MAX_FRAME_DIMENSION = 8192
"""The maximum width or height of a window or an image, in pixels."""
CURSORS = ("default", "crosshair", "hand", "text", "wait", "no", "help", "size")


def check_size(name: str, size: Any) -> Size:
    check.vector(name, size)
    width = check.whole(name, size[0], 1, MAX_FRAME_DIMENSION)
    height = check.whole(name, size[1], 1, MAX_FRAME_DIMENSION)
    return width, height


SETTING_CHECKS: dict[str, check.Check[Any]] = {
    "title": check.text,
    "icon": check.optional(check_image),
    "size": check_size,
    "fullscreen": check.flag,
    "vsync": check.flag,
    "frame_limit": lambda name, value: check.number(name, value, 10, 1000),
    "cursor": lambda name, value: check.choice(name, value, CURSORS),
    "cursor_visible": check.flag,
}


class WindowSettings(Uncopyable, Opaque):
    """The window of a scene, as `scene.window`. Assign its attributes at any time.

    Without a window they have no effect. They belong to the player and not to the game's state:
    a switch, a restore and a load keep them, and an assignment in a lookahead is ignored.
    """

    title: str = "crepe"
    """The caption."""
    icon: ImageLike | None = None
    """The image in the title bar and the task bar. None leaves it as it is."""
    size: Size = (1280, 720)
    """The width and height in pixels, when not fullscreen. It follows the player's resizing."""
    fullscreen: bool = False
    """Whether it fills its screen, at the screen's own resolution."""
    vsync: bool = True
    """Whether each frame waits for the screen's refresh."""
    frame_limit: float = 240.0
    """The maximum number of frames per second, from 10 to 1,000."""
    cursor: str = "default"
    """One of "default", "crosshair", "hand", "text", "wait", "no", "help" and "size"."""
    cursor_visible: bool = True
    """Whether the pointer is shown over the window."""
    _context: Context

    def __init__(self, context: Context) -> None:
        """Internal: each Scene creates its WindowSettings."""
        vars(self)["_context"] = context

    def __setattr__(self, name: str, value: object) -> None:
        if name not in SETTING_CHECKS:
            advice = format_suggestion(name, SETTING_CHECKS)
            raise AttributeError(f"WindowSettings has no attribute {name!r}{advice}")
        value = SETTING_CHECKS[name](name, value)
        if not self._context.is_in_lookahead:
            vars(self)[name] = value
