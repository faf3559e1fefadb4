"""The records that Steering shares with its kernel."""

from crepe.table import record

IDLE, SEEK, FLEE, ARRIVE, FOLLOW_PATH = range(5)
"""Steering behaviours: the values of `AGENT.behavior`."""

BODY_DRIVE, TOP_DOWN_DRIVE, SIDE_VIEW_DRIVE = range(3)
"""What applies an agent's desired velocity: the kernel, or one type of CharacterController."""

AGENT = record(
    behavior="i8",
    target="c16",  # in the world's frame; the kernel updates it for an object or a path
    target_row="i8",  # if the target is an object, its row of TRANSFORM, or else 0
    target_serial="i8",  # and its serial number, which detects a reused row
    path_address="i8",  # of an array of WAYPOINT
    waypoint_count="i8",
    waypoint_index="i8",
    is_looping="?",
    is_horizontal="?",  # `walks`: the kernel changes only the X velocity
    has_arrived="?",
    is_arrival_pending="?",  # it has arrived in this step, so `Arrived` is due
    radius="f8",  # `within`: the flee distance, or the distance at which a waypoint is passed
    max_speed="f8",
    acceleration="f8",
    transform_row="i8",  # of the agent's object; 0 in a free row
    drive="i8",  # the kernel resets it to BODY_DRIVE in every step
    desired_velocity="c16",  # the kernel's output
)
"""An active Steering component."""

WAYPOINT = record(position="c16")
