"""Scene: the public class that composes the core, physics, graphics and input of one game."""

import functools
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Unpack, cast, overload

from crepe import check
from crepe.compiled import load_kernels
from crepe.core import recovery
from crepe.core.attributes import StrictAttributes, Uncopyable, UnsupportedAttribute, is_built_in
from crepe.core.component import Component
from crepe.core.composition import check_components
from crepe.core.context import Context, get_context
from crepe.core.events import Handler, Subscription
from crepe.core.game_object import GameObject, check_node, get_node
from crepe.core.guard import call_all, exclusive
from crepe.core.interrupts import DeferredInterrupt
from crepe.core.node import Node
from crepe.core.schedule import Priority, Stage
from crepe.core.script_runner import ScriptState
from crepe.core.setup_log import get_level_seed
from crepe.core.system import System
from crepe.core.timers import Timer
from crepe.game_loop import GameLoop
from crepe.graphics.camera import Camera, View
from crepe.graphics.render_list import Drawable, RenderList
from crepe.graphics.window_settings import WindowSettings
from crepe.input.input import Input
from crepe.input.state import InputState
from crepe.physics.chipmunk.space import Space
from crepe.physics.colliders import Collider
from crepe.physics.elevation import VERTICAL_GRAVITY
from crepe.physics.queries import SpatialQueries
from crepe.physics.query_types import Crossing, Hit, Hits, QueryOptions
from crepe.physics.recovery import repair_world
from crepe.physics.world import World
from crepe.snapshots import Snapshot, SnapshotManager
from crepe.state_hash import compute_state_hash
from crepe.vec import PointsLike, Vec2, VecLike

if TYPE_CHECKING:
    from crepe.physics.kernels.spatial_queries import Filter

MAX_FRAME_SECONDS = 0.1
"""The most real time that one frame simulates. The rest of a longer stall is dropped."""


