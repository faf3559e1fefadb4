"""Describes a joint to the kernels, in its row of JOINT."""

from crepe.physics.chipmunk.constraints import (
    GEAR_JOINT,
    PIN_JOINT,
    PIVOT_JOINT,
    ROTARY_LIMIT,
    SLIDE_JOINT,
    ConstraintDefinition,
    ConstraintType,
)
from crepe.physics.joints.state import JointState
from crepe.physics.kernels.layout import ANGLE_LIMIT, DISTANCE_LIMIT, JOINT, PIVOT, ROD, ROPE, WELD
from crepe.table import Table, create_field_writer

_MAX_CONSTRAINTS = 5
_PROJECTION_TYPES: dict[tuple[ConstraintType, ...], int] = {
    (): 0,
    (PIVOT_JOINT,): PIVOT,
    (PIN_JOINT,): ROD,
    (SLIDE_JOINT,): ROPE,
    (GEAR_JOINT, PIVOT_JOINT): WELD,
}
"""The sequences of projected constraints whose position error the kernels can correct."""
_write_joint_fields = create_field_writer(
    JOINT,
    "constraints",
    "break_force",
    "break_torque",
    "constraint_count",
    "angular_mask",
    "is_driven",
    "limit_type",
    "projection_type",
    "lower_limit",
    "upper_limit",
    "anchor_a",
    "anchor_b",
    "impulse_offsets",
    "impulse_counts",
)


def write_joint_row(table: Table, joint: JointState, is_driven: bool) -> None:
    definitions = [constraint.definition for constraint in joint.constraints]
    types = [definition.type for definition in definitions]
    projected_types = tuple([item.type for item in definitions if item.is_projected])
    if projected_types not in _PROJECTION_TYPES:
        names = [item.name for item in projected_types]
        raise NotImplementedError(f"no kernel projects {names}; use a plain ConstraintDefinition")
    limit_type, *limit_parameters = _get_limit(definitions)
    padding = [0] * (_MAX_CONSTRAINTS - len(types))
    _write_joint_fields(
        table.bytes,
        joint.row,
        *[constraint.address for constraint in joint.constraints] + padding,
        joint.component.break_force,
        joint.component.break_torque,
        len(types),
        sum([item.is_angular << index for index, item in enumerate(types)]),
        is_driven,
        limit_type,
        _PROJECTION_TYPES[projected_types],
        *limit_parameters,
        *[item.impulse_offset for item in types] + padding,
        *[item.impulse_count for item in types] + padding,
    )


def _get_limit(definitions: list[ConstraintDefinition]) -> tuple[float, ...]:
    """Return the limit's type, its two bounds, and the coordinates of a distance's anchors."""
    no_anchors = 0.0, 0.0, 0.0, 0.0
    for definition in definitions:
        if definition.type is ROTARY_LIMIT:
            return ANGLE_LIMIT, *definition.parameters, *no_anchors
        if definition.type is SLIDE_JOINT:
            anchor_a, anchor_b, min_length, max_length = definition.parameters
            if min_length:  # a rope is projected, or else is meant to stretch
                return DISTANCE_LIMIT, min_length, max_length, *anchor_a, *anchor_b
    return 0, 0.0, 0.0, *no_anchors
