"""Lead four troopers into a base, turn by turn, against AI guards that defend it."""

import contextlib
import itertools
import statistics
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

import crepe
from crepe import CircleCollider, Dots, Fill, Line, Scene, Sprite, Text, Vec2
from crepe_adapters import Blast, Died, Traces
from crepe_adapters.tactics import WEAPONS, Attack, Battlefield, IllegalOrder, Tile, Unit, act
from crepe_demos import art
from crepe_demos.common import (
    LINE_COLOR,
    FadeOut,
    Report,
    clamp,
    continue_game,
    save_game,
    show_notice,
    spawn_autoplay_script,
    spawn_hud,
    spawn_menu,
)
from crepe_demos.effects import play_sound, spawn_blast_effects

SECONDS = 22
FIRE_MODES = ("snap", "aimed", "auto", "grenade")
CONTROLS = (
    "Click: move    Right click: attack    1-4: mode    Tab: next    R: reload    E: end turn    "
    "S: save    L: load"
)
TILE_IMAGES = {name: np.asarray(image) for name, image in art.draw_squad_tiles().items()}
BASE_MAP = """
..........######################
..........#.....%......#.T.T.T.#
...c......=..c..%..c...#.......#
..........#.....+......+.T.T.T.#
..........#.....%......#.......#
......c...###+#####+####.T.T.G.#
..........+............=...T...#
..........#..c.....c...###+#####
....c.....###+####%%%###.......#
..........#.....#......=...c...#
.......c..=..G..+......#.......#
..........#.....#..c...+.....c.#
..........######################
"""
TERMINAL_TILE = 27, 6
"""Autoplay shoots this one, which sets off the others."""
SQUAD = (
    ("Ash", "L80", (1, 3)),
    ("Birch", "Marsec auto", (2, 5)),
    ("Cedar", "Sniper rifle", (1, 6)),
    ("Dale", "Auto cannon", (2, 9)),
)
GUARDS = (
    ("M50", (14, 3)),
    ("Shotgun", (21, 6)),
    ("L50", (20, 10)),
    ("Marsec pistol", (26, 10)),
    ("M4000", (28, 2)),
)


