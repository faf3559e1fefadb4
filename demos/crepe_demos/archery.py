"""Ten arrows at a target that moves after each hit."""

import math

import crepe
from crepe import BodyType, BoxCollider, Fill, GameObject, Line, Rigidbody, Scene, Text, Vec2
from crepe.materials import STRAW
from crepe_adapters import ARROW, ArrowHit, PathDots, aim, predict, shoot_arrow
from crepe_demos.common import (
    LINE_COLOR,
    SKY_COLOR,
    FadeOut,
    Report,
    clamp,
    get_records,
    spawn_background,
    spawn_banner,
    spawn_ground,
    spawn_hud,
    spawn_soldier,
)
from crepe_demos.effects import play_sound

SECONDS = 42
ARROW_COUNT = 10
BOW_POSITION = Vec2(0.75, 1.2)
CAMERA_ORIGIN = Vec2(3.5, 2.6)
SPEED_PER_METRE = 12  # launch speed in m/s per metre of mouse drag
MAX_SPEED = 36
FLIGHT_TIMEOUT = 6  # seconds
TARGET_RINGS = (
    ("#f4f1e8", 0.5),
    ("#30343b", 0.4),
    ("#3f8fd2", 0.3),
    ("#e0453a", 0.2),
    ("#ffd23f", 0.1),
)


class TargetMover(crepe.Script):
    """Moves its kinematic body towards `goal`, at up to 12 m/s."""

    def start(self) -> None:
        self.goal = self.owner.position

    def fixed_update(self, dt: float) -> None:
        position = self.owner.position
        self.owner[Rigidbody].move_to(position + ((self.goal - position) * 6).limited(12) * dt)


class ArcheryGame(crepe.Script):
    def __init__(self, camera: GameObject, target: GameObject, archer: GameObject) -> None:
        self.camera = camera
        self.target = target
        self.archer = archer
        self.arrows_left = ARROW_COUNT
        self.score = 0
        self.displayed_score = 0.0
        self.drag_start: Vec2 | None = None
        self.active_arrow: GameObject | None = None
        self.end_screen: GameObject | None = None
        self.camera_offset = Vec2(0, 0)

    def start(self) -> None:
        self.preview = self.scene.spawn(PathDots(LINE_COLOR, 0.035))[PathDots]
        self.bow = self.scene.spawn(at=BOW_POSITION)
        limb_points = [Vec2.polar(0.62, index / 8) - (0.6, 0) for index in range(-8, 9)]
        self.bow.add(Line(limb_points, "#6b4423", 0.06))
        self.bowstring = self.bow.add(Line(color=LINE_COLOR, width=0.015))
        self.string_ends = (limb_points[0], limb_points[-1])
        self.status = spawn_hud(
            self.scene, "Drag back and let go: shoot    Arrow keys: look around"
        )
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.MouseUp, self.handle_mouse_up)
        self.on(ArrowHit, self.handle_arrow_hit)

    def handle_click(self, click: crepe.Click) -> None:
        if self.end_screen:
            self.restart_game(self.end_screen)
        elif not self.active_arrow:
            self.drag_start = click.position - self.camera.position

    def get_launch_velocity(self, pointer: Vec2) -> Vec2:
        """Measure the drag relative to the camera, so that camera motion does not affect it."""
        drag = self.drag_start - (pointer - self.camera.position) if self.drag_start else Vec2(0, 0)
        return (drag * SPEED_PER_METRE).limited(MAX_SPEED)

    def handle_mouse_up(self, event: crepe.MouseUp) -> None:
        velocity = self.get_launch_velocity(event.position)
        self.drag_start = None
        if velocity.length > 3:
            self.arrows_left -= 1
            self.camera_offset = Vec2(0, 0)
            self.active_arrow = shoot_arrow(self.scene, BOW_POSITION, velocity, by=self.archer)
            self.active_arrow.tag = "arrow"
            play_sound(self.scene, "twang")
            self.turn_timer = self.after(FLIGHT_TIMEOUT, self.end_turn)

    def handle_arrow_hit(self, hit: ArrowHit) -> None:
        if hit.arrow is not self.active_arrow or hit.outcome != "stuck":
            return
        points = 0
        if hit.object is self.target:
            points = max(50 - round(100 * abs(hit.local_point.y)), 0)
        self.score += points
        play_sound(self.scene, "thud")
        self.scene.emit(Report(f"Arrow {ARROW_COUNT - self.arrows_left} scores {points}"))
        label = Text(f"+{points}" if points else "Miss", "#b3261e", 0.6, order=9)
        self.scene.spawn(label, FadeOut(1.4, velocity=(0, 0.8)), at=hit.point + (-0.8, 0.8))
        if hit.object is self.target:
            goal = Vec2(self.scene.random.uniform(10, 28), self.scene.random.uniform(1, 4))
            self.after(0.5, lambda: setattr(self.target[TargetMover], "goal", goal))
        self.turn_timer.cancel()
        self.after(1.6, self.end_turn)

    def end_turn(self) -> None:
        self.active_arrow = None
        if self.arrows_left:
            return
        records = get_records(self.scene)
        top_scores = sorted([*records.get("top scores", []), self.score], reverse=True)[:5]
        records["top scores"] = top_scores
        self.scene.emit(Report(f"Final score {self.score}; top scores {top_scores}"))
        table = "\n".join(f"{rank}.  {score}" for rank, score in enumerate(top_scores, 1))
        text = f"You scored {self.score}\n\nTop scores\n{table}\n\nClick to play again"
        self.end_screen = spawn_banner(self.scene, text)

    def restart_game(self, end_screen: GameObject) -> None:
        for obj in (end_screen, *self.scene.find_all(tag="arrow")):
            obj.destroy()
        self.end_screen = None
        self.arrows_left = ARROW_COUNT
        self.score = 0
        self.displayed_score = 0.0

    def fixed_update(self, dt: float) -> None:
        inputs = self.scene.input
        position = self.camera.position
        direction = Vec2(inputs.axis("left", "right"), inputs.axis("down", "up"))
        offset = self.camera_offset + direction * (14 * dt)
        self.camera_offset = Vec2(clamp(offset.x, -4, 30), clamp(offset.y, 0, 8))
        arrow = self.active_arrow
        goal = arrow.position if arrow else CAMERA_ORIGIN + self.camera_offset
        goal = Vec2(clamp(goal.x, -20, 70), max(goal.y, CAMERA_ORIGIN.y))
        smoothing_rate = 9 if arrow else 5
        self.camera.position = goal + (position - goal) * math.exp(-dt * smoothing_rate)
        self.displayed_score = min(self.displayed_score + 50 * dt, self.score)

    def update(self, dt: float) -> None:
        velocity = self.get_launch_velocity(self.scene.input.mouse)
        throw = None
        if self.drag_start:
            throw = predict(self.scene, BOW_POSITION, velocity, 0.5, ARROW, by=self.archer)
        self.preview.show(throw)
        self.bow.angle = velocity.angle
        lower_end, upper_end = self.string_ends
        self.bowstring.points = [lower_end, (-0.27 - velocity.length / 90, 0), upper_end]
        offset = self.target.position - BOW_POSITION
        self.status.text = (
            f"Score {int(self.displayed_score)}     Arrows {self.arrows_left}     "
            f"Target {offset.x:.1f} m away and {offset.y:+.1f} m up     "
            f"Draw {velocity.length:.0f} m/s"
        )


