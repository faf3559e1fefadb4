"""The sizes of Chipmunk's constraint structs."""

import functools

import numpy as np
import pymunk
from numpy.typing import NDArray

from crepe.physics.chipmunk.bindings import get_struct_address, view_struct
from crepe.physics.kernels.chipmunk_layout import CP_CONSTRAINT

STRUCT_SIZES = {
    "DampedRotarySpring": 168,
    "DampedSpring": 248,
    "GearJoint": 152,
    "GrooveJoint": 288,
    "PinJoint": 216,
    "PivotJoint": 232,
    "RatchetJoint": 152,
    "RotaryLimitJoint": 144,
    "SimpleMotor": 128,
    "SlideJoint": 224,
}
"""In bytes, by the name in Chipmunk's API without the prefix `cp`."""


@functools.cache
def get_sizes_by_class() -> NDArray[np.int64]:
    """Return a row for each type: the address of its cpConstraintClass, and its size."""
    bodies = pymunk.Body(1, 1), pymunk.Body(1, 1)
    anchors = (0, 0), (1, 0)
    constraints = (
        pymunk.DampedRotarySpring(*bodies, 0, 1, 1),
        pymunk.DampedSpring(*bodies, *anchors, 1, 1, 1),
        pymunk.GearJoint(*bodies, 0, 1),
        pymunk.GrooveJoint(*bodies, *anchors, (0, 0)),
        pymunk.PinJoint(*bodies, *anchors),
        pymunk.PivotJoint(*bodies, *anchors),
        pymunk.RatchetJoint(*bodies, 0, 1),
        pymunk.RotaryLimitJoint(*bodies, 0, 1),
        pymunk.SimpleMotor(*bodies, 0),
        pymunk.SlideJoint(*bodies, *anchors, 0, 1),
    )
    structs = [view_struct(get_struct_address(item), CP_CONSTRAINT) for item in constraints]
    sizes = [STRUCT_SIZES[type(item).__name__] for item in constraints]
    return np.column_stack([[struct["constraint_class"] for struct in structs], sizes])
