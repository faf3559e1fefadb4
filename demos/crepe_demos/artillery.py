"""Two squads take turns with grenades, a bow and a rifle, on destructible terrain."""

from functools import partial
from typing import NamedTuple

import numpy as np

import crepe
from crepe import BoxCollider, Fill, GameObject, Line, Rigidbody, Scene, Text, Vec2
from crepe_adapters import (
    ARROW,
    Ball,
    Blast,
    Damaged,
    Died,
    Grenade,
    Health,
    PathDots,
    Terrain,
    Traces,
    ammo,
    explode,
    find_throw,
    fire,
    hurt,
    predict,
    shoot_arrow,
)
from crepe_demos.common import (
    LINE_COLOR,
    SKY_COLOR,
    FadeOut,
    Report,
    save_game,
    spawn_autoplay_script,
    spawn_background,
    spawn_hud,
    spawn_menu,
    spawn_soldier,
)
from crepe_demos.effects import SPARKS, play_sound, spawn_blast_effects

SECONDS = 90
LEVEL_WIDTH = 40
SEA_LEVEL = 0.0
TEAMS = {"Green": ("#5d8c3c", (4, 10), 1), "Red": ("#c0392b", (30, 36), -1)}
"""The colour, spawn x coordinates and facing of each team."""
WEAPONS = ("grenade", "bow", "rifle")
PROJECTILES = {"grenade": Ball(radius=0.15, drag=0.008), "bow": ARROW}
MAX_SPEEDS = {"grenade": 25, "bow": 34}
SOIL = crepe.Material(name="soil", friction=1.2, strength=0.4)
SPEED_PER_METRE = 4  # launch speed in m/s per metre from the hand to the pointer
BLAST_RADIUS = 3.6
BLAST_IMPULSE = 240
BLAST_DAMAGE = 70
KILL_CAM_SECONDS = 1.5


class Attack(NamedTuple):
    weapon: str
    pointer: Vec2
    """The pointer position in world space, which sets the direction and launch speed."""


class ScoredAttack(NamedTuple):
    score: float
    attack: Attack


def get_hand_position(unit: GameObject) -> Vec2:
    return unit.position + (0, 0.45)


def is_grounded(unit: GameObject) -> bool:
    return bool(unit.scene.raycast(unit.position, unit.position - (0, 0.8), 0.2, ignore=unit))


def get_launch_velocity(unit: GameObject, attack: Attack) -> Vec2:
    offset = attack.pointer - get_hand_position(unit)
    return (offset * SPEED_PER_METRE).limited(MAX_SPEEDS[attack.weapon])


def choose_attack(unit: GameObject, allies: list[GameObject], enemies: list[GameObject]) -> Attack:
    """Score each weapon on each enemy by dry run. Return a high-scoring one, with aim error."""
    scene = unit.scene
    start = get_hand_position(unit)
    fallback_pointer = start + ((enemies[0].position - start).normalized() + (0, 1.4)) * 3
    candidates = [ScoredAttack(-1.0, Attack("grenade", fallback_pointer))]
    for enemy in enemies:
        hits = fire(scene, start, enemy, ammo.RIFLE_556, by=unit, dry_run=True).passes
        score = sum(hit.damage * ((hit.object in enemies) - (hit.object in allies)) for hit in hits)
        pointer = enemy.position + (0, scene.random.gauss(0, 0.45))
        candidates.append(ScoredAttack(score, Attack("rifle", pointer)))
        for weapon, ball in PROJECTILES.items():
            max_speed = MAX_SPEEDS[weapon] * 0.95
            throw = find_throw(scene, start, enemy, max_speed, ball, by=unit, min_time=1.5)
            if not throw:
                continue
            score = 55.0
            if weapon == "grenade":
                centre = predict(scene, start, throw.velocity, throw.time, ball, by=unit).end
                blast = explode(
                    scene, centre, BLAST_RADIUS, BLAST_IMPULSE, BLAST_DAMAGE, dry_run=True
                )
                score = sum(map(blast.damage_to, enemies)) - 2 * sum(map(blast.damage_to, allies))
            velocity = throw.with_error(0.025, 0.035 if weapon == "grenade" else 0.004).velocity
            pointer = start + velocity / SPEED_PER_METRE
            candidates.append(ScoredAttack(score, Attack(weapon, pointer)))
    best = max(candidates, key=lambda candidate: candidate.score * scene.random.uniform(0.4, 1))
    return best.attack


class Trooper(crepe.Script):
    def start(self) -> None:
        self.owner.add(Line([(-0.6, 1.25), (0.6, 1.25)], LINE_COLOR, 0.24, order=6))
        self.health_bar = self.owner.add(Line(color="#7ee081", width=0.14, order=7))

    def fixed_update(self, dt: float) -> None:
        if self.owner.position.y < SEA_LEVEL:
            hurt(self.owner, 1000, cause="drowning")

    def update(self, dt: float) -> None:
        health_fraction = self.owner[Health].value / 100
        self.health_bar.points = [(-0.6, 1.25), (1.2 * health_fraction - 0.6, 1.25)]
        self.health_bar.color = "#7ee081" if health_fraction > 0.4 else "#ff6b5e"


