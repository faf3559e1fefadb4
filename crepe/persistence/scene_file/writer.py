"""Describes a scene as the document of a scene file."""

import functools
from typing import Any

from crepe.core.attributes import is_built_in
from crepe.core.callbacks import get_callback_name
from crepe.core.component_state import ComponentState
from crepe.core.context import Context, get_context
from crepe.core.events import Subscriber
from crepe.core.node import Node
from crepe.core.saved_fields import SavedField
from crepe.core.script_runner import ScriptState
from crepe.core.snapshot.paths import describe_owner
from crepe.core.system import HostSystem, System
from crepe.core.timers import ScheduledCall
from crepe.errors import SnapshotError
from crepe.graphics.drawable_state import DrawableState
from crepe.input.state import get_input_state
from crepe.persistence.scene_file.archive import Archive
from crepe.persistence.scene_file.class_layout import get_class_layout
from crepe.persistence.scene_file.encoder import Encoder, Json
from crepe.physics.contacts import ContactHook
from crepe.physics.saved_motion import (
    CONTACT_COLUMNS,
    SavedMotion,
    get_saved_motion,
    get_solver_state,
)
from crepe.physics.world import get_world
from crepe.scene import Scene, get_game_loop, get_scene_options

_DEFAULT_MOTION = SavedMotion()


def is_transient(node: Node) -> bool:
    return any(type(state.component).transient is True for state in node.component_states)


def find_transient_nodes(context: Context) -> set[Node]:
    roots = filter(is_transient, context.registry.nodes)
    return {node for root in roots for node in root.get_subtree()}


def is_engine_subscriber(subscriber: Subscriber) -> bool:
    """One of crepe's systems subscribes again by itself."""
    owner = getattr(subscriber.handler, "__self__", None)
    is_private = getattr(subscriber.handler, "__name__", "").startswith("_")
    return is_private and isinstance(owner, System) and is_built_in(type(owner))


