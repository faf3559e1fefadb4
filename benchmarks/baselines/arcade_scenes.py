"""Baselines in Arcade, with its PymunkPhysicsEngine, whose unit of length is the pixel.

This module runs in Arcade's virtual environment; see `harness.create_arcade_trial`.
"""

import math
import os
import random
import time
from typing import Any

if os.name == "posix" and "DISPLAY" not in os.environ:
    os.environ["ARCADE_HEADLESS"] = "1"

import arcade
import arcade.particles

from benchmarks import layouts
from benchmarks.harness import get_resident_bytes
from benchmarks.layouts import DENSITY, DT, FRICTION, GRAVITY, WINDOW_SIZE, Layout
from benchmarks.layouts import PIXELS_PER_METRE as SCALE


def _build_engine(layout: Layout, texture: Any) -> tuple[Any, Any]:
    engine = arcade.PymunkPhysicsEngine(gravity=(0, GRAVITY[1] * SCALE))
    friction = math.sqrt(FRICTION)
    for x, y, width, height in layout.walls:
        wall = arcade.SpriteSolidColor(
            width * SCALE, height * SCALE, x * SCALE + WINDOW_SIZE[0] / 2, y * SCALE
        )
        engine.add_sprite(wall, friction=friction, body_type=arcade.PymunkPhysicsEngine.STATIC)
    sprites = arcade.SpriteList()
    for x, y in layout.positions:
        sprite = arcade.Sprite(
            texture, layout.body_size * SCALE / 16, x * SCALE + WINDOW_SIZE[0] / 2, y * SCALE
        )
        sprites.append(sprite)
        engine.add_sprite(sprite, mass=DENSITY * layout.body_size**2, friction=friction)
    return engine, sprites


def time_frame(use_gl: bool) -> float:
    window = arcade.Window(*WINDOW_SIZE, visible=False)
    layout = layouts.create_falling_boxes()
    engine, sprites = _build_engine(layout, arcade.Texture(layouts.create_crate_image()))
    sprites.draw()
    start = time.perf_counter()
    for _ in range(layout.timed_steps):
        engine.step(DT)
        if use_gl:
            window.clear()
            sprites.draw()
            window.ctx.finish()
    return (time.perf_counter() - start) / layout.timed_steps


def time_spawn() -> float:
    arcade.Window(*WINDOW_SIZE, visible=False)
    layout = layouts.create_separated_boxes(10_000)
    texture = arcade.Texture(layouts.create_crate_image())
    start = time.perf_counter()
    _build_engine(layout, texture)
    return time.perf_counter() - start


def time_particles() -> float:
    arcade.Window(*WINDOW_SIZE, visible=False)
    texture = arcade.Texture(layouts.create_crate_image())
    rng = random.Random(0)
    emitter = arcade.particles.Emitter(
        (0, 0),
        arcade.particles.EmitBurst(50_000),
        lambda _: arcade.particles.FadeParticle(texture, (rng.random(), rng.random()), 10),
    )
    emitter.update()
    start = time.perf_counter()
    for _ in range(20):
        emitter.update()
    return (time.perf_counter() - start) / 20


def time_animation() -> float:
    arcade.Window(*WINDOW_SIZE, visible=False)
    textures = [
        arcade.Texture(layouts.create_crate_image().rotate(20 * index)) for index in range(4)
    ]
    clip = arcade.TextureAnimation([arcade.TextureKeyframe(texture, 100) for texture in textures])
    sprites = arcade.SpriteList()
    for x, y in layouts.create_separated_boxes(5000).positions:
        sprites.append(arcade.TextureAnimationSprite(x * SCALE, y * SCALE, animation=clip))
    sprites.draw()
    start = time.perf_counter()
    for _ in range(120):
        sprites.update_animation(DT)
    return (time.perf_counter() - start) / 120


def measure_map_load(path: str, measure_memory: bool) -> float:
    """Return the megabytes that loading takes if `measure_memory`, and otherwise the seconds."""
    arcade.Window(*WINDOW_SIZE, visible=False)
    initial_bytes = get_resident_bytes()
    start = time.perf_counter()
    tile_map = arcade.load_tilemap(path)
    engine = arcade.PymunkPhysicsEngine()
    engine.add_sprite_list(
        tile_map.sprite_lists["rock"], body_type=arcade.PymunkPhysicsEngine.STATIC
    )
    if measure_memory:
        return (get_resident_bytes() - initial_bytes) / 1e6
    return time.perf_counter() - start
