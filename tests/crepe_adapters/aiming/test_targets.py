import pytest

from crepe import BoxCollider, CharacterController, CircleCollider, Rigidbody
from crepe_adapters import ARROW, Health, aim, find_throw
from tests.crepe_adapters.aiming.simulation import create_kinematic_body
from tests.crepe_adapters.top_down_scenes import spawn_barricade


def spawn_child_of_character(scene):
    scene.spawn(BoxCollider(99, 1), at=(0, -0.5))
    enemy = scene.spawn(CharacterController(), at=(10, 0.8))
    enemy[CharacterController].move(0.5)
    return scene.spawn(CircleCollider(0.2), parent=enemy, at=(0, 1))


def spawn_character_on_platform(scene):
    scene.spawn(create_kinematic_body((0, 2)), BoxCollider(3, 0.2), at=(10, 1))
    return scene.spawn(CharacterController(), at=(10, 1.9))


def spawn_crate_on_platform(scene):
    scene.spawn(create_kinematic_body((1, 2)), BoxCollider(9, 0.2), at=(10, 1))
    return scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(10, 1.6))


def spawn_character_on_slope(scene):
    scene.spawn(BoxCollider(99, 1, angle=0.4), at=(10, -0.6))
    enemy = scene.spawn(CharacterController(), at=(10, 1))
    enemy[CharacterController].move(0.5)
    return enemy


def spawn_child_of_rotating_body(scene):
    wheel = scene.spawn(create_kinematic_body((1, 0), 2), CircleCollider(0.3), at=(10, 5))
    return scene.spawn(parent=wheel, at=(3, 0))


@pytest.mark.parametrize(
    "spawn_target",
    [
        spawn_child_of_character,
        spawn_character_on_platform,
        spawn_crate_on_platform,
        spawn_character_on_slope,
        spawn_child_of_rotating_body,
    ],
)
def test_target_motion_predicts_future_position(scene, spawn_target):
    target = spawn_target(scene)
    scene.step(60)
    throw = aim(scene, (0, 1.5), target, time=1.5)
    scene.step(throw.steps)
    assert target.position.distance(throw.end) < 0.01


def test_target_motion_excludes_jump_velocity(scene, floor):
    enemy = scene.spawn(Rigidbody(velocity=(0, 5)), BoxCollider(0.6, 1.6), at=(10, 0.8))
    assert find_throw(scene, (0, 1), enemy).end == pytest.approx((10, 0.8))


def test_point_target_elevation_defaults_to_top_of_cover(zero_gravity_scene):
    scene = zero_gravity_scene
    spawn_barricade(scene)
    scene.spawn(BoxCollider(2, 2, elevation=(2, 3)), at=(2, 0))
    elevations = [find_throw(scene, (0, 0), (x, 0), elevation=1.5).elevations[-1] for x in (2, 5)]
    assert elevations == pytest.approx([0.1, 1.1])


def test_arrow_clears_cover_to_hit_target_without_elevation_range(zero_gravity_scene):
    scene = zero_gravity_scene
    spawn_barricade(scene)
    enemy = scene.spawn(CharacterController(top_down=True), Health(100), at=(6, 0))
    aim(scene, (0, 0), enemy, speed=60, ball=ARROW, elevation=1.5).launch()
    scene.step(30)
    assert enemy[Health].value < 100