class SceneWriter:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._context = context = get_context(scene)
        self._world = get_world(context)
        transient_nodes = find_transient_nodes(context)

        def is_saved(script: ScriptState | None) -> bool:
            return script is None or script.node not in transient_nodes

        self._nodes = [node for node in context.registry.nodes if node not in transient_nodes]
        self._node_indices = {node: index for index, node in enumerate(self._nodes)}
        states = context.registry.get_component_states()
        self._states = [state for state in states if state.node not in transient_nodes]
        self._state_indices = {state: index for index, state in enumerate(self._states)}
        self._agenda = [item for item in context.timers.get_agenda() if is_saved(item[1].script)]
        self._subscribers = [
            subscriber
            for subscriber in context.events.get_all_subscribers()
            if is_saved(subscriber.script) and not is_engine_subscriber(subscriber)
        ]
        self._type_names: dict[type, str] = {}
        self._references: dict[int, Json] = {id(scene): ["scene"]}
        self._encoder = Encoder(scene, self._references)
        self._add_references()

    def _add_references(self) -> None:
        references = self._references
        for name in ("input", "window", "random", "level_random"):
            references[id(getattr(self._scene, name))] = ["scene", name]
        for system in self._context.systems.values():
            references[id(system)] = ["system", self._get_type_name(system)]
        for tag, items in (
            ("object", [node.game_object for node in self._nodes]),
            ("component", [state.component for state in self._states]),
            ("timer", [call for _, call in self._agenda]),
            ("subscription", self._subscribers),
        ):
            references |= {id(item): [tag, index] for index, item in enumerate(items)}

    def _get_type_name(self, instance: object) -> str:
        cls = type(instance)
        if cls not in self._type_names:
            describe_location = functools.partial(describe_owner, instance)
            encoder = self._encoder
            self._type_names[cls] = encoder.encode_at(describe_location, encoder.get_name, cls)
        return self._type_names[cls]

    def create_archive(self) -> Archive:
        self._check_saveable()
        encoder = self._encoder
        systems = self._context.systems.values()
        document = {
            "scene": self._describe_scene(),
            "objects": list(map(self._describe_object, self._nodes)),
            "components": list(map(self._describe_component, self._states)),
            "systems": [self._describe_system(item) for item in systems if _is_saved_system(item)],
            "timers": [self._describe_timer(step, call) for step, call in self._agenda],
            "subscriptions": list(map(self._describe_subscription, self._subscribers)),
            "step": self._describe_step(),
            "solver": self._describe_solver(),
        }
        encoder.finish_deferred()
        document["types"] = {
            name: sorted(get_class_layout(item).initialized_names) if isinstance(item, type) else []
            for name, item in encoder.definitions.items()
        }
        return Archive(document | {"values": encoder.values}, bytes(encoder.data))

    def _check_saveable(self) -> None:
        world = self._world
        bodies = [*world.all_bodies, *world.removal_queue.bodies]
        if world.space.has_handlers or world.wrappers.count_foreign_items(bodies):
            raise SnapshotError(
                "a scene file cannot store what was added to `scene.pymunk`; remove it before "
                "saving, and add it again in `on_load`"
            )

    def _describe_scene(self) -> Json:
        scene, context = self._scene, self._context
        setup_log = context.setup_log
        input_state = get_input_state(context)
        return {
            "options": get_scene_options(scene),
            "steps": scene.steps,
            "gravity": scene.gravity,
            "wind": scene.wind,
            "vertical_gravity": scene.vertical_gravity,
            "paused": scene.paused,
            "time_scale": scene.time_scale,
            "random": [rng.getstate() for rng in (scene.random, scene.level_random)],
            "layers": self._world.layers.get_names(),
            "disabled_collisions": self._world.layers.get_disabled_pairs(),
            "bindings": input_state.bindings,
            "mouse": input_state.mouse_position,
            "last_serial": context.registry.last_serial,
            "setup_serials": [
                setup_log.first_serial,
                setup_log.end_serial or context.registry.last_serial + 1,
            ],
            "setup_callbacks": setup_log.fingerprints,
            "setup_random": setup_log.random_state,
            "script_order": self._get_indices(context.scripts.get_update_order()),
        }

    def _describe_solver(self) -> Json:
        substep_count, contacts = get_solver_state(self._world)
        return {
            "substep_count": substep_count,
            "contacts": self._encoder.encode_value(
                SavedField.get_columns(contacts, CONTACT_COLUMNS)
            ),
            "touching": self._world.contacts.get_touching_serials(),
        }

    def _get_indices(self, states: Any) -> list[int]:
        return [self._state_indices[state] for state in states if state in self._state_indices]

    def _describe_object(self, node: Node) -> Json:
        pose = node.get_stored_pose()
        record: dict[str, Json] = {
            "serial": node.serial,
            "pose": pose,
            "components": self._get_indices(node.component_states),
        }
        if node.name is not None:
            record["name"] = node.name
        if node.tag is not None:
            record["tag"] = node.tag
        if not node.is_enabled:
            record["enabled"] = False
        if node.is_persistent:
            record["persistent"] = True
        if node.children:
            indices = self._node_indices
            record["children"] = [indices[child] for child in node.children if child in indices]
        if node.parent is not None and not node.inherits_transform:
            record["is_world_pose"] = True
        body = self._world.bodies_by_node.get(node)
        if node.fixed_step_pose is None or (body is None and node.fixed_step_pose != pose):
            record["step_pose"] = node.fixed_step_pose
        if body and body.row and (motion := get_saved_motion(self._world, body)) != _DEFAULT_MOTION:
            items = zip(motion._fields, motion, _DEFAULT_MOTION, strict=True)
            encode = self._encoder.encode_value
            record["motion"] = {
                name: encode(value) for name, value, default in items if value != default
            }
        return record

    def _describe_component(self, state: ComponentState[Any]) -> Json:
        component = state.component
        is_from_setup = self._context.setup_log.get_object_index(state.node.serial) is not None
        encode = functools.partial(self._encoder.encode_state, is_from_setup=is_from_setup)
        record: dict[str, Json] = {"type": self._get_type_name(component)}
        record |= self._encoder.encode_at(str, encode, component)
        if not state.is_enabled:
            record["enabled"] = False
        if isinstance(state, ScriptState):
            record["started"] = state.is_started
        elif isinstance(state, DrawableState):
            record["sequence"] = state.sequence
        return record

    def _describe_system(self, system: System) -> Json:
        state = self._encoder.encode_at(str, self._encoder.encode_state, system)
        return {"type": self._get_type_name(system)} | state

    def _describe_callback(
        self, label: str, callback: Any, item: ScheduledCall | Subscriber
    ) -> Json:
        def describe_location() -> str:
            owner = f" of {describe_owner(item.script.component)}" if item.script else ""
            return f"the {label} {get_callback_name(callback)}{owner}"

        encoder = self._encoder
        encode = encoder.encode_setup_callback if item.setup_key else encoder.encode_value
        return {
            "callback": encoder.encode_at(describe_location, encode, callback),
            "script": self._state_indices[item.script] if item.script else None,
            "setup_key": item.setup_key,
        }

    def _describe_timer(self, step: int, call: ScheduledCall) -> Json:
        return self._describe_callback("timer", call.callback, call) | {
            "step": step,
            "due_step": call.due_step,
            "interval_steps": call.interval_steps,
            "is_from_frame": call.is_from_frame,
        }

    def _describe_subscription(self, subscriber: Subscriber) -> Json:
        event_type = subscriber.event_type
        record = self._describe_callback(
            f"{event_type.__name__} handler", subscriber.handler, subscriber
        )
        return record | {"event": self._encoder.encode_at(str, self._encoder.get_name, event_type)}

    def _describe_step(self) -> Json:
        """If a script is saving, describe where the step continues, and the events that wait."""
        context = self._context
        entry = context.schedule.get_current_entry()
        pending_updates = context.scripts.pending_updates
        calls = []
        for handler, event in context.events.queue:
            receiver = self._references.get(id(handler))
            if isinstance(handler, ContactHook) and handler.script in self._state_indices:
                receiver = ["hook", self._state_indices[handler.script], handler.name]
            if receiver is not None:
                describe_location = functools.partial(
                    "the queued event {}".format, type(event).__name__
                )
                calls.append(
                    [
                        receiver,
                        self._encoder.encode_at(
                            describe_location, self._encoder.encode_value, event
                        ),
                    ]
                )
        return {
            "job": entry.name if entry else None,
            "is_half_done": get_game_loop(self._scene).is_job_half_done,
            "pending_updates": None
            if pending_updates is None
            else self._get_indices(pending_updates),
            "events": calls,
        }


def _is_saved_system(system: System) -> bool:
    """crepe's other systems hold only what their components recreate."""
    has_state = not is_built_in(type(system)) or bool(get_class_layout(type(system)).fields)
    return has_state and not isinstance(system, HostSystem)
