"""pymunk with a collision slop suited to metres, and sleeping enabled."""

import math
from typing import NamedTuple, override

import pymunk
from pymunk import Vec2d

from benchmarks.quality.world import (
    NO_MOTOR,
    STEP_RATE,
    WHEEL_DAMPING_RATIO,
    WHEEL_HERTZ,
    WHEEL_TRAVEL,
    Body,
    BodyDefinition,
    Motor,
    Point,
    World,
)


class SolverSettings(NamedTuple):
    substep_count: int = 1
    iterations: int = 10
    use_simd: bool = False


DEFAULT_SETTINGS = SolverSettings()


class PymunkBody(Body):
    def __init__(self, space: pymunk.Space, definition: BodyDefinition) -> None:
        super().__init__(definition)
        self.native = pymunk.Body(body_type=getattr(pymunk.Body, definition.body_type.upper()))
        self.native.position = definition.position
        self.native.angle = definition.angle
        self.native.velocity = definition.velocity
        shape: pymunk.Shape
        if definition.vertices:
            shape = pymunk.Poly(self.native, definition.vertices)
        else:
            shape = pymunk.Circle(self.native, definition.radius)
        shape.density = definition.density
        # pymunk multiplies the coefficients of two shapes, so square roots give the geometric mean.
        # The other engines take the max restitution, which is equal while a scene uses one value.
        shape.friction = math.sqrt(definition.friction)
        shape.elasticity = math.sqrt(definition.restitution)
        space.add(self.native, shape)

    @override
    def get_position(self) -> Vec2d:
        return self.native.position

    @override
    def get_angle(self) -> float:
        return self.native.angle

    @override
    def get_velocity(self) -> Vec2d:
        return self.native.velocity

    @override
    def get_angular_velocity(self) -> float:
        return self.native.angular_velocity

    @override
    def is_sleeping(self) -> bool:
        return self.native.is_sleeping


def _get_pair(base: Body, body: Body) -> tuple[pymunk.Body, pymunk.Body]:
    assert isinstance(base, PymunkBody)
    assert isinstance(body, PymunkBody)
    return base.native, body.native


class PymunkWorld(World):
    def __init__(self, gravity: float, settings: SolverSettings = DEFAULT_SETTINGS) -> None:
        super().__init__(gravity)
        self.space = pymunk.Space()
        self.substep_count = settings.substep_count
        self.space.iterations = settings.iterations
        if settings.use_simd:
            self.space.solver_mode = pymunk.SolverMode.AUTO
        self.space.gravity = 0, -gravity
        self.space.collision_slop = 0.005  # the default of 0.1 is meant for pixels
        self.space.sleep_time_threshold = 0.5
        self.space.idle_speed_threshold = 0.05  # Box2D's; the default is 0 without gravity

    def _add_without_collision(self, constraint: pymunk.Constraint) -> None:
        constraint.collide_bodies = False
        self.space.add(constraint)

    def _add_motor(self, base: Body, body: Body, motor: Motor) -> None:
        if motor.max_torque:
            constraint = pymunk.SimpleMotor(*_get_pair(base, body), -motor.speed)
            constraint.max_force = motor.max_torque
            self.space.add(constraint)

    @override
    def create_body(self, definition: BodyDefinition) -> Body:
        return PymunkBody(self.space, definition)

    @override
    def add_hinge(
        self,
        base: Body,
        body: Body,
        anchor: Point,
        limits: Point | None = None,
        motor: Motor = NO_MOTOR,
    ) -> None:
        a, b = _get_pair(base, body)
        self._add_motor(base, body, motor)
        if limits:
            angle = b.angle - a.angle
            self.space.add(pymunk.RotaryLimitJoint(a, b, angle + limits[0], angle + limits[1]))
        self._add_without_collision(pymunk.PivotJoint(a, b, anchor))

    @override
    def add_wheel(self, base: Body, body: Body, motor: Motor = NO_MOTOR) -> None:
        a, b = _get_pair(base, body)
        lower, upper, spring_anchor = (
            a.world_to_local(b.position + (0, y)) for y in (-WHEEL_TRAVEL, WHEEL_TRAVEL, 1)
        )
        reduced_mass = 1 / (1 / a.mass + 1 / b.mass)
        angular_frequency = math.tau * WHEEL_HERTZ
        stiffness = reduced_mass * angular_frequency**2
        damping = 2 * reduced_mass * WHEEL_DAMPING_RATIO * angular_frequency
        self._add_motor(base, body, motor)
        self.space.add(pymunk.DampedSpring(a, b, spring_anchor, (0, 0), 1, stiffness, damping))
        self._add_without_collision(pymunk.GrooveJoint(a, b, lower, upper, (0, 0)))

    @override
    def add_weld(self, base: Body, body: Body, anchor: Point) -> None:
        a, b = _get_pair(base, body)
        self.space.add(pymunk.GearJoint(a, b, b.angle - a.angle, 1))
        self._add_without_collision(pymunk.PivotJoint(a, b, anchor))

    @override
    def add_rod(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        a, b = _get_pair(base, body)
        anchors = a.world_to_local(base_anchor), b.world_to_local(anchor)
        self.space.add(pymunk.PinJoint(a, b, *anchors))

    @override
    def add_rope(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        a, b = _get_pair(base, body)
        anchors = a.world_to_local(base_anchor), b.world_to_local(anchor)
        self.space.add(pymunk.SlideJoint(a, b, *anchors, 0, math.dist(base_anchor, anchor)))

    @override
    def step(self) -> None:
        for _ in range(self.substep_count):
            self.space.step(1 / STEP_RATE / self.substep_count)

    @override
    def close(self) -> None:
        """The garbage collector releases the space."""
