"""A dam break of a column 1 m wide and 2 m tall, compared with LiquidFun."""

import json
import math
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

import crepe
from benchmarks.harness import (
    PROJECT_ROOT,
    Baseline,
    Row,
    Trial,
    compare_trials,
    create_subprocess_trial,
    get_resident_bytes,
    time_call,
)
from crepe_adapters.liquid import Liquid

STEP_COUNT = 50
LIQUIDFUN_REQUIREMENT = "liquidfun-wasm@7.0.0"
# Martin and Moyce (1952), table 2: dimensionless time T and surge front position Z. Their time
# origin is chosen so that Z = 1.44 at T = 1.19.
REFERENCE_TIMES = [
    0.41, 0.84, 1.19, 1.43, 1.63, 1.83, 1.98, 2.2, 2.32, 2.51, 2.65, 2.83, 2.98, 3.11, 3.33,
]  # fmt: skip
REFERENCE_FRONTS = [
    1.11, 1.22, 1.44, 1.67, 1.89, 2.11, 2.33, 2.56, 2.78, 3.0, 3.22, 3.44, 3.67, 3.89, 4.11,
]  # fmt: skip


class DamBreakResult(NamedTuple):
    seconds_per_step: float
    front_positions: Sequence[float]
    """The x of the surge front after each step, in metres."""


def _create_water_column(spacing: float) -> Liquid:
    scene = crepe.Scene()
    scene.spawn(crepe.BoxCollider(80, 1), at=(0, -0.5))
    scene.spawn(crepe.BoxCollider(1, 10), at=(-0.5, 5))
    water = scene.spawn(Liquid(spacing))[Liquid]
    water.fill((0, 0), (1, 2))
    return water


def _run_crepe(spacing: float) -> DamBreakResult:
    water = _create_water_column(spacing)
    total_seconds = 0.0
    front_positions = []
    for _ in range(STEP_COUNT):
        total_seconds += time_call(water.scene.step)
        front_positions.append(water.positions[:, 0].max() + spacing / 2)
    return DamBreakResult(total_seconds / STEP_COUNT, front_positions)


def _run_liquidfun(spacing: float, iterations: int) -> DamBreakResult:
    directory = PROJECT_ROOT / ".node"
    if not (directory / "node_modules/liquidfun-wasm").exists():
        print(f"\nInstalling {LIQUIDFUN_REQUIREMENT} in {directory.name}", file=sys.stderr)
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", directory, LIQUIDFUN_REQUIREMENT], check=True
        )
    script_path = PROJECT_ROOT / "benchmarks/baselines/liquidfun.cjs"
    arguments = map(str, (directory, spacing, iterations, STEP_COUNT))
    return DamBreakResult(*json.loads(subprocess.check_output(["node", script_path, *arguments])))


def _compute_front_error(result: DamBreakResult) -> float:
    """Return the max relative error of the front against `REFERENCE_FRONTS`, in percent.

    It is the smaller of the errors with the simulation's time origin and with the table's.
    """
    times = np.arange(STEP_COUNT + 1) / 60 * math.sqrt(2 * 9.81)
    fronts = [1, *result.front_positions]
    time_offsets = 0, np.interp(1.44, fronts, times) - 1.19
    errors = (
        abs(np.interp(np.add(REFERENCE_TIMES, offset), times, fronts) / REFERENCE_FRONTS - 1).max()
        for offset in time_offsets
    )
    return 100 * float(min(errors))


def _create_step_time_trial(run_dam_break: Callable[[], DamBreakResult]) -> Trial:
    return lambda: run_dam_break().seconds_per_step


def measure_bytes_per_particle() -> float:
    _create_water_column(0.1).scene.step()
    initial_bytes = get_resident_bytes()
    water = _create_water_column(0.005)
    water.scene.step()
    return (get_resident_bytes() - initial_bytes) / water.count


def measure_liquid() -> Iterator[Row]:
    bytes_per_particle = create_subprocess_trial("liquid", "measure_bytes_per_particle()")()
    yield Row("Memory for a particle of liquid", "budget", bytes_per_particle, 500, 1, "bytes")
    if not (shutil.which("node") and shutil.which("npm")):
        print("Skipping the dam break: LiquidFun needs node and npm on PATH", file=sys.stderr)
        return
    # `iterations` minimises LiquidFun's error: 10 in the range 8 to 12, and 80 in 40 to 80.
    for particle_count, spacing, iterations in ((5000, 0.02, 10), (20_000, 0.01, 80)):
        name = f"Dam break, {particle_count:,} particles"
        run_crepe = partial(_run_crepe, spacing)
        run_baseline = partial(_run_liquidfun, spacing, iterations)
        yield from compare_trials(
            name,
            _create_step_time_trial(run_crepe),
            [Baseline("LiquidFun", _create_step_time_trial(run_baseline), 2)],
            round_count=3,
        )
        crepe_error = _compute_front_error(run_crepe())
        baseline_error = _compute_front_error(run_baseline())
        yield Row(f"{name}: error", "LiquidFun", crepe_error, baseline_error, 1, "%")


BENCHMARKS = {"liquid": measure_liquid}
