"""Breakable objects in a top-down scene."""

from crepe import Collider
from crepe_adapters import Breakable
from tests.crepe_adapters.top_down_scenes import spawn_barricade


def test_shards_inherit_elevation_range(zero_gravity_scene):
    shards = spawn_barricade(zero_gravity_scene).add(Breakable()).shatter()
    assert {shard[Collider].elevation for shard in shards} == {(0, 1)}
