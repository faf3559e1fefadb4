"""The record in which kernels read the ballistic parameters of a bullet or an arrow."""

from crepe.table import record

MAX_RULES = 64
AMMO = record(
    mass="f8",  # kg
    damage="f8",  # at the muzzle speed
    drag="f8",  # 1/m
    gravity_scale="f8",
    resistance="f8",  # the squared speed, in m²/s², lost in a metre of material of strength 1
    ricochet_sine="f8",  # the sine of the maximum grazing angle for a ricochet
    ricochet_strength="f8",  # the minimum material strength for a ricochet at a grazing angle
    impenetrable_strength="f8",  # the minimum material strength for a ricochet at any angle
    rule_count="i8",
    rule_material_keys=("i8", MAX_RULES),
    rule_damage_losses=("f8", MAX_RULES),
    rule_speed_losses=("f8", MAX_RULES),
    rule_min_speeds=("f8", MAX_RULES),
)
"""The parameters of one type of projectile. The `rule_` arrays hold the fields of each `Rule`."""
