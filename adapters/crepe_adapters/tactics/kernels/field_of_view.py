"""Field of view: diagonal-gap occlusion and a view cone, applied after symmetric shadowcasting.

The input is the visibility mask from tcod's shadowcasting, which lets sight pass between two walls
that touch only at a vertex. Masks are indexed by row and then column, so x is a column and y
increases downwards. Occlusion only clears cells, and it keeps sight between open tiles symmetric.

Indices are cast to unsigned in inner loops, so that Numba omits its check for a negative index.
"""

import math

import numpy as np
from numpy.typing import NDArray

from crepe.kit import helper, kernel

type Mask = NDArray[np.bool_]
type DiagonalWalls = NDArray[np.int64]
"""A row for each 2 x 2 block whose only walls are diagonal: top row, left column, is_rising.

`is_rising` is 1 if the walls are the lower left and the upper right tiles, and otherwise 0.
"""

_WALL_ROW, _WALL_COLUMN, _WALL_IS_RISING = range(3)  # the columns of DiagonalWalls


@helper
def _clip_interval(min_x: int, max_x: int, slope: int, intercept: int) -> tuple[int, int]:
    """Return the integers x from `min_x` to `max_x` for which slope * x + intercept > 0."""
    if not slope:
        return min_x, max_x if intercept > 0 else min_x - 1
    root = -intercept / slope  # exact if it is an integer, and much faster than `//`
    if slope > 0:
        return max(min_x, math.floor(root) + 1), max_x
    return min_x, min(max_x, math.ceil(root) - 1)


@helper
def _occlude_behind_segment(
    visible: Mask, x: int, y: int, ax: int, ay: int, bx: int, by: int
) -> None:
    """Clear the shadow of the segment from a to b, which are relative to the viewer at (x, y)."""
    determinant = ax * by - ay * bx
    if determinant < 0:
        ax, ay, bx, by = bx, by, ax, ay
        determinant = -determinant
    start_row = -y if min(ay, by) < 0 else min(ay, by)
    end_row = visible.shape[0] - y if max(ay, by) > 0 else max(ay, by) + 1
    for row in range(start_row, end_row if determinant else start_row):
        # The shadow is the intersection of three half-planes: two rays and the segment.
        min_x, max_x = _clip_interval(-x, visible.shape[1] - 1 - x, -ay, ax * row)
        min_x, max_x = _clip_interval(min_x, max_x, by, -bx * row)
        min_x, max_x = _clip_interval(min_x, max_x, by - ay, (ax - bx) * row - determinant)
        for column in range(x + min_x, x + max_x + 1):
            visible[np.uint64(y + row), np.uint64(column)] = False


@kernel("i8[:, ::1](b1[:, :])")
def find_diagonal_walls(transparent: Mask) -> DiagonalWalls:
    """Return each pair of opaque tiles that touch only at a vertex."""
    pairs = np.empty((transparent.size, 3), np.int64)
    count = 0
    for row in range(len(transparent) - 1):
        upper, lower = transparent[row], transparent[row + 1]
        for column in range(len(upper) - 1):
            left, right = np.uint64(column), np.uint64(column + 1)
            upper_left, upper_right = upper[left], upper[right]
            if (
                (upper_left != upper_right)
                & (upper_left == lower[right])
                & (upper_right == lower[left])
            ):
                pairs[count, _WALL_ROW] = row
                pairs[count, _WALL_COLUMN] = column
                pairs[count, _WALL_IS_RISING] = upper_left
                count += 1
    return pairs[:count].copy()


@kernel("Tuple((i8, i8, b1[:, ::1]))(i8[:, ::1], i8, i8, b1[:, :], i8, i8)")
def occlude_diagonal_gaps(
    diagonal_walls: DiagonalWalls, window_left: int, window_top: int, fov: Mask, x: int, y: int
) -> tuple[int, int, Mask]:
    """Crop `fov` to the bounds of its visible cells, and clear those behind `diagonal_walls`.

    `fov` covers a window of the map that starts at (`window_left`, `window_top`), and the viewer is
    at (x, y) in it. Return the left and the top of the bounds in the window, and the cropped mask.
    """
    height, width = fov.shape
    left, right, top, bottom = x, x, y, y
    for direction in (-1, 1):
        row = y
        # The rows with visible cells are contiguous, so the scan stops at the first empty one.
        while max(top - 1, 0) <= row <= min(bottom + 1, height - 1):
            cells = fov[row]
            first, last = 0, width - 1
            while first < width and not cells[np.uint64(first)]:
                first += 1
            if first < width:
                while last > right and not cells[np.uint64(last)]:
                    last -= 1
                left, right = min(left, first), last
                top, bottom = min(top, row), max(bottom, row)
            row += direction
    visible = fov[top : bottom + 1, left : right + 1].copy()
    for index in range(len(diagonal_walls)):
        row = diagonal_walls[index, _WALL_ROW] - window_top
        column = diagonal_walls[index, _WALL_COLUMN] - window_left
        is_rising = diagonal_walls[index, _WALL_IS_RISING]
        overlaps_rows = (max(top - 1, 0) <= row) & (row <= min(bottom, height - 2))
        if overlaps_rows & (max(left - 1, 0) <= column) & (column <= min(right, width - 2)):
            is_upper_visible = fov[row, column] | fov[row, column + 1]
            if is_upper_visible | fov[row + 1, column] | fov[row + 1, column + 1]:
                dx, dy = column - x, row - y
                _occlude_behind_segment(
                    visible, x - left, y - top, dx + is_rising, dy, dx + 1 - is_rising, dy + 1
                )
    return left, top, visible


@helper
def is_in_cone(dx: float, dy: float, facing: int, cone_angle: float) -> bool:
    """Return whether the offset (dx, dy) is in a view cone that is `cone_angle` radians wide.

    `facing` is the cone's axis, in steps of 45° counter-clockwise from east.
    """
    projection = dx * math.cos(facing * math.pi / 4) - dy * math.sin(facing * math.pi / 4)
    min_cosine = math.cos(cone_angle / 2)
    # Both sides are squared with their signs preserved, which avoids a square root.
    return projection * abs(projection) >= min_cosine * abs(min_cosine) * (dx * dx + dy * dy) - 1e-7


@kernel("void(b1[:, ::1], i8, i8, b1[:, ::1], i8, i8, i8, f8)")
def accumulate_cone(
    output: Mask, left: int, top: int, visible: Mask, x: int, y: int, facing: int, cone_angle: float
) -> None:
    """Set in `output` the cells of `visible` that are in the view cone of a viewer at (x, y).

    `output` covers the map, and `visible` starts at (`left`, `top`) in it.
    """
    for row in range(visible.shape[0]):
        visible_row = visible[row]
        output_row = output[top + row, left:]
        for column in range(len(visible_row)):
            dx, dy = float(np.int32(left + column - x)), float(top + row - y)
            is_inside = is_in_cone(dx, dy, facing, cone_angle)
            output_row[column] |= visible_row[column] & is_inside
