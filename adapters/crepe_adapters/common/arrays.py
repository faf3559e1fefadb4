"""Protection of the array copies that adapters return."""

import numpy as np
from numpy.typing import NDArray


def make_read_only[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    """Return `values`, marked read-only: a write to a copy would silently have no effect."""
    values.flags.writeable = False
    return values
