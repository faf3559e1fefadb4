"""Mark-and-sweep removal of shapes, which avoids Chipmunk's scan of the arbiter cache for each.

The inputs are shapes that `disable_shape` has disabled. One pass over the cached arbiters marks the
shapes that they still refer to. The others are removed while the space has an empty cache.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.native.jit import Record, call_c, callback, helper, kernel, row
from crepe.physics.kernels.accessors import (
    get_body,
    get_shape,
    get_shape_body,
    get_space,
    is_static,
    wake_body,
)
from crepe.physics.kernels.chipmunk_layout import CP_ARBITER, CP_SPACE
from crepe.physics.kernels.layout import WORLD

_REFERENCED_MARK = 1 << 40  # stored as the group of a disabled shape, which is otherwise 0


@kernel("void(i8, i8)")
def disable_shape(world_address: int, shape_address: int) -> None:
    """Make a shape collide with nothing. Wake its contacts, which returns them to the cache."""
    world = row(WORLD, world_address, 0)
    shape = get_shape(shape_address)
    shape.group = shape.categories = shape.mask = 0
    if shape.space and is_static(get_shape_body(shape_address)):
        call_c(world.wake_static, shape.body, shape_address)
    elif shape.space:
        wake_body(world, shape.body)


@callback("void(i8, i8)")
def mark_referenced_shapes(arbiter_address: int, _: int) -> None:
    """Mark the disabled shapes of one cached arbiter."""
    arbiter = row(CP_ARBITER, arbiter_address, 0)
    for address in (arbiter.shape_a, arbiter.shape_b):
        shape = get_shape(address)
        if not shape.categories:
            shape.group = _REFERENCED_MARK


@callback("void(i8, i8)")
def unlink_arbiters(body_address: int, _: int) -> None:
    """Empty a body's list of arbiters, before its space is freed."""
    get_body(body_address).first_arbiter = 0


@helper
def _swap_caches(a: Record, b: Record) -> None:
    a.cached_arbiters, b.cached_arbiters = b.cached_arbiters, a.cached_arbiters


@kernel("void(i8, i8)")
def swap_arbiter_caches(space: int, other_space: int) -> None:
    _swap_caches(row(CP_SPACE, space, 0), row(CP_SPACE, other_space, 0))


@kernel("void(i8, i8, i8[::1])")
def remove_unmarked_shapes(world_address: int, empty_space: int, shapes: NDArray[np.int64]) -> None:
    """Remove those of `shapes` that `mark_referenced_shapes` has not marked. Clear the marks."""
    world = row(WORLD, world_address, 0)
    _swap_caches(get_space(world), row(CP_SPACE, empty_space, 0))
    for address in shapes:
        shape = get_shape(address)
        if shape.space and shape.group != _REFERENCED_MARK:
            call_c(world.remove_shape, world.space, address)
        shape.group = 0
    _swap_caches(get_space(world), row(CP_SPACE, empty_space, 0))
