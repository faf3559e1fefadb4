"""Store: round trips, corrupt files, interrupted and concurrent writes, and file names."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crepe import SaveError, Store
from crepe.persistence.store import check_not_reserved

RELEASED_DIRECTORY = Path(__file__).parents[2] / "data/released"
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda children: st.lists(children) | st.dictionaries(st.text(), children),
)


@given(key=st.text(), value=JSON_VALUES)
def test_values_round_trip_through_the_file(tmp_path, key, value):
    Store("game", folder=tmp_path)[key] = value
    assert Store("game", folder=tmp_path)[key] == value


def test_two_stores_of_one_file_keep_each_others_writes(tmp_path):
    first = Store("game", folder=tmp_path)
    second = Store("game", folder=tmp_path)
    first["a"] = 1
    second["b"] = 2
    first["c"] = 3
    del second["c"]
    assert dict(first) == {"a": 1, "b": 2}


def test_version_1_file_with_a_byte_order_mark_loads(tmp_path):
    (tmp_path / "save.json").write_text(
        '{"format": "crepe save", "version": 1, "values": {"é": [1]}}', "utf-8-sig"
    )
    assert dict(Store("game", folder=tmp_path)) == {"é": [1]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "corrupt"),
        (b'{"format": "cre', "corrupt"),
        (b"[1]", "corrupt"),
        (b"\xff\x00\xfe", "corrupt"),
        (b'{"format": "crepe save", "version": 2}', "newer"),
    ],
)
def test_corrupt_or_newer_file_raises_and_is_not_overwritten(tmp_path, content, cause):
    store = Store("game", folder=tmp_path)
    store.path.write_bytes(content)
    for operation in (
        lambda: Store("game", folder=tmp_path),
        lambda: store.update(a=1),
        store.clear,
    ):
        with pytest.raises(SaveError, match=f"save.json.*{cause}"):
            operation()
    assert store.path.read_bytes() == content


def test_process_killed_during_a_write_leaves_a_valid_file(tmp_path):
    code = f"import crepe; store = crepe.Store('game', folder={str(tmp_path)!r})\n"
    code += "while True: store['a'] = [7] * 50000; print(flush=True)"
    for delay in (0.01, 0.033, 0.07):
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(delay)
            writer.kill()
        assert Store("game", folder=tmp_path)["a"] == [7] * 50000


@pytest.mark.parametrize("name", ["../up", "a/b", "", "..", "a\\b"])
def test_slot_name_that_is_a_path_is_rejected(name):
    with pytest.raises(ValueError, match="slot must be letters and digits"):
        Store("game", name)


def test_concurrent_processes_keep_each_others_writes(tmp_path):
    code = "import crepe, sys; store = crepe.Store('g', folder='.')\n"
    code += "for n in range(60): store[f'{sys.argv[1]}{n}'] = n"
    writers = [
        subprocess.Popen([sys.executable, "-c", code, prefix], cwd=tmp_path) for prefix in "abc"
    ]
    expected = {f"{prefix}{n}": n for prefix in "abc" for n in range(60)}
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert dict(Store("g", folder=tmp_path)) == expected


def test_writes_succeed_while_another_thread_reads(tmp_path):
    store = Store("g", folder=tmp_path)
    is_done = threading.Event()
    store["count"] = 0

    def poll_store():
        while not is_done.is_set():
            assert store["count"] in range(100)

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(poll_store)
        try:
            for count in range(100):
                store["count"] = count
        finally:
            is_done.set()
        reader.result()
    assert store["count"] == 99


@pytest.mark.parametrize("name", ["nul", "CON", "Aux", "com1", "lpt9.old"])
def test_check_not_reserved_rejects_windows_device_names(name):
    with pytest.raises(
        ValueError, match=f"slot must be a name that Windows does not reserve.*{name}"
    ):
        check_not_reserved("slot", name)


def test_slot_name_that_windows_reserves_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="Windows does not reserve"):
        Store("game", "nul", folder=tmp_path)


def test_slots_that_differ_in_case_get_distinct_casefolded_file_names(tmp_path):
    slots = ["Bob", "bob", "BOB", "Straße", "strasse"]
    for slot in slots:
        Store("g", slot, folder=tmp_path)["slot"] = slot
    assert [Store("g", slot, folder=tmp_path)["slot"] for slot in slots] == slots
    assert len({path.name.casefold() for path in tmp_path.glob("*.json")}) == len(slots)


def test_existing_file_with_the_exact_slot_name_is_used(tmp_path):
    (tmp_path / "Bob.json").write_text('{"format": "crepe save", "version": 1, "values": {"a": 1}}')
    Store("g", "Bob", folder=tmp_path)["b"] = 2
    assert json.loads((tmp_path / "Bob.json").read_text())["values"] == {"a": 1, "b": 2}


@pytest.mark.parametrize("value", [{1: 2}, {1, 2}, [object()]], ids=["int_key", "set", "object"])
def test_non_json_value_is_rejected_and_leaves_the_file_unchanged(tmp_path, value):
    store = Store("game", folder=tmp_path)
    store["best"] = 1
    with pytest.raises(TypeError, match=r"save\['best'\].* must be"):
        store["best"] = value
    assert dict(store) == {"best": 1}
    assert set(os.listdir(tmp_path)) - {"save.lock"} == {"save.json"}


def test_full_disk_raises_and_leaves_the_file_unchanged(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    store = Store("game", folder=tmp_path)
    store["best"] = 1
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(SaveError, match="No space"):
        store["best"] = 2
    assert dict(store) == {"best": 1}
    assert set(os.listdir(tmp_path)) - {"save.lock"} == {"save.json"}


def test_released_save_keeps_all_its_values_after_a_write(tmp_path):
    shutil.copyfile(RELEASED_DIRECTORY / "save.json", tmp_path / "save.json")
    Store("game", folder=tmp_path)["new"] = 1
    assert dict(Store("game", folder=tmp_path)) == {
        "name": "Zoë",
        "best": 120.5,
        "levels": [1, 2, {"stars": 3}],
        "muted": False,
        "last": None,
        "new": 1,
    }
