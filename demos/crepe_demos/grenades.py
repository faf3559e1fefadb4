"""Lob grenades at a stack of crates, while enemies lob and bank theirs at you."""

import crepe
from crepe import Fill, GameObject, Rigidbody, Scene, Vec2
from crepe_adapters import Ball, PathDots, Throw, aim, explode, find_throw, predict
from crepe_demos.common import (
    LINE_COLOR,
    SKY_COLOR,
    Report,
    clamp,
    spawn_background,
    spawn_crate,
    spawn_ground,
    spawn_hud,
    spawn_soldier,
    spawn_wall,
)
from crepe_demos.effects import spawn_blast_effects

SECONDS = 12
GRENADE = Ball(radius=0.14)
HAND_OFFSET = Vec2(0.45, 0.4)
BLAST_RADIUS = 3.0


class Fuse(crepe.Script):
    def __init__(self, seconds: float, target: Vec2, thrower: GameObject) -> None:
        self.seconds = seconds
        self.target = target
        self.thrower = thrower

    def start(self) -> None:
        self.after(self.seconds, self.detonate_grenade)

    def detonate_grenade(self) -> None:
        scene = self.scene
        position = self.owner.position
        miss_distance = position.distance(self.target)
        text = f"{self.thrower.name}: grenade goes off {miss_distance:.3f} m from its mark"
        scene.emit(Report(text))
        self.owner.destroy()
        blast = explode(scene, position, BLAST_RADIUS, impulse=110, by=self.thrower)
        spawn_blast_effects(scene, blast)


def launch_grenade(throw: Throw, target: Vec2, thrower: GameObject, color: str) -> None:
    fill = Fill(color, outline=LINE_COLOR, outline_width=0.03)
    throw.launch(fill, Fuse(throw.time, target, thrower))


class Player(crepe.Script):
    def start(self) -> None:
        self.flight_time = 1.8
        self.throw_count = 0
        self.toppled_count = 0
        self.initial_positions = {
            crate: crate.position for crate in self.scene.find_all(tag="crate")
        }
        self.preview = self.scene.spawn(PathDots(LINE_COLOR, order=4))[PathDots]
        self.status = spawn_hud(
            self.scene, "Click: throw    Wheel or ↑ ↓: flight time    R: restack"
        )
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.Scroll, lambda scroll: self.adjust_flight_time(0.1 * scroll.amount))

    def aim_at(self, target: Vec2) -> Throw:
        start = self.owner.position + HAND_OFFSET
        return aim(self.scene, start, target, self.flight_time, GRENADE, by=self.owner)

    def handle_click(self, click: crepe.Click) -> None:
        self.throw_count += 1
        launch_grenade(self.aim_at(click.position), click.position, self.owner, "#4f7a34")

    def adjust_flight_time(self, seconds: float) -> None:
        self.flight_time = clamp(self.flight_time + seconds, 0.4, 3.0)

    def fixed_update(self, dt: float) -> None:
        self.adjust_flight_time(self.scene.input.axis("down", "up") * dt)
        if self.scene.input.pressed("r"):
            for crate, position in self.initial_positions.items():
                crate.teleport(position, 0)
                crate[Rigidbody].velocity = (0, 0)
                crate[Rigidbody].spin = 0
        toppled_count = sum(
            crate.position.distance(position) > 0.5
            for crate, position in self.initial_positions.items()
        )
        if toppled_count != self.toppled_count and self.scene.steps % 60 == 0:
            self.toppled_count = toppled_count
            text = f"{toppled_count} of {len(self.initial_positions)} crates have toppled"
            self.scene.emit(Report(text))

    def update(self, dt: float) -> None:
        throw = self.aim_at(self.scene.input.mouse)
        self.preview.show(
            predict(self.scene, throw.start, throw.velocity, throw.time, GRENADE, by=self.owner)
        )
        self.status.text = (
            f"Flight time {self.flight_time:.1f} s     Thrown {self.throw_count}     "
            f"Toppled {self.toppled_count} of {len(self.initial_positions)}"
        )


