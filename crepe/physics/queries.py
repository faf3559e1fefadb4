"""Spatial queries: validates the arguments, calls the kernels and converts their results."""

import math
from collections.abc import Iterable
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from crepe import check
from crepe.core.context import Context
from crepe.core.game_object import GameObject, get_node
from crepe.materials import Material
from crepe.physics.elevation import UNBOUNDED, check_elevation_range
from crepe.physics.kernels.layout import QUERY_RESULT
from crepe.physics.layers import ALL_LAYERS
from crepe.physics.query_types import Crossing, Hit, Hits, QueryOptions
from crepe.physics.world import World
from crepe.table import create_record_struct
from crepe.vec import PointsLike, Vec2, VecLike, from_complex, to_points
lazy from crepe.physics.kernels import spatial_queries

if TYPE_CHECKING:
    from crepe.physics.kernels.spatial_queries import Filter

_HIT_STRUCT = create_record_struct(QUERY_RESULT, "shape_index", "near", "point", "normal")
_get_distance_and_shape = itemgetter(
    *map((QUERY_RESULT.names or ()).index, ("near", "shape_index"))
)
_get_serial = attrgetter("serial")
_DEFAULT_FILTER = (ALL_LAYERS, False, 0, *UNBOUNDED)
_MAX_SEAM_WIDTH = 1e-7  # metres: shapes this close are one solid


def _check_elevation(value: Any) -> tuple[float, float]:
    if isinstance(value, Iterable):
        return check_elevation_range("elevation", value)
    elevation = check.number("elevation", value)
    return elevation, elevation


