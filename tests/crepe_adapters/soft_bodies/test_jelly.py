import numpy as np
import pytest
import shapely

from crepe import BoxCollider, Rigidbody
from crepe.materials import STEEL
from crepe.vec import to_complex
from crepe_adapters import Blob, Jelly, Water, explode
from tests.crepe_adapters.soft_bodies.helpers import L_SHAPE


def get_mass_offsets(jelly):
    positions = to_complex(jelly.positions)
    return positions - positions.mean()


def measure_deformation(jelly, rest_offsets):
    """Return the greatest distance of a mass from the rest shape at its best-fit rotation."""
    offsets = get_mass_offsets(jelly)
    rotation = np.exp(1j * np.angle(np.vdot(rest_offsets, offsets)))
    return abs(offsets - rest_offsets * rotation).max()


@pytest.mark.parametrize("create_jelly", [lambda: Jelly(L_SHAPE), lambda: Blob(0.7)])
@pytest.mark.parametrize("impact", ["steel box", "blast", "other jelly"])
def test_jelly_recovers_its_shape_after_an_impact(zero_gravity_scene, create_jelly, impact):
    scene = zero_gravity_scene
    scene.spawn(BoxCollider(1, 60), at=(3, 0))
    jelly = scene.spawn(create_jelly())[Jelly]
    rest_area = jelly.area
    rest_offsets = get_mass_offsets(jelly)
    if impact == "steel box":
        scene.spawn(Rigidbody(None, (25, 0)), BoxCollider(0.6, 0.6, material=STEEL), at=(-3, 0.3))
    elif impact == "blast":
        explode(scene, (-1, 0.3), 4, 900)
    else:
        for mass in scene.spawn(create_jelly(), at=(-4, 0))[Jelly].masses:
            mass[Rigidbody].velocity = (20, 0)
    max_deformation = 0
    for _ in range(420):
        scene.step()
        max_deformation = max(max_deformation, measure_deformation(jelly, rest_offsets))
    assert max_deformation > 0.1
    assert measure_deformation(jelly, rest_offsets) == pytest.approx(0, abs=0.04)
    assert jelly.area == pytest.approx(rest_area, rel=0.04)
    assert shapely.Polygon(jelly.positions).is_valid


def test_resting_blob_sags_and_preserves_its_area(scene, floor):
    blob = scene.spawn(Blob(0.6), at=(0, 3))[Blob]
    rest_area = blob.area
    scene.step(400)
    assert blob.area == pytest.approx(rest_area, rel=0.08)
    assert 0.3 < blob.owner.position.y < 0.58


@pytest.mark.parametrize("create_jelly", [lambda: Jelly(L_SHAPE), lambda: Blob(0.5)])
def test_jelly_floats(scene, create_jelly):
    scene.spawn(Water(30, 20), at=(0, -10))
    obj = scene.spawn(create_jelly(), at=(0, -2))
    scene.step(1200)
    assert obj.position.y > -0.7
