"""Run and jump to the flag through a Tiled level, with a bow and grenades against the bats."""

import math
from collections.abc import Iterator
from functools import partial

import crepe
from crepe import (
    Animator,
    BodyType,
    BoxCollider,
    CharacterController,
    CircleCollider,
    Clip,
    Component,
    Fill,
    GameObject,
    PolygonCollider,
    Rigidbody,
    Scene,
    Steering,
    TiledObject,
    Vec2,
    VecLike,
    load_sheet,
)
from crepe.materials import WOOD
from crepe_adapters import ArrowHit, Blast, Breakable, Died, Grenade, Health, aim, shoot_arrow
from crepe_demos import art
from crepe_demos.common import (
    LINE_COLOR,
    Report,
    clamp,
    get_records,
    spawn_autoplay_script,
    spawn_hud,
    spawn_menu,
)
from crepe_demos.effects import SMOKE, SPARKS, SPLINTERS, play_sound, spawn_blast_effects

SECONDS = 30
CONTROLS = "A D: run    Space: jump    S: drop    Click: arrow    Right click: grenade"
ACTIONS = {
    "go left": ("a", "left", "stick left", "pad left"),
    "go right": ("d", "right", "stick right", "pad right"),
    "jump": ("space", "w", "up", "pad a"),
    "drop": ("s", "down", "stick down", "pad down"),
    "shoot": ("mouse left", "pad x"),
    "throw": ("mouse right", "pad b"),
}
HERO_FRAMES = load_sheet(art.draw_hero_sheet(), 6)
BAT_FRAMES = load_sheet(art.draw_bat_sheet(), 3)


class Hero(crepe.Script):
    def start(self) -> None:
        self.controller = self.owner[CharacterController]
        self.animator = self.owner[Animator]
        self.start_time = self.scene.time
        self.coin_count = 0
        self.checkpoint = self.owner.position
        self.status = spawn_hud(self.scene, CONTROLS)
        self.camera = self.scene.components(crepe.Camera)[0].owner

    def fixed_update(self, dt: float) -> None:
        self.update_movement()
        self.update_weapons()
        self.update_checkpoint()

    def update_movement(self) -> None:
        inputs = self.scene.input
        direction = inputs.axis("go left", "go right")
        self.controller.move(direction)
        if inputs.pressed("jump"):
            self.controller.jump()
            play_sound(self.scene, "jump")
        if inputs.released("jump"):
            self.controller.cut_jump()
        if inputs.pressed("drop"):
            self.controller.drop()
        self.animator.play(
            "jump" if not self.controller.grounded else "run" if direction else "stand"
        )
        if direction:
            self.animator.flip_x = direction < 0

    def update_weapons(self) -> None:
        scene = self.scene
        inputs = self.scene.input
        position = self.owner.position
        is_gamepad = inputs.pressed("pad x") or inputs.pressed("pad b")
        target = position + (-7 if self.animator.flip_x else 7, 1.5) if is_gamepad else inputs.mouse
        if inputs.pressed("shoot"):
            shoot_arrow(scene, position, (target - position).normalized() * 45, by=self.owner)
            play_sound(scene, "twang")
        if inputs.pressed("throw"):
            aim(scene, position, target, 0.9, by=self.owner).launch(Grenade(0.9, 3, 150, 100))

    def update_checkpoint(self) -> None:
        """Save the last position on solid ground, and respawn there after a fall."""
        scene = self.scene
        position = self.owner.position
        ground = self.controller.ground
        if (
            ground
            and ground.object.name == "ground"
            and scene.raycast(position + (1, 0), position + (1, -1))
        ):
            self.checkpoint = position
        if position.y < -2:
            self.owner.teleport(self.checkpoint)
            self.owner[Rigidbody].velocity = (0, 0)
            scene.emit(Report("Fell in a pit"))

    def on_sensor_enter(self, other: GameObject) -> None:
        if other.tag == "coin" and other.alive:
            SPARKS.burst(self.scene, other.position, 12)
            play_sound(self.scene, "coin")
            self.coin_count += 1
            other.destroy()
        if other.tag == "exit":
            self.scene.switch(
                partial(build_results_screen, seconds=self.elapsed_time, coin_count=self.coin_count)
            )

    def on_collision_enter(self, collision: crepe.CollisionEnter) -> None:
        if collision.other.tag == "bat":
            self.owner[Rigidbody].velocity = collision.normal * 8 + (0, 4)
            self.animator.color = "red"
            crepe.tween(self.animator, 0.5, color="white")
            play_sound(self.scene, "thud")

    @property
    def elapsed_time(self) -> float:
        return self.scene.time - self.start_time

    def update(self, dt: float) -> None:
        goal = Vec2(clamp(self.owner.drawn_position.x + 2, 12, 52), 6.5)
        self.camera.position += (goal - self.camera.position) * (1 - math.exp(-6 * dt))
        self.status.text = f"Time {self.elapsed_time:.1f} s     Coins {self.coin_count}"


class Bat(crepe.Script):
    """Patrols a loop, seeks the hero within 8 m, and flees after a collision."""

    def start(self) -> None:
        self.steering = self.owner[Steering]
        self.hero = self.scene.components(Hero)[0].owner
        self.patrol_path = [self.owner.position + Vec2.polar(1.5, angle) for angle in range(6)]
        self.steering.follow(self.patrol_path, loop=True)
        self.every(1.5, self.choose_behaviour)

    def choose_behaviour(self) -> None:
        if self.hero.position.distance(self.owner.position) < 8:
            self.steering.seek(self.hero)
        else:
            self.steering.follow(self.patrol_path, loop=True)

    def on_collision_enter(self, collision: crepe.CollisionEnter) -> None:
        self.steering.flee(collision.point)


