import pytest

from crepe import Scene
from crepe_adapters import ARROW, Arrow, ArrowHit, aim, predict, shoot_arrow
from tests.crepe_adapters.projectiles.helpers import record_events, spawn_plank


def test_aimed_arrow_reaches_target_in_wind():
    scene = Scene(wind=(-9, 0))
    arrow = shoot_arrow(scene, (0, 0), aim(scene, (0, 0), (60, 3), 1.5, ARROW).velocity)
    scene.step(90)
    assert arrow[Arrow].tip == pytest.approx((60, 3), abs=1e-6)


def test_prediction_ends_where_launched_arrow_hits(scene):
    target = spawn_plank(scene, 5, width=1)
    hits = record_events(scene, ArrowHit)
    throw = predict(scene, (0, 0), (20, 3), ball=ARROW)
    throw.launch()
    scene.step(30)
    assert throw.strikes is target
    assert [hit.point for hit in hits] == [pytest.approx(throw.end, abs=2e-3)]
