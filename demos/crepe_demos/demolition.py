"""Place charges in a bunker, seen from above, and compare direct blasts with flowing ones."""

from dataclasses import replace
from functools import partial

import numpy as np

import crepe
from crepe import BoxCollider, CircleCollider, Fill, Marks, Rigidbody, Scene, Vec2, marks
from crepe.materials import CONCRETE, STEEL, WOOD
from crepe_adapters import Blast, Breakable, Explosive, Health, Shattered, explode
from crepe_demos.common import LINE_COLOR, Report, spawn_crate, spawn_hud
from crepe_demos.effects import SMOKE, play_sound

SECONDS = 9
BLAST_RADIUS = 5.0
BLAST_IMPULSE = 60.0
BLAST_DAMAGE = 120.0
BUNKER_MAP = """
###############################
#.......#..........#..........#
#.o...c.#..c....o..|....o.o...#
#.......#..........#..........#
#..o....####-#######...c....o.#
#.......|..........#..........#
####.#############.#####-######
#..........................o..#
#.######-#######.############.#
#.#.........o..#.#..........#.#
#.#.c..o.......#.|..o..c..o.#.#
#.|......c...o.#.#..........#.#
#.############.#.#####-######.#
#.............................#
###############################
"""
"""Walls are "#", doors "|" and "-", crates "c" and explosive barrels "o"."""


class HeatMap(crepe.Drawable):
    """Draws a blast's strength field, from dark red at 0 to white at 1."""

    def __init__(self, opacity: float, order: int) -> None:
        super().__init__(order=order)
        self.opacity = opacity
        self.primitives = marks.EMPTY

    def set_blast(self, blast: Blast) -> None:
        if blast.field is not None:
            points, strengths, spacing = blast.field
            # The red, green, blue and alpha values at strengths 0, 0.5 and 1.
            gradient = (150, 255, 255), (20, 140, 250), (40, 20, 200), (90, 230, 255)
            colors = np.column_stack(
                [np.interp(strengths, (0, 0.5, 1), channel) for channel in gradient]
            )
            self.primitives = marks.strokes(points, points, spacing * 0.62, colors.astype(np.uint8))
            self.on_change()

    def marks(self) -> Marks:
        return self.primitives

    def tint(self) -> crepe.Color:
        return crepe.Color(255, 255, 255, round(255 * self.opacity))


class HeatMapFade(crepe.Script):
    def start(self) -> None:
        self.after(1.2, self.owner.destroy)

    def update(self, dt: float) -> None:
        heat_map = self.owner[HeatMap]
        heat_map.opacity = max(heat_map.opacity - dt / 1.2, 0)
        heat_map.on_change()


class DemolitionGame(crepe.Script):
    def start(self) -> None:
        self.use_flow = True
        self.preview = self.scene.spawn(HeatMap(0.5, -1))[HeatMap]
        self.status = spawn_hud(
            self.scene, "Click: set off a charge    F: direct or flowing    R: rebuild"
        )
        self.on(crepe.Click, self.detonate_charge)
        self.on(Blast, self.handle_blast)
        self.on(Shattered, self.handle_shattered)
        build_bunker(self.scene)

    def explode_at(self, position: Vec2, dry_run: bool) -> Blast:
        return explode(
            self.scene,
            position,
            BLAST_RADIUS,
            BLAST_IMPULSE,
            BLAST_DAMAGE,
            self.use_flow,
            dry_run=dry_run,
            field=True,
        )

    def detonate_charge(self, click: crepe.Click) -> None:
        for barrel in self.scene.components(Explosive):
            barrel.charge = replace(barrel.charge, flow=self.use_flow)
        self.explode_at(click.position, dry_run=False)

    def handle_blast(self, blast: Blast) -> None:
        if blast.source:
            description = "barrel"
        else:
            description = "flowing blast" if blast.charge.flow else "direct blast"
        self.scene.emit(Report(f"A {description} reaches {len(blast.hits)} things"))
        self.scene.spawn(HeatMap(1, -1), HeatMapFade())[HeatMap].set_blast(blast)
        SMOKE.burst(self.scene, blast.position, 6)
        play_sound(self.scene, "boom")

    def handle_shattered(self, event: Shattered) -> None:
        self.scene.emit(Report(f"A door breaks into {len(event.shards)} shards"))
        for shard in event.shards:
            shard[Rigidbody].damping = shard[Rigidbody].angular_damping = 3

    def fixed_update(self, dt: float) -> None:
        self.use_flow ^= self.scene.input.pressed("f")
        if self.scene.input.pressed("r"):
            build_bunker(self.scene)

    def update(self, dt: float) -> None:
        blast = self.explode_at(self.scene.input.mouse, dry_run=True)
        self.preview.set_blast(blast)
        self.status.text = (
            f"{'Flowing' if self.use_flow else 'Direct'} blast     "
            f"From here it would set off {len(blast.chain)} barrels"
        )


def build_bunker(scene: Scene) -> None:
    for obj in scene.find_all(crepe.Collider):
        obj.destroy()
    for row, line in enumerate(reversed(BUNKER_MAP.split())):
        for column, symbol in enumerate(line):
            position = Vec2(column, row)
            if symbol == "#":
                scene.spawn(BoxCollider(1, 1, material=CONCRETE), Fill("#8d96a3"), at=position)
            elif symbol in "|-":
                door = BoxCollider(0.2, 1, material=WOOD, angle=(symbol == "-") * np.pi / 2)
                scene.spawn(door, Fill("#d9a866"), Health(25), Breakable(7), at=position)
            elif symbol == "c":
                body = spawn_crate(scene, position, mass=15)[Rigidbody]
                body.damping = body.angular_damping = 3
            elif symbol == "o":
                scene.spawn(
                    Rigidbody(30, damping=3),
                    CircleCollider(0.36, material=STEEL),
                    Fill("#d6402f", outline=LINE_COLOR),
                    Fill("#ffd23f", CircleCollider(0.13)),
                    Health(30),
                    Explosive(3.5, 60, 100, delay=0.2, field=True),
                    at=position,
                )


def build(scene: Scene) -> None:
    scene.gravity = (0, 0)
    scene.spawn(crepe.Camera(height=18.5, width=32, background="#1c2430"), at=(15, 7))
    scene.spawn(Fill("#36424f", BoxCollider(31, 15), order=-2), at=(15, 7))
    scene.spawn(DemolitionGame())


def autoplay(scene: Scene) -> None:
    def place_charge(position: Vec2) -> None:
        scene.input.tap("f")
        scene.input.move_mouse(position)
        scene.after(1, lambda: scene.input.click(position))

    for index, position in enumerate([(5, 10), (16, 7), (11, 4), (24, 7)]):
        scene.after(2 * index, partial(place_charge, Vec2(*position)))
