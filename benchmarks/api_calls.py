"""The cost of single API calls in small and large scenes, and the start-up time."""

import dataclasses
import gc
import math
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import crepe
from benchmarks import internals, layouts
from benchmarks.harness import (
    Baseline,
    Row,
    Trial,
    compare_trials,
    ensure_arcade_python,
    time_call,
    time_per_item,
)
from benchmarks.layouts import DT, WINDOW_SIZE, Point
from crepe import BoxCollider, Rigidbody, Sprite
from crepe_adapters import Arrow, Bullets, aim, ammo, explode, fire, launch_bullet, shoot_arrow

OBJECT_COUNTS = 10, 1000, 50_000
_MASSLESS_AMMO = dataclasses.replace(ammo.PISTOL_9MM, mass=1e-9, penetration=1.2)
"""Its impulses are negligible, so shots leave the scene as it is."""


class StepCounter(crepe.Script):
    step_count = 0

    def fixed_update(self, dt: float) -> None:
        self.step_count += 1


def _create_trials(positions: list[Point], sample_indices: list[int]) -> dict[str, Trial]:
    """Return trials by row name, on a scene with a box at each of `positions`.

    Calls are timed on the boxes at `sample_indices`.
    """
    scene = crepe.Scene(gravity=(0, 0))
    scripted_scene = crepe.Scene()
    image = crepe.load_image(layouts.create_crate_image())
    build_batches = internals.create_batch_function(scene)

    def spawn_box(position: Point) -> crepe.GameObject:
        return scene.spawn(Rigidbody(), BoxCollider(0.5, 0.5), Sprite(image, 0.5), at=position)

    all_objects = [spawn_box(position) for position in positions]
    for _ in positions:
        scripted_scene.spawn(StepCounter())
    objects = [all_objects[index] for index in sample_indices]
    points = [positions[index] for index in sample_indices]
    bodies = [obj[Rigidbody] for obj in objects]
    sprites = [obj[Sprite] for obj in objects]
    indices = range(len(sample_indices))
    scene.spawn(crepe.Camera(30))
    label = scene.spawn(crepe.Text(screen="top"))[crepe.Text]
    update_render_list = internals.get_render_list_updater(scene)
    scene.on(int, lambda _: None)

    def run_frame() -> None:
        scene.advance(DT)
        build_batches(WINDOW_SIZE)

    def time_sleeping_frame() -> float:
        scene.step(45)
        return time_call(run_frame, 10)

    def spawn_and_destroy() -> None:
        new_objects = [spawn_box((x + 0.6, y + 0.6)) for x, y in points[:10]]
        run_frame()
        for obj in new_objects:
            obj.destroy()

    def set_text(score: int) -> None:
        label.text = f"Score {score}"
        update_render_list()

    def time_launch_bullet() -> float:
        scene.system(Bullets).remove(scene.system(Bullets).ids)
        return time_per_item(points, lambda p: launch_bullet(scene, (p[0], -9), (0, -50)), 1)

    def time_shoot_arrow() -> float:
        for arrow in scene.find_all(Arrow):
            arrow.destroy()
        return time_per_item(
            points, lambda p: shoot_arrow(scene, (p[0], -9), (0, -50)), 1, update_render_list
        )

    run_frame()
    scripted_scene.step()
    return {
        "A frame at rest": time_sleeping_frame,
        "A frame that spawns and destroys 10": lambda: time_call(spawn_and_destroy, 10),
        "A step with a script on each": lambda: time_call(scripted_scene.step, 20),
        "Read a position": lambda: time_per_item(objects, lambda obj: obj.position),
        "Write a position": lambda: time_per_item(
            indices,
            lambda index: setattr(objects[index], "position", points[index]),
            flush=scene.probe,
        ),
        "Read a velocity": lambda: time_per_item(bodies, lambda body: body.velocity),
        "Write a velocity": lambda: time_per_item(
            bodies, lambda body: setattr(body, "velocity", (0.0, 0.0))
        ),
        "Apply a force": lambda: time_per_item(bodies, lambda body: body.apply_force((0.0, 0.0))),
        "Apply an impulse": lambda: time_per_item(
            bodies, lambda body: body.apply_impulse((0.0, 0.0))
        ),
        "Tint a sprite": lambda: time_per_item(
            sprites,
            lambda sprite: setattr(sprite, "color", (255, 200, 9)),
            flush=update_render_list,
        ),
        "Change a text": lambda: time_per_item(indices, set_text),
        "Send an event": lambda: time_per_item(indices, scene.emit),
        "raycast": lambda: time_per_item(
            points, lambda p: scene.raycast((p[0] - 0.5, p[1]), (p[0] + 9, p[1] + 2))
        ),
        "raycast_all": lambda: time_per_item(
            points, lambda p: scene.raycast_all((p[0] - 0.5, p[1]), (p[0] + 9, p[1] + 2))
        ),
        "objects_at": lambda: time_per_item(points, scene.objects_at),
        "objects_in_circle": lambda: time_per_item(points, lambda p: scene.objects_in_circle(p, 3)),
        "objects_in_box": lambda: time_per_item(
            points, lambda p: scene.objects_in_box((p[0] - 3, p[1] - 3), (p[0] + 3, p[1] + 3))
        ),
        "nearest": lambda: time_per_item(points, lambda p: scene.nearest((p[0] + 0.4, p[1]), 2)),
        "aim, with its path": lambda: time_per_item(points, lambda p: aim(scene, (0, 0), p)),
        "fire": lambda: time_per_item(
            points, lambda p: fire(scene, (p[0] - 0.5, p[1]), (p[0] + 9, p[1] + 2), _MASSLESS_AMMO)
        ),
        "launch_bullet": time_launch_bullet,
        "shoot_arrow": time_shoot_arrow,
        "explode": lambda: time_per_item(
            points[:10], lambda p: explode(scene, (p[0] + 0.6, p[1]), 3, 1e-6), 1
        ),
    }


