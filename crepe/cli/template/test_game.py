"""Run with `pytest`. It needs no window."""

from game import COIN_POSITIONS, Player, build_level

import crepe


def test_player_can_collect_every_coin():
    scene = crepe.Scene()
    build_level(scene)
    player = scene.find("player")
    scene.input.press("right")
    for takeoff_x in (-0.8, 3.0):
        while player.position.x < takeoff_x and scene.time < 10:
            scene.step()
        scene.input.tap("space")
    scene.step(90)
    assert player[Player].coin_count == len(COIN_POSITIONS)
