"""Target motion prediction: the position, velocity and elevation that a throw is aimed at."""

import math

from crepe import (
    BodyType,
    CharacterController,
    GameObject,
    Rigidbody,
    Scene,
    Vec2,
    VecLike,
    check,
)
from crepe_adapters.aiming.kernels.layout import TargetMotion
from crepe_adapters.common.bodies import find_ancestor_body, get_object_elevation

type Target = VecLike | GameObject

_GROUND_SEARCH_DISTANCE = 100.0  # metres
_MAX_SEPARATING_SPEED = 0.3  # m/s. A body that leaves the ground faster is bouncing.


def _is_grounded(body: Rigidbody, down: Vec2) -> bool:
    if character := body.owner.get(CharacterController):
        return character.grounded
    centre = body.centre
    ground = body.scene.raycast(centre, centre + down * _GROUND_SEARCH_DISTANCE, ignore=body.owner)
    if ground is None or ground.object not in body.touching:
        return False
    relative_velocity = body.velocity
    if ground_body := find_ancestor_body(ground.object):
        relative_velocity -= ground_body.velocity_at(ground.point)
    return abs(relative_velocity.dot(ground.normal)) < _MAX_SEPARATING_SPEED


def _get_lead_velocity(body: Rigidbody) -> Vec2:
    """Return the velocity to extrapolate. In the air, the component along gravity is transient."""
    down = body.scene.gravity.normalized()
    velocity = body.velocity
    if body.gravity_scale == 0 or down.dot(velocity) == 0 or _is_grounded(body, down):
        return velocity
    return velocity - down * down.dot(velocity)


def find_floor_elevation(scene: Scene, point: Vec2, layer: str) -> float:
    """Return the top of the stack of low cover that stands on the ground at `point`, or 0."""
    floor = 0.0
    while hit := scene.nearest(point, 0.0, meets=layer, elevation=floor):
        _, top = hit.collider.elevation or (0.0, math.inf)
        if top == math.inf:
            return 0.0
        body = hit.collider.body
        floor = top + ((body.elevation or 0.0) if body else 0.0)
    return floor


def get_target_motion(
    scene: Scene, target: Target, target_velocity: VecLike | None, default_elevation: float | None
) -> TargetMotion:
    """`target_velocity` overrides an object's. `default_elevation` is None in the plane."""
    velocity = 0j
    if target_velocity is not None:
        velocity = complex(*check.pair("target_velocity", target_velocity))
    elevation = default_elevation or 0.0
    if not isinstance(target, GameObject):
        return TargetMotion(complex(*check.pair("target", target)), velocity, 0j, 0.0, elevation)
    body = find_ancestor_body(scene.check_object("target", target))
    position = complex(*target.position)
    if default_elevation is not None:
        elevation = get_object_elevation(target, default_elevation)
    if body is None or target_velocity is not None:
        return TargetMotion(position, velocity, 0j, 0.0, elevation)
    if body.type is BodyType.DYNAMIC:
        return TargetMotion(position, complex(*_get_lead_velocity(body)), 0j, 0.0, elevation)
    pivot = complex(*body.centre)
    return TargetMotion(pivot, complex(*body.velocity), position - pivot, body.spin, elevation)
