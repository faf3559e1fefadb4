"""The arguments that the buoyancy corrections share. They are constant during a step."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from crepe.kit import Filter, Record


class CouplingContext(NamedTuple):
    """It holds a record, so Numba can pass it to a helper but cannot return it from one."""

    world: Record
    query_filter: Filter
    """Selects the shapes that the liquid collides with."""
    proxies: NDArray[Any]
    density: float
    """Of the liquid, in kg/m²."""
    gravity: complex
    up: complex
    """The unit vector opposite to `gravity`, or +Y if that is zero."""


class UprightBounds(NamedTuple):
    """An AABB in the frame whose Y axis is `up`. Multiply by `-1j * up` for the world frame."""

    low: complex
    high: complex
