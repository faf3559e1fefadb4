"""crepe with its default settings."""

from typing import override

from pymunk import Vec2d

import crepe
from benchmarks.quality.world import (
    NO_MOTOR,
    WHEEL_DAMPING_RATIO,
    WHEEL_HERTZ,
    WHEEL_TRAVEL,
    Body,
    BodyDefinition,
    Motor,
    Point,
    World,
)


class CrepeBody(Body):
    def __init__(self, scene: crepe.Scene, definition: BodyDefinition) -> None:
        super().__init__(definition)
        material = crepe.Material(
            density=definition.density, friction=definition.friction, bounce=definition.restitution
        )
        components: list[crepe.Component] = []
        if definition.body_type != "static":
            body_type = crepe.BodyType[definition.body_type.upper()]
            components.append(crepe.Rigidbody(velocity=definition.velocity, type=body_type))
        if definition.box_size:
            components.append(crepe.BoxCollider(*definition.box_size, material=material))
        elif definition.vertices:
            components.append(crepe.PolygonCollider(definition.vertices, material=material))
        else:
            components.append(crepe.CircleCollider(definition.radius, material=material))
        self.object = scene.spawn(*components, at=definition.position, angle=definition.angle)

    @override
    def get_position(self) -> Vec2d:
        return Vec2d(*self.object.position)

    @override
    def get_angle(self) -> float:
        return self.object.angle

    @override
    def get_velocity(self) -> Vec2d:
        return Vec2d(*self.object[crepe.Rigidbody].velocity)

    @override
    def get_angular_velocity(self) -> float:
        return self.object[crepe.Rigidbody].spin

    @override
    def is_sleeping(self) -> bool:
        return self.object[crepe.Rigidbody].sleeping


def _get_object(body: Body) -> crepe.GameObject:
    assert isinstance(body, CrepeBody)
    return body.object


class CrepeWorld(World):
    def __init__(self, gravity: float) -> None:
        super().__init__(gravity)
        self.scene = crepe.Scene(gravity=(0, -gravity))

    @override
    def create_body(self, definition: BodyDefinition) -> Body:
        return CrepeBody(self.scene, definition)

    @override
    def add_hinge(
        self,
        base: Body,
        body: Body,
        anchor: Point,
        limits: Point | None = None,
        motor: Motor = NO_MOTOR,
    ) -> None:
        joint = crepe.HingeJoint(
            _get_object(base),
            anchor,
            limits=limits,
            motor_speed=motor.speed,
            max_torque=motor.max_torque,
        )
        _get_object(body).add(joint)

    @override
    def add_wheel(self, base: Body, body: Body, motor: Motor = NO_MOTOR) -> None:
        joint = crepe.WheelJoint(
            _get_object(base),
            limits=(-WHEEL_TRAVEL, WHEEL_TRAVEL),
            motor_speed=motor.speed,
            max_torque=motor.max_torque,
            hertz=WHEEL_HERTZ,
            damping_ratio=WHEEL_DAMPING_RATIO,
        )
        _get_object(body).add(joint)

    @override
    def add_weld(self, base: Body, body: Body, anchor: Point) -> None:
        _get_object(body).add(crepe.WeldJoint(_get_object(base), anchor))

    @override
    def add_rod(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        _get_object(body).add(crepe.DistanceJoint(_get_object(base), anchor, base_anchor))

    @override
    def add_rope(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        _get_object(body).add(crepe.RopeJoint(_get_object(base), anchor, base_anchor))

    @override
    def step(self) -> None:
        self.scene.step()

    @override
    def close(self) -> None:
        """The garbage collector releases the scene."""
