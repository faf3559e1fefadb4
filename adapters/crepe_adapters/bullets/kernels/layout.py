"""The records in which bullet holes and tracers are stored."""

from crepe.table import record

HOLE = record(
    transform="i8",  # the transform row of the object that was hit
    serial="i8",  # that object's serial number, or 0 for an unused row
    surface_point="c16",
    depth_vector="c16",  # from `surface_point` to the inner end
)
"""A bullet hole decal, in the frame of the object that was hit."""

TRACER_SEGMENT = record(
    start="c16",
    end="c16",
    speed_fraction="f8",  # of the muzzle speed
    fire_time="f8",  # the scene's time, in seconds
)
"""The part of a hitscan tracer between two hits, in the world frame."""

RING_BUFFER = record(rows_address="i8", capacity="i8", write_count="i8")
"""The header of a ring buffer of records."""
