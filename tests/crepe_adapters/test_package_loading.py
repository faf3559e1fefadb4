"""Each adapter loads only the kernels that it needs."""

import pytest

LIST_KERNEL_PACKAGES = """
import sys
import crepe
{import_statement}
crepe.Scene()
names = [name for name in sys.modules if name.startswith("crepe_adapters.") and ".kernels." in name]
print(*sorted({{name.split(".")[1] for name in names if not name.endswith(".layout")}}))
"""
PROJECTILE_PACKAGES = {"projectiles", "fluid_volumes", "shadows"}


@pytest.mark.parametrize(
    ("import_statement", "expected"),
    [
        ("from crepe_adapters import Health, Terrain, ammo, ragdoll", set()),
        ("from crepe_adapters import aim, find_throw", {"aiming", "fluid_volumes", "shadows"}),
        ("from crepe_adapters import shoot_arrow", PROJECTILE_PACKAGES),
        ("from crepe_adapters import explode", {"explosions", "bullets", *PROJECTILE_PACKAGES}),
        ("from crepe_adapters.liquid import Liquid", {"liquid", "fluid_volumes"}),
    ],
)
def test_import_loads_only_the_kernels_that_it_needs(run_python, import_statement, expected):
    output = run_python(LIST_KERNEL_PACKAGES.format(import_statement=import_statement))
    assert set(output.split()) == expected


def test_importing_the_package_itself_loads_every_adapter_with_the_scene(run_python):
    output = run_python(LIST_KERNEL_PACKAGES.format(import_statement="import crepe_adapters"))
    assert set(output.split()) >= {"aiming", "bullets", "destruction", "explosions", "soft_bodies"}
