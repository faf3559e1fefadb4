"""Weapon types, and the items that units carry."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from crepe import SavedField, StrictAttributes, check

SKILL_MULTIPLIERS = {"auto": 0.5, "snap": 1.0, "aimed": 2.0}
"""For each fire mode, the multiplier of the accuracy bonus that a unit's skill adds."""
FIRE_MODES = tuple(SKILL_MULTIPLIERS)


@dataclass(frozen=True)
class Mode:
    """A weapon's fire mode. Raises ValueError unless `cost` and `accuracy` are from 0 to 100."""

    cost: float
    """The action points for one round, as a percentage of the unit's `max_points`."""
    accuracy: float
    """The percentage of rolls that hit, before the bonus for skill."""

    def __post_init__(self) -> None:
        check.number("cost", self.cost, 0, 100)
        check.number("accuracy", self.accuracy, 0, 100)


@dataclass(frozen=True)
class Weapon:
    """A type of Item. One with a `blast` and no fire mode is a grenade.

    Raises ValueError or TypeError for an invalid field.
    """

    name: str
    """Its display name, and its key in a weapon table."""
    auto: Mode | None = None
    """Its automatic fire mode, if any, which halves the bonus for skill."""
    snap: Mode | None = None
    """Its snap shot mode, if any, which opportunity fire uses."""
    aimed: Mode | None = None
    """Its aimed fire mode, if any, which doubles the bonus for skill."""
    skill: float = 0
    """The percentage of a unit's skill that is added to the accuracy."""
    damage: float = 0
    """The base damage of a round, which does 50% to 150% of it. At least 1 with a fire mode."""
    ammo: int = 0
    """The number of rounds in a clip. At least 1 with a fire mode."""
    weight: float = 4
    """A unit's strength divided by this is the throw range, in tiles."""
    price: float = 0
    """For the game's own use. It has no effect on combat."""
    melee: float = 12
    """The base damage of a melee strike by a unit with a strength of 40."""
    blast: float = 0
    """The power of the explosion of a grenade, or of each round where it stops."""

    def __post_init__(self) -> None:
        check.text("name", self.name)
        for name in ("skill", "damage", "melee", "blast"):
            check.number(name, getattr(self, name), 0, 100_000)
        check.whole("ammo", self.ammo)
        check.positive("weight", self.weight)
        check.non_negative("price", self.price)
        for name in FIRE_MODES:
            if getattr(self, name) is not None:
                check.instance(name, getattr(self, name), Mode)
                check.number("the damage of a weapon with a fire mode", self.damage, 1)
                check.whole("the ammo of a weapon with a fire mode", self.ammo, 1)

    @property
    def modes(self) -> dict[str, Mode]:
        """The fire modes that it has, by name."""
        return {name: mode for name in FIRE_MODES if (mode := getattr(self, name))}


class Item(StrictAttributes):
    """An instance of the Weapon `kind`, fully loaded, with `clips` spare clips.

    Raises ValueError if `clips` is negative.
    """

    saved_fields = (
        SavedField("kind", check.of_type(Weapon), "kind"),
        SavedField("rounds", check.whole, "rounds"),
        SavedField("clips", check.whole, "clips"),
        SavedField("fuse", check.optional(check.whole), "fuse"),
    )

    def __init__(self, kind: Weapon, clips: int = 1) -> None:
        self.kind = check.instance("kind", kind, Weapon)
        """Its weapon type."""
        self.rounds = kind.ammo
        """The number of rounds that are loaded."""
        self.clips = check.whole("clips", clips)
        """The number of spare clips."""
        self.fuse: int | None = None
        """The turns left for the team that primed it, or None. At 0, `end_turn` detonates it."""

    def __repr__(self) -> str:
        return (
            f"<Item {self.kind.name!r}, {self.rounds} rounds, {self.clips} clips, fuse {self.fuse}>"
        )


def with_prices(weapons: Mapping[str, Weapon], prices: Mapping[str, float]) -> dict[str, Weapon]:
    """Return a copy of the table `weapons`, with the `prices` that are given by weapon name.

    Raises ValueError for a name that is not in `weapons`.
    """
    for name in prices:
        check.choice("a name in prices", name, weapons)
    return {
        name: replace(weapon, price=prices.get(name, weapon.price))
        for name, weapon in weapons.items()
    }


# Modes, skill, damage, ammo and the grenades' blasts are from the manual of Laser Squad (Target
# Games, 1988). Weights, prices, melee damage and the rocket's blast are tuned for crepe.
WEAPONS: Mapping[str, Weapon] = {
    weapon.name: weapon
    for weapon in (
        Weapon("M4000", Mode(3, 5), Mode(25, 16), Mode(50, 40), 8, 46, 20, 5, 34),
        Weapon("Marsec auto", Mode(6, 5), Mode(25, 18), Mode(50, 45), 8, 58, 20, 6, 46),
        Weapon("Sniper rifle", None, Mode(33, 26), Mode(67, 56), 13, 52, 12, 6, 44),
        Weapon("Marsec pistol", None, Mode(13, 10), Mode(25, 22), 7, 40, 8, 2, 14, 8),
        Weapon("L50", Mode(5, 4), Mode(20, 12), Mode(50, 24), 5, 30, 40, 4, 22),
        Weapon("Heavy laser", Mode(3, 3), Mode(17, 10), Mode(33, 16), 6, 45, 50, 9, 42, 18),
        Weapon("Rocket launcher", None, Mode(33, 10), Mode(67, 18), 5, 160, 1, 10, 50, 18, 80),
        Weapon("M50", Mode(10, 3), Mode(20, 12), Mode(50, 30), 5, 42, 12, 5, 20),
        Weapon("L80", None, Mode(25, 28), Mode(50, 64), 4, 48, 10, 5, 48),
        Weapon("Shotgun", None, Mode(25, 16), Mode(50, 38), 7, 64, 6, 5, 26),
        Weapon("Auto cannon", Mode(13, 8), Mode(25, 20), Mode(50, 40), 7, 78, 12, 12, 60, 20),
        Weapon("AP50 grenade", weight=3, price=8, blast=90),
        Weapon("AP75 grenade", weight=4, price=15, blast=160),
        Weapon("Explosive", weight=6, price=6, blast=70),
        Weapon("Knife", weight=1, price=3, melee=40),
    )
}
"""The built-in weapon table, by name."""
