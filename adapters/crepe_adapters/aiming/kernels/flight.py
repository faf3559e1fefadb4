"""Explicit Euler integration of a projectile's free flight, with the simulation's own arithmetic.

The inputs are the world, the fluid volumes and the projectile's parameters. Away from volumes, a
step applies gravity, damping and drag alone. Near a volume, the world's prediction body gets the
forces that the simulation would apply. Elevation uses the same model, with no wind or volumes.
Only the prediction body is modified. A `path` is the address of PATH_POINT rows.
"""

import math
from typing import NamedTuple

from crepe.kit import (
    PATH_POINT,
    WORLD,
    Filter,
    ProjectileParameters,
    Record,
    begin_prediction,
    get_body_state,
    get_flight_parameters,
    get_shape_body,
    get_vertical_flight_parameters,
    helper,
    integrate_velocity,
    length,
    rotation,
    row,
    set_prediction_motion,
)
from crepe_adapters.aiming.kernels.layout import (
    Launch,
    TargetMotion,
    ThrowSearch,
    ThrowSearchTuple,
)
from crepe_adapters.fluid_volumes.kernels.body_forces import (
    POLYGON_RADIUS_FACTOR,
    apply_swept_forces,
)
from crepe_adapters.fluid_volumes.kernels.queries import (
    FluidVolumeArray,
    FluidVolumeSpan,
    get_mean_wind,
    get_volume,
    integrate_water_drag,
    overlaps_swept_aabb,
    prepare_volumes,
)


class Flight(NamedTuple):
    """The environment of a projectile, which is the prediction body of the world."""

    world_address: int
    volumes: FluidVolumeSpan
    gravity: complex  # multiplied by the projectile's gravity scale
    wind: complex  # outside the volumes
    damping: float
    drag: float
    dt: float


class Motion(NamedTuple):
    """A projectile's state in the plane."""

    position: complex
    velocity: complex
    angular_velocity: float


_NO_VOLUMES = FluidVolumeSpan(0, 0)
_MAX_WATER_SUBSTEPS = 100_000


@helper
def prepare_flight(
    world_address: int,
    query_filter: Filter,
    volume_array: FluidVolumeArray,
    ball: ProjectileParameters,
    has_elevation: bool,
) -> Flight:
    """Configure the prediction body as `ball`, and cache the poses of the volumes."""
    world = row(WORLD, world_address, 0)
    begin_prediction(world, query_filter, ball, has_elevation)
    _, gravity_scale, damping, drag = ball[:4]
    gravity, wind, _, _, dt = get_flight_parameters(world, gravity_scale, damping, drag)
    volumes = prepare_volumes(world, volume_array)
    return Flight(world_address, volumes, gravity, wind, damping, drag, dt)


@helper
def unpack_search(values: ThrowSearchTuple) -> ThrowSearch:
    start, start_elevation, target, max_speed = values
    return ThrowSearch(start, start_elevation, TargetMotion(*target), max_speed)


@helper
def get_world(flight: Flight) -> Record:
    return row(WORLD, flight.world_address, 0)


@helper
def get_projectile_state(flight: Flight) -> Record:
    """Return the BODY row of the prediction body."""
    world = get_world(flight)
    return get_body_state(world, world.prediction_shape)


@helper
def has_volumes(flight: Flight) -> bool:
    return flight.volumes.row_count > 0


@helper
def replace_volumes(flight: Flight, volumes: FluidVolumeSpan) -> Flight:
    world_address, _, gravity, wind, damping, drag, dt = flight
    return Flight(world_address, volumes, gravity, wind, damping, drag, dt)


@helper
def exclude_volumes(flight: Flight) -> Flight:
    return replace_volumes(flight, _NO_VOLUMES)


@helper
def get_vertical_flight(flight: Flight) -> Flight:
    """Return the flight along the elevation axis, which is the imaginary part of its vectors."""
    vertical_gravity = (
        get_world(flight).vertical_gravity * get_projectile_state(flight).gravity_scale
    )
    world_address, _, gravity, wind, damping, drag, dt = flight
    gravity, wind, damping, drag, dt = get_vertical_flight_parameters(
        (gravity, wind, damping, drag, dt), vertical_gravity
    )
    return Flight(world_address, _NO_VOLUMES, gravity, wind, damping, drag, dt)


@helper
def get_target_position(target: TargetMotion, seconds: float) -> complex:
    offset = target.offset
    if target.angular_velocity:
        offset = offset * rotation(target.angular_velocity * seconds)
    return target.pivot + target.velocity * seconds + offset


@helper
def step_free_velocity(flight: Flight, velocity: complex) -> complex:
    """Return `velocity` after one step outside the volumes."""
    return integrate_velocity(
        velocity, flight.gravity, flight.wind, flight.damping, flight.drag, flight.dt
    )


