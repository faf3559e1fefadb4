import collections
import datetime
import json
import math
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import crepe
from crepe import BoxCollider, Rigidbody, SaveError, SnapshotError, load_scene, save_scene
from crepe_adapters import Terrain
from crepe_adapters.tactics import WEAPONS, Battlefield, Unit
from crepe_demos.art import LEVELS
from tests import sample_game
from tests.sample_game import Medal, Player, Rank

RELEASED_FILE = Path(__file__).parents[2] / "data" / "released" / "sample.scene"


class Holder(crepe.Script):
    def __init__(self, value=None):
        self.value = value


OldHolder = Holder


def build_nothing(scene):
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.scene"


@pytest.fixture
def reload_scene(path):
    def save_and_load(scene, build=build_nothing):
        save_scene(scene, path)
        return load_scene(path, build, [Holder, *sample_game.TYPES])

    return save_and_load


def get_positions(scene):
    return np.array([item.position for item in scene.objects])


def rewrite_document(path, change):
    with zipfile.ZipFile(path) as archive:
        document, data = json.loads(archive.read("scene.json")), archive.read("data.bin")
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("scene.json", json.dumps(document))
        archive.writestr("data.bin", data)


def test_readme_program_resumes_in_another_process_with_its_grenade_in_the_air(run_python):
    readme = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")
    program = readme.split("```python\n")[1].split("crepe.run(")[0]
    report = "scene.step(70)\nprint(*[item.position.x for item in scene.objects])"
    saved_output = run_python(
        f"{program}scene = crepe.Scene()\nbuild_level(scene)\nscene.input.click((4, 0.2))\n"
        f"scene.step(40)\ncrepe.save_scene(scene, 'game.scene')\n{report}"
    )
    loaded_output = run_python(
        f"{program}scene = crepe.load_scene('game.scene', build_level, [Fuse])\n{report}"
    )
    expected_xs, xs = (list(map(float, text.split())) for text in (saved_output, loaded_output))
    assert max(xs) > 6
    assert xs == pytest.approx(expected_xs, abs=0.01)


def test_every_built_in_component_resumes(reload_scene):
    scene = sample_game.create_game()
    first, second = reload_scene(scene), reload_scene(scene)
    assert first.state_hash() == scene.state_hash()
    for item in (scene, first, second):
        item.step(20)
    # A file has no joint impulses, so the soft bodies and the rope deviate a little.
    assert get_positions(first) == pytest.approx(get_positions(scene), abs=0.05)
    first.step(60)
    second.step(60)
    assert first.state_hash() == second.state_hash()


def test_format_1_file_opens_whole():
    scene = load_scene(RELEASED_FILE, build_nothing, sample_game.TYPES)
    player = scene.find("player")[Player]
    assert (scene.steps, player.score) == (15, 0)
    assert player.medals == [Medal("valour", Rank.CAPTAIN)]
    assert scene.find("label")[crepe.Text].text == "Zoë <b>"
    assert scene.find("hill")[Terrain].area == pytest.approx(80 - math.pi * 1.5**2 / 2, abs=0.1)
    assert scene.find("trooper")[Unit].weapon.kind == WEAPONS["Shotgun"]
    assert all(item.get(crepe.Joint) for item in scene.find_all(tag="jointed"))
    assert len(scene.find_all(tag="jointed")) == 7
    barrel = scene.find("barrel")
    scene.step(110)
    assert player.score == 40
    assert not barrel.alive
    assert scene.find("label").position == (4, 4)


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 2**80, -0.0, 0.1, math.inf, 1j, "ü\0\udc80", b"\xff", crepe.Vec2(1, 2)),
        *((1, [2]), {(1, 2): {3}}, frozenset("a"), collections.deque([1], maxlen=3)),
        *(collections.defaultdict(list, a=[1]), collections.Counter("aab"), range(3)),
        *(np.arange(6, dtype=np.int16).reshape(2, 3), np.float32(0.1), Path("a/b")),
        *(datetime.date(2020, 2, 29), Medal("a", Rank.PRIVATE), crepe.materials.WOOD),
    ],
    ids=lambda value: type(value).__name__,
)
def test_attribute_loads_equal(scene, reload_scene, value):
    scene.spawn(Holder(value))
    assert repr(reload_scene(scene).objects[0][Holder].value) == repr(value)


