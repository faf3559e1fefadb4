"""Builds the draw primitives and the colliders of a tile layer, in metres from its top left."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.geometry import polygons
from crepe.geometry.polygons import ConvexPart
from crepe.graphics.kernels.layout import MARK, TEXTURED_QUAD, TEXTURED_QUAD_NEAREST
from crepe.graphics.marks import Marks
from crepe.physics.colliders import Collider
from crepe.tiled import shapes
from crepe.tiled.fields import Location
from crepe.tiled.layers import LayerStyle, StaticBatch, is_pixel_art
from crepe.tiled.properties import Properties
from crepe.tiled.records import Chunk, Tile, TiledMap
from crepe.tiled.settings import ColliderSettings, get_collider_settings

_BATCH_SIZE = 32  # the width and height, in tiles, of a batch that is culled as a unit
_PACKED_WHITE = 0xFFFFFFFF


class _TilePlacement(NamedTuple):
    """How one gid is drawn and collides, relative to the lower left of its cell."""

    tile: Tile
    centre: complex
    right: complex
    up: complex
    overflows_cell: bool
    cell_settings: list[ColliderSettings]
    """The colliders in which it fills the entire cell, and so merges with its neighbours."""
    local_parts: shapes.PartsBySettings
    """Its other collision shapes, about `centre`."""


class _IndexedChunk(NamedTuple):
    origin: complex
    placements: list[_TilePlacement | None]
    """One for each distinct gid; None for empty cells."""
    indices: NDArray[np.intp]
    """Each cell's index in `placements`."""


