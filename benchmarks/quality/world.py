"""The engine-neutral interface that scenes use. Units are SI, and points are in world space."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypedDict, Unpack

import pymunk

STEP_RATE = 60
WHEEL_HERTZ, WHEEL_DAMPING_RATIO, WHEEL_TRAVEL = 5.0, 0.7, 0.25

type Point = tuple[float, float]
type BodyType = Literal["static", "dynamic", "kinematic"]
type WorldFactory = Callable[[float], World]
"""Creates an empty world from the downward acceleration of gravity."""


class BodyOptions(TypedDict, total=False):
    body_type: BodyType
    angle: float
    velocity: Point
    density: float
    mass: float
    friction: float
    restitution: float


@dataclass(frozen=True)
class BodyDefinition:
    """A circle of `radius`, or a convex polygon whose `vertices` are relative to its centroid."""

    position: Point
    radius: float = 0.0
    vertices: Sequence[Point] = ()
    box_size: Point | None = None
    """The width and height, if the polygon is a box."""
    body_type: BodyType = "dynamic"
    angle: float = 0.0
    velocity: Point = (0.0, 0.0)
    density: float = 30.0
    mass: float = 0.0
    """Overrides `density` if positive."""
    friction: float = 0.6
    restitution: float = 0.0

    @property
    def area(self) -> float:
        if self.vertices:
            return pymunk.area_for_poly(self.vertices)
        return pymunk.area_for_circle(0, self.radius)

    @property
    def inertia(self) -> float:
        if self.vertices:
            return pymunk.moment_for_poly(self.mass, self.vertices)
        return pymunk.moment_for_circle(self.mass, 0, self.radius)


class Motor(NamedTuple):
    speed: float = 0.0
    max_torque: float = 0.0


NO_MOTOR = Motor()


class Body(ABC):
    def __init__(self, definition: BodyDefinition) -> None:
        self.definition = definition

    @abstractmethod
    def get_position(self) -> pymunk.Vec2d: ...

    @abstractmethod
    def get_angle(self) -> float: ...

    @abstractmethod
    def get_velocity(self) -> pymunk.Vec2d: ...

    @abstractmethod
    def get_angular_velocity(self) -> float: ...

    @abstractmethod
    def is_sleeping(self) -> bool: ...

    def get_displacement(self) -> pymunk.Vec2d:
        return self.get_position() - self.definition.position

    def get_kinetic_energy(self) -> float:
        linear = self.definition.mass * self.get_velocity().length_squared
        return (linear + self.definition.inertia * self.get_angular_velocity() ** 2) / 2


class World(ABC):
    """Joint angles and motor speeds are those of `body` relative to `base`, from the initial pose.

    Bodies joined by a hinge, wheel or weld do not collide with each other.
    """

    def __init__(self, gravity: float) -> None:
        self.gravity = gravity
        self.dynamic_bodies: list[Body] = []

    @abstractmethod
    def create_body(self, definition: BodyDefinition) -> Body: ...

    @abstractmethod
    def add_hinge(
        self,
        base: Body,
        body: Body,
        anchor: Point,
        limits: Point | None = None,
        motor: Motor = NO_MOTOR,
    ) -> None: ...

    @abstractmethod
    def add_wheel(self, base: Body, body: Body, motor: Motor = NO_MOTOR) -> None:
        """Attach the wheel `body` at its centre, with a vertical suspension."""

    @abstractmethod
    def add_weld(self, base: Body, body: Body, anchor: Point) -> None: ...

    @abstractmethod
    def add_rod(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        """Keep the anchors at their initial distance."""

    @abstractmethod
    def add_rope(self, base: Body, body: Body, base_anchor: Point, anchor: Point) -> None:
        """Keep the anchors within their initial distance."""

    @abstractmethod
    def step(self) -> None:
        """Advance by 1 / `STEP_RATE` seconds."""

    @abstractmethod
    def close(self) -> None:
        """Release the engine's resources."""

    def add_body(self, definition: BodyDefinition) -> Body:
        mass = definition.mass or definition.density * definition.area
        body = self.create_body(replace(definition, mass=mass, density=mass / definition.area))
        if definition.body_type == "dynamic":
            self.dynamic_bodies.append(body)
        return body

    def add_circle(self, position: Point, radius: float, **options: Unpack[BodyOptions]) -> Body:
        return self.add_body(BodyDefinition(position, radius, **options))

    def add_box(self, position: Point, size: Point, **options: Unpack[BodyOptions]) -> Body:
        x, y = size[0] / 2, size[1] / 2
        vertices = [(-x, -y), (x, -y), (x, y), (-x, y)]
        return self.add_body(BodyDefinition(position, 0, vertices, size, **options))

    def add_polygon(self, vertices: Sequence[Point], **options: Unpack[BodyOptions]) -> Body:
        """Add a convex polygon. The body's position is the centroid of `vertices`."""
        hull = pymunk.Poly(None, vertices)
        centroid = hull.center_of_gravity
        local_vertices = [vertex - centroid for vertex in hull.get_vertices()]
        return self.add_body(BodyDefinition(centroid, 0, local_vertices, **options))

    def add_ground(self, friction: float = 0.6, restitution: float = 0.0) -> Body:
        """Add a static floor whose surface is at y = 0."""
        return self.add_box(
            (0, -1), (400, 2), body_type="static", friction=friction, restitution=restitution
        )

    def add_support(self) -> Body:
        """Add a static body for joints to attach to, out of every other body's range."""
        return self.add_circle((0, 500), 0.1, body_type="static")

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds * STEP_RATE)):
            self.step()

    def iter_samples(self, seconds: float, step_interval: int = 1) -> Iterator[float]:
        """Run for `seconds`, and yield the elapsed time after every `step_interval` steps."""
        for step_count in range(1, round(seconds * STEP_RATE) + 1):
            self.step()
            if step_count % step_interval == 0:
                yield step_count / STEP_RATE

    def is_sleeping(self) -> bool:
        return all(body.is_sleeping() for body in self.dynamic_bodies)

    def get_max_speed(self) -> float:
        return max(body.get_velocity().length for body in self.dynamic_bodies)

    def get_energy(self) -> float:
        """Return the kinetic energy plus the potential energy above y = 0."""
        return sum(
            body.get_kinetic_energy() + body.definition.mass * self.gravity * body.get_position().y
            for body in self.dynamic_bodies
        )
