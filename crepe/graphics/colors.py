"""Colours: validation, parsing of CSS notation, and packing as RGBA8."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from crepe import check

type ColorLike = str | Sequence[int] | NDArray[Any]
"""A CSS colour name or code, or the RGB or RGBA channels as integers from 0 to 255."""


class Color(NamedTuple):
    """An RGBA colour with 8 bits per channel, and with alpha not premultiplied."""

    red: int
    """The red channel, from 0 to 255."""
    green: int
    """The green channel, from 0 to 255."""
    blue: int
    """The blue channel, from 0 to 255."""
    alpha: int = 255
    """The opacity, from 0 (transparent) to 255 (opaque)."""

    @property
    def packed(self) -> int:
        """The colour as a 32-bit integer, with red in the lowest byte and alpha in the highest."""
        return int.from_bytes(self, "little")


WHITE = Color(255, 255, 255)
_ACCEPTED_FORMS = "a name such as 'tan', a code such as '#d2b48c', or 3 or 4 integers from 0 to 255"


@functools.lru_cache(1024)
def _parse_css_color(text: str) -> Color:
    return Color(*bytes(ImageColor.getrgb(text.strip())))


def check_color(name: str, value: Any) -> Color:
    """Return the ColorLike `value` as a Color, or raise a TypeError or ValueError naming `name`.

    >>> check_color("color", "Tan")
    Color(red=210, green=180, blue=140, alpha=255)
    """
    try:
        if isinstance(value, str):
            return _parse_css_color(value)
        return Color(*bytes(value if isinstance(value, tuple) else list(value)))
    except (TypeError, ValueError) as error:
        raise type(error)(check.format_error(name, _ACCEPTED_FORMS, value)) from None


def pack_colors(name: str, value: Any, count: int) -> NDArray[np.uint32] | int:
    """Validate and pack one colour, a list of `count` colours, or a (`count`, 3 or 4) array."""
    if isinstance(value, np.ndarray) and value.ndim == 2:
        if value.shape not in ((count, 3), (count, 4)):
            raise ValueError(
                f"{name} must have {count} rows of 3 or 4, not the shape {value.shape}"
            )
        if value.dtype == np.uint8 and value.shape[1] == 4:
            return np.ascontiguousarray(value).view(np.uint32)[:, 0]
        channels = np.full((count, 4), 255, np.uint8)
        channels[:, : value.shape[1]] = check.array(name, value, 0, 255)
        return channels.view(np.uint32)[:, 0]
    if isinstance(value, list | tuple) and all(isinstance(item, str | Sequence) for item in value):
        colors = np.array([check_color(name, item) for item in value], np.uint8)
        return pack_colors(name, colors.reshape(-1, 4), count)
    return check_color(name, value).packed
