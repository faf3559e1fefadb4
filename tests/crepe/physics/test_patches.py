"""The patches of a PatchCollider, as the colliders that queries report."""

import pytest
import shapely

from crepe import PatchCollider


@pytest.fixture
def patch_collider(scene):
    collider = scene.spawn(PatchCollider())[PatchCollider]
    collider.set_patch("tile", shapely.box(-1, -1, 1, 1))
    return collider


def test_replaced_patch_is_inactive_and_keeps_its_owner(scene, patch_collider):
    patch = scene.raycast((0, 5), (0, -5)).collider
    patch_collider.set_patch("tile", shapely.box(-1, -1, 1, 2))
    assert not patch.active
    assert patch.owner is patch_collider.owner
    assert scene.raycast((0, 5), (0, -5)).collider.area == 6


def test_patches_collide_again_when_the_component_is_added_again(scene, patch_collider):
    patch_collider.owner.remove(patch_collider)
    assert scene.objects_at((0, 0)) == []
    obj = scene.spawn(patch_collider)
    assert scene.objects_at((0, 0)) == [obj]


def test_removed_patch_can_be_enabled(scene, patch_collider):
    patch = scene.raycast((0, 5), (0, -5)).collider
    patch.enabled = False
    patch_collider.set_patch("tile", shapely.Polygon())
    patch.enabled = True
    scene.step()
    assert patch.enabled
