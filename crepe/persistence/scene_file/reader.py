"""Applies the document of a scene file to a scene whose `build` has just run.

Every object is created from the file. Where `build` has made its counterpart, that handle and its
components are reused, so that the game's other references to them stay valid.
"""

import dataclasses
from collections import deque
from collections.abc import Callable, Container
from typing import Any

from crepe import check
from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.composition import check_components
from crepe.core.context import get_context
from crepe.core.events import Subscriber, Subscription
from crepe.core.game_code import mask_overrides, unmask_overrides
from crepe.core.game_object import GameObject
from crepe.core.node import Node
from crepe.core.script_runner import ScriptState
from crepe.core.setup_log import SetupKey, get_level_seed
from crepe.core.system import System
from crepe.core.timers import ScheduledCall, Timer
from crepe.graphics.drawable_state import SEQUENCE_MASK, DrawableState
from crepe.graphics.render_list import get_render_list
from crepe.input.controls import check_bindable_control
from crepe.input.state import get_input_state
from crepe.persistence.scene_file.archive import Archive
from crepe.persistence.scene_file.built_level import (
    BuiltCallback,
    BuiltLevel,
    uses_destroyed_object,
)
from crepe.persistence.scene_file.decoder import (
    MAX_SERIAL,
    Decoder,
    check_label,
    check_pose,
    get_item,
)
from crepe.persistence.scene_file.encoder import Json, iter_cells
from crepe.persistence.scene_file.type_names import TypeResolver
from crepe.physics.contacts import HOOK_NAMES, ContactHook
from crepe.physics.rigidbody import Rigidbody
from crepe.physics.saved_motion import SavedMotion, check_solver_state, resume_world
from crepe.physics.world import get_world
from crepe.scene import Scene, get_game_loop

_MAX_STEPS = 2**53
_MOTION_CHECKS: dict[str, check.Check[Any]] = {
    "force_x": check.number,
    "force_y": check.number,
    "torque": check.number,
    "idle_time": check.non_negative,
    "is_sleeping": check.flag,
    "ignore_steps": check.limit,
    "ignored_serial": lambda name, value: check.whole(name, value, 0, MAX_SERIAL),
    "is_move_renewed": check.flag,
}


def _check_setup_key(value: Json) -> SetupKey | None:
    if value is None:
        return None
    name, ordinal = value
    return check.text("a setup key", name), check.whole("a setup key", ordinal)


def _check_random_state(value: Json) -> tuple[Any, ...]:
    version, words, next_gaussian = value
    return version, tuple(words), check.optional(check.number)("a random state", next_gaussian)


def prepare_for_build(scene: Scene, archive: Archive, resolver: TypeResolver) -> set[Node]:
    """Give `scene` what `build` first found: its random states, and the persistent objects.

    Return the nodes of those. They can refer to anything, so the whole file is loaded for them.
    """
    context, record = get_context(scene), archive.document["scene"]
    first_serial = check.whole("setup_serials", record["setup_serials"][0])
    carried_nodes: set[Node] = set()
    if any(item["serial"] < first_serial for item in archive.document["objects"]):
        SceneReader(scene, archive, resolver, None).apply_document()
        carried_nodes = {node for node in context.registry.nodes if node.serial < first_serial}
        level = BuiltLevel(context)
        level.keep_nodes(carried_nodes)
        level.clear_scene()
    seed = record["options"]["seed"]
    scene.random.seed(seed)
    scene.level_random.seed(get_level_seed(seed))
    if record["setup_random"] is not None:
        scene.random.setstate(_check_random_state(record["setup_random"]))
    context.setup_log.begin_setup(context.registry.last_serial, scene.random.getstate())
    return carried_nodes


