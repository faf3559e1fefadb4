"""Box2D 3 through pyb2d3, with its default settings and four substeps."""

import math
from typing import Any, override

import pyb2d3 as b2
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

SUBSTEP_COUNT = 4


class Box2DBody(Body):
    def __init__(self, world: Any, definition: BodyDefinition) -> None:
        super().__init__(definition)
        self.native = world.create_body(
            type=getattr(b2.BodyType, definition.body_type.upper()),
            position=tuple(definition.position),
            rotation=b2.make_rot(definition.angle),
            linear_velocity=tuple(definition.velocity),
        )
        if definition.box_size:
            shape = b2.box(hx=definition.box_size[0] / 2, hy=definition.box_size[1] / 2)
        elif definition.vertices:
            shape = b2.polygon(points=definition.vertices)
        else:
            shape = b2.circle(radius=definition.radius)
        material = b2.surface_material(
            friction=definition.friction, restitution=definition.restitution
        )
        self.native.create_shape(b2.shape_def(density=definition.density, material=material), shape)

    @override
    def get_position(self) -> Vec2d:
        return Vec2d(*self.native.position)

    @override
    def get_angle(self) -> float:
        return float(self.native.angle)

    @override
    def get_velocity(self) -> Vec2d:
        return Vec2d(*self.native.linear_velocity)

    @override
    def get_angular_velocity(self) -> float:
        return float(self.native.angular_velocity)

    @override
    def is_sleeping(self) -> bool:
        return not self.native.awake


def _get_attachment(base: Body, body: Body, base_anchor: Point, anchor: Point) -> dict[str, Any]:
    assert isinstance(base, Box2DBody)
    assert isinstance(body, Box2DBody)
    return {
        "body_a": base.native,
        "body_b": body.native,
        "local_anchor_a": base.native.local_point(tuple(base_anchor)),
        "local_anchor_b": body.native.local_point(tuple(anchor)),
    }


def _get_motor_settings(motor: Motor) -> dict[str, Any]:
    return {
        "enable_motor": motor.max_torque > 0,
        "motor_speed": motor.speed,
        "max_motor_torque": motor.max_torque,
    }


class Box2DWorld(World):
    def __init__(self, gravity: float) -> None:
        super().__init__(gravity)
        self.native = b2.World(gravity=(0, -gravity))

    @override
    def create_body(self, definition: BodyDefinition) -> Body:
        return Box2DBody(self.native, definition)

    @override
    def add_hinge(
        self,
        base: Body,
        body: Body,
        anchor: Point,
        limits: Point | None = None,
        motor: Motor = NO_MOTOR,
    ) -> None:
        lower_angle, upper_angle = limits or (0, 0)
        self.native.create_revolute_joint(
            **_get_attachment(base, body, anchor, anchor),
            **_get_motor_settings(motor),
            reference_angle=body.get_angle() - base.get_angle(),
            enable_limit=limits is not None,
            lower_angle=lower_angle,
            upper_angle=upper_angle,
        )

    @override
    def add_wheel(self, base: Body, body: Body, motor: Motor = NO_MOTOR) -> None:
        self.native.create_wheel_joint(
            **_get_attachment(base, body, body.get_position(), body.get_position()),
            **_get_motor_settings(motor),
            local_axis_a=tuple(Vec2d(0, 1).rotated(-base.get_angle())),
            hertz=WHEEL_HERTZ,
            damping_ratio=WHEEL_DAMPING_RATIO,
            enable_limit=True,
            lower_translation=-WHEEL_TRAVEL,
            upper_translation=WHEEL_TRAVEL,
        )

    @override
    def add_weld(self, base: Body, body: Body, anchor: Point) -> None:
        self.native.create_weld_joint(
            **_get_attachment(base, body, anchor, anchor),
            reference_angle=body.get_angle() - base.get_angle(),
        )

    @override
    def add_rod(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        self.native.create_distance_joint(
            **_get_attachment(base, body, base_anchor, anchor),
            length=math.dist(base_anchor, anchor),
            collide_connected=True,
        )

    @override
    def add_rope(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        # A spring of 0 Hz applies no force, which leaves only the length limit.
        self.native.create_distance_joint(
            **_get_attachment(base, body, base_anchor, anchor),
            length=math.dist(base_anchor, anchor),
            max_length=math.dist(base_anchor, anchor),
            enable_limit=True,
            enable_spring=True,
            hertz=0,
            collide_connected=True,
        )

    @override
    def step(self) -> None:
        self.native.step(1 / STEP_RATE, SUBSTEP_COUNT)

    @override
    def close(self) -> None:
        self.native.destroy()
