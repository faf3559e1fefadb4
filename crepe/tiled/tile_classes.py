"""Reads a Tiled map as a grid of class names, for games that interpret the tiles themselves."""

from collections.abc import Iterator

import numpy as np

from crepe.files import PathLike, asset_path
from crepe.tiled.fields import Location
from crepe.tiled.map_reader import MAX_TILES, read_map
from crepe.tiled.records import Chunk, GroupLayer, Layer, TileLayer


def _iter_chunks(layers: list[Layer]) -> Iterator[tuple[Location, Chunk]]:
    for layer in layers:
        if isinstance(layer.content, GroupLayer):
            yield from _iter_chunks(layer.content.layers)
        elif isinstance(layer.content, TileLayer):
            yield from ((layer.location, chunk) for chunk in layer.content.chunks)


def read_tile_classes(path: PathLike) -> list[list[str]]:
    """Return the tile class of each cell of the Tiled map at `path`, in rows from the top.

    A cell has the class of its topmost tile that has one, or else "". Raises FileNotFoundError for
    a missing file, and ValueError for an invalid map or a tile outside the map's width and height.
    """
    tiled_map = read_map(asset_path(path))
    width, height = tiled_map.column_count, tiled_map.row_count
    if max(width, 1) * height > MAX_TILES:
        message = f"width x height is {width} x {height}; the limit is {MAX_TILES:,} tiles"
        raise tiled_map.location.create_error(message)
    class_names = [[""] * width for _ in range(height)]
    for location, (origin, gids) in _iter_chunks(tiled_map.layers):
        for row, column in np.argwhere(gids).tolist():
            x, y = int(origin.real) + column, int(origin.imag) + row
            if not (0 <= x < width and 0 <= y < height):
                raise location.create_error(
                    f"the tile at ({x}, {y}) lies outside the map's width x height "
                    f"of {width} x {height}"
                )
            tile = tiled_map.get_tile(int(gids[row, column]), location)
            class_names[y][x] = tile.class_name or class_names[y][x]
    return class_names
