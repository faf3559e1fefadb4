"""Scenes of resting contact and friction."""

import math
from random import Random

from pymunk import Vec2d

from benchmarks.quality.result import Result
from benchmarks.quality.world import World, WorldFactory


def _check_standing(world: World, tolerance: float, description: str) -> Result:
    """Require sleep within 30 s, with every body within `tolerance` of its initial position."""
    for elapsed in world.iter_samples(30, 30):
        drift = max(body.get_displacement().length for body in world.dynamic_bodies)
        if not drift < max(4 * tolerance, 1):
            return Result(False, f"{description}: collapsed at {elapsed:.1f} s")
        if world.is_sleeping():
            break
    state = "asleep" if world.is_sleeping() else f"awake at {world.get_max_speed():.3f} m/s"
    passed = drift < tolerance and world.is_sleeping()
    return Result(passed, f"{description}: drift {drift:.3f} m, {state} after {elapsed:.1f} s")


def _check_column(world: World, rng: Random, box_count: int) -> Result:
    size = rng.uniform(0.25, 1)
    world.add_ground()
    for index in range(box_count):
        world.add_box((rng.uniform(-0.02, 0.02) * size, (index + 0.5) * size), (size, size))
    return _check_standing(world, size / 2, f"{box_count} boxes of {size:.2f} m")


def run_column(create_world: WorldFactory, rng: Random) -> Result:
    return _check_column(create_world(9.81), rng, rng.randint(8, 20))


def run_high_gravity_column(create_world: WorldFactory, rng: Random) -> Result:
    """`box_count` is skewed low: few columns of over 12 boxes stand in Box2D at this gravity."""
    return _check_column(create_world(24), rng, round(rng.triangular(5, 20, 5)))


