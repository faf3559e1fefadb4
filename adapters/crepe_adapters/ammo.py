"""Ammunition types, as immutable data. The presets are tuned for gameplay, not for realism."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crepe import Material, check
from crepe_adapters.common.ammo_layout import AMMO, MAX_RULES
from crepe_adapters.common.limits import MAX_SPEED

MAX_PELLETS = 1000
_MIN_RICOCHET_STRENGTH = 4.0  # of a material, relative to wood


@dataclass(frozen=True, slots=True)
class Rule:
    """A fixed penetration cost for one material, independent of its thickness.

    The bullet stops if its damage or speed is then 0, or if its speed is at most `least_speed`.
    Raises ValueError if a value is negative.
    """

    damage_lost: float
    """The damage that each pass subtracts, as a fraction of the damage at the muzzle."""
    speed_lost: float
    """The speed that each pass subtracts, as a fraction of the muzzle speed."""
    least_speed: float = 0.0
    """The minimum exit speed, as a fraction of the muzzle speed."""

    def __post_init__(self) -> None:
        for name in ("damage_lost", "speed_lost", "least_speed"):
            check.non_negative(name, getattr(self, name))


@dataclass(frozen=True, slots=True, kw_only=True)
class Ammo:
    """The ballistic parameters of a type of bullet.

    Vary a preset with `dataclasses.replace(PISTOL_9MM, damage=40)`. Raises TypeError or ValueError
    for an invalid field.
    """

    name: str = "ammo"
    """A label for display. It has no effect on the simulation."""
    speed: float = 360.0
    """The muzzle speed, in m/s."""
    mass: float = 0.008
    """The mass of one bullet or pellet, in kg."""
    damage: float = 25.0
    """The damage at the muzzle speed. It is proportional to the square of the speed."""
    penetration: float = 0.15
    """The penetration depth in wood at `speed`, in metres. A material's strength divides it."""
    ricochet_angle: float = math.radians(15)
    """The maximum grazing angle, in radians, for a ricochet off concrete or a stronger material."""
    pellets: int = 1
    """The number of rays that one `fire` traces, from 1 to 1,000."""
    spread: float = 0.0
    """The maximum angle, in radians, by which `fire` deflects a pellet to either side."""
    range: float = 2000.0
    """The maximum distance that `fire` traces, in metres."""
    drag: float = 0.001
    """The quadratic drag coefficient of a bullet in flight, in 1/m, as for a Rigidbody."""
    gravity_scale: float = 1.0
    """The multiplier of the scene's gravity for a bullet in flight."""
    lifetime: float = 10.0
    """The seconds after which a bullet in flight is removed."""
    rules: Mapping[Material, Rule] = field(default_factory=dict, hash=False)
    """Fixed costs that replace the thickness-based penetration model, for up to 64 materials."""
    parameter_record: NDArray[np.void] = field(init=False, repr=False, compare=False)
    """Internal: an array of one AMMO record, which projectiles refer to by address."""

    def __post_init__(self) -> None:
        check.text("name", self.name)
        check.whole("pellets", self.pellets, 1, MAX_PELLETS)
        check.number("spread", self.spread, 0, math.pi)
        check.number("range", self.range, check.MIN_POSITIVE, 1e6)
        check.positive("lifetime", self.lifetime)
        parameter_record = np.zeros(1, AMMO)
        self._write_ballistics(parameter_record[0])
        self._write_rules(parameter_record[0])
        object.__setattr__(self, "rules", dict(self.rules))
        object.__setattr__(self, "parameter_record", parameter_record)

    def _write_ballistics(self, parameters: np.void) -> None:
        speed = check.number("speed", self.speed, check.MIN_POSITIVE, MAX_SPEED)
        parameters["mass"] = check.positive("mass", self.mass)
        parameters["damage"] = check.non_negative("damage", self.damage)
        parameters["drag"] = check.non_negative("drag", self.drag)
        parameters["gravity_scale"] = check.number("gravity_scale", self.gravity_scale)
        penetration = check.non_negative("penetration", self.penetration)
        parameters["resistance"] = speed**2 / max(penetration, 1e-12)
        ricochet_angle = check.number("ricochet_angle", self.ricochet_angle, 0, math.pi / 2)
        parameters["ricochet_sine"] = math.sin(ricochet_angle)
        parameters["ricochet_strength"] = _MIN_RICOCHET_STRENGTH
        parameters["impenetrable_strength"] = math.inf

    def _write_rules(self, parameters: np.void) -> None:
        if not isinstance(self.rules, Mapping):
            raise TypeError(check.format_error("rules", "a dict from Material to Rule", self.rules))
        parameters["rule_count"] = check.whole("the number of rules", len(self.rules), 0, MAX_RULES)
        for index, (material, rule) in enumerate(self.rules.items()):
            check.instance("a key of rules", material, Material)
            check.instance("a value of rules", rule, Rule)
            parameters["rule_material_keys"][index] = material.key
            parameters["rule_damage_losses"][index] = rule.damage_lost
            parameters["rule_speed_losses"][index] = rule.speed_lost
            parameters["rule_min_speeds"][index] = rule.least_speed


PISTOL_9MM = Ammo(name="9 mm pistol")
"""The defaults of `Ammo`: 360 m/s, and stopped by 0.15 m of wood."""
RIFLE_556 = Ammo(name="5.56 mm rifle", speed=920, mass=0.004, damage=40, penetration=0.75)
"""A rifle bullet: 920 m/s, and stopped by 0.75 m of wood."""
ARMOUR_PIERCING = Ammo(
    name="armour-piercing",
    speed=850,
    mass=0.011,
    damage=55,
    penetration=3.0,
    ricochet_angle=math.radians(8),
    drag=0.0007,
)
"""A bullet that is stopped by 3 m of wood, and ricochets only below 8°."""
BUCKSHOT = Ammo(
    name="buckshot",
    speed=400,
    mass=0.0035,
    damage=12,
    penetration=0.07,
    pellets=9,
    spread=0.06,
    drag=0.006,
)
"""Nine pellets for each `fire`, with a spread of 0.06 radians."""
SHRAPNEL = Ammo(
    name="shrapnel", speed=120, mass=0.002, damage=10, penetration=0.04, drag=0.05, lifetime=0.6
)
"""Slow fragments that expire after 0.6 s: the default `ammo` of an explosion."""
