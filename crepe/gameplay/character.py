"""A character controller on a dynamic body, which pushes other bodies and is pushed by them."""

import math
from typing import NamedTuple, cast

from crepe import check
from crepe.core.attributes import reject_keywords
from crepe.core.component import Component
from crepe.core.component_state import ComponentState, get_component_state
from crepe.core.game_object import GameObject
from crepe.core.saved_fields import SavedField
from crepe.core.schedule import Stage
from crepe.core.setting import Setting, get_setting_names
from crepe.core.system import System
from crepe.materials import Material
from crepe.physics.body import BodyType
from crepe.physics.character_probe import (
    Support,
    find_step_offset,
    find_support,
    get_side_mask,
    release_platforms,
)
from crepe.physics.colliders import BoxCollider, CircleCollider, Collider
from crepe.physics.query_types import Hit
from crepe.physics.rigidbody import Rigidbody
from crepe.physics.world import get_world
from crepe.vec import Vec2

_SNAP_PENETRATION = 0.002  # metres: the penetration after a ground snap, which keeps the contact
_SNAP_MARGIN = 0.01  # metres beyond `step_height`
_DROP_DEPTH = 0.045  # metres: more than the penetration at which a one-way shape is solid
_DROP_SPEED = 3.0  # m/s
_TAKEOFF_SPEED = 1.0  # m/s along the normal: a faster body has left the ground
_MIN_NORMAL_Y = 0.01  # a vertical wall is not walkable at any `max_slope`
_SWING_WEIGHT_FRACTION = 0.02  # a rope within 85° of the vertical supports more of the weight
_HOVER_WEIGHT_FRACTION = 0.9
_MAX_HOVER_SPEED = 0.2  # m/s
_FRICTIONLESS_MATERIAL = Material(name="character", friction=0, strength=0.35)
_ZERO = Vec2(0.0, 0.0)


def _clamp(value: float, bound: float, other_bound: float) -> float:
    """Return `value` clamped between two bounds, which may be in either order."""
    _, median, _ = sorted((bound, value, other_bound))
    return median


def _get_tangent(ground: Hit) -> Vec2:
    """Return the unit vector along the surface whose X is positive."""
    return Vec2(ground.normal.y, -ground.normal.x)


def _check_slope_angle(name: str, value: object) -> float:
    return check.number(f"{name}, in radians,", value, 0, math.pi / 2)


def _check_ground(name: str, value: object) -> Hit:
    validators = check.of_type(GameObject), check.vector, check.vector, check.number
    return Hit(*check.tuple_of(*validators, check.of_type(Collider))(name, value))


class SteeringInput(NamedTuple):
    velocity: Vec2
    """The target velocity, relative to the ground."""
    acceleration: float


