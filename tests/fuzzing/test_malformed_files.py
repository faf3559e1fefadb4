"""Each loader returns the correct result for a corrupted file, or raises an error that names it."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import crepe
from crepe import Replay, SaveError, Store
from crepe_adapters.tactics import LEGEND, Battlefield, load_weapons

EDGE_CASE_TOKENS = [
    *["", " ", "\n", "\r", "\t", '"', ",", ";", "-", "=", "[", "]", ".", "#", "\0", "\x0c", "é"],
    *["9" * 5000, "1e999", "nan", "inf", "-1", "٣", "\u2028", "\ufeff", "[" * 2000, "name"],
]
INSERTIONS = st.sampled_from([token.encode() for token in EDGE_CASE_TOKENS]) | st.binary(max_size=3)
JSON_VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 3, 10**400, 0.5, float("nan"), float("inf"), "", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)

VALID_MAP = b"..#T\r\n.c+.\r\n====\r\n"
VALID_CSV = (
    b"name,snap cost,snap accuracy,damage,ammo,weight\nCarbine,25,20,40,10,3.5\nClub,,,,,2\n"
)
VALID_TOML = (
    b"[Carbine]\nsnap_cost = 25\nsnap_accuracy = 20\ndamage = 40\nammo = 10\nweight = 3.5\n"
)
VALID_SAVE = {"format": "crepe save", "version": 1, "values": {"best": [1, {"a": "b"}]}}
VALID_REPLAY = {
    "format": "crepe replay",
    "version": 2,
    "simulation": 1,
    "solver": 0,
    "bindings": [[0, 0, "jump", ["a"]]],
    "options": {"gravity": [0, -9], "wind": [0, 0], "rate": 60, "seed": 1},
    "notes": {"level": "one"},
    "steps": 4,
    "inputs": [[1, True, [["KeyDown", "a"], ["Click", [1, 2], "left"]]], [2, False, []]],
    "checks": {},
}
WEIGHT_COLUMN = 5
DEFAULT_WEIGHT = 4


@st.composite
def corrupt_bytes(draw, content):
    """Replace up to three short ranges of `content`."""
    for _ in range(draw(st.integers(1, 3))):
        offset = draw(st.integers(0, len(content)))
        content = content[:offset] + draw(INSERTIONS) + content[offset + draw(st.integers(0, 3)) :]
    return content


@st.composite
def mutate_json(draw, value, is_root=True):
    """Return a copy of `value` with one node replaced or removed."""
    if not (isinstance(value, dict | list) and value and (is_root or draw(st.integers(0, 3)))):
        return draw(JSON_VALUES)
    mutated = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    mutated[key] = draw(mutate_json(value[key], is_root=False))
    if not draw(st.integers(0, 9)):
        del mutated[key]
    return mutated


def encode_json(value):
    return json.dumps(value).encode()


def corrupt_json(value):
    return corrupt_bytes(encode_json(value)) | mutate_json(value).map(encode_json)


def try_load(load, path, content, expected_error=ValueError):
    """Return `load(path)`, or None if it raises `expected_error`, which must name the file."""
    path.write_bytes(content)
    try:
        return load(path)
    except expected_error as error:
        message = str(error)
    assert path.name in message
    assert len(message) < 1000
    return None


@given(content=corrupt_bytes(VALID_MAP))
def test_corrupted_text_map_loads_correctly_or_is_rejected(tmp_path, content):
    if battlefield := try_load(Battlefield.from_file, tmp_path / "map.txt", content):
        width, height = battlefield.size
        tiles = [battlefield[column, row] for row in range(height) for column in range(width)]
        assert tiles == [LEGEND[symbol] for symbol in content.decode() if symbol in LEGEND]


@given(content=corrupt_bytes(VALID_CSV))
def test_corrupted_csv_weapon_file_loads_correctly_or_is_rejected(tmp_path, content):
    if weapons := try_load(load_weapons, tmp_path / "weapons.csv", content):
        lines = io.StringIO(content.decode("utf-8-sig"), newline=None)
        rows = {row[0].strip(): row for row in csv.reader(lines, skipinitialspace=True) if row}
        for name, weapon in weapons.items():
            if weapon.weight != DEFAULT_WEIGHT:
                assert weapon.weight == float(rows[name][WEIGHT_COLUMN].replace(",", "."))


@given(content=corrupt_bytes(VALID_TOML))
@example(content=b"a = " + b"[" * 2000)
def test_corrupted_toml_weapon_file_loads_correctly_or_is_rejected(tmp_path, content):
    for weapon in (try_load(load_weapons, tmp_path / "weapons.toml", content) or {}).values():
        assert weapon.name in content.decode()
        assert 0 < weapon.weight < float("inf")


@given(content=corrupt_json(VALID_SAVE))
def test_corrupted_save_loads_correctly_or_is_rejected(tmp_path, content):
    path = tmp_path / "save.json"
    values = try_load(lambda _: dict(Store("game", folder=tmp_path)), path, content, SaveError)
    assert values is None or repr(values) == repr(json.loads(content)["values"])
    assert path.read_bytes() == content


@pytest.mark.filterwarnings("ignore::crepe.ReplayUnverified")
@given(
    content=corrupt_json(VALID_REPLAY).map(gzip.compress)
    | corrupt_bytes(gzip.compress(encode_json(VALID_REPLAY)))
)
def test_corrupted_replay_loads_correctly_or_is_rejected(tmp_path, content):
    if replay := try_load(Replay.load, tmp_path / "run.replay", content):
        expected = json.loads(gzip.decompress(content))
        assert replay.notes == expected["notes"]
        assert replay.steps == expected["steps"]
        assert all(isinstance(note, str) for note in replay.notes.values())
        replay.checks = {}
        key_events = []
        scene = replay.start(lambda scene: scene.on(crepe.KeyDown, key_events.append))
        scene.step(30)
        event_types = [
            event[0] for step, _, events in expected["inputs"] if step < 30 for event in events
        ]
        assert len(key_events) == event_types.count("KeyDown")


def test_replay_with_inputs_out_of_order_is_rejected(tmp_path):
    content = VALID_REPLAY | {"inputs": VALID_REPLAY["inputs"][::-1]}
    (tmp_path / "run").write_bytes(gzip.compress(encode_json(content)))
    with pytest.raises(ValueError, match="step of an input"):
        Replay.load(tmp_path / "run")
