"""The texture atlas: shelf packing of the visible images into pages, to reduce draw calls."""

import weakref
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.graphics.images import Image
from crepe.graphics.kernels.layout import ATLAS_REGION
from crepe.table import ensure_capacity

PAGE_SIZE = 2048
MIP_LEVELS = 3
# Edge pixels are extruded this far, so that neighbours do not bleed in at the smallest mip level.
_PADDING = 2**MIP_LEVELS
_SHELF_HEIGHT_MULTIPLE = 32


class TextureUpload(NamedTuple):
    """Pixels to copy into a page's texture."""

    page: int
    page_size: tuple[int, int]
    position: tuple[int, int]
    """The position of their lower left in the page."""
    pixels: NDArray[np.uint8]
    """RGBA with premultiplied alpha, and with the bottom row first."""


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class Atlas:
    """Pages are numbered from 1. Space is reclaimed only by `clear`."""

    def __init__(self) -> None:
        self.regions = np.zeros(256, ATLAS_REGION)
        """Indexed by `Image.id`."""
        self.uploads: list[TextureUpload] = []
        """The uploads that the renderer has yet to perform."""
        self.clear()

    def clear(self) -> None:
        self.regions[:] = 0
        self.uploads.clear()
        self.page_count = 0
        self._current_page = 0
        self._shelf_cursors: dict[int, tuple[int, int]] = {}
        """For each shelf height, the position of the next cell in the current page."""
        self._next_shelf_y = PAGE_SIZE
        self._cell_areas = weakref.WeakKeyDictionary[Image, int]()
        self._allocated_area = 0

    def should_repack(self) -> bool:
        """Return whether freed images occupy enough area to justify packing the others again."""
        live_area = sum(self._cell_areas.values())
        return self._allocated_area - live_area > max(live_area, PAGE_SIZE**2 // 4)

    def reserve_regions(self, max_image_id: int) -> None:
        self.regions = ensure_capacity(self.regions, max_image_id + 1)

    def add_image(self, image: Image) -> None:
        """Allocate a cell for `image`, and queue its upload. A large image gets a whole page."""
        width = _round_up(image.width, _PADDING) + 2 * _PADDING
        height = _round_up(image.height, _PADDING) + 2 * _PADDING
        self._cell_areas[image] = width * height
        self._allocated_area += width * height
        if max(width, height) > PAGE_SIZE // 2:
            self.page_count += 1
            x = y = 0
            page = self.page_count
            page_width, page_height = width, height
        else:
            x, y = self._allocate_cell(width, height)
            page = self._current_page
            page_width = page_height = PAGE_SIZE
        left, bottom = x + _PADDING, y + _PADDING
        right, top = left + image.width, bottom + image.height
        self.regions[image.id] = (
            page,
            left / page_width,
            bottom / page_height,
            right / page_width,
            top / page_height,
        )
        padding = ((_PADDING, y + height - top), (_PADDING, x + width - right), (0, 0))
        pixels = np.pad(np.asarray(image.pixels.convert("RGBa"))[::-1], padding, mode="edge")
        self.uploads.append(TextureUpload(page, (page_width, page_height), (x, y), pixels))

    def _allocate_cell(self, width: int, height: int) -> tuple[int, int]:
        """Return the cell's lower left in the current page, after starting a new page if needed."""
        shelf_height = _round_up(height, _SHELF_HEIGHT_MULTIPLE)
        x, y = self._shelf_cursors.get(shelf_height, (PAGE_SIZE, 0))
        if x + width > PAGE_SIZE:
            if self._next_shelf_y + shelf_height > PAGE_SIZE:
                self.page_count += 1
                self._current_page = self.page_count
                self._next_shelf_y = 0
                self._shelf_cursors = {}
            x, y = 0, self._next_shelf_y
            self._next_shelf_y += shelf_height
        self._shelf_cursors[shelf_height] = x + width, y
        return x, y
