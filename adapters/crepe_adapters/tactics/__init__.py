"""Turn-based squad tactics on a tile map, built on the hitscan and explosion adapters."""

from crepe_adapters.tactics.ai import act, take_turn
from crepe_adapters.tactics.battlefield import Battlefield, IllegalOrder
from crepe_adapters.tactics.combat import Attack
from crepe_adapters.tactics.tiles import LEGEND, Tile, TileType
from crepe_adapters.tactics.units import Unit
from crepe_adapters.tactics.weapon_loader import load_weapons
from crepe_adapters.tactics.weapons import WEAPONS, Item, Mode, Weapon, with_prices

__all__ = [
    "LEGEND",
    "WEAPONS",
    "Attack",
    "Battlefield",
    "IllegalOrder",
    "Item",
    "Mode",
    "Tile",
    "TileType",
    "Unit",
    "Weapon",
    "act",
    "load_weapons",
    "take_turn",
    "with_prices",
]
