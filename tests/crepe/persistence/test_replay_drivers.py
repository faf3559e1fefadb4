"""Recording and playback of input bindings, and the isolation of Store writes in playback."""

import random
import shutil

import pytest

import crepe
from crepe import Replay, Scene, Store


class Jumper(crepe.Script):
    def __init__(self, keys):
        self.keys = keys
        self.log = []

    def start(self):
        self.scene.input.bind("duck", self.keys[1])
        self.on(crepe.ActionDown, lambda event: self.log.append((self.scene.steps, event)))
        self.on(crepe.Click, lambda _: self.scene.input.bind("jump", self.keys[2]))
        self.every(0.4, lambda: self.scene.input.bind("jump", self.keys[0]))

    def fixed_update(self, dt):
        self.log.append([self.scene.input.held("jump"), self.scene.input.pressed("duck")])

    def hash_state(self):
        return self.log


def create_jumper_game(keys):
    def build(scene):
        scene.input.bind("jump", keys[0])
        scene.spawn(Jumper(keys))

    return build


@pytest.mark.parametrize("seed", range(20))
def test_playback_uses_the_recorded_bindings_when_the_game_binds_other_keys(seed, tmp_path):
    rng = random.Random(seed)
    scene = Scene()
    replay = Replay.record(scene)
    create_jumper_game("abc")(scene)
    operations = [
        *[lambda: scene.input.press(rng.choice("abc"))] * 3,
        *[lambda: scene.input.release(rng.choice("abc"))] * 3,
        lambda: scene.input.click((0, 0)),
        lambda: scene.input.bind("jump", rng.choice("abc")),  # as an options screen does
        lambda: setattr(scene, "paused", rng.random() < 0.3),
    ]
    scene.step()
    for _ in range(150):
        rng.choice(operations)()
        scene.advance(rng.choice([0.004, 0.02, 0.04]))
    scene.step()
    replay.save(tmp_path / "run")
    replayed_scene = Replay.load(tmp_path / "run").play(create_jumper_game("xyz"))
    assert replayed_scene.state_hash() == scene.state_hash()
    assert [True, False] in replayed_scene.components(Jumper)[0].log


def test_store_writes_during_playback_stay_in_memory(tmp_path):
    store = Store("game", folder=tmp_path)
    values_read = []

    class Autosave(crepe.Script):
        def update(self, dt):
            store["frame"] = 1

    def build_second_level(scene):
        scene.spawn(Autosave())
        scene.after(0.1, store.clear)
        scene.after(0.15, lambda: Store("game", "other", folder=tmp_path / "new").update(a=1))

    def build(scene):
        store["level"] = 1
        scene.after(
            0.1, lambda: (values_read.append(store["level"]), scene.switch(build_second_level))
        )

    scene = Scene()
    replay = Replay.record(scene)
    build(scene)
    scene.step(30)
    shutil.rmtree(tmp_path / "new")
    store["level"] = 9
    replay.play(build)
    scene = replay.start(build)
    for frame in range(30):
        scene.advance(1 / 60)
        store["outside"] = frame  # outside game code, so it is written to disk
    assert dict(store) == {"level": 9, "outside": 29}
    assert (values_read, (tmp_path / "new").exists()) == ([1, 1, 1], False)
