"""Leak check: resident memory and OpenGL objects over an hour of game time."""

from collections.abc import Iterator

import numpy as np

from benchmarks import stress_game
from benchmarks.harness import Row, evaluate_in_subprocess, get_resident_bytes


def collect_samples() -> list[list[int]]:
    return stress_game.run_levels(3600 // stress_game.LEVEL_SECONDS, get_resident_bytes)


def measure_memory_growth() -> Iterator[Row]:
    """Compare the peaks of the first and last 20 minutes, as the atlas fills and is repacked."""
    samples = evaluate_in_subprocess("memory_growth", "collect_samples()")
    peak_bytes, peak_object_counts = np.reshape(samples, (3, -1, 2)).max(axis=1).T
    baseline = "its first 20 minutes"
    first_megabytes, _, last_megabytes = peak_bytes / 1e6
    yield Row("Memory after an hour", baseline, last_megabytes, first_megabytes, 0.95, "MB")
    first_count, _, last_count = map(float, peak_object_counts)
    yield Row("GL objects after an hour", baseline, last_count, first_count, 1, "objects")


BENCHMARKS = {"hour": measure_memory_growth}
