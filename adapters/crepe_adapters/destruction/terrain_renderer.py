"""Draws a terrain chunk: as a flat colour with a surface line, or as a masked part of an image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
import shapely
from shapely.geometry.base import BaseGeometry

from crepe import (
    Color,
    ColorLike,
    Drawable,
    Fill,
    Image,
    Marks,
    SavedField,
    check,
    check_color,
    marks,
)
from crepe.vec import to_complex, to_points
from crepe_adapters.destruction.terrain_chunks import Bounds, check_bounds

_SURFACE_LINE_RADIUS = 0.07  # metres
_MASK_SUPERSAMPLING = 3  # samples along each side of a pixel


class TerrainStyle(NamedTuple):
    color: Color
    surface_color: Color | None
    texture: PIL.Image.Image | None = None
    """An image whose lower left is at the terrain's origin. It replaces the surface line."""
    pixels_per_metre: float = 1.0

    @staticmethod
    def from_colors(color: ColorLike, surface: ColorLike | None) -> TerrainStyle:
        fill = Fill(color, outline=surface)  # validates both
        return TerrainStyle(fill.color, fill.outline)


def check_style(name: str, value: object) -> TerrainStyle:
    optional_image = check.optional(check.of_type(PIL.Image.Image))
    validators = check_color, check.optional(check_color), optional_image, check.positive
    return TerrainStyle(*check.tuple_of(*validators)(name, value))


class TerrainChunkRenderer(Drawable):
    shallow_attributes = ("_style",)

    saved_fields = (
        SavedField("style", check_style, is_hashed=False),
        SavedField("bounds", check_bounds, is_hashed=False),
    )

    def __init__(self, style: TerrainStyle, bounds: Bounds) -> None:
        super().__init__()
        self._style = style
        self._bounds = bounds

    def set_region(self, region: BaseGeometry, is_solid: Callable[[float, float], bool]) -> None:
        """Set the chunk's `region`. `is_solid(x, y)` tests a point against the entire terrain."""
        self._region = region
        self._is_solid = is_solid
        self.on_change()

    def marks(self) -> Marks:
        if self._style.texture is not None:
            return self._draw_masked_texture(self._style.texture)
        interior = marks.region(self._region, self._style.color)
        if self._style.surface_color is None:
            return interior
        return np.concatenate([interior, self._draw_surface_line(self._style.surface_color)])

    def _draw_surface_line(self, color: Color) -> Marks:
        """Stroke the edges that face upwards and border no other chunk, inset into the solid."""
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(self._region)))
        ring_vertices = [to_complex(shapely.get_coordinates(ring)) for ring in rings]
        edges = np.concatenate([np.column_stack([ring[:-1], ring[1:]]) for ring in ring_vertices])
        inward_normals = 1j * np.exp(1j * np.angle(edges[:, 1] - edges[:, 0]))
        outside_points = edges.mean(axis=1) - inward_normals * 1e-3
        is_surface = [
            faces_up and not self._is_solid(point.real, point.imag)
            for faces_up, point in zip(inward_normals.imag < -0.2, outside_points, strict=True)
        ]
        lines = (edges + inward_normals[:, None] * _SURFACE_LINE_RADIUS * 0.8)[is_surface]
        starts, ends = to_points(lines[:, 0]), to_points(lines[:, 1])
        return marks.strokes(starts, ends, _SURFACE_LINE_RADIUS, color)

    def _draw_masked_texture(self, texture: PIL.Image.Image) -> Marks:
        bounds = self._bounds
        left, bottom, right, top = (round(edge * self._style.pixels_per_metre) for edge in bounds)
        crop = texture.crop((left, texture.height - top, right, texture.height - bottom))
        background = PIL.Image.new("RGBA", crop.size, self._style.color)
        pixels = PIL.Image.alpha_composite(background, crop)
        pixels.putalpha(self._rasterize_mask(left, top, crop.width, crop.height))
        self._image = Image(pixels)  # a draw primitive does not keep its image alive
        lower_left = complex(bounds.left, bounds.bottom)
        upper_right = complex(bounds.right, bounds.top)
        return marks.create_textured_quad(
            self._image, (lower_left + upper_right) / 2, upper_right - lower_left
        )

    def _rasterize_mask(self, left: int, top: int, width: int, height: int) -> PIL.Image.Image:
        """Return the region's anti-aliased coverage. The arguments are in pixels, with Y up."""
        mask = PIL.Image.new("L", (width * _MASK_SUPERSAMPLING, height * _MASK_SUPERSAMPLING))
        mask_draw = PIL.ImageDraw.Draw(mask)
        # Largest first, so that a polygon inside another's hole is drawn after that hole.
        polygons = sorted(
            shapely.get_parts(self._region),
            key=lambda polygon: -shapely.Polygon(polygon.exterior).area,
        )
        for polygon in polygons:
            for ring in (polygon.exterior, *polygon.interiors):
                points = shapely.get_coordinates(ring) * self._style.pixels_per_metre - (left, top)
                samples = points * (_MASK_SUPERSAMPLING, -_MASK_SUPERSAMPLING)
                mask_draw.polygon(samples.ravel().tolist(), fill=255 * (ring == polygon.exterior))
        return mask.reduce(_MASK_SUPERSAMPLING)
