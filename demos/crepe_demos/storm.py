"""50,000 bullets among tumbling obstacles."""

import time

import numpy as np

import crepe
from crepe import BoxCollider, CapsuleCollider, Fill, Rigidbody, Scene, Vec2
from crepe.materials import STEEL, WOOD
from crepe_adapters import Ammo, Bullets, Traces, launch_bullets
from crepe_demos.common import Report, spawn_hud

SECONDS = 5
HALF_SIZE = Vec2(64, 32)
AMMO = Ammo(
    name="spark",
    speed=24,
    mass=0.004,
    penetration=3,
    ricochet_angle=1.2,
    drag=0.004,
    gravity_scale=0,
    lifetime=6,
)


class Storm(crepe.Script):
    def start(self) -> None:
        self.target_count = 50_000
        self.bullets = self.scene.system(Bullets)
        self.rng = np.random.default_rng(self.scene.random.getrandbits(64))
        self.bodies = self.scene.components(Rigidbody)
        self.frame_time = 1 / 60
        self.last_frame_start = time.perf_counter()
        self.status = spawn_hud(
            self.scene, "Hold the mouse: bend the storm    ↑ ↓: more or fewer bullets"
        )

    def fixed_update(self, dt: float) -> None:
        inputs = self.scene.input
        bullets = self.bullets
        change = 10_000 * (inputs.pressed("up") - inputs.pressed("down"))
        self.target_count = min(max(self.target_count + change, 0), 200_000)
        bullets.remove((np.abs(bullets.positions) > HALF_SIZE + (6, 6)).any(axis=1))
        if inputs.mouse_held():
            offsets = (np.array(inputs.mouse) - bullets.positions).T
            attraction = 400 * dt / (60 + (offsets**2).sum(axis=0))
            bullets.velocities = bullets.velocities + (offsets * attraction).T
        for body in self.bodies[self.scene.steps % 30 :: 30]:
            position = body.owner.position
            if position.x > HALF_SIZE.x + 4 or abs(position.y) > HALF_SIZE.y + 4:
                y = self.scene.random.uniform(-HALF_SIZE.y, HALF_SIZE.y)
                body.owner.teleport((-HALF_SIZE.x + 8, y))
        self.after(0, self.refill_bullets)

    def refill_bullets(self) -> None:
        count = min(max(self.target_count - len(self.bullets), 0), self.target_count // 150 + 1)
        heights = self.rng.choice([-20, 0, 20], count)
        angles = self.rng.normal(0.35 * np.sin(self.scene.time + heights), 0.22)
        speeds = self.rng.uniform(0.7, 1, (count, 1)) * AMMO.speed
        starts = np.column_stack([np.full(count, -HALF_SIZE.x), heights])
        velocities = np.column_stack([np.cos(angles), np.sin(angles)]) * speeds
        launch_bullets(self.scene, starts, velocities, AMMO)
        if self.scene.steps % 60 == 0:
            self.scene.emit(Report(f"{len(self.bullets):,} bullets in flight"))

    def update(self, dt: float) -> None:
        now = time.perf_counter()
        # An exponential moving average.
        self.frame_time = 0.9 * self.frame_time + 0.1 * (now - self.last_frame_start)
        self.last_frame_start = now
        milliseconds = 1000 * self.frame_time
        self.status.text = f"{len(self.bullets):,} bullets     {milliseconds:.1f} ms a frame"


def build(scene: Scene) -> None:
    scene.gravity = (0, 0)
    scene.spawn(
        crepe.Camera(height=2.25 * HALF_SIZE.y, width=2 * HALF_SIZE.x, background="#141b29")
    )
    traces = scene.system(Traces)
    traces.tracer_width = 0.08
    traces.max_holes = 0
    for index in range(45):
        size = scene.random.uniform(2, 5)
        collider = (
            CapsuleCollider(size, 0.5, material=STEEL)
            if index % 3 == 0
            else BoxCollider(size, size / 2, material=WOOD)
        )
        scene.spawn(
            Rigidbody(spin=scene.random.uniform(-2, 2), damping=0.05),
            collider,
            Fill("#cfd8e3" if collider.material is STEEL else "#d9a866", order=11),
            at=(
                scene.random.uniform(-0.5, 1) * HALF_SIZE.x,
                scene.random.uniform(-HALF_SIZE.y, HALF_SIZE.y),
            ),
        )
    scene.spawn(Storm())


def autoplay(scene: Scene) -> None:
    scene.after(3.5, lambda: scene.input.press_mouse((10, 5)))
    scene.after(4.2, lambda: scene.input.release_mouse((10, 5)))