def run_mass_ratio(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    mass_ratio = rng.choice((30, 60, 100))
    size = rng.uniform(0.5, 1)
    upper_size = size * rng.uniform(1, 2)
    world.add_ground()
    world.add_box((0, size / 2), (size, size), mass=10)
    position = rng.uniform(-0.1, 0.1) * size, size + upper_size / 2 + 0.01
    world.add_box(position, (upper_size, upper_size), mass=10 * mass_ratio)
    return _check_standing(world, 0.15 * size, f"ratio {mass_ratio}, box of {size:.2f} m")


def run_pyramid(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    row_count = rng.randint(8, 12)
    size = rng.uniform(0.4, 1)
    world.add_ground()
    for row in range(row_count):
        for column in range(row_count - row):
            x = (column + row / 2) * 1.05 + rng.uniform(-0.02, 0.02)
            world.add_box((x * size, (row + 0.5) * size), (size, size))
    return _check_standing(world, size / 4, f"{row_count} rows of {size:.2f} m")


def run_brick_wall(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    row_count = rng.randint(8, 14)
    width = rng.uniform(0.5, 1)
    world.add_ground()
    for row in range(row_count):
        x = 0.0
        for length in (0.5, 1, 1, 1, 1, 0.5) if row % 2 else (1, 1, 1, 1, 1):
            position = (x + length / 2) * width, (row + 0.5) * width / 2
            world.add_box(position, ((length - 0.01) * width, width / 2))
            x += length
    return _check_standing(world, width / 4, f"{row_count} rows of {width:.2f} m bricks")


def run_plank_tower(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    level_count = rng.randint(3, 7)
    height = rng.uniform(0.8, 1.4)
    world.add_ground()
    for level in range(level_count):
        y = level * (height + 0.2)
        for x in (-0.8, 0.8):
            world.add_box((x + rng.uniform(-0.02, 0.02), y + height / 2), (0.25, height))
        world.add_box((0, y + height + 0.1), (2.2, 0.2))
    return _check_standing(world, 0.15, f"{level_count} levels")


def run_arch(create_world: WorldFactory, rng: Random) -> Result:
    """A semicircular arch is stable if its thickness exceeds 0.11 of its radius."""
    world = create_world(9.81)
    block_count = rng.randrange(9, 19, 2)
    radius = rng.uniform(2, 5)
    outer_radius = radius * rng.uniform(1.25, 1.35)
    world.add_ground(friction=0.8)
    for index in range(block_count):
        vertices = [
            Vec2d(distance, 0).rotated(math.pi * edge / block_count)
            for edge in (index, index + 1)
            for distance in (radius, outer_radius)
        ]
        world.add_polygon(vertices, friction=0.8)
    return _check_standing(world, 0.05 * radius, f"{block_count} blocks, radius {radius:.1f} m")


def run_card_house(create_world: WorldFactory, rng: Random) -> Result:
    """Pairs of leaning cards with mitred ends, and horizontal cards from apex to apex."""
    world = create_world(9.81)
    level_count = rng.randint(2, 4)
    height = rng.uniform(1, 1.5)
    thickness = 0.06
    half_span = height * rng.uniform(0.35, 0.45)
    spacing = 2 * half_span + 0.04
    outline = [
        (half_span, 0.0),
        (half_span - thickness, 0.0),
        (0.0, height - thickness),
        (0.0, height),
        (thickness, height),
    ]
    world.add_ground(friction=0.8)
    for level in range(level_count):
        base = level * (height + thickness)
        for index in range(level_count - level):
            apex = (index + level / 2) * spacing
            for side in (-1, 1):
                world.add_polygon([(apex + side * x, base + y) for x, y in outline], friction=0.8)
            if index:
                position = apex - spacing / 2, base + height + thickness / 2
                world.add_box(position, (spacing - 0.01, thickness), friction=0.8)
    return _check_standing(world, 0.1, f"{level_count} levels")


def run_dominoes(create_world: WorldFactory, rng: Random) -> Result:
    """The first domino starts tilted past its balance point. All must fall forward and stop."""
    world = create_world(9.81)
    height = rng.uniform(0.5, 1.5)
    size = (0.15 * height, height)
    spacing = height * rng.uniform(0.5, 0.7)
    world.add_ground()
    world.add_box((0, 0.51 * height), size, angle=-0.35, friction=0.3)
    for index in range(1, 15):
        world.add_box((index * spacing, height / 2), size, friction=0.3)
    world.run(15)
    fallen_count = sum(body.get_angle() < -0.8 for body in world.dynamic_bodies)
    speed = world.get_max_speed()
    return Result(fallen_count == 15 and speed < 0.05, f"{fallen_count} fell, {speed:.2f} m/s")


def run_incline(create_world: WorldFactory, rng: Random) -> Result:
    """Coulomb friction holds one box, and lets another slide at g (sin a - friction cos a)."""
    world = create_world(9.81)
    angle = rng.uniform(0.2, 0.6)
    boxes = []
    for y, friction in ((0, 1.2 * math.tan(angle)), (20, 0.6 * math.tan(angle))):
        world.add_box((0, y), (60, 1), body_type="static", angle=angle, friction=friction)
        position = Vec2d(0, 0.75).rotated(angle) + (0, y)
        boxes.append(world.add_box(position, (1, 0.5), angle=angle, friction=friction))
    world.run(3)
    creep = boxes[0].get_displacement().length
    error = boxes[1].get_velocity().length / (3 * 0.4 * 9.81 * math.sin(angle)) - 1
    return Result(creep < 0.02 and abs(error) < 0.03, f"creep {creep:.3f} m, speed {error:+.1%}")


def run_moving_platform(create_world: WorldFactory, rng: Random) -> Result:
    world = create_world(9.81)
    velocity = (rng.uniform(-2, 2), rng.uniform(-1, 2))
    platform = world.add_box((0, -0.25), (4, 0.5), body_type="kinematic", velocity=velocity)
    for index in range(rng.randint(3, 6)):
        position = rng.uniform(-0.02, 0.02), (index + 0.5) * 0.6
        world.add_box(position, (0.6, 0.6), velocity=velocity)
    world.run(8)
    platform_displacement = platform.get_displacement()
    drift = max(
        (body.get_displacement() - platform_displacement).length for body in world.dynamic_bodies
    )
    return Result(drift < 0.1, f"drift {drift:.3f} m")
