"""Components with behaviour."""

from collections.abc import Callable

from crepe.core.component import Component
from crepe.core.contact_events import CollisionEnter, CollisionExit
from crepe.core.events import Subscription
from crepe.core.game_object import GameObject
from crepe.core.script_runner import ScriptState, default_hook
from crepe.core.timers import Timer


class Script(Component):
    """A component with hooks to override. A hook that is not overridden costs nothing."""

    _state_type = ScriptState
    _engine_state: ScriptState

    def start(self) -> None:
        """Called once, before any other hook of this list."""

    @default_hook
    def fixed_update(self, dt: float) -> None:
        """Called in each step of `dt` seconds, before physics. Game logic belongs here."""

    @default_hook
    def update(self, dt: float) -> None:
        """Called in each frame, for presentation. `dt` is scaled seconds, and 0 while paused."""

    @default_hook
    def on_collision_enter(self, collision: CollisionEnter) -> None:
        """Called when its object begins to touch `collision.other`."""

    @default_hook
    def on_collision_exit(self, collision: CollisionExit) -> None:
        """Called when its object stops touching `collision.other`, which may be destroyed."""

    @default_hook
    def on_sensor_enter(self, other: GameObject) -> None:
        """Called when its object begins to overlap `other`, and one of the two is a sensor."""

    @default_hook
    def on_sensor_exit(self, other: GameObject) -> None:
        """Called when that overlap ends. `other` may have been destroyed."""

    def after(self, seconds: float, call: Callable[[], object]) -> Timer:
        """Return a timer that runs `call` after `seconds`, like `Scene.after`.

        It is postponed while the script is disabled, and cancelled when the script is removed.
        """
        self._require_alive()
        timers = self._engine_context.timers
        return timers.start_timer(seconds, call, repeats=False, script=self._engine_state)

    def every(self, seconds: float, call: Callable[[], object]) -> Timer:
        """Return a timer that runs `call` at intervals of `seconds`, like `Scene.every`.

        It is postponed while the script is disabled, and cancelled when the script is removed.
        """
        self._require_alive()
        timers = self._engine_context.timers
        return timers.start_timer(seconds, call, repeats=True, script=self._engine_state)

    def on[E](self, kind: type[E], handler: Callable[[E], object]) -> Subscription:
        """Subscribe `handler` to events of the class `kind`, like `Scene.on`.

        `handler` is not called while the script is disabled. The subscription, which is returned,
        is cancelled when the script is removed.
        """
        self._require_alive()
        return self._engine_context.events.add_subscription(kind, handler, self._engine_state)

    def _on_detach(self) -> None:
        state = self._engine_state
        try:
            state.ensure_started()
            if state.is_started:
                self.on_destroy()
        finally:
            state.is_started = True
            state.cancel_resources()
