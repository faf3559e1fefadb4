import pytest

from crepe import BoxCollider
from crepe_adapters import Damaged, Died, Health, fire, hurt
from tests.crepe_adapters.projectiles.helpers import record_events, spawn_plank


def test_hits_on_child_damage_parent_and_emit_died_once(scene):
    events = record_events(scene, Damaged, Died)
    shooter = scene.spawn()
    victim = scene.spawn(Health(40))
    scene.spawn(BoxCollider(0.1, 1), at=(3, 0), parent=victim)
    for _ in range(3):
        fire(scene, (0, 0), (1, 0), by=shooter)
    amounts = [(type(event), event.amount) for event in events]
    assert amounts == [(Damaged, 25), (Damaged, 15), (Died, 15)]
    attributions = {(event.object, event.by, event.cause) for event in events}
    assert attributions == {(victim, shooter, "bullet")}
    assert victim[Health].value == 0
    scene.step()
    assert not victim.alive


def test_dead_object_is_not_destroyed_with_keep(scene):
    obj = scene.spawn(Health(5, keep=True))
    assert hurt(obj, 9) == 5
    scene.step()
    assert obj[Health].value == 0


def test_dead_object_is_not_destroyed_if_healed_before_end_of_step(scene):
    obj = scene.spawn(Health(5))
    assert hurt(obj, 9) == 5
    obj[Health].heal(99)
    scene.step()
    assert obj[Health].value == 5


def test_hurt_returns_zero_for_object_without_health(scene):
    assert hurt(scene.spawn(), 9) == 0


def test_hurt_rejects_negative_amount(scene):
    with pytest.raises(ValueError, match="amount must be"):
        hurt(scene.spawn(), -1)


def test_assigned_value_is_clamped_to_maximum(scene):
    health = scene.spawn(Health(50))[Health]
    health.value = 500
    assert health.value == 50


def test_decreasing_value_counts_as_damage(scene):
    deaths = record_events(scene, Died)
    obj = scene.spawn(Health(50))
    obj[Health].value -= 70
    scene.step()
    assert [death.amount for death in deaths] == [50]
    assert not obj.alive


def test_death_is_attributed_to_destroyed_instigator(scene):
    deaths = record_events(scene, Died)
    shooter = scene.spawn()
    shooter.destroy()
    fire(scene, (0, 0), spawn_plank(scene, 3, Health(5)), by=shooter)
    assert [death.by for death in deaths] == [shooter]


def test_died_handler_can_read_object_that_damaged_handler_destroyed(scene):
    positions = []
    scene.on(Damaged, lambda event: event.object.destroy())
    scene.on(Died, lambda event: positions.append(event.object.position))
    fire(scene, (0, 0), spawn_plank(scene, 3, Health(5)))
    assert positions == [(3, 0)]
