"""The camera component, and the transform between world space and screen space."""

import math
from dataclasses import dataclass
from typing import Any

from crepe import check
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.game_object import GameObject, get_node
from crepe.core.setting import Setting
from crepe.graphics import colors
from crepe.graphics.colors import Color, ColorLike
from crepe.vec import Vec2, VecLike

BACKGROUND = Color(30, 36, 50)


@dataclass(frozen=True, slots=True)
class View:
    """The transform between the world and a frame's pixels, whose origin is at the lower left."""

    centre: Vec2
    """The point at the centre of the frame, in metres in the world's frame."""
    scale: float
    """Pixels per metre, on both axes."""
    size: tuple[int, int]
    """The width and the height of the frame, in pixels."""
    angle: float = 0.0
    """The camera's rotation, in radians anticlockwise."""
    background: Color = BACKGROUND
    """The clear colour."""

    def to_world(self, pixel: VecLike) -> Vec2:
        """Return the point in the world's frame, in metres, that is drawn at `pixel`."""
        offset = check.vector("pixel", pixel) - Vec2(*self.size) / 2
        return self.centre + (offset / self.scale).rotated(self.angle)

    def to_screen(self, point: VecLike) -> Vec2:
        """Return the pixel at which `point`, in metres in the world's frame, is drawn."""
        offset = check.vector("point", point) - self.centre
        return offset.rotated(-self.angle) * self.scale + Vec2(*self.size) / 2


def _check_follow_target(name: str, value: Any) -> GameObject:
    target = check.instance(name, value, GameObject)
    return target.scene.check_object(name, target)


class Camera(Component):
    """An orthographic camera that is centred on its object and rotates with it.

    The newest active camera is used. Each argument sets the attribute of the same name.
    """

    height = Setting(check.positive, 10.0)
    """The visible height, in metres, at a `zoom` of 1."""
    width = Setting(check.optional(check.positive), None)
    """The minimum visible width, in metres, or None. A narrow window then shows more height."""
    zoom = Setting(check.positive, 1.0)
    """The magnification: 2 shows half the width and half the height."""
    follow = Setting(check.optional(_check_follow_target), None)
    """The object that it tracks. The camera stops moving if this is None or destroyed."""
    offset = Setting(check.vector, Vec2(0.0, 0.0))
    """From the object `follow` to the window's centre, in metres in the world's frame."""
    lag = Setting(check.non_negative, 0.0)
    """The time constant of its exponential smoothing, in seconds. 0 is rigid, and 0.2 is smooth."""
    background = Setting(colors.check_color, BACKGROUND)
    """The clear colour."""

    def __init__(
        self,
        height: float = 10.0,
        *,
        width: float | None = None,
        zoom: float = 1.0,
        follow: GameObject | None = None,
        offset: VecLike = (0, 0),
        lag: float = 0.0,
        background: ColorLike = BACKGROUND,
    ) -> None:
        self.height = height
        self.width = width
        self.zoom = zoom
        self.background = background
        self.follow = follow
        self.offset = offset
        self.lag = lag

    def view(self, size: tuple[int, int]) -> View:
        """Return its View for a frame of `size`, which is a width and a height in pixels."""
        x, y, angle = get_node(self.owner).get_interpolated_pose()
        frame_width, frame_height = size
        scale = min(
            frame_height / self.height, frame_width / self.width if self.width else math.inf
        )
        return View(Vec2(x, y), scale * self.zoom, size, angle, self.background)


def move_cameras(context: Context, dt: float) -> None:
    """Move each camera towards its `follow` target, for a frame of `dt` seconds."""
    for camera in context.registry.get_components(Camera):
        target = camera.follow
        if camera.active and target is not None and target.alive:
            goal = target.drawn_position + camera.offset
            decay = math.exp(-dt / camera.lag) if camera.lag else 0.0
            camera.owner.position = goal + (camera.owner.position - goal) * decay


def snap_cameras(context: Context) -> None:
    """Move each camera onto its target, as a frame would: so that the state hash is unchanged."""
    schedule = context.schedule
    was_in_frame, schedule.is_in_frame = schedule.is_in_frame, True
    try:
        move_cameras(context, math.inf)
    finally:
        schedule.is_in_frame = was_in_frame
