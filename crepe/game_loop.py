"""Advances a scene: fixed steps, frames with a time accumulator, and scene switches."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from crepe.core.context import Context
from crepe.core.guard import exclusive
from crepe.core.schedule import Priority, Stage
from crepe.graphics.camera import move_cameras
from crepe.input.controls import InputEvent
from crepe.input.state import InputState
from crepe.physics.world import World


class ReplayDriver(Protocol):
    """The hooks through which a replay records or plays a scene."""

    is_playing: bool

    def isolate_saves(self) -> AbstractContextManager[object]:
        """Return the context in which game code runs. In playback, it redirects Store writes."""

    def on_step_start(self) -> None: ...

    def on_input_start(self) -> None:
        """Called in each step and each paused frame, before new scripts start."""

    def resolve_input(self, live_events: list[InputEvent], is_in_step: bool) -> list[InputEvent]:
        """Return the batch to apply. `is_in_step` is False in a paused frame."""

    def on_step_end(self) -> None: ...

    def get_position(self) -> Any:
        """Return an immutable record of how far it has come, for a snapshot."""

    def set_position(self, position: Any) -> None: ...


class StepRecorder(Protocol):
    """The hooks through which a History records steps, and shows them again in place of frames."""

    @property
    def playing(self) -> bool: ...

    def record_step(self) -> None: ...

    def play_frame(self, seconds: float) -> None: ...

    def stop(self) -> None: ...

    def close(self) -> None: ...


class GameLoop:
    """Schedules the core jobs, and owns the pause, time scale and replay driver."""

    transient_attributes = (
        *("replay_driver", "history", "deferred_calls"),
        *("is_quitting", "is_step_requested", "step_accumulator"),
    )

    def __init__(self, context: Context, world: World, input_state: InputState) -> None:
        self.replay_driver: ReplayDriver | None = None
        self.history: StepRecorder | None = None
        self.deferred_calls: deque[Callable[[], object]] = deque()
        """Restores that game code has requested. They wait until no step or frame is running."""
        self.is_job_half_done = False
        """Whether the INPUT job has applied its batch, or the EVENTS job has begun its timers."""
        self.time_scale = 1.0
        self.is_paused = False
        self.is_quitting = False
        self.is_step_requested = False
        """Whether the next frame runs one step although the scene is paused."""
        self.pending_switch: Callable[[], object] | None = None
        self._context = context
        self._scene_guard = context.guard
        self._world = world
        self._input_state = input_state
        self.step_accumulator = 0.0
        """The game time that has not been simulated yet, in steps."""
        scripts = context.scripts
        for stage, job, resume_job in (
            (Stage.INPUT, self._process_input, self._resume_input),
            (Stage.SCRIPTS, scripts.run_fixed_updates, scripts.resume_fixed_updates),
            (Stage.PHYSICS, self._simulate_physics, None),
            (Stage.EVENTS, self._run_events_and_timers, self._resume_events_and_timers),
            (Stage.REMOVALS, self._process_removals, None),
            (Stage.UPDATE, scripts.run_updates, None),
            (Stage.CAMERA, lambda dt: move_cameras(context, dt), None),
        ):
            context.schedule.add_job(stage, Priority.CORE, stage.name.lower(), job, resume_job)

    @exclusive
    def run_game_code(self, job: Callable[[], object]) -> None:
        """Run `job` with other threads excluded and, in a replay, with the saves isolated."""
        self._context.schedule.require_idle()
        guard = self._scene_guard
        outer_state = guard.stepping_thread, guard.idle_depth
        guard.stepping_thread, guard.idle_depth = threading.get_ident(), guard.lock_depth
        try:
            if self.replay_driver is None:
                job()
            else:
                with self.replay_driver.isolate_saves():
                    job()
        finally:
            guard.stepping_thread, guard.idle_depth = outer_state

    def run_step(self) -> None:
        """Run one fixed step. An exception before physics has run discards the pending forces."""
        context = self._context
        clock = context.clock
        if self.history and self.history.playing:
            self.history.stop()
        if self.deferred_calls:
            self._run_deferred_calls()
        if self.replay_driver:
            self.replay_driver.on_step_start()
        if context.setup_log.end_serial is None:
            context.setup_log.end_serial = context.registry.last_serial + 1
        step_count = clock.step_count
        if context.schedule.suspended_entry:
            self._run_jobs(context.schedule.resume_step)
        if clock.step_count == step_count:  # or the resumed step still had its physics to run
            if self._world.is_dirty:
                self._world.flush_changes()  # first, so that an earlier query makes no difference
            context.transforms.store_previous_poses()
            self._run_jobs(context.schedule.run_step)
        if self.deferred_calls:
            self._run_deferred_calls()
        if self.replay_driver:
            self.replay_driver.on_step_end()
        if self.history:
            self.history.record_step()

    def _run_jobs(self, run_jobs: Callable[[float], None]) -> None:
        clock = self._context.clock
        clock.blend = 1.0
        step_count = clock.step_count
        try:
            run_jobs(1.0 / clock.rate)
        except BaseException:
            if clock.step_count == step_count:
                self._world.clear_forces()
            raise
        if self.pending_switch:
            self.run_pending_switch()

    def _run_deferred_calls(self) -> None:
        while self.deferred_calls:
            self.deferred_calls.popleft()()

    def run_frame(self, seconds: float) -> None:
        """Run the steps that are due after `seconds` of real time, and then the frame's stages."""
        if self.history and self.history.playing:
            self.history.play_frame(seconds)
            return
        clock = self._context.clock
        if self.is_paused or not self.time_scale:
            self.process_input_while_paused()
            if self.is_step_requested and not self.is_quitting:
                self.is_step_requested = False
                self.run_step()
            seconds = 0.0
        seconds *= self.time_scale
        self.step_accumulator += seconds * clock.rate
        due_step_count = int(self.step_accumulator + 1e-9)
        self.step_accumulator -= due_step_count
        for _ in range(due_step_count):
            is_showing_history = self.history and self.history.playing
            if not (
                self.is_paused or is_showing_history or (self.is_quitting and self.replay_driver)
            ):
                self.run_step()
        if seconds:
            clock.blend = 1.0 if self.is_paused else max(self.step_accumulator, 0.0)
        self.run_frame_stages(seconds)
        self._run_deferred_calls()

    def run_frame_stages(self, seconds: float) -> None:
        context = self._context
        context.schedule.run_frame(seconds)
        context.events.dispatch_events()
        context.release_destroyed_nodes()

    def process_input_while_paused(self) -> None:
        self._context.schedule.set_idle()  # a suspended step stays suspended
        is_job_half_done = self.is_job_half_done
        self._process_input(0.0)
        self.is_job_half_done = is_job_half_done
        self._process_removals(0.0)
        self.run_pending_switch()
        self._run_deferred_calls()

    def run_pending_switch(self) -> None:
        switch_scene = self.pending_switch
        self.pending_switch = None
        if switch_scene is not None:
            switch_scene()

    def _process_input(self, _dt: float) -> None:
        self.is_job_half_done = False
        if self.replay_driver:
            self.replay_driver.on_input_start()
        self._context.scripts.start_new_scripts()
        batch = self._input_state.drain_queue()
        if self.replay_driver:
            batch = self.replay_driver.resolve_input(batch, self._context.schedule.is_in_step)
        self.is_job_half_done = True
        self._input_state.apply_batch(batch)

    def _resume_input(self, dt: float) -> None:
        if self.is_job_half_done:
            self._context.events.dispatch_events()
        else:
            self._process_input(dt)

    def _simulate_physics(self, _dt: float) -> None:
        self._world.prepare_step()
        self._world.run_step()
        self._context.clock.step_count += 1
        self._world.finish_step()

    def _run_events_and_timers(self, dt: float) -> None:
        self.is_job_half_done = False
        self._resume_events_and_timers(dt)

    def _resume_events_and_timers(self, _dt: float) -> None:
        if not self.is_job_half_done:
            self._context.events.dispatch_events()
            self.is_job_half_done = True
        self._context.timers.run_due_calls()
        self._context.events.dispatch_events()

    def _process_removals(self, _dt: float) -> None:
        self._context.release_destroyed_nodes()
        self._world.flush_changes()  # now, so that a query in a frame cannot change the next step