class TileLayerBuilder:
    def __init__(
        self,
        tiled_map: TiledMap,
        pixels_per_metre: float,
        style: LayerStyle,
        location: Location,
        chunks: list[Chunk],
    ) -> None:
        self._map = tiled_map
        self._pixels_per_metre = pixels_per_metre
        self._style = style
        self._location = location
        self._cell_size = tiled_map.cell_size / pixels_per_metre
        self._placements: dict[int, _TilePlacement] = {}
        self._chunks = [self._index_chunk(chunk) for chunk in chunks if chunk.gids.any()]

    def _index_chunk(self, chunk: Chunk) -> _IndexedChunk:
        unique_gids, indices = np.unique(chunk.gids, return_inverse=True)
        gids = unique_gids.tolist()
        for gid in gids:
            if gid and gid not in self._placements:
                self._placements[gid] = self._create_placement(gid)
        placements = [self._placements.get(gid) for gid in gids]
        return _IndexedChunk(chunk.origin, placements, indices.reshape(chunk.gids.shape))

    def _get_settings(self, properties: Properties) -> ColliderSettings | None:
        return get_collider_settings(self._style.properties, properties, self._style.solid)

    def _create_placement(self, gid: int) -> _TilePlacement:
        tile = self._map.get_tile(gid, self._location.append_element("data"))
        box_size = self._map.cell_size if tile.fills_cell else complex(*tile.image.pixels.size)
        size, offset = tile.fit_to_box(box_size)
        right, up = shapes.get_half_axes(gid, size / self._pixels_per_metre)
        # A tile is anchored at the lower left corner of its cell, whatever its size.
        half_size = complex(abs((right + up).real), abs((right + up).imag))
        centre = half_size + ((box_size - size) / 2 + offset.conjugate()) / self._pixels_per_metre
        margin = self._cell_size - 2 * half_size
        overflows_cell = bool(offset) or min(margin.real, margin.imag) < -1e-9
        parts_by_settings = shapes.create_tile_parts(tile, right, up, self._get_settings)
        if parts_by_settings is None:
            settings = self._get_settings(tile.properties)
            cell_settings = [settings] if settings else []
            parts_by_settings = {}
        else:
            cell_settings = [
                settings
                for settings, parts in parts_by_settings.items()
                if len(parts) == 1 and self._covers_cell(parts[0], centre)
            ]
            parts_by_settings = {
                settings: parts
                for settings, parts in parts_by_settings.items()
                if settings not in cell_settings
            }
        return _TilePlacement(
            tile, centre, right, up, overflows_cell, cell_settings, parts_by_settings
        )

    def _covers_cell(self, part: ConvexPart, tile_centre: complex) -> bool:
        return (
            math.isclose(part.area, self._cell_size.real * self._cell_size.imag)
            and abs(part.centroid + tile_centre - self._cell_size / 2) < 1e-9
        )

    def _get_lower_left(self, chunk: _IndexedChunk, column: Any, row: Any) -> Any:
        x = (chunk.origin.real + column) * self._cell_size.real
        return x - 1j * (chunk.origin.imag + row + 1) * self._cell_size.imag

    def create_colliders(self) -> list[Collider]:
        """Return one collider for each distinct combination of settings."""
        parts_by_settings: shapes.PartsBySettings = {}
        for chunk in self._chunks:
            self._add_tile_shapes(chunk, parts_by_settings)
            self._add_merged_cells(chunk, parts_by_settings)
        return shapes.create_colliders(parts_by_settings)

    def _add_tile_shapes(
        self, chunk: _IndexedChunk, parts_by_settings: shapes.PartsBySettings
    ) -> None:
        for index, placement in enumerate(chunk.placements):
            if placement is None or not placement.local_parts:
                continue
            cells = np.argwhere(chunk.indices == index).tolist()
            translations = [
                placement.centre + self._get_lower_left(chunk, column, row) for row, column in cells
            ]
            for settings, parts in placement.local_parts.items():
                parts_by_settings.setdefault(settings, []).extend(
                    part._replace(
                        points=tuple(point + translation for point in part.points),
                        centroid=part.centroid + translation,
                    )
                    for translation in translations
                    for part in parts
                )

    def _add_merged_cells(
        self, chunk: _IndexedChunk, parts_by_settings: shapes.PartsBySettings
    ) -> None:
        indices_by_settings: dict[ColliderSettings, list[int]] = {}
        for index, placement in enumerate(chunk.placements):
            for settings in placement.cell_settings if placement else ():
                indices_by_settings.setdefault(settings, []).append(index)
        for settings, indices in indices_by_settings.items():
            is_member = np.zeros(len(chunk.placements), bool)
            is_member[indices] = True
            parts = parts_by_settings.setdefault(settings, [])
            # Each row of one-way tiles is a platform.
            rectangles = shapes.iter_merged_rectangles(
                is_member[chunk.indices], not settings.one_way
            )
            for left, top, right, bottom in rectangles:
                lower_left = self._get_lower_left(chunk, left, bottom - 1)
                upper_right = self._get_lower_left(chunk, right, top - 1)
                size = upper_right - lower_left
                centre = (lower_left + upper_right) / 2
                # Each rectangle is unique, so it bypasses the cache.
                parts += polygons.create_box.__wrapped__(size.real, size.imag, centre, 0.0).parts

    def _create_primitives(self, chunk: _IndexedChunk) -> tuple[Marks, NDArray[np.complex128]]:
        """Return a draw primitive for each tile, and its cell as column + 1j * row."""
        prototypes = np.zeros(len(chunk.placements), MARK)
        centres = np.zeros(len(chunk.placements), complex)
        for index, placement in enumerate(chunk.placements):
            if placement is not None:
                image = placement.tile.image
                right, up = placement.right, placement.up
                centres[index] = placement.centre
                primitive_type = TEXTURED_QUAD_NEAREST if is_pixel_art(image) else TEXTURED_QUAD
                prototypes[index] = primitive_type, image.id, 0, right, up, 0, _PACKED_WHITE
        # Gids are sorted, so only index 0 can be the empty cell.
        rows, columns = np.nonzero(chunk.indices >= (chunk.placements[0] is None))
        indices = chunk.indices[rows, columns]
        primitives = prototypes[indices]
        primitives["a"] = centres[indices] + self._get_lower_left(chunk, columns, rows)
        return primitives, chunk.origin + columns + 1j * rows

    def create_drawables(self) -> list[StaticBatch]:
        """Return the tiles in square batches for culling, or in render order if they overlap."""
        if not (self._chunks and self._style.visible):
            return []
        chunk_results = map(self._create_primitives, self._chunks)
        primitives, cells = map(np.concatenate, zip(*chunk_results, strict=True))
        if any(placement.overflows_cell for placement in self._placements.values()):
            sign_x, sign_y = (
                -1 if word in self._map.render_order else 1 for word in ("left", "up")
            )
            order = np.lexsort((sign_x * cells.real, sign_y * cells.imag))
            splits = np.arange(_BATCH_SIZE**2, len(order), _BATCH_SIZE**2)
        else:
            batch_keys = cells.real // _BATCH_SIZE + 1j * (cells.imag // _BATCH_SIZE)
            order = np.lexsort((batch_keys.real, batch_keys.imag))
            splits = np.flatnonzero(np.diff(batch_keys[order])) + 1
        images = list({placement.tile.image for placement in self._placements.values()})
        options = self._style.get_draw_options()
        with self._location.annotate_errors():
            return [
                StaticBatch(batch, images, **options)
                for batch in np.split(primitives[order], splits)
            ]