class Lift(crepe.Script):
    def start(self) -> None:
        self.origin = self.owner.position
        self.start_time = self.scene.time

    def fixed_update(self, dt: float) -> None:
        offset = 2 - 2 * math.cos(1.2 * (self.scene.time - self.start_time))
        self.owner[Rigidbody].move_to(self.origin + (offset, 0))


def create_components(tiled_object: TiledObject) -> Iterator[Component]:
    match tiled_object.kind:
        case "start":
            clips = {
                "stand": Clip(HERO_FRAMES[:1]),
                "run": Clip(HERO_FRAMES[1:5], 12),
                "jump": Clip(HERO_FRAMES[5:]),
            }
            yield from (
                CharacterController(0.6, 1.5, jump_height=2.3),
                Animator(clips, height=1.5, crisp=True),
                Hero(),
            )
        case "bat":
            yield Animator({"fly": Clip([*BAT_FRAMES, BAT_FRAMES[1]], 10)}, 1.2, crisp=True)
            yield from (CircleCollider(0.4), Steering(3.5, 7), Health(20), Bat())
        case "crate":
            yield from (
                Rigidbody(),
                BoxCollider(0.9, 0.9, material=WOOD),
                Fill("#d9a866", outline="#7d5429"),
                Health(40),
                Breakable(lifetime=3),
            )
        case "coin":
            yield from (CircleCollider(0.25, sensor=True), Fill("#ffd23f", outline="#b9821f"))
        case "lift":
            yield from (
                Rigidbody(type=BodyType.KINEMATIC),
                BoxCollider(2.6, 0.4),
                Fill("#a9adb3", outline=LINE_COLOR),
                Lift(),
            )
        case "exit":
            yield from (
                BoxCollider(0.2, 12, sensor=True),
                Fill(LINE_COLOR, BoxCollider(0.1, 3, offset=(0, 0.5))),
            )
            yield Fill("#e4572e", PolygonCollider([(0, 2), (0, 1.1), (1.2, 1.55)]))


def spawn_backdrop(scene: Scene) -> None:
    scene.spawn(crepe.Camera(height=15, width=24, background="#8fcdf2"), at=(12, 6.5))
    for parallax, color, height in ((0.2, "#b4dbe4", 8), (0.5, "#9ccbb4", 5.5)):
        ridge = [
            (x / 2, height + math.sin(x / 7 + height) + 0.4 * math.sin(x / 2.3))
            for x in range(-60, 120)
        ]
        hills = PolygonCollider([*ridge, (60, -20), (-30, -20)])
        scene.spawn(Fill(color, hills, layer=-1, parallax=(parallax, 1)))


def build_level(scene: Scene) -> None:
    scene.gravity = (0, -24)
    spawn_backdrop(scene)
    crepe.load_tiled(
        scene, art.LEVELS / "meadow.tmx", solid=["ground", "ledges"], make=create_components
    )
    scene.on(Blast, partial(spawn_blast_effects, scene))
    scene.on(ArrowHit, lambda hit: SPLINTERS.burst(scene, hit.point, 6, math.pi / 2))
    scene.on(Died, lambda death: SMOKE.burst(scene, death.object.position, 8))
    scene.on(Died, lambda death: scene.emit(Report(f"A {death.object.tag} falls: {death.cause}")))


def build_results_screen(scene: Scene, seconds: float, coin_count: int) -> None:
    records = get_records(scene)
    records["best time"] = best_time = min(records.get("best time", seconds), seconds)
    scene.emit(Report(f"Reached the flag in {seconds:.2f} s with {coin_count} coins"))
    spawn_backdrop(scene)
    title = f"{seconds:.2f} s and {coin_count} coins"
    spawn_menu(scene, title, f"Best time {best_time:.2f} s", build_level)


def build(scene: Scene) -> None:
    for action, controls in ACTIONS.items():
        scene.input.bind(action, *controls)
    best_time = get_records(scene).get("best time")
    spawn_backdrop(scene)
    subtitle = f"Best time {best_time:.2f} s" if best_time else "Reach the flag"
    spawn_menu(scene, "Meadow Run", subtitle, build_level)


def autoplay(scene: Scene) -> None:
    inputs = scene.input

    def is_ray_clear(hero: GameObject, start_offset: VecLike, end_offset: VecLike) -> bool:
        start = hero.position + start_offset
        end = hero.position + end_offset
        return not scene.raycast(start, end, ignore=hero)

    def control_hero(hero: GameObject) -> None:
        has_gap = is_ray_clear(hero, (0.8, 0), (0.8, -5))
        has_landing = not is_ray_clear(hero, (3.6, 2), (3.6, -5))
        if has_gap and not has_landing and abs(hero[Rigidbody].velocity.y) < 0.5:
            inputs.release("d")
        else:
            inputs.press("d")
        is_blocked = not is_ray_clear(hero, (0, -0.2), (0.9, -0.2))
        if ((has_gap and has_landing) or is_blocked) and hero[CharacterController].grounded:
            inputs.release("space")
            inputs.press("space")
        bats = [
            bat for bat in scene.find_all(tag="bat") if bat.position.distance(hero.position) < 8
        ]
        if bats and scene.steps % 24 == 0:
            inputs.click(bats[0].position + (0, 0.3))
        if scene.steps == 150:
            inputs.click((26, 6), "right")

    def update_input() -> None:
        for hero in scene.components(Hero):
            control_hero(hero.owner)

    spawn_autoplay_script(scene).every(1 / 30, update_input)
