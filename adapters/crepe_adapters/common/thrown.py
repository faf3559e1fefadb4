"""The marker of a thrown object, which aiming adds and explosions read."""

from dataclasses import dataclass
from typing import ClassVar

from crepe import Component, GameObject, SavedField, check


@dataclass
class Thrown(Component):
    """The component that `Throw.launch` adds to each ball that it spawns."""

    by: GameObject | None
    """The thrower (instigator), or None."""
    time: float = 0.0
    """The duration of its predicted path, in seconds."""

    saved_fields: ClassVar = (
        SavedField("by", check.optional(check.of_type(GameObject)), "by"),
        SavedField("time", check.non_negative, "time"),
    )
