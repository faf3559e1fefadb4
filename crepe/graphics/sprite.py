"""The Sprite component: a textured quad on an object."""

import functools
from typing import Any, ClassVar, Unpack

import numpy as np

from crepe import check
from crepe.core.saved_fields import SavedField
from crepe.core.setting import Setting, create_settings_reader
from crepe.graphics import marks
from crepe.graphics.colors import WHITE, ColorLike
from crepe.graphics.images import Image, ImageLike, check_image, get_image
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import Placement
from crepe.graphics.shapes import TintedDrawable
from crepe.vec import Vec2, VecLike

_DEFAULT_OFFSET = Vec2(0.0, 0.0)

_read_quad_settings = create_settings_reader("screen", "offset", "flip_x", "flip_y", "crisp")
_check_optional_size = check.optional(check.positive)


def _compute_size(
    image: Image, width: float | None, height: float | None, screen: str | None
) -> Vec2:
    """Complete `width` and `height` from the aspect ratio of `image`."""
    if height is None:
        default_height = image.height if screen else 1.0
        height = default_height if width is None else width * image.height / image.width
    return Vec2(height * image.width / image.height if width is None else width, height)


@functools.lru_cache(1024)
def _get_cached_quads(
    image_ids: tuple[int, ...],
    sizing_image_id: int,
    width: float | None,
    height: float | None,
    quad_settings: tuple[Any, ...],
) -> Marks:
    """Images are passed by id, so that the cache keeps none of them alive."""
    screen, offset, flip_x, flip_y, crisp = quad_settings
    width, height = _compute_size(get_image(sizing_image_id), width, height, screen)
    size = complex(-width if flip_x else width, -height if flip_y else height)
    return np.concatenate(
        [
            marks.create_textured_quad(image, complex(*offset), size, crisp)
            for image in map(get_image, image_ids)
        ]
    )


class Sprite(TintedDrawable):
    """Draws `image`, centred on its object and tinted by `color`.

    If only one of `width` and `height` is given, the aspect ratio is preserved. With neither it is
    1 m high, or has the image's size in screen space. Each argument sets the attribute of its name.
    """

    offset = Setting(check.vector, _DEFAULT_OFFSET)
    """The image's centre in its object's frame: metres, or pixels with `screen`."""
    flip_x = Setting(check.flag, False)
    """Whether the image is mirrored horizontally."""
    flip_y = Setting(check.flag, False)
    """Whether the image is mirrored vertically."""
    crisp = Setting(check.flag, False)
    """Selects nearest-neighbour filtering instead of linear, for pixel art."""

    # `image`, `width` and `height` are properties, not Settings: nearly every sprite is given them,
    # and the constructor can store a property's value in far fewer calls.
    _quad_width: float | None = None
    _quad_height: float | None = None

    saved_fields: ClassVar[tuple[SavedField, ...]] = (
        SavedField("image", check.of_type(Image), "_quad_image"),
        SavedField("width", _check_optional_size, "_quad_width", default=None),
        SavedField("height", _check_optional_size, "_quad_height", default=None),
    )

    def __init__(
        self,
        image: ImageLike,
        width: float | None = None,
        height: float | None = None,
        *,
        color: ColorLike = WHITE,
        offset: VecLike = _DEFAULT_OFFSET,
        flip_x: bool = False,
        flip_y: bool = False,
        crisp: bool = False,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(color, **placement)
        self._quad_image = check_image("image", image)
        # As in Drawable, defaults are skipped to keep spawning fast.
        if width is not None:
            self._quad_width = check.positive("width", width)
        if height is not None:
            self._quad_height = check.positive("height", height)
        if offset is not _DEFAULT_OFFSET:
            self.offset = offset
        if flip_x is not False:
            self.flip_x = flip_x
        if flip_y is not False:
            self.flip_y = flip_y
        if crisp is not False:
            self.crisp = crisp

    @property
    def image(self) -> Image:
        """Its texture. Assign any ImageLike."""
        return self._quad_image

    @image.setter
    def image(self, value: ImageLike) -> None:
        self._store_attribute("_quad_image", check_image("image", value))

    @property
    def width(self) -> float | None:
        """In metres, or in pixels in screen space. None preserves the image's aspect ratio."""
        return self._quad_width

    @width.setter
    def width(self, value: float | None) -> None:
        self._store_attribute("_quad_width", _check_optional_size("width", value))

    @property
    def height(self) -> float | None:
        """In metres, or in pixels in screen space. None preserves the image's aspect ratio."""
        return self._quad_height

    @height.setter
    def height(self, value: float | None) -> None:
        self._store_attribute("_quad_height", _check_optional_size("height", value))

    @property
    def size(self) -> Vec2:
        """The width and the height at which it is drawn: metres, or pixels in screen space."""
        return _compute_size(self.image, self.width, self.height, self.screen)

    def marks(self) -> Marks:
        return self._get_quads((self._quad_image.id,))

    def _get_quads(self, image_ids: tuple[int, ...]) -> Marks:
        """Return a textured quad for each of `image_ids`, all of this sprite's `size`."""
        return _get_cached_quads(
            image_ids,
            self._quad_image.id,
            self._quad_width,
            self._quad_height,
            _read_quad_settings(self),
        )

    def _store_attribute(self, name: str, value: object) -> None:
        self._require_alive()
        setattr(self, name, value)
        if self.active:
            self.on_change()
