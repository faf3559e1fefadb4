"""Weapons and maps that the tactics tests share."""

from crepe_adapters.tactics import WEAPONS, Battlefield, Mode, Weapon

GUN = Weapon("gun", snap=Mode(20, 30), aimed=Mode(20, 100), damage=40, ammo=5)
GRENADE = WEAPONS["AP50 grenade"]


def create_empty_field(width=12, height=9, **options):
    return Battlefield.from_text("\n".join(["." * width] * height), **options)
