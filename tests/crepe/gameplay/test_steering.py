"""Steering behaviours, on a plain Rigidbody and on a CharacterController."""

import copy
import gc

import numpy as np
import pytest

import crepe
from crepe import (
    Arrived,
    BodyType,
    BoxCollider,
    CharacterController,
    PolygonCollider,
    Rigidbody,
    Steering,
)


def test_arrive_stops_on_the_target_without_overshoot(scene):
    agent = scene.spawn(Steering(5, 8))
    agent[Steering].arrive((6, 8))
    max_distance = max(scene.step() or agent.position.length for _ in range(240))
    assert agent.position == pytest.approx((6, 8), abs=0.01)
    assert max_distance == pytest.approx(10, abs=0.01)


def test_arrive_emits_arrived_once(scene):
    agent = scene.spawn(Steering(5, 8))
    events = []
    scene.on(Arrived, events.append)
    agent[Steering].arrive((6, 8))
    scene.step(240)
    assert events == [Arrived(agent)]


def test_seek_tracks_an_object_until_it_is_destroyed(scene):
    target = scene.spawn(at=(100, 0))
    agent = scene.spawn(Steering(5, 10))
    body = agent[Rigidbody]
    agent[Steering].seek(target)
    scene.step(15)
    assert body.velocity == pytest.approx((2.5, 0))
    target.position = (0, 100)
    body.type = BodyType.KINEMATIC
    scene.step(120)
    assert body.velocity == pytest.approx((0, 5), abs=0.2)
    target.destroy()
    scene.spawn(at=(50, 50))  # it reuses the target's row
    scene.step(60)
    assert body.velocity == (0, 0)


def test_flee_moves_only_while_the_threat_is_within_range(scene):
    threat = scene.spawn(at=(100, 0))
    agent = scene.spawn(Steering(), at=(0, 99))
    agent[Steering].flee(threat, within=3)
    scene.step(15)
    assert agent.position == pytest.approx((0, 99))
    threat.position = (0, 100)
    scene.step(120)
    assert agent.position.y < 97


def test_follow_passes_each_waypoint_and_stops_at_the_last(scene):
    agent = scene.spawn(Steering(), at=(0, 5))
    agent[Steering].follow([(5, 5), (5, 9), (-3, 9)])
    positions = [scene.step() or agent.position for _ in range(500)]
    for waypoint in ((5, 5), (5, 9)):
        assert min(position.distance(waypoint) for position in positions) < 0.5
    assert agent.position == pytest.approx((-3, 9), abs=0.03)


def test_follow_resumes_at_the_same_waypoint_after_being_disabled(scene):
    agent = scene.spawn(steering := Steering())
    steering.follow([(5, 0), (5, 20)])
    scene.step(180)
    steering.enabled = False
    steering.enabled = True
    scene.step(60)
    assert agent[Rigidbody].velocity == pytest.approx((0, 4), abs=0.3)


def test_walking_agent_steers_along_x_and_falls_along_y(scene, floor):
    agent = scene.spawn(Steering(walks=True), BoxCollider(1, 1), at=(0, 2))
    agent[Steering].arrive((4, 7))
    scene.step(500)
    assert agent.position == pytest.approx((4, 0.5), abs=0.03)


@pytest.mark.parametrize("is_steering_first", [False, True])
def test_top_down_character_moves_as_a_plain_body_does(zero_gravity_scene, is_steering_first):
    components = [CharacterController(top_down=True, speed=1), Steering(7, 9)]
    character = zero_gravity_scene.spawn(*components[:: -1 if is_steering_first else 1])
    plain_body = zero_gravity_scene.spawn(Steering(7, 9))
    for obj in (character, plain_body):
        obj[Steering].follow([(5, 0), (5, 6), (-2, 3)])
    for _ in range(360):
        zero_gravity_scene.step()
        assert character.position == pytest.approx(plain_body.position, abs=0.1)
    assert character.position == pytest.approx((-2, 3), abs=0.01)


@pytest.mark.parametrize("walks", [False, True])
def test_side_view_character_arrives_across_a_step_and_a_hill(scene, floor, walks):
    scene.spawn(BoxCollider(1, 0.3), at=(2, 0.15))
    scene.spawn(PolygonCollider([(4, 0), (10, 0), (7, 2)]))
    character = scene.spawn(CharacterController(), Steering(walks=walks), at=(0, 0.8))
    events = []
    scene.on(Arrived, events.append)
    character[Steering].arrive((9, 50))
    assert all(scene.step() or character[CharacterController].grounded for _ in range(300))
    assert character.position.x == pytest.approx(9, abs=0.02)
    assert events == [Arrived(character)]


@pytest.mark.parametrize("belt_speed", [-2, 2])
def test_character_arrives_on_a_conveyor(scene, floor, belt_speed):
    floor[BoxCollider].surface_velocity = (belt_speed, 0)
    character = scene.spawn(CharacterController(), Steering(), at=(0, 0.8))
    character[Steering].arrive((3, 0))
    scene.step(240)
    assert character.position.x == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("end_method", ["stop", "disable", "remove"])
def test_behavior_overrides_move_until_it_ends(scene, floor, end_method):
    character = scene.spawn(CharacterController(), steering := Steering(), at=(0, 0.8))
    character[CharacterController].move(-1)
    steering.seek((60, 0))
    scene.step(60)
    assert character[Rigidbody].velocity.x == pytest.approx(4)
    if end_method == "stop":
        steering.stop()
    elif end_method == "disable":
        steering.enabled = False
    else:
        character.remove(steering)
    scene.step(30)
    assert character[Rigidbody].velocity.x == pytest.approx(-6)


def test_steered_character_can_jump(scene, floor):
    character = scene.spawn(CharacterController(), Steering(), at=(0, 0.8))
    character[Steering].flee((-1, 9))
    scene.step(30)
    character[CharacterController].jump()
    peak_height = max(scene.step() or character.position.y for _ in range(60))
    assert (peak_height, character[Rigidbody].velocity.x) == pytest.approx((2.3, 4), abs=0.02)


@pytest.mark.parametrize("copy_component", [copy.copy, copy.deepcopy])
def test_copied_steering_follows_its_path_after_the_original_is_freed(copy_component):
    original = crepe.Steering()
    original.follow([(2, 0), (2, 3)])
    steering = copy_component(original)
    del original
    gc.collect()
    reused_memory = [np.full((2, 2), -50.0) for _ in range(100)]
    scene = crepe.Scene()
    agent = scene.spawn(steering)
    scene.step(300)
    assert agent.position == pytest.approx((2, 3), abs=0.05)
    del reused_memory
