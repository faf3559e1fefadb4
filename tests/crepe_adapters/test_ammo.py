import math

import pytest

from crepe.materials import CONCRETE
from crepe_adapters import Ammo, Rule, fire
from crepe_adapters.ammo import ARMOUR_PIERCING, PISTOL_9MM, RIFLE_556
from tests.crepe_adapters.projectiles.helpers import spawn_plank


def test_rifle_preset_penetrates_six_planks(scene):
    for x in range(1, 12):
        spawn_plank(scene, x)
    assert sum(hit.exit is not None for hit in fire(scene, (0, 0), (1, 0), RIFLE_556).passes) >= 6


def test_only_armour_piercing_preset_penetrates_concrete_wall(scene):
    spawn_plank(scene, -2, width=0.3, material=CONCRETE)
    presets = PISTOL_9MM, RIFLE_556, ARMOUR_PIERCING
    reasons = [fire(scene, (0, 0), (-1, 0), ammo).reason for ammo in presets]
    assert reasons == ["stopped", "stopped", "range"]


@pytest.mark.parametrize(("name", "value"), [("mass", -1), ("penetration", math.nan)])
def test_ammo_rejects_invalid_field(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        Ammo(**{name: value})


def test_rule_rejects_negative_loss():
    with pytest.raises(ValueError, match="damage_lost must be"):
        Rule(-0.1, 0)
