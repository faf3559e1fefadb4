"""Snapshots of a whole scene, and lookahead. docs/architecture.md explains how they work."""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from crepe.core.attributes import Uncopyable
from crepe.core.component_state import ComponentState
from crepe.core.context import Context
from crepe.core.game_code import disable_game_code
from crepe.core.guard import exclusive
from crepe.core.interrupts import DeferredInterrupt
from crepe.core.node import Node
from crepe.core.schedule import ScheduleEntry
from crepe.core.snapshot.declarations import Bookmark, Opaque
from crepe.core.snapshot.graph import GraphState, GraphTracker
from crepe.core.snapshot.keyframe import Keyframe
from crepe.core.snapshot.paths import describe_path
from crepe.core.system import HostSystem, System
from crepe.errors import SnapshotError
from crepe.files import save_overlay
from crepe.game_loop import GameLoop, ReplayDriver
from crepe.input.state import get_input_state
from crepe.physics.snapshot import WorldImage, capture_world, restore_world
from crepe.physics.world import get_world


class SceneState(NamedTuple):
    context: Context
    step_count: int
    objects: GraphState
    world: WorldImage
    registry_revision: object
    running_entry: ScheduleEntry | None
    """The job in which it was captured, if that was during a step."""
    step_accumulator: float
    replay_driver: ReplayDriver | None
    replay_position: Any


class Snapshot(Bookmark, Uncopyable):
    """Made by `Scene.create_snapshot`: the whole state of that scene at one time."""

    __slots__ = ("__weakref__", "_state")

    def __init__(self, state: SceneState) -> None:
        """Internal: `Scene.create_snapshot` creates it."""
        self._state = state

    @property
    def steps(self) -> int:
        """The value that `Scene.steps` had."""
        return self._state.step_count

    @property
    def time(self) -> float:
        """The value that `Scene.time` had, in seconds."""
        return self._state.step_count / self._state.context.clock.rate


def get_scene_state(snapshot: Snapshot) -> SceneState:
    return snapshot._state  # noqa: SLF001 - the engine's only way from one to the other


class _Cache:
    """What one capture shares with the next. It refers to objects that may since be destroyed.

    So the scene holds it weakly, and only its cycle keeps it, until a garbage collection.
    """

    def __init__(self, context: Context) -> None:
        self._cycle = self
        self.world_image: WorldImage | None = None
        self.tracker = GraphTracker(context)


