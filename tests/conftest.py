import contextlib
import os
import shutil
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings

import crepe
from tests.window_driver import GameProcess, start_virtual_display

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("CREPE_EXAMPLES", "60")),
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "window: starts a game on a virtual X11 display")


@pytest.fixture
def scene():
    return crepe.Scene()


@pytest.fixture
def zero_gravity_scene():
    """A scene with no gravity."""
    return crepe.Scene(gravity=(0, 0))


@pytest.fixture
def floor(scene):
    """A static box in `scene`, with its top at y = 0."""
    return scene.spawn(crepe.BoxCollider(200, 1), at=(0, -0.5), name="floor")


@pytest.fixture
def run_python(tmp_path):
    """Return a function that runs `code` in a subprocess in `tmp_path`, and returns its stdout."""

    def run_script(code, *flags, **environment):
        script = tmp_path / "game.py"
        script.write_text(textwrap.dedent(code), encoding="utf-8")
        process = subprocess.run(
            [sys.executable, *flags, script],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_script


@pytest.fixture(scope="session")
def display():
    """The name of a virtual display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test("window tests need: apt-get install xvfb xdotool")
    with start_virtual_display() as name:
        yield name


@pytest.fixture
def start_game(display, tmp_path):
    """Return a function that starts a program on the virtual display, as a GameProcess."""
    with contextlib.ExitStack() as stack:

        def start_process(code, *arguments):
            script = tmp_path / "game.py"
            script.write_text(textwrap.dedent(code), encoding="utf-8")
            return stack.enter_context(contextlib.closing(GameProcess(display, script, arguments)))

        yield start_process


@pytest.fixture
def example_count():
    """The number of cases in a seeded property test. CREPE_EXAMPLES sets it."""
    return settings().max_examples
