"""Scenes of joints, limits and motors."""

import itertools
import math
from random import Random

from pymunk import Vec2d

from benchmarks.quality.result import Result
from benchmarks.quality.world import Body, Motor, World, WorldFactory

LINK_LENGTH = 0.5


def _add_hinged_links(world: World, base: Body, link_count: int, thickness: float) -> Body:
    """Add a chain from the origin along X, and return its last link."""
    for index in range(link_count):
        link = world.add_box(((index + 0.5) * LINK_LENGTH, 0), (LINK_LENGTH, thickness))
        world.add_hinge(base, link, (index * LINK_LENGTH, 0))
        base = link
    return base


def run_bridge(create_world: WorldFactory, rng: Random, crate_count: int = 0) -> Result:
    """After a minute every body is under 0.1 m/s, and sags by under 15% of the span."""
    world = create_world(9.81)
    plank_count = rng.randint(12, 20)
    support = world.add_support()
    span = plank_count * LINK_LENGTH
    thickness = rng.uniform(0.1, 0.2)
    world.add_hinge(support, _add_hinged_links(world, support, plank_count, thickness), (span, 0))
    for index in range(crate_count):
        x = span / 2 + index - (crate_count - 1) / 2 + rng.uniform(-0.1, 0.1)
        world.add_box((x, thickness / 2 + 0.35), (0.6, 0.6), mass=rng.uniform(5, 20))
    world.run(58)
    speed = max(world.get_max_speed() for _ in world.iter_samples(2, 3))
    sag = max(-body.get_position().y for body in world.dynamic_bodies)
    passed = speed < 0.1 and sag < 0.15 * span
    return Result(passed, f"{plank_count} planks: {speed:.2f} m/s, sag {sag:.2f} m")


def run_loaded_bridge(create_world: WorldFactory, rng: Random) -> Result:
    return run_bridge(create_world, rng, rng.randint(1, 3))


def run_chain(create_world: WorldFactory, rng: Random) -> Result:
    """A horizontal chain of 8.25 m, measured to the centre of its ball, is released."""
    world = create_world(9.81)
    mass_ratio = rng.choice((20, 50, 100, 100))
    link = _add_hinged_links(world, world.add_support(), 15, rng.uniform(0.1, 0.15))
    ball = world.add_circle((8.25, 0), 0.75, mass=mass_ratio * link.definition.mass)
    world.add_hinge(link, ball, (7.5, 0))
    length = max(ball.get_position().length for _ in world.iter_samples(20))
    return Result(length < 9, f"ratio {mass_ratio}: max length {length:.2f} m")


def run_pendulum(create_world: WorldFactory, rng: Random) -> Result:
    """The period is within 1% of theory, and 10 s leave over 80% of the amplitude."""
    world = create_world(9.81)
    length = rng.uniform(1, 4)
    angle = rng.uniform(0.2, 0.5)
    position = Vec2d(0, -length).rotated(angle)
    bob = world.add_circle(position, 0.15)
    world.add_rod(world.add_support(), bob, (0, 0), position)
    expected_period = math.tau * math.sqrt(length / 9.81) * (1 + angle**2 / 16)
    samples = [(elapsed, bob.get_position().x) for elapsed in world.iter_samples(10)]
    crossings = [t for (_, x0), (t, x1) in itertools.pairwise(samples) if (x0 > 0) != (x1 > 0)]
    if len(crossings) < 2:
        return Result(False, "stopped swinging")
    error = 2 * (crossings[-1] - crossings[0]) / (len(crossings) - 1) / expected_period - 1
    ratio = max(abs(x) for t, x in samples if t > 10 - expected_period / 2) / position.x
    passed = abs(error) < 0.01 and 0.8 < ratio < 1.01
    return Result(passed, f"period {error:+.1%}, amplitude ratio {ratio:.2f}")


def run_cantilever(create_world: WorldFactory, rng: Random) -> Result:
    """A beam of welded segments comes to rest, with a sag under 10% of its length."""
    world = create_world(9.81)
    segment_count = rng.randint(3, 8)
    length = rng.uniform(0.5, 1)
    tip = world.add_support()
    for index in range(segment_count):
        base = tip
        tip = world.add_box(((index + 0.5) * length, 0), (length, 0.3))
        world.add_weld(base, tip, (index * length, 0))
    world.run(14)
    speed = max(tip.get_velocity().length for _ in world.iter_samples(1))
    sag = tip.get_displacement().length
    passed = sag < 0.1 * segment_count * length and speed < 0.1
    return Result(passed, f"{segment_count} segments: sag {sag:.2f} m, {speed:.2f} m/s")