class CharacterState(ComponentState["CharacterController"]):
    """The engine's side of a CharacterController: its input, ground detection and movement."""

    # The constructor of CharacterController sets these four.
    is_top_down: bool
    body: Rigidbody
    collider: Collider
    half_size: Vec2

    def __init__(self) -> None:
        super().__init__()
        self.move_input = _ZERO
        self.steering_input: SteeringInput | None = None
        """Overrides `move_input` for one step."""
        self.ground: Hit | None = None
        self._ground_velocity = _ZERO
        """Of the last ground, including its surface velocity. It persists in the air."""
        self._expected_velocity = _ZERO
        """The velocity after the last step, had no contact or joint acted on the body."""
        self._expected_x = 0.0
        """Likewise the X position. It is only updated in the air."""
        self._deferred_change = _ZERO
        """The velocity change that this step applies as a force, if `_has_deferred_change`."""
        self._has_deferred_change = False
        self._air_time = math.inf
        """Seconds since it was grounded. It is infinite after a jump or a drop."""
        self._jump_request_age = math.inf
        self._is_jumping = False

    @property
    def can_move(self) -> bool:
        """A game may freeze the character by making its body static."""
        return self.is_active and self.body.active and self.body.type is not BodyType.STATIC

    @property
    def _min_normal_y(self) -> float:
        """The minimum Y of the normal of a walkable surface."""
        return max(math.cos(self.component.max_slope) - 1e-9, _MIN_NORMAL_Y)

    def request_jump(self) -> None:
        self._jump_request_age = 0.0

    def cut_jump(self) -> None:
        velocity = self.body.velocity
        if self._is_jumping and velocity.y > 0:
            self.body.velocity = velocity.x, velocity.y / 2
            self._is_jumping = False

    def drop_through_platforms(self) -> None:
        ground = self.ground
        if not (self.can_move and ground and ground.collider.one_way and ground.object.alive):
            return
        depth = _DROP_DEPTH / ground.normal.y
        if release_platforms(self.collider, depth):
            self.owner.position -= (0, depth)
            velocity_y = min(self._ground_velocity.y, 0.0) - _DROP_SPEED
            self.body.velocity = self.body.velocity.x, velocity_y
            self.ground = None
            self._air_time = math.inf

    def set_steering_input(self, velocity: Vec2, max_speed: float, acceleration: float) -> None:
        """Override `move_input`, for one step, with a `velocity` in the world's frame."""
        if velocity != _ZERO:
            velocity = (velocity - (self._ground_velocity.x, 0.0)).limited(max_speed)
        self.steering_input = SteeringInput(velocity, acceleration)

    def update_motion(self, dt: float) -> None:
        """Set the body's velocity and force for the coming step."""
        controller = self.component
        body = self.body
        self._deferred_change = _ZERO
        self._has_deferred_change = False
        velocity = body.velocity
        gravity = self.node.context.scene.gravity * body.gravity_scale
        if self.steering_input:
            target_velocity, acceleration = self.steering_input
        else:
            target_velocity = self.move_input * controller.speed
            acceleration = controller.acceleration
        if self.is_top_down:
            change = (target_velocity - velocity).limited(acceleration * dt)
            velocity += self._defer_if_obstructed(change)
        else:
            target_speed = target_velocity.x
            velocity = self._move_in_side_view(velocity, target_speed, acceleration, gravity, dt)
        body.velocity = velocity
        if self._has_deferred_change:
            body.apply_force(self._deferred_change * (body.mass / dt))
        self._expected_velocity = velocity + self._deferred_change + gravity * dt

    def _defer_change(self, change: Vec2) -> None:
        self._deferred_change += change
        self._has_deferred_change = True

    def _defer_if_obstructed(self, change: Vec2) -> Vec2:
        """Return the part of the velocity `change` to apply directly: all of it, or zero.

        If an obstacle resisted in the last step, `change` is applied as a force instead, because
        a velocity would move the body into the obstacle before the solver runs.
        """
        if (self._expected_velocity - self.body.velocity).dot(change) > 0.05 * change.dot(change):
            self._defer_change(change)
            return _ZERO
        return change

    def _move_in_side_view(
        self, velocity: Vec2, target_speed: float, acceleration: float, gravity: Vec2, dt: float
    ) -> Vec2:
        """Return the velocity for this step. `target_speed` is signed, and positive along +X."""
        controller = self.component
        direction = (target_speed > 0) - (target_speed < 0)
        snap_distance = self._get_snap_distance(velocity, dt)
        support = find_support(
            self.collider, self.half_size, snap_distance, self._min_normal_y, direction
        )
        is_jump_requested = self._jump_request_age <= controller.jump_buffer
        if (ground := support.ground) and self._can_stand(ground, support, velocity, dt):
            is_blocked = support.obstacle_sides & get_side_mask(direction) != 0
            was_grounded = self.ground is not None
            if (
                was_grounded
                and direction
                and self._climb_step(direction, is_blocked, acceleration, dt)
            ):
                ground = ground._replace(distance=0.0)
                support = support._replace(obstacle_sides=0)
                velocity = self._expected_velocity if is_blocked else velocity
            velocity = self._move_on_ground(
                ground, support, velocity, target_speed, acceleration, dt
            )
        else:
            self.ground = None
            self._air_time += dt
            change = self._get_air_control(velocity, target_speed, acceleration, gravity, dt)
            # Air control towards a steep slope would drive the body up it, or into its seams.
            if not support.steep_sides & (get_side_mask(direction) | get_side_mask(change)):
                velocity += self._defer_if_obstructed(Vec2(change, 0.0))
            if is_jump_requested and self._is_hovering(gravity, dt):
                self._air_time = 0.0
        if is_jump_requested and self._air_time <= controller.coyote_time:
            velocity = self._start_jump(velocity, gravity, dt)
        self._jump_request_age += dt
        if not self.ground:
            self._expected_x = self.owner.position.x + velocity.x * dt
        elif tangent_gravity := gravity.cross(self.ground.normal):
            # The box has no friction, so a force cancels gravity along the slope.
            self._defer_change(-(_get_tangent(self.ground) * (tangent_gravity * dt)))
        return velocity

    def _get_snap_distance(self, velocity: Vec2, dt: float) -> float:
        """Return the maximum distance below the box at which ground is detected."""
        if not self.ground:
            return 0.0
        controller = self.component
        # Over a crest, the gap grows by the ascent before it and the descent after it.
        crest_gap = 2 * abs(velocity.x) * dt * math.tan(min(controller.max_slope, math.pi / 3))
        return max(controller.step_height + _SNAP_MARGIN, crest_gap)

    def _start_jump(self, velocity: Vec2, gravity: Vec2, dt: float) -> Vec2:
        """Consume the jump request, and return the takeoff velocity."""
        down_gravity = max(-gravity.y, 0.0)
        # The second term compensates for the integrator, which updates the position first.
        jump_speed = (
            math.sqrt(2 * down_gravity * self.component.jump_height) - down_gravity * dt / 2
        )
        self._jump_request_age = self._air_time = math.inf
        self.ground = None
        self._is_jumping = True
        return Vec2(velocity.x, jump_speed + max(self._ground_velocity.y, 0.0))

    def _is_supported(self, weight_fraction: float, gravity: Vec2, dt: float) -> bool:
        """Whether external forces carried over `weight_fraction` of the weight in the last step."""
        lift_speed = self.body.velocity.y - self._expected_velocity.y
        return lift_speed > -weight_fraction * gravity.y * dt > 0

    def _get_air_control(
        self, velocity: Vec2, target_speed: float, acceleration: float, gravity: Vec2, dt: float
    ) -> float:
        """Return the change in X velocity. A body that hangs from a joint is never decelerated."""
        air_acceleration = self.component.air_acceleration
        if self.steering_input:
            air_acceleration = min(air_acceleration, acceleration)
        max_change = air_acceleration * dt
        velocity_error = target_speed + self._ground_velocity.x - velocity.x
        change = _clamp(velocity_error, -max_change, max_change)
        is_braking = change * target_speed <= 0
        has_joint = self.node in get_world(self.node.context).joints.joints_by_node
        if is_braking and has_joint and self._is_supported(_SWING_WEIGHT_FRACTION, gravity, dt):
            return 0.0
        return change

    def _is_hovering(self, gravity: Vec2, dt: float) -> bool:
        """Whether it rests within `step_height` above the ground, as on particles of a Liquid."""
        is_at_rest = abs(self.body.velocity.y) < _MAX_HOVER_SPEED
        if not (is_at_rest and self._is_supported(_HOVER_WEIGHT_FRACTION, gravity, dt)):
            return False
        support = find_support(
            self.collider, self.half_size, self.component.step_height, self._min_normal_y, 0
        )
        return support.ground is not None

    def _can_stand(self, ground: Hit, support: Support, velocity: Vec2, dt: float) -> bool:
        """False while a jump or an impulse lifts the body, and in the step before an impact."""
        if self.ground:
            # At a crest it moves along the previous surface; at the base of a ramp, along the next.
            relative_velocity = velocity - self._ground_velocity
            normal_speed = min(
                relative_velocity.dot(self.ground.normal), relative_velocity.dot(ground.normal)
            )
            # A wall stops the motion along X, and leaves the Y velocity of the ascent.
            is_lifted = velocity.y - self._expected_velocity.y > _TAKEOFF_SPEED
            is_stopped = support.obstacle_sides != 0 and not is_lifted
            return normal_speed <= _TAKEOFF_SPEED or support.is_deflected or is_stopped
        normal_speed = (velocity - support.velocity).dot(ground.normal)
        if 0 < ground.distance * ground.normal.y < -normal_speed * dt:
            return False  # the solver handles the impact, with its impulse and its event
        return normal_speed <= (0.1 * _TAKEOFF_SPEED if self._is_jumping else _TAKEOFF_SPEED)

    def _climb_step(self, direction: int, is_blocked: bool, acceleration: float, dt: float) -> bool:
        """Move onto a step that the body would hit within `dt`. Return whether there is one."""
        speed = abs(self.body.velocity.x - self._ground_velocity.x) + acceleration * dt
        offset = find_step_offset(
            self.collider,
            self.half_size,
            direction,
            speed * dt,
            self.component.step_height,
            self._min_normal_y,
            is_blocked,
        )
        if offset:
            self.owner.position += offset
        return offset is not None

    def _move_on_ground(
        self,
        ground: Hit,
        support: Support,
        velocity: Vec2,
        target_speed: float,
        acceleration: float,
        dt: float,
    ) -> Vec2:
        """Snap the body to `ground`, and return its velocity, which follows that surface."""
        tangent = _get_tangent(ground)
        if self.ground:
            deflection = slide = 0.0
            speed = (velocity - self._ground_velocity).dot(tangent)
        else:
            deflection, slide = self._measure_landing_slide(ground, support, velocity, dt)
            speed = velocity.x - deflection - support.velocity.x
        # After an impact on a slope, the solver would remove the penetration along the normal.
        if abs(deflection) > 1e-3 or ground.distance > 0:
            snap_offset = 0, ground.distance + _SNAP_PENETRATION
            self.owner.position -= tangent * (slide / tangent.x) + snap_offset
        change = _clamp(target_speed - speed, -acceleration * dt, acceleration * dt)
        if support.steep_sides & support.obstacle_sides & get_side_mask(speed + change):
            speed = 0.0  # the solver would deflect it up the slope
        elif change * target_speed > 0:
            speed += self._defer_if_obstructed(tangent * change).dot(tangent)
        else:
            speed += change
        self.ground = Hit(ground.object, ground.point, ground.normal, 0.0, ground.collider)
        self._ground_velocity = support.velocity
        self._air_time = 0.0
        self._is_jumping = False
        return support.velocity + tangent * speed

    def _measure_landing_slide(
        self, ground: Hit, support: Support, velocity: Vec2, dt: float
    ) -> tuple[float, float]:
        """Return the X velocity and translation that the frictionless impact added, downhill."""
        impact_speed = max((support.velocity - self._expected_velocity).dot(ground.normal), 0.0)
        deflection = _clamp(
            velocity.x - self._expected_velocity.x, 0.0, impact_speed * ground.normal.x
        )
        return deflection, _clamp(self.owner.position.x - self._expected_x, 0.0, deflection * dt)


