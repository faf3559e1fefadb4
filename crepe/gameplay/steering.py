"""Steering behaviours: seek, flee, arrive and path following. One kernel runs all the agents."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from crepe import check
from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.context import get_context
from crepe.core.game_object import GameObject
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting
from crepe.core.system import System
from crepe.gameplay.character import CharacterController, CharacterState, get_character_state
from crepe.gameplay.kernels.layout import (
    AGENT,
    ARRIVE,
    FLEE,
    FOLLOW_PATH,
    IDLE,
    SEEK,
    SIDE_VIEW_DRIVE,
    TOP_DOWN_DRIVE,
)
from crepe.physics.rigidbody import Rigidbody
from crepe.physics.world import get_world
from crepe.scene import Scene
from crepe.table import Table, create_field_reader, create_field_writer
from crepe.vec import Floats, PointsLike, Vec2, VecLike, from_complex
lazy from crepe.gameplay.kernels import steering

_BEHAVIOR_FIELDS = (
    "behavior",
    "target",
    "target_row",
    "target_serial",
    "path_address",
    "waypoint_count",
    "waypoint_index",
    "is_looping",
    "is_horizontal",
    "has_arrived",
    "is_arrival_pending",
    "radius",
)
_read_behavior = create_field_reader(AGENT, *_BEHAVIOR_FIELDS)
_write_behavior = create_field_writer(AGENT, *_BEHAVIOR_FIELDS)
_write_settings = create_field_writer(AGENT, "max_speed", "acceleration", "transform_row")
_EMPTY_PATH = np.zeros((0, 2))
_BEHAVIOR_NAMES = ("idle", "seek", "flee", "arrive", "follow")
"""In the order of the values of `AGENT.behavior`."""
_check_saved_behavior = check.tuple_of(
    check.text,  # the behaviour's name
    check.optional(check.of_type(GameObject)),  # the object that it tracks
    check.limit,  # the radius
    check.points,  # the path
    check.flag,  # whether it loops
    check.vector,  # the current target point
    check.whole,  # the index of the current waypoint
    check.flag,  # whether it has arrived
)


@dataclass(frozen=True, slots=True)
class Arrived:
    """The event for an object that has arrived at the target of `arrive`, or the end of its path.

    It is emitted once for each call, when the distance first falls below 2 cm.
    """

    object: GameObject
    """The owner of the Steering component."""


class SteeringState(ComponentState["Steering"]):
    """The engine's side of a Steering component: its behaviour, and its row of AGENT."""

    is_horizontal: bool
    _system: AgentSystem
    """Set by `allocate_row`."""

    def __init__(self) -> None:
        super().__init__()
        self.row = 0
        """Its row of AGENT while it is active, or else 0."""
        self.is_idle = True
        self._path: Floats = _EMPTY_PATH
        """Keeps the array at `path_address` alive."""
        self._target_object: GameObject | None = None
        self._behavior_values: tuple[Any, ...] = ()
        """The values of `_BEHAVIOR_FIELDS`. While it has a row, the row is more recent."""

    def set_behavior(
        self,
        behavior: int,
        target: VecLike | GameObject = (0, 0),
        radius: float = 0.0,
        path: Floats = _EMPTY_PATH,
        is_looping: bool = False,
    ) -> None:
        """Validate `target`, and start `behavior` from its beginning."""
        self.require_alive()
        target_x = target_y = 0.0
        target_row = target_serial = 0
        if isinstance(target, GameObject):
            (self.owner if self.is_attached else target).scene.check_object("target", target)
            target_row, target_serial = target.row, target.serial
        else:
            target_x, target_y = check.vector("target", target)
        self.is_idle = behavior == IDLE
        self._path = path
        self._target_object = target if isinstance(target, GameObject) else None
        self._behavior_values = (
            behavior,
            target_x,
            target_y,
            target_row,
            target_serial,
            0,  # path_address, which `_write_behavior_row` sets
            len(path),
            0,  # waypoint_index
            is_looping,
            self.is_horizontal,
            False,  # has_arrived
            False,  # is_arrival_pending
            radius,
        )
        if self.row:
            self._write_behavior_row()

    @property
    def saved_behavior(self) -> tuple[Any, ...]:
        """The arguments of `set_behavior`, and then the progress: see `_check_saved_behavior`."""
        values = (
            _read_behavior(self._system.table.bytes, self.row)
            if self.row
            else self._behavior_values
        )
        behavior, x, y, *_, waypoint_index, is_looping, _, has_arrived, _, radius = values
        name = _BEHAVIOR_NAMES[behavior]
        progress = Vec2(x, y), waypoint_index, has_arrived
        return name, self._target_object, radius, self._path, is_looping, *progress

    @saved_behavior.setter
    def saved_behavior(self, saved: tuple[Any, ...]) -> None:
        name, target, radius, path, is_looping, point, waypoint_index, has_arrived = saved
        behavior = _BEHAVIOR_NAMES.index(check.choice("behavior", name, _BEHAVIOR_NAMES))
        check.whole("the length of path", len(path), int(behavior == FOLLOW_PATH))
        check.whole("the waypoint's index", waypoint_index, 0, max(len(path) - 1, 0))
        is_tracking = target is not None and target.alive
        self.set_behavior(behavior, target if is_tracking else point, radius, path, is_looping)
        values = list(self._behavior_values)
        values[1:3], values[7], values[10] = point, waypoint_index, has_arrived
        self._behavior_values = tuple(values)
        self._target_object = target

    def _write_behavior_row(self) -> None:
        table = self._system.table
        _write_behavior(table.bytes, self.row, *self._behavior_values)
        if len(self._path):  # a copy of the component has its own array, at another address
            table.rows["path_address"][self.row] = self._path.ctypes.data

    def allocate_row(self, system: AgentSystem) -> None:
        self._system = system
        self.row = system.table.allocate_row()
        system.agents_by_row[self.row] = self
        self._write_behavior_row()

    def write_settings(self, max_speed: float, acceleration: float) -> None:
        _write_settings(self._system.table.bytes, self.row, max_speed, acceleration, self.owner.row)

    def discard_state(self) -> None:
        super().discard_state()
        self.row = 0
        vars(self).pop("_system", None)

    def free_row(self) -> None:
        """Save the behaviour's progress, so that it resumes when the component is enabled."""
        system = self._system
        self._behavior_values = _read_behavior(system.table.bytes, self.row)
        system.table.free_row(self.row)
        del system.agents_by_row[self.row]
        self.row = 0
        del self._system  # or a copy of the removed component would refer to the scene