def build(scene: Scene) -> None:
    camera = scene.spawn(crepe.Camera(height=9, width=16, background=SKY_COLOR), at=CAMERA_ORIGIN)
    spawn_background(scene, -10, 60)
    spawn_ground(scene, -60, 140)
    for distance in range(5, 41, 5):
        scene.spawn(Text(f"{distance} m", "#f3ead8", 0.35), at=(BOW_POSITION.x + distance, -0.6))
    rings = [
        Fill(color, BoxCollider(0.16, 2 * radius, offset=(-0.25, 0)))
        for color, radius in TARGET_RINGS
    ]
    target = scene.spawn(
        Rigidbody(type=BodyType.KINEMATIC),
        BoxCollider(0.66, 1, material=STRAW),
        Fill("#dcc27a", outline="#8a7334"),
        *rings,
        TargetMover(),
        at=(10, 1.6),
        name="target",
    )
    archer = spawn_soldier(scene, (0, 0), "#3d7f5b", "archer")
    scene.spawn(ArcheryGame(camera, target, archer))


def autoplay(scene: Scene) -> None:
    (game,) = scene.components(ArcheryGame)

    def shoot_at_target() -> None:
        if game.arrows_left and not game.active_arrow:
            aim_point = game.target[TargetMover].goal - (0.33, 0)
            throw = aim(scene, BOW_POSITION, aim_point, speed=30, ball=ARROW)
            drag = (throw or throw.closest).with_error(0.008, 0.005).velocity / SPEED_PER_METRE
            scene.input.press_mouse(game.camera.position)
            scene.input.move_mouse(game.camera.position - drag)
            scene.after(0.7, lambda: scene.input.release_mouse(game.camera.position - drag))

    scene.after(0.1, shoot_at_target)
    scene.every(1.9, shoot_at_target)
