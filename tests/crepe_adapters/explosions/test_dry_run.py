import pytest

import crepe
from crepe import CharacterController, CircleCollider, Rigidbody
from crepe_adapters import Blast, Damaged, Died, Explosive, Health, explode

CALLS = []
"""A global, which a restore does not rewind."""


def spawn_delayed_barrel(scene, x):
    explosive = Explosive(3, 100, 100, delay=0.5)
    return scene.spawn(Rigidbody(), CircleCollider(0.4), Health(10), explosive, at=(x, 0.4))


@pytest.mark.parametrize(
    ("barrel_xs", "ally_x", "options"),
    [([1], 5, {"impulse": 250}), ([1, 3.5], 5.5, {"impulse": 20}), ([], 2, {"shrapnel": 40})],
)
def test_dry_run_predicts_delayed_chains_and_shrapnel(scene, floor, barrel_xs, ally_x, options):
    for x in barrel_xs:
        spawn_delayed_barrel(scene, x)
    ally = scene.spawn(CharacterController(), Health(1000), at=(ally_x, 0.8))
    expected_hash = scene.state_hash()
    prediction = explode(scene, (0, 0.4), 3, damage=50, dry_run=True, **options)
    assert scene.state_hash() == expected_hash
    explode(scene, (0, 0.4), 3, damage=50, **options)
    scene.step(120)
    assert prediction.damage_to(ally) == pytest.approx(1000 - ally[Health].value)
    assert prediction.damage_to(ally) > 10


def test_dry_run_from_a_script_is_exact_and_runs_no_game_code(scene, floor):
    class Bomber(crepe.Script):
        def fixed_update(self, dt):
            CALLS.append("fixed_update")
            if self.scene.steps == 5:
                call_count = len(CALLS)
                blast = explode(scene, (0, 0.4), 3, 250, damage=50, dry_run=True)
                self.predicted_damage = blast.damage_to(ally)
                self.dry_run_calls = CALLS[call_count:]
                explode(scene, (0, 0.4), 3, 250, damage=50)

    spawn_delayed_barrel(scene, 1)
    ally = scene.spawn(CharacterController(), Health(1000), at=(5, 0.8))
    bomber = scene.spawn(Bomber())[Bomber]
    scene.every(0.1, lambda: CALLS.append("timer"))
    for event_type in (Blast, Damaged, Died, crepe.CollisionEnter):
        scene.on(event_type, lambda event: CALLS.append(type(event).__name__))
    scene.step(120)
    assert bomber.dry_run_calls == []
    assert bomber.predicted_damage == pytest.approx(1000 - ally[Health].value)
    assert bomber.predicted_damage > 10
