"""Drag bodies: a car on a rope bridge, ragdolls, jelly, cloth, a glider, and every weapon."""

import itertools
import math
from dataclasses import replace
from functools import partial

import crepe
from crepe import (
    BoxCollider,
    CircleCollider,
    Fill,
    GameObject,
    HingeJoint,
    Line,
    PolygonCollider,
    Rigidbody,
    Scene,
    Vec2,
    WheelJoint,
)
from crepe.materials import RUBBER, WOOD
from crepe_adapters import (
    ARROW,
    ArrowHit,
    Blast,
    Blob,
    Cloth,
    Grenade,
    Jelly,
    Ragdoll,
    Rope,
    Terrain,
    Water,
    Wing,
    aim,
    ammo,
    explode,
    fire,
    launch_bullet,
    ragdoll,
)
from crepe_demos.common import (
    LINE_COLOR,
    Report,
    spawn_background,
    spawn_crate,
    spawn_hud,
    spawn_soldier,
)
from crepe_demos.effects import play_sound, spawn_blast_effects

SECONDS = 12
WEAPONS = ("arrow", "rifle", "shotgun", "tracer", "grenade", "blast")
CONTROLS = "Drag: move    Right click: fire    1-6: weapon    A, D: drive    G: glider    R: again"
MUZZLE_POSITION = Vec2(-12.2, 5.2)


def spawn_bridge(scene: Scene, left: float, right: float) -> None:
    """Lay the planks along a parabola, since a straight chain would need unbounded tension."""
    anchors = [
        Vec2(left + (right - left) * index / 10, -0.1 - 0.016 * index * (10 - index))
        for index in range(11)
    ]
    previous_plank = None
    for start, end in itertools.pairwise(anchors):
        collider = BoxCollider(start.distance(end) - 0.04, 0.16, material=WOOD)
        hinge = HingeJoint(previous_plank, start, break_force=30_000)
        fill = Fill("#d9a866", outline="#7d5429")
        previous_plank = scene.spawn(
            Rigidbody(10, damping=1),
            collider,
            fill,
            hinge,
            at=(start + end) / 2,
            angle=(end - start).angle,
        )
        previous_plank.add(Line([(0, 0), (0, 0.7)], "#b58a56", 0.04, order=-1))
        previous_plank.add(Line([(-0.4, 0.7), (0.4, 0.7)], "#b58a56", 0.05, order=-1))
    if previous_plank:
        previous_plank.add(HingeJoint(None, anchors[-1], break_force=30_000))


def spawn_car(scene: Scene, position: Vec2) -> list[WheelJoint]:
    outline = [
        (-1.1, -0.2),
        (1.1, -0.2),
        (1.1, 0.15),
        (0.45, 0.25),
        (0.15, 0.65),
        (-0.8, 0.65),
        (-1.1, 0.2),
    ]
    glass = PolygonCollider([(-0.7, 0.28), (0.3, 0.28), (0.08, 0.56), (-0.7, 0.56)])
    drawables = Fill("#e4572e", outline=LINE_COLOR), Fill("#cfeefb", glass)
    chassis = scene.spawn(
        Rigidbody(60), PolygonCollider(outline), *drawables, at=position, name="car"
    )
    wheel_joints = []
    for x in (-0.7, 0.7):
        wheel_joints.append(WheelJoint(chassis, max_torque=160))
        tyre = CircleCollider(0.34, material=replace(RUBBER, bounce=0.1))
        hub = Fill("#c9d6e3", BoxCollider(0.34, 0.09))
        scene.spawn(
            Rigidbody(8), tyre, Fill(LINE_COLOR), hub, wheel_joints[-1], at=position + (x, -0.36)
        )
    return wheel_joints


def spawn_glider(scene: Scene) -> GameObject:
    fuselage = PolygonCollider(
        [(0.5, 0), (0.2, 0.09), (-0.6, 0.04), (-0.8, 0.25), (-0.8, 0), (0.2, -0.07)]
    )
    wings = Wing(2.2, (-0.17, 0)), Wing(0.5, (-0.8, 0), -0.12)
    drawables = (
        Fill("white", outline=LINE_COLOR, outline_width=0.03),
        Line([(-0.3, 0), (0.2, 0.03)], "#e4572e", 0.08),
    )
    return scene.spawn(
        Rigidbody(1.5, (4.8, -0.3)), fuselage, *wings, *drawables, at=(-14, 9.5), name="glider"
    )


