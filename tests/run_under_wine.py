"""Install the Windows build of Python under Wine, and run the tests with it.

This is `make test-windows`. The arguments are passed to pytest. There are two passes: the suite
runs in the Windows interpreter, and then the host's pytest runs the tests marked `window`, which
start their games in the Windows interpreter and send them X11 input.
"""

import hashlib
import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.window_driver import start_virtual_display

ROOT = Path(__file__).resolve().parent.parent
WINDOWS_DIRECTORY = Path(os.environ.get("CREPE_WINDOWS_DIRECTORY") or ROOT / ".windows").resolve()
PYTHON_DIRECTORY = WINDOWS_DIRECTORY / "cpython"
SITE_PACKAGES = PYTHON_DIRECTORY / "Lib/site-packages"
WINE_PREFIX = WINDOWS_DIRECTORY / "prefix"
LAUNCHER = WINDOWS_DIRECTORY / "python"
STAMP = WINDOWS_DIRECTORY / "installed"

WINE_ENVIRONMENT = {
    "WINEPREFIX": str(WINE_PREFIX),
    "WINEARCH": "win64",
    "WINEDEBUG": "-all",
    # No installer prompts, desktop menu entries or crash dialogs. Wine's own UCRT lacks crealf.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b",
}
INSTALL_INSTRUCTIONS = {
    "wine": "Install Wine. On Debian or Ubuntu: sudo apt-get install wine wine64",
    "Xvfb": "Install Xvfb. On Debian or Ubuntu: sudo apt-get install xvfb",
    "xdotool": "Install xdotool. On Debian or Ubuntu: sudo apt-get install xdotool",
    "micromamba": "Install micromamba, from the Mamba project, and add it to PATH. "
    "It downloads the Windows build of Python.",
}


def require_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        sys.exit("\n".join(f"{name} not found. {INSTALL_INSTRUCTIONS[name]}" for name in missing))


def to_windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def run_with_pipes(command, environment):
    """Run `command` and return its exit code. Python under Wine 8 needs pipes as its streams."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, cwd=ROOT, **pipes) as process:
        process.stdin.close()
        while chunk := process.stdout.read1():
            sys.stdout.buffer.write(chunk)
            sys.stdout.flush()
    return process.returncode


def install_python():
    """Install conda-forge's newest CPython for Windows x64, and return its version."""
    shutil.rmtree(PYTHON_DIRECTORY, ignore_errors=True)
    options = ["--yes", "--quiet", "--platform", "win-64", "--channel", "conda-forge"]
    subprocess.run(["micromamba", "create", *options, "-p", PYTHON_DIRECTORY, "python"], check=True)
    # _wmi calls a function that Wine 8 lacks. The platform module works without it.
    (PYTHON_DIRECTORY / "DLLs/_wmi.pyd").unlink(missing_ok=True)
    # Wine 8 aborts in CopyFile2. shutil.copy2 uses it only if _winapi has it.
    SITE_PACKAGES.mkdir(exist_ok=True)
    (SITE_PACKAGES / "sitecustomize.py").write_text("import _winapi\ndel _winapi.CopyFile2\n")
    (record,) = PYTHON_DIRECTORY.glob("conda-meta/python-3*.json")
    return record.name.split("-")[1]


def find_missing_requirements(site_packages, python_version):
    """Return the requirements that apply on Windows and that `site_packages` does not have.

    pip evaluates environment markers for the host, even with --platform.
    """
    markers = {
        "os_name": "nt",
        "sys_platform": "win32",
        "platform_system": "Windows",
        "platform_machine": "AMD64",
        "python_full_version": python_version,
        "python_version": python_version.rpartition(".")[0],
        "extra": "",
    }
    distributions = list(importlib.metadata.distributions(path=[str(site_packages)]))
    installed = {canonicalize_name(distribution.name) for distribution in distributions}
    return {
        requirement.name + str(requirement.specifier)
        for distribution in distributions
        for requirement in map(Requirement, distribution.requires or ())
        if canonicalize_name(requirement.name) not in installed
        and (requirement.marker is None or requirement.marker.evaluate(markers))
    }


def install_dependencies(python_version):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = {*project["dependencies"], *project["optional-dependencies"]["test"]}
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    command += ["--target", SITE_PACKAGES, "--only-binary", ":all:", "--platform", "win_amd64"]
    command += ["--python-version", python_version, "--root-user-action", "ignore", "--upgrade"]
    subprocess.run([*command, *sorted(requirements), "pip"], check=True)
    while missing := find_missing_requirements(SITE_PACKAGES, python_version):
        subprocess.run([*command, "--no-deps", *sorted(missing)], check=True)


