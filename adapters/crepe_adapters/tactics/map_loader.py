"""Reads a map's rows of tile types from text or from a Tiled file."""

from collections.abc import Mapping

from crepe import PathLike, check, read_tile_classes
from crepe_adapters.tactics.text_files import read_text_file
from crepe_adapters.tactics.tiles import FLOOR, MAX_MAP_SIZE, Tile, TileType


def parse_map(text: str, legend: Mapping[str, TileType]) -> list[list[TileType]]:
    """Skip blank lines. Each line is stripped of whitespace, except spaces that are in `legend`."""
    rows: list[list[TileType]] = []
    lines = check.text("text", text).removeprefix("\ufeff").splitlines()
    for line_number, line in enumerate(lines, 1):
        symbols = line.strip("\t" if " " in legend else None)
        if not symbols:
            continue
        if max(len(symbols), len(rows) + 1) > MAX_MAP_SIZE:
            raise ValueError(f"line {line_number}: a map may have {MAX_MAP_SIZE} tiles on a side")
        for column_number, symbol in enumerate(symbols, 1):
            if symbol not in legend:
                raise ValueError(
                    f"line {line_number}, column {column_number}: "
                    f"{symbol!r} is not in the legend: {' '.join(legend)}"
                )
        if rows and len(symbols) != len(rows[0]):
            raise ValueError(
                f"line {line_number} has {len(symbols)} tiles, but the first has {len(rows[0])}"
            )
        rows.append([legend[symbol] for symbol in symbols])
    return rows


def load_map(path: PathLike, legend: Mapping[str, TileType]) -> list[list[TileType]]:
    """Read a `.txt` file as a text map, and any other file as a Tiled map."""
    if not str(path).lower().endswith(".txt"):
        return _load_tiled_map(path, legend)
    text = read_text_file(path)
    try:
        return parse_map(text, legend)
    except ValueError as error:
        raise ValueError(f"cannot read the map {path}: {error}") from error


def _load_tiled_map(path: PathLike, legend: Mapping[str, TileType]) -> list[list[TileType]]:
    class_rows = read_tile_classes(path)
    if not any(map(any, class_rows)):
        raise ValueError(f"no tile in {path} has a class, which names its TileType")
    types_by_name = {"": FLOOR} | {tile_type.name: tile_type for tile_type in legend.values()}

    def get_tile_type(class_name: str, tile: Tile) -> TileType:
        name = class_name if class_name in types_by_name else class_name.lower()
        check.choice(f"in {path}, the class of tile {tile}", name, types_by_name)
        return types_by_name[name]

    return [
        [get_tile_type(class_name, (column, row)) for column, class_name in enumerate(class_names)]
        for row, class_names in enumerate(class_rows)
    ]
