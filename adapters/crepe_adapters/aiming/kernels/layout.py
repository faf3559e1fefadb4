"""Records, tuples and constants that this package shares with its kernels.

Numba dispatches slowly on a NamedTuple, so kernels take and return plain tuples of the same fields.
"""

from typing import NamedTuple

from crepe.table import record


class Launch(NamedTuple):
    """The initial state of a projectile, in the world frame."""

    position: complex
    velocity: complex
    elevation: float  # NaN for a launch in the plane
    vertical_speed: float


class TargetMotion(NamedTuple):
    """At time t, the target is at `pivot + velocity * t`, plus `offset` rotated about the pivot."""

    pivot: complex
    velocity: complex
    offset: complex
    angular_velocity: float
    elevation: float


class ThrowSearch(NamedTuple):
    """The input of a search among obstacles."""

    start: complex
    start_elevation: float  # NaN for a launch in the plane
    target: TargetMotion
    max_speed: float


type LaunchTuple = tuple[complex, complex, float, float]
type ThrowSearchTuple = tuple[complex, float, tuple[complex, complex, complex, float, float], float]
type BankShotRules = tuple[int, bool, float]
"""The maximum bounce count, whether the flight time is a fuse, and the miss tolerance in metres."""

BALL_SIGNATURE = "UniTuple(f8, 9)"
LAUNCH_SIGNATURE = "Tuple((c16, c16, f8, f8))"
SEARCH_SIGNATURE = "Tuple((c16, f8, Tuple((c16, c16, c16, f8, f8)), f8))"
PATH_SIGNATURE = "f8[:, ::1]"
"""A path is passed as a 2D array of floats, whose rows have the layout of PATH_POINT."""
PATH_COLUMN_COUNT = 7
ELEVATION_COLUMN = 5

BY_TIME, LOW_ARC, HIGH_ARC, BY_APEX, BY_ANGLE = range(5)
"""The constraint types of the launch solver. Both arcs constrain the speed."""
OUT_OF_RANGE = -1
"""The blocking shape that a search reports if no arc is within the speed limit."""

LAUNCH_REQUEST = record(
    start="c16",
    target_pivot="c16",
    target_velocity="c16",
    target_offset="c16",
    target_angular_velocity="f8",
    elevation_gain="f8",  # NaN for a launch in the plane
    constraint="c16",  # the step count, the speed, the apex height or the unit launch direction
    # The outputs.
    velocity="c16",
    vertical_speed="f8",
    steps="f8",  # the flight time, which may be fractional
    is_solved="?",
)
"""One problem for the launch solver, and its solution."""

BANK_SHOT_LOG = record(velocity="c16", count="i4", work="i8")
"""Row 0 has a bank shot search's totals, `count` and `work`. Row n has launch n's `velocity`."""
