"""The installed package runs outside the source tree."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

ROOT = Path(__file__).parent.parent
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
if "WINEPREFIX" in os.environ:  # `make test-windows` may have an older Python than crepe requires
    PIP_INSTALL.append("--ignore-requires-python")


def run_command(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def read_sources(directory):
    paths = directory.glob("crepe*/**/*.py")
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def run_installed(directory, *command):
    environment = os.environ | {"PYTHONPATH": str(directory), "NUMBA_CACHE_DIR": ""}
    return run_command(*command, cwd=directory.parent, env=environment)


def find_demo_script(directory):
    (script,) = directory.glob("*/crepe-demo*")
    return script


def copy_kernel_cache(installation):
    """Copy this platform's compiled kernels. Numba's source stamp is a hash of the content."""
    for package in (ROOT / "crepe", ROOT / "adapters/crepe_adapters"):
        for module in package.glob("**/__init__.py"):
            cache = module.parent / "__pycache__"
            if cache_root := os.environ.get("NUMBA_CACHE_DIR"):
                subpath = UserProvidedCacheLocator.get_suitable_cache_subpath(str(module))
                cache = Path(cache_root, subpath)
            destination = installation / module.parent.relative_to(package.parent) / "__pycache__"
            destination.mkdir(exist_ok=True)
            for cache_file in cache.glob("*.nb[ic]"):
                shutil.copy(cache_file, destination)


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("checkout") / "source"
    shutil.copytree(ROOT, directory, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    return directory


@pytest.fixture(scope="module")
def wheel_installation(source_directory, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("wheel")
    build_command = sys.executable, "-m", "build", "--wheel", "--no-isolation"
    run_command(*build_command, "-o", output_directory, source_directory)
    installation = output_directory / "installation"
    run_command(*PIP_INSTALL, "--target", installation, *output_directory.glob("*.whl"))
    return installation


def test_wheel_installs_a_working_demo(wheel_installation):
    assert len(list(wheel_installation.glob("*/py.typed"))) == 3
    copy_kernel_cache(wheel_installation)
    print_path = sys.executable, "-c", "import crepe; print(crepe.__file__)"
    assert str(wheel_installation) in run_installed(wheel_installation, *print_path)
    demo = find_demo_script(wheel_installation)
    assert "the flag" in run_installed(wheel_installation, demo, "platformer", "--headless")


@pytest.mark.skipif(
    sys.platform == "win32" and not shutil.which("git"), reason="needs Git for Windows"
)
def test_git_url_installs_the_same_files(source_directory, wheel_installation, tmp_path):
    identity = "-c", "user.name=test", "-c", "user.email="
    for arguments in (["init", "--quiet"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
        run_command("git", *arguments, cwd=source_directory)
    installation = tmp_path / "installation"
    run_command(*PIP_INSTALL, "--target", installation, f"git+{source_directory.as_uri()}")
    assert read_sources(installation) == read_sources(wheel_installation)
    assert "grenades" in run_installed(installation, find_demo_script(installation))
