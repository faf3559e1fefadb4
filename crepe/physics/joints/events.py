"""The event of a broken joint."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from crepe.core.game_object import GameObject

if TYPE_CHECKING:
    from crepe.physics.joints.base import Joint


@dataclass(frozen=True, slots=True)
class JointBroke:
    """A joint exceeded its `break_force` or `break_torque`, and was removed from its object."""

    joint: Joint
    """The joint, which is no longer attached."""
    object: GameObject
    """The object that it was on."""
    other: GameObject | None
    """The object at its other end, or None for the world."""
    force: float
    """Its last reaction force, in newtons."""
    torque: float
    """Its last reaction torque, in N·m."""
