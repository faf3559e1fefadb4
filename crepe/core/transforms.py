"""The pose of every object, in one table that physics writes and drawing reads."""

import math

from crepe.core.kernels.layout import TRANSFORM
from crepe.table import Table, create_field_writer, create_record_struct
lazy from crepe.core.kernels import poses

type Pose = tuple[float, float, float]
"""x, y and angle. A plain tuple, because several are created for each access to a position."""
IDENTITY: Pose = (0.0, 0.0, 0.0)

_POSE_FIELDS = ("position", "angle")
_BOTH_POSE_FIELDS = (*_POSE_FIELDS, "last_position", "last_angle")
ROW_SIZE = TRANSFORM.itemsize
POSE_STRUCT = create_record_struct(TRANSFORM, *_POSE_FIELDS)
_write_pose = create_field_writer(TRANSFORM, *_POSE_FIELDS)
_write_both_poses = create_field_writer(TRANSFORM, *_BOTH_POSE_FIELDS)
_write_parent_rows = create_field_writer(TRANSFORM, *_BOTH_POSE_FIELDS, "frame_row", "parent")
_NEW_ROW_STRUCT = create_record_struct(
    TRANSFORM, *_BOTH_POSE_FIELDS, "frame_row", "parent", "serial"
)


def to_world_pose(frame: Pose, local_pose: Pose) -> Pose:
    """Convert a pose in `frame` to the coordinates in which `frame` is given."""
    frame_x, frame_y, frame_angle = frame
    x, y, angle = local_pose
    cos, sin = math.cos(frame_angle), math.sin(frame_angle)
    return frame_x + x * cos - y * sin, frame_y + x * sin + y * cos, frame_angle + angle


def to_local_pose(frame: Pose, world_pose: Pose) -> Pose:
    """The inverse of `to_world_pose`."""
    frame_x, frame_y, frame_angle = frame
    x, y, angle = world_pose
    cos, sin = math.cos(frame_angle), math.sin(frame_angle)
    dx, dy = x - frame_x, y - frame_y
    return dx * cos + dy * sin, dy * cos - dx * sin, angle - frame_angle


def transform_point(frame: Pose, point: complex) -> complex:
    """`to_world_pose`, for a point."""
    x, y, _ = to_world_pose(frame, (point.real, point.imag, 0.0))
    return complex(x, y)


class TransformTable(Table):
    """A stored pose is in the parent's frame if the node inherits its transform."""

    def __init__(self) -> None:
        super().__init__(TRANSFORM)

    def add_pose(self, pose: Pose, parent_row: int, serial: int) -> int:
        row = self.allocate_row()
        x, y, angle = pose
        _NEW_ROW_STRUCT.pack_into(
            self.bytes, row * ROW_SIZE, x, y, angle, x, y, angle, parent_row, parent_row, serial
        )
        return row

    def compute_world_pose(self, row: int, blend: float = 1.0) -> Pose:
        """Interpolate by `blend` from the previous step's pose to the current one."""
        return poses.compute_world_pose(self.address, row, blend)

    def set_stored_pose(self, row: int, pose: Pose) -> None:
        """Drawing interpolates to `pose` during the step."""
        _write_pose(self.bytes, row, *pose)

    def teleport_row(self, row: int, pose: Pose) -> None:
        """Set the previous pose too, so that nothing is interpolated."""
        _write_both_poses(self.bytes, row, *pose, *pose)

    def set_parent_rows(self, row: int, pose: Pose, frame_row: int, parent_row: int) -> None:
        """Change the links and `pose`, which is in the frame of `frame_row`, atomically."""
        _write_parent_rows(self.bytes, row, *pose, *pose, frame_row, parent_row)

    def store_previous_poses(self) -> None:
        poses.store_previous_poses(self.address, self.count)
