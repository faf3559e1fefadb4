"""Atomic writes, and the removal of their temporary files."""

import functools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from crepe import Store
from crepe.files import write_atomic


def test_write_removes_the_temporary_files_of_interrupted_writes_to_the_same_path(tmp_path):
    code = (
        "import crepe, os; os.fsync = lambda _: os._exit(1); crepe.Store('g', folder='.')['a'] = 1"
    )
    for _ in range(2):
        assert subprocess.call([sys.executable, "-c", code], cwd=tmp_path) == 1
    assert len(list(tmp_path.glob(".writing-*"))) == 2
    Store("g", "other", folder=tmp_path)["a"] = 1  # these could be writes in progress
    assert len(list(tmp_path.glob(".writing-*"))) == 2
    Store("g", folder=tmp_path)["a"] = 2
    assert not list(tmp_path.glob(".writing-*"))


def test_write_removes_stale_temporary_files_of_other_paths(tmp_path):
    stale_path = tmp_path / ".writing-00000000-00000000.tmp"
    unrelated_path = tmp_path / ".writing-notes"
    for path in (stale_path, unrelated_path):
        path.touch()
        os.utime(path, (1e9, 1e9))
    Store("g", folder=tmp_path)["a"] = 1
    assert (stale_path.exists(), unrelated_path.exists()) == (False, True)


def test_concurrent_writes_to_one_path_leave_the_complete_content_of_one(tmp_path):
    contents = [bytes([index]) * 100_000 for index in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(functools.partial(write_atomic, tmp_path / "file"), contents))
    assert (tmp_path / "file").read_bytes() in contents
