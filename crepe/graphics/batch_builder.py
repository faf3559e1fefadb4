"""Builds the instances and the batches of one frame: all of rendering but the OpenGL calls."""

import cmath
import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.core.context import Context
from crepe.graphics import images
from crepe.graphics.atlas import Atlas
from crepe.graphics.auto_fit_view import AutoFitView
from crepe.graphics.camera import View
from crepe.graphics.kernels.layout import INSTANCE
from crepe.graphics.render_list import Viewport, get_render_list
lazy from crepe.graphics.kernels import batching

_MIN_PAGE_LIMIT = 8


class Frame(NamedTuple):
    view: View
    instances: NDArray[np.void]
    """INSTANCE records in draw order. They are valid until the next frame is built."""
    batches: list[list[int]]
    """Each draw call's first instance and atlas page. 0 and POINT_SPRITES need no texture."""


class BatchBuilder:
    """Owns the atlas and the buffers of one renderer."""

    def __init__(self, context: Context) -> None:
        self.atlas = Atlas()
        self._context = context
        self._render_list = get_render_list(context)
        self._auto_fit_view = AutoFitView()
        self._last_fitted_sequence = 0
        self._page_limit = _MIN_PAGE_LIMIT
        """An atlas with more pages is cleared, which evicts the images that are not visible."""
        self._allocate_buffers(64)

    def build_frame(self, size: tuple[int, int], pixel_ratio: float = 1.0) -> Frame:
        """Build a frame of `size` pixels, with `pixel_ratio` of them per screen-space pixel."""
        render_list = self._render_list
        # The `marks` of a drawable may read the viewport, so its size is updated first.
        resized_view = dataclasses.replace(render_list.last_viewport.view, size=size)
        render_list.last_viewport = Viewport(resized_view, pixel_ratio)
        draw_order = render_list.flush_changes()
        view = render_list.get_current_viewport().view
        if view is render_list.last_viewport.view:  # there is no active camera
            view = self._fit_view(draw_order, size)
        render_list.last_viewport = Viewport(view, pixel_ratio)

        if render_list.mark_count > len(self._instances):
            self._allocate_buffers(2 * render_list.mark_count)
        self.atlas.reserve_regions(images.get_max_image_id())
        exceeds_page_limit = self.atlas.page_count > self._page_limit
        if exceeds_page_limit:
            self.atlas.clear()
        frame = self._build_batches(draw_order, view, size, pixel_ratio)
        if exceeds_page_limit:
            self._page_limit = max(_MIN_PAGE_LIMIT, 2 * self.atlas.page_count)
        return frame

    def _allocate_buffers(self, mark_capacity: int) -> None:
        self._instances = np.empty(mark_capacity, INSTANCE)
        self._batches = np.empty((mark_capacity + 1, 2), np.int64)
        self._missing_image_ids = np.empty(mark_capacity, np.int64)

    def _fit_view(self, draw_order: NDArray[np.int64], size: tuple[int, int]) -> View:
        context = self._context
        render_list = self._render_list
        aabbs = np.empty((len(draw_order), 4))
        batching.compute_world_aabbs(
            context.transforms.address, render_list.address, draw_order, context.clock.blend, aabbs
        )
        is_finite = np.isfinite(aabbs[:, 0])
        if is_finite.any():
            is_new = render_list.get_sequences(draw_order) > self._last_fitted_sequence
            self._auto_fit_view.include_aabbs(aabbs[is_finite], is_new[is_finite])
        self._last_fitted_sequence = render_list.last_sequence
        return self._auto_fit_view.get_view(size)

    def _build_batches(
        self, draw_order: NDArray[np.int64], view: View, size: tuple[int, int], pixel_ratio: float
    ) -> Frame:
        """Run the kernel repeatedly, until every visible image is in the atlas."""
        while True:
            instance_count, batch_count, missing_count = batching.build_batches(
                self._context.transforms.address,
                self._render_list.address,
                draw_order,
                self._context.clock.blend,
                complex(*view.centre),
                cmath.rect(view.scale, -view.angle),
                complex(*size),
                pixel_ratio,
                self.atlas.regions.ctypes.data,
                self._instances.ctypes.data,
                self._batches,
                self._missing_image_ids,
            )
            if not missing_count:
                batches = self._batches[:batch_count].tolist()
                return Frame(view, self._instances[:instance_count], batches)
            if self.atlas.should_repack():
                self.atlas.clear()
            else:
                for image_id in dict.fromkeys(self._missing_image_ids[:missing_count].tolist()):
                    self.atlas.add_image(images.get_image(image_id))