def test_aliases_cycles_references_and_random_states_are_kept(scene, reload_scene):
    crate = scene.spawn(Rigidbody(), name="crate")
    values = [crate, crate[Rigidbody], rng := random.Random(5)]
    values.append(values)
    scene.spawn(Holder(values), Holder(values))
    loaded_scene = reload_scene(scene)
    first, second = (holder.value for holder in loaded_scene.components(Holder))
    assert first is second is first[3]
    assert first[0] is loaded_scene.find("crate") is first[1].owner
    assert first[2].random() == rng.random()
    assert loaded_scene.random.random() == scene.random.random()


@pytest.mark.parametrize("can_sleep", [True, False])
def test_resting_pile_moves_under_a_millimetre(scene, floor, reload_scene, can_sleep):
    for row in range(10):
        for column in range(10 - row):
            position = column * 0.52 + row * 0.26, 0.25 + row * 0.5
            scene.spawn(Rigidbody(can_sleep=can_sleep), BoxCollider(0.5, 0.5), at=position)
    scene.step(600)
    loaded_scene = reload_scene(scene)
    for _ in range(60):
        loaded_scene.step()
        assert np.abs(get_positions(loaded_scene) - get_positions(scene)).max() < 0.001


def test_scene_with_the_most_substeps_loads(reload_scene):
    scene = crepe.Scene(rate=1)
    scene.spawn(Rigidbody(0.1), BoxCollider(1, 1), crepe.HingeJoint(None, (0, 1)), name="link")
    joint = crepe.HingeJoint(scene.find("link"), (1, 0))
    scene.spawn(Rigidbody(500), BoxCollider(1, 1), joint, at=(2, 0))
    scene.step(3)
    assert reload_scene(scene).state_hash() == scene.state_hash()


def test_tactics_mission_keeps_wall_damage_fog_and_primed_grenades(reload_scene):
    field = Battlefield.from_text(".....%...\n.....%...\n.....%...")
    grenade = WEAPONS["AP50 grenade"]
    unit = Unit(field, "blue", (0, 1), [WEAPONS["Sniper rifle"], grenade], points=200, name="unit")
    Unit(field, "red", (8, 1))
    field.blast((5, 0), 30)
    unit.prime(grenade)
    unit.throw(grenade, (4, 2))
    loaded_field = reload_scene(field.scene).find("unit")[Unit].field
    assert (loaded_field.explored("blue") == field.explored("blue")).all()
    assert not field.explored("blue").all()
    for item in (field, loaded_field):
        assert item[5, 0].name == item[5, 2].name == "partition"
        item.blast((5, 0), 30)
        assert item[5, 0].name == "rubble"
        item.end_turn()
        assert item[5, 2].name == "rubble"
    assert loaded_field.picture().tobytes() == field.picture().tobytes()


@pytest.mark.parametrize("is_in_build", [True, False])
def test_tiled_level_resumes(scene, reload_scene, is_in_build):
    def build_level(scene):
        crepe.load_tiled(scene, LEVELS / "meadow.tmx", solid=["ground", "ledges"])

    build_level(scene)
    scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5), at=(3, 9), name="crate")
    scene.step(10)
    loaded_scene = reload_scene(scene, build_level if is_in_build else build_nothing)
    for item in (scene, loaded_scene):
        item.step(200)
    assert loaded_scene.find("crate")[Rigidbody].velocity.length < 0.01
    assert get_positions(loaded_scene) == pytest.approx(get_positions(scene), abs=0.001)


