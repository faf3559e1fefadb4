import gzip
import json

import pytest

import crepe
from crepe import Replay


def build_two_player_level(scene):
    for index, key in enumerate(("w", "up")):
        scene.input.bind(f"jump {index}", key, "pad a", device_index=index)
    scene.input.bind("confirm", "pad a")

    @scene.on(crepe.ActionDown)
    def spawn_marker(event):
        scene.spawn(name=event.action)


def get_names(scene):
    return [item.name for item in scene.objects]


def test_binding_with_a_device_index_listens_to_that_gamepad_and_its_keys(scene):
    build_two_player_level(scene)
    scene.input.move_pad("pad a", 1.0, device_index=1)
    scene.step()
    assert get_names(scene) == ["jump 1", "confirm"]
    scene.input.move_pad("pad a", 1.0)
    scene.input.move_pad("pad a", 0.0, device_index=1)
    scene.input.tap("up")
    scene.step()
    assert get_names(scene)[2:] == ["jump 0", "jump 1"]
    assert scene.input.held("confirm")
    assert not scene.input.released("pad a")
    assert scene.input.released("pad a", device_index=1)


def test_axis_is_polled_for_one_gamepad_or_for_all(scene):
    scene.input.move_pad("stick left", 0.75, device_index=0)
    scene.input.move_pad("stick right", 0.25, device_index=3)
    scene.step()
    values = [
        scene.input.axis("stick left", "stick right", device_index=index)
        for index in (0, 1, 3, None)
    ]
    assert values == [-0.75, 0, 0.25, -0.5]


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda controls: controls.bind("jump", "pad a", device_index=16), "device_index"),
        (lambda controls: controls.move_pad("pad a", 1, device_index=-1), "device_index"),
        (lambda controls: controls.held("space", device_index=0), "not to 'space'"),
        (lambda controls: controls.start_rumble(2), "strength"),
        (lambda controls: setattr(controls, "dead_zone", 1), "dead_zone"),
    ],
)
def test_invalid_argument_raises(scene, call, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        call(scene.input)


def test_replay_file_keeps_devices(scene, tmp_path):
    replay = Replay.record(scene)
    build_two_player_level(scene)
    scene.input.connect_pad(1)
    scene.input.move_pad("pad a", 1.0, device_index=1)
    scene.step(2)
    replay.save(tmp_path / "run.replay")
    replayed_scene = Replay.load(tmp_path / "run.replay").play(build_two_player_level)
    assert get_names(replayed_scene) == ["jump 1", "confirm"]
    assert replayed_scene.input.pad_indices == (1,)


@pytest.mark.parametrize("version", [1, 2])
def test_gamepad_input_of_an_earlier_replay_format_is_on_device_0(tmp_path, version):
    content = {
        **{"format": "crepe replay", "version": version, "options": {}, "notes": {}, "steps": 1},
        **{"checks": {}, "bindings": [], "simulation": 1, "solver": 0},
        "inputs": [[0, True, [["PadMove", "pad a", 1.0]]]],
    }
    (tmp_path / "run.replay").write_bytes(gzip.compress(json.dumps(content).encode()))
    assert Replay.load(tmp_path / "run.replay").inputs[0].events == [crepe.PadMove("pad a", 1, 0)]


def test_scene_file_keeps_the_device_of_a_binding(scene, tmp_path):
    scene.input.bind("jump", "pad a", device_index=2)
    crepe.save_scene(scene, tmp_path / "game.scene")
    loaded_scene = crepe.load_scene(tmp_path / "game.scene", lambda scene: None)
    for index in (0, 2):
        loaded_scene.input.move_pad("pad a", 1.0, device_index=index)
        loaded_scene.step()
        assert loaded_scene.input.held("jump") == (index == 2)
