"""A particle liquid, simulated by smoothed-particle hydrodynamics (SPH) and coupled to bodies."""

from crepe_adapters.liquid.liquid import Liquid
from crepe_adapters.liquid.sources import Drain, Spout

__all__ = ["Drain", "Liquid", "Spout"]
