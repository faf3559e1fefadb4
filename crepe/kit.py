"""The API for Numba kernels outside crepe. Import it only from a module of kernels.

docs/architecture.md has an example. `world` is `row(WORLD, address, 0)`, for the address that
`Scene.probe` returns along with a query filter. A `shape` is the address of a Chipmunk shape, and a
`shape_index` is its row of SHAPE, which `Scene.collider_of` accepts. Vectors are complex numbers.

Chipmunk's struct layouts and C functions are not exported: use `get_body`, `get_shape`,
`get_convex_proxy` and `wake_body`, whose docstrings list the fields that are available.
"""

from crepe.core.kernels.layout import TRANSFORM
from crepe.core.kernels.poses import interpolate_pose
from crepe.graphics.kernels.layout import MARK, STROKE, TRIANGLE
from crepe.native.jit import Record, get_address, get_array_signature, helper, kernel, row
from crepe.native.vector_math import cross, dot, length, rotation, unit
from crepe.physics.kernels.accessors import (
    ConvexProxy,
    get_body,
    get_body_state,
    get_convex_proxy,
    get_elevation_range,
    get_shape,
    get_shape_body,
    get_shape_index,
    get_shape_state,
    get_transform_body_state,
    get_tree_roots,
    is_dynamic,
    is_static,
    passes_collision_filter,
    traverse_tree,
    wake_body,
)
from crepe.physics.kernels.ballistics import (
    FlightParameters,
    get_vertical_flight_parameters,
    integrate_velocity,
)
from crepe.physics.kernels.convex_distance import (
    get_edge,
    get_extent,
    get_previous_vertex,
    get_vertex,
    intersect_line,
)
from crepe.physics.kernels.disturbance import may_be_disturbed
from crepe.physics.kernels.layout import (
    BODY,
    PATH_POINT,
    QUERY_RESULT,
    SHAPE,
    WORLD,
)
from crepe.physics.kernels.obstruction import (
    PathHit,
    find_first_path_hit,
    find_kinematic_path_hit,
    get_path_bounds,
    get_path_hit_fraction,
    get_path_position,
    truncate_path,
)
from crepe.physics.kernels.point_projectile import (
    IgnoredObject,
    apply_shape_impulse,
    first_hit,
    get_last_swept_aabb,
    is_shape_ignored,
)
from crepe.physics.kernels.spatial_queries import (
    FILTER,
    Filter,
    append_ray_hits,
    get_filtered_shape_index,
    get_point_separation,
)
from crepe.physics.kernels.synchronization import set_capsule_end
from crepe.physics.kernels.trajectory_prediction import (
    ProjectileParameters,
    begin_prediction,
    get_flight_parameters,
    is_prediction_in_contact,
    reset_prediction_contacts,
    set_prediction_motion,
    step_prediction,
)

__all__ = [
    "BODY",
    "FILTER",
    "MARK",
    "PATH_POINT",
    "QUERY_RESULT",
    "SHAPE",
    "STROKE",
    "TRANSFORM",
    "TRIANGLE",
    "WORLD",
    "ConvexProxy",
    "Filter",
    "FlightParameters",
    "IgnoredObject",
    "PathHit",
    "ProjectileParameters",
    "Record",
    "append_ray_hits",
    "apply_shape_impulse",
    "begin_prediction",
    "cross",
    "dot",
    "find_first_path_hit",
    "find_kinematic_path_hit",
    "first_hit",
    "get_address",
    "get_array_signature",
    "get_body",
    "get_body_state",
    "get_convex_proxy",
    "get_edge",
    "get_elevation_range",
    "get_extent",
    "get_filtered_shape_index",
    "get_flight_parameters",
    "get_last_swept_aabb",
    "get_path_bounds",
    "get_path_hit_fraction",
    "get_path_position",
    "get_point_separation",
    "get_previous_vertex",
    "get_shape",
    "get_shape_body",
    "get_shape_index",
    "get_shape_state",
    "get_transform_body_state",
    "get_tree_roots",
    "get_vertex",
    "get_vertical_flight_parameters",
    "helper",
    "integrate_velocity",
    "interpolate_pose",
    "intersect_line",
    "is_dynamic",
    "is_prediction_in_contact",
    "is_shape_ignored",
    "is_static",
    "kernel",
    "length",
    "may_be_disturbed",
    "passes_collision_filter",
    "reset_prediction_contacts",
    "rotation",
    "row",
    "set_capsule_end",
    "set_prediction_motion",
    "step_prediction",
    "traverse_tree",
    "truncate_path",
    "unit",
    "wake_body",
]
