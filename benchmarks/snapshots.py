"""Snapshots, rollback and scene files, against pymunk's `Space.copy()` and pickle."""

import gc
import pickle
import random
import tempfile
import tracemalloc
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pymunk

import crepe
from benchmarks.harness import Baseline, Row, compare_trials, get_resident_bytes, time_call
from benchmarks.layouts import DT, write_tiled_map

_BODY_SIZE = 0.5  # metres
_ROLLBACK_STEPS = 8
_SETTLING_STEPS = 30
_PILE_ORIGIN = -1000.0  # metres: clear of the tile map


class Wanderer(crepe.Script):
    """Changes a few attributes in each step, as a small script does."""

    def __init__(self) -> None:
        self.age = 0.0
        self.waypoints = [crepe.Vec2(0.0, 0.0), crepe.Vec2(1.0, 1.0)]

    def fixed_update(self, dt: float) -> None:
        self.age += dt
        self.last_position = self.owner.position


def _get_positions(count: int) -> list[tuple[float, float]]:
    """Return a loose grid, ten bodies high, which falls into a pile."""
    rng = random.Random(1)
    return [
        (_PILE_ORIGIN + index // 10 * 0.55 + rng.uniform(0, 0.04), 0.3 + index % 10 * 0.55)
        for index in range(count)
    ]


def _create_scene(count: int, map_path: Path | None = None) -> crepe.Scene:
    """Return a pile of boxes and balls that stay awake. A tenth of them have a script."""
    scene = crepe.Scene()
    if map_path:
        crepe.load_tiled(scene, map_path, solid="rock")
    scene.spawn(crepe.BoxCollider(1500, 1), at=(_PILE_ORIGIN, -0.5))
    for index, position in enumerate(_get_positions(count)):
        collider = (
            crepe.BoxCollider(_BODY_SIZE, _BODY_SIZE)
            if index % 2
            else crepe.CircleCollider(_BODY_SIZE / 2)
        )
        scripts = [Wanderer()] if index % 10 == 0 else []
        scene.spawn(crepe.Rigidbody(can_sleep=False), collider, *scripts, at=position)
    scene.step(_SETTLING_STEPS)
    return scene


def _create_space(count: int) -> pymunk.Space:
    space = pymunk.Space()
    space.gravity = 0, -9.81
    space.collision_slop = 0.005
    floor = pymunk.Poly.create_box_bb(
        space.static_body, pymunk.BB(_PILE_ORIGIN - 750, -1, _PILE_ORIGIN + 750, 0)
    )
    floor.friction = 0.6
    space.add(floor)
    for index, position in enumerate(_get_positions(count)):
        body = pymunk.Body()
        body.position = position
        shape = (
            pymunk.Poly.create_box(body, (_BODY_SIZE, _BODY_SIZE))
            if index % 2
            else pymunk.Circle(body, _BODY_SIZE / 2)
        )
        shape.density = 30
        shape.friction = 0.6
        space.add(body, shape)
    for _ in range(_SETTLING_STEPS):
        space.step(DT)
    return space


def _time_snapshot_and_restore(scene: crepe.Scene, repeat_count: int = 30) -> float:
    """A step, which is not timed, comes before each call, so that there is a change to handle."""
    snapshots = deque([scene.create_snapshot()], maxlen=1)
    seconds = 0.0
    for _ in range(repeat_count):
        scene.step()
        seconds += time_call(lambda: snapshots.append(scene.create_snapshot()))
        scene.step()
        seconds += time_call(lambda: scene.restore_snapshot(snapshots[0]))
    return seconds / repeat_count


def _measure_snapshots(map_path: Path) -> Iterator[Row]:
    for count, copy_target in ((30, 50), (1000, 100)):
        scene, space = _create_scene(count), _create_space(count)
        scene_with_map = _create_scene(count, map_path)
        # This keeps each keyframe, which the first snapshot makes and the others share.
        first_snapshots = scene.create_snapshot(), scene_with_map.create_snapshot()
        trial = partial(_time_snapshot_and_restore, scene)
        baselines = [Baseline("pymunk's Space.copy()", partial(time_call, space.copy), copy_target)]
        if count == 1000:
            baselines.append(Baseline("one step", partial(time_call, scene.step, 10), 1))
        yield from compare_trials(f"Snapshot and restore, {count:,} bodies", trial, baselines)
        yield from compare_trials(
            f"Snapshot and restore, {count:,} bodies and a 500 x 500 map",
            partial(_time_snapshot_and_restore, scene_with_map),
            [Baseline("no map", trial, 1 / 1.5)],
        )
        del first_snapshots


def _measure_rollback() -> Iterator[Row]:
    scene = _create_scene(200)
    snapshots = deque([scene.create_snapshot()], maxlen=_ROLLBACK_STEPS + 1)

    def run_saved_step() -> None:
        scene.step()
        snapshots.append(scene.create_snapshot())

    def run_rollback_frame() -> None:
        scene.restore_snapshot(snapshots[0])
        scene.step(_ROLLBACK_STEPS)
        run_saved_step()

    for _ in range(_ROLLBACK_STEPS):
        run_saved_step()
    other_scene = _create_scene(200)
    other_scene.step(_ROLLBACK_STEPS)

    def run_plain_frame() -> float:
        """It steps through the same states, and is restored outside the timing."""
        snapshot = other_scene.create_snapshot()
        seconds = time_call(partial(other_scene.step, _ROLLBACK_STEPS + 1))
        other_scene.restore_snapshot(snapshot)
        other_scene.step()
        return seconds

    yield from compare_trials(
        "Rolling back 8 steps in each frame, 200 bodies",
        partial(time_call, run_rollback_frame, 20),
        [Baseline("9 steps", lambda: sum(run_plain_frame() for _ in range(20)) / 20, 0.5)],
    )


def _measure_memory() -> Iterator[Row]:
    scene = _create_scene(1000)
    snapshots = []
    tracemalloc.start()
    for name, count in (("The first snapshot, with its keyframe", 1), ("A later snapshot", 20)):
        gc.collect()
        old_size, _ = tracemalloc.get_traced_memory()
        for _ in range(count):
            scene.step()
            snapshots.append(scene.create_snapshot())
        gc.collect()
        new_size, _ = tracemalloc.get_traced_memory()
        size = (new_size - old_size) / count / 1000
        yield Row(f"{name}, per body of 1,000", "3 KB", size, 3072, None if count == 1 else 1, "B")
    tracemalloc.stop()


def _measure_memory_growth() -> Iterator[Row]:
    """Each timeline spawns bodies, which makes Chipmunk allocate, and lets others fall asleep."""
    scene = crepe.Scene()
    scene.spawn(crepe.BoxCollider(50, 1), at=(0, -0.5))
    for x in range(10):
        scene.spawn(crepe.Rigidbody(), crepe.BoxCollider(0.5, 0.5), at=(x, 0.25))
    scene.step(60)
    snapshot = scene.create_snapshot()

    def measure_after_restores(count: int) -> int:
        for index in range(count):
            scene.spawn(crepe.Rigidbody(), crepe.CircleCollider(0.3), at=(index % 10, 0.6))
            scene.step()
            scene.restore_snapshot(snapshot)
        return get_resident_bytes()

    warm_size = measure_after_restores(2000)
    growth = max(measure_after_restores(100_000) - warm_size, 1024)
    yield Row("Memory growth over 100,000 restores", "1 MB", growth / 2**20, 1, 1, "MB")


def _measure_files(directory: Path) -> Iterator[Row]:
    path = directory / "game.scene"

    def save_and_load(scene: crepe.Scene) -> None:
        crepe.save_scene(scene, path)
        crepe.load_scene(path, lambda _: None, [Wanderer])

    def pickle_and_unpickle(space: pymunk.Space) -> None:
        path.write_bytes(pickle.dumps(space))
        pickle.loads(path.read_bytes())

    for count in (1000, 10_000):
        pickle_trial = partial(time_call, partial(pickle_and_unpickle, _create_space(count)))
        yield from compare_trials(
            f"Saving and loading {count:,} objects",
            partial(time_call, partial(save_and_load, _create_scene(count))),
            [Baseline("pymunk's pickle", pickle_trial, 5 if count == 10_000 else None)],
            round_count=3,
        )


def run_snapshots() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_snapshots(write_tiled_map(Path(directory)))
    yield from _measure_rollback()
    yield from _measure_memory()


def run_scene_files() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_files(Path(directory))


BENCHMARKS = {
    "snapshots": run_snapshots,
    "restores": _measure_memory_growth,
    "files": run_scene_files,
}
