"""Weapon tables."""

from crepe_adapters.tactics import WEAPONS, with_prices


def test_with_prices_returns_a_modified_copy():
    assert with_prices(WEAPONS, {"L80": 5})["L80"].price == 5
    assert WEAPONS["L80"].price == 48
