"""The record of the transform table."""

from crepe.table import record

TRANSFORM = record(
    position="c16",  # in the frame of `frame_row`
    angle="f8",
    last_position="c16",  # at the start of the step; drawing interpolates from here
    last_angle="f8",
    frame_row="i8",  # the parent's row, or 0 (the world) for a root or an object with a Rigidbody
    parent="i8",
    serial="i8",  # never reused, unlike the row
    body="i8",  # the row of BODY that it had last
)
