"""The digest of a scene's state, by which replays and tests compare two runs.

It omits what a frame may change, since frames are not deterministic: presentation, and the objects
and timers that frames create. An object is therefore identified by its rank, not its serial. It
also omits the solver's caches, which show in the next step.
"""

import hashlib
import marshal
import struct
import weakref
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from crepe.core.attributes import cache_by_class, is_built_in
from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.context import Context
from crepe.core.game_object import GameObject, get_node
from crepe.core.node import Node
from crepe.core.saved_fields import get_saved_fields
from crepe.core.script_runner import ScriptState
from crepe.core.setting import Setting, create_settings_reader
from crepe.geometry.polygons import Geometry
from crepe.input.state import get_input_state
from crepe.materials import Material
from crepe.physics.fixture import Fixture
from crepe.physics.saved_motion import get_saved_motion
from crepe.physics.world import get_world

PREFIX_LENGTH = 8
"""The digits that a replay checks. They omit the timers, since playback lacks those of a bot."""

_PRESENTATION_PACKAGES = (
    *("crepe.audio.", "crepe.graphics.", "crepe.tiled.", "crepe.ui."),
    *("crepe_adapters.aiming.", "crepe_adapters.shadows."),
)
_UNHASHED_SETTINGS = ("color", "group")  # a group is often a serial, so it is hashed by its rank
_PLAIN_TYPES = frozenset({type(None), bool, int, float, str, complex})

_SEQUENCE_TYPES = list, tuple
_MARSHAL_VERSION = 2
"""It writes floats much faster than `repr`. Later versions depend on which objects are shared."""

_geometry_checksums = weakref.WeakKeyDictionary[Geometry, int]()


@cache_by_class
def _get_readers(cls: type) -> list[Callable[[Any], Any]]:
    """Return functions that read the Settings and saved fields that affect the simulation."""
    bases = [
        base
        for base in cls.__mro__
        if is_built_in(base) and not base.__module__.startswith(_PRESENTATION_PACKAGES)
    ]
    fields = [field for base in bases for field in vars(base).get("saved_fields", ())]
    readers = [field.read for field in fields if field.is_hashed]
    setting_names = [
        name
        for base in bases
        for name, value in vars(base).items()
        if isinstance(value, Setting) and name not in _UNHASHED_SETTINGS
    ]
    return [create_settings_reader(*setting_names), *readers] if setting_names else readers


class _StateDescriber:
    """Converts the state to values of plain types, which are the same in every process."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._world = get_world(context)
        nodes = [node for node in context.registry.nodes if node.fixed_step_pose is not None]
        self.ranks_by_serial = {node.serial: rank for rank, node in enumerate(nodes)}
        self.nodes = nodes
        self._group_ranks = {0: 0}
        self._seen_ids: set[int] = set()

    def describe_node(self, node: Node) -> list[Any]:
        body = self._world.bodies_by_node.get(node)
        pose = node.get_pose() if body else node.fixed_step_pose or ()
        parent_rank = node.parent and self.ranks_by_serial.get(node.parent.serial)
        flags = node.is_enabled, node.is_persistent
        description: list[object] = [*pose, parent_rank, repr(node.name), repr(node.tag), flags]
        if body and body.row:
            *dynamics, ignored_serial, is_move_renewed = get_saved_motion(self._world, body)
            description += dynamics, self.ranks_by_serial.get(ignored_serial), is_move_renewed
        for state in node.component_states:
            if (component_description := self._describe_component(state)) is not None:
                description.append(component_description)
        return description

    def _describe_component(self, state: ComponentState[Any]) -> object:
        component = state.component
        values = [read(component) for read in _get_readers(type(component))]
        if isinstance(state, Fixture):
            values.append(self._group_ranks.setdefault(component.group, len(self._group_ranks)))
        elif isinstance(state, ScriptState) and state.overrides_hook("fixed_update"):
            values.append(state.is_started)
        custom_state = component.hash_state()
        if values or custom_state is not None:
            return state.is_enabled, self._describe_value(values), repr(custom_state)
        return None

    def _describe_value(self, value: Any) -> object:
        value_type = type(value)
        if isinstance(value, _SEQUENCE_TYPES):
            if _PLAIN_TYPES.issuperset(map(type, value)):
                return list(value)
            return [
                item if type(item) in _PLAIN_TYPES else self._describe_value(item) for item in value
            ]
        if value_type is Material:
            return value.key
        if value_type is Geometry:
            if value not in _geometry_checksums:
                _geometry_checksums[value] = zlib.crc32(repr(value.parts).encode())
            return _geometry_checksums[value]
        if value_type is GameObject:
            return self.ranks_by_serial.get(get_node(value).serial)
        if isinstance(value, Component):
            state = get_component_state(value)
            return self.ranks_by_serial.get(state.node.serial) if state.is_attached else None
        if value_type is dict:
            return self._describe_value(list(value.items()))
        if value_type is np.ndarray:
            return zlib.crc32(value.tobytes())
        if get_saved_fields(value_type):
            if id(value) in self._seen_ids:  # every unit refers to its battlefield
                return None
            self._seen_ids.add(id(value))
            return self._describe_value([read(value) for read in _get_readers(value_type)])
        return None if callable(value) or value is self._context.scene else repr(value)

    def describe_timers(self) -> object:
        """A timer that only ends the run does not change the game."""
        quit_game = self._context.scene.quit
        return [
            (step, call.due_step, call.interval_steps)
            for step, call in self._context.timers.get_agenda()
            if not call.is_from_frame
            and call.callback != quit_game
            and (call.script is None or call.script.node.serial in self.ranks_by_serial)
        ]


def compute_state_hash(context: Context) -> str:
    scene, world = context.scene, get_world(context)
    world.flush_changes()  # which may wake bodies, so that a query does not change the hash
    input_state = get_input_state(context)
    describer = _StateDescriber(context)
    description = (
        scene.steps,
        (world.gravity, world.wind, world.vertical_gravity),
        world.layers.get_disabled_pairs(),
        sorted(item for item in input_state.values.items() if item[1]),
        input_state.mouse_position,
    )
    digest = hashlib.blake2b(repr(description).encode(errors="replace"), digest_size=16)
    nodes = list(map(describer.describe_node, describer.nodes))
    digest.update(marshal.dumps(nodes, _MARSHAL_VERSION))
    for rng in (scene.random, scene.level_random):
        _, rng_words, next_gaussian = rng.getstate()
        digest.update(struct.pack(f"<{len(rng_words)}I", *rng_words) + repr(next_gaussian).encode())
    for system in sorted(context.systems.values(), key=lambda system: type(system).__name__):
        if (state := system.hash_state()) is not None:
            digest.update(state if isinstance(state, bytes) else repr(state).encode())
    prefix = digest.hexdigest()[:PREFIX_LENGTH]
    digest.update(repr(describer.describe_timers()).encode())
    return prefix + digest.hexdigest()[PREFIX_LENGTH:]
