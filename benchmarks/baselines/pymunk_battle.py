"""The battle in pymunk and pyglet, with sleeping bodies and sprite pools in one batch."""

import math
import random
from typing import Any

import pyglet

from benchmarks import battle_scenario as scenario
from benchmarks.baselines import pymunk_scenes
from benchmarks.baselines.bullet_loops import PymunkLoop
from benchmarks.baselines.pymunk_explosions import cast_blast_rays
from benchmarks.baselines.throw_scan import scan_flight_times
from benchmarks.layouts import DT, WINDOW_SIZE

PIXELS_PER_METRE = WINDOW_SIZE[1] / scenario.VIEW_HEIGHT

type Spark = tuple[float, float, float, float, float]
"""x, y, vx, vy and age."""


class Battle(PymunkLoop):
    def __init__(self) -> None:
        super().__init__([], [])
        self.window, self.image = pymunk_scenes.open_window()
        self.window.view = pyglet.math.Mat4.from_translation(
            pyglet.math.Vec3(WINDOW_SIZE[0] / 2, 0, 0)
        ).scale(pyglet.math.Vec3(PIXELS_PER_METRE, PIXELS_PER_METRE, 1))
        self.space, self.bodies = pymunk_scenes.build_space(scenario.LAYOUT)
        pymunk_scenes.enable_sleeping(self.space)
        self.batch = pyglet.graphics.Batch()
        self.rng = random.Random(0)
        max_spark_count = round(5 * scenario.SPARK_LIFETIME + 1) * scenario.SPARKS_PER_BLAST
        self.crate_sprites = self._create_sprites(len(self.bodies), 0.5, 0.5)
        self.bullet_sprites = self._create_sprites(scenario.BULLET_COUNT, 0.2, 0.1)
        self.spark_sprites = self._create_sprites(max_spark_count, 0.1, 0.1)
        self.sparks: list[Spark] = []

    def update_frame(self, commands: scenario.FrameCommands) -> None:
        self.bullets += commands.shots
        if commands.throw:
            scan_flight_times(self.space, *commands.throw)
        if centre := commands.blast_position:
            exposures = cast_blast_rays(
                self.space, centre, scenario.BLAST_RADIUS, scenario.BLAST_IMPULSE, 720
            )
            for body, angle in exposures.items():
                self.health[body] = self.health.get(body, 1e9) - scenario.BLAST_DAMAGE * angle
            for _ in range(scenario.SPARKS_PER_BLAST):
                speed = self.rng.uniform(*scenario.SPARK_SPEED_RANGE)
                angle = self.rng.uniform(0, math.tau)
                self.sparks.append((*centre, speed * math.cos(angle), speed * math.sin(angle), 0.0))
        self.step()
        self.sparks = [
            (x + vx * DT, y + vy * DT, vx, vy, age + DT)
            for x, y, vx, vy, age in self.sparks
            if age < scenario.SPARK_LIFETIME - DT
        ]
        self._sync_sprites()

    def draw_frame(self) -> None:
        self.window.clear()
        self.batch.draw()
        pyglet.gl.glFinish()

    def _create_sprites(self, count: int, width: float, height: float) -> list[Any]:
        """Return a pool of off-screen sprites of `width` x `height` metres."""
        sprites = [pyglet.sprite.Sprite(self.image, -999, batch=self.batch) for _ in range(count)]
        for sprite in sprites:
            sprite.update(scale_x=width / 16, scale_y=height / 16)
        return sprites

    def _sync_sprites(self) -> None:
        for sprite, body in zip(self.crate_sprites, self.bodies, strict=True):
            if not body.is_sleeping:
                x, y = body.position
                sprite.position = x, y, 0
                sprite.rotation = -math.degrees(body.angle)
        for sprite, (x, y, vx, vy) in zip(self.bullet_sprites, self.bullets, strict=False):
            sprite.position = x, y, 0
            sprite.rotation = -math.degrees(math.atan2(vy, vx))
        for sprite, (x, y, _, _, age) in zip(self.spark_sprites, self.sparks, strict=False):
            sprite.position = x, y, 0
            sprite.opacity = int(255 - 255 * age / scenario.SPARK_LIFETIME)


def run_battle() -> list[list[float]]:
    battle = Battle()
    return scenario.run_scenario(
        lambda: len(battle.bullets), battle.update_frame, battle.draw_frame
    )
