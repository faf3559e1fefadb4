"""Cached free AABB, which lets a body far from static shapes skip CCD's search of the static tree.

The input is a body with one shape. Its `free_low` and `free_high` bound a region that overlaps no
static shape, for as long as `free_version` equals the world's `static_version`.
"""

from crepe.native.jit import Record, helper
from crepe.physics.kernels.accessors import (
    get_body,
    get_shape,
    get_shape_body,
    get_space,
    get_step_translation,
    get_tree_roots,
    is_static,
    traverse_tree,
)

_LOOKAHEAD_STEPS = 24
_RETRY_STEPS = _LOOKAHEAD_STEPS // 4
_MARGIN = 0.5 + 0.5j  # metres


@helper
def stays_in_free_aabb(world: Record, body_state: Record, travel: float) -> bool:
    """Return whether the body cannot touch a static shape by moving `travel` metres.

    If it may leave its cached AABB, try to cache a new one, at most every `_RETRY_STEPS` calls.
    """
    body = get_body(body_state.body)
    if not body.first_shape or get_shape(body.first_shape).next_shape:
        return False
    shape = get_shape(body.first_shape)
    padding = travel * (1 + 1j)
    low, high = shape.low - padding, shape.high + padding
    low_slack, high_slack = low - body_state.free_low, body_state.free_high - high
    body_state.free_retry_steps -= 1
    if (
        body_state.free_version == world.static_version
        and min(low_slack.real, low_slack.imag, high_slack.real, high_slack.imag) > 0
    ):
        return True
    if body_state.free_retry_steps > 0:
        return False
    body_state.free_retry_steps = _RETRY_STEPS
    drop = get_space(world).gravity * (0.5 * body_state.gravity_scale * world.dt**2)
    ahead = (get_step_translation(body, world.dt) + drop * _LOOKAHEAD_STEPS) * _LOOKAHEAD_STEPS
    low += complex(min(ahead.real, 0.0), min(ahead.imag, 0.0)) - _MARGIN
    high += complex(max(ahead.real, 0.0), max(ahead.imag, 0.0)) + _MARGIN
    node, _ = get_tree_roots(world)
    while node:
        other, node = traverse_tree(node, (low + high) * 0.5, 0j, (high - low) * 0.5, 0j)
        if other and is_static(get_shape_body(other)):
            return False
    body_state.free_low, body_state.free_high = low, high
    body_state.free_version = world.static_version
    return True
