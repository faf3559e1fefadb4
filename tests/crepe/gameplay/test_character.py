"""Walking, jumping and pushing with CharacterController."""

import math

import pytest

from crepe import (
    BodyType,
    BoxCollider,
    CharacterController,
    PolygonCollider,
    Rigidbody,
)
from tests.crepe.gameplay.character_scenes import (
    get_foot_height,
    measure_max_foot_height,
    spawn_character,
)


def spawn_settled_character(scene, **options):
    return spawn_character(scene, step_count=5, **options)


@pytest.mark.parametrize("top_down", [False, True])
def test_character_is_frozen_while_its_body_is_static(scene, top_down):
    scene.spawn(BoxCollider(40, 1, one_way=True), at=(0, -0.5))
    character = spawn_settled_character(scene, top_down=top_down)
    body = character.owner[Rigidbody]
    start = character.owner.position
    body.type = BodyType.STATIC
    character.move(1)
    character.drop()
    scene.step(30)
    assert character.owner.position == start
    body.type = BodyType.DYNAMIC
    scene.step(30)
    assert character.owner.position.x > 2


def test_character_velocity_follows_the_input_across_tile_seams(scene):
    for x in range(-2, 30):
        scene.spawn(BoxCollider(1, 1), at=(x, -0.5))
    character = spawn_settled_character(scene)
    character.move(1)
    assert all(scene.step() or character.grounded for _ in range(120))
    assert character.owner.position.x == pytest.approx(12 - 0.25, abs=0.05)
    character.move(0)
    scene.step(10)
    assert character.owner[Rigidbody].velocity.x == pytest.approx(0)


@pytest.mark.parametrize(("delay_steps", "expects_jump"), [(4, True), (12, False)])
def test_jump_is_allowed_only_within_coyote_time(scene, delay_steps, expects_jump):
    scene.spawn(BoxCollider(4, 1), at=(0, -0.5))
    character = spawn_settled_character(scene)
    character.move(1)
    while character.grounded:
        scene.step()
    scene.step(delay_steps)
    character.jump()
    assert (measure_max_foot_height(character) > 1) == expects_jump


@pytest.mark.parametrize(("request_height", "expects_jump"), [(0.3, True), (1.5, False)])
def test_jump_is_buffered_only_shortly_before_landing(scene, floor, request_height, expects_jump):
    character = spawn_settled_character(scene, foot_height=2)
    while get_foot_height(character) > request_height:
        scene.step()
    character.jump()
    scene.step(50)
    assert (get_foot_height(character) > 0.5) == expects_jump


@pytest.mark.parametrize("degrees", [10, 30, 45])
def test_character_stops_and_resumes_on_a_hill_without_sliding(scene, floor, degrees):
    hill_height = 4 * math.tan(math.radians(degrees))
    scene.spawn(PolygonCollider([(2, 0), (6, hill_height), (8, hill_height), (12, 0)]))
    character = spawn_settled_character(scene)
    character.move(1)
    scene.step(45)
    character.move(0)
    scene.step(20)
    rest_position = character.owner.position
    scene.step(120)
    assert character.owner.position == pytest.approx(rest_position, abs=0.01)
    character.move(1)
    assert sum(scene.step() or not character.grounded for _ in range(150)) <= 2
    assert character.owner.position.x > 13


def test_character_cannot_climb_a_slope_above_max_slope(scene, floor):
    scene.spawn(PolygonCollider([(2, 0), (8, 9), (8, 0)]))
    character = spawn_settled_character(scene)
    character.move(1)
    assert measure_max_foot_height(character, 400) < 1
    assert get_foot_height(character) < 0.4


