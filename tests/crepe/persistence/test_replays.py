"""Replay: round trips, divergence, invalid files, and compatibility across versions."""

import gzip
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import crepe
from crepe import Replay, ReplayDiverged, ReplayUnverified, Scene
from crepe.persistence.replays import SIMULATION_VERSION
from crepe_demos import cli

RELEASED_DIRECTORY = Path(__file__).parents[2] / "data/released"
CURRENT_REPLAY_PATH = RELEASED_DIRECTORY.parent / "current.replay"


def build_click_level(scene):
    scene.spawn(crepe.BoxCollider(40, 1), at=(0, -0.5))

    @scene.on(crepe.Click)
    def drop_box(click):
        scene.spawn(crepe.Rigidbody(), crepe.BoxCollider(1, 1), at=click.position)


@pytest.mark.parametrize("name", ["clicks.replay", "grenades.replay"])
def test_released_replay_round_trips_through_load_and_save(name, tmp_path):
    original = json.loads(gzip.decompress((RELEASED_DIRECTORY / name).read_bytes()))
    Replay.load(RELEASED_DIRECTORY / name).save(tmp_path / name)
    rewritten = json.loads(gzip.decompress((tmp_path / name).read_bytes()))
    assert original["inputs"]
    for *_, events in original["inputs"]:
        events[:] = [[*event, 0] if event[0] == "PadMove" else event for event in events]
    assert rewritten == original | {"version": 3, "simulation": 1, "solver": 0, "bindings": []}


def test_released_replay_plays_all_its_input_with_a_warning():
    replay = Replay.load(RELEASED_DIRECTORY / "clicks.replay")
    with pytest.warns(ReplayUnverified, match="cannot be verified.*simulation version 1") as caught:
        scene = replay.play(build_click_level)
    assert not replay.verifiable
    assert scene.steps == 300
    assert len(scene.find_all(crepe.Rigidbody)) == 10
    assert caught[0].filename == __file__


def test_demo_command_reports_that_a_released_replay_is_unverified(capsys):
    cli.main(["--replay", str(RELEASED_DIRECTORY / "grenades.replay"), "--headless"])
    output = capsys.readouterr().out
    assert "cannot be verified" in output
    assert f"Played {Replay.load(RELEASED_DIRECTORY / 'grenades.replay').steps / 60:g} s" in output


def test_replay_from_another_solver_is_unverified():
    scene = Scene()
    replay = Replay.record(scene)
    scene.step(3)
    assert replay.verifiable
    replay.solver += 1
    with pytest.warns(ReplayUnverified, match="another contact solver"):
        assert replay.play(build_click_level).steps == 3


def build_mixed_level(scene):
    build_click_level(scene)
    for row in range(4):
        scene.spawn(crepe.Rigidbody(), crepe.BoxCollider(1, 1), at=(0.02 * row, row + 0.5))
    scene.spawn(
        crepe.Rigidbody(), crepe.CircleCollider(0.3), crepe.HingeJoint(at=(2, 4)), at=(5, 4)
    )
    scene.spawn(crepe.CharacterController(), at=(-4, 1))[crepe.CharacterController].move(1)


def record_current_replay():
    """Run this after incrementing SIMULATION_VERSION."""
    scene = Scene()
    replay = Replay.record(scene)
    build_mixed_level(scene)
    scene.input.click((0.3, 6))
    scene.step(120)
    replay.save(CURRENT_REPLAY_PATH)


def test_simulation_matches_the_replay_of_the_current_simulation_version():
    replay = Replay.load(CURRENT_REPLAY_PATH)
    assert replay.simulation == SIMULATION_VERSION
    if not replay.verifiable or sys.platform != "linux":
        pytest.skip("the replay was recorded with another contact solver or math library")
    assert replay.play(build_mixed_level).state_hash().startswith(replay.checks[120])


def build_pausable_level(scene, perturbation_step=None):
    def toggle_pause():
        scene.paused = not scene.paused

    def perturb_last_ball():
        scene.objects[-1][crepe.Rigidbody].apply_impulse((1e-6, 0))

    scene.spawn(crepe.BoxCollider(20, 1))
    scene.spawn(crepe.Button("Pause", toggle_pause), at=(-8, 4))

    @scene.on(crepe.Click)
    def spawn_ball(click):
        radius = scene.random.uniform(0.2, 0.5)
        scene.spawn(crepe.Rigidbody(), crepe.CircleCollider(radius), at=click.position)

    if perturbation_step:
        scene.after(perturbation_step / 60, perturb_last_ball)


@pytest.fixture
def recorded_run(tmp_path):
    """A played `scene`, and the `path` of its replay."""
    scene = Scene(gravity=(1, -5), seed=4)
    replay = Replay.record(scene, level="one")
    build_pausable_level(scene)
    for frame in range(200):
        if frame % 10 == 0:
            scene.input.click((-8, 4) if frame in (50, 90, 180) else (frame / 97, 3))
            scene.input.move_pad("stick left", frame / 200)
        scene.advance(0.007 + frame % 3 / 100)
    replay.save(tmp_path / "run")
    return SimpleNamespace(scene=scene, path=tmp_path / "run")


def test_playback_reproduces_the_state_hash_across_pauses_and_button_clicks(recorded_run):
    replayed_scene = Replay.load(recorded_run.path).play(build_pausable_level)
    assert replayed_scene.state_hash() == recorded_run.scene.state_hash()
    assert len(recorded_run.scene.objects) == 19


def test_notes_round_trip_through_the_file(recorded_run):
    assert Replay.load(recorded_run.path).notes == {"level": "one"}


def test_file_of_a_short_run_is_under_3_kb(recorded_run):
    assert recorded_run.path.stat().st_size < 3000


def test_divergence_error_names_the_step(recorded_run):
    replay = Replay.load(recorded_run.path)
    with pytest.raises(ReplayDiverged, match="at step 37;"):
        replay.play(lambda scene: build_pausable_level(scene, perturbation_step=37))


def test_unverified_warning_from_run_is_attributed_to_its_caller(monkeypatch):
    def abort_before_the_window_opens(scene):
        raise LookupError("from build")

    monkeypatch.setattr("crepe._pyglet.driver.require_display", lambda: None)
    replay = Replay.load(RELEASED_DIRECTORY / "clicks.replay")
    with pytest.warns(ReplayUnverified) as caught, pytest.raises(LookupError, match="from build"):
        crepe.run(abort_before_the_window_opens, replay=replay)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "newer"),
        ({"bindings": [[0, 0, "jump", ["hyperspace"]]]}, "control"),
        ({"bindings": [[0]]}, "a binding"),
        ({"simulation": None}, "simulation"),
        ({"steps": -1}, "steps"),
        ({"inputs": [[0, True, [["Scene"]]]]}, "an event"),
        ({"options": {"rate": 0}}, "rate"),
    ],
)
def test_load_rejects_an_invalid_field_and_names_it(recorded_run, change, cause):
    content = json.loads(gzip.decompress(recorded_run.path.read_bytes())) | change
    recorded_run.path.write_bytes(gzip.compress(json.dumps(content).encode()))
    with pytest.raises(ValueError, match=f"run: .*{cause}"):
        Replay.load(recorded_run.path)


def test_load_rejects_a_truncated_file(recorded_run):
    content = recorded_run.path.read_bytes()
    for size in (0, 1, 30, len(content) - 3):
        recorded_run.path.write_bytes(content[:size])
        with pytest.raises(ValueError, match="cannot read the replay"):
            Replay.load(recorded_run.path)
