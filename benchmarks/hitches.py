"""Frame hitches: bursts of work that must fit in a frame, and costs that must stay constant."""

import random
from collections.abc import Callable, Iterator
from functools import partial

import crepe
from benchmarks.harness import Baseline, Row, compare_trials, time_call
from benchmarks.layouts import DT
from crepe import BoxCollider, CircleCollider, Rigidbody
from crepe_adapters import Breakable, Explosive, Health, Terrain

_L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
_FRAME_BUDGET = Baseline("a frame", lambda: DT)


def _create_scene_with_floor() -> crepe.Scene:
    scene = crepe.Scene()
    scene.spawn(BoxCollider(100, 1), at=(0, -0.5))
    return scene


def _time_shattering(create_collider: Callable[[], crepe.Collider]) -> float:
    scene = _create_scene_with_floor()
    for index in range(20):
        components = Rigidbody(), create_collider(), crepe.Fill("tan"), Breakable()
        scene.spawn(*components, at=(2.5 * index - 25, 1.1))
    scene.step(3)

    def shatter_all() -> None:
        for breakable in scene.components(Breakable):
            breakable.shatter()
        scene.step()

    return time_call(shatter_all)


def _time_flowing_chain(size: float, health: float, damage: float, radius: float) -> float:
    scene = _create_scene_with_floor()
    for index in range(50):
        explosive = Explosive(radius, 100, damage, flow=True)
        position = index % 10 * size * 1.04, (index // 10 + 0.5) * size
        scene.spawn(Rigidbody(), CircleCollider(size / 2), Health(health), explosive, at=position)
    scene.step(3)
    return time_call(lambda: (scene.components(Explosive)[0].detonate(), scene.step()))  # type: ignore[func-returns-value]


def _time_craters(previous_crater_count: int) -> float:
    scene = crepe.Scene()
    rng = random.Random(0)
    terrain = scene.spawn(Terrain.from_heights([0] * 60, bottom=-20))[Terrain]

    def carve_crater() -> None:
        terrain.carve((rng.uniform(12, 16), rng.uniform(-8, -4)), 0.1)
        scene.step()

    scene.step()
    for _ in range(previous_crater_count):
        carve_crater()
    return time_call(carve_crater, 20)


def _time_step_on_tiles(is_incremental: bool) -> float:
    """With `is_incremental`, a query before each spawn flushes the tiles one at a time."""
    scene = crepe.Scene()
    tile_count = 5000
    for x in range(tile_count):
        if is_incremental:
            scene.objects_at((x, 0))
        scene.spawn(BoxCollider(1, 1), at=(x, 0))
    for index in range(200):
        position = tile_count - 1 - index * 0.7, 0.8
        scene.spawn(Rigidbody(can_sleep=False), CircleCollider(0.3), at=position)
    scene.step(5)
    return time_call(scene.step, 50)


def measure_hitches() -> Iterator[Row]:
    for name, trial in (
        ("Shattering 20 boxes", lambda: _time_shattering(lambda: BoxCollider(1, 1))),
        (
            "Shattering 20 L shapes",
            lambda: _time_shattering(lambda: crepe.PolygonCollider(_L_SHAPE)),
        ),
        ("50 flowing explosives, tight pile", lambda: _time_flowing_chain(0.4, 5, 100, 4)),
        ("50 flowing explosives, wide pile", lambda: _time_flowing_chain(0.6, 10, 60, 3)),
    ):
        yield from compare_trials(name, trial, [_FRAME_BUDGET], round_count=9)
    yield from compare_trials(
        "Crater after 300 in its chunk",
        partial(_time_craters, 300),
        [Baseline("the first 20", partial(_time_craters, 0), 0.5)],
    )
    yield from compare_trials(
        "Step on 5,000 tiles added one by one",
        partial(_time_step_on_tiles, True),
        [Baseline("added at once", partial(_time_step_on_tiles, False), 0.8)],
    )


BENCHMARKS = {"hitches": measure_hitches}
