"""crepe's exception types. An invalid argument raises the built-in ValueError or TypeError."""


class DestroyedError(RuntimeError):
    """An object was used after `destroy()`."""


class SimulationError(RuntimeError):
    """A body's state became non-finite. Its last finite pose is restored, with zero velocity."""


class DisplayError(RuntimeError):
    """No display or OpenGL driver is available, or this thread or process cannot use it."""


class SaveError(OSError):
    """A save file is corrupt, has a newer format, or cannot be written. The file is unchanged."""


class SnapshotError(TypeError):
    """A scene holds a value that a snapshot or a scene file cannot store. The message names it."""


class ReplayDiverged(RuntimeError):
    """A desync: during a replay, the scene's state hash differs from the recorded one.

    `step` and `last_good` are the attributes of those names.
    """

    def __init__(self, step: int, last_good: int) -> None:
        super().__init__(step, last_good)
        self.step = step
        """The step at which the mismatch was detected."""
        self.last_good = last_good
        """The last step at which the state hash matched."""

    def __str__(self) -> str:
        return f"the replay diverged at step {self.step}; it last matched at step {self.last_good}"


class ReplayUnverified(UserWarning):
    """A replay was recorded with a different simulation, so its state hashes are not checked.

    Its input is still played back, but the result may differ.
    """