class Enemy(crepe.Script):
    """Throws at the ground near `player`: a direct arc, or a bank shot with a timed `fuse`."""

    def __init__(
        self, player: GameObject, delay: float, max_bounces: int, fuse: float | None
    ) -> None:
        self.player = player
        self.delay = delay
        self.max_bounces = max_bounces
        self.fuse = fuse

    def start(self) -> None:
        self.preview = self.scene.spawn(PathDots("#c0392baa", 0.04, order=4))[PathDots]
        self.after(self.delay, self.prepare_throw)

    def plan_throw(self, target: Vec2) -> Throw | None:
        start = self.owner.position + Vec2(-HAND_OFFSET.x, HAND_OFFSET.y)
        throw = find_throw(
            self.scene, start, target, 24, GRENADE, self.max_bounces, self.fuse, by=self.owner
        )
        return throw or None

    def prepare_throw(self) -> None:
        target = Vec2(
            self.player.position.x + self.scene.random.uniform(-2.4, -1), GRENADE.radius + 0.05
        )
        self.preview.show(self.plan_throw(target))
        self.after(0.8, lambda: self.throw_grenade(target))
        self.after(5, self.prepare_throw)

    def throw_grenade(self, target: Vec2) -> None:
        self.preview.show(None)
        if throw := self.plan_throw(target):
            self.scene.emit(Report(f"{self.owner.name}: throws with {throw.bounces} bounces"))
            launch_grenade(throw, target, self.owner, "#c0392b")


def build(scene: Scene) -> None:
    scene.spawn(crepe.Camera(height=17, width=30, background=SKY_COLOR), at=(0, 6.2))
    spawn_background(scene, -15, 15)
    spawn_ground(scene, -15, 15)
    spawn_wall(scene, (-8.6, 0), (-8, 1.3), "barricade")
    spawn_wall(scene, (-14.4, 0), (-14, 6), "back wall")
    for row in range(5):
        for column in range(5 - row):
            spawn_crate(scene, (0.84 * (column + row / 2) - 0.5, 0.4 + 0.8 * row), mass=4)
    spawn_wall(scene, (5.6, 0), (6.1, 2.4), "cover")
    scene.spawn(Fill("#56606e", crepe.BoxCollider(4.4, 3.4), order=-1), at=(12.2, 5.7))
    for vertex, opposite_vertex in (
        ((10, 0), (14.4, 4)),
        ((10, 4), (10.3, 4.9)),
        ((10, 6.8), (10.3, 7.4)),
    ):
        spawn_wall(scene, vertex, opposite_vertex, "tower")
    spawn_wall(scene, (14.1, 4), (14.4, 7.4), "tower")
    spawn_wall(scene, (9.7, 7.4), (14.7, 7.7), "roof")
    player = spawn_soldier(scene, (-10, 0), "#5d8c3c", "player")
    player.add(Player())
    lobber = spawn_soldier(scene, (7.6, 0), "#c0392b", "lobber", -1)
    lobber.add(Enemy(player, delay=2.0, max_bounces=0, fuse=None))
    banker = spawn_soldier(scene, (12, 4), "#c0392b", "banker", -1)
    banker.add(Enemy(player, delay=4.0, max_bounces=3, fuse=3.0))


def autoplay(scene: Scene) -> None:
    def click_pointer() -> None:
        scene.input.click(scene.input.mouse)
        scene.after(0.3, point_at_top_crate)

    def point_at_top_crate() -> None:
        top_crate = max(
            scene.find_all(tag="crate"),
            key=lambda crate: crate.position.y - abs(crate.position.x) / 9,
        )
        scene.input.move_mouse(top_crate.position + Vec2(-0.7, 0.8))

    point_at_top_crate()
    scene.after(0.3, click_pointer)
    scene.every(2.4, click_pointer)
