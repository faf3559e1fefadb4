"""Spout and Drain."""

import math

import pytest

import crepe
from crepe_adapters.liquid import Drain, Spout
from tests.crepe_adapters.liquid.scenes import spawn_tank


@pytest.mark.parametrize("component_type", [Spout, Drain])
def test_spout_or_drain_rejects_a_liquid_of_another_scene(scene, component_type):
    with pytest.raises(ValueError, match="another scene"):
        crepe.Scene().spawn(component_type(spawn_tank(scene, 1)))


SPOUT_WIDTHS = pytest.mark.parametrize("width", [0.03, 0.1, 0.2, 0.23])


def pour_into_tank(scene, width):
    """Return the liquid that a spout has emitted at 2 m/s for 2 s."""
    water = spawn_tank(scene, 1)
    spout = scene.spawn(Spout(water, 2, width), at=(0.5, 3), angle=-math.pi / 2)
    scene.step(120)
    spout.destroy()
    return water


@SPOUT_WIDTHS
def test_spout_flow_rate_is_width_times_speed(scene, width):
    water = pour_into_tank(scene, width)
    assert water.count * 0.04**2 == pytest.approx(4 * width, rel=0.05)


@SPOUT_WIDTHS
def test_drain_counts_the_area_that_it_removes(scene, width):
    water = pour_into_tank(scene, width)
    poured_area = water.count * 0.04**2
    drain = scene.spawn(Drain(water, 0.6), at=(0.5, 0))[Drain]
    scene.step(300)
    assert drain.drained == pytest.approx(poured_area, rel=0.02)
