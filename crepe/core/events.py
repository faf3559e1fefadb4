"""Typed events: any object is an event, and its class determines the subscribers."""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from crepe import check
from crepe.core.attributes import Uncopyable
from crepe.core.setup_log import SetupKey, SetupLog

if TYPE_CHECKING:
    from crepe.core.script_runner import ScriptState

type Handler = Callable[[Any], object]

MAX_NESTED_DISPATCHES = 1_000_000
"""How many handler calls other handlers may cause in one dispatch, before it counts as a loop."""


class Cancellable(Protocol):
    def cancel(self) -> None: ...


type Resources = dict[Cancellable, None]
"""The subscriptions and timers of a script. Each removes itself when it is cancelled."""


@dataclass(slots=True, eq=False)
class Subscriber:
    """The engine's side of a Subscription."""

    bus: EventBus
    event_type: type
    handler: Handler | None
    """None once it is cancelled."""
    script: ScriptState | None
    """The handler is not called while this script is inactive."""
    setup_key: SetupKey | None

    def cancel(self) -> None:
        if self.handler is not None:
            self.handler = None
            self.bus.remove_subscriber(self)

    def __call__(self, event: object) -> None:
        handler = self.handler
        if handler is None or not (self.script is None or self.script.is_active):
            return
        if (result := handler(event)) is not None:
            check.callback_result(handler, result)


class Subscription(Uncopyable):
    """Made by `on`: the registration of one handler for one class of event."""

    __slots__ = ("_subscriber",)

    def __init__(self, subscriber: Subscriber) -> None:
        """Internal: `EventBus` creates it."""
        self._subscriber = subscriber

    def cancel(self) -> None:
        """Stop calling the handler, even for events that are already queued."""
        self._subscriber.cancel()


def get_subscriber(subscription: Subscription) -> Subscriber:
    return subscription._subscriber  # noqa: SLF001 - the engine's only way from one to the other


class EventBus:
    transient_attributes = ("is_dispatching",)

    def __init__(self, setup_log: SetupLog) -> None:
        self.is_dispatching = False
        self.queue: deque[tuple[Handler, Any]] = deque()
        """The calls that have yet to be made, each with its argument."""
        self._setup_log = setup_log
        self._subscriptions: dict[type, dict[Subscriber, None]] = {}
        self._subscriber_cache: dict[type, tuple[Subscriber, ...]] = {}

    def add_subscription(
        self, event_type: type, handler: Handler, script: ScriptState | None = None
    ) -> Subscription:
        check.instance("kind", event_type, type)
        check.callback("handler", handler)
        setup_key = self._setup_log.register_callback(event_type.__name__, handler)
        subscriber = Subscriber(self, event_type, handler, script, setup_key)
        self.add_subscriber(subscriber)
        return Subscription(subscriber)

    def add_subscriber(self, subscriber: Subscriber) -> None:
        self._subscriptions.setdefault(subscriber.event_type, {})[subscriber] = None
        self._subscriber_cache.clear()
        if subscriber.script is not None:
            subscriber.script.resources[subscriber] = None

    def remove_subscriber(self, subscriber: Subscriber) -> None:
        del self._subscriptions[subscriber.event_type][subscriber]
        self._subscriber_cache.clear()
        if subscriber.script is not None:
            subscriber.script.resources.pop(subscriber, None)
            subscriber.script = None

    def cancel_subscriptions(self, event_type: type, handler: Handler) -> None:
        for subscriber in list(self._subscriptions.get(event_type, ())):
            if subscriber.handler == handler:
                subscriber.cancel()

    def get_all_subscribers(self) -> list[Subscriber]:
        return list(itertools.chain.from_iterable(self._subscriptions.values()))

    def get_subscribers(self, event_type: type) -> tuple[Subscriber, ...]:
        """Return the subscriptions to `event_type`, and then those to its base classes."""
        subscribers = self._subscriber_cache.get(event_type)
        if subscribers is None:
            subscribers = self._subscriber_cache[event_type] = tuple(
                subscription
                for base in event_type.__mro__
                for subscription in self._subscriptions.get(base, ())
            )
        return subscribers

    def has_subscribers(self, event_types: tuple[type, ...]) -> bool:
        return bool(self._subscriptions) and any(map(self.get_subscribers, event_types))

    def enqueue_event(self, event: object) -> None:
        for subscription in self.get_subscribers(type(event)):
            self.queue.append((subscription, event))

    def enqueue_call(self, handler: Handler, argument: object) -> None:
        """Have `handler(argument)` called in order with the events."""
        self.queue.append((handler, argument))

    def dispatch_events(self) -> None:
        """Empty the queue. If a handler raises, the rest stay queued for the next dispatch."""
        if not self.queue or self.is_dispatching:
            return
        self.is_dispatching = True
        try:
            for _ in range(len(self.queue) + MAX_NESTED_DISPATCHES):
                handler, event = self.queue.popleft()
                handler(event)
                if not self.queue:
                    return
            self.queue.clear()
            raise RuntimeError(f"handlers keep emitting {type(event).__name__} without end")
        finally:
            self.is_dispatching = False