@helper
def _step_point_projectile(flight: Flight, start: complex, velocity: complex) -> Motion:
    """Step an arrow that hits nothing, exactly as the kernels of the projectile pool do."""
    position = start
    remaining_fraction = 1.0
    for _ in range(0 if get_projectile_state(flight).has_elevation else _MAX_WATER_SUBSTEPS):
        elapsed_fraction, position, velocity = integrate_water_drag(
            flight.volumes, position, velocity, flight.drag, flight.dt * remaining_fraction, 1.0
        )
        remaining_fraction *= 1.0 - elapsed_fraction
        if not (elapsed_fraction and remaining_fraction > 1e-12 and length(velocity) > 0.0):
            break
    position += velocity * (flight.dt * remaining_fraction)
    wind = get_mean_wind(get_world(flight), flight.volumes, start, position)
    velocity = integrate_velocity(velocity, flight.gravity, wind, 0.0, flight.drag, flight.dt)
    return Motion(position, velocity, 0.0)


@helper
def _is_near_volumes(flight: Flight, start: complex, end: complex) -> bool:
    """Return whether a volume may affect a step. Wind affects only a projectile with drag."""
    radius = POLYGON_RADIUS_FACTOR * get_projectile_state(flight).min_extent
    is_near = False
    for index in range(flight.volumes.row_count):
        volume = get_volume(flight.volumes, index)
        is_near |= (
            overlaps_swept_aabb(volume, start, end, radius) and volume.density + flight.drag > 0.0
        )
    return is_near


@helper
def _step_among_volumes(flight: Flight, motion: Motion, free_motion: Motion) -> Motion:
    """`free_motion` is the result of the step without the volumes."""
    if not _is_near_volumes(flight, motion.position, free_motion.position):
        return free_motion
    world = get_world(flight)
    if world.is_point_prediction:
        return _step_point_projectile(flight, motion.position, motion.velocity)
    body = get_shape_body(world.prediction_shape)
    set_prediction_motion(world, motion.position, motion.velocity, motion.angular_velocity)
    apply_swept_forces(world, flight.volumes, world.prediction_shape, True)
    return Motion(
        free_motion.position,
        free_motion.velocity + body.force * (body.inverse_mass * flight.dt),
        free_motion.angular_velocity + body.torque * body.inverse_moment * flight.dt,
    )


@helper
def get_angular_decay(flight: Flight) -> float:
    """Return the factor by which each step multiplies the angular velocity."""
    return math.exp(-get_projectile_state(flight).angular_damping * flight.dt)


@helper
def step_flight(flight: Flight, motion: Motion, angular_decay: float) -> Motion:
    free_motion = Motion(
        motion.position + motion.velocity * flight.dt,
        step_free_velocity(flight, motion.velocity),
        motion.angular_velocity * angular_decay,
    )
    return _step_among_volumes(flight, motion, free_motion) if has_volumes(flight) else free_motion


@helper
def get_displacement(flight: Flight, start: complex, velocity: complex, steps: float) -> complex:
    """Return the displacement of a launch after `steps`, which may be fractional."""
    origin = start if has_volumes(flight) else 0j  # an origin of 0 has less rounding error
    motion = Motion(origin, velocity, 0.0)
    previous_position = origin
    angular_decay = get_angular_decay(flight)
    for _ in range(math.ceil(steps)):
        previous_position = motion.position
        motion = step_flight(flight, motion, angular_decay)
    overshoot = (motion.position - previous_position) * (math.ceil(steps) - steps)
    return motion.position - origin - overshoot


@helper
def initialize_path(path: int, launch: Launch) -> None:
    """Write `launch` to point 0 of `path`."""
    point = row(PATH_POINT, path, 0)
    point.position = launch.position
    point.velocity = launch.velocity
    point.spin = 0.0
    point.elevation = 0.0 if math.isnan(launch.elevation) else launch.elevation
    point.vertical_speed = launch.vertical_speed


@helper
def integrate_path(flight: Flight, path: int, first_step: int, last_step: int) -> None:
    """Fill `path` with free flight, from its point `first_step` to its point `last_step`."""
    start = row(PATH_POINT, path, first_step)
    motion = Motion(start.position, start.velocity, start.spin)
    elevation, vertical_speed = start.elevation, start.vertical_speed
    angular_decay = get_angular_decay(flight)
    has_elevation = get_projectile_state(flight).has_elevation
    vertical_flight = get_vertical_flight(flight)
    for step in range(first_step + 1, last_step + 1):
        motion = step_flight(flight, motion, angular_decay)
        if has_elevation:
            elevation += vertical_speed * flight.dt
            vertical_speed = step_free_velocity(vertical_flight, 1j * vertical_speed).imag
        point = row(PATH_POINT, path, step)
        point.position, point.velocity, point.spin = motion
        point.elevation, point.vertical_speed = elevation, vertical_speed
