"""Records and constants that the explosion solver shares with its kernels.

A blast's intensity is its strength at a point, from 1 at its centre to 0.
"""

from crepe.table import record

TARGET_GROUP = record(
    break_damage="f8",  # the damage that destroys it; infinite if it is indestructible
    crater_radius="f8",  # metres; 0 unless it is terrain that the blast carves
    is_affected="?",  # it is dynamic or has Health
    is_explosive="?",  # like a dynamic body, it does not occlude while it contains the centre
    contains_centre="?",  # set only for a dynamic or explosive group
    last_sector="i8",  # the last sector that counted it, so that no sector counts it twice
    exposed_size="f8",  # an angle for a direct blast, and a width for a flowing one
    total_size="f8",  # `exposed_size` with no occlusion
    transmission="f8",  # the fraction of the blast that passes it; 0 unless it is destroyed
    peak_intensity="f8",  # at `peak_point`
    damage_fraction="f8",  # of the blast's damage, that it receives
    peak_point="c16",  # its exposed point of greatest intensity, in world coordinates
    impulse="c16",  # for a blast with an `impulse` of 1
)
"""An object within range of a blast, with every collider that shares its Health."""

TARGET = record(
    shape_index="i8",  # in the scene's shape table
    group_index="i8",
    distance="f8",  # from the blast's centre; negative if the shape contains it
    direction="c16",  # of the impulse that it receives
    weighted_width="f8",  # the integral of intensity over its exposed width
    width_moment="c16",  # the impulse's point of application, times `weighted_width`
    bottom="f8",  # its elevation range, relative to the blast; infinite for a planar blast
    top="f8",
    ground="f8",  # the ground's elevation, relative to the blast; NaN for a planar blast
)
"""A convex shape within range of a blast."""

SURFACE = record(
    target_index="i8",  # -1 in an unused row
    near="f8",  # the distances at which the sector's middle ray enters and exits the target
    far="f8",
    start="c16",  # the ends of the segment that faces the blast, relative to its centre
    end="c16",
    incident_fraction="f8",  # of the blast, that arrives at this surface
    remaining_fraction="f8",  # of the blast, that continues past it at the blast's elevation
    transmission="f8",  # of this surface alone
)
"""The intersection of a target with one angular sector of a direct blast."""

CELLS_PER_RADIUS = 56
MAX_FLOW_RADII = 4
"""The maximum path length of a flowing blast, as a multiple of its radius."""
GRID_SIZE = 2 * (CELLS_PER_RADIUS * MAX_FLOW_RADII + 2) + 1
"""The number of cells along each side of the flood fill's grid."""

CELL = record(
    intensity="f4",
    intensity_loss="f4",  # to the walls that were destroyed on the path to this cell
    last_broken_group="i4",  # the last of those walls, or -1
    first_blocker="i4",  # the head of its linked list of BLOCKER rows
    entry_direction="i1",  # of the step that reached it; -1 for the centre cell
)
"""A cell of the flood fill's grid."""

BLOCKER = record(target_index="i4", direction="i4", break_damage="f8", next_index="i8")
"""A target that blocks the step from a cell in one `direction`. A `next_index` of 0 ends a list."""