class SceneReader:
    def __init__(
        self,
        scene: Scene,
        archive: Archive,
        resolver: TypeResolver,
        build: Callable[..., object] | None,
        carried_nodes: Container[Node] = (),
    ) -> None:
        """If `build` is None, it has not run yet, and its functions are loaded as stubs."""
        self._scene = scene
        self._context = get_context(scene)
        self._world = get_world(self._context)
        self._document = archive.document
        self._resolver = resolver
        self._decoder = Decoder(scene, archive, resolver)
        self._decoder.outer_cell_ids = {id(cell) for _, cell in iter_cells(build)}
        self._decoder.has_build_run = build is not None
        self._level = BuiltLevel(self._context, carried_nodes)
        self._nodes: list[Node] = []
        self._components: list[Component] = []
        self._reused_ids: set[int] = set()

    def apply_document(self) -> list[Component]:
        """Return the components that it has loaded."""
        context, document = self._context, self._document
        context.events.is_dispatching = context.is_loading = True
        check_fingerprints = check.dict_of(check.text, check.list_of(check.whole))
        self._level.match_callbacks(
            check_fingerprints("setup_callbacks", document["scene"]["setup_callbacks"])
        )
        systems = [
            self._scene.system(self._resolver.resolve_class(record["type"], System))
            for record in document["systems"]
        ]
        self._level.clear_scene()
        self._apply_settings(document["scene"])
        self._create_objects(document["objects"], document["components"])
        calls = self._create_callback_shells("timers", ScheduledCall(None, 0.0, 0.0, None))
        subscribers = self._create_callback_shells(
            "subscriptions", Subscriber(context.events, object, None, None, None)
        )
        self._decoder.lists["timer"] = list(map(Timer, calls))
        self._decoder.lists["subscription"] = list(map(Subscription, subscribers))
        self._fill_components(document["components"])
        self._attach_components(document["objects"], document["components"])
        for system, record in zip(systems, document["systems"], strict=True):
            self._decoder.fill_instance(system, record, is_new=False)
        self._level.cancel_callbacks(keeps_engine_subscribers=True)
        self._start_timers(calls, document["timers"])
        self._add_subscribers(subscribers, document["subscriptions"])
        self._add_new_callbacks()
        self._resume_step(document["step"], subscribers)
        self._decoder.finish_deferred()
        self._resume_physics(document["objects"], document["solver"])
        context.events.is_dispatching = context.is_loading = False
        return self._components

    def _apply_settings(self, record: Json) -> None:
        scene, context = self._scene, self._context
        step_count = check.whole("steps", record["steps"], 0, _MAX_STEPS)
        elapsed_steps = step_count - context.clock.step_count
        agenda = context.timers.get_agenda()  # those of the transient objects
        context.timers.remove_all_calls()
        context.clock.step_count = step_count
        for step, call in agenda:
            call.due_step += elapsed_steps
            context.timers.add_call(call, step + elapsed_steps)
        for name in ("gravity", "wind", "vertical_gravity", "paused", "time_scale"):
            setattr(scene, name, record[name])
        for rng, state in zip((scene.random, scene.level_random), record["random"], strict=True):
            rng.setstate(_check_random_state(state))
        for layer in record["layers"]:
            self._world.layers.register_layer(check.text("a layer", layer))
        for pair in self._world.layers.get_disabled_pairs():
            scene.set_collides(*pair, True)
        for layer, other_layer in record["disabled_collisions"]:
            scene.set_collides(layer, other_layer, False)
        input_state = get_input_state(context)
        for action, controls in record["bindings"].items():
            if action not in input_state.bindings:  # the player may have changed it since
                scene.input.bind(action)  # it validates `action`
                controls = tuple(check.list_of(check_bindable_control)("controls", controls))
                input_state.set_binding(action, input_state.resolve_binding(action, controls))
        position = check.vector("mouse", record["mouse"])
        input_state.mouse_position = input_state.queued_mouse_position = position

    # Objects

    def _create_objects(self, records: Json, component_records: Json) -> None:
        """Create the nodes and the empty components, so that any value can refer to any of them."""
        scene_record = self._document["scene"]
        context = self._context
        last_serial = check.whole("last_serial", scene_record["last_serial"], 0, MAX_SERIAL)
        setup_log = context.setup_log
        first, end = scene_record["setup_serials"]
        setup_log.first_serial = check.whole("setup_serials", first)
        setup_log.end_serial = check.whole("setup_serials", end)
        types = [
            self._resolver.resolve_class(item["type"], Component) for item in component_records
        ]
        components: dict[int, Component] = {}
        serials = set()
        for record in records:
            serial = check.whole("a serial", record["serial"], 1, last_serial)
            serials.add(serial)
            name = check_label("name", record.get("name"))
            built = self._level.take_object(setup_log.get_object_index(serial), serial, name)
            self._nodes.append(self._create_node(record, serial, built.obj if built else None))
            for index in record["components"]:
                cls = get_item(types, index)
                components[index] = self._take_component(cls, built.components if built else [])
        check.whole("the number of distinct serials", len(serials), len(records))
        used_count = sum(len(record["components"]) for record in records)
        check.whole("the number of attached components", used_count, len(types), len(components))
        self._components = [components[index] for index in range(len(types))]
        context.registry.last_serial = last_serial
        for node in self._level.kept_nodes:
            if node.serial in serials or node.serial > last_serial:
                node.serial = context.transforms.rows["serial"][node.row] = (
                    context.registry.allocate_serial()
                )
        self._link_children(records)
        self._decoder.lists["object"] = [node.game_object for node in self._nodes]
        self._decoder.lists["component"] = self._components

    def _create_node(self, record: Json, serial: int, built_object: GameObject | None) -> Node:
        name, tag = check_label("name", record.get("name")), check_label("tag", record.get("tag"))
        node = Node(self._context, name, tag, None)
        node.serial = serial
        obj = built_object or object.__new__(GameObject)
        GameObject.__init__(obj, node)
        pose = check_pose("pose", record["pose"])
        node.enter_scene(obj, pose, ())
        step_pose = record.get("step_pose", pose)
        node.fixed_step_pose = (
            step_pose if step_pose in (pose, None) else check_pose("step_pose", step_pose)
        )
        node.is_enabled = check.flag("enabled", record.get("enabled", True))
        node.is_persistent = check.flag("persistent", record.get("persistent", False))
        return node

    def _take_component(self, cls: type[Component], built_components: list[Component]) -> Component:
        for index, component in enumerate(built_components):
            if type(component) is cls:
                self._reused_ids.add(id(component))
                return built_components.pop(index)
        return Component.__new__(cls)

    def _link_children(self, records: Json) -> None:
        transforms = self._context.transforms
        for parent, record in zip(self._nodes, records, strict=True):
            for index in record.get("children", ()):
                child = get_item(self._nodes, index)
                if child.parent is not None:
                    raise ValueError(f"{child} has two parents")
                child.parent = parent
                parent.add_child(child)
                child.inherits_transform = not records[index].get("is_world_pose")
                frame_row = parent.row if child.inherits_transform else 0
                transforms.set_parent_rows(
                    child.row, child.get_stored_pose(), frame_row, parent.row
                )
        nodes = [node for root in self._nodes if root.parent is None for node in root.get_subtree()]
        if len(nodes) != len(self._nodes):
            raise ValueError("its objects are their own ancestors")
        for node in nodes:
            node.update_is_active()

    def _fill_components(self, records: Json) -> None:
        pairs = list(zip(self._components, records, strict=True))
        for component, record in pairs:
            if id(component) in self._reused_ids:
                self._reuse_scene_instances(component, record)
        for component, record in pairs:
            self._decoder.fill_instance(
                component, record, is_new=id(component) not in self._reused_ids
            )
        self._decoder.finish_deferred()
        for component in self._components:
            component.finish_loading()

    def _reuse_scene_instances(self, component: Component, record: Json) -> None:
        for name, value in vars(component).items():
            if hasattr(type(value), "belongs_to_scene"):
                saved_values = record.get("fields", {}) | record.get("attributes", {})
                self._decoder.reuse_instance(saved_values.get(name), value)

    def _attach_components(self, object_records: Json, records: Json) -> None:
        """Attach all before any is activated, so that none adds what the file has already."""
        context = self._context
        states = list(map(get_component_state, self._components))
        render_list = get_render_list(context)
        for state, component, record in zip(states, self._components, records, strict=True):
            state.component = component
            mask_overrides(component)
            if isinstance(state, ScriptState):
                state.is_started = check.flag("started", record["started"])
            elif isinstance(state, DrawableState):
                state.sequence = check.whole("sequence", record["sequence"], 0, SEQUENCE_MASK // 2)
                render_list.last_sequence = max(render_list.last_sequence, state.sequence)
        for node, record in zip(self._nodes, object_records, strict=True):
            node.component_states = tuple([states[index] for index in record["components"]])
            self._check_composition(node)
            for state in node.component_states:
                state.set_node(node)
        context.registry.add_components(states)
        for component in self._components:
            component._on_attach()  # noqa: SLF001 - a hook hidden from games
        for node in self._nodes:  # in this order, the solver gets the bodies in the original one
            states_in_file = node.component_states
            for state in states_in_file:
                state.sync_activation()
            for state in node.component_states[len(states_in_file) :]:
                node.remove_component(state.component)  # the game had removed it
        for component in self._components:
            unmask_overrides(component)
        for node in self._nodes:
            if node.parent is not None and not (node.inherits_transform or node.is_simulated):
                node.update_parent_link(node.get_pose())
        context.scripts.reorder_scripts(self._get_scripts(self._document["scene"]["script_order"]))

    def _check_composition(self, node: Node) -> None:
        """A component that excludes Rigidbody may have added one itself."""
        components = node.get_components()
        others = tuple([item for item in components if not isinstance(item, Rigidbody)])
        check.whole("the number of an object's Rigidbodies", len(components) - len(others), 0, 1)
        check_components(self._context, others, ())

    def _get_scripts(self, indices: Json) -> list[ScriptState]:
        states: list[ComponentState[Any]] = [
            get_component_state(get_item(self._components, index)) for index in indices
        ]
        return [check.instance("a script", state, ScriptState) for state in states]

    # Timers and subscriptions

    def _create_callback_shells(self, list_name: str, blank: Any) -> list[Any]:
        """Return an item for each record, `build`'s if it has one, and then one that has ended."""
        shells = []
        for record in self._document[list_name]:
            setup_key = _check_setup_key(record["setup_key"])
            built = self._level.callbacks.get(setup_key) if setup_key else None
            is_reused = built is not None and type(built.item) is type(blank)
            shell = built.item if built and is_reused else dataclasses.replace(blank)
            shell.setup_key = setup_key
            shells.append(shell)
        check.whole("the number of distinct setup keys", len(set(shells)), len(shells))
        return [*shells, blank]

    def _decode_callback(self, item: ScheduledCall | Subscriber, record: Json) -> Any:
        built = self._level.callbacks.get(item.setup_key) if item.setup_key else None
        if record["script"] is not None:
            (item.script,) = self._get_scripts([record["script"]])
        callback = self._decoder.decode_callback(record["callback"], built and built.callback)
        return check.callback("a callback", callback)

    def _start_timers(self, calls: list[ScheduledCall], records: Json) -> None:
        for call, record in zip(calls, records, strict=False):
            call.callback = self._decode_callback(call, record)
            call.due_step = check.number("due_step", record["due_step"], 0, 1e20)
            call.interval_steps = check.number("interval_steps", record["interval_steps"], 0, 1e20)
            call.is_from_frame = check.flag("is_from_frame", record["is_from_frame"])
            self._context.timers.add_call(call, check.whole("step", record["step"]))

    def _add_subscribers(self, subscribers: list[Subscriber], records: Json) -> None:
        """A function that was subscribed in the setup, but not by this `build`, is left out."""
        for subscriber, record in zip(subscribers, records, strict=False):
            is_built = subscriber.setup_key in self._level.callbacks
            if not is_built and record["callback"][:1] == ["build"]:
                continue
            if not is_built:
                subscriber.event_type = self._resolver.resolve_class(record["event"], object)
            subscriber.handler = self._decode_callback(subscriber, record)
            self._context.events.add_subscriber(subscriber)

    def _add_new_callbacks(self) -> None:
        """Keep those that `build` has gained since. Any other that the file lacks had ended."""
        context = self._context
        saved_fingerprints = self._document["scene"]["setup_callbacks"]
        for (name, ordinal), built in self._level.callbacks.items():
            if ordinal >= len(saved_fingerprints.get(name, ())) and self._is_still_valid(built):
                item = built.item
                item.script = built.script and get_component_state(built.script)
                if isinstance(item, Subscriber):
                    item.handler = built.callback
                    context.events.add_subscriber(item)
                else:
                    item.callback = built.callback
                    item.due_step = context.clock.step_count + built.delay_steps
                    context.timers.add_call(item)

    def _is_still_valid(self, built: BuiltCallback) -> bool:
        is_running = getattr(built.item, "handler", None) or getattr(built.item, "callback", None)
        is_script_loaded = built.script is None or id(built.script) in self._reused_ids
        return is_script_loaded and not (is_running or uses_destroyed_object(built.callback))

    # Resuming

    def _resume_step(self, record: Json, subscribers: list[Subscriber]) -> None:
        context = self._context
        for receiver, event in record["events"]:
            if receiver[0] == "hook":
                _, index, name = receiver
                (script,) = self._get_scripts([index])
                handler: Any = ContactHook(script, check.choice("a hook", name, HOOK_NAMES))
            else:
                handler = get_item(subscribers, receiver[1])
            if getattr(handler, "handler", handler) is not None:
                context.events.enqueue_call(handler, self._decoder.decode_value(event))
        if record["job"] is None:
            context.schedule.suspend_step(None)
            return
        if (entry := context.schedule.find_step_entry(record["job"])) is None:
            raise ValueError(f"it was saved in the job {record['job']!r}, which does not exist")
        context.schedule.suspend_step(entry)
        get_game_loop(self._scene).is_job_half_done = check.flag(
            "is_half_done", record["is_half_done"]
        )
        indices = record["pending_updates"]
        context.scripts.pending_updates = (
            None if indices is None else deque(self._get_scripts(indices))
        )

    def _resume_physics(self, records: Json, solver: Json) -> None:
        motions = {}
        for node, record in zip(self._nodes, records, strict=True):
            body = self._world.bodies_by_node.get(node)
            if "motion" in record and body and body.row:
                motions[body] = SavedMotion(
                    **{
                        name: _MOTION_CHECKS[name](name, self._decoder.decode_value(value))
                        for name, value in record["motion"].items()
                    }
                )
        contacts = self._decoder.decode_value(solver["contacts"])
        solver_state = check_solver_state(solver["substep_count"], contacts)
        resume_world(self._world, motions, solver_state, set(map(tuple, solver["touching"])))
