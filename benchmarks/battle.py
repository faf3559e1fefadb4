"""A combined workload: 2,000 bodies, 10,000 bullets, 10,000 particles, blasts and aiming."""

import sys
from collections.abc import Iterator

import numpy as np

import crepe
from benchmarks import battle_scenario as scenario
from benchmarks import engine, internals, layouts
from benchmarks.baselines.throw_scan import MAX_SPEED
from benchmarks.bullets import AMMO
from benchmarks.harness import VECTORIZED_BASELINE, Row, evaluate_in_subprocess
from benchmarks.layouts import DT, WINDOW_SIZE
from crepe_adapters import Bullets, Health, explode, find_throw, launch_bullets

_BASELINE_MODULES = {
    VECTORIZED_BASELINE: "baselines.vectorized",
    "pymunk + pyglet": "baselines.pymunk_battle",
}
_ROUND_COUNT = 3
_SPARKS = crepe.Particles(
    speed=scenario.SPARK_SPEED_RANGE, life=scenario.SPARK_LIFETIME, cap=20_000
)


def run_battle() -> list[list[float]]:
    """Return the samples of `run_scenario` for crepe."""
    scene = engine.build_scene(scenario.LAYOUT, crepe.load_image(layouts.create_crate_image()))
    scene.spawn(crepe.Camera(scenario.VIEW_HEIGHT), at=(0, scenario.VIEW_HEIGHT / 2))
    for crate in scene.find_all(tag="body"):
        crate.add(Health(1e9))
    bullets = scene.system(Bullets)

    def update_frame(commands: scenario.FrameCommands) -> None:
        shots = np.reshape(commands.shots, (-1, 4))
        launch_bullets(scene, shots[:, :2], shots[:, 2:], AMMO)
        if commands.throw:
            find_throw(scene, *commands.throw, MAX_SPEED)
        if position := commands.blast_position:
            explode(
                scene,
                position,
                scenario.BLAST_RADIUS,
                scenario.BLAST_IMPULSE,
                scenario.BLAST_DAMAGE,
            )
            _SPARKS.burst(scene, position, scenario.SPARKS_PER_BLAST)
        scene.advance(DT)
        renderer.build_batches()

    with internals.open_two_phase_renderer(scene, WINDOW_SIZE) as renderer:
        return scenario.run_scenario(bullets.__len__, update_frame, renderer.draw)


def measure_battle() -> Iterator[Row]:
    modules = "battle", *_BASELINE_MODULES.values()
    rounds = []
    for round_number in range(1, _ROUND_COUNT + 1):
        print(f"Battle: round {round_number} of {_ROUND_COUNT}", file=sys.stderr)
        rounds.append([evaluate_in_subprocess(module, "run_battle()") for module in modules])
    # The axes are the sample field, round, module and frame.
    samples = np.moveaxis(np.array(rounds), -1, 0)
    update_times, draw_times, bullet_counts = samples[..., scenario.WARM_UP_FRAMES :]
    mean_bullet_counts = bullet_counts.mean(axis=2)
    if mean_bullet_counts.min() < 0.98 * scenario.BULLET_COUNT:
        raise RuntimeError(
            f"the mean bullet counts must be at least 98% of {scenario.BULLET_COUNT}, "
            f"got {mean_bullet_counts}"
        )
    frame_times = update_times + draw_times
    for name, round_times, target in (
        ("Battle, whole frame", frame_times.mean(axis=2), 10),
        ("Battle, whole frame, 99th percentile", np.percentile(frame_times, 99, axis=2), None),
        ("Battle, without GL", update_times.mean(axis=2), 10),
        ("Battle, without GL, 99th percentile", np.percentile(update_times, 99, axis=2), None),
    ):
        crepe_seconds, *baseline_times = np.median(round_times, axis=0).tolist()
        for baseline, baseline_seconds in zip(_BASELINE_MODULES, baseline_times, strict=True):
            baseline_target = None if baseline == VECTORIZED_BASELINE else target
            yield Row(name, baseline, crepe_seconds, baseline_seconds, baseline_target)
    crepe_update_times = samples[0, :, 0]  # including the warm-up frames
    max_seconds = float(np.median(crepe_update_times.max(axis=1)))
    yield Row("Battle, without GL, worst from the start", "a frame", max_seconds, DT, 1)


BENCHMARKS = {"battle": measure_battle}