def test_handlers_of_build_keep_their_closure_variables(scene, reload_scene):
    def build_level(scene):
        label = scene.spawn(crepe.Text(), name="label")[crepe.Text]
        click_count = 0

        @scene.on(crepe.Click)
        def count_click(click):
            nonlocal click_count
            click_count += 1
            label.text = str(click_count)

    build_level(scene)
    for _ in range(3):
        scene.input.click((0, 0))
        scene.step()
        scene = reload_scene(scene, build_level)
    assert scene.find("label")[crepe.Text].text == "3"


def test_a_script_that_has_gained_attributes_takes_their_defaults(scene, path):
    class Holder(crepe.Script):
        shield = 3

        def __init__(self, value=None):
            self.value = value
            self.ammo = [5]

    scene.spawn(OldHolder(7))
    save_scene(scene, path)
    holder = load_scene(path, build_nothing, [Holder]).objects[0][Holder]
    assert (holder.value, holder.ammo, holder.shield) == (7, [5], 3)


def build_random_level(scene):
    for index in range(scene.random.randint(2, 9) + scene.level_random.randint(0, 5)):
        enemy = scene.spawn(name=f"enemy {index}")
        scene.every(0.2, lambda enemy=enemy: enemy.teleport(enemy.position + (1, 0)))


@pytest.mark.parametrize("is_switched", [False, True])
@pytest.mark.parametrize("seed", [1, 4])
def test_build_draws_the_random_numbers_that_it_drew_at_first(path, seed, is_switched):
    scene, running_scene = crepe.Scene(seed=seed), crepe.Scene(seed=9)
    if is_switched:
        scene.random.random()
        scene.switch(build_random_level)
    else:
        build_random_level(scene)
    for into in (None, running_scene, running_scene):
        scene.step(30)
        save_scene(scene, path)
        loaded_scene = load_scene(path, build_random_level, into=into)
        assert loaded_scene.state_hash() == scene.state_hash()
        scene = loaded_scene
    assert {item.position.x for item in scene.objects} == {7}


def test_a_load_that_fails_after_its_trial_leaves_into_unchanged(scene, path):
    has_timer_by_call = [True, True, False]

    def build_level(scene):
        scene.spawn(Rigidbody())
        if has_timer_by_call.pop(0):
            scene.every(1, lambda: None)

    build_level(scene)
    save_scene(scene, path)
    scene.step(30)
    expected_hash = scene.state_hash()
    with pytest.raises(SaveError, match="has not set up"):
        load_scene(path, build_level, into=scene)
    assert scene.state_hash() == expected_hash


@pytest.mark.parametrize("uses_into", [False, True])
def test_build_finds_the_persistent_objects_of_earlier_levels(scene, path, uses_into):
    heroes = []

    def build_second_level(scene):
        heroes.append(hero := scene.find("hero"))
        hero.teleport((5, 0))
        scene.spawn(crepe.Camera(follow=hero))
        scene.every(0.5, lambda: hero.teleport(hero.position + (1, 0)))

    scene.spawn(Player(), name="hero").persistent = True
    scene.step(30)
    scene.switch(build_second_level)
    scene.step(40)
    save_scene(scene, path)
    expected_hash = scene.state_hash()
    into = scene if uses_into else None
    loaded_scene = load_scene(path, build_second_level, sample_game.TYPES, into=into)
    assert loaded_scene.state_hash() == expected_hash
    loaded_scene.step(25)
    hero = loaded_scene.find("hero")
    assert hero is heroes[-1]
    assert (hero.position.x, hero[Player].score) == (7, 30)


def test_a_later_build_may_insert_objects_and_timers(scene, path):
    calls = []

    def build_level(scene, is_later=True):
        if is_later:
            label = scene.spawn(crepe.Text())[crepe.Text]
            scene.every(0.1, lambda: setattr(label, "text", "it is destroyed"))
            scene.every(0.6, lambda: calls.append(("new", scene.steps)))
        button = crepe.Button("Go", lambda: calls.append(("click", scene.steps)))
        scene.spawn(button, name="button")
        scene.every(1.0, lambda: calls.append(("old", scene.steps)))

    build_level(scene, is_later=False)
    scene.step(30)
    save_scene(scene, path)
    save_scene(load_scene(path, build_level), path)
    loaded_scene = load_scene(path, build_level)
    loaded_scene.find("button")[crepe.Button].on_click()
    loaded_scene.step(95)
    assert calls == [("click", 30), ("old", 60), ("new", 66), ("new", 102), ("old", 120)]