def run_car_with_trailer(create_world: WorldFactory, rng: Random) -> Result:
    """A car tows a loaded trailer over bumps, and reaches the rolling speed of its motors."""
    world = create_world(9.81)
    motor = Motor(-rng.uniform(8, 14), 300)
    world.add_ground(friction=0.9)
    for apex in (8, 14, 20):
        outline = [(apex - 1.5, 0), (apex + 1.5, 0), (apex, rng.uniform(0.05, 0.15))]
        world.add_polygon(outline, body_type="static", friction=0.9)
    car = world.add_box((0, 0.9), (2.4, 0.4), mass=150)
    trailer = world.add_box((-2.8, 0.9), (2.4, 0.2), mass=40, friction=1)
    cargo = world.add_box((-2.8, 1.2), (0.8, 0.4), mass=rng.uniform(20, 60), friction=1)
    for x in (-0.9, 0.9):
        world.add_wheel(car, world.add_circle((x, 0.4), 0.4, mass=12, friction=0.9), motor)
    world.add_wheel(trailer, world.add_circle((-3.1, 0.4), 0.4, mass=12, friction=0.9))
    world.add_hinge(car, trailer, (-1.4, 0.9))
    world.run(12)
    error = car.get_velocity().x / (-0.4 * motor.speed) - 1
    cargo_slip = (cargo.get_displacement() - trailer.get_displacement()).length
    passed = abs(error) < 0.05 and cargo_slip < 1 and abs(car.get_angle()) < 0.2
    return Result(passed, f"speed {error:+.1%}, cargo moved {cargo_slip:.2f} m")


def run_catapult(create_world: WorldFactory, rng: Random) -> Result:
    """A motor swings an arm to its limit, and the shot leaves at the speed of the cup."""
    world = create_world(9.81)
    angular_speed = rng.uniform(3, 5)
    limit = rng.uniform(0.7, 1)
    arm = world.add_box((-1.5, 0), (3, 0.2), mass=20)
    world.add_hinge(world.add_support(), arm, (0, 0), (-limit, 0), Motor(-angular_speed, 5000))
    world.add_weld(arm, world.add_box((-2.9, 0.3), (0.2, 0.4), mass=3), (-2.9, 0.1))
    shot = world.add_circle((-2.6, 0.3), 0.2, mass=rng.uniform(2, 8))
    world.run(0.6)
    # In free flight the horizontal velocity is that of the cup at the limit angle.
    expected = -angular_speed * Vec2d(-2.6, 0.3).rotated(-limit).perpendicular().x
    error = shot.get_velocity().x / expected - 1
    angle_error = arm.get_angle() + limit
    passed = abs(error) < 0.15 and abs(angle_error) < 0.05
    return Result(passed, f"launch speed {error:+.1%}, limit error {angle_error:.3f} rad")


def run_seesaw(create_world: WorldFactory, rng: Random) -> Result:
    """The side with the larger moment sinks to the hinge's limit, and both boxes stay on."""
    world = create_world(9.81)
    mass = rng.uniform(10, 40)
    plank = world.add_box((0, 0), (6, 0.2))
    world.add_hinge(world.add_support(), plank, (0, 0), (-0.25, 0.25))
    boxes = [
        world.add_box((-1, 0.35), (0.8, 0.5), mass=mass * rng.uniform(1, 2)),
        world.add_box((2.4, 0.35), (0.8, 0.5), mass=mass),
    ]
    world.run(8)
    angle = plank.get_angle()
    speed = world.get_max_speed()
    slip = max(
        (box.get_position().rotated(-angle) - box.definition.position).length for box in boxes
    )
    passed = abs(angle + 0.25) < 0.02 and slip < 0.2 and speed < 0.05
    return Result(passed, f"angle {angle:.3f}, slip {slip:.2f} m, {speed:.2f} m/s")


def run_crane(create_world: WorldFactory, rng: Random) -> Result:
    """A motor raises a boom to its limit, with a load on a rope that must not stretch."""
    world = create_world(9.81)
    mass = rng.uniform(100, 1000)
    limit = rng.uniform(0.6, 1)
    boom = world.add_box((3, 0), (6, 0.3), mass=100)
    motor = Motor(0.2, 2 * 9.81 * (6 * mass + 300))
    world.add_hinge(world.add_support(), boom, (0, 0), (0, limit), motor)
    load = world.add_box((6, -3.5), (1, 1), mass=mass)
    world.add_rope(boom, load, (6, 0), (6, -3))
    stretch = 0.0
    for _ in world.iter_samples(8, 3):
        hook = load.get_position() + Vec2d(0, 0.5).rotated(load.get_angle())
        stretch = max(stretch, (hook - Vec2d(6, 0).rotated(boom.get_angle())).length - 3)
    error = boom.get_angle() - limit
    passed = stretch < 0.1 and abs(error) < 0.03
    return Result(passed, f"{mass:.0f} kg: stretch {stretch:.3f} m, limit error {error:.3f} rad")