class Scene(StrictAttributes, Uncopyable):
    """A world of GameObjects that advances in fixed steps, `rate` per second.

    `gravity` is in m/s² and `wind` in m/s, with Y up. `seed` seeds `random` and `level_random`.
    `vertical_gravity` is for top-down scenes.

    Queries take points in metres in the world's frame, and these keywords as `**only`: `layers`,
    `meets`, `ignore`, `sensors` and `elevation`. They skip sensors unless `sensors=True`.

    >>> scene = Scene()
    >>> scene.step(30)
    >>> scene.time
    0.5
    """

    damping = UnsupportedAttribute("each Rigidbody's damping")

    def __init__(
        self,
        gravity: VecLike = (0, -9.81),
        wind: VecLike = (0, 0),
        rate: float = 60,
        seed: int = 0,
        *,
        vertical_gravity: float = VERTICAL_GRAVITY,
    ) -> None:
        vertical_gravity = check.non_negative("vertical_gravity", vertical_gravity)
        gravity = check.vector("gravity", gravity)
        wind = check.vector("wind", wind)
        rate = check.number("rate", rate, 1, 100_000)
        self.random = random.Random(check.whole("seed", seed, -(2**127)))
        """A seeded generator. A game that uses it only in fixed steps is deterministic."""
        self.level_random = random.Random(get_level_seed(seed))
        """The same, but reseeded at each `switch`. Shards, shrapnel and spread use it."""
        load_kernels()
        self._context = context = Context(self, rate, self._repair_state)
        self._scene_guard = context.guard
        self._world = context.services[World] = World(context, gravity, wind, vertical_gravity)
        self._queries = SpatialQueries(context, self._world)
        self._render_list = context.services[RenderList] = RenderList(context.registry)
        input_state = context.services[InputState] = InputState(context.events)
        self.input = Input(input_state)
        """The keyboard, mouse and gamepad: their state, bindings and injection."""
        self.window = WindowSettings(context)
        """The title, size, fullscreen state and other settings of the window that shows it."""
        self._loop = context.services[GameLoop] = GameLoop(context, self._world, input_state)
        self._snapshots = context.services[SnapshotManager] = SnapshotManager(
            context, self._register_system
        )
        self._options: dict[str, Any] = {
            "gravity": gravity,
            "wind": wind,
            "rate": rate,
            "seed": int(seed),
        }
        if vertical_gravity != VERTICAL_GRAVITY:
            self._options["vertical_gravity"] = vertical_gravity

    # Settings

    @property
    def gravity(self) -> Vec2:
        """The acceleration of every dynamic body, in m/s²."""
        return self._world.gravity

    @gravity.setter
    def gravity(self, value: VecLike) -> None:
        self._world.set_gravity(check.vector("gravity", value))

    @property
    def vertical_gravity(self) -> float:
        """Top-down: the acceleration towards the ground of what has an elevation, in m/s²."""
        return self._world.vertical_gravity

    @vertical_gravity.setter
    def vertical_gravity(self, value: float) -> None:
        self._world.set_vertical_gravity(check.non_negative("vertical_gravity", value))

    @property
    def wind(self) -> Vec2:
        """The velocity of the air, in m/s. It affects only what has `drag`."""
        return self._world.wind

    @wind.setter
    def wind(self, value: VecLike) -> None:
        self._world.set_wind(check.vector("wind", value))

    def set_collides(self, layer: str, other: str, collides: bool) -> None:
        """Enable collisions between the layers `layer` and `other` if `collides`, or disable them.

        They may be the same layer. Raises ValueError if the scene would have more than 31 layers.
        """
        layers = check.text("layer", layer), check.text("other", other)
        self._world.set_collides(*layers, check.flag("collides", collides))

    @property
    def view(self) -> View | None:
        """What the camera shows, at the size of the last frame. None with no active Camera."""
        has_camera = any(camera.active for camera in self.components(Camera))
        return self._render_list.get_current_viewport().view if has_camera else None

    @property
    def pymunk(self) -> Space:
        """The `pymunk.Space`, for what crepe lacks. See docs/physics.md for the rules."""
        return self._world.expose_space()

    # Time

    @property
    def rate(self) -> float:
        """Fixed steps per second."""
        return self._context.clock.rate

    @property
    def dt(self) -> float:
        """The duration of a step, in seconds."""
        return 1.0 / self._context.clock.rate

    @property
    def steps(self) -> int:
        """The number of steps simulated so far."""
        return self._context.clock.step_count

    @property
    def time(self) -> float:
        """The seconds simulated so far."""
        clock = self._context.clock
        return clock.step_count / clock.rate

    @property
    def blend(self) -> float:
        """The interpolation factor of this frame between the last two steps, from 0 to 1."""
        return self._context.clock.blend

    @property
    def paused(self) -> bool:
        """Stops `advance` from stepping. Input events still arrive, and `step` still works."""
        return self._loop.is_paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._loop.is_paused = check.flag("paused", value)

    @property
    def time_scale(self) -> float:
        """Game seconds per real second. Steps keep their duration, so results do not change."""
        return self._loop.time_scale

    @time_scale.setter
    def time_scale(self, value: float) -> None:
        self._loop.time_scale = check.number("time_scale", value, 0, 100)

    @property
    def replaying(self) -> bool:
        """True while a replay plays it. Writes to a Store then stay in memory."""
        driver = self._loop.replay_driver
        return driver is not None and driver.is_playing

    def step(self, n: int = 1) -> None:
        """Run `n` fixed steps. Ctrl-C takes effect between two of them.

        Raises RuntimeError in the scene's own scripts, and SimulationError if a body diverges.
        """
        n = check.whole("n, the number of steps (`advance` takes seconds),", n)
        with DeferredInterrupt() as interrupt:
            for _ in range(n):
                self._loop.run_game_code(self._loop.run_step)
                interrupt.deliver_pending()

    def advance(self, seconds: float) -> None:
        """Run a frame that took `seconds` of real time: the steps that are due, then `update`.

        At most 0.1 s is simulated. It raises what `step` raises.
        """
        seconds = min(check.non_negative("seconds", seconds), MAX_FRAME_SECONDS)
        with DeferredInterrupt():
            self._loop.run_game_code(functools.partial(self._loop.run_frame, seconds))

    def quit(self) -> None:
        """End `run` or `record` after this frame."""
        self._loop.is_quitting = True

    def switch(self, build: Callable[[Scene], object]) -> None:
        """Destroy all but the `persistent` objects, and then call `build(scene)`.

        From a script or a handler, that happens once the step has ended.
        """
        self._scene_guard.check_thread()
        check.callback("build", build)
        self._loop.pending_switch = functools.partial(self._rebuild_with, build)
        if not (self._context.is_busy or self._world.space.is_locked):
            self._loop.run_game_code(self._loop.run_pending_switch)

    def _rebuild_with(self, build: Callable[[Scene], object]) -> None:
        self._destroy_transient_objects()
        for system in list(self._context.systems.values()):
            system.on_switch()
        self.gravity = self._options["gravity"]
        self.wind = self._options["wind"]
        self.vertical_gravity = self._options.get("vertical_gravity", VERTICAL_GRAVITY)
        self.paused = False
        self.time_scale = 1.0
        self.level_random.seed(get_level_seed(self._options["seed"]))
        self._context.registry.drop_empty_groups()
        last_serial = self._context.registry.last_serial
        self._context.setup_log.begin_setup(last_serial, self.random.getstate())
        if self._world.is_empty:
            self._world.reset_space()
        build(self)

    def _destroy_transient_objects(self) -> None:
        """Keep the persistent subtrees, with the subscriptions and timers of their scripts."""
        context = self._context
        persistent_nodes = [node for node in context.registry.nodes if node.is_persistent]
        kept_nodes = {node for root in persistent_nodes for node in root.get_subtree()}
        for node in persistent_nodes:
            if node.is_alive and node.parent not in kept_nodes:
                node.set_parent(None)
        states = [state for node in kept_nodes for state in node.component_states]
        scripts = [state for state in states if isinstance(state, ScriptState)]
        kept_resources = {resource for script in scripts for resource in script.resources}
        # Twice, because a destroy hook may spawn objects and start timers.
        for _ in range(2):
            subscriptions = context.events.get_all_subscribers()
            for resource in subscriptions + context.timers.get_pending_calls():
                if resource in kept_resources:
                    resource.setup_key = None  # the next `build` does not make it
                else:
                    resource.cancel()
            nodes = [node for node in context.registry.nodes if node not in kept_nodes]
            call_all([node.destroy_subtree for node in nodes])

    # Objects and systems

    @exclusive
    def spawn(
        self,
        *components: Component,
        at: VecLike = (0, 0),
        angle: float = 0.0,
        name: str | None = None,
        tag: str | None = None,
        parent: GameObject | None = None,
    ) -> GameObject:
        """Create and return an object with these `components`, `name` and `tag`.

        `at` is in metres and `angle` in radians, in the frame of `parent` or else of the world.
        Raises ValueError if a component is already attached, or conflicts with another.
        """
        context = self._context
        x, y = check.pair("at", at)
        angle = check.number("angle", angle)
        if name is not None:
            check.text("name", name)
        if tag is not None:
            check.text("tag", tag)
        parent_node = None if parent is None else check_node(context, "parent", parent)
        check_components(context, components, ())
        node = Node(context, name, tag, parent_node)
        obj = GameObject(node)
        node.enter_scene(obj, (x, y, angle), components)
        return obj

    def check_object(self, name: str, value: object) -> GameObject:
        """Return `value`, the argument called `name`, if it is a living object of this scene.

        Otherwise raise TypeError, DestroyedError or ValueError.
        """
        return check_node(self._context, name, value).game_object

    @property
    def objects(self) -> list[GameObject]:
        """Every living object, oldest first."""
        return [node.game_object for node in self._context.registry.nodes]

    def find(self, name: str) -> GameObject | None:
        """Return the object with that `name`, or None. Of several, the first to have it."""
        for node in self._context.registry.get_labelled_nodes("name", check.text("name", name)):
            return node.game_object
        return None

    def find_all(
        self, *kinds: type[Component], name: str | None = None, tag: str | None = None
    ) -> list[GameObject]:
        """Return the objects with all the component classes `kinds`, `name` and `tag`.

        They are in order of creation.
        """
        registry = self._context.registry
        groups = [
            {get_node(component.owner): None for component in self.components(component_type)}
            for component_type in kinds
        ]
        if name is not None:
            groups.append(registry.get_labelled_nodes("name", check.text("name", name)))
        if tag is not None:
            groups.append(registry.get_labelled_nodes("tag", check.text("tag", tag)))
        groups.sort(key=len)
        nodes = set(groups[0] if groups else registry.nodes)
        for group in groups:
            nodes = group.keys() & nodes
        return [node.game_object for node in sorted(nodes, key=lambda node: node.serial)]

    def components[C: Component](self, kind: type[C]) -> list[C]:
        """Return every component of the class `kind` or a subclass, including disabled ones."""
        return self._context.registry.get_components(check.instance("kind", kind, type))

    def has(self, kind: type[Component]) -> bool:
        """Return whether there is a component of the class `kind` or a subclass."""
        return self._context.registry.has_component(check.instance("kind", kind, type))

    def system[S: System](self, kind: type[S]) -> S:
        """Return the scene's System of the class `kind`, created and scheduled on first use."""
        self._scene_guard.check_thread()
        systems = self._context.systems
        if kind not in systems:
            self._add_system(kind)
        return cast(S, systems[kind])

    def _add_system(self, system_type: type[System]) -> None:
        if not (isinstance(system_type, type) and issubclass(system_type, System)):
            raise TypeError(check.format_error("kind", "a subclass of System", system_type))
        check.instance("stage", system_type.stage, Stage)
        self._register_system(system_type(self))

    def _register_system(self, system: System) -> None:
        system_type = type(system)
        self._context.systems[system_type] = system
        if system_type.run is not System.run:
            priority = Priority.BUILT_IN if is_built_in(system_type) else Priority.GAME
            self._context.schedule.add_job(system.stage, priority, system_type.__name__, system.run)
        if system_type.marks is not System.marks:
            self._render_list.add_system(system)

    # Events and timers

    @overload
    def on[E](self, kind: type[E]) -> Callable[[Callable[[E], Any]], Callable[[E], Any]]: ...
    @overload
    def on[E](self, kind: type[E], handler: Callable[[E], object]) -> Subscription: ...
    def on[E](self, kind: type[E], handler: Handler | None = None) -> object:
        """Subscribe `handler` to events of the class `kind` or a subclass.

        Returns the Subscription or, with no `handler`, a decorator that subscribes a function.
        """
        if handler is not None:
            return self._context.events.add_subscription(kind, handler)
        check.instance("kind", kind, type)

        def subscribe_function(function: Handler) -> Handler:
            self._context.events.add_subscription(kind, function)
            return function

        return subscribe_function

    def off[E](self, kind: type[E], handler: Callable[[E], object]) -> None:
        """Unsubscribe `handler` from events of the class `kind`."""
        self._context.events.cancel_subscriptions(kind, handler)

    def hears(self, kind: type) -> bool:
        """Return whether events of the class `kind` have a subscriber, and so need creating."""
        self._scene_guard.check_thread()
        return bool(self._context.events.get_subscribers(kind))

    def emit(self, event: object) -> None:
        """Dispatch any object as an `event`: after physics during a step, and otherwise now.

        Raises TypeError if `event` is a class.
        """
        if isinstance(event, type):
            raise TypeError(check.format_error("event", "an instance of its class", event))
        self._scene_guard.check_thread()
        self._context.events.enqueue_event(event)
        self._context.dispatch_unless_stepping()

    def holding_events(self) -> AbstractContextManager[None]:
        """Return a context manager that defers handlers, so that none sees a partial change."""
        return self._context.defer_events()

    def after(self, seconds: float, call: Callable[[], object]) -> Timer:
        """Return a timer that runs `call` at the end of the step that completes `seconds`."""
        return self._context.timers.start_timer(seconds, call, repeats=False)

    def every(self, seconds: float, call: Callable[[], object]) -> Timer:
        """Return a timer that runs `call` every `seconds`, without drift, at most once a step."""
        return self._context.timers.start_timer(seconds, call, repeats=True)

    # Spatial queries

    def raycast(
        self, start: VecLike, end: VecLike, radius: float = 0.0, **only: Unpack[QueryOptions]
    ) -> Hit | None:
        """Return the first hit of a ray from `start` to `end`, or None.

        With a `radius` in metres, it is a circle cast.
        """
        return self._queries.cast_ray(start, end, radius, only)

    def raycast_all(
        self, start: VecLike, end: VecLike, **only: Unpack[QueryOptions]
    ) -> list[Crossing]:
        """Return each solid interval along a ray from `start` to `end`, nearest first."""
        return self._queries.find_crossings(start, end, only)

    def raycast_many(
        self,
        starts: PointsLike,
        ends: PointsLike,
        radius: float = 0.0,
        **only: Unpack[QueryOptions],
    ) -> Hits:
        """Return the first hits of many rays or circles of `radius`, with no Python for each.

        `starts` and `ends` have the shape (n, 2). Raises ValueError if their lengths differ.
        """
        return self._queries.cast_rays(starts, ends, radius, only)

    def nearest(self, point: VecLike, within: float, **only: Unpack[QueryOptions]) -> Hit | None:
        """Return the surface closest to `point`, if one is `within` that many metres, or None.

        The hit's distance is negative if `point` is inside.
        """
        return self._queries.find_nearest(point, within, only)

    def objects_at(self, point: VecLike, **only: Unpack[QueryOptions]) -> list[GameObject]:
        """Return the objects whose colliders contain `point`, oldest first."""
        return self._queries.find_overlaps(complex(*check.pair("point", point)), 0j, 0.0, only)

    def objects_in_circle(
        self, centre: VecLike, radius: float, **only: Unpack[QueryOptions]
    ) -> list[GameObject]:
        """Return the objects that overlap the circle of `radius` at `centre`, oldest first."""
        point = complex(*check.pair("centre", centre))
        return self._queries.find_overlaps(point, 0j, check.non_negative("radius", radius), only)

    def objects_in_box(
        self, corner: VecLike, opposite: VecLike, **only: Unpack[QueryOptions]
    ) -> list[GameObject]:
        """Return the objects that overlap the AABB from `corner` to `opposite`, oldest first."""
        a, b = complex(*check.pair("corner", corner)), complex(*check.pair("opposite", opposite))
        half_size = complex(abs(a.real - b.real), abs(a.imag - b.imag)) / 2
        return self._queries.find_overlaps((a + b) / 2, half_size, 0.0, only)

    def probe(self, **only: Unpack[QueryOptions]) -> tuple[int, Filter]:
        """For kernels (see `crepe.kit`): return the world's address, and a filter for one call."""
        return self._world.address, self._queries.prepare_filter(only)

    def collider_of(self, part: int) -> Collider:
        """For kernels: return the collider of the shape index `part`, which one has just found."""
        fixture = self._world.shapes.fixtures[part]
        collider: Collider = fixture and fixture.component
        return collider

    # Snapshots

    def create_snapshot(self) -> Snapshot:
        """Return the state of the whole game: physics, scripts, timers, input and random numbers.

        Raises SnapshotError, which names it, for state that cannot be captured, such as a
        generator. Raises RuntimeError inside `on_enable`, `on_destroy` or another lifecycle hook.
        """
        return self._snapshots.create_snapshot()

    def restore_snapshot(self, snapshot: Snapshot, *, keep_input: bool = False) -> None:
        """Return the game to the state of `snapshot`, in place, with no hook or event.

        From a script or a handler, that happens once the step or frame has ended. With
        `keep_input`, the controls that are held now stay held. Raises ValueError for a snapshot of
        another scene.
        """
        check.instance("snapshot", snapshot, Snapshot)
        self._snapshots.restore_snapshot(snapshot, check.flag("keep_input", keep_input))

    def begin_lookahead(self, *, scripts: bool = True) -> AbstractContextManager[None]:
        """Return a context manager that undoes all that happens in it, and lets no sound escape.

        Saves stay in memory. The scene can be stepped in it, even by a script. With `scripts=False`
        the game's existing hooks, handlers, timers and systems do not run. Otherwise it raises what
        `create_snapshot` raises for state that cannot be captured.
        """
        return self._snapshots.begin_lookahead(check.flag("scripts", scripts))

    @property
    def in_lookahead(self) -> bool:
        """True inside `begin_lookahead`. A script tests it so as not to look ahead recursively."""
        return self._context.is_in_lookahead

    # Consistency

    def state_hash(self) -> str:
        """Return a digest of the state. The same script, seed and input produce the same one."""
        return compute_state_hash(self._context)

    def _repair_state(self) -> None:
        """Called by the guard, after an exception that came between any two statements."""
        context = self._context
        self._snapshots.finish_interrupted_restore()
        nodes = recovery.repair_hierarchy(context)
        repair_world(self._world, nodes)
        recovery.repair_transforms(context)
        recovery.repair_activation(context, nodes)
        components = [component for node in nodes for component in node.get_components()]
        self._render_list.rebuild_rows([item for item in components if isinstance(item, Drawable)])
        recovery.release_unused_rows(context)


def get_game_loop(scene: Scene) -> GameLoop:
    loop: GameLoop = get_context(scene).services[GameLoop]
    return loop


def get_snapshot_manager(scene: Scene) -> SnapshotManager:
    manager: SnapshotManager = get_context(scene).services[SnapshotManager]
    return manager


def get_scene_options(scene: Scene) -> dict[str, Any]:
    """Return the arguments with which `scene` was created."""
    return scene._options  # noqa: SLF001 - replays store them; games have no use for them
