"""Text in world space or screen space. Each glyph is rasterised to an image in the atlas."""

import contextlib
import functools
import os
import unicodedata
from typing import Any, NamedTuple, Unpack

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from crepe import check
from crepe.core.setting import Setting
from crepe.files import asset_path
from crepe.graphics.colors import WHITE, ColorLike
from crepe.graphics.images import Image
from crepe.graphics.kernels.layout import MARK, TEXTURED_QUAD
from crepe.graphics.marks import Marks
from crepe.graphics.render_list import ANCHORS, Placement, check_anchor
from crepe.graphics.shapes import TintedDrawable
from crepe.vec import Vec2

MAX_LENGTH = 100_000
_SYSTEM_FONTS = ("DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc", "LiberationSans-Regular.ttf")
_WORLD_RASTER_SIZE = 64  # pixels per em, for text in world space
_GLYPH_PADDING = 2  # pixels
_LINE_HEIGHT = 1.25  # em
_BASELINE_OFFSET = 0.97  # em, from the top of the line


class _Glyph(NamedTuple):
    """The metrics are in em, relative to the pen position on the baseline."""

    image: Image | None
    centre: complex
    size: complex
    advance: float


@functools.lru_cache(64)
def _load_font(path: str | None, raster_size: int) -> Any:
    if path is not None:
        return ImageFont.truetype(path, raster_size)
    for name in _SYSTEM_FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, raster_size)
    return ImageFont.load_default(raster_size)


@functools.lru_cache(8192)
def _rasterize_glyph(font_path: str | None, raster_size: int, character: str) -> _Glyph:
    font = _load_font(font_path, raster_size)
    left, top, right, bottom = font.getbbox(character, anchor="ls")
    advance = font.getlength(character) / raster_size
    if character.isspace() or right <= left or bottom <= top:
        return _Glyph(None, 0j, 0j, advance)
    size = right - left + 2 * _GLYPH_PADDING, bottom - top + 2 * _GLYPH_PADDING
    bitmap = PIL.Image.new("RGBA", size, (255, 255, 255, 0))
    pen_position = _GLYPH_PADDING - left, _GLYPH_PADDING - top
    ImageDraw.Draw(bitmap).text(pen_position, character, "white", font, anchor="ls")
    centre = complex(left + right, -top - bottom) / 2
    return _Glyph(Image(bitmap), centre / raster_size, complex(*size) / raster_size, advance)


def _check_text(name: str, value: Any) -> str:
    if len(check.text(name, value)) > MAX_LENGTH:
        raise ValueError(f"{name} must have at most {MAX_LENGTH:,} characters, not {len(value):,}")
    return str(value)


def _check_font_path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(check.format_error(name, "the path of a font file", value))
    path = str(asset_path(value))
    try:
        _load_font(path, _WORLD_RASTER_SIZE)
    except OSError as error:
        raise ValueError(f"cannot read the font {path}: {error}") from error
    return path


class Text(TintedDrawable):
    """Draws one or more lines of plain `text`, which is never parsed as markup.

    Each argument sets the attribute of the same name. Raises ValueError if `font` is unreadable.
    """

    shallow_attributes = ("_drawn_glyphs",)

    text = Setting(_check_text, "")
    """The string that is drawn, of at most 100,000 characters."""
    size = Setting(check.optional(check.positive), None)
    """The font size. None is 0.5 m in world space, and 20 pixels in screen space."""
    align = Setting(check.optional(check_anchor), None)
    """The anchor of the text block that lies at the object. None is its `screen`, or "centre"."""
    font = Setting(check.optional(_check_font_path), None)
    """The path of a TrueType or OpenType file. None is the system's sans-serif font."""

    def __init__(
        self,
        text: str = "",
        color: ColorLike = WHITE,
        size: float | None = None,
        *,
        align: str | None = None,
        font: str | os.PathLike[str] | None = None,
        **placement: Unpack[Placement],
    ) -> None:
        super().__init__(color, **placement)
        self.text = text
        self.size = size
        self.align = align
        self.font = font

    @property
    def extent(self) -> Vec2:
        """The width and the height of the text block, in metres, or in pixels in screen space."""
        lines = self._get_glyph_lines()
        width = max((sum(glyph.advance for glyph in line) for line in lines), default=0.0)
        return Vec2(width, len(lines) * _LINE_HEIGHT) * self._font_size

    def marks(self) -> Marks:
        font_size = self._font_size
        anchor = ANCHORS[self.align or self.screen or "centre"]
        lines = self._get_glyph_lines()
        self._drawn_glyphs = lines  # keeps alive the images that the marks refer to
        white = WHITE.packed
        rows = []
        for line_index, glyphs in enumerate(lines):
            pen_position = complex(
                -anchor.real * sum(glyph.advance for glyph in glyphs),
                (len(lines) * (1 - anchor.imag) - line_index) * _LINE_HEIGHT - _BASELINE_OFFSET,
            )
            for image, glyph_centre, glyph_size, advance in glyphs:
                if image is not None:
                    centre = (pen_position + glyph_centre) * font_size
                    half_x = glyph_size.real * font_size / 2
                    half_y = glyph_size.imag * font_size * 0.5j
                    rows.append((TEXTURED_QUAD, image.id, centre, half_x, half_y, 0, white))
                pen_position += advance
        return np.array(rows, MARK)

    @property
    def _font_size(self) -> float:
        return self.size or (20.0 if self.screen else 0.5)

    def _get_glyph_lines(self) -> list[list[_Glyph]]:
        raster_size = _WORLD_RASTER_SIZE
        if self.screen:
            # Twice the size is sharp on a HiDPI display, and downsamples cleanly on any other.
            raster_size = min(max(round(2 * self._font_size), 8), 256)
        lines = unicodedata.normalize("NFC", self.text).expandtabs(4).splitlines()
        return [
            [_rasterize_glyph(self.font, raster_size, character) for character in line]
            for line in lines
        ]
