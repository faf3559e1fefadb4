"""Which source changes invalidate the cache of a kernel."""

import importlib
import sys

import pytest

from crepe.native import fingerprint

SOURCES = {
    "sample_game/__init__.py": "",
    "sample_game/kernel.py": (
        "import math\n"
        "import sample_library\n"
        "import sample_game.dotted\n"
        "from sample_game.absolute import SPEED\n"
        "from sample_game import (\n    submodule,\n)\n"
        "from .relative import SIZE\n"
    ),
    "sample_game/absolute.py": "from sample_game.transitive import SPEED\n",
    "sample_game/transitive.py": "import sample_game.kernel\nSPEED = 1\n",
    "sample_game/dotted.py": "",
    "sample_game/submodule.py": "MASS = 2\n",
    "sample_game/relative.py": "SIZE = 3\n",
    "sample_game/unrelated.py": "",
    "sample_library.py": "",
}


def clear_caches():
    for value in vars(fingerprint).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def compute_kernel_fingerprint(directory):
    """Return the fingerprint that a new process would compute."""
    clear_caches()
    return fingerprint.compute_fingerprint(str(directory / "sample_game/kernel.py"), "sample_game")


@pytest.fixture
def source_directory(tmp_path, monkeypatch):
    """A directory with the files of SOURCES, which have all been imported."""
    (tmp_path / "sample_game").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("sample_game.kernel")
    importlib.import_module("sample_game.unrelated")
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("sample_")]:
        del sys.modules[name]
    clear_caches()


def append_constant(path):
    path.write_text(path.read_text(encoding="utf-8") + "LIMIT = 9\n", encoding="utf-8")


@pytest.mark.parametrize(
    "module", ["kernel", "absolute", "transitive", "dotted", "submodule", "relative"]
)
def test_fingerprint_changes_with_an_imported_module(source_directory, module):
    original = compute_kernel_fingerprint(source_directory)
    append_constant(source_directory / f"sample_game/{module}.py")
    assert compute_kernel_fingerprint(source_directory) != original


@pytest.mark.parametrize("file_name", ["sample_game/unrelated.py", "sample_library.py"])
def test_fingerprint_ignores_unimported_modules_and_other_packages(source_directory, file_name):
    original = compute_kernel_fingerprint(source_directory)
    append_constant(source_directory / file_name)
    assert compute_kernel_fingerprint(source_directory) == original


def test_fingerprint_is_independent_of_line_endings(source_directory):
    fingerprints = set()
    for newline in ("\n", "\r\n"):
        for name, source in SOURCES.items():
            (source_directory / name).write_text(source, encoding="utf-8", newline=newline)
        fingerprints.add(compute_kernel_fingerprint(source_directory))
    assert len(fingerprints) == 1


def test_fingerprint_covers_a_module_that_is_not_loaded_yet(source_directory):
    del sys.modules["sample_game.relative"]
    original = compute_kernel_fingerprint(source_directory)
    append_constant(source_directory / "sample_game/relative.py")
    assert compute_kernel_fingerprint(source_directory) != original
