import importlib
from collections import deque

import pytest

import crepe
from crepe_adapters import Terrain
from crepe_demos import artillery, cli, squad
from crepe_demos.common import Records

ROLLBACK_STEPS = 8


def start_autoplay(demo):
    scene = crepe.Scene()
    demo.build(scene)
    demo.autoplay(scene)
    return scene


@pytest.mark.parametrize("name", cli.DEMOS)
def test_demo_is_unchanged_by_a_rollback_in_every_step(name, example_count):
    """With CREPE_EXAMPLES=1000 it covers each demo's whole autoplay."""
    demo = importlib.import_module(f"crepe_demos.{name}")
    scene, expected_scene = start_autoplay(demo), start_autoplay(demo)
    snapshots = deque(maxlen=ROLLBACK_STEPS)
    step_count = example_count * (1 if name in ("storm", "sandbox", "flood") else 3)
    for _ in range(step_count):
        snapshots.append(scene.create_snapshot())
        scene.step()
        scene.restore_snapshot(snapshots[0])
        scene.step(len(snapshots))
        expected_scene.step()
        assert scene.state_hash() == expected_scene.state_hash(), scene.steps


def test_artillery_resumes_from_a_file_with_its_craters(tmp_path):
    scene = start_autoplay(artillery)
    scene.step(100)
    [terrain] = scene.components(Terrain)
    initial_area = terrain.area
    scene.step(700)
    crepe.save_scene(scene, tmp_path / "game.scene")
    loaded_scene = crepe.load_scene(
        tmp_path / "game.scene", artillery.build_match, artillery.SAVED_TYPES
    )
    [loaded_terrain] = loaded_scene.components(Terrain)
    assert loaded_terrain.area == pytest.approx(terrain.area)
    assert loaded_terrain.area < initial_area - 1
    [match], [loaded_match] = (item.components(artillery.Match) for item in (scene, loaded_scene))
    assert loaded_match.turn == match.turn > 0
    assert loaded_match.active_unit.position == match.active_unit.position


def test_artillery_undoes_the_last_shot(scene):
    artillery.build_match(scene)
    scene.step(60)
    [terrain], [match] = scene.components(Terrain), scene.components(artillery.Match)
    initial_area = terrain.area
    scene.input.click(match.active_unit.position + (2, 2))
    scene.step(200)
    assert terrain.area < initial_area
    scene.input.tap("u")
    scene.step(10)
    assert (terrain.area, match.turn) == (initial_area, 0)
    assert match.player_unit


def test_squad_saves_and_resumes(scene, tmp_path):
    scene.spawn(Records({}, tmp_path / "squad.scene")).persistent = True
    squad.build_mission(scene)
    scene.step(2)

    def get_unit_states():
        [mission] = scene.components(squad.Mission)
        return [(unit.tile, unit.points) for unit in mission.field.units]

    saved_states = get_unit_states()
    scene.input.tap("s")
    scene.step()
    scene.input.click((3, -3))
    scene.step(60)
    assert get_unit_states() != saved_states
    scene.input.tap("l")
    scene.step(2)
    assert get_unit_states() == saved_states
