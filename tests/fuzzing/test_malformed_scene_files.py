import copy
import json
import random
import zipfile

import pytest

import crepe
from tests import sample_game

REPLACEMENTS = (
    *(None, True, 0, 1, -1, 2, 10**6, 2**63, 0.5, -1e300, 1e300, "", "crepe.Rigidbody", [], {}),
    *(["ref", 0], ["object", 0], ["component", 1], ["float", "nan"], ["float", "inf"]),
    *(["Vec2", 0.0, 0.0], ["bytes", 0, 8], ["method", ["object", 0], "destroy"]),
)


def iterate_slots(container):
    """Yield each `(list or dict, index or key)` of a JSON value."""
    for key in range(len(container)) if isinstance(container, list) else container:
        yield container, key
        if isinstance(container[key], list | dict) and len(container[key]) < 600:
            yield from iterate_slots(container[key])


def mutate_document(document, rng):
    section = choose_section(document, rng)
    container, key = rng.choice([*iterate_slots(document[section]), (document, section)])
    if rng.random() < 0.15:
        del container[key]
    else:
        container[key] = copy.deepcopy(rng.choice(REPLACEMENTS))


def choose_section(document, rng):
    keys = [key for key, value in document.items() if isinstance(value, list | dict)]
    return rng.choice([*keys, *["components", "values"] * 4])


def try_resume(path):
    """Return whether the file loads. If it does, the engine must be able to step it."""
    try:
        scene = crepe.load_scene(path, lambda scene: None, sample_game.TYPES)
    except crepe.SaveError:
        return False
    with scene.begin_lookahead(scripts=False):
        scene.step(2)
    return True


@pytest.fixture
def path(tmp_path):
    crepe.save_scene(sample_game.create_game(), tmp_path / "game.scene")
    return tmp_path / "game.scene"


def write_mutated_file(path, text, data, seed):
    document = json.loads(text)
    mutate_document(document, random.Random(seed))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("scene.json", json.dumps(document))
        archive.writestr("data.bin", data)


def test_mutated_document_loads_or_raises_save_error(path, example_count):
    with zipfile.ZipFile(path) as archive:
        text, data = archive.read("scene.json"), archive.read("data.bin")
    outcomes = set()
    for seed in range(example_count * 2):
        write_mutated_file(path, text, data, seed)
        outcomes.add(try_resume(path))
    assert outcomes == {True, False}


def test_file_with_a_changed_byte_is_rejected_or_loads_unchanged(path, example_count):
    content = path.read_bytes()
    expected_hash = sample_game.create_game().state_hash()
    rng = random.Random(1)
    for _ in range(example_count):
        corrupted = bytearray(content)
        corrupted[rng.choice([rng.randrange(len(content)), -rng.randrange(1, 150)])] ^= 0x41
        path.write_bytes(corrupted)
        if try_resume(path):
            scene = crepe.load_scene(path, lambda scene: None, sample_game.TYPES)
            assert scene.state_hash() == expected_hash
