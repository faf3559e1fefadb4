"""The projectile description `Ball`, the results `Throw` and `NoThrow`, and the path tracer."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NoReturn

import numpy as np

from crepe import (
    CircleCollider,
    Component,
    Floats,
    GameObject,
    Material,
    Rigidbody,
    Scene,
    Vec2,
    check,
)
from crepe.table import Records
from crepe.vec import from_complex
from crepe_adapters.aiming.kernels.layout import ELEVATION_COLUMN, PATH_COLUMN_COUNT, Launch
from crepe_adapters.common.arrays import make_read_only
from crepe_adapters.common.thrown import Thrown
from crepe_adapters.fluid_volumes.kernels.layout import FLUID_VOLUME
from crepe_adapters.fluid_volumes.volumes import LAYER as FLUID_LAYER
from crepe_adapters.fluid_volumes.volumes import VolumeForceSystem
from crepe_adapters.shadows.shadow import Shadow
lazy from crepe_adapters.aiming.kernels import trajectory

if TYPE_CHECKING:
    from crepe.kit import ProjectileParameters

BALL_MATERIAL = Material(name="ball", bounce=0.3, friction=0.6)
_NO_VOLUMES = np.zeros(0, FLUID_VOLUME)
_check_optional_text = check.optional(check.text)


@dataclass(frozen=True, slots=True)
class Ball:
    """The physical parameters of a circular projectile, for aiming and for `Throw.launch`.

    They have the same meanings as those of a Rigidbody and a CircleCollider. Raises ValueError or
    TypeError for an invalid field.
    """

    radius: float = 0.1
    """The radius in metres, from 1e-4 to 1e6."""
    mass: float = 0.4
    """The mass in kilograms, which determines whether it floats in water."""
    gravity_scale: float = 1.0
    """The factor on the scene's gravity."""
    damping: float = 0.0
    """The linear damping rate, in 1/s."""
    drag: float = 0.0
    """The quadratic air drag in 1/m: the deceleration divided by the squared airspeed."""
    material: Material = BALL_MATERIAL
    """Its restitution (`bounce`) and friction, by default 0.3 and 0.6."""
    angular_damping: float = 3.0
    """The angular damping rate, in 1/s. At 3, a ball that rolls at 2 m/s stops after 2 m."""
    layer: str = "default"
    """The name of its collision layer."""
    sticks: ClassVar[bool] = False
    """Whether it is a point projectile, such as `ARROW`, whose path ends at its first contact."""
    _kernel_parameters: ProjectileParameters = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check.text("layer", self.layer)
        material = check.instance("material", self.material, Material)
        parameters = (
            check.number("radius", self.radius, 1e-4, 1e6),
            check.number("gravity_scale", self.gravity_scale),
            check.non_negative("damping", self.damping),
            check.non_negative("drag", self.drag),
            check.non_negative("angular_damping", self.angular_damping),
            float(material.bounce),
            float(material.friction),
            check.positive("mass", self.mass),
            float(self.sticks),
        )
        object.__setattr__(self, "_kernel_parameters", parameters)

    def get_kernel_parameters(self) -> ProjectileParameters:
        """Internal: return the validated fields, in the order that the kernels expect."""
        return self._kernel_parameters

    def spawn(self, throw: Throw, components: tuple[Component, ...]) -> GameObject:
        """Internal: spawn the projectile of `throw`. `Throw.launch` calls it."""
        body = Rigidbody(
            self.mass,
            throw.velocity,
            self.gravity_scale,
            self.damping,
            self.drag,
            angular_damping=self.angular_damping,
            bullet=True,
        )
        if throw.elevations is not None:
            body.elevation, body.vertical_speed = throw.elevations[0], throw.vertical_speed
            components = (Shadow(self.radius), *components)
        collider = CircleCollider(self.radius, material=self.material, layer=self.layer)
        projectile = throw.scene.spawn(body, collider, *components, at=throw.start)
        if throw.by is not None and throw.by.alive:
            body.ignore(throw.by, throw.time)
        return projectile


PLAIN_BALL = Ball()


