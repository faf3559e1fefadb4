"""Converts Pillow images to 8-bit RGBA, including the 16-bit ones that Pillow converts wrongly."""

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile


def _read_rgb16_samples(image: PIL.Image.Image) -> NDArray[np.uint16] | None:
    """Return the samples of a 16-bit RGB PNG that is not loaded yet, or None for other images.

    Pillow keeps the high byte of each sample. Decoding as little-endian yields the low byte.
    """
    if not isinstance(image, PngImageFile) or image.fp is None or not image.tile:
        return None
    # The decoder's arguments are the raw mode, followed by a flag if the file is interlaced.
    arguments = image.tile[0].args
    raw_mode, *flags = arguments if isinstance(arguments, tuple) else (arguments,)
    if raw_mode != "RGB;16B":
        return None
    with PIL.Image.open(image.fp) as duplicate:
        duplicate.tile = [duplicate.tile[0]._replace(args=("RGB;16L", *flags))]
        low_bytes = np.asarray(duplicate)
    return np.asarray(np.asarray(image, np.uint16) << 8 | low_bytes, np.uint16)


def convert_to_rgba(image: PIL.Image.Image) -> PIL.Image.Image:
    """Return a copy. A colour key (PNG's tRNS chunk) is compared at the full bit depth."""
    color_key = image.info.get("transparency")
    samples = None
    if image.mode.startswith("I;16"):
        samples = np.asarray(image)[..., None]
    elif image.mode == "RGB" and isinstance(color_key, tuple):
        samples = _read_rgb16_samples(image)
        if samples is None and max(color_key) > 255:  # already loaded: only high bytes remain
            samples = np.asarray(image).astype(np.uint16) << 8
            color_key = np.array(color_key) & 0xFF00
    if samples is None:
        return image.convert("RGBA")
    pixels = np.full((image.height, image.width, 4), 255, np.uint8)
    pixels[..., :3] = samples >> 8
    if color_key is not None:
        pixels[(samples == color_key).all(axis=2), 3] = 0
    result = PIL.Image.fromarray(pixels)
    result.info = {key: value for key, value in image.info.items() if key != "transparency"}
    return result