def measure_api_calls() -> Iterator[Row]:
    from benchmarks.baselines.pymunk_api_calls import PymunkScene

    for object_count in OBJECT_COUNTS:
        rng = random.Random(object_count)
        column_count = math.ceil(math.sqrt(object_count))
        positions = [
            (
                1.5 * (cell % column_count) + rng.uniform(0, 0.2),
                1.5 * (cell // column_count) + rng.uniform(0, 0.2),
            )
            for cell in rng.sample(range(object_count), object_count)
        ]
        sample_indices = [rng.randrange(object_count) for _ in range(100)]
        crepe_trials = _create_trials(positions, sample_indices)
        baseline_trials = PymunkScene(positions).create_trials(sample_indices)
        gc.freeze()  # otherwise the collection before each trial takes longer than the trial
        for name, trial in crepe_trials.items():
            baseline = Baseline("pymunk + pyglet", baseline_trials[name])
            for row in compare_trials(name, trial, [baseline], round_count=3):
                yield dataclasses.replace(row, object_count=object_count)
        gc.unfreeze()


def _create_startup_trial(python: Path | str, code: str) -> Trial:
    return lambda: time_call(lambda: subprocess.run([python, "-c", code], check=True))


def measure_startup() -> Iterator[Row]:
    pymunk_code = (
        "import pyglet; pyglet.options.headless = True; "
        "import pymunk, pyglet.sprite; pymunk.Space().step(1)"
    )
    arcade_code = (
        "import os; os.environ['ARCADE_HEADLESS'] = '1'; "
        "import arcade; arcade.PymunkPhysicsEngine().step()"
    )
    yield from compare_trials(
        "Start-up, to the first step",
        _create_startup_trial(sys.executable, "import crepe; crepe.Scene().step()"),
        [
            Baseline("pymunk + pyglet", _create_startup_trial(sys.executable, pymunk_code)),
            Baseline("Arcade", _create_startup_trial(ensure_arcade_python(), arcade_code)),
        ],
        round_count=3,
    )


BENCHMARKS = {"calls": measure_api_calls, "startup": measure_startup}
