"""Transform hierarchy evaluation, with linear interpolation between fixed steps.

The input is the address of the TRANSFORM table. Row 0 stands for the world and is all zero. The
`frame_row` and `parent` links form forests, so every chain of them ends at row 0.
"""

from crepe.core.kernels.layout import TRANSFORM
from crepe.native.jit import helper, kernel, row
from crepe.native.vector_math import rotation


@kernel("void(i8, i8)")
def store_previous_poses(transforms: int, row_count: int) -> None:
    for index in range(row_count):
        transform = row(TRANSFORM, transforms, index)
        transform.last_position = transform.position
        transform.last_angle = transform.angle


@helper
def interpolate_pose(transforms: int, index: int, blend: float) -> tuple[complex, float]:
    """Return the world position and angle of row `index`, at fraction `blend` of the last step."""
    position, angle = 0j, 0.0
    lag = 1.0 - blend
    while index:
        transform = row(TRANSFORM, transforms, index)
        local_angle = transform.angle - (transform.angle - transform.last_angle) * lag
        if position != 0j:
            position *= rotation(local_angle)
        position += transform.position - (transform.position - transform.last_position) * lag
        angle += local_angle
        index = transform.frame_row
    return position, angle


@kernel("UniTuple(f8, 3)(i8, i8, f8)")
def compute_world_pose(transforms: int, index: int, blend: float) -> tuple[float, float, float]:
    position, angle = interpolate_pose(transforms, index, blend)
    return position.real, position.imag, angle


@helper
def is_in_subtree(transforms: int, index: int, root_serial: int) -> bool:
    """Return whether row `index` is the object with `root_serial`, or a descendant of it."""
    while index:
        transform = row(TRANSFORM, transforms, index)
        if transform.serial == root_serial:
            return True
        index = transform.parent
    return False
