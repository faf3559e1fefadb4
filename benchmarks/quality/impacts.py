"""Scenes of restitution and fast collisions."""

import math
from random import Random

from pymunk import Vec2d

from benchmarks.quality.result import Result
from benchmarks.quality.world import STEP_RATE, Point, World, WorldFactory

BILLIARD_RADIUS = 0.0286
MAX_ENERGY_RATIO = 1.01


def _add_enclosure(world: World, size: Point, friction: float, restitution: float) -> None:
    """Add four static walls around the rectangle from the origin to `size`."""
    width, height = size
    walls = [((width / 2, y), (width + 4, 2.0)) for y in (-1, height + 1)]
    walls += [((x, height / 2), (2.0, height + 4)) for x in (-1, width + 1)]
    for position, wall_size in walls:
        world.add_box(
            position, wall_size, body_type="static", friction=friction, restitution=restitution
        )


def _get_min_energy(world: World) -> float:
    """Return the energy less its uncertainty: velocities may be half a step from positions."""
    power = sum(
        body.definition.mass * world.gravity * abs(body.get_velocity().y)
        for body in world.dynamic_bodies
    )
    return world.get_energy() - power / (2 * STEP_RATE)


def _check_energy(world: World, size: Point, seconds: float) -> Result:
    """Require that the energy never grows by over 1%, and that no body leaves the enclosure."""
    initial_energy = world.get_energy()
    max_ratio = (
        max(_get_min_energy(world) for _ in world.iter_samples(seconds, 20)) / initial_energy
    )
    positions = [body.get_position() for body in world.dynamic_bodies]
    escaped_count = sum(not (0 < x < size[0] and 0 < y < size[1]) for x, y in positions)
    passed = max_ratio <= MAX_ENERGY_RATIO and not escaped_count
    return Result(passed, f"max energy ratio {max_ratio:.3f}, {escaped_count} escaped")


def run_billiard_cut(create_world: WorldFactory, rng: Random) -> Result:
    """A half-ball shot and two others. The object ball must leave along the line of centres."""
    world = create_world(0)
    shots = []
    for index, fraction in enumerate((0.5, rng.uniform(0.1, 0.5), rng.uniform(0.5, 0.8))):
        y = 10 * index
        position = -rng.uniform(0.4, 1), y - 2 * BILLIARD_RADIUS * fraction
        world.add_circle(position, BILLIARD_RADIUS, velocity=(8, 0), friction=0, restitution=1)
        ball = world.add_circle((0, y), BILLIARD_RADIUS, friction=0, restitution=1)
        shots.append((ball, math.asin(fraction)))
    world.run(0.3)
    if miss_count := sum(ball.get_velocity().length < 1 for ball, _ in shots):
        return Result(False, f"{miss_count} of 3 missed")
    error = max(math.degrees(abs(ball.get_velocity().angle - angle)) for ball, angle in shots)
    return Result(error < 2, f"cut angle error {error:.1f} degrees")


