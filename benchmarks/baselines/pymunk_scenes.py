"""Layouts in pymunk with its default solver, drawn with pyglet sprites."""

import math
import os
import time
from typing import Any, NamedTuple

import pyglet
import pymunk

from benchmarks import layouts
from benchmarks.layouts import (
    DENSITY,
    DT,
    FRICTION,
    GRAVITY,
    PIXELS_PER_METRE,
    WINDOW_SIZE,
    Layout,
    Wall,
)


class PymunkLayout(NamedTuple):
    space: pymunk.Space
    dynamic_bodies: list[pymunk.Body]


def build_space(layout: Layout) -> PymunkLayout:
    space = pymunk.Space()
    space.gravity = GRAVITY
    space.collision_slop = 0.005  # the default of 0.1 is meant for pixels
    wall_type = pymunk.Body.KINEMATIC if layout.wall_angular_velocity else pymunk.Body.STATIC
    wall_body = pymunk.Body(body_type=wall_type)
    wall_body.angular_velocity = layout.wall_angular_velocity
    space.add(wall_body)
    shape: pymunk.Shape
    for x, y, width, height in layout.walls:
        bounds = pymunk.BB(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        shape = pymunk.Poly.create_box_bb(wall_body, bounds)
        shape.friction = math.sqrt(FRICTION)
        space.add(shape)
    bodies = []
    for position in layout.positions:
        body = pymunk.Body()
        body.position = position
        if layout.use_circles:
            shape = pymunk.Circle(body, layout.body_size / 2)
        else:
            shape = pymunk.Poly.create_box(body, (layout.body_size, layout.body_size))
        shape.density = DENSITY
        shape.friction = math.sqrt(FRICTION)
        space.add(body, shape)
        bodies.append(body)
    return PymunkLayout(space, bodies)


def build_static_space(walls: list[Wall]) -> pymunk.Space:
    space = build_space(Layout(walls, 0, [])).space
    for shape in space.shapes:
        shape.elasticity = 1.0  # pymunk multiplies the pair's values, so the ball's value applies
    return space


def enable_sleeping(space: pymunk.Space) -> None:
    space.sleep_time_threshold = 0.5
    space.idle_speed_threshold = 0.05


def open_window() -> tuple[Any, Any]:
    """Return a hidden window and the crate image."""
    pyglet.options.headless = os.name == "posix" and "DISPLAY" not in os.environ
    pyglet.options.debug_gl = False
    window: Any = pyglet.window.Window(*WINDOW_SIZE, visible=False)
    image = pyglet.image.ImageData(16, 16, "RGBA", layouts.create_crate_image().tobytes())
    image.anchor_x = image.anchor_y = 8
    return window, image


def time_frame(use_gl: bool) -> float:
    window, image = open_window()
    layout = layouts.create_falling_boxes()
    space, bodies = build_space(layout)
    batch = pyglet.graphics.Batch()
    sprites = [pyglet.sprite.Sprite(image, batch=batch) for _ in bodies]
    for sprite in sprites:
        sprite.scale = layout.body_size * PIXELS_PER_METRE / 16
    batch.draw()
    start = time.perf_counter()
    for _ in range(layout.timed_steps):
        space.step(DT)
        for sprite, body in zip(sprites, bodies, strict=True):
            x, y = body.position
            sprite.position = x * PIXELS_PER_METRE + WINDOW_SIZE[0] / 2, y * PIXELS_PER_METRE, 0
            sprite.rotation = -math.degrees(body.angle)
        if use_gl:
            window.clear()
            batch.draw()
            pyglet.gl.glFinish()
    return (time.perf_counter() - start) / layout.timed_steps
