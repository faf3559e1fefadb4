"""The two implementations of `ReplayDriver`: one records a scene, and one plays it back."""

import contextlib
import itertools
from collections import deque
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crepe.core.context import get_context
from crepe.errors import ReplayDiverged, SnapshotError
from crepe.files import save_overlay
from crepe.graphics.camera import snap_cameras
from crepe.input.controls import InputEvent
from crepe.input.state import Controls, get_input_state
from crepe.scene import Scene, get_game_loop, get_snapshot_manager
from crepe.snapshots import Snapshot
from crepe.state_hash import PREFIX_LENGTH

if TYPE_CHECKING:
    from crepe.persistence.replays import Replay

_HASHED_OBJECTS_PER_STEP = 100
"""A larger scene is hashed less often, so that the mean cost per step is bounded."""
_MIN_CHECKPOINT_INTERVAL = 300  # steps
_MAX_CHECKPOINT_COUNT = 32


class InputBatch(NamedTuple):
    """The events that the game loop applied together."""

    step_count: int
    """The number of steps that were complete."""
    is_in_step: bool
    """True if a step consumed the batch, and False if a paused frame did."""
    events: list[InputEvent]


class Binding(NamedTuple):
    """One call of `Input.bind`, with its position in the run."""

    started_step_count: int
    consumed_batch_count: int
    action: str
    controls: Controls


class _RecorderPosition(NamedTuple):
    """A recorder only appends to these containers, so their lengths identify a past state."""

    step_count: int
    started_step_count: int
    next_hash_step: int
    inputs: tuple[list[InputBatch], int]
    bindings: tuple[list[Binding], int]
    checks: tuple[dict[int, str], int]


class _PlayerPosition(NamedTuple):
    step_count: int
    started_step_count: int
    last_matched_step: int
    consumed_batch_count: int
    pending_bindings: tuple[Binding, ...]
    saved_files: dict[Path, bytes]


class ReplayRecorder:
    """Appends a scene's input, bindings and state hashes to `replay`.

    It counts steps itself, since a game that restores a snapshot sets `Scene.steps` back.
    """

    is_playing = False

    def __init__(self, scene: Scene, replay: Replay) -> None:
        self._scene = scene
        self._context = get_context(scene)
        self._input_state = get_input_state(self._context)
        self._replay = replay
        self._step_count = self._next_hash_step = 0
        self._started_step_count = 0
        for action, controls in self._input_state.bindings.items():
            replay.bindings.append(Binding(0, 0, action, controls))
        self._input_state.resolve_binding = self._record_binding

    def _record_binding(self, action: str, controls: Controls) -> Controls:
        is_unchanged = self._input_state.bindings.get(action) == controls
        if not (is_unchanged and self._context.schedule.is_in_frame):
            binding = Binding(self._started_step_count, len(self._replay.inputs), action, controls)
            self._replay.bindings.append(binding)
        return controls

    def isolate_saves(self) -> AbstractContextManager[object]:
        return contextlib.nullcontext()

    def on_step_start(self) -> None:
        pass

    def on_input_start(self) -> None:
        pass

    def resolve_input(self, live_events: list[InputEvent], is_in_step: bool) -> list[InputEvent]:
        self._started_step_count = self._step_count + is_in_step
        if live_events:
            self._replay.inputs.append(InputBatch(self._step_count, is_in_step, live_events))
        return live_events

    def on_step_end(self) -> None:
        step_count = self._replay.steps = self._step_count = self._step_count + 1
        if step_count >= self._next_hash_step:
            self._replay.checks[step_count] = self._scene.state_hash()[:PREFIX_LENGTH]
            object_count = len(self._context.registry.nodes)
            self._next_hash_step = step_count + 1 + object_count // _HASHED_OBJECTS_PER_STEP

    def get_position(self) -> _RecorderPosition:
        replay = self._replay
        return _RecorderPosition(
            self._step_count,
            self._started_step_count,
            self._next_hash_step,
            (replay.inputs, len(replay.inputs)),
            (replay.bindings, len(replay.bindings)),
            (replay.checks, len(replay.checks)),
        )

    def set_position(self, position: _RecorderPosition) -> None:
        """Truncate copies, so that the containers of other positions stay intact."""
        replay = self._replay
        replay.steps = self._step_count = position.step_count
        self._started_step_count = position.started_step_count
        self._next_hash_step = position.next_hash_step
        replay.inputs = list(itertools.islice(*position.inputs))
        replay.bindings = list(itertools.islice(*position.bindings))
        checks, check_count = position.checks
        replay.checks = checks.copy()
        while len(replay.checks) > check_count:
            replay.checks.popitem()


