"""Frame time, step time, stack sag, drag and spawning."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pymunk

import crepe
from benchmarks import internals, layouts
from benchmarks.baselines import pymunk_scenes
from benchmarks.harness import (
    VECTORIZED_BASELINE,
    Baseline,
    Row,
    compare_trials,
    create_arcade_trial,
    create_subprocess_trial,
    get_resident_bytes,
    time_call,
)
from benchmarks.layouts import DT, GRAVITY, PIXELS_PER_METRE, WINDOW_SIZE, Layout


def build_scene(
    layout: Layout, image: crepe.Image | None = None, **rigidbody_options: Any
) -> crepe.Scene:
    """Return a scene of `layout`. Its dynamic bodies have the tag "body" and, if given, `image`."""
    scene = crepe.Scene(gravity=GRAVITY)
    view_height = WINDOW_SIZE[1] / PIXELS_PER_METRE
    scene.spawn(crepe.Camera(view_height), at=(0, view_height / 2))
    walls = scene.spawn(
        *(crepe.BoxCollider(width, height, offset=(x, y)) for x, y, width, height in layout.walls)
    )
    if layout.wall_angular_velocity:
        walls.add(crepe.Rigidbody(type=crepe.BodyType.KINEMATIC, spin=layout.wall_angular_velocity))
    size = layout.body_size
    for position in layout.positions:
        collider = (
            crepe.CircleCollider(size / 2) if layout.use_circles else crepe.BoxCollider(size, size)
        )
        sprites = [crepe.Sprite(image, size, size)] if image else []
        scene.spawn(
            crepe.Rigidbody(**rigidbody_options), collider, *sprites, at=position, tag="body"
        )
    return scene


def time_frame(use_gl: bool) -> float:
    layout = layouts.create_falling_boxes()
    scene = build_scene(layout, crepe.load_image(layouts.create_crate_image()))
    with internals.open_renderer(scene, WINDOW_SIZE) as renderer:
        render = renderer.draw if use_gl else renderer.build_batches
        renderer.draw()
        return time_call(lambda: (scene.advance(DT), render()), layout.timed_steps)  # type: ignore[func-returns-value]


def measure_frames() -> Iterator[Row]:
    for name, use_gl, arcade_target, pymunk_target in (
        ("Whole frame", True, 2.5, 2),
        ("Frame without GL", False, 4, 4),
    ):
        expression = f"time_frame({use_gl})"
        vectorized_trial = create_subprocess_trial("baselines.vectorized", expression)
        pymunk_trial = create_subprocess_trial("baselines.pymunk_scenes", expression)
        yield from compare_trials(
            f"{name}, 3,000 boxes",
            create_subprocess_trial("engine", expression),
            [
                Baseline(VECTORIZED_BASELINE, vectorized_trial),
                Baseline("Arcade", create_arcade_trial(expression), arcade_target),
                Baseline("pymunk + pyglet", pymunk_trial, pymunk_target),
            ],
            round_count=3,
        )


def _time_steps(layout: Layout, step: Callable[[], object]) -> float:
    for _ in range(layout.warm_up_steps + 1):
        step()
    return time_call(step, layout.timed_steps)


def _time_crepe_steps(layout: Layout) -> float:
    """Sleeping is disabled, as in the baselines. The search for idle islands still runs."""
    return _time_steps(layout, build_scene(layout, can_sleep=False).step)


def _time_pymunk_steps(layout: Layout) -> float:
    return _time_steps(layout, partial(pymunk_scenes.build_space(layout).space.step, DT))


def _time_box2d_steps(layout: Layout) -> float:
    from benchmarks.baselines import box2d_scenes  # pyb2d3 is optional

    world = box2d_scenes.build_world(layout)
    return _time_steps(layout, partial(world.step, DT, box2d_scenes.SUBSTEP_COUNT))


def measure_steps() -> Iterator[Row]:
    for name, layout in (
        ("pyramid of 5,050", layouts.create_pyramid()),
        ("pit of 3,000 balls", layouts.create_ball_pit()),
        ("tumbler of 2,025", layouts.create_tumbler()),
    ):
        baselines = [
            Baseline("pymunk", partial(_time_pymunk_steps, layout), 1.1),
            Baseline("Box2D 3", partial(_time_box2d_steps, layout)),
        ]
        yield from compare_trials(f"Step, {name}", partial(_time_crepe_steps, layout), baselines)


def measure_sag() -> Iterator[Row]:
    """Compare the change in the mean height of a pyramid's boxes, averaged over five seconds."""
    for row_count in (20, 40, 100):
        layout = layouts.create_pyramid(row_count)
        scene = build_scene(layout)
        space, bodies = pymunk_scenes.build_space(layout)
        initial_height = statistics.fmean(y for _, y in layout.positions)
        crepe_sags = []
        baseline_sags = []
        for _ in range(30):
            scene.step(10)
            for _ in range(10):
                space.step(DT)
            crepe_height = statistics.fmean(obj.position.y for obj in scene.find_all(tag="body"))
            baseline_height = statistics.fmean(body.position.y for body in bodies)
            crepe_sags.append(abs(initial_height - crepe_height))
            baseline_sags.append(abs(initial_height - baseline_height))
        yield Row(
            f"Sag, pyramid of {row_count} rows",
            "pymunk",
            1e3 * statistics.fmean(crepe_sags),
            1e3 * statistics.fmean(baseline_sags),
            1,
            "mm",
        )


