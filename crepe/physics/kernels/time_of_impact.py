"""Time of impact (TOI) by conservative advancement.

The inputs are two convex proxies in their bodies' frames, and the bodies' motion in the coming
step. Times are fractions of the step. Each advance is at most the time that any vertex needs to
reach the current separating plane, so the result is never later than the true time of impact.
"""

import math

from crepe.native.jit import Record, helper
from crepe.native.vector_math import dot, length, rotation
from crepe.physics.kernels.accessors import ConvexProxy, get_step_rotation, get_step_translation
from crepe.physics.kernels.convex_distance import compute_separation, get_extent, get_vertex

NO_IMPACT = 2.0
"""A time after the end of the step, which is 1."""
_MAX_ITERATIONS = 48


@helper
def _get_time_to_travel(distance: float, speed: float, acceleration: float) -> float:
    """Return the time to travel `distance` at constant `acceleration`, or infinity."""
    distance = max(distance, 0.0)
    root = math.sqrt(speed * speed + 2.0 * acceleration * distance)
    if speed > 0.0:
        return 2.0 * distance / (speed + root)
    return (root - speed) / acceleration if acceleration > 0.0 else math.inf


@helper
def compute_time_of_impact(
    body: Record,
    proxy: ConvexProxy,
    obstacle_body: Record,
    obstacle_proxy: ConvexProxy,
    dt: float,
    target_separation: float,
    tolerance: float,
) -> tuple[float, complex, float]:
    """Return when the separation falls to `target_separation`, or `NO_IMPACT`.

    Also return the obstacle's normal at that time, in the world frame, and the initial separation.
    The target is lowered, if necessary, to `tolerance` below the initial separation.
    """
    translation = get_step_translation(body, dt) - get_step_translation(obstacle_body, dt)
    obstacle_angle = get_step_rotation(obstacle_body, dt)
    relative_angle = get_step_rotation(body, dt) - obstacle_angle
    initial_offset = body.centre - obstacle_body.centre
    # In the frame of a rotating obstacle, this bounds the Coriolis and centrifugal acceleration.
    frame_acceleration = abs(obstacle_angle) * (
        2.0 * length(translation)
        + abs(obstacle_angle) * (length(initial_offset) + length(translation))
    )
    time = 0.0
    initial_separation = 0.0
    normal = 0j
    for iteration in range(_MAX_ITERATIONS):
        # `centre`, `orientation` and `axis` are in the obstacle's frame at `time`.
        to_obstacle_frame = (obstacle_body.rotation * rotation(obstacle_angle * time)).conjugate()
        offset = initial_offset + translation * time
        centre = offset * to_obstacle_frame + obstacle_body.local_centre
        orientation = (
            body.rotation * obstacle_body.rotation.conjugate() * rotation(relative_angle * time)
        )
        origin = centre - orientation * body.local_centre
        separation, axis, _ = compute_separation(proxy, origin, orientation, obstacle_proxy)
        normal = axis * to_obstacle_frame.conjugate()
        if iteration == 0:
            initial_separation = separation
            target_separation = min(target_separation, separation - tolerance)
        approach_speed = -dot(normal, translation - 1j * obstacle_angle * offset)
        centre_distance = (
            dot(axis, centre) - get_extent(obstacle_proxy, axis) - proxy.radius - target_separation
        )
        safe_time = math.inf
        max_extent = 0.0
        is_approaching = False
        for index in range(proxy.vertex_count):
            arm = orientation * (get_vertex(proxy, index) - body.local_centre)
            arm_length = length(arm)
            max_extent = max(max_extent, arm_length)
            vertex_speed = approach_speed - relative_angle * dot(axis, 1j * arm)
            vertex_time = _get_time_to_travel(
                centre_distance + dot(axis, arm),
                vertex_speed,
                frame_acceleration + relative_angle * relative_angle * arm_length,
            )
            if vertex_time < safe_time:
                safe_time, is_approaching = vertex_time, vertex_speed > 0.0
        if centre_distance > max_extent:  # the bounding circle may give a longer advance
            circle_time = _get_time_to_travel(
                centre_distance - max_extent, approach_speed, frame_acceleration
            )
            safe_time = max(safe_time, circle_time)
        if time + safe_time >= 1.0:
            return NO_IMPACT, normal, initial_separation
        if is_approaching and separation - target_separation <= 0.25 * tolerance:
            break
        time += safe_time
    return time, normal, initial_separation
