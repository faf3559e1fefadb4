"""The records that the projectile kernels share with Python. Vectors are in the world frame."""

from crepe.table import record

PROJECTILE = record(
    position="c16",
    velocity="c16",
    ammo_address="i8",  # of an AMMO record
    id="i8",  # rows stay sorted by this
    instigator_serial="i8",  # or 0
    muzzle_speed="f8",
    damage_scale="f8",  # the fraction of its damage that remains after the losses of `Rule`s
    time_to_live="f4",  # remaining seconds; 0 once it has stopped
    instigator_ignore_time="f4",  # remaining seconds for which it passes through its instigator
    transform="i8",  # the transform row of the object that it moves (an arrow's), or 0
    elevation="f8",  # NaN for a projectile in the plane
    vertical_speed="f8",
)
"""A bullet or an arrow in flight."""

# The values of HIT.outcome.
PENETRATED = 0
STOPPED = 1
"""The projectile ended inside this shape, which is the one that stopped it."""
EMBEDDED = 2
"""The projectile ended inside this shape, but an overlapping shape stopped it."""
RICOCHETED = 3
UNFINISHED = 4
"""The projectile was still moving inside this shape at the end of the traced distance."""
LANDED = 5
"""An arrow ended in the ground of a top-down scene. The hit's `shape_index` is 0."""

HIT = record(
    shape_index="i8",
    outcome="i8",
    entry="c16",
    exit="c16",  # or the point at which the projectile ended
    normal="c16",
    exit_normal="c16",
    thickness="f8",  # the path length inside the shape
    speed_in="f8",
    speed_out="f8",
    damage="f8",
    impulse="c16",  # the momentum that the projectile lost to the shape
    direction="c16",  # a unit vector, on entry
    velocity="c16",  # after this shape and all that touch or overlap it along the ray
    projectile_id="i8",
    ammo_address="i8",
    instigator_serial="i8",
    elevation="f8",
    vertical_speed="f8",
)
"""A projectile's interaction with one solid interval. Speeds are relative to the shape."""

INTERVAL = record(
    shape_index="i8",
    entry_distance="f8",
    exit_distance="f8",
    entry_normal="c16",
    exit_normal="c16",
    strength="f8",
    hit_index="i8",  # its HIT row while the projectile is inside it, and otherwise -1
)
"""A solid interval along a ray. Distances are in metres from the ray's origin."""
