import numpy as np
import pytest

from crepe import Dots
from crepe_adapters import PathDots, aim


@pytest.fixture
def dots(zero_gravity_scene):
    dots = zero_gravity_scene.spawn(PathDots(spacing=1), at=(3, 3), angle=1)[Dots]
    dots.show(aim(zero_gravity_scene, (0, 0), (4.5, 0)))
    return dots


def test_path_dots_are_evenly_spaced_from_end_of_path(dots):
    world_points = np.array([dots.owner.to_world(point) for point in dots.points])
    expected = np.array([(x, 0) for x in (4.5, 3.5, 2.5, 1.5, 0.5)])
    assert world_points == pytest.approx(expected, abs=1e-9)


def test_path_dots_are_cleared_by_none(dots):
    dots.show(None)
    assert len(dots.points) == 0
