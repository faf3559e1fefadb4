"""Sprite sheet (flipbook) animation. All animators of a scene advance in a few array operations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.core.context import get_context
from crepe.core.game_object import GameObject
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.graphics.images import Image, ImageLike, check_image
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import get_render_list
from crepe.graphics.sprite import Sprite
from crepe.table import Table, record

if TYPE_CHECKING:
    from crepe.scene import Scene

_PLAYBACK = record(
    position="f8",  # in frames
    fps="f8",  # includes the animator's speed; 0 once the clip has ended
    frame_count="f8",
    drawable_row="i8",
    is_looping="?",
)


def _check_frames(name: str, value: Any) -> tuple[Image, ...]:
    frames = check.list_of(check.of_type(Image))(name, value)
    check.whole(f"the length of {name}", len(frames), 1)
    return tuple(frames)


class Clip(StrictAttributes):
    """An animation clip: the images `frames`, shown at `fps` per second and repeated if `loop`.

    Raises TypeError unless `frames` is a sequence of one or more images.
    """

    saved_fields = (
        SavedField("frames", _check_frames, "frames"),
        SavedField("fps", check.positive, "fps"),
        SavedField("loop", check.flag, "loop"),
    )

    def __init__(self, frames: Sequence[ImageLike], fps: float = 10.0, loop: bool = True) -> None:
        if isinstance(frames, str) or not isinstance(frames, Sequence) or not frames:
            raise TypeError(check.format_error("frames", "a list of one or more images", frames))
        self.frames: tuple[Image, ...] = tuple(check_image("frames", frame) for frame in frames)
        """Its images, in playback order."""
        self.fps = check.positive("fps", fps)
        """The playback rate, in frames per second."""
        self.loop = check.flag("loop", loop)
        """Whether it restarts after its last frame."""


@dataclass(frozen=True, slots=True)
class ClipLooped:
    """The event that a looping clip has restarted."""

    object: GameObject
    """The Animator's object."""
    clip: str
    """The name of the clip."""


@dataclass(frozen=True, slots=True)
class ClipEnded:
    """The event that a clip which does not loop has ended. Its last frame remains visible."""

    object: GameObject
    """The Animator's object."""
    clip: str
    """The name of the clip."""


class Animator(Sprite):
    """An animated Sprite. `clips` maps names to Clips, and the first of them plays initially.

    `width`, `height` and the keywords `options` are those of Sprite. Raises TypeError unless
    `clips` is a non-empty mapping of Clips.
    """

    speed = Setting(check.non_negative, 1.0)
    """Multiplies the `fps` of every clip. 0 pauses playback."""

    saved_fields = (
        SavedField("clips", check.dict_of(check.text, check.of_type(Clip))),
        SavedField("clip", check.text, "_clip_name"),
        SavedField(
            "position",
            check.non_negative,
            "_stored_position",
            read=lambda self: self._get_position(),
        ),
    )

    def __init__(
        self,
        clips: Mapping[str, Clip],
        width: float | None = None,
        height: float | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(clips, Mapping) or not clips:
            raise TypeError(check.format_error("clips", "a dict from names to Clips", clips))
        self._clips = {
            check.text("a clip's name", name): check.instance(name, clip, Clip)
            for name, clip in clips.items()
        }
        self._clip_name = next(iter(clips))
        self._stored_position = 0.0  # while there is a playback row, that holds the current one
        self._playback_row = 0
        super().__init__(self._clips[self._clip_name].frames[0], width, height, **options)

    @property
    def clip(self) -> str:
        """The name of the current clip."""
        return self._clip_name

    @property
    def frame(self) -> int:
        """The 0-based index of the current frame in the current clip."""
        return min(int(self._get_position()), len(self._clips[self._clip_name].frames) - 1)

    def play(self, clip: str, *, restart: bool = False) -> None:
        """Play the clip named `clip` from its start. The current one continues, unless `restart`.

        Raises ValueError if there is no clip of that name.
        """
        if clip != self._clip_name or restart:
            self._require_alive()
            self._clip_name = check.choice("clip", clip, self._clips)
            self._stored_position = 0.0
            self._write_playback_row()
            self.image = self._clips[clip].frames[0]

    def marks(self) -> Marks:
        frames = self._clips[self._clip_name].frames
        return self._get_quads(tuple(frame.id for frame in frames))

    def on_enable(self) -> None:
        super().on_enable()
        self._system = self.scene.system(AnimationSystem)
        self._playback_row = self._system.table.allocate_row()
        self._system.animators_by_row[self._playback_row] = self
        self._write_playback_row()

    def on_change(self) -> None:
        super().on_change()
        self._stored_position = self._get_position()
        self._write_playback_row()

    def on_disable(self) -> None:
        self._stored_position = self._get_position()
        self._system.table.free_row(self._playback_row)
        self._system.animators_by_row.pop(self._playback_row, None)
        self._playback_row = 0
        super().on_disable()

    def _get_position(self) -> float:
        """Return the playback position, in frames."""
        if self._playback_row and self._system.animators_by_row.get(self._playback_row) is self:
            return float(self._system.table.rows["position"][self._playback_row])
        return self._stored_position

    def _write_playback_row(self) -> None:
        if self._playback_row:
            clip = self._clips[self._clip_name]
            has_ended = self._stored_position >= len(clip.frames)
            self._system.table.rows[self._playback_row] = (
                self._stored_position,
                0.0 if has_ended else clip.fps * self.speed,
                len(clip.frames),
                self._engine_state.row,
                clip.loop,
            )

    def finish_loading(self) -> None:
        check.choice("clip", self._clip_name, self._clips)
        self._playback_row = 0


class AnimationSystem(System):
    """Advances the animators. It runs in the fixed step, since game logic may use its events."""

    stage = Stage.FORCES

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.table = Table(_PLAYBACK)
        self.animators_by_row: dict[int, Animator] = {}
        get_render_list(get_context(scene)).flush_callbacks.append(self._select_frames)

    def run(self, dt: float) -> None:
        rows = self.table.rows[: self.table.count]
        # The epsilon keeps rounding errors from delaying a frame that is due exactly at this step.
        rows["position"] += rows["fps"] * (dt + 1e-12)
        completed = np.flatnonzero((rows["position"] >= rows["frame_count"]) & (rows["fps"] > 0))
        if len(completed):
            is_looping = rows["is_looping"][completed]
            looped, ended = completed[is_looping], completed[~is_looping]
            rows["position"][looped] %= rows["frame_count"][looped]
            rows["fps"][ended] = 0
            self._emit_events(ClipLooped, looped)
            self._emit_events(ClipEnded, ended)

    def _emit_events(
        self, event_type: type[ClipLooped | ClipEnded], playback_rows: NDArray[np.intp]
    ) -> None:
        if self.scene.hears(event_type):
            for row in playback_rows.tolist():
                animator = self.animators_by_row[row]
                self.scene.emit(event_type(animator.owner, animator.clip))

    def _select_frames(self) -> None:
        """An animator has a mark for each frame of its clip. Draw only the current one."""
        rows = self.table.rows[: self.table.count]
        selected_marks = get_render_list(get_context(self.scene)).rows["selected_mark"]
        selected_marks[rows["drawable_row"]] = np.minimum(rows["position"] + 1, rows["frame_count"])
