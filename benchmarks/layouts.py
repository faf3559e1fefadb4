"""The scenes that crepe and the baselines both build, as plain data in metres."""

import json
import math
import random
from dataclasses import dataclass, field
from pathlib import Path

import PIL.Image
import PIL.ImageDraw

DT = 1 / 60
GRAVITY = (0.0, -10.0)
FRICTION = 0.6
DENSITY = 30.0
WINDOW_SIZE = (1280, 720)
PIXELS_PER_METRE = 24

type Point = tuple[float, float]
type Wall = tuple[float, float, float, float]
"""The x and y of a box's centre, its width and its height."""


@dataclass(frozen=True)
class Layout:
    walls: list[Wall]
    body_size: float
    """The side of each box, or the diameter of each circle."""
    positions: list[Point] = field(repr=False)
    """The centres of the dynamic bodies."""
    use_circles: bool = False
    wall_angular_velocity: float = 0.0
    """About the origin, in rad/s."""
    warm_up_steps: int = 0
    timed_steps: int = 200


def _create_grid(
    column_count: int, row_count: int, spacing: float, bottom: float, jitter: float = 0
) -> list[Point]:
    rng = random.Random(1)
    return [
        (
            (column - (column_count - 1) / 2) * spacing + rng.uniform(-jitter, jitter),
            bottom + row * spacing,
        )
        for row in range(row_count)
        for column in range(column_count)
    ]


def _create_container(width: float, height: float) -> list[Wall]:
    """Return a floor and two side walls."""
    x = width / 2 + 0.5
    return [(0, -0.5, width + 2, 1), (-x, height / 2, 1, height), (x, height / 2, 1, height)]


def create_falling_boxes() -> Layout:
    """Return 3,000 boxes that fill the window. Most land within the two timed seconds."""
    positions = _create_grid(100, 30, 0.5, 12, 0.08)
    return Layout(_create_container(52, 30), 0.3, positions, timed_steps=120)


def create_pyramid(row_count: int = 100) -> Layout:
    positions = [
        (column - (row_count - row - 1) / 2, row + 0.5)
        for row in range(row_count)
        for column in range(row_count - row)
    ]
    return Layout([(0, -0.5, 2 * row_count, 1)], 1.0, positions, timed_steps=120)


def create_ball_pit() -> Layout:
    positions = _create_grid(50, 60, 0.56, 0.5, 0.025)
    return Layout(_create_container(30, 60), 0.5, positions, use_circles=True, warm_up_steps=60)


def create_tumbler() -> Layout:
    walls: list[Wall] = [(10, 0, 1, 20), (-10, 0, 1, 20), (0, 10, 20, 1), (0, -10, 20, 1)]
    positions = _create_grid(45, 45, 0.4, -8.8)
    return Layout(walls, 0.25, positions, wall_angular_velocity=math.radians(25), warm_up_steps=120)


def create_separated_boxes(body_count: int) -> Layout:
    """Return boxes that have no contacts. `body_count` must be a multiple of 100."""
    return Layout([], 0.3, _create_grid(100, body_count // 100, 0.5, 1), timed_steps=60)


def create_crate_image() -> PIL.Image.Image:
    image = PIL.Image.new("RGBA", (16, 16), "tan")
    PIL.ImageDraw.Draw(image).rectangle((0, 0, 15, 15), outline="brown", width=2)
    return image


def write_tiled_map(output_directory: Path, size: int = 500) -> Path:
    """Write a map of `size` x `size` tiles, and return its path.

    It has a full background layer, and a layer of caves that is about 40% rock.
    """
    rng = random.Random(9)
    noise = PIL.Image.frombytes("L", (size // 6,) * 2, rng.randbytes((size // 6) ** 2))
    rock_tiles = [
        1 + rng.randrange(3) if value > 140 else 0 for value in noise.resize((size, size)).tobytes()
    ]
    create_crate_image().resize((64, 16)).save(output_directory / "tiles.png")
    map_size = {"width": size, "height": size}
    tile_size = {"tilewidth": 16, "tileheight": 16}
    layer = {"type": "tilelayer", "opacity": 1, "visible": True, "x": 0, "y": 0, **map_size}
    tileset = {
        "firstgid": 1,
        "name": "tiles",
        "image": "tiles.png",
        "imagewidth": 64,
        "imageheight": 16,
        **tile_size,
        "tilecount": 4,
        "columns": 4,
        "margin": 0,
        "spacing": 0,
    }
    document = {
        **map_size,
        **tile_size,
        "version": "1.10",
        "orientation": "orthogonal",
        "renderorder": "right-down",
        "nextobjectid": 1,
        "tilesets": [tileset],
        "layers": [
            layer | {"name": "back", "data": [4] * size**2},
            layer | {"name": "rock", "data": rock_tiles},
        ],
    }
    path = output_directory / "caves.json"
    path.write_text(json.dumps(document), encoding="utf-8")
    return path
