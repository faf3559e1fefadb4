import pytest

import crepe
from crepe import BoxCollider, CircleCollider, Rigidbody

CHANGES = {
    "mass": lambda scene, ball: setattr(ball[Rigidbody], "mass", 7),
    "velocity": lambda scene, ball: setattr(ball[Rigidbody], "velocity", (1, 0)),
    "force": lambda scene, ball: ball[Rigidbody].apply_force((1, 0)),
    "gravity_scale": lambda scene, ball: setattr(ball[Rigidbody], "gravity_scale", 2),
    "collider": lambda scene, ball: ball.add(BoxCollider(0.1, 0.1)),
    "material": lambda scene, ball: setattr(ball[CircleCollider], "material", crepe.materials.ICE),
    "enabled": lambda scene, ball: setattr(ball[CircleCollider], "enabled", False),
    "joint": lambda scene, ball: ball.add(crepe.HingeJoint(None, (0, 9))),
    "timer": lambda scene, ball: scene.after(1, ball.destroy),
    "gravity": lambda scene, ball: setattr(scene, "gravity", (0, -1)),
    "wind": lambda scene, ball: setattr(scene, "wind", (3, 0)),
    "random": lambda scene, ball: scene.random.random(),
}


def create_scene():
    scene = crepe.Scene()
    scene.spawn(BoxCollider(9, 1))
    return scene, scene.spawn(Rigidbody(), CircleCollider(0.5), at=(0, 5))


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_state_hash_covers_state_that_affects_the_future(change):
    (scene, ball), (other_scene, other_ball) = create_scene(), create_scene()
    change(scene, ball)
    assert scene.state_hash() != other_scene.state_hash()
    change(other_scene, other_ball)
    assert scene.state_hash() == other_scene.state_hash()


def test_state_hash_covers_when_a_timer_is_due():
    hashes = set()
    for seconds in (1, 2):
        scene, ball = create_scene()
        scene.after(seconds, ball.destroy)
        hashes.add(scene.state_hash())
    assert len(hashes) == 2
