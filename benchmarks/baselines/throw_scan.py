"""Conventional throw search in pymunk: a linear scan of flight times with circle casts."""

import math
from typing import Any

import numpy as np
import pymunk

from benchmarks.baselines.occupancy_grid import OccupancyGrid
from benchmarks.layouts import DT, GRAVITY, Point

MAX_SPEED = 25.0
BALL_RADIUS = 0.1


def scan_flight_times(space: pymunk.Space, start: Point, target: Point) -> int | None:
    """Return the min flight time in steps of an unobstructed arc within `MAX_SPEED`, or None."""
    cast_circle = space.segment_query_first
    query_filter = pymunk.ShapeFilter()
    was_in_range = False
    for step_count in range(1, 3600):
        vx = (target[0] - start[0]) / (step_count * DT)
        vy = (target[1] - start[1]) / (step_count * DT) - GRAVITY[1] * DT * (step_count - 1) / 2
        if math.hypot(vx, vy) > MAX_SPEED:
            if was_in_range:
                return None
            continue
        was_in_range = True
        position = start
        for _ in range(step_count):
            next_position = position[0] + vx * DT, position[1] + vy * DT
            if cast_circle(position, next_position, BALL_RADIUS, query_filter):
                break
            position = next_position
            vy = vy + GRAVITY[1] * DT
        else:
            return step_count
    return None


def _get_arc_point(start: Point, velocity: Point, step: Any) -> tuple[Any, Any]:
    """Return the ball's position after `step` steps. `step` may be an array."""
    mean_vy = velocity[1] + GRAVITY[1] * DT * (step - 1) / 2
    return start[0] + velocity[0] * DT * step, start[1] + mean_vy * DT * step


class GridScan:
    """The same search, vectorised. It runs circle casts only for steps in occupied cells."""

    def __init__(self, space: pymunk.Space, grid: OccupancyGrid) -> None:
        self._space = space
        self._grid = grid
        self._filter = pymunk.ShapeFilter()

    def find_throw(self, start: Point, target: Point) -> int | None:
        """Return the step count of the first unobstructed arc, as in `scan_flight_times`."""
        step_counts = np.arange(1, 600)
        vx = (target[0] - start[0]) / (step_counts * DT)
        vy = (target[1] - start[1]) / (step_counts * DT) - GRAVITY[1] * DT * (step_counts - 1) / 2
        # The steps from the previous arc's blocked segment to its end. The next arc is often
        # blocked at about the same offset, so those segments are tested first.
        offset = 0
        for index in np.flatnonzero(np.hypot(vx, vy) <= MAX_SPEED).tolist():
            step_count = index + 1
            velocity = float(vx[index]), float(vy[index])
            likely_steps = (step_count - offset + delta for delta in (0, 1, -1) if offset)
            if any(
                0 <= step < step_count and self._is_blocked(start, velocity, step)
                for step in likely_steps
            ):
                continue
            midpoints = np.column_stack(
                _get_arc_point(start, velocity, np.arange(step_count) + 0.5)
            )
            for step in np.flatnonzero(self._grid.is_occupied(midpoints))[::-1].tolist():
                if self._is_blocked(start, velocity, step):
                    offset = step_count - step
                    break
            else:
                return int(step_count)
        return None

    def _is_blocked(self, start: Point, velocity: Point, step: int) -> bool:
        position = _get_arc_point(start, velocity, step)
        next_position = _get_arc_point(start, velocity, step + 1)
        return (
            self._space.segment_query_first(position, next_position, BALL_RADIUS, self._filter)
            is not None
        )
