"""History: snapshots of a scene's last seconds, to rewind or to show again."""

import copy
import dataclasses
from collections import deque
from collections.abc import Callable

from crepe import check
from crepe.core.attributes import StrictAttributes, Uncopyable
from crepe.core.context import get_context
from crepe.core.game_object import GameObject
from crepe.core.snapshot.declarations import Opaque
from crepe.graphics.camera import Camera
from crepe.input.state import get_input_state
from crepe.scene import Scene, get_game_loop, get_snapshot_manager
from crepe.snapshots import SceneState, Snapshot, get_scene_state
from crepe.vec import Vec2

MAX_STEPS = 36_000
"""Ten minutes, at the default rate."""


@dataclasses.dataclass
class _Playback:
    snapshots: list[Snapshot]
    present: SceneState
    speed: float
    camera: Camera | None
    follow: GameObject | None
    overlay: Callable[[Scene], object] | None
    position: float = 0.0
    """In steps from the first snapshot."""
    camera_position: Vec2 | None = None


class History(StrictAttributes, Uncopyable, Opaque):
    """Takes a snapshot of `scene` after each step, and keeps those of the last `seconds`.

    A scene has one History: a new one closes the last. Raises ValueError if `seconds` is over
    36,000 steps. A step raises SnapshotError for state that a snapshot cannot capture.
    """

    def __init__(self, scene: Scene, seconds: float = 5.0) -> None:
        self._scene = check.instance("scene", scene, Scene)
        seconds = check.number("seconds", seconds, 0, MAX_STEPS / scene.rate)
        self._max_step_count = round(seconds * scene.rate)
        self._snapshots: deque[Snapshot] = deque()
        self._playback: _Playback | None = None
        self._loop = get_game_loop(scene)
        self._manager = get_snapshot_manager(scene)
        if self._manager.can_restore_now:
            self.record_step()
        if self._loop.history:
            self._loop.history.close()
        self._loop.history = self

    @property
    def duration(self) -> float:
        """The seconds by which it can rewind now."""
        snapshots = self._snapshots
        return max(self._scene.time - snapshots[0].time, 0.0) if snapshots else 0.0

    @property
    def playing(self) -> bool:
        """Whether `play` is showing the past."""
        return self._playback is not None

    def rewind(self, seconds: float) -> None:
        """Restore the game as it was `seconds` ago, or as early as possible. Held input is kept.

        From a script or a handler, that happens once the step has ended.
        """
        if snapshots := self._get_snapshots(seconds):
            self._scene.restore_snapshot(snapshots[0], keep_input=True)

    def play(
        self,
        seconds: float,
        speed: float = 1.0,
        *,
        camera: Camera | None = None,
        follow: GameObject | None = None,
        overlay: Callable[[Scene], object] | None = None,
    ) -> None:
        """Show the last `seconds` again, at `speed` times real time. The game waits meanwhile.

        `camera`, an unattached Camera, replaces the scene's. It tracks the object `follow`, which
        may have been destroyed since. `overlay(scene)` is called in each frame, and what it spawns
        lasts for that frame. A key, button or click ends the playback. Raises ValueError if
        `camera` is attached.
        """
        check.non_negative("seconds", seconds)
        speed = check.positive("speed", speed)
        if camera is not None and check.instance("camera", camera, Camera).attached:
            raise ValueError(f"camera must be a new Camera, but it belongs to {camera.owner}")
        if follow is not None:
            check.instance("follow", follow, GameObject)
            camera = camera or Camera()
        overlay = None if overlay is None else check.callback("overlay", overlay)

        def start_playback() -> None:
            self.stop()
            if len(snapshots := self._get_snapshots(seconds)) > 1:
                present = self._manager.capture_state(is_strict=True)
                self._playback = _Playback(snapshots, present, speed, camera, follow, overlay)

        if self._loop.history is self:
            self._manager.call_between_steps(start_playback)

    def stop(self) -> None:
        """End the playback, and return to the present. `Scene.step` does so too."""
        if self._playback is None:
            return
        if self._scene.in_lookahead:  # a frame of the playback is running
            self._playback.position = len(self._playback.snapshots)
        else:
            self._end_playback()

    def close(self) -> None:
        """Stop recording, and free the snapshots."""
        if self._loop.history is self:
            self.stop()
            self._loop.history = None
            self._snapshots.clear()

    def record_step(self) -> None:
        """Internal: add the current state, in place of any that a restore has made obsolete."""
        snapshot = Snapshot(self._manager.capture_state(is_strict=True))
        snapshots = self._snapshots
        while snapshots and snapshots[-1].steps >= snapshot.steps:
            snapshots.pop()
        snapshots.append(snapshot)
        while snapshots[0].steps < snapshot.steps - self._max_step_count:
            snapshots.popleft()

    def play_frame(self, seconds: float) -> None:
        """Internal: show the past in a frame of `seconds`, or return to the present at its end."""
        playback = self._playback
        assert playback is not None
        context = get_context(self._scene)
        playback.position += seconds * playback.speed * self._scene.rate
        index, blend = divmod(playback.position, 1)
        if index + 1 >= len(playback.snapshots) or get_input_state(context).has_queued_press:
            self._end_playback()
            return
        with self._manager.isolate_effects():
            state = get_scene_state(playback.snapshots[int(index) + 1])
            self._manager.restore_state(state, keep_input=True)
            context.clock.blend = blend
            camera = self._spawn_camera(playback)
            if playback.overlay:
                playback.overlay(self._scene)
            self._loop.run_frame_stages(seconds * playback.speed)
            if camera and camera.active:
                playback.camera_position = camera.owner.position

    def _spawn_camera(self, playback: _Playback) -> Camera | None:
        """It starts at its target, or else where the scene's own camera is."""
        if playback.camera is None:
            return None
        camera = copy.copy(playback.camera)
        if playback.follow and playback.follow.alive:
            camera.follow = playback.follow
        target, view = camera.follow, self._scene.view
        position = view.centre if view else Vec2(0.0, 0.0)
        if target and target.alive:
            position = target.drawn_position + camera.offset
        self._scene.spawn(camera, at=playback.camera_position or position)
        return camera

    def _end_playback(self) -> None:
        playback, self._playback = self._playback, None
        if playback is not None:
            self._manager.restore_state(playback.present, keep_input=True)

    def _get_snapshots(self, seconds: float) -> list[Snapshot]:
        """Return those of the last `seconds`, oldest first."""
        last_step = self._scene.steps
        first_step = last_step - round(check.non_negative("seconds", seconds) * self._scene.rate)
        return [item for item in self._snapshots if first_step <= item.steps <= last_step]
