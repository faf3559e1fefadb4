"""Tracks the active scripts of a scene, and calls their hooks."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from crepe import check
from crepe.core.component_state import ComponentState
from crepe.core.events import Resources
from crepe.core.signals import Signal

if TYPE_CHECKING:
    from crepe.core.script import Script  # noqa: F401 - ruff misses a string in a base class

MAX_NESTED_STARTS = 100_000
"""How many scripts may descend from the `start` of a script that a `start` spawned, in one step."""

_DEFAULT_HOOKS: dict[str, Callable[..., None]] = {}


def default_hook[F: Callable[..., None]](method: F) -> F:
    """Mark an empty method of Script, which is never called unless a subclass overrides it."""
    _DEFAULT_HOOKS[method.__name__] = method
    return method


class ScriptState(ComponentState["Script"]):
    __slots__ = ("is_started", "resources")

    def __init__(self) -> None:
        super().__init__()
        self.is_started = False
        self.resources: Resources = {}

    def overrides_hook(self, name: str) -> bool:
        return getattr(type(self.component), name) is not _DEFAULT_HOOKS[name]

    def ensure_started(self) -> None:
        if self.is_active and not self.is_started:
            self.is_started = True
            start: Callable[[], object] = self.component.start
            check.callback_result(start, start())

    def sync_activation(self) -> None:
        # Not in on_enable and on_disable, which a game may override without calling super().
        if self.is_attached and self.is_active != (self.is_enabled and self.node.is_active):
            self.node.context.scripts.set_script_active(self, not self.is_active)
        super().sync_activation()

    def discard_state(self) -> None:
        super().discard_state()
        self.resources = {}

    def cancel_resources(self) -> None:
        for resource in list(self.resources):
            resource.cancel()


class ScriptRunner:
    """Calls the hooks of the active scripts, in the order in which they were enabled."""

    def __init__(self) -> None:
        self.activation_changed = Signal[ScriptState, bool]()
        self.pending_updates: deque[ScriptState] | None = None
        """The scripts whose `fixed_update` is still to come, once this step has listed them."""
        self._unstarted: deque[ScriptState] = deque()
        self._fixed_update_group: dict[ScriptState, None] = {}
        self._update_group: dict[ScriptState, None] = {}

    def set_script_active(self, state: ScriptState, is_active: bool) -> None:
        if is_active and not state.is_started:
            self._unstarted.append(state)
        groups = ("fixed_update", self._fixed_update_group), ("update", self._update_group)
        for hook_name, group in groups:
            if not is_active:
                group.pop(state, None)
            elif state.overrides_hook(hook_name):
                group[state] = None
        self.activation_changed.emit(state, is_active)

    def start_new_scripts(self) -> None:
        """Start the new scripts, then those that they spawned, and so on, by generations."""
        generation = nested_count = 0
        while self._unstarted:
            nested_count += len(self._unstarted) if generation >= 2 else 0
            if nested_count > MAX_NESTED_STARTS:
                self._disable_unstarted()
            for _ in range(len(self._unstarted)):
                self._unstarted.popleft().ensure_started()
            generation += 1

    def _disable_unstarted(self) -> NoReturn:
        scripts = [state.component for state in self._unstarted if state.is_active]
        name = type(scripts[-1]).__name__ if scripts else "scripts"
        while self._unstarted:
            if (state := self._unstarted.pop()).is_active:
                state.component.enabled = False
        raise RuntimeError(
            f"`start` hooks keep spawning {name} without end: over {MAX_NESTED_STARTS:,} scripts "
            "in one step. Those that had not started are now disabled."
        )

    def get_update_order(self) -> list[ScriptState]:
        """Return the scripts that have either update hook, each group in its order."""
        return list(self._fixed_update_group | self._update_group)

    def reorder_scripts(self, states: list[ScriptState]) -> None:
        for group in (self._fixed_update_group, self._update_group):
            for state in states:
                if state in group:
                    group[state] = group.pop(state)

    def rebuild_groups(self, states: list[ScriptState]) -> None:
        """Register exactly the active ones of `states`. Those registered keep their order."""
        for group in (self._fixed_update_group, self._update_group):
            for state in [state for state in group if not state.is_active]:
                del group[state]
        for state in states:
            self.set_script_active(state, state.is_active)

    def run_fixed_updates(self, dt: float) -> None:
        self.pending_updates = None
        self.start_new_scripts()
        if self._fixed_update_group:
            self.pending_updates = deque(self._fixed_update_group)
            self.resume_fixed_updates(dt)

    def resume_fixed_updates(self, dt: float) -> None:
        pending_updates = self.pending_updates
        if pending_updates is None:
            self.run_fixed_updates(dt)
            return
        while pending_updates:
            state = pending_updates.popleft()
            if state.is_active:
                script = state.component
                if (result := script.fixed_update(dt)) is not None:
                    check.callback_result(script.fixed_update, result)
        self.start_new_scripts()
        self.pending_updates = None

    def run_updates(self, dt: float) -> None:
        # `start` is game logic, so it waits for a step: frames are not deterministic.
        for state in tuple(self._update_group):
            if state.is_active and state.is_started:
                script = state.component
                if (result := script.update(dt)) is not None:
                    check.callback_result(script.update, result)
