"""Records and constants that this package shares with its kernels."""

from crepe.table import record

WATER_DAMPING = 1.5
"""The linear drag on a submerged body per kilogram of displaced water, in 1/s."""

FLUID_VOLUME = record(
    transform="i8",  # the TRANSFORM row index; 0 for a liquid's grid and in a free row
    half_extents="c16",
    flow_velocity="c16",  # in the volume's local frame
    density="f8",  # kg/m² of water; 0 for wind
    drag="f8",  # as a multiple of the drag of water
    is_dirty="?",  # the volume is new or modified, so the sleeping bodies in it must wake
    centre="c16",  # with `angle`, the pose at the previous step; or the centre of a liquid's grid
    angle="f8",
    grid="i8",  # for a liquid, the address of its GRID_NODE rows; otherwise 0
    column_count="i8",
    cell_size="f8",
    # The current world pose and its AABB, which `prepare_volumes` caches.
    position="c16",
    rotation="c16",
    aabb_min="c16",
    aabb_max="c16",
)
"""An oriented box of wind or water, or the AABB of a liquid's volume fraction grid."""

GRID_NODE = record(volume_fraction="f4")
"""Nodes are in row-major order from the box's lower left, with one padding row and column."""

WING = record(
    transform="i8",  # the TRANSFORM row index; 0 in a free row
    offset="c16",  # in the object's local frame
    chord_direction="c16",  # a unit vector in the object's local frame
    area="f8",
    lift_slope="f8",  # the lift coefficient per radian of angle of attack
    stall_angle="f8",
    zero_lift_drag="f8",  # a drag coefficient
    force="c16",  # the output of the last step, in the world frame
)
"""An aerofoil on a body."""
