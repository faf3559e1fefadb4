"""The trajectory preview, which draws the path of a Throw as dots."""

from typing import Unpack

import numpy as np

from crepe import ColorLike, Dots, Placement, Setting, check
from crepe.vec import to_complex, to_points
from crepe_adapters.aiming.throws import NoThrow, Throw

_MAX_DOT_COUNT = 2000


class PathDots(Dots):
    """A trajectory preview: draws the path given to `show` as dots of `color` and `radius` metres.

    The dots are `spacing` metres apart along the path. `placement` takes the keywords of any
    Drawable. They are stored in the object's local frame, so do not move it while it shows a path.
    Raises ValueError unless `spacing` is positive.
    """

    spacing = Setting(check.positive, 0.35)
    """The arc length between dots, in metres. It is increased as needed to draw at most 2,000."""

    def __init__(
        self,
        color: ColorLike = "white",
        radius: float = 0.05,
        spacing: float = 0.35,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__((), color, radius, **placement)
        self.spacing = spacing

    def show(self, throw: Throw | NoThrow | None) -> None:
        """Draw the path of `throw`. None or a NoThrow clears it; another type raises TypeError."""
        if throw is None or isinstance(throw, NoThrow):
            self.points = ()
            return
        path = to_complex(check.instance("throw", throw, Throw).path)
        arc_lengths = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
        total_length = arc_lengths[-1]
        # Sample backwards from the end, so that one dot is at the landing point.
        samples = np.arange(total_length, 0, -max(self.spacing, total_length / _MAX_DOT_COUNT))
        offsets = np.interp(samples, arc_lengths, path) - complex(*self.owner.position)
        self.points = to_points(offsets * np.exp(-1j * self.owner.angle))
