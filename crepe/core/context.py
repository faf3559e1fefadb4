"""The core state of one scene, which its objects, components and systems share."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from crepe import check
from crepe.core.clock import Clock
from crepe.core.events import EventBus
from crepe.core.guard import Guard
from crepe.core.node import Node
from crepe.core.registry import Registry
from crepe.core.schedule import Schedule
from crepe.core.script_runner import ScriptRunner
from crepe.core.setup_log import SetupLog
from crepe.core.signals import Signal
from crepe.core.timers import TimerQueue
from crepe.core.transforms import TransformTable

if TYPE_CHECKING:
    from crepe.core.system import System
    from crepe.scene import Scene


class Context:
    """Higher layers register themselves in `services`, and connect to the lifecycle signals."""

    transient_attributes = ("is_in_lookahead", "is_muted")

    def __init__(self, scene: Scene, rate: float, repair_scene: Callable[[], None]) -> None:
        self.scene = scene
        self.guard = Guard(repair_scene)
        self.clock = Clock(rate)
        self.schedule = Schedule()
        self.setup_log = SetupLog()
        self.registry = Registry()
        self.transforms = TransformTable()
        self.events = EventBus(self.setup_log)
        self.timers = TimerQueue(self.clock, self.guard, self.schedule, self.setup_log)
        self.scripts = ScriptRunner()
        self.systems: dict[type, System] = {}
        self.services: dict[type, Any] = {}
        """The physics world and the render list, by class."""
        self.is_in_lookahead = False
        self.is_loading = False
        """True while a scene file's components are being activated."""
        self.is_muted = False
        """Whether audio sources leave the voices alone, as in a lookahead or a seek."""
        self.runs_game_code = True
        """False in a lookahead with no scripts, for callbacks that only their owner can skip."""

        self.subtree_moved = Signal[list[Node]]()
        """The game has set the pose of the first node. The others are its descendants."""
        self.subtree_activation_changing = Signal[list[Node]]()
        """The `is_active` of these nodes is about to be recomputed."""
        self.node_reparented = Signal[Node]()
        self.node_destroyed = Signal[Node]()
        """Emitted after the node's components have been deactivated."""

    @property
    def is_busy(self) -> bool:
        """Whether a step, a frame or an event handler is running."""
        return self.schedule.is_in_step or self.schedule.is_in_frame or self.events.is_dispatching

    def dispatch_unless_stepping(self) -> None:
        """Dispatch the queued events now. During a step they wait for its EVENTS stage."""
        if not self.schedule.is_in_step:
            self.events.dispatch_events()
            if not self.is_busy:
                self.release_destroyed_nodes()

    @contextlib.contextmanager
    def defer_events(self) -> Iterator[None]:
        """Call no event handler until the block ends."""
        was_dispatching = self.events.is_dispatching
        self.events.is_dispatching = True
        try:
            yield
        finally:
            self.events.is_dispatching = was_dispatching
        self.dispatch_unless_stepping()

    def release_destroyed_nodes(self) -> None:
        """A destroyed object stays readable until no handler can still receive it."""
        for node in self.registry.destroyed_nodes:
            node.release_resources()
        self.registry.destroyed_nodes.clear()


def get_context(scene: Scene) -> Context:
    """Return the context of `scene`. Raises TypeError if that is not a Scene."""
    context = getattr(scene, "_context", None)
    if not isinstance(context, Context):
        raise TypeError(check.format_error("scene", "of type Scene", scene))
    return context
