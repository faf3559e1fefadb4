"""Collect the coins. Play with `crepe run game.py --reload`, and edit this file meanwhile."""

from pathlib import Path

import crepe
from crepe import BoxCollider, CharacterController, CircleCollider, Fill

ASSETS = Path(__file__).parent / "assets"
COIN_POSITIONS = (-2, 0.6), (2, 2.2), (6, 3.6)


class Player(crepe.Script):
    def __init__(self, label: crepe.Text) -> None:
        self.label = label
        self.coin_count = 0

    def fixed_update(self, dt: float) -> None:
        controller = self.owner[CharacterController]
        controller.move(self.scene.input.axis("walk left", "walk right"))
        if self.scene.input.pressed("jump"):
            controller.jump()

    def on_sensor_enter(self, other: crepe.GameObject) -> None:
        if other.tag == "coin":
            other.destroy()
            self.owner[crepe.AudioSource].play()
            self.coin_count += 1
            has_won = self.coin_count == len(COIN_POSITIONS)
            self.label.text = "You won! R: play again" if has_won else f"Coins: {self.coin_count}"


def build_level(scene: crepe.Scene) -> None:
    scene.window.icon = ASSETS / "coin.png"
    scene.input.bind("walk left", "a", "left", "stick left")
    scene.input.bind("walk right", "d", "right", "stick right")
    scene.input.bind("jump", "space", "up", "pad a")

    scene.spawn(crepe.Camera(height=10, width=18, background="#5aa9e6"), at=(0, 4))
    scene.spawn(BoxCollider(40, 10), Fill("#69a84f"), at=(0, -5))
    for x in (-9.5, 9.5):
        scene.spawn(BoxCollider(2, 30), Fill("#7a5a3c"), at=(x, 0))
    for position in ((2, 1.0), (6, 2.2)):
        scene.spawn(BoxCollider(2.5, 0.4), Fill("#7a5a3c"), at=position)
    for position in COIN_POSITIONS:
        sprite = crepe.Sprite(ASSETS / "coin.png", 0.6)
        scene.spawn(CircleCollider(0.3, sensor=True), sprite, at=position, tag="coin")

    label = crepe.Text("Arrows: walk    Space: jump", size=24, screen="top")
    scene.spawn(label, at=(0, -16))
    scene.spawn(
        CharacterController(),
        Fill("#d6402f"),
        crepe.AudioSource(ASSETS / "coin.wav"),
        Player(label),
        at=(-6, 0.8),
        name="player",
    )

    @scene.on(crepe.KeyDown)
    def handle_key(event: crepe.KeyDown) -> None:
        if event.key == "r":
            scene.switch(build_level)
        elif event.key == "f11":
            scene.window.fullscreen = not scene.window.fullscreen
        elif event.key == "escape":
            scene.quit()


if __name__ == "__main__":
    crepe.run(build_level, title="Coins")
