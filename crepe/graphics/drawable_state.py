"""The engine's side of a Drawable: its entry in the render list, and the layout of a sort key."""

from typing import Any

from crepe.core.component_state import ComponentState
from crepe.graphics.marks import EMPTY, Marks

MAX_LAYER = 100
MAX_ORDER = 1_000_000

_LAYER_BITS = 8
_ORDER_BITS = 21
_SEQUENCE_BITS = 33
SEQUENCE_MASK = (1 << _SEQUENCE_BITS) - 1


class DrawableState(ComponentState[Any]):
    """Only the render list writes these attributes."""

    __slots__ = ("marks", "row", "sequence", "sort_key")
    shallow_attributes = ("marks",)

    def __init__(self) -> None:
        super().__init__()
        self.row = 0
        """Its row of the render list, or 0 while it is not in the list."""
        self.sequence = 0
        """The 1-based order in which it was first added. Disabling it does not reset this."""
        self.sort_key = 0
        """The sort key that is stored in its row, or 0 until the row is written."""
        self.marks: Marks = EMPTY
        """Keeps alive the array whose address is stored in its row."""

    def discard_state(self) -> None:
        super().discard_state()
        self.row = self.sequence = 0
        self.marks = EMPTY

    def compute_sort_key(self, screen: str | None, layer: int, order: int) -> int:
        """Pack the arguments and `sequence`, most significant first. It is positive once added."""
        key = bool(screen) << _LAYER_BITS | layer + MAX_LAYER
        key = key << _ORDER_BITS | order + MAX_ORDER
        return key << _SEQUENCE_BITS | self.sequence
