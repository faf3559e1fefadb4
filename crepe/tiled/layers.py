"""The components that draw a map's layers, and the style that nested layers inherit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe import check
from crepe.core.saved_fields import SavedField
from crepe.graphics.colors import WHITE, Color
from crepe.graphics.images import Image
from crepe.graphics.kernels.layout import MARK
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import ANCHORS
from crepe.graphics.shapes import TintedDrawable
from crepe.graphics.text import Text
from crepe.tiled.properties import Properties
from crepe.tiled.records import Layer, TextContent
from crepe.tiled.settings import get_flag, get_order
from crepe.vec import Vec2


def is_pixel_art(image: Image) -> bool:
    return max(image.width, image.height) <= 32


_MARK_COLUMNS = ("primitive_type", "image", "a", "b", "c", "radius", "color")


class LayerStyle(NamedTuple):
    """A layer's settings, combined with those of its enclosing groups."""

    offset: complex = 0j
    parallax: tuple[float, float] = (1.0, 1.0)
    tint: tuple[float, ...] = (255.0,) * 4
    opacity: float = 1.0
    visible: bool = True
    solid: bool = False
    properties: Properties = {}  # noqa: RUF012
    order: int = 0

    def combine_with(self, layer: Layer, force_solid: bool, default_order: int) -> LayerStyle:
        properties = self.properties | layer.properties
        parallax_x, parallax_y = self.parallax
        return LayerStyle(
            offset=self.offset + layer.offset,
            parallax=(parallax_x * layer.parallax.real, parallax_y * layer.parallax.imag),
            tint=tuple((np.multiply(self.tint, layer.tint) / 255).tolist()),
            opacity=self.opacity * layer.opacity,
            visible=self.visible and layer.visible,
            solid=force_solid or get_flag(layer.properties, "solid", self.solid),
            properties=properties,
            order=get_order(properties, default_order),
        )

    def get_draw_options(self, opacity: float = 1.0, color: Color | None = None) -> dict[str, Any]:
        """Return a drawable's keywords. `color` replaces the tint, which applies only to images."""
        red, green, blue, alpha = color or self.tint
        color = Color(round(red), round(green), round(blue), round(alpha * self.opacity * opacity))
        # A drawable skips the validation of a default, which it recognises by identity.
        options: dict[str, Any] = {"order": self.order, "color": WHITE if color == WHITE else color}
        if self.parallax != (1.0, 1.0):
            options["parallax"] = self.parallax
        return options


class StaticBatch(TintedDrawable):
    """Constant draw primitives. It keeps `images` alive, since `primitives` hold only their IDs."""

    shallow_attributes = ("_primitives", "_images")

    saved_fields = (
        SavedField("images", check.list_of(check.of_type(Image))),
        SavedField(
            "primitives",
            SavedField.check_columns(MARK, _MARK_COLUMNS),
            read=lambda self: self._get_columns(),
        ),
    )

    def __init__(self, primitives: Marks, images: list[Image], **options: Any) -> None:
        super().__init__(**options)
        self._primitives = primitives
        self._images = images

    def marks(self) -> Marks:
        return self._primitives

    def finish_loading(self) -> None:
        self._primitives["image"] = self._get_image_ids()[self._primitives["image"]]

    def _get_image_ids(self) -> NDArray[np.int64]:
        return np.array([image.id for image in self._images], np.int64)

    def _get_columns(self) -> dict[str, Any]:
        """An id is valid in one process only, so a file has the index of each image instead."""
        image_ids = self._get_image_ids()
        order = np.argsort(image_ids)
        indices = order[np.searchsorted(image_ids[order], self._primitives["image"])]
        return SavedField.get_columns(self._primitives, _MARK_COLUMNS) | {"image": indices}


class AlignedText(Text):
    """The text of a text object, aligned within a box of `box_size` metres."""

    saved_fields = (SavedField("alignment_offset", check.of_type(complex)),)

    def __init__(
        self, content: TextContent, box_size: Vec2, pixels_per_metre: float, **options: Any
    ) -> None:
        sides = content.vertical_alignment, content.horizontal_alignment.replace("justify", "left")
        align = "-".join(side for side in sides if side != "center") or "centre"
        super().__init__(
            content.text, size=content.pixel_size / pixels_per_metre, align=align, **options
        )
        anchor = ANCHORS[align] - ANCHORS["centre"]
        self._alignment_offset = complex(anchor.real * box_size.x, anchor.imag * box_size.y)

    def marks(self) -> Marks:
        primitives = super().marks()
        primitives["a"] += self._alignment_offset
        return primitives
