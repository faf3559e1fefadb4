"""Identifies what a level's `build` has made, so that a scene file can refer to it."""

from collections.abc import Callable
from typing import Any

from crepe.core.callbacks import get_callback_fingerprint, get_callback_name

type SetupKey = tuple[str, int]
"""A callback's name, and the number of earlier callbacks of that name."""


def get_level_seed(seed: int) -> str:
    """Return the seed that `Scene.level_random` has at the start of each setup."""
    return f"level {seed}"


class SetupLog:
    """The setup of a level lasts from the creation or switch of the scene to its next step."""

    def __init__(self) -> None:
        self.begin_setup(0, None)

    def begin_setup(self, last_serial: int, random_state: tuple[Any, ...] | None) -> None:
        self.random_state = random_state
        """That of `Scene.random` before `build`, or None if it was as the seed leaves it."""
        self.first_serial = last_serial + 1
        self.end_serial: int | None = None
        """One past the serial of the last object of the setup, once that has ended."""
        self.fingerprints: dict[str, list[int]] = {}
        """Those of the callbacks of each name, in order."""

    def register_callback(self, prefix: str, callback: Callable[..., object]) -> SetupKey | None:
        """Return the key of a new handler or timer, or None if the setup has ended."""
        if self.end_serial is not None:
            return None
        name = f"{prefix}: {get_callback_name(callback)}"
        fingerprints = self.fingerprints.setdefault(name, [])
        fingerprints.append(get_callback_fingerprint(callback))
        return name, len(fingerprints) - 1

    def get_object_index(self, serial: int) -> int | None:
        """Return the position of an object among those of the setup, or None if it is not one."""
        is_later = self.end_serial is not None and serial >= self.end_serial
        return None if serial < self.first_serial or is_later else serial - self.first_serial
