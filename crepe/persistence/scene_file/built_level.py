"""What a `build` has made, which a scene file then takes over or replaces."""

import contextlib
import functools
import gc
import itertools
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from crepe.core.attributes import is_built_in
from crepe.core.callbacks import unwrap_callback
from crepe.core.component import Component
from crepe.core.context import Context
from crepe.core.events import Subscriber
from crepe.core.game_code import mask_overrides, unmask_overrides
from crepe.core.game_object import GameObject
from crepe.core.guard import call_all
from crepe.core.node import Node
from crepe.core.script_runner import ScriptState
from crepe.core.setup_log import SetupKey
from crepe.core.timers import ScheduledCall
from crepe.persistence.scene_file.encoder import iter_cells
from crepe.persistence.scene_file.writer import is_engine_subscriber, is_transient
from crepe.physics.world import get_world


class BuiltObject(NamedTuple):
    obj: GameObject
    components: list[Component]


class BuiltCallback(NamedTuple):
    """Cancelling a timer or a subscriber clears these, so they are kept beside it."""

    item: Any
    callback: Any
    script: Component | None
    delay_steps: float = 0.0


def uses_destroyed_object(callback: Any) -> bool:
    """Look at its `self`, its closure variables and its bound and default arguments."""
    values = [value for _, cell in iter_cells(callback) for value in gc.get_referents(cell)]
    values += getattr(unwrap_callback(callback), "__defaults__", None) or ()
    if isinstance(callback, functools.partial):
        values += *callback.args, *callback.keywords.values()
        callback = callback.func
    values.append(getattr(callback, "__self__", None))
    objects = [
        value.owner if isinstance(value, Component) and value.attached else value
        for value in values
    ]
    return any(isinstance(value, GameObject) and not value.alive for value in objects)


@contextlib.contextmanager
def _mask_game_hooks(nodes: Iterable[Node]) -> Iterator[None]:
    components = [component for node in nodes for component in node.get_components()]
    for component in components:
        mask_overrides(component)
    yield
    for component in components:
        unmask_overrides(component)


def _match_ordinals(new: list[int], saved: list[int]) -> dict[int, int]:
    """Pair equal fingerprints first, then the rest in order. The surplus follows `saved`."""
    candidates: dict[int, deque[int]] = defaultdict(deque)
    for ordinal, fingerprint in enumerate(saved):
        candidates[fingerprint].append(ordinal)
    matches = {
        ordinal: candidates[fingerprint].popleft()
        for ordinal, fingerprint in enumerate(new)
        if candidates[fingerprint]
    }
    unmatched = [ordinal for ordinal in range(len(new)) if ordinal not in matches]
    unused = sorted(itertools.chain.from_iterable(candidates.values()))
    return matches | dict(
        zip(unmatched, itertools.chain(unused, itertools.count(len(saved))), strict=False)
    )


class BuiltLevel:
    """Records the objects, handlers and timers of the setup that has just run.

    `carried_nodes` are the file's persistent objects from earlier levels, as `build` saw them.
    """

    def __init__(self, context: Context, carried_nodes: Container[Node] = ()) -> None:
        self._context = context
        roots = [node for node in context.registry.nodes if node.parent is None]
        self.kept_nodes = {
            node for root in filter(is_transient, roots) for node in root.get_subtree()
        }
        """The transient objects, which a load leaves alone."""
        self._objects: dict[int, BuiltObject] = {}
        self._indices_by_name: dict[str | None, int] = {}
        self._carried_objects: dict[int, BuiltObject] = {}
        for node in context.registry.nodes:
            if node in self.kept_nodes:
                continue
            built = BuiltObject(node.game_object, list(node.get_components()))
            if (index := context.setup_log.get_object_index(node.serial)) is not None:
                self._objects[index] = built
                self._indices_by_name.setdefault(node.name, index)
            elif node in carried_nodes:
                self._carried_objects[node.serial] = built
        self.callbacks: dict[SetupKey, BuiltCallback] = {}
        for subscriber in context.events.get_all_subscribers():
            if not is_engine_subscriber(subscriber):
                self._add_callback(subscriber, subscriber.handler, 0.0)
        for _, call in context.timers.get_agenda():
            self._add_callback(call, call.callback, call.due_step - context.clock.step_count)

    def take_object(self, index: int | None, serial: int, name: str | None) -> BuiltObject | None:
        """Return the counterpart of a saved object, whose `index` in its own setup is given.

        If `build` has since inserted objects before it, it is found by its `name`.
        """
        if index is None:
            return self._carried_objects.pop(serial, None)
        built = self._objects.get(index)
        if built is None or built.obj.name != name:
            index = self._indices_by_name.get(name) if name is not None else None
        return None if index is None else self._objects.pop(index, None)

    def match_callbacks(self, saved_fingerprints: dict[str, list[int]]) -> None:
        """Give each callback the key of its saved counterpart, or a later one if it has none."""
        keys: dict[SetupKey, SetupKey] = {}
        fingerprints = self._context.setup_log.fingerprints
        for name in fingerprints | saved_fingerprints:
            new, saved = fingerprints.get(name, []), saved_fingerprints.get(name, [])
            merged = dict(enumerate(saved))
            for ordinal, saved_ordinal in _match_ordinals(new, saved).items():
                keys[name, ordinal] = name, saved_ordinal
                merged[saved_ordinal] = new[ordinal]
            fingerprints[name] = list(merged.values())
        self.callbacks = {keys[key]: built for key, built in self.callbacks.items()}
        for key, built in self.callbacks.items():
            built.item.setup_key = key

    def _add_callback(self, item: Subscriber | ScheduledCall, callback: Any, delay: float) -> None:
        if item.setup_key and not self.is_kept(item.script):
            script = item.script.component if item.script else None
            self.callbacks[item.setup_key] = BuiltCallback(item, callback, script, delay)

    def keep_nodes(self, nodes: set[Node]) -> None:
        """Make `clear_scene` spare `nodes` too, which are detached from any other parent."""
        self.kept_nodes |= nodes
        for node in nodes:
            if node.parent is not None and node.parent not in nodes:
                with _mask_game_hooks(node.get_subtree()):
                    node.set_parent(None)

    def is_kept(self, script: ScriptState | None) -> bool:
        return script is not None and script.is_attached and script.node in self.kept_nodes

    def cancel_callbacks(self, *, keeps_engine_subscribers: bool) -> None:
        context = self._context
        for subscriber in context.events.get_all_subscribers():
            is_engine_kept = keeps_engine_subscribers and is_engine_subscriber(subscriber)
            if not (is_engine_kept or self.is_kept(subscriber.script)):
                subscriber.cancel()
        for call in context.timers.get_pending_calls():
            if not self.is_kept(call.script):
                call.cancel()
        context.events.queue.clear()

    def clear_scene(self) -> None:
        """Destroy all but the transient objects, with none of the game's hooks."""
        context = self._context
        nodes: list[Node]
        while nodes := [node for node in context.registry.nodes if node not in self.kept_nodes]:
            with _mask_game_hooks(nodes):
                call_all([node.destroy_subtree for node in nodes])
        self.cancel_callbacks(keeps_engine_subscribers=False)
        context.release_destroyed_nodes()
        context.registry.drop_empty_groups()
        for system in list(context.systems.values()):
            if is_built_in(type(system)):
                system.on_switch()
        world = get_world(context)
        if world.is_empty and not world.wrappers.is_enabled:  # or `build` has configured the space
            world.reset_space()
