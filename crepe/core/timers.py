"""Callbacks that are due after an integer number of steps."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crepe import check
from crepe.core.attributes import Uncopyable
from crepe.core.clock import Clock
from crepe.core.guard import Guard
from crepe.core.schedule import Schedule
from crepe.core.setup_log import SetupKey, SetupLog

if TYPE_CHECKING:
    from crepe.core.script_runner import ScriptState

_STEP_TOLERANCE = 1e-6  # so that 0.1 * 3 seconds is 18 steps, not 19
_MIN_COMPACTION_SIZE = 64


@dataclass(slots=True, eq=False)
class ScheduledCall:
    callback: Callable[[], object] | None
    """None once it is cancelled or finished."""
    due_step: float
    interval_steps: float
    """0 if it does not repeat."""
    script: ScriptState | None
    """The call is postponed while this script is inactive."""
    setup_key: SetupKey | None = None
    is_from_frame: bool = False
    """Whether a frame started it. Frames are not deterministic, so it is not hashed."""

    def cancel(self) -> None:
        self.callback = None
        if self.script is not None:
            self.script.resources.pop(self, None)
            self.script = None


class Timer(Uncopyable):
    """Made by `after` and `every`: a handle to a scheduled callback."""

    __slots__ = ("_call",)

    def __init__(self, call: ScheduledCall) -> None:
        """Internal: `TimerQueue` creates it."""
        self._call = call

    @property
    def active(self) -> bool:
        """True until it is cancelled or has made its last call."""
        return self._call.callback is not None

    def cancel(self) -> None:
        """Stop calling the callback."""
        self._call.cancel()


def get_scheduled_call(timer: Timer) -> ScheduledCall:
    return timer._call  # noqa: SLF001 - the engine's only way from one to the other


class TimerQueue:
    def __init__(self, clock: Clock, guard: Guard, schedule: Schedule, setup_log: SetupLog) -> None:
        self._clock = clock
        self._guard = guard
        self._schedule = schedule
        self._setup_log = setup_log
        self._heap: list[tuple[int, int, ScheduledCall]] = []
        """Each entry is a step, a sequence number and a call."""
        self._sequence = 0
        self._compaction_size = _MIN_COMPACTION_SIZE

    def start_timer(
        self,
        seconds: float,
        callback: Callable[[], object],
        *,
        repeats: bool,
        script: ScriptState | None = None,
    ) -> Timer:
        self._guard.check_thread()
        seconds = (check.positive if repeats else check.non_negative)("seconds", seconds)
        check.callback("call", callback)
        delay_steps = seconds * self._clock.rate
        interval_steps = max(delay_steps, 1.0) if repeats else 0.0
        call = ScheduledCall(callback, self._clock.step_count + delay_steps, interval_steps, script)
        call.setup_key = self._setup_log.register_callback("timer", callback)
        call.is_from_frame = self._schedule.is_in_frame
        self.add_call(call)
        return Timer(call)

    def add_call(self, call: ScheduledCall, step: int | None = None) -> None:
        """By default, it is made in the first future step at which it is due."""
        self._push_call(call, step)
        if len(self._heap) > self._compaction_size:
            self._drop_cancelled_calls()
        if call.script is not None:
            call.script.resources[call] = None

    def remove_all_calls(self) -> None:
        """They are not cancelled, so that some can be added again."""
        self._heap = []

    def get_agenda(self) -> list[tuple[int, ScheduledCall]]:
        """Return the calls that are not cancelled, each with its step, in order."""
        return [(step, call) for step, _, call in sorted(self._heap) if call.callback is not None]

    def get_pending_calls(self) -> list[ScheduledCall]:
        return [call for _, _, call in self._heap]

    def _drop_cancelled_calls(self) -> None:
        """Without this, cancelled timers with long delays would accumulate."""
        self._heap = sorted(
            (step, sequence, call)
            for step, sequence, call in self._heap
            if call.callback is not None
        )
        self._compaction_size = 2 * len(self._heap) + _MIN_COMPACTION_SIZE

    def _push_call(self, call: ScheduledCall, step: int | None = None) -> None:
        if step is None:
            step = max(math.ceil(call.due_step - _STEP_TOLERANCE), self._clock.step_count + 1)
        self._sequence += 1
        heapq.heappush(self._heap, (step, self._sequence, call))

    def run_due_calls(self) -> None:
        while self._heap:
            step, _, call = self._heap[0]
            if step > self._clock.step_count:
                return
            heapq.heappop(self._heap)
            callback = call.callback
            if callback is None:
                continue
            if call.script is not None and not call.script.is_active:
                call.due_step += 1
                self._push_call(call)
                continue
            if call.interval_steps:
                call.due_step += call.interval_steps
                self._push_call(call)
            else:
                call.cancel()
            check.callback_result(callback, callback())
