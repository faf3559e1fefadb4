"""Layouts in Box2D 3, through pyb2d3."""

from typing import Any

import pyb2d3 as b2

from benchmarks.layouts import DENSITY, FRICTION, GRAVITY, Layout

SUBSTEP_COUNT = 4  # Box2D's default


def build_world(layout: Layout) -> Any:
    world = b2.World(gravity=GRAVITY)
    shape_definition = b2.shape_def(
        density=DENSITY, material=b2.surface_material(friction=FRICTION)
    )
    if layout.wall_angular_velocity:
        wall_body = world.create_kinematic_body(
            position=(0, 0), angular_velocity=layout.wall_angular_velocity
        )
    else:
        wall_body = world.create_static_body(position=(0, 0))
    for x, y, width, height in layout.walls:
        wall_body.create_shape(shape_definition, b2.box(hx=width / 2, hy=height / 2, center=(x, y)))
    half_size = layout.body_size / 2
    shape = (
        b2.circle(radius=half_size) if layout.use_circles else b2.box(hx=half_size, hy=half_size)
    )
    for position in layout.positions:
        body = world.create_dynamic_body(position=position, enable_sleep=False)
        body.create_shape(shape_definition, shape)
    return world
