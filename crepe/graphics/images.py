"""Immutable images: decoding, caching, deduplication, and the slicing of sprite sheets."""

import functools
import hashlib
import itertools
import os
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from crepe import check
from crepe.core.attributes import StrictAttributes
from crepe.files import asset_path
from crepe.graphics.pixel_formats import convert_to_rgba

type ImageLike = Image | str | os.PathLike[str] | PIL.Image.Image | NDArray[np.uint8]
"""An Image, the path of a file, a Pillow image, or an array of uint8 with the top row first."""
type _Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels from the top left."""

MAX_SIDE = 8000
"""In pixels. With its atlas padding, an image of this size fits a texture on any supported GPU."""

_images_by_id: weakref.WeakValueDictionary[int, Image] = weakref.WeakValueDictionary()
_images_by_content: weakref.WeakValueDictionary[object, Image] = weakref.WeakValueDictionary()
_max_image_id = 0


def get_max_image_id() -> int:
    return _max_image_id


def get_image(image_id: int) -> Image:
    return _images_by_id[image_id]


class Image(StrictAttributes):
    """An immutable copy of the Pillow image `pixels`, which any number of sprites can share.

    Raises ValueError unless each side is from 1 to 8,000 pixels.
    """

    shallow_attributes = ("pixels",)

    def __init__(self, pixels: PIL.Image.Image) -> None:
        global _max_image_id
        if not 0 < min(pixels.size) <= max(pixels.size) <= MAX_SIDE:
            size = "{} x {}".format(*pixels.size)
            raise ValueError(f"an image must be 1 to {MAX_SIDE} pixels on a side, not {size}")
        self.pixels = convert_to_rgba(pixels)
        """Its Pillow image, in RGBA mode. Do not modify it."""
        self.width: int = pixels.width
        """Its width, in pixels."""
        self.height: int = pixels.height
        """Its height, in pixels."""
        self.id = _max_image_id = _max_image_id + 1
        """Internal: the positive integer by which marks and the atlas refer to it."""
        _images_by_id[self.id] = self

    def __deepcopy__(self, memo: object) -> Image:
        """It is immutable, and marks refer to it by its `id`, which a copy could not share."""
        return self

    def __copy__(self) -> Image:
        return self


def decode_image(source: Path | IO[bytes], description: str) -> Image:
    """Decode an image file and apply its EXIF orientation. Errors name it by `description`."""
    try:
        with PIL.Image.open(source) as file:
            if max(file.size) > MAX_SIDE:
                return Image(file)  # raises before anything is decoded
            return Image(PIL.ImageOps.exif_transpose(convert_to_rgba(file)))
    except PIL.UnidentifiedImageError as error:
        message = f"cannot read the image {description}: its format is not recognised"
        raise ValueError(message) from error
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the image {description}: {error}") from error


@functools.lru_cache(512)
def _load_file(path: Path, _modification_time: int) -> Image:
    """The modification time is part of the cache key, so that a changed file is read again."""
    return decode_image(path, str(path))


def check_image(name: str, source: Any) -> Image:
    """Return the ImageLike `source` as an Image. `name` is the argument's name, for errors."""
    if isinstance(source, Image):
        return source
    if isinstance(source, str | os.PathLike):
        path = asset_path(source)
        return _load_file(path, path.stat().st_mtime_ns)
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.ndim in (2, 3):
        source = PIL.Image.fromarray(source)
    if not isinstance(source, PIL.Image.Image):
        raise TypeError(
            check.format_error(name, "a path, a Pillow image or an array of uint8", source)
        )
    image = Image(source)
    content_key = image.pixels.size, hashlib.sha256(image.pixels.tobytes()).digest()
    return _images_by_content.setdefault(content_key, image)


def load_image(source: ImageLike) -> Image:
    """Return `source` as an Image, which any number of sprites can share. Files are cached.

    Raises FileNotFoundError for a missing file, and ValueError for one that cannot be decoded.
    """
    return check_image("source", source)


def _get_frame_lengths(length: int, count: int, spacing: int) -> list[int]:
    """Return the frame lengths that fit one axis: without, then with, trailing spacing."""
    totals = dict.fromkeys((length + spacing, length))
    return [
        total // count - spacing
        for total in totals
        if total % count == 0 and total > count * spacing
    ]


def _has_blank_spacing(sheet: Image, boxes: list[_Box]) -> bool:
    """Return whether the pixels outside `boxes` are all transparent or all of one colour."""
    is_outside = np.ones((sheet.height, sheet.width), bool)
    for left, top, right, bottom in boxes:
        is_outside[top:bottom, left:right] = False
    pixels = np.asarray(sheet.pixels)[is_outside]
    return not pixels[:, 3].any() or bool((pixels == pixels[0]).all())


@functools.lru_cache(64)
def _slice_sheet(
    sheet: Image, columns: int, rows: int, margin: int, spacing: int
) -> tuple[Image, ...]:
    def get_boxes(width: int, height: int) -> list[_Box]:
        lefts = [margin + column * (width + spacing) for column in range(columns)]
        tops = [margin + row * (height + spacing) for row in range(rows)]
        return [(left, top, left + width, top + height) for top in tops for left in lefts]

    inner_width, inner_height = sheet.width - 2 * margin, sheet.height - 2 * margin
    widths = _get_frame_lengths(inner_width, columns, spacing)
    heights = _get_frame_lengths(inner_height, rows, spacing)
    sizes = list(itertools.product(widths, heights))
    if not sizes:
        raise ValueError(
            f"a sheet of {sheet.width} x {sheet.height} pixels does not divide into "
            f"{columns} x {rows} frames with margin={margin} and spacing={spacing}"
        )
    if len(sizes) > 1:
        sizes = [size for size in sizes if _has_blank_spacing(sheet, get_boxes(*size))] or sizes
    # Prefer no trailing spacing; then square frames; then trailing spacing on both axes.
    exact_size = (
        (inner_width + spacing) / columns - spacing,
        (inner_height + spacing) / rows - spacing,
    )
    size = min(sizes, key=lambda size: (size != exact_size, size[0] != size[1], size))
    return tuple(Image(sheet.pixels.crop(box)) for box in get_boxes(*size))


def load_sheet(
    source: ImageLike, columns: int, rows: int = 1, *, margin: int = 0, spacing: int = 0
) -> list[Image]:
    """Slice the sprite sheet `source` into `columns` by `rows` frames, and return them.

    They are listed row by row from the top left. `margin` is the border around the sheet and
    `spacing` the gap between frames, in pixels. The spacing may also follow the last column and the
    last row. Raises ValueError if the sheet does not divide evenly.
    """
    columns = check.whole("columns", columns, 1)
    rows = check.whole("rows", rows, 1)
    sheet = check_image("source", source)
    margin = check.whole("margin", margin)
    spacing = check.whole("spacing", spacing)
    return list(_slice_sheet(sheet, columns, rows, margin, spacing))
