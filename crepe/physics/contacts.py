"""Turns the contacts between convex shapes into events between objects."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crepe import check
from crepe.core.contact_events import CollisionEnter, CollisionExit, SensorEnter, SensorExit
from crepe.core.game_object import GameObject
from crepe.core.node import Node
from crepe.core.script_runner import ScriptState
from crepe.physics.fixture import Fixture
from crepe.physics.kernels.layout import CONTACT_EVENT, ENTER, EXIT
from crepe.vec import from_complex
lazy from crepe.physics.kernels import contact_callbacks

if TYPE_CHECKING:
    from crepe.physics.world import World

_EVENT_TYPES = (CollisionEnter, CollisionExit, SensorEnter, SensorExit)
HOOK_NAMES = ("on_collision_enter", "on_collision_exit", "on_sensor_enter", "on_sensor_exit")


def _get_receivers(fixture: Fixture) -> tuple[Node, ...]:
    """A collider's contacts go to its own object, and to the object of its Rigidbody."""
    node = fixture.node
    body = fixture.body
    return (node,) if body is None or body.node is node else (node, body.node)


class ContactListeners:
    """The active scripts that override a contact hook."""

    def __init__(self) -> None:
        self.scripts_by_node: dict[Node, dict[ScriptState, None]] = {}

    def update_script(self, script: ScriptState, is_active: bool) -> bool:
        """Add or remove `script`. Return False if it has no contact hook."""
        if not any(map(script.overrides_hook, HOOK_NAMES)):
            return False
        scripts = self.scripts_by_node.setdefault(script.node, {})
        if is_active:
            scripts[script] = None
        else:
            scripts.pop(script, None)
        if not scripts:
            del self.scripts_by_node[script.node]
        return True

    def has_listeners(self, fixture: Fixture) -> bool:
        scripts = self.scripts_by_node
        return bool(scripts) and any(node in scripts for node in _get_receivers(fixture))


class _ContactPoint(NamedTuple):
    point: complex
    normal: complex
    """From the first object to the second."""
    approach_speed: float

    def swap_sides(self) -> _ContactPoint:
        return _ContactPoint(self.point, -self.normal, self.approach_speed)


type _PairKey = tuple[GameObject, GameObject, bool]
"""The two objects, and whether the first is a sensor."""


class _ContactPair:
    """Two objects that touch, by any number of pairs of shapes."""

    __slots__ = ("contact", "key", "receivers", "shape_pair_count")

    def __init__(self, key: _PairKey, a: Fixture, b: Fixture, contact: _ContactPoint) -> None:
        self.key = key
        self.contact = contact
        self.receivers = _get_receivers(a), _get_receivers(b)
        self.shape_pair_count = 0


@dataclass(frozen=True, slots=True)
class ContactHook:
    """A queued call of the contact hook `name` of a script."""

    script: ScriptState
    name: str

    def __call__(self, argument: object) -> None:
        self.script.ensure_started()
        if self.script.is_active:
            hook = getattr(self.script.component, self.name)
            check.callback_result(hook, hook(argument))


