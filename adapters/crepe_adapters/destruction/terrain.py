"""Destructible terrain, edited by polygon Boolean operations on only the chunks that they touch."""

import cmath
import copy
import math
from typing import Any, NamedTuple, Self, TypedDict, Unpack, cast

import numpy as np
import PIL.Image
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from crepe import (
    ColorLike,
    GameObject,
    ImageLike,
    Material,
    PatchCollider,
    PointsLike,
    SavedField,
    VecLike,
    check,
    check_region,
    defer_interrupts,
    load_image,
)
from crepe.materials import DIRT
from crepe.vec import to_complex, to_points
from crepe_adapters.common.carve_signal import CarveSignal
from crepe_adapters.destruction.terrain_chunks import (
    Bounds,
    ChunkTree,
    check_bounds,
    remove_slivers,
)
from crepe_adapters.destruction.terrain_renderer import (
    TerrainChunkRenderer,
    TerrainStyle,
    check_style,
)

MAX_PIXEL_RUNS = 200_000
"""The maximum number of horizontal runs of solid pixels in an image."""
_EMPTY_REGION = shapely.Polygon()
_UNIT_CIRCLE = np.exp(1j * np.linspace(0, math.tau, 24, endpoint=False))

type RegionLike = PointsLike | BaseGeometry


class TerrainOptions(TypedDict, total=False):
    """The keyword arguments of `Terrain`."""

    material: Material
    layer: str
    color: ColorLike
    surface: ColorLike | None


class _ChunkDrawable(NamedTuple):
    obj: GameObject
    renderer: TerrainChunkRenderer


def _check_chunk_drawable(name: str, value: Any) -> _ChunkDrawable:
    validators = check.of_type(GameObject), check.of_type(TerrainChunkRenderer)
    return _ChunkDrawable(*check.tuple_of(*validators)(name, value))


def _vectorize_image(pixels: PIL.Image.Image, pixels_per_metre: float) -> BaseGeometry:
    """Return the simplified region, in metres, in which `pixels` is at least half opaque."""
    is_solid = np.asarray(pixels.getchannel("A"))[::-1] >= 128
    # Along each row, the transitions alternate between the start and the end of a run.
    rows, columns = np.nonzero(np.diff(is_solid, axis=1, prepend=False, append=False))
    if len(rows) > 2 * MAX_PIXEL_RUNS:
        raise ValueError(
            f"image has {len(rows) // 2:,} solid runs of pixels; the maximum is {MAX_PIXEL_RUNS:,}"
        )
    runs = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    pixel_size = 1 / pixels_per_metre
    region = shapely.union_all(runs).simplify(0.9)
    return affinity.scale(region, pixel_size, pixel_size, origin=(0, 0))


