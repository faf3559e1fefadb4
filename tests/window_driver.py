"""Runs a game on a virtual X11 screen, sends it real input and reads its pixels.

With CREPE_WINE_PYTHON set, as `make test-windows` does, the game runs in that interpreter.
"""

import ast
import contextlib
import os
import subprocess
import sys
import threading
import time

import PIL.ImageGrab
import pytest

WINE_PYTHON = os.environ.get("CREPE_WINE_PYTHON")
TIMEOUT = 240  # seconds; a game may have to compile the kernels


@contextlib.contextmanager
def start_virtual_display():
    """Start Xvfb, and yield the name of its display."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


class GameProcess:
    """Runs `script` on `display`, and kills it after `TIMEOUT`."""

    def __init__(self, display, script, arguments):
        self.display = display
        self.window = None
        self.environment = os.environ | {"DISPLAY": display, "XDG_DATA_HOME": str(script.parent)}
        self.process = subprocess.Popen(
            [WINE_PYTHON or sys.executable, "-u", script.name, *arguments],
            cwd=script.parent,
            env=self.environment,
            text=True,
            stdin=subprocess.PIPE,  # Python under Wine 8 needs pipes as its streams
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._error_lines = []
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()
        self._watchdog = threading.Timer(TIMEOUT, self.process.kill)
        self._watchdog.start()

    def _read_errors(self):
        # Wine's background processes inherit the pipe, so it may stay open after the game exits.
        with self.process.stderr:
            for line in self.process.stderr:
                self._error_lines.append(line)

    def close(self):
        self._watchdog.cancel()
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()
        sys.stderr.writelines(self._error_lines)  # pytest shows them if the test failed

    def run_xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=TIMEOUT)

    def focus_window(self, title):
        """Wait for the window named `title`, move it to the screen's origin and focus it."""
        search = "search", "--sync", "--onlyvisible", "--name", title
        self.window = self.run_xdotool(*search).split()[0]
        self.run_xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)

    def remove_focus(self):
        root = self.run_xdotool("search", "--maxdepth", 0, "--name", "").split()[0]
        self.run_xdotool("windowfocus", "--sync", root)

    def read_value(self):
        """Return the next line of the game's output, as a Python literal."""
        line = self.process.stdout.readline()
        assert line, f"the game exited with code {self.process.wait()}"
        print(line, end="")  # pytest shows it if the test fails
        return ast.literal_eval(line)

    def read_values(self, count):
        return [self.read_value() for _ in range(count)]

    def wait_for_exit(self):
        return self.process.wait(TIMEOUT)

    def grab_screen(self):
        return PIL.ImageGrab.grab(xdisplay=self.display)

    def wait_until(self, predicate, description):
        """Poll the screen until `predicate(image)` is true."""
        for _ in range(600):
            if predicate(self.grab_screen()):
                return
            assert self.process.poll() is None, f"the game exited before {description}"
            time.sleep(0.05)
        pytest.fail(f"timed out waiting until {description}")

    def wait_for_pixel(self, pixel, color, width=1):
        """Wait until one of `width` pixels, from `pixel` to the right, has `color`."""
        x, y = pixel
        self.wait_until(
            lambda screen: any(screen.getpixel((x + i, y)) == color for i in range(width)),
            f"pixel {pixel} has color {color}",
        )
