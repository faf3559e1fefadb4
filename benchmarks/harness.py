"""Timing functions, interleaved trials and subprocess isolation."""

import gc
import json
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

PROJECT_ROOT = Path(__file__).parent.parent
ARCADE_REQUIREMENT = "arcade==3.3.3"
VECTORIZED_BASELINE = "pymunk.batch + NumPy"

type Trial = Callable[[], float]
"""Sets up a workload, runs it once, and returns its cost without the setup."""


class Baseline(NamedTuple):
    name: str
    trial: Trial
    target: float | None = None
    """The minimum acceptable ratio of this baseline's cost to crepe's."""


@dataclass(frozen=True)
class Row:
    """The result of one workload against one baseline. Lower measurements are better."""

    name: str
    baseline: str
    crepe_cost: float
    baseline_cost: float
    target: float | None
    """The minimum acceptable `ratio`."""
    unit: str = "s"
    """The unit of both measurements. Rows of memory or error override it."""
    object_count: int | None = None
    """The scene size, for a call that is timed in scenes of several sizes."""

    @property
    def title(self) -> str:
        return f"{self.name}, among {self.object_count:,}" if self.object_count else self.name

    @property
    def ratio(self) -> float:
        return float(self.baseline_cost / self.crepe_cost)


def time_call(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the mean seconds per call of `function`."""
    start = time.perf_counter()
    for _ in range(repeat_count):
        function()
    return (time.perf_counter() - start) / repeat_count


def time_per_item[T](
    items: Sequence[T],
    function: Callable[[T], object],
    repeat_count: int = 5,
    flush: Callable[[], object] = int,
) -> float:
    """Return the mean seconds per call of `function` on one of `items`.

    `flush` runs the deferred work after each pass over `items`, and its time is included. The
    default is a no-op.
    """
    return time_call(lambda: (list(map(function, items)), flush()), repeat_count) / len(items)


def compare_trials(
    name: str,
    crepe_trial: Trial,
    baselines: Sequence[Baseline],
    round_count: int = 5,
    unit: str = "s",
) -> Iterator[Row]:
    """Yield a row for each baseline, with the median costs over `round_count` rounds.

    The trials are interleaved, so that a change in the machine's load affects all equally.
    """
    trials = [crepe_trial, *(baseline.trial for baseline in baselines)]
    samples: list[list[float]] = [[] for _ in trials]
    for round_number in range(1, round_count + 1):
        progress = f"\r{name}: round {round_number} of {round_count}"
        print(progress, end="", file=sys.stderr, flush=True)
        for trial, trial_samples in zip(trials, samples, strict=True):
            gc.collect()
            trial_samples.append(trial())
    print(file=sys.stderr)
    crepe_median, *baseline_medians = map(statistics.median, samples)
    for baseline, median in zip(baselines, baseline_medians, strict=True):
        yield Row(name, baseline.name, crepe_median, median, baseline.target, unit)


def ensure_arcade_python() -> Path:
    """Return the interpreter of Arcade's virtual environment, which is created on first use.

    Arcade pins an older pymunk, so it cannot share crepe's environment.
    """
    directory = PROJECT_ROOT / ".venv-arcade"
    python = directory / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    marker_path = directory / ARCADE_REQUIREMENT
    if not marker_path.exists():
        print(f"\nInstalling {ARCADE_REQUIREMENT} in {directory.name}", file=sys.stderr)
        venv.create(directory, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", ARCADE_REQUIREMENT, "psutil"], check=True
        )
        marker_path.touch()
    return python


def evaluate_in_subprocess(module: str, expression: str, python: Path | None = None) -> Any:
    """Evaluate `expression` with the names of `benchmarks.<module>`, in a new `python` process.

    The value must print as JSON. `python` defaults to the current interpreter.
    """
    code = f"from benchmarks.{module} import *; print({expression})"
    command = [str(python or sys.executable), "-c", code]
    return json.loads(subprocess.check_output(command, cwd=PROJECT_ROOT, text=True))


def create_subprocess_trial(module: str, expression: str) -> Trial:
    return lambda: float(evaluate_in_subprocess(module, expression))


def create_arcade_trial(expression: str) -> Trial:
    """Return a trial that evaluates `expression` in Arcade's virtual environment."""
    return lambda: float(
        evaluate_in_subprocess("baselines.arcade_scenes", expression, ensure_arcade_python())
    )


def get_resident_bytes() -> int:
    """Return the resident set size, which includes the allocations of C libraries."""
    gc.collect()
    return int(psutil.Process().memory_info().rss)