def run_billiard_break(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(0)
    size = (2.6, 1.3)
    radius = BILLIARD_RADIUS
    _add_enclosure(world, size, 0, 1)
    for row in range(5):
        for column in range(row + 1):
            position = 1.9 + row * radius * 1.7321, 0.65 + (2 * column - row) * radius
            world.add_circle(position, radius, friction=0, restitution=1)
    position = (rng.uniform(0.5, 0.8), 0.65)
    velocity = (8, rng.uniform(-0.1, 0.1))
    world.add_circle(position, radius, velocity=velocity, friction=0, restitution=1)
    passed, measurement = _check_energy(world, size, 10)
    moved_count = sum(body.get_displacement().length > radius for body in world.dynamic_bodies)
    return Result(passed and moved_count >= 8, f"{measurement}, {moved_count} moved")


def run_elastic_balls(create_world: WorldFactory, rng: Random, gravity: float = 0) -> Result:
    world = create_world(gravity)
    size = (10, 10)
    radius = rng.uniform(0.15, 0.4)
    _add_enclosure(world, size, 0, 1)
    for index in range(rng.randint(2, 8)):
        position = (index + 1, rng.uniform(1, 9))
        velocity = Vec2d(60, 0).rotated(rng.uniform(0, math.tau))
        world.add_circle(position, radius, velocity=velocity, friction=0, restitution=1)
    return _check_energy(world, size, 30)


def run_elastic_balls_with_gravity(create_world: WorldFactory, rng: Random) -> Result:
    return run_elastic_balls(create_world, rng, 9.81)


def run_elastic_pile(create_world: WorldFactory, rng: Random) -> Result:
    """A deep pile of circles or boxes at restitution 0.95 gains no energy, and settles."""
    world = create_world(9.81)
    size = (2.8, 20)
    friction = rng.choice((0, 0.1, 0.6))
    body_count = rng.randint(50, 80)
    shape = rng.choice(("circles", "boxes"))
    _add_enclosure(world, size, friction, 0.95)
    for index in range(body_count):
        position = 0.5 + index % 4 * 0.6 + rng.uniform(-0.04, 0.04), 1 + index // 4 * 0.6
        if shape == "circles":
            world.add_circle(position, 0.25, friction=friction, restitution=0.95)
        else:
            world.add_box(position, (0.5, 0.5), friction=friction, restitution=0.95)
    passed, measurement = _check_energy(world, size, 30)
    speed = world.get_max_speed()
    description = f"{body_count} {shape}, friction {friction}"
    return Result(passed and speed < 0.1, f"{description}: {measurement}, {speed:.2f} m/s")


def run_level_bounce(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    size = rng.uniform(0.5, 1.5)
    height = rng.uniform(2, 5)
    world.add_ground(restitution=0.5)
    box = world.add_box((0, height + size / 2), (size, size), restitution=0.5)
    rebound_speed = max(box.get_velocity().y for _ in world.iter_samples(6))
    restitution = rebound_speed / math.sqrt(2 * 9.81 * height)
    x = box.get_position().x
    angle = box.get_angle()
    passed = abs(x) < 0.05 and abs(angle) < 0.05 and abs(restitution - 0.5) < 0.1
    return Result(passed, f"x {x:.2f} m, angle {angle:.2f}, restitution {restitution:.2f}")


def run_head_on(create_world: WorldFactory, rng: Random) -> Result:
    """Two circles, and two boxes, approach at equal speeds and must not swap sides."""
    world = create_world(0)
    size = rng.uniform(0.2, 0.6)
    speed = rng.uniform(20, 100)
    for side in (-1, 1):
        x = side * rng.uniform(3, 6)
        velocity = (-side * speed, 0)
        world.add_circle((x, 0), size / 2, velocity=velocity)
        world.add_box((x, 50), (size, size), velocity=velocity)
    world.run(0.5)
    xs = [body.get_position().x for body in world.dynamic_bodies]
    tunnel_count = sum(right - left < size / 2 for left, right in zip(xs[:2], xs[2:], strict=True))
    return Result(not tunnel_count, f"{tunnel_count} of 2 pairs tunnelled at {speed:.0f} m/s")


def run_newtons_cradle(create_world: WorldFactory, rng: Random) -> Result:
    """The last ball must swing out almost as far as the first fell, and leave the others still."""
    world = create_world(9.81)
    angle = rng.uniform(0.6, 1)
    length = rng.uniform(2, 3)
    support = world.add_support()
    balls = []
    for index in range(5):
        pivot = Vec2d(index * 0.53, length)
        position = pivot + Vec2d(0, -length).rotated(0 if index else -angle)
        balls.append(world.add_circle(position, 0.25, friction=0, restitution=1))
        world.add_rod(support, balls[-1], pivot, position)
    height = disturbance = 0.0
    for _ in world.iter_samples(0.6 * math.tau * math.sqrt(length / 9.81)):
        height = max(height, balls[-1].get_position().y)
        disturbance = max(disturbance, *(ball.get_displacement().length for ball in balls[1:-1]))
    ratio = height / (length * (1 - math.cos(angle)))
    passed = 0.8 < ratio < 1.05 and disturbance < 0.25
    return Result(passed, f"height ratio {ratio:.2f}, middle balls moved {disturbance:.2f} m")