class Player(crepe.Script):
    def start(self) -> None:
        self.weapon = WEAPONS[0]
        self.status = spawn_hud(self.scene, CONTROLS)
        self.wheel_joints = spawn_car(self.scene, Vec2(-7.5, 0.75))
        self.on(crepe.Click, self.handle_click)
        self.on(Blast, partial(spawn_blast_effects, self.scene))
        self.on(ArrowHit, self.report_arrow_hit)
        self.on(crepe.JointBroke, lambda _: self.emit_report("A joint breaks"))
        spawn_glider(self.scene)

    def emit_report(self, text: str) -> None:
        self.scene.emit(Report(text))

    def report_arrow_hit(self, hit: ArrowHit) -> None:
        if hit.object.name:
            self.emit_report(f"An arrow, {hit.outcome}: {hit.object.name}")

    def handle_click(self, click: crepe.Click) -> None:
        if click.button == "right":
            self.fire_weapon(click.position)

    def fire_weapon(self, target: Vec2) -> None:
        scene = self.scene
        offset = target - MUZZLE_POSITION
        if offset.length < 0.5:
            return
        self.emit_report(f"Fires the {self.weapon}")
        play_sound(scene, "twang" if self.weapon in ("arrow", "grenade") else "crack")
        if self.weapon == "arrow":
            aim(scene, MUZZLE_POSITION, target, offset.length / 85, ARROW).launch()
        elif self.weapon == "grenade":
            aim(scene, MUZZLE_POSITION, target, 1.4).launch(Grenade(1.5, 3, 120))
        elif self.weapon == "blast":
            explode(scene, target, 3, 120, 90)
        elif self.weapon == "tracer":
            launch_bullet(scene, MUZZLE_POSITION, offset.normalized() * 60, ammo.RIFLE_556)
        else:
            ammo_type = ammo.RIFLE_556 if self.weapon == "rifle" else ammo.BUCKSHOT
            fire(scene, MUZZLE_POSITION, target, ammo_type)

    def fixed_update(self, dt: float) -> None:
        inputs = self.scene.input
        for joint in self.wheel_joints:
            joint.motor_speed = -9 * inputs.axis("a", "d")
        for number, weapon in enumerate(WEAPONS, 1):
            if inputs.pressed(str(number)):
                self.weapon = weapon
        if inputs.pressed("g"):
            spawn_glider(self.scene)
        if inputs.pressed("r"):
            self.scene.switch(build)
        labels = (f"[{name}]" if name == self.weapon else name for name in WEAPONS)
        self.status.text = "     ".join(f"{number} {name}" for number, name in enumerate(labels, 1))


def build(scene: Scene) -> None:
    scene.spawn(crepe.Camera(16, width=29), at=(0, 3.9))
    spawn_background(scene, -14, 14, -1)
    surface = [(-40, 4), (-12, 4), (-11, 0), (-5, 0), (-4.5, -2.8), (1.5, -2.8), (2, 0), (40, 0)]
    scene.spawn(Terrain([*surface, (40, -20), (-40, -20)]), name="ground")
    scene.spawn(Water(7, 1.6, order=-1), at=(-1.5, -2))
    spawn_soldier(scene, (-12.9, 4), "#3f8fd2", "gunner")
    spawn_bridge(scene, -4.95, 1.95)
    spawn_crate(scene, (-1, -1.4), 0.6)
    scene.spawn(
        BoxCollider(0.6, 7, material=WOOD),
        Fill("#b98a4e", outline="#7d5429"),
        at=(13.5, 3.5),
        name="post",
    )
    scene.spawn(BoxCollider(11, 0.25), Fill("#7d5429"), at=(8.3, 7.1), name="beam")
    scene.spawn(Cloth(2.4, 3), at=(4.4, 5.35))
    ragdoll(scene, (-9.8, 0))
    climber = ragdoll(scene, (12.95, 3), color="#3f8fd2")
    forearm = climber[Ragdoll].limbs["near forearm"]
    scene.spawn(Rope((12.95, 6.9), forearm, to=forearm.position - (0, 0.15)))
    ball = scene.spawn(
        Rigidbody(60), CircleCollider(0.45), Fill("#6c727b", outline=LINE_COLOR), at=(8.6, 2.6)
    )
    scene.spawn(Rope((8.6, 6.9), ball))
    star = [
        Vec2.polar(1.1 - 0.45 * (index % 2), math.pi * (index / 5 + 0.5)) for index in range(10)
    ]
    scene.spawn(Jelly(star), at=(7, 1.6))
    scene.spawn(Blob(0.8), at=(10.6, 3))
    scene.spawn(crepe.MouseDrag(), Player())


def autoplay(scene: Scene) -> None:
    inputs = scene.input

    def fire_weapon(weapon: str, position: tuple[float, float]) -> None:
        inputs.tap(str(WEAPONS.index(weapon) + 1))
        scene.after(0.1, lambda: inputs.click(position, "right"))

    scene.after(0.5, lambda: inputs.press("d"))
    scene.after(4.6, lambda: inputs.release("d"))
    scene.after(1.5, lambda: inputs.press_mouse((10.6, 1.35)))
    scene.after(1.6, lambda: inputs.move_mouse((10.2, 4.5)))
    scene.after(2.6, lambda: inputs.release_mouse((10.2, 4.5)))
    shots = [
        ("arrow", (12.9, 4.3)),
        ("rifle", (7, 0.8)),
        ("shotgun", (8.6, 2.6)),
        ("grenade", (4.4, 4.5)),
        ("blast", (-1, -0.9)),
    ]
    for index, (weapon, position) in enumerate(shots):
        scene.after(3 + 1.4 * index, partial(fire_weapon, weapon, position))