class Match(crepe.Script):
    transient_attributes = ("history", "undo_snapshot")
    undo_snapshot: crepe.Snapshot | None = None
    """The game just before the player's last shot."""

    def on_load(self) -> None:
        self.history = crepe.History(self.scene, KILL_CAM_SECONDS)

    def start(self) -> None:
        self.on_load()
        self.status = spawn_hud(
            self.scene,
            "Click: attack    1-3: grenade, bow, rifle    ← →: walk    Space: jump    U: undo shot",
        )
        self.preview = self.scene.spawn(PathDots(LINE_COLOR, 0.07, 0.5, order=4))[PathDots]
        self.aim_line = self.scene.spawn(Line(color="#c0392b99", width=0.04, order=4))[Line]
        self.turn_marker = self.scene.spawn(Text("▼", LINE_COLOR, 0.8, order=6))
        self.weapon = WEAPONS[0]
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.KeyDown, self.handle_key_down)
        self.on(Blast, self.show_blast)
        self.on(Damaged, self.show_damage)
        self.on(Died, self.report_death)
        self.spawn_level()
        self.turn = -1
        self.start_next_turn()

    def spawn_level(self) -> None:
        xs = np.linspace(0, LEVEL_WIDTH, 81)
        rng = self.scene.random
        heights = 4.5 + sum(
            amplitude * np.sin(xs / scale + rng.uniform(0, 7))
            for amplitude, scale in ((1.1, 4), (0.45, 1.9))
        )
        heights += (
            3.4 * np.exp(-(((xs - LEVEL_WIDTH / 2) / 4) ** 2))
            - 6 * ((xs - LEVEL_WIDTH / 2) / (LEVEL_WIDTH / 2)) ** 40
        )
        self.scene.spawn(Terrain.from_heights(heights, 0.5, bottom=-4, material=SOIL))
        for team, (color, spawn_xs, facing) in TEAMS.items():
            for number, x in enumerate(spawn_xs, 1):
                foot_position = x, np.interp(x, xs, heights) + 0.2
                unit = spawn_soldier(self.scene, foot_position, color, f"{team} {number}", facing)
                unit.tag = team
                for component in (Rigidbody(70, lock_rotation=True), Health(100), Trooper()):
                    unit.add(component)

    def get_team_units(self, turn: int) -> list[GameObject]:
        return self.scene.find_all(tag=list(TEAMS)[turn % 2])

    def start_next_turn(self) -> None:
        self.turn += 1
        self.active_unit: GameObject | None = None
        allies = self.get_team_units(self.turn)
        enemies = self.get_team_units(self.turn + 1)
        if not (allies and enemies):
            result = f"{(allies or enemies)[0].tag} wins" if allies or enemies else "Nobody wins"
            self.scene.emit(Report(result))
            spawn_menu(self.scene, result, "Another round?", build_match)
            return
        self.scene.wind = (round(self.scene.random.uniform(-9, 9)), 0)
        self.active_unit = allies[self.turn // 2 % len(allies)]
        if self.turn % 2:
            self.after(0.9, self.play_computer_turn)
        elif self.turn:
            save_game(self.scene)

    def play_computer_turn(self) -> None:
        self.perform_attack(self.plan_attack())

    def plan_attack(self) -> Attack | None:
        enemies = self.get_team_units(self.turn + 1)
        if not (self.active_unit and enemies):
            return None
        return choose_attack(self.active_unit, self.get_team_units(self.turn), enemies)

    @property
    def player_unit(self) -> GameObject | None:
        """The active unit, if it is the player's turn."""
        return self.active_unit if self.turn % 2 == 0 else None

    def handle_click(self, click: crepe.Click) -> None:
        if self.player_unit and click.position != get_hand_position(self.player_unit):
            self.undo_snapshot = self.scene.create_snapshot()
            self.perform_attack(Attack(self.weapon, click.position))

    def handle_key_down(self, event: crepe.KeyDown) -> None:
        if event.key == "u" and self.undo_snapshot:
            self.scene.restore_snapshot(self.undo_snapshot, keep_input=True)

    def perform_attack(self, attack: Attack | None) -> None:
        scene = self.scene
        unit = self.active_unit
        self.active_unit = None
        if unit is None:
            return
        projectile = None
        if attack and attack.weapon == "rifle":
            shot = fire(scene, get_hand_position(unit), attack.pointer, ammo.RIFLE_556, by=unit)
            SPARKS.burst(scene, shot.end, 10)
            play_sound(scene, "crack", unit.position.x / LEVEL_WIDTH - 0.5)
        elif attack and attack.weapon == "bow":
            velocity = get_launch_velocity(unit, attack)
            projectile = shoot_arrow(
                scene, get_hand_position(unit), velocity, damage=55, length=1.1, by=unit
            )
            play_sound(scene, "twang", unit.position.x / LEVEL_WIDTH - 0.5)
        elif attack:
            velocity = get_launch_velocity(unit, attack)
            throw = predict(
                scene, get_hand_position(unit), velocity, 0.5, PROJECTILES["grenade"], by=unit
            )
            projectile = throw.launch(
                Grenade(6, BLAST_RADIUS, BLAST_IMPULSE, BLAST_DAMAGE, impact=0)
            )
        scene.emit(Report(f"{unit.name} uses the {attack.weapon if attack else 'turn'}"))
        self.wait_for_projectile(projectile)

    def wait_for_projectile(self, projectile: GameObject | None) -> None:
        """Poll until `projectile` is destroyed or stuck, then schedule the next turn."""
        if projectile and projectile.alive and projectile.position.y < SEA_LEVEL:
            projectile.destroy()
        if projectile and projectile.alive and not projectile.parent:
            self.after(0.1, partial(self.wait_for_projectile, projectile))
        else:
            self.after(1.5, self.start_next_turn)

    def show_blast(self, blast: Blast) -> None:
        spawn_blast_effects(self.scene, blast)

    def show_damage(self, event: Damaged) -> None:
        label = Text(f"-{event.amount:.0f}", "#b3261e", 0.9, order=9)
        self.scene.spawn(label, FadeOut(1.5, velocity=(0, 1)), at=event.object.position + (0, 1.9))
        self.scene.emit(Report(f"{event.object.name} loses {event.amount:.0f}"))

    def report_death(self, death: Died) -> None:
        self.scene.emit(Report(f"{death.object.name} is out: {death.cause}"))
        self.after(0.6, partial(self.play_kill_cam, death.object))

    def play_kill_cam(self, victim: GameObject) -> None:
        camera = crepe.Camera(height=9, lag=0.2, background=SKY_COLOR)
        self.history.play(
            KILL_CAM_SECONDS, 0.4, camera=camera, follow=victim, overlay=spawn_kill_cam_label
        )

    def fixed_update(self, dt: float) -> None:
        inputs = self.scene.input
        for number, weapon in enumerate(WEAPONS, 1):
            if inputs.pressed(str(number)):
                self.weapon = weapon
                break
        if self.active_unit and (not self.active_unit.alive or self.active_unit[Health].dead):
            self.active_unit = None
            self.after(1.5, self.start_next_turn)
        if (unit := self.player_unit) and is_grounded(unit):
            body = unit[Rigidbody]
            direction = inputs.axis("left", "right")
            if direction or inputs.pressed("space"):
                vertical_speed = 5.5 if inputs.pressed("space") else body.velocity.y
                body.velocity = (2.5 * direction, vertical_speed)

    def update(self, dt: float) -> None:
        unit = self.player_unit if self.player_unit and self.player_unit.alive else None
        pointer = self.scene.input.mouse
        throw = None
        self.aim_line.points = (
            [get_hand_position(unit), pointer] if unit and self.weapon == "rifle" else []
        )
        if unit and self.weapon in PROJECTILES:
            velocity = get_launch_velocity(unit, Attack(self.weapon, pointer))
            ball = PROJECTILES[self.weapon]
            throw = predict(self.scene, get_hand_position(unit), velocity, 1.0, ball, by=unit)
        self.preview.show(throw)
        self.turn_marker.position = (
            self.active_unit.drawn_position + (0, 2)
            if self.active_unit and self.active_unit.alive
            else (0, -99)
        )
        wind = self.scene.wind.x
        turn = "Your turn" if self.turn % 2 == 0 else "Red's turn"
        self.status.text = (
            f"{turn}     Weapon: {self.weapon}     Wind {'←→'[wind > 0]} {abs(wind):g} m/s"
        )


SAVED_TYPES: list[type] = [Match, Trooper, FadeOut]


def spawn_kill_cam_label(scene: Scene) -> None:
    scene.spawn(Text("Kill-cam    Any key: skip", "#b3261e", 26, screen="top"), at=(0, -60))


def spawn_scenery(scene: Scene) -> None:
    scene.spawn(
        crepe.Camera(height=24, width=LEVEL_WIDTH + 3, background=SKY_COLOR),
        at=(LEVEL_WIDTH / 2, 9),
    )
    spawn_background(scene, 0, LEVEL_WIDTH, horizon=4)
    scene.spawn(
        Fill("#2f78c4d8", BoxCollider(400, 40), order=8), at=(LEVEL_WIDTH / 2, SEA_LEVEL - 19.6)
    )


def build(scene: Scene) -> None:
    spawn_scenery(scene)
    spawn_menu(
        scene,
        "Artillery",
        "You are Green. Take turns, and mind the wind.",
        build_match,
        SAVED_TYPES,
    )


def build_match(scene: Scene) -> None:
    spawn_scenery(scene)
    traces = scene.system(Traces)
    traces.tracer_seconds = 0.8
    traces.tracer_width = 0.08
    traces.hole_radius = 0.04
    scene.spawn(Match())


def autoplay(scene: Scene) -> None:
    def take_turn() -> None:
        for match in scene.components(Match):
            if match.player_unit and (attack := match.plan_attack()):
                scene.input.tap(str(WEAPONS.index(attack.weapon) + 1))
                scene.input.move_mouse(attack.pointer)
                scene.after(0.6, partial(scene.input.click, attack.pointer))

    spawn_autoplay_script(scene).every(0.9, take_turn)
