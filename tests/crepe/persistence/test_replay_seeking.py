import random

import crepe
from crepe import BoxCollider, Replay, Rigidbody


class BoxDropper(crepe.Script):
    checkpoint = None

    def start(self):
        self.on(crepe.Click, self.drop_box)
        self.on(crepe.KeyDown, self.undo_drop)

    def drop_box(self, click):
        self.checkpoint = self.scene.create_snapshot()
        self.scene.spawn(Rigidbody(), BoxCollider(1, 1), at=click.position)

    def undo_drop(self, event):
        self.scene.restore_snapshot(self.checkpoint, keep_input=True)


def build_level(scene):
    scene.spawn(BoxCollider(99, 1), BoxDropper(), at=(0, -0.5))


def record_game(undo_indices=()):
    """Return the replay, and the state hash after each of its steps."""
    scene = crepe.Scene()
    replay = Replay.record(scene)
    build_level(scene)
    hashes = [scene.state_hash()]
    for index in range(700):
        if index % 50 == 5:
            scene.input.click((index / 300, 4))
        if index in undo_indices:
            scene.input.tap("u")
        scene.step()
        hashes.append(scene.state_hash())
    return replay, hashes


def test_seek_reaches_the_recorded_state_in_either_direction():
    replay, hashes = record_game()
    scene = replay.start(build_level)
    for step in [700, 0, *random.Random(1).sample(range(700), 10)]:
        replay.seek(scene, step)
        assert scene.state_hash() == hashes[step]


def test_a_replay_plays_and_seeks_through_an_undo_by_a_script():
    replay, hashes = record_game(undo_indices=(130, 440))
    scene = replay.start(build_level)
    for step in (700, 100, 131, 450, 135):
        replay.seek(scene, step)
        assert scene.state_hash() == hashes[step]


def test_seek_moves_a_lagging_camera_to_its_target(scene):
    def build_chase(scene):
        runner = scene.spawn(Rigidbody(velocity=(9, 0), gravity_scale=0), name="runner")
        scene.spawn(crepe.Camera(follow=runner, lag=0.5))

    replay = Replay.record(scene)
    build_chase(scene)
    scene.step(300)
    replayed_scene = replay.start(build_chase)
    replay.seek(replayed_scene, 240)
    assert abs(replayed_scene.components(crepe.Camera)[0].owner.position.x - 36) < 0.2
    replay.seek(replayed_scene, 300)
    assert replayed_scene.state_hash() == scene.state_hash()
