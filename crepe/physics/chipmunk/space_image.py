"""Copies of the memory of a cpSpace, which can be written back to it any number of times."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.core.snapshot.byte_image import ByteImage, create_byte_image
from crepe.physics.chipmunk.bindings import (
    ffi,
    get_pointer_address,
    lib,
)
from crepe.physics.chipmunk.constraint_sizes import get_sizes_by_class
from crepe.physics.kernels.layout import REGION
from crepe.table import Records
lazy from crepe.physics.kernels import space_copy, space_regions

_NO_REGIONS = np.zeros(0, REGION)
_C_FUNCTIONS: Any = tuple(
    get_pointer_address(ffi.addressof(lib, name))
    # cpPolylineFree is a plain call of Chipmunk's `free`, which pymunk does not export.
    for name in ("cpContactArrAlloc", "cpPolylineFree", "cpArrayPush")
)


class _StaticPart(NamedTuple):
    version: object
    """While the space has the same version, it has the same contents. None matches nothing."""
    region_count: int
    size: int
    memory: ByteImage
    """Its regions, followed by their data."""


class SpaceImage(NamedTuple):
    static_bodies: _StaticPart
    static_tree: _StaticPart
    regions: Records
    data: NDArray[np.uint8]
    """`regions` and `data` are the dynamic part."""


class SpaceCopier:
    """Copies one space. The memory of the bodies, shapes and constraints must outlive an image.

    `current` is the image that was last captured from the space or written to it, or None. A static
    part that has not changed since then is shared with it, and is not written again.
    `static_version` changes with any static body or shape, or is None if that is not known.
    """

    def __init__(self, space_address: int) -> None:
        self._address = space_address
        self._region_buffer = np.empty(64, REGION)

    def capture_image(self, current: SpaceImage | None, static_version: int | None) -> SpaceImage:
        static_bodies = self._capture_static_part(
            space_regions.list_static_body_regions,
            current.static_bodies if current else None,
            static_version,
        )
        static_tree = self._capture_static_part(
            space_regions.list_static_tree_regions,
            current.static_tree if current else None,
            space_regions.get_static_tree_version(self._address),
        )
        regions = self._list_dynamic_regions().copy()
        data = np.empty(space_copy.measure_regions(regions), np.uint8)
        space_copy.read_regions(regions, data)
        return SpaceImage(static_bodies, static_tree, regions, data)

    def write_image(
        self,
        image: SpaceImage,
        current: SpaceImage | None,
        static_version: int | None,
        detach_wrappers: Callable[[], None],
    ) -> None:
        """`detach_wrappers` is called once the space's current contents have been listed."""
        current_regions = self._list_dynamic_regions()
        tree_version = space_regions.get_static_tree_version(self._address)
        detach_wrappers()
        for part, current_part, version in (
            (image.static_bodies, current and current.static_bodies, static_version),
            (image.static_tree, current and current.static_tree, tree_version),
        ):
            if part is not current_part or version is None or version != part.version:
                memory = np.empty(part.size, np.uint8)
                part.memory.write_to(memory.data)
                regions, data = _split_memory(memory, part.region_count)
                space_copy.write_regions(self._address, _NO_REGIONS, regions, data, _C_FUNCTIONS)
        space_copy.write_regions(
            self._address, current_regions, image.regions, image.data, _C_FUNCTIONS
        )

    def _list_dynamic_regions(self) -> Records:
        return self._list_regions(space_regions.list_dynamic_regions, get_sizes_by_class())

    def _list_regions(self, kernel: Callable[..., int], *arguments: object) -> Records:
        """The result is valid until the next call."""
        count = kernel(self._address, self._region_buffer, *arguments)
        if count > len(self._region_buffer):
            self._region_buffer = np.empty(count + count // 2, REGION)
            kernel(self._address, self._region_buffer, *arguments)
        return self._region_buffer[:count]

    def _capture_static_part(
        self, kernel: Callable[..., int], current: _StaticPart | None, version: object
    ) -> _StaticPart:
        if current is not None and version is not None and version == current.version:
            return current
        listed_regions = self._list_regions(kernel)
        size = listed_regions.nbytes + space_copy.measure_regions(listed_regions)
        memory = np.empty(size, np.uint8)
        regions, data = _split_memory(memory, len(listed_regions))
        regions[:] = listed_regions
        space_copy.read_regions(regions, data)
        image = create_byte_image(memory.data, current.memory if current else None)
        return _StaticPart(version, len(regions), size, image)


def _split_memory(
    memory: NDArray[np.uint8], region_count: int
) -> tuple[Records, NDArray[np.uint8]]:
    offset = region_count * REGION.itemsize
    return memory[:offset].view(REGION), memory[offset:]
