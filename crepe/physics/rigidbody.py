"""The component that makes an object move under physics."""

import math
from operator import attrgetter
from typing import TYPE_CHECKING, TypedDict, Unpack

from crepe import check
from crepe.core.attributes import UnsupportedAttribute, reject_keywords
from crepe.core.component import Component
from crepe.core.game_object import GameObject, check_node
from crepe.core.guard import exclusive
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting
from crepe.physics.body import Body, BodyType, RigidbodyState
from crepe.physics.world import get_world
from crepe.vec import Vec2, VecLike
lazy from crepe.physics.kernels import contact_callbacks

if TYPE_CHECKING:
    import pymunk

_ZERO = Vec2(0.0, 0.0)
_check_elevation = check.optional(check.non_negative)


class RigidbodyOptions(TypedDict, total=False):
    """The further keywords of Rigidbody. Each is one of its attributes."""

    spin: float
    angular_damping: float
    max_speed: float
    max_spin: float
    lock_rotation: bool
    lock_x: bool
    lock_y: bool
    can_sleep: bool
    bullet: bool
    buoyancy: float
    elevation: float | None
    vertical_speed: float


class Rigidbody(Component):
    """Moves its object, with the colliders of that object and of its descendants.

    Velocities, forces and points are in the world's frame. Each parameter, and each keyword in
    `settings`, is the attribute of that name.
    """

    unique = True
    gravity_scale = Setting(check.number, 1.0)
    """Multiplies the scene's gravity."""
    damping = Setting(check.non_negative, 0.0)
    """Linear damping, in 1/s: the speed decays as exp(-damping * t)."""
    drag = Setting(check.non_negative, 0.0)
    """Quadratic drag, in 1/m: a = -drag * |v - wind| * (v - wind). A baseball has 0.006."""
    angular_damping = Setting(check.non_negative, 0.0)
    """The decay rate of `spin`, in 1/s. A rolling ball needs some to come to rest."""
    max_speed = Setting(check.limit, math.inf)
    """The limit of its speed, in m/s."""
    max_spin = Setting(check.limit, math.inf)
    """The limit of its angular speed, in rad/s."""
    lock_rotation = Setting(check.flag, False)
    """Fixed rotation: contacts and forces do not rotate it."""
    lock_x = Setting(check.flag, False)
    """Prevents motion along X."""
    lock_y = Setting(check.flag, False)
    """Prevents motion along Y."""
    can_sleep = Setting(check.flag, True)
    """Whether it may fall asleep. See `sleeping`."""
    bullet = Setting(check.flag, False)
    """Continuous collision detection against dynamic bodies, at any speed.

    A circle then moves exactly as predicted.
    """
    buoyancy = Setting(check.non_negative, 1.0)
    """Multiplies the Water or Liquid that its shapes displace. Raise it for a hollow hull."""
    position = UnsupportedAttribute("the object's position")
    angle = rotation = UnsupportedAttribute("the object's angle")
    angular_velocity = UnsupportedAttribute("spin")

    _state_type = RigidbodyState
    _engine_state: RigidbodyState

    saved_fields = (
        SavedField(
            "type", check.of_type(BodyType), "_engine_state.body_type", default=BodyType.DYNAMIC
        ),
        SavedField("mass", check.optional(check.positive), "_engine_state.mass", default=None),
        SavedField(
            "velocity",
            check.vector,
            "_engine_state.velocity",
            default=_ZERO,
            read=lambda self: self._engine_state.get_velocity(),
        ),
        SavedField(
            "spin",
            check.number,
            "_engine_state.angular_velocity",
            default=0.0,
            read=lambda self: self._engine_state.get_angular_velocity(),
        ),
        SavedField(
            "elevation",
            check.optional(check.number),
            "_engine_state.elevation",
            default=None,
            read=lambda self: self._engine_state.get_elevation(),
        ),
        SavedField(
            "vertical_speed",
            check.number,
            "_engine_state.vertical_speed",
            default=0.0,
            read=lambda self: self._engine_state.get_vertical_speed(),
        ),
    )

    def __init__(
        self,
        mass: float | None = None,
        velocity: VecLike = _ZERO,
        gravity_scale: float = 1.0,
        damping: float = 0.0,
        drag: float = 0.0,
        type: BodyType = BodyType.DYNAMIC,
        **settings: Unpack[RigidbodyOptions],
    ) -> None:
        if type is not BodyType.DYNAMIC:
            self._engine_state.body_type = check.instance("type", type, BodyType)
        if mass is not None:
            self.mass = mass
        if velocity is not _ZERO:
            self.velocity = velocity
        if (gravity_scale, damping, drag) != (1.0, 0.0, 0.0):  # or a subclass's defaults stay
            self.gravity_scale = gravity_scale
            self.damping = damping
            self.drag = drag
        for name, value in settings.items():
            if name not in RigidbodyOptions.__optional_keys__:
                reject_keywords(self.__class__, [name], RigidbodyOptions.__optional_keys__)
            setattr(self, name, value)

    @property
    def type(self) -> BodyType:
        """Dynamic, kinematic or static. Becoming static or kinematic stops the body."""
        return self._engine_state.body_type

    @type.setter
    @exclusive
    def type(self, value: BodyType) -> None:
        state = self._engine_state
        state.require_alive()
        if check.instance("type", value, BodyType) is not state.body_type:
            if value is not BodyType.DYNAMIC:
                self.velocity = _ZERO
                self.spin = 0.0
            state.body_type = value
            if state.body is not None:
                get_world(self._engine_context).recreate_body(state)

    @property
    def mass(self) -> float:
        """Kilograms. Set it to None to compute it from the colliders, or 1 if there are none."""
        state = self._engine_state
        self._require_readable()
        if state.mass is not None:
            return state.mass
        return state.body.get_mass_properties().mass if state.body else 1.0

    @mass.setter
    def mass(self, value: float | None) -> None:
        self._require_alive()
        self._engine_state.mass = None if value is None else check.positive("mass", value)
        self.on_change()

    @property
    def centre(self) -> Vec2:
        """The centre of mass, in the world's frame."""
        body = self._get_updated_body()
        return self.owner.position if body is None else body.get_centre_of_mass()

    @property
    def velocity(self) -> Vec2:
        """The linear velocity of the centre of mass, in m/s."""
        state = self._engine_state
        if state.body is None:
            self._require_readable()
            return state.velocity
        return state.body.get_velocity()

    @velocity.setter
    def velocity(self, value: VecLike) -> None:
        velocity = check.pair("velocity", value)
        if body := self._prepare_velocity_change("velocity", velocity, _ZERO):
            body.set_velocity(velocity)
        else:
            self._engine_state.velocity = Vec2(*velocity)

    @property
    def spin(self) -> float:
        """The angular velocity, in rad/s counter-clockwise."""
        state = self._engine_state
        if state.body is None:
            self._require_readable()
            return state.angular_velocity
        return state.body.get_angular_velocity()

    @spin.setter
    def spin(self, value: float) -> None:
        value = check.number("spin", value)
        if body := self._prepare_velocity_change("spin", value, 0.0):
            body.set_angular_velocity(value)
        else:
            self._engine_state.angular_velocity = value

    @property
    def elevation(self) -> float | None:
        """Top-down: metres above the ground, from where it falls. None means no third axis."""
        self._require_readable()
        return self._engine_state.get_elevation()

    @elevation.setter
    def elevation(self, value: float | None) -> None:
        self._set_vertical_motion(_check_elevation("elevation", value), self.vertical_speed)

    @property
    def vertical_speed(self) -> float:
        """Top-down: m/s away from the ground. It acts on a dynamic body with an `elevation`."""
        self._require_readable()
        return self._engine_state.get_vertical_speed()

    @vertical_speed.setter
    def vertical_speed(self, value: float) -> None:
        self._set_vertical_motion(self.elevation, check.number("vertical_speed", value))

    @property
    def sleeping(self) -> bool:
        """Whether it has rested for half a second, and so is not simulated until it is woken."""
        self._require_readable()
        body = self._engine_state.body
        return body is not None and body.is_sleeping

    @property
    def pymunk(self) -> pymunk.Body:
        """The pymunk body, for what crepe lacks. See docs/physics.md for the rules.

        Raises RuntimeError while it is disabled.
        """
        body = self._get_updated_body()
        if body is None:
            raise RuntimeError(f"the Rigidbody of {self.owner} is disabled, so it has no body")
        world = get_world(self._engine_context)
        world.expose_space()
        return world.wrappers.wrap_body(body)

    @property
    def touching(self) -> list[GameObject]:
        """The solid objects that it was in contact with in the last step, oldest first."""
        body = self._get_updated_body()
        if body is None or not body.row:
            return []
        world = get_world(self._engine_context)
        rows = contact_callbacks.get_contact_shape_indices(world.address, body.address)
        return sorted({world.shapes.owners[row] for row in rows}, key=attrgetter("serial"))

    def wake(self) -> None:
        """Wake it, and the bodies that it touches."""
        if body := self._get_updated_body():
            body.wake_island()

    def velocity_at(self, point: VecLike) -> Vec2:
        """Return the velocity, in m/s, of its material at `point` in the world's frame."""
        arm = check.vector("point", point) - self.centre
        return self.velocity + Vec2(-arm.y, arm.x) * self.spin

    def apply_force(self, force: VecLike, at: VecLike | None = None) -> None:
        """Apply `force`, in newtons, during the next step.

        `at` is a point in the world's frame, by default the centre of mass.
        """
        vector = check.pair("force", force)
        point = None if at is None else check.pair("at", at)
        if (body := self._get_updated_body()) and self.type is BodyType.DYNAMIC:
            body.apply_force(vector, point)

    def apply_impulse(self, impulse: VecLike, at: VecLike | None = None) -> None:
        """Change its momentum at once by `impulse`, in N·s.

        `at` is a point in the world's frame, by default the centre of mass.
        """
        vector = check.pair("impulse", impulse)
        point = None if at is None else check.pair("at", at)
        if (body := self._get_updated_body()) and self.type is BodyType.DYNAMIC:
            body.apply_impulse(vector, point)

    def apply_torque(self, torque: float) -> None:
        """Apply `torque`, in N·m counter-clockwise, during the next step."""
        torque = check.number("torque", torque)
        if (body := self._get_updated_body()) and self.type is BodyType.DYNAMIC:
            body.apply_torque(torque)

    def move_to(self, position: VecLike, angle: float | None = None) -> None:
        """Set the velocity that takes it to `position` and `angle`, in the world, in one step.

        It pushes and carries other bodies on the way. Raises ValueError unless it is kinematic.
        """
        state = self._engine_state
        position = check.vector("position", position)
        rotation = 0.0 if angle is None else check.number("angle", angle) - self.owner.angle
        if state.body_type is not BodyType.KINEMATIC:
            raise ValueError(f"move_to needs a kinematic body; {self.owner} is {self.type.name}")
        rate = self._engine_context.clock.rate
        self.velocity = (position - self.owner.position) * rate
        self.spin = math.remainder(rotation, math.tau) * rate
        if state.body is not None:
            get_world(self._engine_context).steered_bodies[state] = True
            state.body.get_record()["is_steered"] = True

    def ignore(self, other: GameObject, seconds: float = math.inf) -> None:
        """Pass through `other` and its descendants for `seconds`, and then until clear of them."""
        other_node = check_node(self._engine_context, "other", other)
        step_count = check.limit("seconds", seconds) * self._engine_context.clock.rate
        if (body := self._get_updated_body()) and body.row:
            record = body.get_record()
            record["ignored_serial"] = other_node.serial
            record["ignore_steps"] = max(step_count - 1e-6, 1.0)
            body.wake_island()

    def on_enable(self) -> None:
        node = self._engine_state.node
        world = get_world(node.context)
        may_have_fixtures = node in world.bodies_by_node or node.parent or node.children
        if not node.is_simulated:  # a collider that was enabled first has created the body
            world.add_body(node, self._engine_state)
        if may_have_fixtures:
            world.reassign_fixtures(node)

    def on_disable(self) -> None:
        node = self._engine_state.node
        world = get_world(node.context)
        world.remove_rigidbody(self._engine_state)
        if node.is_active:
            world.reassign_fixtures(node)

    def on_change(self) -> None:
        if (body := self._engine_state.body) is not None:
            get_world(self._engine_context).mark_body_dirty(body)

    def _set_vertical_motion(self, elevation: float | None, vertical_speed: float) -> None:
        state = self._engine_state
        state.require_alive()
        state.elevation = elevation
        state.vertical_speed = vertical_speed
        if state.body is not None:
            get_world(self._engine_context).sync_vertical_motion(state)

    def _require_readable(self) -> None:
        if self._engine_state.is_attached:
            self._engine_state.node.require_readable()

    def _get_updated_body(self) -> Body | None:
        """Return the body with its mass up to date, or None while disabled."""
        state = self._engine_state
        world = get_world(self._engine_context)
        state.node.require_alive()
        if state.body is not None and world.is_dirty:
            world.flush_body(state.body)
        return state.body

    def _prepare_velocity_change(self, name: str, value: object, zero: object) -> Body | None:
        """Check that `value` is allowed, end any `move_to`, and return the body."""
        state = self._engine_state
        if state.is_attached:
            state.node.require_alive()
        if state.body_type is not BodyType.DYNAMIC:
            if value != zero and state.body_type is BodyType.STATIC:
                raise ValueError(check.format_error(f"the {name} of a static body", "0", value))
            if state.body is not None:
                steered_bodies = get_world(self._engine_context).steered_bodies
                if state in steered_bodies:
                    del steered_bodies[state]
                    state.body.get_record()["is_steered"] = False
        return state.body
