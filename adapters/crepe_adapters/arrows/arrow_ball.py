"""The Ball with which an arrow is aimed. Importing `Arrow` alone loads no aiming kernels."""

from crepe import Component, GameObject
from crepe_adapters.aiming.throws import Ball, Throw
from crepe_adapters.arrows.arrow import ARROW_DRAG, shoot_arrow
from crepe_adapters.projectiles.pool import PROJECTILE_LAYER


class _ArrowBall(Ball):
    sticks = True

    def spawn(self, throw: Throw, components: tuple[Component, ...]) -> GameObject:
        return shoot_arrow(
            throw.scene,
            throw.start,
            throw.velocity,
            *components,
            mass=self.mass,
            drag=self.drag,
            by=throw.by,
            elevation=None if throw.elevations is None else float(throw.elevations[0]),
            vertical_speed=throw.vertical_speed,
        )


ARROW: Ball = _ArrowBall(radius=1e-3, mass=0.025, drag=ARROW_DRAG, layer=PROJECTILE_LAYER)
"""The Ball for aiming an arrow and predicting its flight. `Throw.launch` then shoots an arrow."""