class CharacterController(Component):
    """Walks, jumps and climbs slopes and steps, on a dynamic Rigidbody that it adds. Up is +Y.

    It also adds a collider on the collision layer `layer`: an upright box of `width` by `height`
    metres or, if `top_down`, a circle of diameter `width`, which gravity does not affect. `mass`
    is in kilograms. Each keyword in `settings` is the attribute of that name, and an unknown one
    raises TypeError.
    """

    unique = True
    excludes = (Rigidbody,)
    speed = Setting(check.non_negative, 6.0)
    """The maximum walking speed, in m/s, relative to the ground."""
    jump_height = Setting(check.non_negative, 1.5)
    """The height of a full jump, in metres, at any gravity."""
    acceleration = Setting(check.positive, 60.0)
    """The acceleration on the ground, in m/s². Times the mass, it is the maximum pushing force."""
    air_acceleration = Setting(check.non_negative, 30.0)
    """Air control: the horizontal acceleration while it is not grounded, in m/s²."""
    step_height = Setting(check.non_negative, 0.35)
    """The height of the highest step that it climbs without a jump, in metres."""
    max_slope = Setting(_check_slope_angle, math.radians(50))
    """The angle of the steepest walkable slope, in radians, from 0 to π/2."""
    coyote_time = Setting(check.non_negative, 0.1)
    """Seconds after walking off an edge during which a jump is still allowed."""
    jump_buffer = Setting(check.non_negative, 0.12)
    """Seconds for which a jump request is buffered before landing."""

    _state_type = CharacterState
    _engine_state: CharacterState

    saved_fields = (
        SavedField("top_down", check.flag, "_engine_state.is_top_down"),
        SavedField("body", check.of_type(Rigidbody), "_engine_state.body"),
        SavedField("collider", check.of_type(Collider), "_engine_state.collider"),
        SavedField("half_size", check.vector, "_engine_state.half_size"),
        SavedField("move_input", check.vector, "_engine_state.move_input"),
        SavedField("ground", check.optional(_check_ground), "_engine_state.ground"),
        SavedField("ground_velocity", check.vector, "_engine_state._ground_velocity"),
        SavedField("expected_velocity", check.vector, "_engine_state._expected_velocity"),
        SavedField("expected_x", check.number, "_engine_state._expected_x"),
        SavedField("air_time", check.limit, "_engine_state._air_time"),
        SavedField("jump_request_age", check.limit, "_engine_state._jump_request_age"),
        SavedField("is_jumping", check.flag, "_engine_state._is_jumping"),
    )

    def __init__(
        self,
        width: float = 0.6,
        height: float = 1.6,
        *,
        mass: float = 70.0,
        top_down: bool = False,
        layer: str = "default",
        **settings: float,
    ) -> None:
        state = self._engine_state
        state.is_top_down = check.flag("top_down", top_down)
        state.body = Rigidbody(
            mass, gravity_scale=float(not top_down), lock_rotation=True, can_sleep=False
        )
        box = BoxCollider(width, height, material=_FRICTIONLESS_MATERIAL, layer=layer)
        state.half_size = Vec2(box.width, box.height) / 2
        if top_down:
            state.collider = CircleCollider(width / 2, material=_FRICTIONLESS_MATERIAL, layer=layer)
        else:
            state.collider = box
        for name, value in settings.items():
            if name not in (setting_names := get_setting_names(CharacterController)):
                reject_keywords(type(self), [name], setting_names)
            setattr(self, name, value)

    @property
    def ground(self) -> Hit | None:
        """The Hit on the supporting surface, or None in the air.

        If it is wedged between steep surfaces, this is one of them, with a `normal` of +Y.
        """
        return self._engine_state.ground

    @property
    def grounded(self) -> bool:
        """Whether it has a `ground`. It is always False for a top-down character."""
        return self._engine_state.ground is not None

    def move(self, x: float, y: float = 0.0) -> None:
        """Set the movement input, in the world's frame. It persists until the next call.

        The vector (`x`, `y`) is clamped to a length of 1, which is full `speed`. `y` is ignored
        unless the character is top-down.
        """
        state = self._engine_state
        move_input = Vec2(check.number("x", x), check.number("y", y) * state.is_top_down)
        state.move_input = move_input.limited(1)

    def jump(self) -> None:
        """Jump in the next step, or on landing within `jump_buffer` seconds."""
        self._engine_state.request_jump()

    def cut_jump(self) -> None:
        """Variable jump height: halve the upward speed of a jump. Call it on the key's release."""
        self._engine_state.cut_jump()

    def drop(self) -> None:
        """Fall through the one-way platforms that it stands on, and land on the next one below."""
        self._engine_state.drop_through_platforms()

    def on_enable(self) -> None:
        self.scene.system(CharacterSystem)
        state = self._engine_state
        components = state.body, state.collider
        state.node.attach_components(
            tuple(component for component in components if not component.attached)
        )


def get_character_state(controller: CharacterController) -> CharacterState:
    return cast(CharacterState, get_component_state(controller))


class CharacterSystem(System):
    stage = Stage.FORCES

    def run(self, dt: float) -> None:
        for character in map(get_character_state, self.scene.components(CharacterController)):
            if character.can_move:
                character.update_motion(dt)
            character.steering_input = None
