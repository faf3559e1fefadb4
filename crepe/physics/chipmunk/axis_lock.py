"""A constraint on a body's locked axes, so that the solver resists loads along them."""

import pymunk

from crepe.physics.chipmunk.body import ChipmunkBody
from crepe.physics.chipmunk.space import Space
from crepe.physics.chipmunk.wrappers import WrapperCache

_GROOVE_HALF_LENGTH = 1e9  # metres


def update_axis_lock(
    space: Space, wrappers: WrapperCache, body: ChipmunkBody, lock_x: bool, lock_y: bool
) -> None:
    if body.axis_lock and body.axis_lock in space.constraints:
        space.remove(body.axis_lock)
    body.axis_lock = None
    if not (lock_x or lock_y):
        return
    anchor = pymunk.Body(body_type=pymunk.Body.STATIC)
    wrapper = wrappers.wrap_body(body)
    if lock_x and lock_y:
        body.axis_lock = pymunk.PivotJoint(anchor, wrapper, (0, 0), wrapper.center_of_gravity)
    else:
        end = pymunk.Vec2d(_GROOVE_HALF_LENGTH * lock_y, _GROOVE_HALF_LENGTH * lock_x)
        body.axis_lock = pymunk.GrooveJoint(anchor, wrapper, -end, end, wrapper.center_of_gravity)
    body.axis_lock.max_bias = 0.0  # it constrains only the velocity, wherever the body is moved to
    space.add(body.axis_lock)
