"""A scene that is used from more than one thread."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe_adapters import Health, hurt, launch_bullet

CALLS = {
    "spawn": lambda scene, box: scene.spawn(Rigidbody(), CircleCollider(0.2), at=(9, 1)),
    "destroy": lambda scene, box: box.destroy(),
    "add": lambda scene, box: box.add(CircleCollider(0.1)),
    "move": lambda scene, box: box.teleport((3, 3)),
    "disable": lambda scene, box: setattr(box[Rigidbody], "enabled", False),
    "setting": lambda scene, box: setattr(box[Rigidbody], "damping", 1),
    "gravity": lambda scene, box: setattr(scene, "gravity", (0, 1)),
    "velocity": lambda scene, box: setattr(box[Rigidbody], "velocity", (1, 0)),
    "timer": lambda scene, box: scene.after(1, print),
    "emit": lambda scene, box: scene.emit("event"),
    "hurt": lambda scene, box: hurt(box, 1),
    "bullet": lambda scene, box: launch_bullet(scene, (0, 9), (1, 0)),
    "query": lambda scene, box: scene.raycast((0, 5), (0, -5)),
    "step": lambda scene, box: scene.step(),
    "switch": lambda scene, box: scene.switch(print),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_call_during_a_step_of_another_thread_raises_and_changes_nothing(scene, floor, call):
    box = scene.spawn(Rigidbody(), BoxCollider(1, 1), Health(), at=(0, 0.5))

    def call_from_worker():
        expected_hash = scene.state_hash()
        with pytest.raises(RuntimeError, match="another thread is stepping"):
            pool.submit(call, scene, box).result(timeout=60)
        assert scene.state_hash() == expected_hash

    with ThreadPoolExecutor(1) as pool:
        timer = scene.after(0, call_from_worker)
        scene.step()
        assert not timer.active
        pool.submit(call, scene, box).result(timeout=60)  # it is allowed between steps


def test_spawns_that_race_with_steps_are_all_simulated(scene, floor):
    for index in range(200):
        position = index % 50 - 25, 0.5 + index // 50
        scene.spawn(Rigidbody(can_sleep=False), BoxCollider(1, 1), at=position)
    balls = []

    def spawn_balls():
        while len(balls) < 150:
            try:
                position = 30 + 0.45 * len(balls), 0.3
                balls.append(scene.spawn(Rigidbody(), CircleCollider(0.2), at=position))
                scene.raycast((0, 9), (0, -9))
            except RuntimeError:
                time.sleep(0.0001)

    with ThreadPoolExecutor(1) as pool:
        spawner = pool.submit(spawn_balls)
        while not spawner.done():
            scene.step()
            time.sleep(0.0001)
        spawner.result()
    scene.step(60)
    assert [ball.position.y for ball in balls] == pytest.approx([0.2] * 150, abs=0.01)
