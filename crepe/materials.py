"""Physics materials and presets. Densities keep real ratios, as if every shape were 5 cm deep."""

import hashlib
from dataclasses import dataclass, field

from crepe import check


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    """The immutable physical properties of a collider. Each keyword is the field of that name.

    Raises ValueError for a value out of range. To derive one from a preset in `crepe.materials`,
    use `dataclasses.replace(WOOD, bounce=0.5)`.
    """

    density: float = 30.0
    """The mass per unit area, in kg/m²."""
    friction: float = 0.6
    """The Coulomb friction coefficient: 0 is frictionless, and 1 holds a body on a 45° slope.

    A contact uses the geometric mean of its two materials' values.
    """
    bounce: float = 0.0
    """The coefficient of restitution, from 0 to 1. A contact uses the larger of its two values."""
    strength: float = 1.0
    """The resistance to arrows, bullets and explosions, as a multiple of that of wood."""
    name: str = "material"
    """A label. Materials with different names are not equal."""
    key: int = field(init=False, repr=False, compare=False)
    """For kernels: a 56-bit hash of the other fields, which is the same in every process."""

    def __post_init__(self) -> None:
        check.positive("density", self.density)
        check.non_negative("friction", self.friction)
        check.fraction("bounce", self.bounce)
        check.non_negative("strength", self.strength)
        check.text("name", self.name)
        values = self.name, *map(float, (self.density, self.friction, self.bounce, self.strength))
        digest = hashlib.blake2b(repr(values).encode(), digest_size=7).digest()
        object.__setattr__(self, "key", int.from_bytes(digest))


DEFAULT = Material(name="default")
"""The material of a collider that is not given one."""
WOOD = Material(name="wood", density=30, friction=0.5, strength=1)
CONCRETE = Material(name="concrete", density=120, friction=0.8, strength=8)
STEEL = Material(name="steel", density=390, friction=0.4, strength=60)
GLASS = Material(name="glass", density=125, friction=0.3, strength=0.6)
DIRT = Material(name="dirt", density=75, friction=0.9, strength=0.7)
RUBBER = Material(name="rubber", density=55, friction=1.0, bounce=0.8, strength=1.5)
ICE = Material(name="ice", density=46, friction=0.01, strength=1.2)
STRAW = Material(name="straw", density=8, friction=0.8, strength=0.3)
FLESH = Material(name="flesh", density=50, friction=0.7, strength=0.35)