class SpatialQueries:
    """The implementation of Scene's query methods, which document the parameters."""

    def __init__(self, context: Context, world: World) -> None:
        self._context = context
        self._world = world

    def prepare_filter(self, options: QueryOptions) -> Filter:
        """Apply the world's pending changes, and return the filter for `options`."""
        world = self._world
        if self._context.guard.stepping_thread:
            self._context.guard.check_thread()
        if world.is_dirty:
            world.flush_changes()
        if not options:
            return _DEFAULT_FILTER
        layer_bits = ALL_LAYERS
        includes_sensors = False
        ignored_serials = []
        elevation_range = UNBOUNDED
        value: Any
        for name, value in options.items():
            if name not in QueryOptions.__optional_keys__:
                keywords = "layers, meets, ignore, sensors and elevation"
                raise TypeError(f"a query takes {keywords}, not {name!r}")
            if name == "sensors":
                includes_sensors = check.flag(name, value)
            elif value is None:
                continue
            elif name == "ignore":
                is_iterable = type(value) is not GameObject and isinstance(value, Iterable)
                for obj in value if is_iterable else (value,):
                    node = get_node(check.instance(name, obj, GameObject))
                    if node.context is self._context:
                        ignored_serials.append(node.serial)
            elif name == "elevation":
                elevation_range = _check_elevation(value)
            elif name == "meets":
                layer_bits &= world.layers.get_colliding_bits(check.text(name, value))
            else:
                layer_bits &= world.layers.get_bits(value)
        return world.query_buffers.create_filter(
            layer_bits, includes_sensors, ignored_serials, elevation_range
        )

    def cast_ray(
        self, start: VecLike, end: VecLike, radius: float, options: QueryOptions
    ) -> Hit | None:
        x, y = check.pair("start", start)
        end_x, end_y = check.pair("end", end)
        radius = check.number("radius", radius, 0.0)
        query_filter = self.prepare_filter(options)
        address = self._world.address
        is_hit = spatial_queries.query_ray(address, x, y, end_x, end_y, radius, query_filter, False)
        return self._read_first_hit(0.0) if is_hit else None

    def find_nearest(self, point: VecLike, within: float, options: QueryOptions) -> Hit | None:
        x, y = check.pair("point", point)
        within = check.number("within", within, 0.0)
        query_filter = self.prepare_filter(options)
        is_hit = spatial_queries.query_nearest(self._world.address, x, y, within, query_filter)
        return self._read_first_hit(-math.inf) if is_hit else None

    def _read_first_hit(self, min_distance: float) -> Hit:
        world = self._world
        result_bytes = world.query_buffers.result_bytes
        row, distance, x, y, normal_x, normal_y = _HIT_STRUCT.unpack_from(result_bytes)
        fixture = world.shapes.fixtures[row]
        distance = distance if distance > min_distance else min_distance
        return Hit(fixture.owner, Vec2(x, y), Vec2(normal_x, normal_y), distance, fixture.component)

    def find_crossings(self, start: VecLike, end: VecLike, options: QueryOptions) -> list[Crossing]:
        """Merge the adjacent intervals of convex shapes of one object and one material."""
        start, end = check.vector("start", start), check.vector("end", end)
        results = self._world.query_buffers.run_query(
            spatial_queries.query_ray, *start, *end, 0.0, self.prepare_filter(options), True
        )
        ray_length = start.distance(end)
        start_x, start_y = start
        direction_x, direction_y = (end - start).normalized()
        crossings: list[Crossing] = []
        last_intervals: dict[tuple[GameObject, Material], tuple[int, float]] = {}  # index and end
        for _, row, near, far, point, normal, far_normal in sorted(
            results.tolist(), key=_get_distance_and_shape
        ):
            fixture = self._world.shapes.fixtures[row]
            obj = fixture.owner
            collider = fixture.component
            index, last_far = last_intervals.get((obj, collider.material), (0, -math.inf))
            if near > last_far + _MAX_SEAM_WIDTH:
                index = len(crossings)
                entry = from_complex(point)
                entry_normal = from_complex(normal)
                distance = max(near, 0.0)
                first_collider = collider
            elif far > last_far:
                _, entry, _, entry_normal, _, distance, _, first_collider = crossings[index]
            else:
                continue
            last_intervals[obj, collider.material] = index, far
            has_exit = far <= ray_length
            crossing = Crossing(
                obj,
                entry,
                Vec2(start_x + direction_x * far, start_y + direction_y * far)
                if has_exit
                else None,
                entry_normal,
                from_complex(far_normal) if has_exit else None,
                distance,
                min(far, ray_length) - distance,
                first_collider,
            )
            crossings[index : index + 1] = [crossing]  # replaces it, or appends
        return crossings

    def cast_rays(
        self, starts: PointsLike, ends: PointsLike, radius: float, options: QueryOptions
    ) -> Hits:
        starts, ends = check.points("starts", starts), check.points("ends", ends)
        check.same_length(starts=starts, ends=ends)
        radius = check.non_negative("radius", radius)
        buffers = self._world.query_buffers
        ray_count = len(starts)
        buffers.reserve_results(ray_count)
        results = buffers.run_query(
            spatial_queries.query_rays, starts, ends, radius, self.prepare_filter(options), False
        )
        hits = Hits(
            hit=np.zeros(ray_count, bool),
            points=ends,
            normals=np.zeros((ray_count, 2)),
            distances=np.full(ray_count, np.inf),
            objects=np.empty(ray_count, object),
        )
        indices = results["ray"].copy()
        hits.hit[indices] = True
        hits.distances[indices] = np.maximum(results["near"], 0.0)
        hits.points[indices] = to_points(results["point"])
        hits.normals[indices] = to_points(results["normal"])
        hits.objects[indices] = np.fromiter(
            self._world.shapes.iter_owners(results["shape_index"]), object
        )
        return hits

    def find_overlaps(
        self, centre: complex, half_size: complex, radius: float, options: QueryOptions
    ) -> list[GameObject]:
        """Return the objects that overlap an AABB rounded by `radius`, oldest first."""
        query_filter = self.prepare_filter(options)
        results = self._world.query_buffers.run_query(
            spatial_queries.query_overlap, centre, half_size, radius, query_filter
        )
        owners = set(self._world.shapes.iter_owners(results["shape_index"]))
        return sorted(owners, key=_get_serial)
