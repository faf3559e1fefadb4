"""Shoot through rows of wood, glass, steel and concrete with four types of ammunition."""

from collections.abc import Sequence
from typing import NamedTuple

import crepe
from crepe import BoxCollider, CapsuleCollider, Fill, Line, Scene, Text, Vec2
from crepe.materials import CONCRETE, GLASS, STEEL, WOOD
from crepe_adapters import Pass, Traces, ammo, fire
from crepe_demos.common import LINE_COLOR, Report, clamp, spawn_hud
from crepe_demos.effects import SPARKS, SPLINTERS, play_sound

SECONDS = 15
AMMO_TYPES = (ammo.PISTOL_9MM, ammo.RIFLE_556, ammo.ARMOUR_PIERCING, ammo.BUCKSHOT)
GUN_X = -5.0


class TargetRow(NamedTuple):
    material: crepe.Material
    thickness: float
    color: str
    y: float


TARGET_ROWS = (
    TargetRow(WOOD, 0.10, "#d9a866", 3.45),
    TargetRow(GLASS, 0.04, "#8fd3f0", 2.45),
    TargetRow(STEEL, 0.01, "#e3e9f0", 1.45),
    TargetRow(CONCRETE, 0.30, "#a9adb3", 0.45),
)
TABLE_COLUMNS = (
    ("", 60),
    ("Material", 170),
    ("Thickness", 300),
    ("Speed in", 420),
    ("Speed out", 540),
    ("Damage", 650),
    ("", 780),
)
"""The title of each column, and its x offset in pixels."""
MAX_TABLE_ROWS = 8


def get_outcome(hit: Pass) -> str:
    return "ricochet" if hit.ricochet else "through" if hit.exit else "stops"


def format_table_row(number: int, hit: Pass) -> list[str]:
    speeds = f"{hit.speed_in:.0f} m/s", f"{hit.speed_out:.0f} m/s"
    thickness = f"{100 * hit.thickness:.1f} cm"
    damage = f"{hit.damage:.1f}"
    return [str(number), hit.collider.material.name, thickness, *speeds, damage, get_outcome(hit)]


class Gun(crepe.Script):
    def start(self) -> None:
        self.ammo = AMMO_TYPES[0]
        self.status = spawn_hud(
            self.scene, "Click: fire    1-4: ammo    ↑ ↓ or wheel: move the gun    C: clear"
        )
        self.columns = [
            self.scene.spawn(
                Text(title, size=14, screen="bottom", align="top-right"), at=(x - 430, 200)
            )[Text]
            for title, x in TABLE_COLUMNS
        ]
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.KeyDown, self.handle_key_down)
        self.on(crepe.Scroll, lambda scroll: self.move_gun(0.25 * scroll.amount))

    def handle_key_down(self, event: crepe.KeyDown) -> None:
        if event.key in ("1", "2", "3", "4"):
            self.ammo = AMMO_TYPES[int(event.key) - 1]
        if event.key == "c":
            self.scene.system(Traces).clear()

    def move_gun(self, dy: float) -> None:
        self.owner.position = GUN_X, clamp(self.owner.position.y + dy, 0.2, 3.8)

    def fixed_update(self, dt: float) -> None:
        self.move_gun(3 * dt * self.scene.input.axis("down", "up"))
        self.owner.angle = (self.scene.input.mouse - self.owner.position).angle

    def handle_click(self, click: crepe.Click) -> None:
        if click.position == self.owner.position:
            return
        hits = fire(
            self.scene, self.owner.position, click.position, self.ammo, by=self.owner
        ).passes
        play_sound(self.scene, "crack")
        for hit in hits:
            debris = SPLINTERS if hit.collider.material is WOOD else SPARKS
            normal = hit.exit_normal or hit.normal
            debris.burst(self.scene, hit.exit or hit.entry, 3, normal.angle)
        self.update_table(hits)
        self.report_shot(hits)

    def update_table(self, hits: Sequence[Pass]) -> None:
        table = [
            format_table_row(number, hit) for number, hit in enumerate(hits[:MAX_TABLE_ROWS], 1)
        ]
        for index, (column, (title, _)) in enumerate(zip(self.columns, TABLE_COLUMNS, strict=True)):
            column.text = "\n".join([title, *(row[index] for row in table)])

    def report_shot(self, hits: Sequence[Pass]) -> None:
        summary = ", ".join(
            f"{get_outcome(hit)} in {hit.collider.material.name}"
            for hit in hits
            if get_outcome(hit) != "through"
        )
        penetration_count = sum(get_outcome(hit) == "through" for hit in hits)
        self.scene.emit(Report(f"{self.ammo.name}: through {penetration_count}; {summary[:80]}"))

    def update(self, dt: float) -> None:
        labels = (
            f"[{number}: {ammo_type.name}]"
            if ammo_type is self.ammo
            else f" {number}: {ammo_type.name} "
            for number, ammo_type in enumerate(AMMO_TYPES, 1)
        )
        self.status.text = "   ".join(labels)


def build(scene: Scene) -> None:
    scene.spawn(crepe.Camera(height=8, width=13, background="#273140"), at=(0.3, 0.75))
    traces = scene.system(Traces)
    traces.tracer_seconds = 4
    traces.tracer_width = 0.025
    traces.hole_radius = 0.022
    scene.spawn(Fill("#46556b", BoxCollider(40, 4), order=-2), at=(0, 2))
    scene.spawn(BoxCollider(40, 0.2, material=STEEL), Fill("#8794a6"), at=(0, -0.1))
    scene.spawn(
        BoxCollider(0.6, 4, material=CONCRETE), Fill("#a9adb3", outline=LINE_COLOR), at=(6.4, 2)
    )
    for material, thickness, color, y in TARGET_ROWS:
        label = f"{material.name}, {100 * thickness:g} cm"
        scene.spawn(Text(label, "#dfe6ee", 0.2, align="right"), at=(-1.8, y + 0.27))
        for index in range(8):
            scene.spawn(
                BoxCollider(thickness, 0.8, material=material),
                Fill(color),
                at=(index * 0.95 - 1.4, y),
            )
    scene.spawn(Line([(GUN_X, 0), (GUN_X, 4)], "#2f3b4c", 0.08))
    barrel = (
        CapsuleCollider(0.8, 0.045, offset=(0.1, 0)),
        BoxCollider(0.5, 0.2, offset=(-0.3, -0.03)),
    )
    scene.spawn(Fill("#11161d", *barrel, order=11), Gun(), at=(GUN_X, TARGET_ROWS[0].y), name="gun")


def autoplay(scene: Scene) -> None:
    (gun,) = scene.components(Gun)
    # Each shot is the key of an ammunition type, the gun's y and the slope of the shot.
    shots = [
        (key, row.y + 0.2 - 0.2 * index, 0.0)
        for row in TARGET_ROWS
        for index, key in enumerate("123")
    ]
    shots += [("4", 3.45, 0.0), ("2", 0.2, -0.08)]

    def fire_next_shot() -> None:
        key, y, slope = shots[0]
        shots.append(shots.pop(0))
        scene.input.tap(key)
        scene.input.scroll((y - gun.owner.position.y) / 0.25)
        scene.input.click(Vec2(GUN_X + 4, y + 4 * slope))

    scene.after(0.1, fire_next_shot)
    scene.every(1, fire_next_shot)