def test_only_the_loops_that_were_playing_start_again(scene, reload_scene):
    sound = crepe.Sound(np.sin(np.arange(800) / 9))
    for _ in range(2):
        scene.spawn(crepe.AudioSource(sound, loop=True, autoplay=True))
    scene.components(crepe.AudioSource)[0].stop()
    sources = reload_scene(scene).components(crepe.AudioSource)
    assert [source.playing for source in sources] == [False, True]


def test_load_keeps_the_players_current_bindings(scene, reload_scene):
    scene.input.bind("jump", "space")
    scene.input.bind("fire", "f")
    loaded_scene = reload_scene(scene, lambda scene: scene.input.bind("jump", "w"))
    loaded_scene.input.press("w")
    loaded_scene.input.press("f")
    loaded_scene.step()
    assert loaded_scene.input.held("jump")
    assert loaded_scene.input.held("fire")


def test_error_lists_every_class_that_types_lacks(scene, path):
    scene.spawn(Holder(Rank.PRIVATE), Player())
    save_scene(scene, path)
    with pytest.raises(SaveError, match="Holder, Rank, Player"):
        load_scene(path, build_nothing)


def create_nested_list(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "value", [lambda: 1, iter([]), object(), create_nested_list(5000)], ids=range(4)
)
def test_unstorable_value_raises_and_keeps_the_old_file(scene, path, value):
    holder = scene.spawn(Holder(), name="guard")[Holder]
    save_scene(scene, path)
    old_content = path.read_bytes()
    holder.value = value
    with pytest.raises(SnapshotError) as error:
        save_scene(scene, path)
    assert all(text in str(error.value) for text in ("guard", "Holder", "value"))
    assert [item.read_bytes() for item in path.parent.iterdir()] == [old_content]


@pytest.mark.parametrize(
    ("damage", "expected_message"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged"),
        (lambda path: rewrite_document(path, lambda item: item.update(version=2)), "newer"),
        (lambda path: rewrite_document(path, lambda item: item.pop("timers")), "timers"),
        (lambda path: rewrite_document(path, lambda item: item["components"].clear()), "cannot"),
    ],
)
def test_damaged_or_newer_file_raises_and_changes_nothing(scene, path, damage, expected_message):
    scene.spawn(Holder())
    save_scene(scene, path)
    damage(path)
    scene.step(3)
    expected_hash = scene.state_hash()
    with pytest.raises(SaveError, match=expected_message):
        load_scene(path, build_nothing, [Holder], into=scene)
    assert scene.state_hash() == expected_hash


@pytest.mark.parametrize("name", ["Holder", "subprocess.Popen", "crepe.Store", "crepe.os.system"])
def test_file_can_name_only_components_and_values_of_crepe_and_types(scene, path, name):
    scene.spawn(Holder())
    save_scene(scene, path)

    def rename_class(document):
        document.update(json.loads(json.dumps(document).replace('"Holder"', f'"{name}"')))

    rewrite_document(path, rename_class)
    with pytest.raises(SaveError, match=name.split(".")[-1]):
        load_scene(path, build_nothing)


def test_into_switches_a_running_scene_to_the_saved_game(scene, floor, path):
    scene.spawn(Player(), name="player")
    scene.step(70)
    save_scene(scene, path)
    scene.on(
        crepe.KeyDown, lambda _: load_scene(path, build_nothing, sample_game.TYPES, into=scene)
    )
    scene.step(200)
    scene.input.tap("l")
    scene.step(2)
    assert scene.find("player")[Player].score == 20
    assert len(scene.objects) == 2
