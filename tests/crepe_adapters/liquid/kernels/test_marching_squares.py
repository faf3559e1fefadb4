"""The rendered surface."""

import crepe
from tests.crepe_adapters.liquid.scenes import spawn_tank


def test_interior_is_drawn_without_holes_or_contours(scene):
    water = spawn_tank(scene, 2, color="blue")
    water.fill((0, 0), (2, 1))
    scene.spawn(crepe.Camera(0.5), at=(1, 0.5))
    scene.step(30)
    assert [color[:3] for _, color in crepe.screenshot(scene).getcolors()] == [(0, 0, 255)]
