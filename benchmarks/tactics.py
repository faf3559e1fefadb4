"""The tactics adapter on a 100 x 100 tile map: AI turns, field of view, shots and blasts."""

import random
from collections.abc import Iterator
from functools import partial

import tcod.constants
import tcod.map

from benchmarks import internals
from benchmarks.harness import Baseline, Row, compare_trials, time_call
from benchmarks.layouts import DT
from crepe_adapters.tactics import WEAPONS, Battlefield, Unit, act


def _get_tile_symbol(x: int, y: int) -> str:
    if (x % 10 == 0 and y % 10 not in (3, 7)) or (y % 10 == 0 and x % 10 not in (3, 7)):
        return "#"
    return random.Random(1000 * x + y).choice("." * 30 + "c#")


def _create_battlefield(size: int) -> Battlefield:
    """Return `size` x `size` tiles of rooms, each 10 tiles wide with two openings per wall.

    The 20 units are within the first 100 x 100 tiles, whatever `size` is.
    """
    field = Battlefield.from_text(
        "\n".join("".join(_get_tile_symbol(x, y) for x in range(size)) for y in range(size))
    )
    floor_tiles = [(x, y) for x in range(100) for y in range(100) if field[x, y].name == "floor"]
    for index, tile in enumerate(random.Random(11).sample(floor_tiles, 20)):
        Unit(field, "ab"[index % 2], tile, [WEAPONS["M4000"]], health=200)
    return field


def _measure_ai_turns(field: Battlefield) -> Iterator[Row]:
    durations = []
    for _ in range(16):
        for unit in [unit for unit in field.units if unit.team == field.team]:
            durations.append(time_call(partial(list, act(unit))))
        field.end_turn()
    yield Row("A unit's AI turn, mean", "a frame", sum(durations) / len(durations), DT, 1)
    yield Row("A unit's AI turn, worst", "a frame", max(durations), DT, 1)


def _measure_field_of_view(field: Battlefield) -> Iterator[Row]:
    viewpoints = [unit.tile[::-1] for unit in field.units if unit.team == "a"]
    clear_cache = internals.get_visibility_cache_clearer(field)
    transparency = internals.get_transparency_grid(field)

    def compute_with_crepe() -> object:
        clear_cache()
        return field.visible("a")

    def compute_with_tcod() -> object:
        return [
            tcod.map.compute_fov(
                transparency, viewpoint, algorithm=tcod.constants.FOV_SYMMETRIC_SHADOWCAST
            )
            for viewpoint in viewpoints
        ]

    return compare_trials(
        "A team's sight, uncached",
        partial(time_call, compute_with_crepe, 50),
        [Baseline("bare tcod", partial(time_call, compute_with_tcod, 50), 0.5)],
    )


def _time_attack(field: Battlefield, is_blast: bool) -> float:
    unit = field.units[0]
    target = next(
        tile
        for dx in (2, -2)
        for dy in (1, -1, 0)
        if field.can_see(unit.tile, tile := (unit.tile[0] + dx, unit.tile[1] + dy))
    )

    def fire_shot() -> None:
        unit.points = 50
        unit.inventory[0].rounds = 9
        unit.fire(target)

    return time_call(partial(field.blast, (55, 55), 90) if is_blast else fire_shot, 100)


def measure_tactics() -> Iterator[Row]:
    yield from _measure_ai_turns(_create_battlefield(100))
    field = _create_battlefield(100)
    yield from _measure_field_of_view(field)
    large_field = _create_battlefield(316)
    for name, is_blast in (("shot", False), ("blast", True)):
        yield from compare_trials(
            f"A {name} on ten times the tiles",
            partial(_time_attack, large_field, is_blast),
            [Baseline("crepe on 100 x 100", partial(_time_attack, field, is_blast), 0.8)],
        )


BENCHMARKS = {"tactics": measure_tactics}