class Steering(Component):
    """Steering behaviours for its object's Rigidbody. If there is none, it adds one.

    `speed` and `acceleration` are the attributes of those names. With `walks`, it steers along X
    only and gravity controls Y; otherwise a Rigidbody that it adds has no gravity. A behaviour
    stays active until the next is set. A target is a point in the world's frame, or an object,
    which is tracked until it is destroyed. If the owner has a CharacterController, the behaviour
    drives that, and overrides its `move`, `speed` and `acceleration`.
    """

    unique = True
    speed = Setting(check.non_negative, 4.0)
    """The maximum speed, in m/s."""
    acceleration = Setting(check.positive, 12.0)
    """The maximum acceleration and deceleration, in m/s²."""

    _state_type = SteeringState
    _engine_state: SteeringState

    saved_fields = (
        SavedField("walks", check.flag, "_engine_state.is_horizontal"),
        SavedField("behavior", _check_saved_behavior, "_engine_state.saved_behavior"),
    )

    def __init__(
        self, speed: float = 4.0, acceleration: float = 12.0, *, walks: bool = False
    ) -> None:
        self._engine_state.is_horizontal = check.flag("walks", walks)
        self.speed = speed
        self.acceleration = acceleration
        self.stop()

    def seek(self, target: VecLike | GameObject) -> None:
        """Move towards `target` at full speed. It does not decelerate, so it overshoots."""
        self._engine_state.set_behavior(SEEK, target)

    def arrive(self, target: VecLike | GameObject) -> None:
        """Move towards `target`, decelerate to stop on it, and emit `Arrived`."""
        self._engine_state.set_behavior(ARRIVE, target)

    def flee(self, threat: VecLike | GameObject, within: float = math.inf) -> None:
        """Move away from the point or object `threat` while it is closer than `within` metres."""
        self._engine_state.set_behavior(FLEE, threat, check.limit("within", within))

    def follow(self, path: PointsLike, *, loop: bool = False, within: float = 0.5) -> None:
        """Path following: move through the waypoints of `path`, in the world's frame, in order.

        It advances to the next waypoint when it is closer than `within` metres. It arrives at the
        last or, with `loop`, continues from the first. Raises ValueError if `path` is empty.
        """
        waypoints = check.points("path", path)
        check.whole("the length of path", len(waypoints), 1)
        self._engine_state.set_behavior(
            FOLLOW_PATH,
            radius=check.positive("within", within),
            path=waypoints,
            is_looping=check.flag("loop", loop),
        )

    def stop(self) -> None:
        """End the behaviour, and decelerate to rest. To coast instead, disable this component."""
        self._engine_state.set_behavior(IDLE)

    def on_enable(self) -> None:
        state = self._engine_state
        # A component that excludes Rigidbody, as CharacterController does, adds one itself.
        if not any(
            isinstance(component, Rigidbody) or Rigidbody in component.excludes
            for component in self.owner.components
        ):
            self.owner.add(Rigidbody(gravity_scale=float(state.is_horizontal), lock_rotation=True))
        state.allocate_row(self.scene.system(AgentSystem))
        self.on_change()

    def on_change(self) -> None:
        self._engine_state.write_settings(self.speed, self.acceleration)

    def on_disable(self) -> None:
        self._engine_state.free_row()


class AgentSystem(System):
    """Its name orders it before `CharacterSystem`, which applies the velocities computed here."""

    stage = Stage.FORCES

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.table = Table(AGENT)
        self.agents_by_row: dict[int, SteeringState] = {}

    def _find_steered_characters(self) -> list[tuple[CharacterState, SteeringState]]:
        steered_characters = []
        for controller in self.scene.components(CharacterController):
            if controller.active and (component := controller.owner.get(Steering)):
                agent = cast(SteeringState, get_component_state(component))
                if agent.row:
                    steered_characters.append((get_character_state(controller), agent))
        return steered_characters

    def run(self, dt: float) -> None:
        world = get_world(get_context(self.scene))
        world.flush_changes()
        steered_characters = self._find_steered_characters()
        rows = self.table.rows
        for character, agent in steered_characters:
            rows["drive"][agent.row] = TOP_DOWN_DRIVE if character.is_top_down else SIDE_VIEW_DRIVE
        arrival_count = steering.steer_agents(world.address, self.table.address, self.table.count)
        for character, agent in steered_characters:
            if not agent.is_idle:
                velocity = from_complex(rows["desired_velocity"].item(agent.row))
                component = agent.component
                character.set_steering_input(velocity, component.speed, component.acceleration)
        if arrival_count:
            for row in np.flatnonzero(rows["is_arrival_pending"]).tolist():
                self.scene.emit(Arrived(self.agents_by_row[row].owner))
