"""Sling bouncy balls of different masses around an enclosure."""

from typing import NamedTuple

import crepe
from crepe import BoxCollider, CircleCollider, Fill, Line, Material, Rigidbody, Scene, Text, Vec2
from crepe_adapters import Ball, PathDots, Throw, predict
from crepe_demos.common import LINE_COLOR, Report, clamp, spawn_hud, spawn_wall

SECONDS = 40
MAX_BALLS = 60
MAX_SPEED = 24


class BallType(NamedTuple):
    ball: Ball
    color: str


BALL_TYPES = [
    BallType(
        Ball(radius, mass, damping=0.1, material=Material(bounce=restitution), angular_damping=2),
        color,
    )
    for radius, mass, restitution, color in (
        (0.25, 1, 0.85, "#ffd23f"),
        (0.35, 3, 0.75, "#3bceac"),
        (0.48, 8, 0.65, "#ee6c8b"),
        (0.62, 20, 0.55, "#7aa5ff"),
    )
]


class Sling(crepe.Script):
    def start(self) -> None:
        self.anchor: Vec2 | None = None
        self.type_index = 0
        self.moving_count = 0
        self.preview = self.scene.spawn(PathDots(LINE_COLOR))[PathDots]
        self.rubber_band = self.scene.spawn(Line(color="#b5482f", width=0.08, order=2))[Line]
        self.status = spawn_hud(
            self.scene, "Drag back and let go: sling    1-4: choose a ball    C: clear"
        )
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.MouseUp, self.handle_mouse_up)
        self.on(crepe.KeyDown, self.handle_key_down)

    def handle_click(self, click: crepe.Click) -> None:
        self.anchor = Vec2(clamp(click.position.x, -9.3, 9.3), clamp(click.position.y, 0.7, 9.3))

    def predict_throw(self, anchor: Vec2, pointer: Vec2) -> Throw:
        velocity = ((anchor - pointer) * 6).limited(MAX_SPEED)
        return predict(self.scene, anchor, velocity, 1.6, BALL_TYPES[self.type_index].ball)

    def handle_mouse_up(self, event: crepe.MouseUp) -> None:
        if self.anchor is None:
            return
        throw = self.predict_throw(self.anchor, event.position)
        ball, color = BALL_TYPES[self.type_index]
        label = Text(f"{ball.mass:g}", LINE_COLOR, ball.radius * 1.1)
        throw.launch(Fill(color, outline=LINE_COLOR), label, tag="ball")
        self.scene.emit(Report(f"Slung a {ball.mass:g} kg ball at {throw.velocity.length:.1f} m/s"))
        self.anchor = None
        self.type_index = (self.type_index + 1) % len(BALL_TYPES)
        for excess_ball in self.scene.find_all(tag="ball")[:-MAX_BALLS]:
            excess_ball.destroy()

    def handle_key_down(self, event: crepe.KeyDown) -> None:
        if event.key in ("1", "2", "3", "4"):
            self.type_index = int(event.key) - 1
        elif event.key == "c":
            for ball in self.scene.find_all(tag="ball"):
                ball.destroy()

    def fixed_update(self, dt: float) -> None:
        balls = self.scene.find_all(tag="ball")
        moving_count = sum(not ball[Rigidbody].sleeping for ball in balls)
        if self.moving_count and not moving_count:
            self.scene.emit(Report(f"{len(balls)} balls, all at rest"))
        self.moving_count = moving_count

    def update(self, dt: float) -> None:
        pointer = self.scene.input.mouse
        self.preview.show(self.predict_throw(self.anchor, pointer) if self.anchor else None)
        self.rubber_band.points = [self.anchor, pointer] if self.anchor else []
        mass = BALL_TYPES[self.type_index].ball.mass
        self.status.text = f"Next ball: {mass:g} kg     Moving: {self.moving_count}"


def build(scene: Scene) -> None:
    scene.spawn(crepe.Camera(height=13.4, width=22, background="#2b3442"), at=(0, 5))
    scene.spawn(Fill("#f3ead8", BoxCollider(20, 10), order=-2), at=(0, 5))
    for x in range(-9, 10, 2):
        scene.spawn(Fill("#ece0c8", BoxCollider(1, 10), order=-2), at=(x, 5))
    for side in (-1, 1):
        spawn_wall(scene, (10 * side, 0), (10.5 * side, 10))
        spawn_wall(scene, (-10.5, 5 + 5 * side), (10.5, 5 + 5.5 * side))
    for position, angle in (((5.5, 4), 0.3), ((-5, 6.5), -0.25)):
        scene.spawn(
            BoxCollider(4, 0.2), Fill("#b9824f", outline=LINE_COLOR), at=position, angle=angle
        )
    for bumper_position in ((0, 4.5), (2.5, 7.5)):
        scene.spawn(
            CircleCollider(0.6, material=Material(bounce=0.9)),
            Fill("#e4572e", outline=LINE_COLOR),
            at=bumper_position,
        )
    scene.spawn(Sling())


def autoplay(scene: Scene) -> None:
    def sling_ball() -> None:
        anchor = Vec2(scene.random.uniform(-8, -4), scene.random.uniform(2.5, 4))
        pointer = anchor - Vec2.polar(scene.random.uniform(2, 3), scene.random.uniform(0.3, 1))
        scene.input.press_mouse(anchor)
        scene.input.move_mouse(pointer)
        scene.after(0.6, lambda: scene.input.release_mouse(pointer))

    for index in range(10):
        scene.after(0.8 * index, sling_ball)