def measure_drag() -> Iterator[Row]:
    layout = layouts.create_separated_boxes(5000)
    gravity_scale = 0.5
    drag = 0.02

    def integrate_velocity(
        body: pymunk.Body, gravity: pymunk.Vec2d, damping: float, dt: float
    ) -> None:
        vx, vy = body.velocity
        drag_rate = drag * (vx * vx + vy * vy) ** 0.5
        acceleration = -drag_rate * vx, gravity.y * gravity_scale - drag_rate * vy
        pymunk.Body.update_velocity(body, acceleration, damping, dt)

    def time_pymunk() -> float:
        space, bodies = pymunk_scenes.build_space(layout)
        for body in bodies:
            body.velocity_func = integrate_velocity
        return _time_steps(layout, partial(space.step, DT))

    def time_crepe() -> float:
        return _time_steps(layout, build_scene(layout, gravity_scale=gravity_scale, drag=drag).step)

    yield from compare_trials(
        "5,000 bodies with drag", time_crepe, [Baseline("pymunk velocity_func", time_pymunk, 4)]
    )


def _build_and_flush_scene(layout: Layout, image: crepe.Image) -> crepe.Scene:
    """Build the scene, and run the work that crepe defers to the first query and frame."""
    scene = build_scene(layout, image)
    scene.objects_at((0, 0))
    internals.create_batch_function(scene)(WINDOW_SIZE)
    return scene


def time_spawn() -> float:
    layout = layouts.create_separated_boxes(10_000)
    image = crepe.load_image(layouts.create_crate_image())
    crepe.Scene()  # loads the kernels
    start = time.perf_counter()
    _build_and_flush_scene(layout, image)
    return time.perf_counter() - start


def measure_bytes_per_body() -> float:
    layout = layouts.create_separated_boxes(10_000)
    image = crepe.load_image(layouts.create_crate_image())
    _build_and_flush_scene(layouts.create_separated_boxes(100), image)
    initial_bytes = get_resident_bytes()
    scene = _build_and_flush_scene(layout, image)
    scene.step()
    return (get_resident_bytes() - initial_bytes) / len(layout.positions)


def measure_spawning() -> Iterator[Row]:
    yield from compare_trials(
        "Spawn 10,000 drawn bodies",
        create_subprocess_trial("engine", "time_spawn()"),
        [Baseline("Arcade", create_arcade_trial("time_spawn()"), 2)],
    )
    bytes_per_body = create_subprocess_trial("engine", "measure_bytes_per_body()")()
    yield Row("Memory for a drawn body", "budget", bytes_per_body, 4096, 1, "bytes")


BENCHMARKS = {
    "frame": measure_frames,
    "step": measure_steps,
    "sag": measure_sag,
    "drag": measure_drag,
    "spawn": measure_spawning,
}
