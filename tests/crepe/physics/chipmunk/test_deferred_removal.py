"""The removal of large batches of shapes that are in contact."""

import pytest

from crepe import BoxCollider, Rigidbody
from tests.crepe.physics.body_helpers import spawn_box_body


def test_batch_of_touching_bodies_is_removed(scene, floor):
    bodies = [
        spawn_box_body(scene, (column - 20, 0.5 + row)) for column in range(40) for row in range(4)
    ]
    scene.step(20)
    for body in bodies[::2]:
        body.owner.destroy()
    scene.step(120)
    assert len(scene.pymunk.shapes) == 81
    assert max(body.owner.position.y for body in bodies[1::2]) == pytest.approx(1.5, abs=0.05)


@pytest.mark.parametrize("step_count", [10, 120], ids=["awake", "asleep"])
def test_batch_removal_while_paused_preserves_the_other_bodies(scene, step_count):
    tiles = [scene.spawn(BoxCollider(1, 1), at=(x, -0.5)) for x in range(600)]
    boxes = [scene.spawn(Rigidbody(), BoxCollider(0.9, 1), at=(x, 0.5)) for x in range(600)]
    scene.step(step_count)
    scene.paused = True
    for obj in (*tiles[:200], *boxes[400:]):
        obj.destroy()
    scene.advance(1 / 60)
    scene.step(60)
    assert all(box.position.y < -3 for box in boxes[1:199])
    assert all(box.position.y > 0.48 for box in boxes[201:400])
    assert len(scene.pymunk.shapes) == len(scene.pymunk.bodies) == 800
