"""Reynolds steering behaviours: seek, flee, arrive and path following.

The inputs are the physics world and a table of AGENT. Each agent gets a desired velocity, and its
body's velocity moves towards that by at most `acceleration * dt`. If a CharacterController drives
the agent, the body is not changed here.

Row 0 and free rows are all zero. The array at `path_address` must stay alive while the behaviour
is FOLLOW_PATH. An agent reports at most one arrival until its behaviour is written again.
"""

import math

from crepe.core.kernels.layout import TRANSFORM
from crepe.core.kernels.poses import interpolate_pose
from crepe.gameplay.kernels.layout import (
    AGENT,
    BODY_DRIVE,
    FLEE,
    FOLLOW_PATH,
    IDLE,
    SEEK,
    SIDE_VIEW_DRIVE,
    WAYPOINT,
)
from crepe.native.jit import Record, helper, kernel, row
from crepe.native.vector_math import length, unit
from crepe.physics.kernels.accessors import get_body, get_transform_body_state, wake_body
from crepe.physics.kernels.layout import WORLD

_ARRIVAL_DISTANCE = 0.02  # metres
_STOP_DISTANCE = 1e-4  # metres: the desired velocity is zero this close to the target


@helper
def _get_target_offset(agent: Record, position: complex) -> complex:
    """Return the vector from `position` to the target, along the axes that the agent controls."""
    offset = complex(agent.target - position)
    is_horizontal = (
        agent.is_horizontal if agent.drive == BODY_DRIVE else agent.drive == SIDE_VIEW_DRIVE
    )
    return complex(offset.real) if is_horizontal else offset


@helper
def _evaluate_behavior(world: Record, agent: Record, position: complex) -> complex:
    """Update the agent's target, waypoint and arrival flags, and return its desired velocity."""
    if agent.target_row:
        if row(TRANSFORM, world.transforms, agent.target_row).serial != agent.target_serial:
            return 0j  # the target has been destroyed
        target_position, _ = interpolate_pose(world.transforms, agent.target_row, 1.0)
        agent.target = target_position
    stops_at_target = agent.behavior != SEEK
    if agent.behavior == FOLLOW_PATH:
        agent.target = row(WAYPOINT, agent.path_address, agent.waypoint_index).position
        stops_at_target = not agent.is_looping and agent.waypoint_index == agent.waypoint_count - 1
        if not stops_at_target and length(_get_target_offset(agent, position)) < agent.radius:
            agent.waypoint_index = (agent.waypoint_index + 1) % agent.waypoint_count
    offset = _get_target_offset(agent, position)
    distance = length(offset)
    if agent.behavior == FLEE:
        direction = -(unit(offset) if distance else -1)
        return complex(direction * agent.max_speed * (distance < agent.radius))
    if not stops_at_target:
        return complex(unit(offset) * agent.max_speed)
    agent.is_arrival_pending = distance < _ARRIVAL_DISTANCE and not agent.has_arrived
    agent.has_arrived |= agent.is_arrival_pending
    # The highest speed from which discrete steps of deceleration stop the body within `distance`.
    # The factor of 1.8, in place of 2, leaves a margin of 10%.
    max_change = agent.acceleration * world.dt
    braking_speed = (
        math.sqrt(max_change**2 / 4 + 1.8 * agent.acceleration * distance) - max_change / 2
    )
    speed = min(agent.max_speed, braking_speed, distance / world.dt)
    return complex(unit(offset) * speed * (distance > _STOP_DISTANCE))


@kernel("i8(i8, i8, i8)")
def steer_agents(world_address: int, agents_address: int, row_count: int) -> int:
    """Steer every agent for one step. Return the number that have `is_arrival_pending` set."""
    world = row(WORLD, world_address, 0)
    arrival_count = 0
    for index in range(1, row_count):
        agent = row(AGENT, agents_address, index)
        agent.is_arrival_pending = False
        body_address = (
            get_transform_body_state(world, agent.transform_row).body if agent.transform_row else 0
        )
        if not body_address:
            agent.drive = BODY_DRIVE
            continue
        body = get_body(body_address)
        agent.desired_velocity = (
            0j if agent.behavior == IDLE else _evaluate_behavior(world, agent, body.origin)
        )
        change = agent.desired_velocity - body.velocity
        change = complex(change.real) if agent.is_horizontal else change
        if change != 0j and agent.drive == BODY_DRIVE:
            if body.sleeping:
                wake_body(world, body_address)
            body.velocity += change * min(agent.acceleration * world.dt / length(change), 1.0)
            body.idle_time = 0.0
        agent.drive = BODY_DRIVE
        arrival_count += agent.is_arrival_pending
    return arrival_count
