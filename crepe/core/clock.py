"""The simulation time of a scene."""

from dataclasses import dataclass


@dataclass(slots=True)
class Clock:
    rate: float
    """Fixed steps per second."""
    step_count: int = 0
    blend: float = 1.0
    """The interpolation factor of this frame between the last two steps, from 0 to 1."""
