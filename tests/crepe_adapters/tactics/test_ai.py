"""The built-in AI."""

from crepe import Scene
from crepe_adapters.tactics import WEAPONS, Attack, Battlefield, Unit, take_turn
from tests.crepe_adapters.tactics.helpers import GRENADE, create_empty_field


def run_battle():
    """Return the winner and the final state hash."""
    field = Battlefield.from_text("....#.....\n.c..+..T..\n....#.....", scene=Scene(seed=3))
    for row in (0, 2):
        Unit(field, "a", (0, row), [WEAPONS["M4000"]])
        Unit(field, "b", (9, row), [WEAPONS["Knife"]])
    while not field.winner and field.turn < 60:
        take_turn(field)
    return field.winner, field.scene.state_hash()


def test_ai_battle_is_deterministic():
    assert run_battle() == run_battle()


def test_ai_battle_ends_with_a_winner():
    winner, _ = run_battle()
    assert winner


def test_ai_throws_a_grenade_at_a_group_and_then_equips_its_gun():
    field = create_empty_field(12, 3)
    modes = []
    field.scene.on(Attack, lambda attack: modes.append(attack.mode))
    Unit(field, "a", (0, 1), [GRENADE, WEAPONS["Knife"], WEAPONS["L80"]])
    for row in range(3):
        Unit(field, "b", (9, row), health=999)
    for _ in range(2):
        take_turn(field)
        field.end_turn()
    assert modes[:2] == ["throw", "aimed"]