def create_wine_prefix(environment):
    shutil.rmtree(WINE_PREFIX, ignore_errors=True)
    x11_driver_key = r"HKCU\Software\Wine\X11 Driver"
    for arguments in (
        ["wineboot", "--init"],
        ["winecfg", "-v", "win10"],
        # Xvfb has no window manager to send WM_TAKE_FOCUS.
        ["reg", "add", x11_driver_key, "/v", "UseTakeFocus", "/d", "N", "/f"],
    ):
        if exit_code := run_with_pipes(["wine", *arguments], environment | WINE_ENVIRONMENT):
            sys.exit(f"wine {shlex.join(arguments)} failed with exit code {exit_code}")


def compute_fingerprint():
    """Hash the files that determine what is installed."""
    sources = ROOT / "pyproject.toml", Path(__file__)
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def install_if_outdated(environment):
    fingerprint = compute_fingerprint()
    if STAMP.exists() and STAMP.read_text("ascii") == fingerprint:
        return
    require_programs("micromamba")
    print(f"Installing the Windows build of Python in {WINDOWS_DIRECTORY}", flush=True)
    WINDOWS_DIRECTORY.mkdir(parents=True, exist_ok=True)
    STAMP.unlink(missing_ok=True)  # written last, so that an interrupted installation is repeated
    install_dependencies(install_python())
    create_wine_prefix(environment)
    STAMP.write_text(fingerprint, "ascii")


def write_launcher():
    """Write a script that runs the Windows interpreter, with this checkout on its path."""
    source_directories = map(to_windows_path, (ROOT, ROOT / "adapters", ROOT / "demos"))
    (SITE_PACKAGES / "crepe.pth").write_text("\n".join(source_directories), "utf-8")
    paths = {
        "WINEPATH": [PYTHON_DIRECTORY, PYTHON_DIRECTORY / "Library/bin"],
        # The host's interpreter caches in the checkout's __pycache__ directories.
        "NUMBA_CACHE_DIR": [WINDOWS_DIRECTORY / "numba_cache"],
        "PYTHONPYCACHEPREFIX": [WINDOWS_DIRECTORY / "bytecode_cache"],
    }
    variables = {name: ";".join(map(to_windows_path, value)) for name, value in paths.items()}
    assignments = [f"{name}={value}" for name, value in (WINE_ENVIRONMENT | variables).items()]
    executable = str(PYTHON_DIRECTORY / "python.exe")
    command = shlex.join(["env", "-u", "PYTHONPATH", *assignments, "wine", executable])
    LAUNCHER.write_text(f'#!/bin/sh\nexec {command} "$@"\n', "utf-8")
    LAUNCHER.chmod(0o755)


def stop_wine():
    """End the processes of this Wine prefix, which would otherwise outlive their display."""
    if WINE_PREFIX.exists():
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=os.environ | WINE_ENVIRONMENT, check=False)


def run_tests(pytest_arguments, environment):
    """Run both passes, and return their exit codes."""
    compile_kernels = (
        "import sys; print(sys.version, flush=True); "
        "from crepe_adapters import *; "
        "import crepe, crepe_adapters.tactics, crepe_adapters.liquid; crepe.Scene()"
    )
    if exit_code := run_with_pipes([LAUNCHER, "-c", compile_kernels], environment):
        return [exit_code]
    options = ["-m", "pytest", "-q", "-rfEs", "-p", "no:cacheprovider", *pytest_arguments]
    suite = [LAUNCHER, *options, "-m", "not window", "-n", "auto", "--maxprocesses", "8"]
    suite_exit_code = run_with_pipes(suite, environment)
    stop_wine()  # the window tests start it again on their own display
    window_tests = [sys.executable, *options, "-m", "window"]
    window_environment = environment | {"CREPE_WINE_PYTHON": str(LAUNCHER)}
    return [suite_exit_code, run_with_pipes(window_tests, window_environment)]


def main():
    require_programs("wine", "Xvfb", "xdotool")
    with start_virtual_display() as display:
        environment = os.environ | {"DISPLAY": display}
        try:
            install_if_outdated(environment)
            write_launcher()
            exit_codes = run_tests(sys.argv[1:], environment)
        finally:
            stop_wine()
    # The arguments may select tests of one pass only.
    return max(
        (abs(code) for code in exit_codes if code != pytest.ExitCode.NO_TESTS_COLLECTED),
        default=pytest.ExitCode.NO_TESTS_COLLECTED,
    )


if __name__ == "__main__":
    sys.exit(main())
