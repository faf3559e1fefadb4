"""Queries the surroundings of a character's box."""

from typing import NamedTuple

from crepe.physics.colliders import Collider
from crepe.physics.fixture import get_fixture
from crepe.physics.query_types import Hit
from crepe.physics.world import World, get_world
from crepe.vec import Vec2, from_complex
lazy from crepe.physics.kernels import character


class Support(NamedTuple):
    """The result of `find_support`. Sides are bit masks: 1 is the left, and 2 the right."""

    ground: Hit | None
    """Its distance is the vertical gap under the box, negative for a penetration."""
    velocity: Vec2
    """Of the ground at the hit, including its surface velocity."""
    steep_sides: int
    """The sides on which a slope that is not walkable is adjacent."""
    obstacle_sides: int
    """The sides on which such a slope or a wall is in contact, and is not dynamic."""
    is_deflected: bool
    """Whether the box slides along a surface that faces upward."""


NO_SUPPORT = Support(None, Vec2(0.0, 0.0), 0, 0, False)


def get_side_mask(direction: float) -> int:
    """Return the bit of the side that `direction`, along X, points to. For 0, return 0."""
    return (direction < 0) + 2 * (direction > 0)


def _get_box_world(box: Collider) -> World:
    return get_world(get_fixture(box).node.context)


def _get_shape_row(box: Collider) -> int:
    """Apply the pending changes, and return the row of the box's shape, or 0 if it is inactive."""
    fixture = get_fixture(box)
    if fixture.is_active:
        get_world(fixture.node.context).flush_changes()
    return fixture.shape_rows[0] if fixture.shape_rows else 0


def find_support(
    box: Collider, half_size: Vec2, snap_distance: float, min_normal_y: float, direction: float
) -> Support:
    """Find walkable ground within `snap_distance` below, or two contacts that wedge the box."""
    if not (shape_row := _get_shape_row(box)):
        return NO_SUPPORT
    world = _get_box_world(box)
    ground = None
    ground_row, separation, point, normal, velocity, steep, obstacles, is_deflected = (
        character.find_support(
            world.address, shape_row, complex(*half_size), snap_distance, min_normal_y, direction
        )
    )
    if ground_row:
        fixture = world.shapes.fixtures[ground_row]
        ground = Hit(
            fixture.owner, from_complex(point), from_complex(normal), separation, fixture.component
        )
    return Support(ground, from_complex(velocity), steep, obstacles, is_deflected)


def find_step_offset(
    box: Collider,
    half_size: Vec2,
    direction: float,
    max_distance: float,
    step_height: float,
    min_normal_y: float,
    is_blocked: bool,
) -> Vec2 | None:
    """Return the translation onto a step within `max_distance` along `direction`, 1 or -1."""
    if not (shape_row := _get_shape_row(box)):
        return None
    address = _get_box_world(box).address
    size = complex(*half_size)
    offset = character.find_step_offset(
        address, shape_row, size, direction, max_distance, step_height, min_normal_y, is_blocked
    )
    return from_complex(offset) if offset else None


def release_platforms(box: Collider, depth: float) -> bool:
    """End the box's one-way contacts. Return False if a solid prevents a descent by `depth`."""
    shape_row = _get_shape_row(box)
    return shape_row != 0 and character.release_platforms(
        _get_box_world(box).address, shape_row, depth
    )
