"""The character controller on slopes, in wedges, on one-way platforms and on conveyors."""

import math
import random

import pytest

import crepe
from crepe import (
    BodyType,
    BoxCollider,
    ChainCollider,
    CharacterController,
    CircleCollider,
    PolygonCollider,
    Rigidbody,
)
from crepe_adapters import Terrain
from tests.crepe.gameplay.character_scenes import (
    get_foot_height,
    measure_jump_height,
    spawn_character,
    spawn_slope,
)


@pytest.fixture
def scene():
    return crepe.Scene(gravity=(0, -24))


@pytest.mark.parametrize("degrees", [(52, 52), (60, 85), (85, 85), (55, 90), (55, 100)])
def test_wedge_of_steep_slopes_acts_as_ground(scene, degrees):
    spawn_slope(scene, -degrees[0])
    spawn_slope(scene, degrees[1])
    character = spawn_character(scene, -1 if degrees[1] >= 90 else -0.05, 4.5, 120)
    position = character.owner.position
    assert character.ground.normal == (0, 1)
    for direction in (-1, 1):
        character.move(direction)
        assert all(scene.step() or character.grounded for _ in range(30))
    assert character.owner.position == pytest.approx(position, abs=0.02)
    character.move(0)
    is_under_overhang = degrees[1] > 90
    assert measure_jump_height(character) > (1 if is_under_overhang else 1.4)


@pytest.mark.parametrize("x", [-0.28, -0.22, -0.07, 0.0, 0.11, 0.28])
@pytest.mark.parametrize(
    "create_collider",
    [
        lambda: BoxCollider(0.01, 4, offset=(0, -2)),
        lambda: PolygonCollider([(-1, -4), (1, -4), (0, 0)]),
        lambda: ChainCollider([(0, -4), (0, -0.002)], 0.002),
    ],
    ids=["post", "ridge", "chain"],
)
def test_character_jumps_from_a_support_narrower_than_itself(scene, create_collider, x):
    support = scene.spawn(create_collider())
    character = spawn_character(scene, x, 0.2)
    assert character.ground.object is support
    assert measure_jump_height(character) == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize("degrees", [60, 75, 90])
def test_seams_of_a_steep_surface_are_not_ground(scene, degrees):
    for index in range(-40, 20):
        tile = BoxCollider(0.5, 0.5, offset=(index / 2, -0.25))
        scene.spawn(tile, angle=math.radians(degrees))
    character = spawn_character(scene, -0.4, 0, 0)
    character.move(1)
    assert not any(scene.step() or character.grounded for _ in range(60))
    assert get_foot_height(character) < -5


def test_character_jumps_from_the_last_centimetre_of_a_ledge(scene):
    scene.spawn(BoxCollider(4, 1), at=(-2, -0.5))
    character = spawn_character(scene, 0, 0.1, speed=0.1)
    character.move(1)
    while character.owner.position.x < 0.29:
        scene.step()
    character.move(0)
    scene.step(30)
    assert measure_jump_height(character) == pytest.approx(1.5, abs=0.02)


def test_teleport_ends_the_ground_contact(scene, floor):
    character = spawn_character(scene)
    character.owner.position = (0, 10)
    scene.step()
    assert not character.grounded


@pytest.mark.parametrize("degrees", [-48, -30, 10, 30, 48])
@pytest.mark.parametrize("jump_height", [0.4, 1.5, 1.63, 5])
@pytest.mark.parametrize("one_way", [False, True])
def test_character_lands_on_a_slope_without_sliding(scene, degrees, jump_height, one_way):
    spawn_slope(scene, degrees, one_way=one_way)
    character = spawn_character(scene, 0, 1, 60, jump_height=jump_height)
    for _ in range(3):
        assert measure_jump_height(character, 90) == pytest.approx(jump_height, abs=0.03)
    assert character.grounded
    assert character.owner.position.x == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize("degrees", [15, 30, 48])