class Terrain(PatchCollider):
    """A destructible collider that draws itself: the union of `outlines`, in its object's frame.

    Each outline is a list of vertices or a Shapely geometry, in metres. `material` and `layer` are
    as for any Collider. It is filled with `color`, and its upward-facing edges are stroked with
    `surface` unless that is None. Raises ValueError if an outline intersects itself, or if the
    terrain spans more than 4 km².
    """

    unique = True
    shallow_attributes = ("_style",)

    saved_fields = (
        SavedField("style", check_style, is_hashed=False),
        SavedField("chunks", check.of_type(ChunkTree), is_hashed=False),
        SavedField(
            "chunk_drawables", check.dict_of(check_bounds, _check_chunk_drawable), is_hashed=False
        ),
    )

    def __init__(
        self,
        *outlines: RegionLike,
        material: Material = DIRT,
        layer: str = "default",
        color: ColorLike = "#7a5a3c",
        surface: ColorLike | None = "#69a84f",
    ) -> None:
        super().__init__(material=material, layer=layer)
        self._style = TerrainStyle.from_colors(color, surface)
        self._chunks = ChunkTree()
        self._chunk_drawables: dict[Bounds, _ChunkDrawable] = {}
        regions = [check_region("outlines", outline) for outline in outlines]
        self._add_local_region(shapely.union_all(regions))

    @classmethod
    def from_heights(
        cls,
        heights: Any,
        spacing: float = 1.0,
        bottom: float | None = None,
        **options: Unpack[TerrainOptions],
    ) -> Terrain:
        """Return the terrain under a heightmap: `heights`, `spacing` metres apart from x = 0.

        It extends down to y = `bottom`, by default 10 m below the lowest height. `options` are the
        keywords of `Terrain`. Raises ValueError if there are fewer than two heights, or if `bottom`
        is above the lowest.
        """
        heights = check.array("heights", heights)
        spacing = check.positive("spacing", spacing)
        if heights.ndim != 1 or len(heights) < 2:
            raise ValueError(f"heights must be a row of two or more, not of shape {heights.shape}")
        lowest = float(heights.min())
        bottom = lowest - 10 if bottom is None else check.number("bottom", bottom, high=lowest)
        xs = np.arange(len(heights)) * spacing
        outline = shapely.Polygon(
            [*np.column_stack([xs, heights]).tolist(), (xs[-1], bottom), (0, bottom)]
        )
        return cls(outline.buffer(0), **options)

    @classmethod
    def from_image(
        cls, image: ImageLike, pixels_per_metre: float = 32, **options: Unpack[TerrainOptions]
    ) -> Terrain:
        """Return terrain that is solid where `image` is at least half opaque, and textured with it.

        The image's lower left is at (0, 0), and its scale is `pixels_per_metre`. `options` are the
        keywords of `Terrain`. Raises ValueError if it has over 200,000 runs of solid pixels.
        """
        pixels = load_image(image).pixels
        pixels_per_metre = check.number("pixels_per_metre", pixels_per_metre, 0.01, 1000)
        region = _vectorize_image(pixels, pixels_per_metre)
        terrain = cls(**options)
        terrain._initialize_textured(region, pixels, pixels_per_metre)
        return terrain

    @property
    def area(self) -> float:
        """The solid area, in m²."""
        return sum(region.area for region in self._chunks.regions.values())

    @defer_interrupts
    def carve(self, where: RegionLike | VecLike, radius: float | None = None) -> None:
        """Subtract the outline `where` or, given `radius` in metres, the circle centred on `where`.

        `where` is in world coordinates. Arrows that are stuck in the removed region are released,
        and its bullet holes are removed. Raises ValueError if the outline intersects itself.
        """
        region = self._create_local_region(where, radius)
        leaves = [] if region.is_empty else self._chunks.find_solid_leaves(Bounds(*region.bounds))
        for leaf in leaves:
            if (solid_region := self._chunks.regions[leaf]).intersects(region):
                self._set_chunk_region(leaf, shapely.difference(solid_region, region))
        self.scene.system(CarveSignal).notify_listeners(self.owner, region)

    @defer_interrupts
    def add(self, where: RegionLike | VecLike, radius: float | None = None) -> None:
        """Make a region solid. `where`, `radius` and the errors are as for `carve`."""
        self._add_local_region(self._create_local_region(where, radius))

    def on_enable(self) -> None:
        super().on_enable()
        for leaf in self._chunks.regions:
            self._update_renderer(leaf)

    def on_disable(self) -> None:
        super().on_disable()
        for drawable in self._chunk_drawables.values():
            drawable.obj.destroy()
        self._chunk_drawables.clear()

    def __copy__(self) -> Self:
        duplicate = super().__copy__()
        duplicate._chunks = copy.deepcopy(self._chunks)  # noqa: SLF001 (another Terrain)
        return duplicate

    def _initialize_textured(
        self, region: BaseGeometry, texture: PIL.Image.Image, pixels_per_metre: float
    ) -> None:
        """Fill an empty terrain with `region`, in chunks aligned to the pixels of `texture`."""
        self._chunks = ChunkTree(pixel_size=1 / pixels_per_metre)
        self._style = self._style._replace(texture=texture, pixels_per_metre=pixels_per_metre)
        self._add_local_region(region)

    def _create_local_region(self, where: Any, radius: float | None) -> BaseGeometry:
        """Validate the arguments of `carve` or `add`, and return their region in this frame."""
        owner = self.scene.check_object("the terrain's object", self.owner)
        origin = complex(*owner.position)
        inverse_rotation = cmath.rect(1, -owner.angle)
        if radius is None:
            region = shapely.transform(
                check_region("where", where),
                lambda points: to_points((to_complex(points) - origin) * inverse_rotation),
            )
        else:
            centre = (complex(*check.vector("where", where)) - origin) * inverse_rotation
            vertices = centre + check.positive("radius", radius) * _UNIT_CIRCLE
            region = cast(BaseGeometry, shapely.polygons(to_points(vertices)))
        # Rounding can make the two sides of a sliver intersect.
        return region if region.is_valid else region.buffer(0)

    def _add_local_region(self, region: BaseGeometry) -> None:
        if region.is_empty:
            return
        for leaves in self._chunks.find_leaves_by_column(Bounds(*region.bounds)):
            # Clipping to the column first keeps the intersection with each leaf cheap.
            left = min(leaf.left for leaf in leaves)
            right = max(leaf.right for leaf in leaves)
            column_region = shapely.clip_by_rect(
                region, left - 1, -check.MAX_MAGNITUDE, right + 1, check.MAX_MAGNITUDE
            ).buffer(0)
            for leaf in leaves:
                added = remove_slivers(shapely.intersection(column_region, shapely.box(*leaf)))
                if not added.is_empty:
                    existing = self._chunks.regions.get(leaf)
                    merged = added if existing is None else shapely.union(existing, added)
                    self._set_chunk_region(leaf, merged)

    def _set_chunk_region(self, leaf: Bounds, region: BaseGeometry) -> None:
        for chunk in self._chunks.set_region(leaf, region):
            self.set_patch(chunk, self._chunks.regions.get(chunk, _EMPTY_REGION))
            if self.active:
                self._update_renderer(chunk)

    def _update_renderer(self, chunk: Bounds) -> None:
        """Create, update or destroy the child object that draws `chunk`."""
        drawable = self._chunk_drawables.get(chunk)
        if chunk not in self._chunks.regions:
            if drawable:
                del self._chunk_drawables[chunk]
                drawable.obj.destroy()
            return
        if drawable is None or not drawable.obj.alive:
            renderer = TerrainChunkRenderer(self._style, chunk)
            drawable = _ChunkDrawable(self.scene.spawn(renderer, parent=self.owner), renderer)
            self._chunk_drawables[chunk] = drawable
        drawable.renderer.set_region(self._chunks.regions[chunk], self._chunks.contains_point)
