"""Direct and flowing explosions, terrain craters and chain reactions."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import shapely
from shapely import affinity

import crepe
from benchmarks import engine
from benchmarks.baselines import pymunk_explosions, pymunk_scenes
from benchmarks.harness import Baseline, Row, compare_trials, time_call
from benchmarks.layouts import Layout, Point
from crepe_adapters import Explosive, Health, Terrain, explode

BLAST_RADIUS = 10.0
_BLAST_DISC = shapely.Point(0, 0).buffer(BLAST_RADIUS, 256)


def _create_jittered_boxes() -> Layout:
    """Return 1,000 separated boxes, of which about 100 are within `BLAST_RADIUS` of the origin."""
    rng = random.Random(7)
    spacing = BLAST_RADIUS * math.sqrt(math.pi / 95)
    cells = [(x - 15.5, y - 15.5) for x in range(32) for y in range(32)][:1000]
    positions = [
        ((x + rng.uniform(-0.3, 0.3)) * spacing, (y + rng.uniform(-0.3, 0.3)) * spacing)
        for x, y in cells
    ]
    return Layout([], 0.5, positions)


def _get_subtended_angle(obj: crepe.GameObject) -> float:
    """Return the angle that `obj`, clipped to `BLAST_RADIUS`, subtends at the origin."""
    outline = affinity.translate(obj[crepe.Collider].outline(), *obj.position)
    vertices = shapely.get_coordinates(outline & _BLAST_DISC).view(complex)
    return float(np.ptp(np.angle(vertices / complex(*obj.position)))) if len(vertices) else 0.0


def measure_direct_blast() -> Iterator[Row]:
    layout = _create_jittered_boxes()
    scene = engine.build_scene(layout)
    space, bodies = pymunk_scenes.build_space(layout)
    explode_in_crepe = partial(explode, scene, (0, 0), BLAST_RADIUS, 1.0)
    cast_rays = partial(pymunk_explosions.cast_blast_rays, space, (0, 0), BLAST_RADIUS, 1.0)
    baseline = Baseline("720 rays on pymunk", partial(time_call, partial(cast_rays, 720), 20), 3)
    yield from compare_trials(
        "Blast among 1,000 bodies", partial(time_call, explode_in_crepe, 20), [baseline]
    )

    # Compare the unoccluded angle of each body.
    reference_angles, baseline_angles = (
        np.array([angles[body] for body in bodies])
        for angles in (cast_rays(100_000), cast_rays(720))
    )
    exposures = {hit.object: hit.exposure for hit in explode_in_crepe().hits}
    crepe_angles = np.array(
        [exposures.get(obj, 0.0) * _get_subtended_angle(obj) for obj in scene.find_all(tag="body")]
    )
    crepe_error, baseline_error = (
        100 * float(np.abs(angles - reference_angles).sum() / reference_angles.sum())
        for angles in (crepe_angles, baseline_angles)
    )
    name = "Its error in cover, against 100,000 rays"
    yield Row(name, baseline.name, crepe_error, baseline_error, 1, "%")


def measure_flowing_blast() -> Iterator[Row]:
    """Time a flood fill among pillars. At 56 cells per radius, the blast's disc has 9,852 cells."""
    rng = random.Random(8)
    scene = crepe.Scene()
    cell_size = BLAST_RADIUS / 56
    solid_cells: set[tuple[int, int]] = set()
    for _ in range(150):
        x, y = rng.randrange(-200, 200), rng.randrange(-200, 200)
        if max(abs(x), abs(y)) > 6:
            scene.spawn(
                crepe.BoxCollider(9 * cell_size, 9 * cell_size, material=crepe.materials.STEEL),
                at=(x * cell_size, y * cell_size),
            )
            solid_cells.update((x + dx, y + dy) for dx in range(-4, 5) for dy in range(-4, 5))
    explode_in_crepe = partial(explode, scene, (0, 0), BLAST_RADIUS, 1.0, 1.0, True)
    field = explode_in_crepe(field=True).field
    cell_count = len(field.points) if field else 0
    flood_fill = partial(pymunk_explosions.flood_fill, solid_cells, cell_count)
    yield from compare_trials(
        f"Flowing blast, {cell_count:,} cells",
        partial(time_call, explode_in_crepe, 30),
        [Baseline("heapq flood", partial(time_call, flood_fill, 3), 30)],
    )


def _create_hills(width: int) -> Any:
    xs = np.arange(0, width + 0.1, 0.25)
    return shapely.Polygon(
        [*np.column_stack([xs, 12 + 3 * np.sin(xs / 9) + np.sin(xs / 2)]), (width, 0), (0, 0)]
    )


def _time_craters(carve: Callable[[Point, float], object]) -> float:
    centres = iter([(x, 12 + 3 * math.sin(x / 9) + math.sin(x / 2)) for x in range(11, 190, 6)])
    carve(next(centres), 1.5)
    return time_call(lambda: carve(next(centres), 1.5), 25)


def _time_crepe_craters(terrain_width: int) -> float:
    """Return the seconds per crater, including the work that is deferred to the next step."""
    scene = crepe.Scene()
    terrain = scene.spawn(Terrain(_create_hills(terrain_width)))[Terrain]

    def carve_and_step(centre: Point, radius: float) -> None:
        terrain.carve(centre, radius)
        scene.step()

    return _time_craters(carve_and_step)


def _time_pymunk_craters(terrain_width: int) -> float:
    return _time_craters(pymunk_explosions.RebuiltTerrain(_create_hills(terrain_width)).carve)


def measure_craters() -> Iterator[Row]:
    yield from compare_trials(
        "Crater, 200 m of hills",
        partial(_time_crepe_craters, 200),
        [Baseline("rebuilding in pymunk", partial(_time_pymunk_craters, 200), 10)],
        round_count=3,
    )
    yield from compare_trials(
        "Crater, 2,000 m of hills",
        partial(_time_crepe_craters, 2000),
        [
            Baseline("rebuilding in pymunk", partial(_time_pymunk_craters, 2000), 10),
            Baseline("crepe on 200 m", partial(_time_crepe_craters, 200), 0.9),
        ],
        round_count=3,
    )


def _time_chain_reaction(explosive_count: int) -> float:
    """Return the seconds per explosive."""
    scene = crepe.Scene(gravity=(0, 0))
    for index in range(explosive_count):
        scene.spawn(
            crepe.Rigidbody(),
            crepe.CircleCollider(0.3),
            Health(10),
            Explosive(2, 50, 100),
            at=(index + 1, 0),
        )
    scene.step()
    seconds = time_call(lambda: (explode(scene, (0, 0), 2, 50, 100), scene.step(6)))  # type: ignore[func-returns-value]
    return seconds / explosive_count


def measure_chain_reaction() -> Iterator[Row]:
    yield from compare_trials(
        "A link of a chain of 10,000",
        partial(_time_chain_reaction, 10_000),
        [Baseline("crepe on 1,000", partial(_time_chain_reaction, 1000), 0.8)],
        round_count=3,
    )


BENCHMARKS = {
    "blast": measure_direct_blast,
    "flow": measure_flowing_blast,
    "crater": measure_craters,
    "chain": measure_chain_reaction,
}