@pytest.mark.parametrize("speed", [2, 6, 14])
@pytest.mark.parametrize("direction", [-1, 1])
@pytest.mark.parametrize("step_height", [0, 0.35])
def test_character_stays_grounded_over_a_hill(scene, floor, degrees, speed, direction, step_height):
    height = 3 * math.tan(math.radians(degrees))
    scene.spawn(PolygonCollider([(-3, 0), (3, 0), (0, height)]))
    character = spawn_character(scene, -6 * direction, 1, speed=speed, step_height=step_height)
    character.move(direction)
    assert all(scene.step() or character.grounded for _ in range(20 + 60 * 15 // speed))
    assert character.owner.position.x * direction > 4


def test_character_stays_on_the_floor_when_it_runs_into_a_steep_slope(scene, floor):
    scene.spawn(PolygonCollider([(3, 0), (8, 0), (8, 7)]))
    character = spawn_character(scene)
    character.move(1)
    assert all(scene.step() or character.grounded for _ in range(90))
    assert character.owner.position == pytest.approx((2.7, 0.8), abs=0.02)


@pytest.mark.parametrize(
    "create_collider",
    [
        lambda: PolygonCollider([(0, 0), (0.2, 0.3), (2, 0.3), (2, 0)]),
        lambda: PolygonCollider([(0, 0), (0.1, 0.3), (0.2, 0)]),
        lambda: CircleCollider(0.15, offset=(0, 0.15)),
        lambda: BoxCollider(2, 0.05, offset=(1, 0.25)),
    ],
    ids=["bevel", "spike", "log", "slab"],
)
def test_character_steps_over_a_low_obstacle_of_any_shape(scene, floor, create_collider):
    scene.spawn(create_collider(), at=(2, 0))
    character = spawn_character(scene)
    character.move(1)
    scene.step(70)
    assert character.owner.position.x > 6


@pytest.mark.parametrize("speed", [0.2, 6])
@pytest.mark.parametrize("rise", [0.001, 0.005, 0.01])
def test_step_as_low_as_the_contact_slop_does_not_stop_the_character(scene, floor, speed, rise):
    scene.spawn(BoxCollider(40, rise), at=(20.4, rise / 2))
    character = spawn_character(scene, 0, 1, speed=speed)
    character.move(1)
    scene.step(120)
    assert character.owner.position.x == pytest.approx(2 * speed, rel=0.1)


def test_impulse_lifts_the_character_off_a_slope(scene):
    spawn_slope(scene, 30)
    character = spawn_character(scene, 0, 0.2)
    character.owner[Rigidbody].apply_impulse((0, 70 * 10))
    scene.step(20)
    assert not character.grounded
    assert get_foot_height(character) > 2


@pytest.mark.parametrize("spacing", [0.1, 0.5, 2])
@pytest.mark.parametrize("thickness", [0.01, 0.1])
@pytest.mark.parametrize("is_one_object", [False, True])
def test_each_drop_stops_on_the_next_platform(scene, floor, spacing, thickness, is_one_object):
    colliders = [
        BoxCollider(
            0.2, thickness, offset=(column / 5, row * spacing - thickness / 2), one_way=True
        )
        for row in (1, 2, 3)
        for column in range(-4, 5)
    ]
    for group in [colliders] if is_one_object else [[collider] for collider in colliders]:
        scene.spawn(*group)
    character = spawn_character(scene, 0.03, 3 * spacing)
    for row in (2, 1, 0, 0):
        character.drop()
        scene.step(40)
        assert character.grounded
        assert character.owner.position == pytest.approx((0.03, row * spacing + 0.8), abs=0.01)


@pytest.mark.parametrize("x", [-2.2, -2.05, 2.01, 2.1, 2.2])
@pytest.mark.parametrize("thickness", [0.1, 0.5])
@pytest.mark.parametrize("is_crate", [False, True])
def test_end_of_a_one_way_row_does_not_disable_the_row_below(scene, x, thickness, is_crate):
    """The centre of mass is past the end of the rows, so the crate's rotation is locked."""
    for row in (0, 1):
        scene.spawn(BoxCollider(4, thickness, one_way=True), at=(0, (row - 0.5) * thickness))
    crate = Rigidbody(lock_rotation=True), BoxCollider(0.6, 1.6)
    obj = scene.spawn(*(crate if is_crate else [CharacterController()]), at=(x, 0.8))
    scene.step(60)
    assert obj.position == pytest.approx((x, 0.8), abs=0.01)


@pytest.mark.parametrize("degrees", [0, 25, -45])
@pytest.mark.parametrize("vertical_speed", [-4, 0, 4])
def test_character_drops_through_a_sloped_or_moving_platform(scene, degrees, vertical_speed):
    platform = spawn_slope(scene, degrees, one_way=True)
    platform.add(Rigidbody(type=BodyType.KINEMATIC))
    character = spawn_character(scene, 0, 0.4)
    platform[Rigidbody].velocity = (0, vertical_speed)
    scene.step(10)
    assert character.grounded
    character.drop()
    scene.step(40)
    assert get_foot_height(character) < platform.position.y - 3


@pytest.mark.parametrize("side", [-1, 1])
def test_character_does_not_drop_while_partly_on_solid_ground(scene, side):
    scene.spawn(BoxCollider(2, 0.2, one_way=True), at=(side, -0.1))
    scene.spawn(BoxCollider(2, 0.2), at=(-side, -0.1))
    character = spawn_character(scene)
    character.drop()
    assert all(scene.step() or character.grounded for _ in range(20))
    assert character.owner.position == pytest.approx((0, 0.8), abs=0.01)


@pytest.mark.parametrize("degrees", [0, 20, -35])
@pytest.mark.parametrize("uses_pymunk", [False, True])
def test_character_velocity_is_relative_to_a_conveyor(scene, degrees, uses_pymunk):
    belt = spawn_slope(scene, degrees)[BoxCollider]
    belt_velocity = crepe.Vec2.polar(2, math.radians(degrees))
    (belt.pymunk[0] if uses_pymunk else belt).surface_velocity = belt_velocity
    character = spawn_character(scene, 0, 0.3)
    for direction, factor in ((0, 1), (-1, -2)):
        character.move(direction)
        scene.step(20)
        start = character.owner.position
        scene.step(60)
        assert character.owner.position - start == pytest.approx(belt_velocity * factor, abs=0.02)


def test_character_at_rest_on_cratered_terrain_can_always_jump(example_count):
    jump_count = 0
    for seed in range(example_count):
        rng = random.Random(seed)
        scene = crepe.Scene(gravity=(0, -24))
        roughness = rng.uniform(0.2, 4)
        spacing = rng.uniform(0.3, 1.5)
        heights = [30, *(rng.uniform(0, roughness) for _ in range(int(16 / spacing))), 30]
        terrain = scene.spawn(Terrain.from_heights(heights, spacing, bottom=-20))[Terrain]
        for _ in range(rng.randrange(12)):
            terrain.carve((rng.uniform(4, 12), rng.uniform(-1, roughness)), rng.uniform(0.2, 1.5))
        character = spawn_character(scene, rng.uniform(3, 13), roughness + 1, 0)
        for _ in range(4):
            character.move(rng.choice((-1, 1)))
            scene.step(rng.randrange(30))
            character.move(0)
            scene.step(150)
            position = character.owner.position
            scene.step(10)
            assert character.owner.position.distance(position) < 0.005, f"seed={seed}: not at rest"
            assert character.grounded, f"seed={seed}: not grounded at {position}"
            has_headroom = not scene.objects_in_box(
                position + (-0.29, 0.8), position + (0.29, 2.4), ignore=character.owner
            )
            if has_headroom:
                assert measure_jump_height(character) > 1.4, f"seed={seed}: no jump at {position}"
                jump_count += 1
    assert jump_count > 3 * example_count


@pytest.mark.parametrize("rate", [60, 120])
def test_character_stays_grounded_on_random_walkable_terrain(rate):
    for seed in range(60):
        rng = random.Random(seed)
        scene = crepe.Scene(gravity=(0, -24), rate=rate)
        spacing = rng.uniform(0.3, 1.5)
        speed = rng.choice((3, 6, 12))
        max_slope = math.tan(math.radians(rng.uniform(20, 48)))
        heights = [0] * int(4 / spacing + 1)
        for _ in range(int(40 / spacing)):
            heights.append(heights[-1] + rng.uniform(-max_slope, max_slope) * spacing)
        if seed % 2:
            scene.spawn(Terrain.from_heights(heights, spacing, bottom=-30))
        else:
            scene.spawn(ChainCollider([(index * spacing, y) for index, y in enumerate(heights)]))
        character = spawn_character(scene, 1, 0.2, rate, speed=speed)
        character.move(1)
        while character.owner.position.x < 38:
            scene.step()
            assert character.grounded, f"seed={seed}: not grounded at {character.owner.position}"
            assert scene.time < 1 + 2 * 37 / speed, f"seed={seed}: too slow"


def test_character_stays_grounded_when_it_runs_uphill_into_a_wall(scene):
    spawn_slope(scene, 30)
    scene.spawn(BoxCollider(1, 20), at=(4, 0))
    character = spawn_character(scene, 0, 0.3, speed=12)
    character.move(1)
    assert all(scene.step() or character.grounded for _ in range(60))


@pytest.mark.parametrize("speed", [10, 500])
def test_one_way_platform_lets_any_body_pass_only_upward(zero_gravity_scene, speed):
    scene = zero_gravity_scene
    scene.spawn(BoxCollider(4, 0.02, one_way=True))
    rising_ball, falling_ball = (
        scene.spawn(Rigidbody(velocity=(0, -y * speed)), CircleCollider(0.1), at=(y, y))
        for y in (-1, 1)
    )
    scene.step(30)
    assert rising_ball.position.y == pytest.approx(speed / 2 - 1, abs=0.02)
    assert falling_ball.position.y == pytest.approx(0.11, abs=0.02)
