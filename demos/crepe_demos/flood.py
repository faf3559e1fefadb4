"""Blow up a dam, and watch the water carry crates downstream."""

import crepe
from crepe import BoxCollider, Fill, PolygonCollider, Rigidbody, Scene
from crepe.materials import STEEL, WOOD
from crepe_adapters import Blast, Terrain, explode
from crepe_adapters.liquid import Drain, Liquid, Spout
from crepe_demos.common import LINE_COLOR, Report, spawn_background, spawn_crate, spawn_hud
from crepe_demos.effects import spawn_blast_effects

SECONDS = 10
VALLEY = [
    (-30, 7), (-0.8, 7), (0, 5.6), (0.4, 2.2), (3, 1.7), (7.5, 1.6), (11, 0.7), (14, 0.4),
    (17, 0.2), (19.5, 0.3), (21.5, 1.4), (23, 4), (23.6, 7.5), (50, 7.5), (50, -20), (-30, -20),
]  # fmt: skip
DAM = [(6.4, 1.2), (7.9, 1.2), (7.2, 5.6), (6.5, 5.6)]
BOAT_HULL = [
    (-1, 0.5), (-0.7, 0), (0.7, 0), (1, 0.5),
    (0.85, 0.5), (0.62, 0.12), (-0.62, 0.12), (-0.85, 0.5),
]  # fmt: skip
CONTROLS = "Click: blast    Right click: drop a crate    S: drop steel    Hold W: pour    R: again"


class FloodGame(crepe.Script):
    def start(self) -> None:
        scene = self.scene
        self.water = water = scene.spawn(Liquid(0.07, order=3))[Liquid]
        water.fill((0.1, 1.6), (6.6, 5.1))
        self.spout = scene.spawn(Spout(water, 5, 0.4), angle=-1.57)
        scene.spawn(Drain(water, 12), at=(12, -20))
        self.status = spawn_hud(scene, CONTROLS)
        self.on(crepe.Click, self.handle_click)
        self.on(Blast, lambda blast: spawn_blast_effects(scene, blast))
        self.every(2, self.report_progress)

    def handle_click(self, click: crepe.Click) -> None:
        if click.button == "left":
            blast = explode(self.scene, click.position, 3, 90, 110)
            self.scene.emit(Report(f"A blast digs {len(blast.craters)} craters"))
        else:
            spawn_crate(self.scene, click.position, 0.6)

    def report_progress(self) -> None:
        water_fraction = (self.water.positions[:, 0] > 8).mean()
        crate_count = sum(obj.position.x > 8 for obj in self.scene.find_all(tag="crate"))
        text = f"{water_fraction:.0%} of the water and {crate_count} crates are past the dam"
        self.scene.emit(Report(text))

    def fixed_update(self, dt: float) -> None:
        inputs = self.scene.input
        self.spout.position = inputs.mouse
        self.spout.enabled = inputs.held("w")
        if inputs.pressed("s"):
            collider = BoxCollider(0.5, 0.5, material=STEEL)
            self.scene.spawn(
                Rigidbody(), collider, Fill("#6c727b", outline=LINE_COLOR), at=inputs.mouse
            )
        if inputs.pressed("r"):
            self.scene.switch(build)

    def update(self, dt: float) -> None:
        self.status.text = f"{self.water.count:,} particles of water     Click the foot of the dam"


def build(scene: Scene) -> None:
    scene.spawn(crepe.Camera(13, width=25), at=(11.5, 4.2))
    spawn_background(scene, 0, 23, -2)
    scene.spawn(Terrain(VALLEY))
    scene.spawn(Terrain(DAM, color="#b9bec5", surface=None))
    for x in (1.5, 3, 4.4, 5.6):
        spawn_crate(scene, (x, 5.05), 0.6)
    for x, row_count in ((15.2, 2), (15.85, 3), (16.5, 1)):
        for row in range(row_count):
            spawn_crate(scene, (x, 0.7 + 0.6 * row), 0.6)
    boat_components = (
        Rigidbody(),
        PolygonCollider(BOAT_HULL, material=WOOD),
        Fill("#d6402f", outline=LINE_COLOR),
    )
    scene.spawn(*boat_components, at=(19, 0.35))
    scene.spawn(FloodGame())


def autoplay(scene: Scene) -> None:
    scene.after(1.2, lambda: scene.input.click((7.45, 4.5)))
    scene.after(1.4, lambda: scene.input.click((7.5, 2.4)))
