"""Chain reactions, dry runs, grenades and the arguments of `explode`."""

import math

import pytest

from crepe import CircleCollider, Rigidbody
from crepe_adapters import (
    Blast,
    Bullets,
    Damaged,
    Explosive,
    Grenade,
    Health,
    aim,
    explode,
    fire,
    launch_bullet,
    shoot_arrow,
)
from tests.crepe_adapters.explosions.helpers import direct_and_flowing, get_damage, spawn_target

invalid_charges = pytest.mark.parametrize(
    ("name", "value"), [("damage", 0), ("radius", 0), ("damage", -1), ("impulse", math.nan)]
)


def spawn_barrel(scene, position, is_dynamic=False, **options):
    explosive = Explosive(radius=2, damage=100, **options)
    bodies = [Rigidbody()] if is_dynamic else []
    return scene.spawn(CircleCollider(0.3), Health(10), explosive, *bodies, at=position)


def record_blasts(scene):
    blasts = []
    scene.on(Blast, blasts.append)
    return blasts


def test_long_chain_detonates_each_explosive_once_in_order(zero_gravity_scene):
    barrels = [spawn_barrel(zero_gravity_scene, (x, 0)) for x in range(1, 10_001)]
    events = record_blasts(zero_gravity_scene)
    first = explode(zero_gravity_scene, (0, 0), 1.5, damage=100)
    assert [blast.source for blast in first.chain] == barrels
    zero_gravity_scene.step(2)
    assert events == [first, *first.chain]
    assert zero_gravity_scene.objects == []


@direct_and_flowing
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_coincident_explosives_all_detonate(zero_gravity_scene, flow, is_dynamic):
    barrels = [spawn_barrel(zero_gravity_scene, (0, 0), is_dynamic, flow=flow) for _ in range(20)]
    events = record_blasts(zero_gravity_scene)
    barrels[7][Explosive].detonate()
    assert len(events) == 20
    assert zero_gravity_scene.objects == []


def test_delayed_chain_detonates_at_intervals_with_the_first_instigator(zero_gravity_scene):
    scene = zero_gravity_scene
    player = scene.spawn()
    events = []
    scene.on(Blast, lambda blast: events.append((scene.steps, blast.by)))
    for index in (1, 2, 3):
        spawn_barrel(scene, (1.9 * index, 0), delay=0.1)
    explode(scene, (0, 0), 2, damage=100, by=player)
    scene.step(30)
    assert events == [(0, player), (6, player), (12, player), (18, player)]


@pytest.mark.parametrize("shoot", [fire, launch_bullet, shoot_arrow])
def test_shot_detonates_an_explosive(zero_gravity_scene, shoot):
    barrel = spawn_barrel(zero_gravity_scene, (5, 0))
    target = spawn_target(zero_gravity_scene, (5, 1.5))
    shoot(zero_gravity_scene, (0, 0), (70, 0))
    zero_gravity_scene.step(10)
    assert not barrel.alive
    assert get_damage(target) == pytest.approx(50)


@direct_and_flowing
def test_dry_run_predicts_the_chain_without_changing_the_scene(zero_gravity_scene, flow):
    scene = zero_gravity_scene
    target = spawn_target(scene, (5.5, 0))
    for x in (1, 2.5, 4):
        spawn_barrel(scene, (x, 0), is_dynamic=True, shrapnel=5)
    initial_hash = scene.state_hash()
    prediction = explode(scene, (0, 0), 2, 50, 100, flow, dry_run=True)
    assert scene.state_hash() == initial_hash
    assert len(prediction.chain) == 3
    assert explode(scene, (0, 0), 2, 50, 100, flow).hits == prediction.hits
    assert len(scene.system(Bullets)) == 15
    scene.step(60)
    assert 0 < prediction.damage_to(target) == pytest.approx(get_damage(target))


def test_grenade_is_denser_than_water(scene):
    grenade = aim(scene, (0, 0.5), (2, 1), 1).launch(Grenade())
    scene.step()
    assert grenade[Rigidbody].mass / grenade[CircleCollider].area > 50


def test_grenade_damages_its_thrower_when_its_fuse_expires(scene, floor):
    thrower = spawn_target(scene, (0, 0.5))
    events = []
    scene.on(Damaged, lambda event: events.append((scene.time, event.object, event.by)))
    grenade = aim(scene, (0, 0.5), (2, 1), 1, by=thrower).launch(Grenade(fuse=1))
    scene.step(71)
    assert events == [(1, thrower, thrower)]
    assert not grenade.alive


def test_fast_impact_grenade_detonates_at_the_surface(scene, floor):
    events = record_blasts(scene)
    aim(scene, (0, 9), (0, -9), 0.05).launch(Grenade(None, impact=1))
    scene.step(5)
    assert [blast.position for blast in events] == [pytest.approx((0, 0.1), abs=0.01)]


def test_handlers_run_after_all_damage_and_may_destroy_the_targets(zero_gravity_scene):
    targets = [spawn_target(zero_gravity_scene, (x, 0)) for x in (-2, 2)]
    observed_damage = []

    def destroy_targets(_event):
        for target in targets:
            if target.alive:
                observed_damage.append(get_damage(target))
                target.destroy()

    zero_gravity_scene.on(Damaged, destroy_targets)
    explode(zero_gravity_scene, (0, 0), 3, damage=100)
    assert observed_damage == pytest.approx([50, 50])


@invalid_charges
def test_explode_rejects_an_invalid_charge(scene, name, value):
    with pytest.raises(ValueError, match=name):
        explode(scene, (0, 0), **{"damage": 1, name: value})


@invalid_charges
def test_explosive_rejects_an_invalid_charge(name, value):
    with pytest.raises(ValueError, match=name):
        Explosive(**{"damage": 1, name: value})
