"""Defers Ctrl-C to the end of the running step, so that the game can continue exactly."""

# The wrappers in `signal` convert to and from enums, which would add a fifth to a small step.
import _signal  # type: ignore[import-not-found]
import functools
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Self

MAX_DELAY = 0.25
"""Seconds. A step that is still running after that is taken to be stuck, and is interrupted."""

type SignalHandler = Callable[[int, FrameType | None], object]


def _send_interrupt(thread_id: int) -> None:
    """Send SIGINT in a way that also ends a blocking call of that thread."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(thread_id, signal.SIGINT)


class DeferredInterrupt:
    """A context manager that holds back the first SIGINT. A second one is delivered at once."""

    _handler: SignalHandler | None = None
    _timeout: threading.Timer | None = None
    _is_pending = False

    def __enter__(self) -> Self:
        handler = _signal.getsignal(_signal.SIGINT)
        if callable(handler) and threading.get_ident() == threading.main_thread().ident:
            self._handler = handler
            _signal.signal(_signal.SIGINT, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            replaced = _signal.signal(_signal.SIGINT, self._handler)
            if replaced != self._on_signal:  # a script has installed a handler of its own
                _signal.signal(_signal.SIGINT, replaced)
            self.deliver_pending()

    def deliver_pending(self, frame: FrameType | None = None) -> None:
        """Call the original handler, which normally raises KeyboardInterrupt, if SIGINT came."""
        if self._is_pending and self._handler and self._timeout:
            self._is_pending = False
            self._timeout.cancel()
            self._handler(signal.SIGINT, frame)

    def _on_signal(self, _number: int, frame: FrameType | None) -> None:
        if self._is_pending:
            self.deliver_pending(frame)
        else:
            self._timeout = threading.Timer(MAX_DELAY, _send_interrupt, [threading.get_ident()])
            self._is_pending = True
            self._timeout.start()


def defer_interrupts[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that makes several changes, so that Ctrl-C waits until it returns."""

    @functools.wraps(function)
    def call_deferring(*args: P.args, **kwargs: P.kwargs) -> R:
        with DeferredInterrupt():
            return function(*args, **kwargs)

    return call_deferring
