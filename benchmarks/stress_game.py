"""A game that spawns, shoots and switches scenes indefinitely. Integration tests run it too."""

from collections.abc import Callable

import numpy as np

import crepe
import crepe_adapters as adapters
from benchmarks import internals
from crepe import BoxCollider, Fill, Rigidbody, Scene
from crepe.materials import WOOD

LEVEL_SECONDS = 10
SMOKE = crepe.Particles()


class Crate(crepe.Script):
    def start(self) -> None:
        self.after(3, self.owner.destroy)
        self.after(86_400, self.owner.destroy)  # still pending when the crate is destroyed
        self.on(adapters.Blast, lambda blast: SMOKE.burst(self.scene, blast.position, 5))

    def on_collision_enter(self, collision: crepe.CollisionEnter) -> None:
        self.owner[Fill].color = "peru"


def build_level(scene: Scene) -> None:
    """Build a level, which is replaced by a new one after `LEVEL_SECONDS`."""
    rng = scene.random
    noise = np.frombuffer(rng.randbytes(3 * 256**2), np.uint8).reshape(256, 256, 3)
    scene.spawn(crepe.Camera(20), crepe.Sprite(noise, 40, order=-1))
    scene.spawn(adapters.Terrain.from_heights([0, 1, 0, 2, 0], 6), at=(-12, -3))
    scene.spawn(adapters.Water(6, 2), at=(0, -2))
    label = scene.spawn(crepe.Text(screen="top"))[crepe.Text]
    ragdoll = adapters.ragdoll(scene, (5, 1))
    scene.spawn(adapters.Rope((5, 6), ragdoll))

    def spawn_shooter() -> None:
        origin = rng.uniform(-8, 8), 5
        shooter = scene.spawn(
            Rigidbody(),
            BoxCollider(1, 1, material=WOOD),
            adapters.Breakable(4, 1),
            Crate(),
            Fill((rng.randrange(256), 99, 0)),
            at=origin,
            name=f"{origin}",
        )
        target = rng.uniform(-8, 8), 0.5
        adapters.fire(scene, origin, target, by=shooter)
        velocities = [(rng.uniform(-50, 50), -50)] * 20
        adapters.launch_bullets(scene, [origin] * 20, velocities, by=shooter)
        adapters.shoot_arrow(scene, origin, (rng.uniform(-30, 30), -30), by=shooter)
        throw = adapters.aim(scene, origin, target, 1, by=shooter)
        throw.launch(adapters.Grenade(1, 2, shrapnel=5))
        crepe.tween(label, 0.2, color="gold")
        label.text = f"{scene.time:.1f} s"

    scene.every(0.5, spawn_shooter)
    scene.after(LEVEL_SECONDS, lambda: scene.switch(build_level))


def _count_gl_objects() -> int:
    from pyglet import gl

    queries = gl.glIsTexture, gl.glIsBuffer, gl.glIsVertexArray, gl.glIsProgram, gl.glIsFramebuffer
    return sum(bool(exists(handle)) for exists in queries for handle in range(1, 500))


def run_levels(level_count: int, measure_memory: Callable[[], int]) -> list[list[int]]:
    """Return [`measure_memory()`, OpenGL object count] at each level switch.

    One frame is drawn per second of game time.
    """
    scene = Scene()
    samples = []
    build_level(scene)
    with internals.open_renderer(scene, (160, 90)) as renderer:
        for _ in range(level_count):
            for _ in range(LEVEL_SECONDS):
                for _ in range(10):
                    scene.advance(0.1)
                renderer.draw()
            samples.append([measure_memory(), _count_gl_objects()])
    return samples