class ReplayPlayer:
    """Substitutes the input and bindings of `replay` for the live ones, and verifies its hashes."""

    is_playing = True

    def __init__(self, scene: Scene, replay: Replay) -> None:
        self._scene = scene
        self._loop = get_game_loop(scene)
        self._input_state = get_input_state(get_context(scene))
        self.replay = replay
        # `inputs` is public, so a game may have stored plain tuples in it.
        self._batches = [InputBatch(*batch) for batch in replay.inputs]
        self._consumed_batch_count = 0
        self._pending_bindings = deque(replay.bindings)
        self._recorded_actions = {binding.action for binding in replay.bindings}
        self._expected_hashes = replay.checks if replay.verifiable else {}
        self._step_count = self._last_matched_step = 0
        self._checkpoints: dict[int, Snapshot] = {}
        """By step count, for seeking. Their interval doubles when there are too many."""
        self._checkpoint_interval = _MIN_CHECKPOINT_INTERVAL
        self._checkpoint_error: SnapshotError | None = None
        self._started_step_count = 0
        self._saved_files: dict[Path, bytes] = {}
        self._input_state.resolve_binding = self._substitute_binding

    def _is_binding_due(self, binding: Binding) -> bool:
        return (
            binding.started_step_count <= self._started_step_count
            and binding.consumed_batch_count <= self._consumed_batch_count
        )

    def _substitute_binding(self, action: str, controls: Controls) -> Controls:
        """Return the controls that were recorded for `action` at this point, or else `controls`."""
        for binding in itertools.takewhile(self._is_binding_due, self._pending_bindings):
            if binding.action == action:
                self._pending_bindings.remove(binding)
                return binding.controls
        if action in self._recorded_actions:
            return self._input_state.bindings.get(action, ())
        return controls

    def _is_batch_due(self, is_in_step: bool) -> bool:
        """At equal step counts, the batches of paused frames precede that of the next step."""
        if self._consumed_batch_count == len(self._batches):
            return False
        batch = self._batches[self._consumed_batch_count]
        return (batch.step_count, batch.is_in_step) <= (self._step_count, is_in_step)

    def isolate_saves(self) -> AbstractContextManager[object]:
        return save_overlay.set(self._saved_files)

    def on_step_start(self) -> None:
        """Apply the batches that were recorded while paused."""
        if self._step_count % self._checkpoint_interval == 0:
            self._add_checkpoint()
        while self._is_batch_due(is_in_step=False):
            self._loop.process_input_while_paused()

    def on_input_start(self) -> None:
        """Apply the due bindings that no `bind` call has consumed, such as those of a frame."""
        while self._pending_bindings and self._is_binding_due(self._pending_bindings[0]):
            binding = self._pending_bindings.popleft()
            self._input_state.set_binding(binding.action, binding.controls)

    def resolve_input(self, live_events: list[InputEvent], is_in_step: bool) -> list[InputEvent]:
        self._started_step_count = self._step_count + is_in_step
        if self._is_batch_due(is_in_step):
            self._consumed_batch_count += 1
            return self._batches[self._consumed_batch_count - 1].events
        if not is_in_step:
            # No input is left to end this pause: the recording was single-stepped, or ends here.
            self._loop.is_step_requested = True
            self._loop.is_quitting |= self._step_count >= self.replay.steps
        return []

    def on_step_end(self) -> None:
        step_count = self._step_count = self._step_count + 1
        if step_count in self._expected_hashes:
            if not self._scene.state_hash().startswith(self._expected_hashes[step_count]):
                raise ReplayDiverged(step_count, self._last_matched_step)
            self._last_matched_step = step_count
        if step_count >= self.replay.steps:
            self._scene.quit()

    def get_position(self) -> _PlayerPosition:
        return _PlayerPosition(
            self._step_count,
            self._started_step_count,
            self._last_matched_step,
            self._consumed_batch_count,
            tuple(self._pending_bindings),
            self._saved_files.copy(),
        )

    def set_position(self, position: _PlayerPosition) -> None:
        self._step_count = position.step_count
        self._started_step_count = position.started_step_count
        self._last_matched_step = position.last_matched_step
        self._consumed_batch_count = position.consumed_batch_count
        self._pending_bindings = deque(position.pending_bindings)
        self._saved_files.clear()
        self._saved_files |= position.saved_files
        self._loop.is_quitting = self._step_count >= self.replay.steps

    def _add_checkpoint(self) -> None:
        """A game that cannot be captured still plays. It fails only if it seeks backwards."""
        if self._step_count in self._checkpoints:
            return
        try:
            self._checkpoints[self._step_count] = self._scene.create_snapshot()
        except SnapshotError as error:
            self._checkpoint_error = error
        if len(self._checkpoints) > _MAX_CHECKPOINT_COUNT:
            self._checkpoint_interval *= 2
            self._checkpoints = {
                step_count: snapshot
                for step_count, snapshot in self._checkpoints.items()
                if step_count % self._checkpoint_interval == 0
            }

    def seek_step(self, step_count: int) -> None:
        """Restore the nearest earlier checkpoint, if that saves work, and play on from there."""
        start = max((step for step in self._checkpoints if step <= step_count), default=None)
        if start is None and step_count < self._step_count:
            raise SnapshotError(f"the replay cannot seek backwards: {self._checkpoint_error}")
        manager = get_snapshot_manager(self._scene)
        if start is not None and not start <= self._step_count <= step_count:
            manager.apply_snapshot(self._checkpoints[start], is_from_outside=True)
        with manager.mute_sound():
            self._scene.step(step_count - self._step_count)
        snap_cameras(get_context(self._scene))
