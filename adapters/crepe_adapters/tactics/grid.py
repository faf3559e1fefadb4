"""A map's tiles as arrays, with field of view and A* pathfinding through tcod."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import tcod.constants
import tcod.map
import tcod.path
from numpy.typing import NDArray

from crepe import SavedField, check
from crepe_adapters.tactics.tiles import MAX_MAP_SIZE, MAX_MOVE_COST, Tile, TileType
lazy from crepe_adapters.tactics.kernels import field_of_view

_VIEW_CACHE_CAPACITY = 128
_INITIAL_VIEW_RADIUS = 50  # tiles


class View(NamedTuple):
    """The 360° field of view from a tile, cropped to its bounds."""

    left: int
    top: int
    visible: NDArray[np.bool_]

    def contains_tile(self, tile: Tile) -> bool:
        map_column, map_row = tile
        column, row = map_column - self.left, map_row - self.top
        height, width = self.visible.shape
        return 0 <= row < height and 0 <= column < width and bool(self.visible[row, column])


def get_step_cost(move_cost: Any, is_diagonal: bool) -> Any:
    """A diagonal step costs 1.5 times `move_cost`, rounded up. It is an int or an array."""
    return (3 * move_cost + 1) // 2 if is_diagonal else move_cost


class Grid:
    """The tile types of a map. Arrays are indexed by row and then column."""

    saved_fields = (
        SavedField(
            "tiles",
            check.tuple_of(check.list_of(check.of_type(TileType)), check.of_type(np.ndarray)),
        ),
    )

    def __init__(self, rows: list[list[TileType]]) -> None:
        self._set_rows(rows)

    def _set_rows(self, rows: list[list[TileType]]) -> None:
        self.height = check.whole("the number of rows", len(rows), 1, MAX_MAP_SIZE)
        self.width = check.whole("the number of columns", len(rows[0]), 1, MAX_MAP_SIZE)
        self.rows = [[check.instance("a tile", cell, TileType) for cell in row] for row in rows]
        self.transparent = np.array([[not cell.blocks_sight for cell in row] for row in rows])
        self.move_costs = np.array(
            [[cell.move_cost or 0 for cell in row] for row in rows], np.int32
        )
        """0 where a tile blocks movement."""
        self.view_cache: dict[Tile, View] = {}
        self._diagonal_walls = field_of_view.find_diagonal_walls(self.transparent)

    def contains_tile(self, tile: Tile) -> bool:
        column, row = tile
        return 0 <= column < self.width and 0 <= row < self.height

    def get_tile_type(self, tile: Tile) -> TileType:
        column, row = tile
        return self.rows[row][column]

    def set_tile_type(self, tile: Tile, tile_type: TileType) -> None:
        column, row = tile
        is_transparent = not tile_type.blocks_sight
        if self.transparent[row, column] != is_transparent:
            self.transparent[row, column] = is_transparent
            self.view_cache.clear()
            self._update_diagonal_walls(column, row)
        self.rows[row][column] = tile_type
        self.move_costs[row, column] = tile_type.move_cost or 0

    def _update_diagonal_walls(self, column: int, row: int) -> None:
        """Rescan the four 2 x 2 blocks that contain a tile."""
        top, left = max(row - 1, 0), max(column - 1, 0)
        rescanned = field_of_view.find_diagonal_walls(
            self.transparent[top : row + 2, left : column + 2]
        )
        previous = self._diagonal_walls
        is_unaffected = (abs(previous[:, :2] - (row - 0.5, column - 0.5)) > 1).any(axis=1)
        self._diagonal_walls = np.concatenate([previous[is_unaffected], rescanned + (top, left, 0)])

    def get_view(self, tile: Tile) -> View:
        """Return the field of view from `tile`, through a first-in, first-out cache."""
        if (view := self.view_cache.get(tile)) is None:
            if len(self.view_cache) == _VIEW_CACHE_CAPACITY:
                del self.view_cache[next(iter(self.view_cache))]
            column, row = tile
            view = self.view_cache[tile] = self._compute_view(column, row, _INITIAL_VIEW_RADIUS)
        return view

    def _compute_view(self, column: int, row: int, radius: int) -> View:
        """Compute the view in a window, and double `radius` if the window truncates it.

        tcod's running time grows with the size of the array, not with the visible area.
        """
        size = 2 * radius
        if self.width <= size and self.height <= size:
            return View(*self._cast_shadows(self.transparent, 0, 0, column, row))
        window_left, window_top = max(column - radius, 0), max(row - radius, 0)
        window = self.transparent[window_top : window_top + size, window_left : window_left + size]
        left, top, visible = self._cast_shadows(
            window, window_left, window_top, column - window_left, row - window_top
        )
        height, width = visible.shape
        is_start_truncated = (window_left and not left) or (window_top and not top)
        if is_start_truncated or max(left + width, top + height) == size:
            return self._compute_view(column, row, 2 * radius)
        return View(window_left + left, window_top + top, visible)

    def _cast_shadows(
        self, window: NDArray[np.bool_], window_left: int, window_top: int, x: int, y: int
    ) -> tuple[int, int, NDArray[np.bool_]]:
        """Return the fields of the View from (x, y). Both are relative to `window`."""
        fov = tcod.map.compute_fov(
            window, (y, x), algorithm=tcod.constants.FOV_SYMMETRIC_SHADOWCAST
        )
        return field_of_view.occlude_diagonal_gaps(
            self._diagonal_walls, window_left, window_top, fov, x, y
        )

    def has_line_of_sight(self, a: Tile, b: Tile) -> bool:
        """The test is symmetric in `a` and `b`.

        A wall is visible if any part of it is, which only the view from the open tile determines.
        """
        directions = (a, b), (b, a)
        from_open_tiles = [
            (viewer, target) for viewer, target in directions if self.transparent[viewer[::-1]]
        ]
        return all(
            self.get_view(viewer).contains_tile(target)
            for viewer, target in from_open_tiles or directions
        )

    def find_path(self, start: Tile, goal: Tile, costs: NDArray[np.int32]) -> list[Tile]:
        """Return the tiles of the lowest-cost path after `start`, or [] if there is none.

        A diagonal step requires both of the tiles beside it to be walkable and transparent.
        """
        graph = tcod.path.CustomGraph(costs.shape)
        is_open = np.pad((self.move_costs > 0) & self.transparent, 1)
        diagonal_costs = get_step_cost(costs, is_diagonal=True)
        for dy, dx in itertools.product((-1, 0, 1), repeat=2):
            if dy and dx:
                is_open_along_x = is_open[1:-1, 1 + dx : self.width + 1 + dx]
                is_open_along_y = is_open[1 + dy : self.height + 1 + dy, 1:-1]
                condition = is_open_along_x & is_open_along_y
                graph.add_edge((dy, dx), cost=diagonal_costs, condition=condition)
            elif dy or dx:
                graph.add_edge((dy, dx), cost=costs)
        min_cost = int(costs.min(where=costs > 0, initial=MAX_MOVE_COST))
        graph.set_heuristic(cardinal=min_cost, diagonal=get_step_cost(min_cost, is_diagonal=True))
        pathfinder = tcod.path.Pathfinder(graph)
        pathfinder.add_root(start[::-1])
        return [(column, row) for row, column in pathfinder.path_to(goal[::-1]).tolist()[1:]]

    @property
    def _tiles(self) -> tuple[list[TileType], NDArray[np.int32]]:
        """The distinct tile types, and the index among them of each tile's."""
        indices: dict[TileType, int] = {}
        rows = [[indices.setdefault(cell, len(indices)) for cell in row] for row in self.rows]
        return list(indices), np.array(rows, np.int32)

    @_tiles.setter
    def _tiles(self, tiles: tuple[list[TileType], NDArray[np.int32]]) -> None:
        tile_types, indices = tiles
        self._set_rows([[tile_types[index] for index in row] for row in indices.tolist()])