class Mission(crepe.Script):
    def start(self) -> None:
        scene = self.scene
        self.field = field = Battlefield.from_text(BASE_MAP, scene=scene)
        self.spawn_units()
        map_centre = field.position((31, 12)) / 2
        self.map_sprite = scene.spawn(
            Sprite(field.picture(art=TILE_IMAGES), *field.size, crisp=True, order=-2), at=map_centre
        )[Sprite]
        self.camera = crepe.Camera(16.5, background="#141b24")
        scene.spawn(self.camera, at=map_centre)
        self.cursor = scene.spawn(
            Line([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)], "#ffd23f", 0.07, loop=True)
        )
        self.selection_ring = scene.spawn(
            Line([Vec2.polar(0.5, index * 0.3927) for index in range(16)], "white", 0.06, loop=True)
        )
        self.path_preview = scene.spawn(Dots(color="#7ee081", radius=0.1))[Dots]
        self.aim_line = scene.spawn(Line(color="#ffd23f80"))[Line]
        self.status = spawn_hud(scene, CONTROLS)
        scene.spawn(Fill("#10161fdd", crepe.BoxCollider(20_000, 30), screen="bottom"), at=(0, 53))
        self.hint = scene.spawn(Text("", "#ffd23f", 18, screen="bottom"), at=(0, 41))[Text]
        self.selected_unit = field.units[0]
        self.mode = FIRE_MODES[0]
        self.displayed_state: tuple[object, ...] = ()
        self.blast_position = map_centre
        self.blast_focus_end_time = 0.0
        self.orders: deque[Callable[[], object]] = deque()
        """A timer runs these one at a time, which paces moves and shots. One that shows nothing
        returns False. Unlike a generator, they can be saved."""
        traces = scene.system(Traces)
        traces.tracer_seconds = 0.9
        traces.tracer_width = 0.07
        traces.hole_radius = 0.05
        self.on(crepe.Click, self.handle_click)
        self.on(crepe.KeyDown, self.handle_key_down)
        self.on(crepe.Scroll, self.handle_scroll)
        self.on(Attack, self.show_attack)
        self.on(Blast, self.show_blast)
        self.on(Died, self.show_death)
        self.every(0.16, self.run_next_order)

    def spawn_units(self) -> None:
        field = self.field
        for name, weapon, tile in SQUAD:
            items = WEAPONS[weapon], WEAPONS["AP50 grenade"]
            trooper = Unit(field, "Squad", tile, items, health=110, armour=10, skill=60, name=name)
            self.add_unit_drawables(trooper, "#3f8fd2")
        for number, (weapon, tile) in enumerate(GUARDS, 1):
            name = f"Guard {number}"
            guard = Unit(field, "Guards", tile, [WEAPONS[weapon]], facing=4, health=60, name=name)
            self.add_unit_drawables(guard, "#d6402f")
        self.sentry = guard  # acts only once the other guards are dead

    def add_unit_drawables(self, unit: Unit, color: str) -> None:
        unit.owner.add(Line([(0, -0.15), (0.55, -0.1)], LINE_COLOR, 0.13, order=2))
        unit.owner.add(Fill(color, CircleCollider(unit.size / 2), outline=LINE_COLOR, order=2))

    def handle_scroll(self, scroll: crepe.Scroll) -> None:
        self.camera.zoom = clamp(self.camera.zoom * 1.15**scroll.amount, 0.6, 2.5)

    def show_attack(self, attack: Attack) -> None:
        play_sound(self.scene, "crack" if attack.shot else "thud")
        if not attack.hit:
            self.scene.spawn(
                Text("\N{MULTIPLICATION SIGN}", "#ff6b5e", 0.9, order=12),
                FadeOut(2.5),
                at=attack.end,
            )

    def show_blast(self, blast: Blast) -> None:
        spawn_blast_effects(self.scene, blast)
        self.blast_position = blast.position
        self.blast_focus_end_time = self.scene.time + 1.2
        if blast.chain:
            self.scene.emit(Report(f"A chain of {len(blast.chain) + 1} blasts"))

    def show_death(self, death: Died) -> None:
        if death.object.name:
            self.scene.emit(Report(f"{death.object.name} falls: {death.cause}"))

    def handle_click(self, click: crepe.Click) -> None:
        if not self.orders and (tile := self.field.tile_at(click.position)):
            unit = self.selected_unit
            other = self.field.unit_at(tile)
            if click.button == "left" and other and other.team == "Squad":
                self.selected_unit = other
            elif click.button == "left":
                self.orders += [partial(unit.step, *step) for step in unit.route(tile)]
            elif self.mode == "grenade":
                self.orders.append(partial(self.throw_grenade, unit, tile))
            else:
                round_count = 3 if self.mode == "auto" else 1
                self.orders += [partial(unit.fire, tile, self.mode)] * round_count

    def handle_key_down(self, event: crepe.KeyDown) -> None:
        if event.key in ("1", "2", "3", "4"):
            self.mode = FIRE_MODES[int(event.key) - 1]
        elif event.key == "s":
            show_notice(self.scene, save_game(self.scene), "#7ee081")
        elif event.key == "l":
            continue_game(self.scene, build_mission, SAVED_TYPES)
        elif event.key == "tab" and not self.orders:
            self.select_next_unit()
        elif event.key == "r" and not self.orders:
            self.orders.append(self.selected_unit.reload)
        elif event.key == "e" and not self.orders:
            self.orders.append(self.start_guard_turn)

    def select_next_unit(self) -> None:
        squad = [unit for unit in self.field.units if unit.team == "Squad"] or [self.selected_unit]
        index = squad.index(self.selected_unit) + 1 if self.selected_unit in squad else 0
        self.selected_unit = squad[index % len(squad)]

    def throw_grenade(self, unit: Unit, tile: Tile) -> None:
        grenade = next((item for item in unit.inventory if not item.kind.modes), None)
        if grenade is None or unit.points < unit.cost("prime") + unit.cost("throw") + 4:
            raise IllegalOrder("too few points" if grenade else "no grenade")
        if unit.throw_range(grenade) >= self.field.position(tile).distance(unit.owner.position):
            unit.prime(grenade)
        end = unit.throw(grenade, tile).end
        self.scene.spawn(
            Fill("#7ee081", CircleCollider(0.16), outline=LINE_COLOR), at=end, tag="grenade"
        )

    def fire_aimed_shot(self, unit: Unit, tile: Tile) -> None:
        self.selected_unit = unit
        with contextlib.suppress(IllegalOrder):
            unit.fire(tile, "aimed")

    def start_guard_turn(self) -> bool:
        self.field.end_turn()
        for marker in self.scene.find_all(tag="grenade"):
            marker.destroy()
        guards = [unit for unit in self.field.units if unit.team == "Guards"]
        guards = [unit for unit in guards if unit is not self.sentry] or guards
        self.orders += [*(partial(self.run_ai_order, unit) for unit in guards), self.end_guard_turn]
        return False

    def end_guard_turn(self) -> None:
        self.field.end_turn()
        self.select_next_unit()

    def run_ai_order(self, unit: Unit) -> bool:
        """Give `unit` one order, and queue its next. Return whether the player can see it."""
        item_count = len(unit.inventory)
        if not list(itertools.islice(act(unit), 1)):
            return False
        if len(unit.inventory) == item_count:  # after a throw, it keeps away from its grenade
            self.orders.appendleft(partial(self.run_ai_order, unit))
        is_visible = unit.alive and bool(self.field.visible("Squad")[unit.tile[::-1]])
        if is_visible:
            self.selected_unit = unit
        return is_visible

    def run_next_order(self) -> None:
        try:
            while self.orders and self.orders.popleft()() is False:
                pass
        except IllegalOrder as error:
            self.orders.clear()
            show_notice(self.scene, str(error))
        if not (self.selected_unit.alive or self.orders):
            self.select_next_unit()
        if self.field.winner or not self.field.units:
            result = f"Winner: {self.field.winner or 'nobody'}"
            self.scene.emit(Report(result))
            self.scene.switch(lambda scene: spawn_menu(scene, result, "Again?", build_mission))

    def show_preview(self, tile: Tile, is_visible: bool) -> None:
        unit = self.selected_unit
        hints = []
        route = unit.route(tile)
        self.path_preview.points = [self.field.position(step) for step, _ in route]
        if route:
            hints.append(f"Move: {sum(cost for _, cost in route)} points")
        self.aim_line.points = []
        with contextlib.suppress(IllegalOrder):
            if self.mode == "grenade":
                blast_tiles = self.field.reach(tile, 90)
                self.path_preview.points = list(map(self.field.position, blast_tiles))
            elif is_visible and (chance := unit.hit_chance(tile, self.mode)):
                self.aim_line.points = [unit.owner.position, self.field.position(tile)]
                hints.append(
                    f"{self.mode.title()} shot: {chance:.0%} for {unit.cost(self.mode)} points"
                )
        self.hint.text = "     ".join([self.field[tile].name.title(), *hints])

    def update_camera(self, dt: float) -> None:
        is_watching_blast = self.scene.time < self.blast_focus_end_time
        focus = self.blast_position if is_watching_blast else self.selection_ring.position
        half_size = Vec2(13.5, 6.5) / self.camera.zoom
        lower = Vec2(-0.5, -12.5) + half_size
        upper = Vec2(31.5, 0.5) - half_size
        # The median clamps `focus` even if the view is larger than the map and the bounds cross.
        goal = Vec2(*map(statistics.median, zip(lower, focus, upper, strict=True)))
        camera = self.camera.owner
        camera.position += (goal - (0, 0.4) - camera.position) * min(3 * dt, 1)

    def update_visibility(self, tile: Tile | None) -> None:
        """Redraw the fog of war, and the preview for the pointer's `tile`."""
        field = self.field
        visibility = field.visible("Squad")
        self.map_sprite.image = field.picture("Squad", TILE_IMAGES)
        for unit in field.units:
            for drawable in unit.owner.get_all(crepe.Drawable):
                drawable.enabled = bool(visibility[unit.tile[::-1]])
        self.path_preview.points = []
        self.aim_line.points = []
        self.hint.text = ""
        if tile and self.selected_unit.alive and field.team == "Squad":
            self.show_preview(tile, bool(visibility[tile[::-1]]))

    def update(self, dt: float) -> None:
        field = self.field
        unit = self.selected_unit
        tile = self.field.tile_at(self.scene.input.mouse)
        self.selection_ring.position = field.position(unit.tile)
        self.update_camera(dt)
        self.cursor.position = field.position(tile) if tile else (0, 999)
        state = (
            tile,
            unit,
            self.mode,
            field.tile_objects.change_count,
            [(other.tile, other.facing, other.points) for other in field.units],
        )
        if state != self.displayed_state:
            self.displayed_state = state
            self.update_visibility(tile)
        weapon = f"{unit.weapon.kind.name} ({unit.weapon.rounds})" if unit.weapon else ""
        labels = f"Points {unit.points}", f"Health {unit.health.value:.0f}", f"Mode: {self.mode}"
        self.status.text = "     ".join([str(unit.owner.name), weapon, *labels])


SAVED_TYPES: list[type] = [Mission, FadeOut]


def build_mission(scene: Scene) -> None:
    scene.spawn(Mission())


def build(scene: Scene) -> None:
    spawn_menu(
        scene,
        "Squad",
        "Clear the base. Terminals and gas tanks explode.",
        build_mission,
        SAVED_TYPES,
    )


def autoplay(scene: Scene) -> None:
    def start_turn_if_idle() -> None:
        for game in scene.components(Mission):
            if game.orders:
                continue
            for unit in [unit for unit in game.field.units if unit.team == "Squad"]:
                if unit.owner.name == "Cedar" and game.field[TERMINAL_TILE].explosion:
                    game.orders.append(partial(game.fire_aimed_shot, unit, TERMINAL_TILE))
                else:
                    game.orders.append(partial(game.run_ai_order, unit))
            game.orders.append(game.start_guard_turn)
            scene.input.move_mouse(game.field.position(game.field.units[-1].tile))

    spawn_autoplay_script(scene).every(1, start_turn_if_idle)