class SnapshotManager(Opaque):
    def __init__(self, context: Context, add_system: Callable[[System], None]) -> None:
        self.restore_count = 0
        """How many restores have replaced the held input."""
        self._context = context
        self._scene_guard = context.guard
        self._loop: GameLoop = context.services[GameLoop]
        self._world = get_world(context)
        self._add_system = add_system
        self._cache: Callable[[], _Cache | None] = lambda: None
        self._interrupted_state: SceneState | None = None

    # Capturing

    def create_snapshot(self) -> Snapshot:
        if self._scene_guard.is_in_operation:
            raise RuntimeError(
                "a snapshot cannot be created while an object is being spawned, changed or "
                "destroyed; use `start`, or `scene.after(0, ...)`"
            )
        return Snapshot(self.capture_state(is_strict=True))

    @exclusive
    def capture_state(self, *, is_strict: bool) -> SceneState:
        """Unless `is_strict`, what cannot be captured is held by reference."""
        context = self._context
        if self._world.space.is_locked:
            raise RuntimeError("a snapshot or a lookahead cannot begin in a pymunk callback")
        cache = self._cache() or _Cache(context)
        self._cache = weakref.ref(cache)
        objects = cache.tracker.capture_graph()
        if is_strict and (unsupported := objects.find_unsupported_objects()):
            raise SnapshotError(self._describe_unsupported(unsupported[0]))
        cache.world_image = world_image = capture_world(self._world, cache.world_image)
        driver = self._loop.replay_driver
        return SceneState(
            context,
            context.clock.step_count,
            objects,
            world_image,
            context.registry.revision,
            context.schedule.get_current_entry(),
            self._loop.step_accumulator,
            driver,
            driver.get_position() if driver else None,
        )

    def _describe_unsupported(self, value: object) -> str:
        path = Keyframe(self._context).find_path(value)
        description = "another Scene" if isinstance(value, Context) else f"a {type(value).__name__}"
        return (
            f"a snapshot cannot capture {description}, which is in {describe_path(path)}; keep it "
            "in an attribute that its class lists in `transient_attributes`"
        )

    # Restoring

    @property
    def can_restore_now(self) -> bool:
        """False inside game code, unless that is in a lookahead and is not being stepped."""
        context = self._context
        guard = self._scene_guard
        is_in_game_code = guard.idle_depth and not context.is_in_lookahead
        return not (is_in_game_code or context.schedule.is_running or guard.is_in_operation)

    def call_between_steps(self, function: Callable[[], object]) -> None:
        self._scene_guard.check_thread()
        if self.can_restore_now:
            function()
        else:
            self._loop.deferred_calls.append(function)

    def restore_snapshot(self, snapshot: Snapshot, keep_input: bool) -> None:
        if get_scene_state(snapshot).context is not self._context:
            raise ValueError("snapshot was created by another scene")
        options = {"keep_input": keep_input, "is_from_outside": self.can_restore_now}
        self.call_between_steps(functools.partial(self.apply_snapshot, snapshot, **options))

    def apply_snapshot(
        self, snapshot: Snapshot, *, is_from_outside: bool, keep_input: bool = False
    ) -> None:
        """A restore by game code is part of the game, so a replay records and plays through it.

        One from outside replaces the recording's timeline, or seeks in the playback.
        """
        loop = self._loop
        state = get_scene_state(snapshot)
        if loop.history and loop.history.playing:
            loop.history.stop()
        self.restore_state(state, keep_input=keep_input)
        self.restore_count += not (keep_input or self._context.is_in_lookahead)
        if is_from_outside:
            loop.step_accumulator = state.step_accumulator
            if loop.replay_driver and loop.replay_driver is state.replay_driver:
                loop.replay_driver.set_position(state.replay_position)

    @exclusive
    def restore_state(self, state: SceneState, *, keep_input: bool = False) -> None:
        input_state = get_input_state(self._context)
        with DeferredInterrupt():
            controls = input_state.copy_controls() if keep_input else None
            self._interrupted_state = state
            self._write_state(state)
            self._interrupted_state = None
            if controls:
                input_state.apply_controls(controls)

    def finish_interrupted_restore(self) -> None:
        if (state := self._interrupted_state) is not None:
            self._cache = lambda: None
            self.restore_state(state)

    def _write_state(self, state: SceneState) -> None:
        context = self._context
        registry = context.registry
        nodes: set[Node] = set(registry.destroyed_nodes)
        component_states: set[ComponentState[Any]] = set()
        if registry.revision is not state.registry_revision:
            nodes.update(registry.nodes)
            component_states = set(registry.get_component_states())
        subscribers = context.events.get_all_subscribers()
        calls = context.timers.get_pending_calls()
        host_systems = [item for item in context.systems.values() if isinstance(item, HostSystem)]

        cache = self._cache()
        current_image = cache.world_image if cache else None
        restore_world(self._world, state.world, current_image, state.objects.restore_objects)
        if cache:
            cache.world_image = state.world
        context.schedule.suspend_step(state.running_entry)

        if nodes or component_states:
            _discard_new_objects(context, nodes, component_states)
        for subscriber in set(subscribers).difference(context.events.get_all_subscribers()):
            subscriber.handler = subscriber.script = None
        for call in set(calls).difference(context.timers.get_pending_calls()):
            call.callback = call.script = None
        for system in host_systems:
            if context.systems.get(type(system)) is not system:
                self._add_system(system)
        self._sync_host_systems()

    def _sync_host_systems(self) -> None:
        for system in list(self._context.systems.values()):
            if isinstance(system, HostSystem):
                system.sync_after_restore()

    # Lookahead

    @contextlib.contextmanager
    def mute_sound(self) -> Iterator[None]:
        """Start and stop no voice in the block. Afterwards, play the loops that should be."""
        was_muted, self._context.is_muted = self._context.is_muted, True
        try:
            yield
        finally:
            self._context.is_muted = was_muted
            self._sync_host_systems()

    @contextlib.contextmanager
    def isolate_effects(self) -> Iterator[None]:
        """Keep sound, saves, replays, the history and `quit` from what happens in the block."""
        context, loop, guard = self._context, self._loop, self._scene_guard
        input_state = get_input_state(context)
        with contextlib.ExitStack() as stack:
            for owner, name, value in (
                (context, "is_in_lookahead", True),
                (context, "is_muted", True),
                (context.events, "is_dispatching", False),
                (guard, "idle_depth", guard.lock_depth),
                (input_state, "resolve_binding", lambda _, controls: controls),
                (loop, "replay_driver", None),
                (loop, "history", None),
                (loop, "deferred_calls", type(loop.deferred_calls)()),
                (loop, "is_quitting", False),
                (loop, "is_step_requested", False),
                (loop, "step_accumulator", loop.step_accumulator),
            ):
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
            stack.enter_context(save_overlay.set(dict(save_overlay.get() or {})))
            yield

    @contextlib.contextmanager
    def begin_lookahead(self, runs_scripts: bool) -> Iterator[None]:
        state = self.capture_state(is_strict=runs_scripts)
        with self._context.schedule.suspend_jobs(), self.isolate_effects():
            try:
                if not runs_scripts:
                    disable_game_code(self._context)
                    self._world.space.remove_handlers()
                    self._loop.pending_switch = None
                yield
            finally:
                self.restore_state(state)


def _discard_new_objects(
    context: Context, old_nodes: set[Node], old_states: set[ComponentState[Any]]
) -> None:
    """Mark as destroyed or removed what was in the scene before a restore, and no longer is."""
    registry = context.registry
    for state in old_states.difference(registry.get_component_states()):
        if state.is_attached:  # otherwise the snapshot had it, unattached
            state.discard_state()
            if state.node.is_alive and state not in state.node.component_states:
                state.clear_node()
    for node in old_nodes.difference(registry.nodes, registry.destroyed_nodes):
        node.discard_node()
