"""Helpers that render a scene and inspect its pixels."""

import numpy as np

import crepe

RGB_SHEET = np.array([[(255, 0, 0), (0, 255, 0), (0, 0, 255)]], np.uint8)
"""A sprite sheet of three frames, each a single pixel."""


def render_pixels(scene, size=(200, 200), pixel_ratio=1):
    return np.asarray(crepe.screenshot(scene, size, pixel_ratio)).astype(int)


def render_centre_pixel(scene):
    return crepe.screenshot(scene, (50, 50)).getpixel((25, 25))


def get_bright_bounds(pixels):
    """Return the left, top, right and bottom of the pixels that have a channel above 127."""
    rows, columns = np.nonzero(pixels.max(axis=2) > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