class ContactTracker:
    """Shapes are identified by their rows of the shape table."""

    shallow_attributes = ("_event_buffer",)

    def __init__(self, world: World) -> None:
        self._world = world
        self._events = world.context.events
        self._listeners = world.contact_listeners.scripts_by_node
        self._pairs_by_key: dict[_PairKey, _ContactPair] = {}
        self._pairs_by_shapes: dict[int, dict[int, _ContactPair]] = {}
        """Symmetric: for each shape, the shapes that it touches."""
        self._shape_pair_count = 0
        self._separating_pairs: list[_ContactPair] = []
        self._pending_exits: dict[tuple[int, int], None] = {}
        self._event_buffer = np.empty(0, CONTACT_EVENT)
        self._event_capacity = 256
        self._silent_serials: Collection[tuple[int, int]] = ()
        self._is_recording = False
        self._is_recording_all = False

    def end_shape_contacts(self, row: int) -> None:
        """End the contacts of a shape that is being removed. The events follow the next step."""
        for other_row in list(self._pairs_by_shapes.get(row, ())):
            self._end_contact(row, other_row)

    def get_touching_serials(self) -> list[tuple[int, int]]:
        """Return the pairs of objects whose contact has been reported, and has not ended."""
        return [(first.serial, second.serial) for first, second, _ in self._pairs_by_key]

    @contextlib.contextmanager
    def suppress_enter_events(self, serials: Collection[tuple[int, int]]) -> Iterator[None]:
        """Within the block, these pairs of objects begin to touch with no event."""
        self._silent_serials = serials
        yield
        self._silent_serials = ()

    def repair_state(self) -> None:
        """Recount the pairs, and process what an interrupted `collect_events` has left."""
        for pair in self._pairs_by_key.values():
            pair.shape_pair_count = 0
        pairs = {
            (min(a, b), max(a, b)): pair
            for a, others in self._pairs_by_shapes.items()
            for b, pair in others.items()
        }
        self._pairs_by_shapes = {}
        self._shape_pair_count = 0
        for (a, b), pair in pairs.items():
            self._add_shape_pair(a, b, pair)
        self._pending_exits = dict.fromkeys(pairs)
        self._separating_pairs = list(self._pairs_by_key.values())
        for row in list(self._pairs_by_shapes):
            if self._world.shapes.fixtures[row] is None:
                self.end_shape_contacts(row)
        self.collect_events()
        self._event_buffer = np.empty(0, CONTACT_EVENT)  # `prepare_step` then allocates a new one
        self._world.record["has_listeners"] = self._is_recording = False

    def prepare_step(self) -> None:
        """Tell the contact callbacks what to record, and where."""
        record = self._world.record
        is_recording_all = self._events.has_subscribers(_EVENT_TYPES)
        is_recording = is_recording_all or bool(self._listeners)
        if (is_recording, is_recording_all) != (self._is_recording, self._is_recording_all):
            record["has_listeners"] = self._is_recording = is_recording
            record["reports_all_contacts"] = self._is_recording_all = is_recording_all
        if is_recording:
            self._event_capacity = max(self._event_capacity, 4 * self._world.shapes.count)
            # Exits are never dropped, so there is a slot for each touching pair too.
            if len(self._event_buffer) < 2 * self._event_capacity + self._shape_pair_count:
                length = 2 * (self._event_capacity + self._shape_pair_count)
                self._event_buffer = np.empty(length, CONTACT_EVENT)
                record["contact_events"] = self._event_buffer.ctypes.data
            record["contact_event_capacity"] = self._event_capacity

    def collect_events(self) -> None:
        """Enqueue the events of the step that has just run."""
        if not (self._is_recording or self._pairs_by_key):
            return
        event_count = int(self._world.record["contact_event_count"])
        if event_count >= self._event_capacity:
            self._event_capacity *= 4  # what did not fit is reported after the next step
        if event_count:
            self._read_event_buffer(event_count)
        self._world.record["contact_event_count"] = (
            0  # only now, so that a repair can read them again
        )
        self._confirm_exits()
        separating_pairs, self._separating_pairs = self._separating_pairs, []
        for pair in separating_pairs:
            if not pair.shape_pair_count and pair.key in self._pairs_by_key:
                del self._pairs_by_key[pair.key]
                self._enqueue_events(pair, is_entering=False)

    def _read_event_buffer(self, event_count: int) -> None:
        fixtures = self._world.shapes.fixtures
        # Sorted by type and shapes, since the order of exits depends on memory addresses.
        records = sorted(self._event_buffer[:event_count].tolist(), key=lambda fields: fields[:3])
        for event_type, a, b, point, normal, speed in records:
            if fixtures[a] is None or fixtures[b] is None:
                continue
            rows = min(a, b), max(a, b)
            if event_type == EXIT:
                self._pending_exits[rows] = None
                continue
            if event_type == ENTER:
                self._pending_exits.pop(rows, None)
            if b not in self._pairs_by_shapes.get(a, ()):
                if event_type != ENTER:  # it passed through within the step
                    self._pending_exits[rows] = None
                self._begin_contact(a, b, _ContactPoint(point, normal, speed))

    def _confirm_exits(self) -> None:
        """Chipmunk separates a waking body from its sensors for a step, though it has not moved."""
        for a, b in list(self._pending_exits):
            separation, point, normal, speed = contact_callbacks.measure_shape_pair(
                self._world.address, a, b
            )
            if separation > 0.0:
                if pair := self._pairs_by_shapes.get(a, {}).get(b):
                    first, _, _ = pair.key
                    is_swapped = self._world.shapes.owners[a] is not first
                    pair.contact = _ContactPoint(point, -normal if is_swapped else normal, speed)
                self._end_contact(a, b)

    def _begin_contact(self, a: int, b: int, contact: _ContactPoint) -> None:
        first, second = self._world.shapes.fixtures[a], self._world.shapes.fixtures[b]
        # A sensor comes first, and otherwise the older object.
        first_rank = not first.component.sensor, first.node.serial
        if first_rank > (not second.component.sensor, second.node.serial):
            first, second = second, first
            contact = contact.swap_sides()
        key = first.owner, second.owner, first.component.sensor
        pair = self._pairs_by_key.get(key)
        if pair is None:
            pair = self._pairs_by_key[key] = _ContactPair(key, first, second, contact)
            if (first.node.serial, second.node.serial) not in self._silent_serials:
                self._enqueue_events(pair, is_entering=True)
        self._add_shape_pair(a, b, pair)

    def _add_shape_pair(self, a: int, b: int, pair: _ContactPair) -> None:
        pair.shape_pair_count += 1
        self._shape_pair_count += 1
        pairs = self._pairs_by_shapes
        pairs.setdefault(a, {})[b] = pairs.setdefault(b, {})[a] = pair

    def _end_contact(self, a: int, b: int) -> None:
        self._pending_exits.pop((min(a, b), max(a, b)), None)
        if b in self._pairs_by_shapes.get(a, ()):
            pair = self._pairs_by_shapes[a].pop(b)
            del self._pairs_by_shapes[b][a]
            pair.shape_pair_count -= 1
            self._shape_pair_count -= 1
            self._separating_pairs.append(pair)

    def _enqueue_events(self, pair: _ContactPair, is_entering: bool) -> None:
        """Enqueue one event for the scene's handlers, and a call for each listening script."""
        first, second, is_sensor = pair.key
        hook_arguments: tuple[object, object]
        if is_sensor:
            hook_name = "on_sensor_enter" if is_entering else "on_sensor_exit"
            hook_arguments = second, first
            self._events.enqueue_event((SensorEnter if is_entering else SensorExit)(first, second))
        else:
            hook_name = "on_collision_enter" if is_entering else "on_collision_exit"
            event_type = CollisionEnter if is_entering else CollisionExit
            point = from_complex(pair.contact.point)
            normal = from_complex(pair.contact.normal)
            speed = pair.contact.approach_speed
            event = event_type(first, second, point, -normal, speed)
            hook_arguments = event, event_type(second, first, point, normal, speed)
            self._events.enqueue_event(event)
        for receivers, argument in zip(pair.receivers, hook_arguments, strict=True):
            for node in receivers:
                for script in self._listeners.get(node, ()):
                    self._events.enqueue_call(ContactHook(script, hook_name), argument)
