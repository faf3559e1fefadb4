"""Deferred removal of shapes and bodies from the space, in time linear in their number.

Chipmunk scans every cached arbiter for each shape that it removes. So in a large batch, a shape
is disabled until no arbiter refers to it, and is then removed without that scan.
"""

import numpy as np
import pymunk

from crepe.physics.chipmunk.bindings import ffi, get_pointer_address, lib
from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.shapes import Shape, get_body_address, get_shape_address, is_in_space
from crepe.physics.chipmunk.space import Space, get_space_pointer
from crepe.physics.chipmunk.wrappers import WrapperCache
lazy from crepe.physics.kernels import removal

_MAX_SMALL_BATCH = 32
_MIN_BACKLOG = 256


class RemovalQueue:
    """It holds each item, and so its memory, until the space no longer refers to it."""

    shallow_attributes = ("_empty_space",)

    def __init__(self, world_address: int, space: Space, wrappers: WrapperCache) -> None:
        self.shapes: dict[Shape, None] = {}
        self.bodies: dict[ChipmunkBody, None] = {}
        self._world_address = world_address
        self._space = space
        self._wrappers = wrappers
        self._max_backlog = _MIN_BACKLOG
        self._empty_space = pymunk.Space()

    @property
    def is_empty(self) -> bool:
        return not (self.shapes or self.bodies)

    @property
    def has_static_items(self) -> bool:
        addresses = [*map(get_body_address, self.shapes), *(body.address for body in self.bodies)]
        body_types = [
            lib.cpBodyGetType(ffi.cast("cpBody*", address)) for address in addresses if address
        ]
        return lib.CP_BODY_TYPE_STATIC in body_types

    @property
    def is_overfull(self) -> bool:
        """Whether too much is waiting for the next step, as in a long pause."""
        return len(self.shapes) + len(self.bodies) > self._max_backlog

    def add_shape(self, shape: Shape) -> None:
        """Disable the collisions of `shape`, and wake the bodies that sleep on it."""
        self.shapes[shape] = None
        removal.disable_shape(self._world_address, get_shape_address(shape))

    def add_body(self, body: ChipmunkBody) -> None:
        self._wrappers.remove_constraints(body)
        self.bodies[body] = None

    def process_removals(self) -> None:
        """A pymunk `separate` handler may add more meanwhile. Those wait for the next call."""
        shapes = list(self.shapes)
        bodies = list(self.bodies)
        if len(shapes) > _MAX_SMALL_BATCH:
            self._remove_unreferenced_shapes(shapes)
            shapes = [shape for shape in shapes if not is_in_space(shape)]
        for shape in shapes:
            self._wrappers.remove_shape(shape)
            del self.shapes[shape]
        referenced_addresses = {get_body_address(shape) for shape in self.shapes}
        for body in bodies:
            if body.address not in referenced_addresses:
                self._wrappers.remove_body(body)
                del self.bodies[body]
        self._max_backlog = 2 * (len(self.shapes) + len(self.bodies)) + _MIN_BACKLOG

    def _remove_unreferenced_shapes(self, shapes: list[Shape]) -> None:
        mark_shapes = ffi.cast("cpArbiterIteratorFunc", removal.mark_referenced_shapes)
        lib.cpSpaceEachCachedArbiter(get_space_pointer(self._space), mark_shapes, ffi.NULL)
        addresses = np.array([get_shape_address(shape) for shape in shapes])
        empty_space_address = get_pointer_address(get_space_pointer(self._empty_space))
        removal.remove_unmarked_shapes(self._world_address, empty_space_address, addresses)