@dataclass(frozen=True, slots=True, eq=False)
class Throw:
    """A launch and its predicted trajectory, as `aim`, `find_throw` and `predict` return it."""

    scene: Scene = field(repr=False)
    """The scene in which it was predicted."""
    velocity: Vec2
    """The launch velocity, in m/s in the world frame."""
    path: Floats = field(repr=False)
    """The ball's world position at the start and after each step: a read-only (n + 1, 2) array."""
    ball: Ball = field(repr=False)
    """The projectile's parameters."""
    by: GameObject | None = None
    """The thrower (instigator), which the ball does not collide with; or None."""
    bounces: int = 0
    """The number of impacts on the path at over 1 m/s. A slower impact counts as rolling."""
    strikes: GameObject | None = None
    """The object that the ball hits at the end of the path, or None."""
    exact: bool = True
    """Whether the simulated ball will follow `path` until it collides with `strikes`.

    False if an awake dynamic body, a body under `move_to`, a Liquid or a moving fluid volume may
    reach the path; or if the path ignores obstacles and intersects one.
    """
    elevations: Floats | None = field(default=None, repr=False)
    """The elevation of the ball's centre at each point of `path`, in metres; None in the plane."""
    vertical_speed: float = 0.0
    """The initial rate of change of the elevation, in m/s."""

    def __bool__(self) -> Literal[True]:
        return True

    @property
    def start(self) -> Vec2:
        """The first point of `path`."""
        return Vec2(*self.path[0].tolist())

    @property
    def end(self) -> Vec2:
        """The last point of `path`."""
        return Vec2(*self.path[-1].tolist())

    @property
    def steps(self) -> int:
        """The flight time, in fixed steps."""
        return len(self.path) - 1

    @property
    def time(self) -> float:
        """The flight time in seconds, which is an integer number of steps."""
        return self.steps / self.scene.rate

    def launch(
        self, *components: Component, name: str | None = None, tag: str | None = None
    ) -> GameObject:
        """Spawn the ball with these extra `components`, `name` and `tag`, and return its object.

        It has continuous collision detection (bullet mode), and does not collide with `by` for
        `time` seconds. Raises TypeError unless `name` and `tag` are strings or None.
        """
        name = _check_optional_text("name", name)
        tag = _check_optional_text("tag", tag)
        projectile = self.ball.spawn(self, (Thrown(self.by, self.time), *components))
        projectile.name = name
        projectile.tag = tag
        return projectile

    def with_error(self, angle: float = 0.03, speed: float = 0.03) -> Throw:
        """Return this throw with Gaussian aim error from `scene.random`, ignoring obstacles.

        `angle` is the standard deviation of the direction in radians, and `speed` that of the
        speed as a fraction of it. Raises ValueError if either is negative or `speed` is over 1.
        """
        angle = check.non_negative("angle", angle)
        speed = check.fraction("speed", speed)
        angle_error = self.scene.random.gauss(0, angle)
        speed_factor = math.exp(self.scene.random.gauss(0, speed))
        launch = Launch(
            complex(*self.start),
            complex(*self.velocity.rotated(angle_error)) * speed_factor,
            math.nan if self.elevations is None else float(self.elevations[0]),
            self.vertical_speed * speed_factor,
        )
        return PathTracer(self.scene, self.ball, self.by).trace_free_flight(launch, self.steps)


@dataclass(frozen=True, slots=True, eq=False)
class NoThrow:
    """The falsy result of `aim` or `find_throw` when there is no solution."""

    reason: str
    """A description of the failure, which starts with "out of range" or with "blocked"."""
    closest: Throw
    """The attempt that came nearest to the target."""
    blocked_by: GameObject | None = None
    """The obstacle that blocks the best arc, or None if the target is out of range."""

    def __bool__(self) -> Literal[False]:
        return False

    def launch(self, *components: Component, **labels: str | None) -> NoReturn:
        """Raise ValueError with `reason`. `components` and `labels` mirror `Throw.launch`."""
        raise ValueError(f"there is no throw to launch: {self.reason}")


def create_path_buffer(steps: int) -> Floats:
    """Return uninitialised PATH_POINT rows for the start and for each of `steps`."""
    return np.empty((steps + 1, PATH_COLUMN_COUNT))


def _get_volumes(scene: Scene, ball: Ball) -> Records:
    """Return the FLUID_VOLUME rows that act on `ball`."""
    volumes = scene.system(VolumeForceSystem).get_all_volumes()
    if ball.sticks or not len(volumes):
        return volumes
    _, (ball_layer_bit, *_) = scene.probe(layers=ball.layer)  # 0 if that layer is still unused
    _, (fluid_mask, *_) = scene.probe(meets=FLUID_LAYER)
    return _NO_VOLUMES if ball_layer_bit & ~fluid_mask else volumes


class PathTracer:
    """Runs the aiming kernels for one ball. The thrower `by` and `target` are not obstacles.

    Its query filter is invalidated by the next query of `scene`, so use it within one call.
    """

    def __init__(
        self, scene: Scene, ball: Ball, by: GameObject | None, target: GameObject | None = None
    ) -> None:
        self._scene = scene
        self._ball = ball
        self._by = by
        self._target = target
        volumes = _get_volumes(scene, ball)
        ignored = by if target is None else [target] if by is None else [by, target]
        world_address, query_filter = scene.probe(meets=ball.layer, ignore=ignored)
        self.kernel_arguments = world_address, query_filter, volumes, ball.get_kernel_parameters()
        """The first four arguments of every aiming kernel."""
        self.thrower_count = int(by is not None)

    def create_throw(
        self,
        launch: Launch,
        points: Floats,
        bounce_count: int,
        hit_object: GameObject | None,
        is_exact: bool,
    ) -> Throw:
        """Return the Throw whose path is a copy of the PATH_POINT rows `points`."""
        has_elevation = not math.isnan(launch.elevation)
        return Throw(
            self._scene,
            from_complex(launch.velocity),
            make_read_only(points[:, :2].copy()),
            self._ball,
            self._by,
            bounce_count,
            hit_object,
            is_exact,
            make_read_only(points[:, ELEVATION_COLUMN].copy()) if has_elevation else None,
            launch.vertical_speed,
        )

    def trace_free_flight(self, launch: Launch, steps: int) -> Throw:
        """Return the Throw that ignores obstacles. It is not exact if its path intersects one."""
        points = create_path_buffer(steps)
        is_exact = trajectory.trace_free_flight(
            *self.kernel_arguments, launch[:], points, self.thrower_count
        )
        return self.create_throw(launch, points, 0, self._target, is_exact)

    def trace_trajectory(self, launch: Launch, max_steps: int) -> Throw:
        """Return the Throw that bounces off obstacles, or ends on one."""
        points = create_path_buffer(max_steps)
        steps, bounce_count, shape_index, is_exact = trajectory.trace_trajectory(
            *self.kernel_arguments, launch[:], points
        )
        hit_object = self._scene.collider_of(shape_index).owner if shape_index else None
        return self.create_throw(launch, points[: steps + 1], bounce_count, hit_object, is_exact)