@pytest.mark.parametrize(
    ("rise", "expects_climb"), [(0.02, True), (0.1, True), (0.34, True), (0.45, False)]
)
def test_character_climbs_stairs_only_up_to_step_height(scene, floor, rise, expects_climb):
    for index in range(4):
        scene.spawn(BoxCollider(40, rise), at=(22 + 0.4 * index, rise * (index + 0.5)))
    character = spawn_settled_character(scene)
    character.move(1)
    scene.step(90)
    assert get_foot_height(character) == pytest.approx(4 * rise * expects_climb, abs=0.01)
    assert (character.owner.position.x > 5) == expects_climb


def test_kinematic_platform_carries_the_character(scene):
    platform = scene.spawn(Rigidbody(type=BodyType.KINEMATIC), BoxCollider(3, 1), at=(0, -0.5))
    character = spawn_settled_character(scene)
    for step in range(300):
        platform[Rigidbody].move_to((3 * math.sin(step / 30), 1.5 * math.cos(step / 20) - 2))
        scene.step()
        assert character.owner.position - platform.position == pytest.approx((0, 1.3), abs=0.02)


@pytest.mark.parametrize(("mass", "expects_motion"), [(30, True), (3000, False)])
def test_character_pushes_a_crate_only_if_it_is_light(scene, floor, mass, expects_motion):
    crate = scene.spawn(Rigidbody(mass), BoxCollider(1, 1), at=(1, 0.5))
    spawn_settled_character(scene).move(1)
    scene.step(60)
    assert (crate.position.x > 2) == expects_motion


@pytest.mark.parametrize("top_down", [False, True])
def test_character_does_not_penetrate_a_crate_that_it_pushes_against_a_wall(scene, top_down):
    scene.spawn(BoxCollider(40, 1), at=(0, -0.5))
    scene.spawn(BoxCollider(1, 6), at=(5.5, 3))
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(3, 0.5))
    obj = scene.spawn(CharacterController(top_down=top_down), at=(0, 0.8 - 0.3 * top_down))
    obj[CharacterController].move(1)
    scene.step(300)
    assert (obj.position.x, crate.position.x) == pytest.approx((3.7, 4.5), abs=0.025)


@pytest.mark.parametrize("jump_height", [0.5, 1.5, 4])
def test_jump_reaches_jump_height(scene, floor, jump_height):
    character = spawn_settled_character(scene, jump_height=jump_height)
    character.jump()
    assert measure_max_foot_height(character, 150) == pytest.approx(jump_height, abs=0.02)


@pytest.mark.parametrize("jump_height", [0.5, 1.5, 4])
def test_cut_jump_lowers_the_apex(scene, floor, jump_height):
    character = spawn_settled_character(scene, jump_height=jump_height)
    character.jump()
    scene.step(150)
    character.jump()
    scene.step(2)
    character.cut_jump()
    assert measure_max_foot_height(character) < 0.5 * jump_height


@pytest.mark.parametrize(("platform_height", "expects_landing"), [(1.2, True), (1.7, False)])
def test_one_way_platform_supports_only_a_character_that_rose_above_it(
    scene, floor, platform_height, expects_landing
):
    scene.spawn(BoxCollider(4, 0.3, one_way=True), at=(0, platform_height - 0.15))
    character = spawn_settled_character(scene)
    character.jump()
    scene.step(100)
    assert get_foot_height(character) == pytest.approx(platform_height * expects_landing, abs=0.01)
    character.drop()
    scene.step(60)
    assert get_foot_height(character) == pytest.approx(0, abs=0.01)


def test_top_down_diagonal_input_is_clamped_to_full_speed(scene):
    character = spawn_settled_character(scene, top_down=True)
    character.move(1, 1)
    scene.step(20)
    assert character.owner[Rigidbody].velocity == pytest.approx((18**0.5, 18**0.5))


def test_wall_stops_a_top_down_character(scene):
    scene.spawn(BoxCollider(1, 99), at=(3, 0))
    character = spawn_settled_character(scene, top_down=True)
    character.move(1, 1)
    scene.step(80)
    assert character.owner.position.x == pytest.approx(2.2, abs=0.016)
