"""The functions of `make test-windows` that need no Wine, and its isolation from the host."""

import os
import sys
from pathlib import Path

import pytest

from tests import run_under_wine


def test_find_missing_requirements_evaluates_markers_for_windows(tmp_path):
    metadata = tmp_path / "example-1.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text(
        "Name: example\nVersion: 1\n"
        "Requires-Dist: Example\n"
        'Requires-Dist: for-windows>=2; sys_platform == "win32"\n'
        'Requires-Dist: for-linux; sys_platform == "linux"\n'
        'Requires-Dist: for-an-extra; extra == "test"\n'
    )
    assert run_under_wine.find_missing_requirements(tmp_path, "3.14.0") == {"for-windows>=2"}


def test_installation_is_repeated_after_a_failure_or_a_change(tmp_path, monkeypatch):
    installed_contents = []
    pyproject = tmp_path / "pyproject.toml"
    for name, value in {
        "ROOT": tmp_path,
        "WINDOWS_DIRECTORY": tmp_path,
        "STAMP": tmp_path / "installed",
        "require_programs": lambda *names: None,
        "install_python": lambda: "3.14.0",
        "install_dependencies": lambda version: installed_contents.append(pyproject.read_text()),
        "create_wine_prefix": lambda environment: environment["DISPLAY"],
    }.items():
        monkeypatch.setattr(run_under_wine, name, value)
    pyproject.write_text("first")
    with pytest.raises(KeyError, match="DISPLAY"):
        run_under_wine.install_if_outdated({})
    for content in ("first", "first", "second"):
        pyproject.write_text(content)
        run_under_wine.install_if_outdated({"DISPLAY": "unused"})
    assert installed_contents == ["first", "first", "second"]


def test_require_programs_names_the_missing_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match=r"micromamba not found\. Install micromamba"):
        run_under_wine.require_programs("micromamba")


@pytest.mark.skipif(
    sys.platform != "win32" or "WINEPREFIX" not in os.environ, reason="runs under Wine"
)
def test_wine_uses_a_separate_kernel_cache():
    from numba.core.dispatcher import Dispatcher

    from crepe.graphics.kernels import batching

    kernels = [value for value in vars(batching).values() if isinstance(value, Dispatcher)]
    cache_roots = {Path(kernel.stats.cache_path).parent for kernel in kernels}
    assert cache_roots == {Path(os.environ["NUMBA_CACHE_DIR"])}
