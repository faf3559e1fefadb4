"""The scenery, menus and HUD that the demos share."""

import math
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import crepe
from crepe import (
    BoxCollider,
    CapsuleCollider,
    CircleCollider,
    Fill,
    GameObject,
    Line,
    PolygonCollider,
    Rigidbody,
    Scene,
    Sprite,
    Text,
    Vec2,
    VecLike,
)
from crepe.materials import CONCRETE, DIRT, FLESH, WOOD

LINE_COLOR = "#1d2733"
SKY_COLOR = "#5aa9e6"


@dataclass(frozen=True)
class Report:
    """An event whose `text` is printed during autoplay and replays."""

    text: str


@dataclass
class Records(crepe.Component):
    """Top scores and best times. `values` is a Store in an interactive game, otherwise a dict."""

    transient = True

    values: MutableMapping[str, Any]
    save_path: Path | None = None
    """The demo's scene file. Autoplay has none, so that it cannot overwrite the player's."""


class _AutoplayScript(crepe.Script):
    transient = True


def clamp(value: float, minimum: float, maximum: float) -> float:
    return min(max(value, minimum), maximum)


def get_records(scene: Scene) -> MutableMapping[str, Any]:
    return next((records.values for records in scene.components(Records)), {})


def _get_save_path(scene: Scene) -> Path | None:
    return next((records.save_path for records in scene.components(Records)), None)


def save_game(scene: Scene) -> str:
    """Return a message for the player."""
    if (path := _get_save_path(scene)) is None:
        return "Autoplay does not save"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        crepe.save_scene(scene, path)
    except OSError as error:
        return str(error)
    return "Saved"


def continue_game(scene: Scene, build_game: Callable[[Scene], object], types: list[type]) -> None:
    """Switch to the last save. If there is none, or it cannot be read, show the reason."""
    path = _get_save_path(scene)
    try:
        if path is None:
            raise FileNotFoundError
        crepe.load_scene(path, build_game, types, into=scene)
    except FileNotFoundError:
        show_notice(scene, "There is no saved game")
    except OSError as error:
        show_notice(scene, str(error))


def show_notice(scene: Scene, text: str, color: str = "#ff6b5e") -> None:
    panel = Fill("#10161f", BoxCollider(12 * len(text) + 40, 38), screen="top")
    scene.spawn(panel, FadeOut(2), at=(0, -72))
    scene.spawn(Text(text, color, 20, screen="top"), FadeOut(2), at=(0, -60))


def spawn_menu(
    scene: Scene,
    title: str,
    subtitle: str,
    build_game: Callable[[Scene], object],
    saved_types: list[type] | None = None,
) -> None:
    """Spawn a menu whose Play button switches the scene to `build_game`.

    With `saved_types`, the classes in the game's scene file, it has a Continue button too.
    """
    scene.spawn(Fill("#10161fd8", BoxCollider(620, 380), screen="centre"))
    heading = scene.spawn(Text(title, size=50, screen="centre"), at=(0, 150))
    crepe.tween(heading, 0.6, ease="back", position=(0, 115))
    scene.spawn(Text(subtitle, "#c9d6e3", 20, screen="centre"), at=(0, 50))
    play_button = crepe.Button(
        "Play (Enter)", lambda: scene.switch(build_game), width=240, size=24, screen="centre"
    )
    scene.spawn(play_button, at=(0, -10 if saved_types else -35))
    if saved_types:
        resume = partial(continue_game, scene, build_game, saved_types)
        scene.spawn(
            crepe.Button("Continue (C)", resume, width=240, size=24, screen="centre"), at=(0, -72)
        )
        scene.on(crepe.KeyDown, lambda event: resume() if event.key == "c" else None)
    quit_button = crepe.Button(
        "Quit", scene.quit, width=240, size=24, background="#55606e", screen="centre"
    )
    scene.spawn(quit_button, at=(0, -134 if saved_types else -105))
    scene.input.bind("start", "enter", "pad start", "pad a")
    scene.on(
        crepe.ActionDown,
        lambda event: scene.switch(build_game) if event.action == "start" else None,
    )


def spawn_autoplay_script(scene: Scene) -> crepe.Script:
    """Return a persistent script for autoplay timers. It taps Enter once, to leave the menu."""
    script = _AutoplayScript()
    scene.spawn(script).persistent = True
    script.after(0.8, lambda: scene.input.tap("enter"))
    return script


def spawn_hud(scene: Scene, controls: str) -> Text:
    """Show `controls` along the bottom of the screen, and return the status line at the top."""
    scene.spawn(Fill("#10161fdd", BoxCollider(20_000, 76), screen="bottom"))
    scene.spawn(Text(f"{controls}    Esc: quit", size=16, screen="bottom"), at=(0, 9))
    status = Text(size=19, screen="top-left")
    scene.spawn(Fill("#10161fdd", BoxCollider(20_000, 84), screen="top"))
    scene.spawn(status, at=(14, -9))
    return status


def spawn_banner(scene: Scene, text: str) -> GameObject:
    panel = Fill("#10161fe8", BoxCollider(440, 34 * text.count("\n") + 90), screen="centre")
    return scene.spawn(panel, Text(text, size=26, screen="centre"))


