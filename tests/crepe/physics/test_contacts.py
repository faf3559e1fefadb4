"""Collision and sensor events."""

import pytest

import crepe
from crepe import BoxCollider, CircleCollider, Material, Rigidbody, Script


class ContactRecorder(Script):
    def __init__(self):
        self.events = []

    def on_collision_enter(self, collision):
        self.events.append(("enter", collision.other))
        self.last_collision = collision

    def on_collision_exit(self, collision):
        self.events.append(("exit", collision.other))

    def on_sensor_enter(self, other):
        self.events.append(("sensor enter", other))

    def on_sensor_exit(self, other):
        self.events.append(("sensor exit", other))


def test_both_objects_receive_a_collision_with_opposite_normals(zero_gravity_scene):
    wall = zero_gravity_scene.spawn(BoxCollider(1, 4), ContactRecorder(), at=(3, 0))
    ball = zero_gravity_scene.spawn(
        Rigidbody(velocity=(4, 0)),
        CircleCollider(0.5, material=Material(bounce=1)),
        ContactRecorder(),
    )
    zero_gravity_scene.step(60)
    assert ball[ContactRecorder].events == [("enter", wall), ("exit", wall)]
    hit = ball[ContactRecorder].last_collision
    assert (*hit.point, *hit.normal, hit.speed) == pytest.approx((2.5, 0, -1, 0, 4), abs=0.01)
    assert wall[ContactRecorder].last_collision.normal == pytest.approx((1, 0))


def test_compound_body_enters_once_and_does_not_exit_while_sleeping(scene, floor):
    colliders = BoxCollider(1, 1, offset=(-1, 0)), BoxCollider(1, 1, offset=(1, 0))
    obj = scene.spawn(Rigidbody(), *colliders, ContactRecorder(), at=(0, 0.6))
    scene.step(120)
    assert obj[Rigidbody].sleeping
    obj[Rigidbody].wake()
    scene.step(5)
    assert obj[ContactRecorder].events == [("enter", floor)]
    floor.destroy()
    scene.step()
    assert obj[ContactRecorder].events == [("enter", floor), ("exit", floor)]


@pytest.mark.parametrize("speed", [5, 1000])
def test_sensor_reports_a_passing_body_and_does_not_block_it(zero_gravity_scene, speed):
    sensor = zero_gravity_scene.spawn(
        BoxCollider(0.1, 4, sensor=True), ContactRecorder(), at=(3, 0)
    )
    ball = zero_gravity_scene.spawn(Rigidbody(velocity=(speed, 0)), CircleCollider(0.1))
    zero_gravity_scene.step(60)
    assert sensor[ContactRecorder].events == [("sensor enter", ball), ("sensor exit", ball)]
    assert ball.position.x == pytest.approx(speed)


def test_new_sensor_reports_a_sleeping_body_once(scene, floor):
    crate = scene.spawn(Rigidbody(), BoxCollider(1, 1), at=(0, 0.5))
    scene.step(90)
    sensor = scene.spawn(CircleCollider(0.2, sensor=True), ContactRecorder(), at=(0, 0.8))
    scene.step(120)
    crate[Rigidbody].wake()
    scene.step(5)
    assert sensor[ContactRecorder].events == [("sensor enter", crate)]


def test_handler_may_destroy_spawn_and_change_body_type(scene, floor):
    balls = [scene.spawn(Rigidbody(), CircleCollider(0.4), at=(x, 1)) for x in range(-20, 20)]

    @scene.on(crepe.CollisionEnter)
    def replace_ball(hit):
        if hit.other in balls:
            hit.other[Rigidbody].type = crepe.BodyType.STATIC
            scene.spawn(CircleCollider(0.1), at=hit.point, tag="mark")
            hit.other.destroy()

    scene.step(60)
    assert len(scene.find_all(tag="mark")) == 40
    assert not any(ball.alive for ball in balls)


def test_keyboard_interrupt_in_a_handler_propagates(scene, floor):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    scene.on(crepe.CollisionEnter, raise_interrupt)
    scene.spawn(Rigidbody(), CircleCollider(0.4), at=(0, 0.5))
    with pytest.raises(KeyboardInterrupt):
        scene.step(60)
    scene.step(60)
