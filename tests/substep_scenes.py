"""Forces a scene to take substeps, for tests of results that must not depend on them."""

from crepe import BoxCollider, Rigidbody


def force_substeps(scene, x=-500.0):
    """Spawn a column of 15 boxes that never sleeps, on a floor of its own at `x`."""
    scene.spawn(BoxCollider(4, 1), at=(x, -0.5))
    for index in range(15):
        scene.spawn(Rigidbody(can_sleep=False), BoxCollider(0.5, 0.5), at=(x, 0.25 + index / 2))
    scene.step(10)
    assert get_substep_count(scene) > 1


def get_substep_count(scene):
    return int(scene._world.record["substep_count"])