def spawn_background(scene: Scene, left: float, right: float, horizon: float = 0.0) -> None:
    """Spawn the sky, sun, clouds and distant hills, behind all other drawables."""
    centre_x = (left + right) / 2
    width = right - left + 80
    gradient = np.linspace((90, 169, 230), (222, 239, 246), 64).astype(np.uint8)[:, None]
    scene.spawn(Sprite(gradient, width, 16, order=-20), at=(centre_x, horizon + 8))
    for radius, color in ((1.5, "#fff6d044"), (1.0, "#fff3c4")):
        scene.spawn(Fill(color, CircleCollider(radius), order=-19), at=(left + 5, horizon + 11))
    for index, x in enumerate(np.arange(left + 9, right + 20, 11.0).tolist()):
        cloud_shapes = CapsuleCollider(2.4, 0.4), CapsuleCollider(0.8, 0.55, offset=(-0.2, 0.3))
        y = horizon + 10 + 1.6 * math.sin(2.4 * index)
        scene.spawn(Fill("#f7fbff", *cloud_shapes, order=-18), at=(x, y))
    xs = np.arange(left - 40, right + 40, 0.5).tolist()
    for height, frequency, color in ((3.6, 0.21, "#b4d3d6"), (1.9, 0.33, "#9cc5ae")):
        ridge = [
            (x, height + math.sin(x * frequency + height) + 0.3 * math.sin(x * 0.83)) for x in xs
        ]
        outline = PolygonCollider([*ridge, (xs[-1], -40), (xs[0], -40)])
        scene.spawn(Fill(color, outline, order=-17), at=(0, horizon))


def spawn_ground(scene: Scene, left: float, right: float) -> GameObject:
    """Spawn flat ground whose surface is at y = 0."""
    width = right - left + 80
    ground = scene.spawn(
        BoxCollider(width, 40, material=DIRT, offset=(0, -20)),
        Fill("#7a5a3c"),
        at=((left + right) / 2, 0),
        name="ground",
    )
    ground.add(Fill("#69a84f", BoxCollider(width, 0.3, offset=(0, -0.15))))
    return ground


def spawn_wall(
    scene: Scene, vertex: VecLike, opposite_vertex: VecLike, name: str = "wall"
) -> GameObject:
    """Spawn an axis-aligned concrete box between two diagonally opposite vertices."""
    size = Vec2(*opposite_vertex) - vertex
    collider = BoxCollider(abs(size.x), abs(size.y), material=CONCRETE)
    return scene.spawn(
        collider, Fill("#a9adb3", outline="#6c727b"), at=size / 2 + vertex, name=name
    )


def spawn_crate(
    scene: Scene, position: VecLike, size: float = 0.8, mass: float | None = None
) -> GameObject:
    extent = size * 0.36
    brace = [(-extent, -extent), (extent, -extent), (extent, extent), (-extent, extent)]
    return scene.spawn(
        Rigidbody(mass),
        BoxCollider(size, size, material=WOOD),
        Fill("#d9a866", outline="#7d5429"),
        Line([*brace, brace[0], brace[2]], "#a9783f", size * 0.07),
        at=position,
        tag="crate",
    )


def spawn_soldier(
    scene: Scene, foot_position: VecLike, color: str, name: str, facing: int = 1
) -> GameObject:
    """Spawn a character 1.7 m tall, with its origin at its centre. `facing` is 1 (right) or -1."""
    helmet = [Vec2.polar(0.25, math.pi * index / 10) + (0, 0.62) for index in range(11)]
    legs = [CapsuleCollider(0.55, 0.1, offset=(x, -0.47), angle=math.pi / 2) for x in (-0.11, 0.11)]
    torso = CapsuleCollider(0.3, 0.24, offset=(0, 0.05), angle=math.pi / 2)
    return scene.spawn(
        CapsuleCollider(1.14, 0.28, angle=math.pi / 2, material=FLESH),
        Fill(LINE_COLOR, *legs),
        Fill(color, torso, outline=LINE_COLOR, outline_width=0.03),
        Fill("#f0c9a0", CircleCollider(0.2, offset=(0, 0.58))),
        Fill(color, PolygonCollider(helmet), outline=LINE_COLOR, outline_width=0.03),
        Fill(LINE_COLOR, CircleCollider(0.03, offset=(0.11 * facing, 0.55))),
        Line([(0, 0.25), (0.25 * facing, 0.1), (0.42 * facing, 0.32)], LINE_COLOR, 0.11),
        at=Vec2(0, 0.85) + foot_position,
        name=name,
    )


class FadeOut(crepe.Script):
    """Fades its object's first Fill or Text over `duration` seconds, then destroys the object."""

    def __init__(self, duration: float, velocity: VecLike = (0, 0)) -> None:
        self.duration = duration
        self.velocity = Vec2(*velocity)
        self.remaining_fraction = 1.0

    def start(self) -> None:
        self.drawable = self.owner.get(Fill) or self.owner[Text]
        self.initial_color = self.drawable.color
        self.after(self.duration, self.owner.destroy)

    def update(self, dt: float) -> None:
        self.remaining_fraction = max(self.remaining_fraction - dt / self.duration, 0)
        alpha = round(self.initial_color.alpha * self.remaining_fraction**0.5)
        self.drawable.color = self.initial_color._replace(alpha=alpha)
        self.owner.position += self.velocity * dt
