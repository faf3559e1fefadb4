import pytest

from crepe import Script
from crepe_adapters import Arrow, Terrain, Traces, fire, shoot_arrow
from crepe_adapters.common.carve_signal import CarvePriority, CarveSignal


def spawn_terrain(scene):
    return scene.spawn(Terrain([(-20, -6), (20, -6), (20, 0), (-20, 0)]))[Terrain]


def test_listeners_are_called_in_priority_order(scene):
    calls = []
    for priority in reversed(CarvePriority):
        scene.system(CarveSignal).add_listener(
            lambda obj, region, priority=priority: calls.append(priority), priority
        )
    spawn_terrain(scene).carve((0, 0), 1)
    assert calls == [CarvePriority.SIMULATION, CarvePriority.DECALS]


@pytest.mark.parametrize("switches_scene", [False, True])
def test_carve_during_step_releases_arrows_and_removes_holes_at_once(scene, switches_scene):
    if switches_scene:
        shoot_arrow(scene, (0, 1), (0, -40))
        scene.system(Traces)
        scene.switch(lambda scene: None)
        scene.step()
    terrain = spawn_terrain(scene)
    arrow = shoot_arrow(scene, (0, 1), (0, -40))[Arrow]
    fire(scene, (0.5, 1), (0.5, 0))
    scene.step(10)
    states = []

    class Carver(Script):
        def fixed_update(self, dt):
            states.append((arrow.stuck_in, len(scene.system(Traces).holes)))
            terrain.carve((0, 0), 2)
            states.append((arrow.stuck_in, len(scene.system(Traces).holes)))

    scene.spawn(Carver())
    scene.step()
    assert states == [(terrain.owner, 1), (None, 0)]


def test_terrain_imports_neither_arrows_nor_bullets(run_python):
    output = run_python("""
        import sys
        from crepe_adapters import Terrain
        print(*sys.modules)
    """)
    assert "crepe_adapters.destruction.terrain" in output
    assert "crepe_adapters.arrows" not in output
    assert "crepe_adapters.bullets" not in output
