"""The order in which everything runs, in a step and in a frame."""

import bisect
import contextlib
import time
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from typing import NamedTuple


class Stage(IntEnum):
    """When a System runs. In each stage crepe's work comes first, then a game's, oldest first.

    INPUT to REMOVALS run in each fixed step, which is deterministic, so game logic belongs there.
    UPDATE to AUDIO run in each frame, for presentation.
    """

    INPUT = auto()
    """Step: queued input is applied, and its events are dispatched."""
    SCRIPTS = auto()
    """Step: `Script.fixed_update` is called."""
    FORCES = auto()
    """Step: forces and velocities are set, ahead of the simulation."""
    PHYSICS = auto()
    """Step: the bodies are simulated."""
    PROJECTILES = auto()
    """Step: bullets, arrows and particles move."""
    EVENTS = auto()
    """Step: events are dispatched, and timers run."""
    REMOVALS = auto()
    """Step: destroyed objects are released."""
    UPDATE = auto()
    """Frame: `Script.update` is called."""
    ANIMATION = auto()
    """Frame: for visual changes that cameras should follow."""
    CAMERA = auto()
    """Frame: cameras follow their targets."""
    DRAWING = auto()
    """Frame: the last changes before it is drawn."""
    AUDIO = auto()
    """Frame: sound is updated."""


class Priority(IntEnum):
    """The order of jobs within a stage."""

    CORE = auto()
    BUILT_IN = auto()
    GAME = auto()


type Job = Callable[[float], object]


class _SortKey(NamedTuple):
    stage: Stage
    priority: Priority
    name: str


class ScheduleEntry(NamedTuple):
    sort_key: _SortKey
    job: Job
    name: str
    resume_job: Job | None
    """Finishes the job, in a state that was captured while the job ran game code."""


class Schedule:
    transient_attributes = (
        *("is_in_step", "is_in_frame", "timings"),
        *("suspended_entry", "_running_entries", "_next_index"),
    )

    def __init__(self) -> None:
        self.is_in_step = False
        self.is_in_frame = False
        self.timings: dict[str, float] | None = None
        """If set to a dict, it receives a moving average of each job's duration in seconds."""
        self.suspended_entry: ScheduleEntry | None = None
        """The job in which the restored state was captured. That step has yet to be finished."""
        self._step_entries: list[ScheduleEntry] = []
        self._frame_entries: list[ScheduleEntry] = []
        self._running_entries: list[ScheduleEntry] | None = None
        self._next_index = 0

    def add_job(
        self, stage: Stage, priority: Priority, name: str, job: Job, resume_job: Job | None = None
    ) -> None:
        """A job for a stage that is still to come runs in the current step or frame.

        Built-in systems run in order of `name`, so that an earlier level cannot reorder them.
        """
        sort_key = _SortKey(stage, priority, name if priority is Priority.BUILT_IN else "")
        entries = self._step_entries if stage < Stage.UPDATE else self._frame_entries
        index = bisect.bisect_right(entries, sort_key, key=lambda entry: entry.sort_key)
        entries.insert(index, ScheduleEntry(sort_key, job, name, resume_job))
        if entries is self._running_entries and index < self._next_index:
            self._next_index += 1

    def disable_game_jobs(self) -> None:
        for entries in (self._step_entries, self._frame_entries):
            for index, entry in enumerate(entries):
                if entry.sort_key.priority is Priority.GAME:
                    entries[index] = entry._replace(job=lambda _dt: None)

    @property
    def is_running(self) -> bool:
        return self._running_entries is not None

    def get_current_entry(self) -> ScheduleEntry | None:
        """Return the job of the step that is running or suspended, if there is one."""
        if self._running_entries is self._step_entries:
            return self._step_entries[self._next_index - 1]
        return self.suspended_entry

    def find_step_entry(self, name: str) -> ScheduleEntry | None:
        return next((entry for entry in self._step_entries if entry.name == name), None)

    def suspend_step(self, entry: ScheduleEntry | None) -> None:
        """Until the step is resumed, events wait for it, as they do inside it."""
        self.suspended_entry = entry
        self.is_in_step = entry is not None

    @contextlib.contextmanager
    def suspend_jobs(self) -> Iterator[None]:
        """Allow steps inside the block, of which the first finishes any that is running."""
        state = {name: getattr(self, name) for name in self.transient_attributes}
        entry = self.get_current_entry()
        try:
            self.set_idle()
            self.timings = None
            self.suspend_step(entry)
            yield
        finally:
            vars(self).update(state)

    def require_idle(self) -> None:
        if self._running_entries is not None:
            raise RuntimeError("a scene cannot be stepped from its own scripts or handlers")

    def run_step(self, dt: float) -> None:
        self.is_in_step = True
        self._run_jobs(self._step_entries, dt)

    def resume_step(self, dt: float) -> None:
        entry, self.suspended_entry = self.suspended_entry, None
        assert entry is not None
        self.is_in_step = True
        self._run_jobs(self._step_entries, dt, entry)

    def run_frame(self, dt: float) -> None:
        self.is_in_step, self.is_in_frame = False, True
        self._run_jobs(self._frame_entries, dt)

    def _run_jobs(
        self, entries: list[ScheduleEntry], dt: float, resumed_entry: ScheduleEntry | None = None
    ) -> None:
        self._next_index = 0 if resumed_entry is None else self._find_index(resumed_entry) + 1
        self._running_entries = entries
        try:
            if resumed_entry is not None and resumed_entry.resume_job is not None:
                resumed_entry.resume_job(dt)
            while self._next_index < len(entries):
                _, job, name, _ = entries[self._next_index]
                self._next_index += 1
                if (timings := self.timings) is None:
                    job(dt)
                else:
                    start = time.perf_counter()
                    job(dt)
                    duration = time.perf_counter() - start
                    timings[name] = 0.9 * timings.get(name, duration) + 0.1 * duration
        finally:
            self.set_idle()

    def _find_index(self, entry: ScheduleEntry) -> int:
        """`disable_game_jobs` replaces an entry, but keeps its sort key."""
        entries = enumerate(self._step_entries)
        return next(index for index, other in entries if other.sort_key is entry.sort_key)

    def set_idle(self) -> None:
        self._running_entries = None
        self.is_in_step = self.is_in_frame = False
