"""Spawning and finding objects, and what `Scene.switch` preserves."""

import math
import random
from dataclasses import dataclass

import pytest

import crepe
from crepe import BoxCollider, CircleCollider, Component, Fill, Rigidbody


@dataclass
class Loot(Component):
    coins: int = 1


def test_objects_are_found_by_name_tag_and_component(scene):
    a = scene.spawn(Loot(), name="a", tag="chest")
    b = scene.spawn(Loot(), Rigidbody(), tag="chest")
    assert scene.find("a") is a
    assert scene.find_all(tag="chest") == scene.find_all(Loot) == [a, b]
    assert scene.find_all(Loot, Rigidbody) == [b]


def test_lookups_follow_changes_of_name_and_tag(scene):
    a = scene.spawn(name="a", tag="chest")
    b = scene.spawn(tag="chest")
    a.name = "c"
    b.tag = None
    assert scene.find("a") is None
    assert scene.find("c") is a
    assert scene.find_all(tag="chest") == [a]
    a.destroy()
    assert scene.find("c") is None
    assert scene.objects == [b]


@pytest.mark.parametrize(
    ("spawn", "error", "message"),
    [
        (lambda scene: scene.spawn(Rigidbody), TypeError, "call the class"),
        (lambda scene: scene.spawn(Rigidbody(), Rigidbody()), ValueError, "only one"),
        (lambda scene: scene.spawn(Loot(), at=(math.nan, 0)), ValueError, "at .*nan"),
        (lambda scene: scene.spawn(at="ab"), TypeError, "at "),
        (lambda scene: scene.spawn(angle=math.inf), ValueError, "angle"),
        (lambda scene: scene.spawn(parent=crepe.Scene().spawn()), ValueError, "another scene"),
        (lambda scene: scene.spawn(Fill("no such colour")), ValueError, "no such colour"),
    ],
)
def test_rejected_spawn_changes_nothing(scene, spawn, error, message):
    expected_hash = scene.state_hash()
    with pytest.raises(error, match=message):
        spawn(scene)
    assert scene.objects == []
    assert scene.state_hash() == expected_hash


def test_collider_of_returns_none_for_the_null_shape_index(scene):
    assert scene.collider_of(0) is None


def test_engine_events_pass_through_an_overridden_emit():
    event_types = []

    class LoggingScene(crepe.Scene):
        def emit(self, event):
            event_types.append(type(event))
            super().emit(event)

    scene = LoggingScene()
    scene.spawn(Rigidbody(10), crepe.HingeJoint(break_force=1))
    scene.step(3)
    assert event_types == [crepe.JointBroke]


def test_switch_does_not_reseed_random(scene):
    reference_rng = random.Random(0)
    assert scene.random.random() == reference_rng.random()
    scene.switch(lambda scene: None)
    assert scene.random.random() == reference_rng.random()


def test_switch_preserves_the_velocity_and_layer_rules_of_a_persistent_body(scene):
    ball = scene.spawn(Rigidbody(velocity=(1, 0)), CircleCollider(0.2, layer="debris"), at=(0, 1))
    ball.persistent = True
    scene.set_collides("debris", "default", False)
    scene.switch(lambda scene: scene.spawn(BoxCollider(20, 1)))
    scene.step(60)
    assert ball.position == pytest.approx((1, 1 - 9.81 / 2 * 59 / 60))


def test_persistent_script_receives_contacts_of_a_collider_added_after_a_switch(scene):
    class Recorder(crepe.Script):
        def on_collision_enter(self, collision):
            other_names.append(collision.other.name)

    other_names = []
    player = scene.spawn(Recorder(), at=(0, 1))
    player.persistent = True
    scene.switch(lambda scene: scene.spawn(BoxCollider(20, 1), name="floor"))
    player.add(Rigidbody())
    player.add(CircleCollider(0.2))
    scene.step(60)
    assert other_names == ["floor"]


@pytest.mark.parametrize("paused", [False, True])
def test_switch_keeps_only_persistent_objects_and_their_timers(scene, paused):
    log = []
    script = crepe.Script()
    player = scene.spawn(script, parent=scene.spawn(crepe.BoxCollider(1, 1)))
    player.persistent = True
    child = scene.spawn(parent=player)
    script.after(1, lambda: log.append("script timer"))
    scene.after(1, lambda: log.append("scene timer"))

    def build_next_level(scene):
        log.append(scene.spawn(name="next"))

    scene.on(crepe.KeyDown, lambda _: scene.switch(build_next_level))
    scene.gravity = 0, 0
    scene.paused = paused
    for _ in range(70):
        scene.input.tap("a")
        scene.advance(1 / 60)
    assert scene.objects == [player, child, scene.find("next")]
    assert log == [scene.find("next"), "script timer"]
    assert scene.gravity == (0, -9.81)
    assert scene.objects_at((0, 0)) == []
