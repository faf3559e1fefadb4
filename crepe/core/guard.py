"""Serialises the changes to a scene, and repairs the scene when one is interrupted halfway."""

import contextlib
import functools
import threading
from bdb import BdbQuit
from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any, cast

ASYNC_EXCEPTIONS = (
    KeyboardInterrupt,
    SystemExit,
    BdbQuit,
    TimeoutError,
    MemoryError,
    RecursionError,
)
"""What a signal handler, a debugger or the interpreter can raise between any two statements."""


class Guard:
    """The lock of one scene, and the record of what needs repair."""

    transient_attributes = (
        "stepping_thread",
        "needs_repair",
        "interrupted_components",
        "idle_depth",
    )

    def __init__(self, repair_scene: Callable[[], None]) -> None:
        self.lock = threading.RLock()
        self.stepping_thread = 0
        """The identifier of the thread that is running a step or a frame, or 0."""
        self.needs_repair = False
        self.interrupted_components: list[Any] = []
        """Those whose `on_enable` or `on_disable` did not finish."""
        self.idle_depth = 0
        """The `lock_depth` at which the innermost step, frame or lookahead runs game code."""
        self._repair_scene = repair_scene

    @property
    def lock_depth(self) -> int:
        """The number of `exclusive` calls that this thread is in."""
        depth: int = self.lock._recursion_count()  # type: ignore[attr-defined] # noqa: SLF001 - as multiprocessing does
        return depth

    @property
    def is_in_operation(self) -> bool:
        """Whether a change is half done, as it is while a lifecycle hook runs."""
        return self.lock_depth > self.idle_depth

    def check_thread(self) -> None:
        """Raise rather than wait: the step may itself be waiting for the calling thread."""
        if self.stepping_thread and self.stepping_thread != get_ident():
            raise RuntimeError(
                "another thread is stepping this scene; "
                "pass the request to that thread, through a queue.Queue for example"
            )

    def run_repair(self) -> None:
        with contextlib.suppress(RuntimeError):
            while True:  # a debugger can raise at the end of a `with`, before its release
                self.lock.release()
        with self.lock:
            self.stepping_thread = self.idle_depth = 0
            self._repair_scene()
            self.needs_repair = False


def exclusive[F: Callable[..., Any]](function: F) -> F:
    """Run `function` under the `_scene_guard` of its first argument, which may be None.

    It raises RuntimeError during another thread's step, and a step waits for it to return. If one
    of ASYNC_EXCEPTIONS ends it, the scene is repaired before the exception reaches the game.
    """

    @functools.wraps(function)
    def call_guarded(subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        guard: Guard | None = subject._scene_guard  # noqa: SLF001 - it decorates their methods
        if guard is None:
            return function(subject, *args, **kwargs)
        if guard.stepping_thread:
            guard.check_thread()
        is_outermost = not guard.lock.locked()
        if guard.needs_repair and is_outermost:  # the repair was itself interrupted
            guard.run_repair()
        try:
            with guard.lock:
                return function(subject, *args, **kwargs)
        except ASYNC_EXCEPTIONS:
            guard.needs_repair = True
            if is_outermost:
                guard.run_repair()
            raise

    return cast(F, call_guarded)


def call_all(callbacks: Iterable[Callable[[], object]]) -> None:
    """Run all `callbacks` even if some raise, so that nothing is left half done. Then raise."""
    errors: list[BaseException] = []
    for callback in callbacks:
        try:
            callback()
        except ASYNC_EXCEPTIONS:
            raise  # the scene may be inconsistent, so it is repaired before anything else runs
        except BaseException as error:
            errors.append(error)
    if errors:
        first_error, *later_errors = errors
        for later_error in later_errors:
            first_error.add_note(f"then also: {later_error!r}")
        raise first_error
