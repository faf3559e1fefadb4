"""Spout and Drain: a source and a sink of a Liquid's particles."""

import math
from typing import Any

from crepe import SavedField, Script, Setting, Vec2, check
from crepe_adapters.liquid.kernels.layout import MAX_SPEED
from crepe_adapters.liquid.liquid import MAX_PARTICLES, Liquid


def _check_speed(name: str, value: Any) -> float:
    return check.number(name, value, 0, MAX_SPEED)


def _check_width(name: str, value: Any) -> float:
    return check.number(name, value, 1e-3, 100)


class _LiquidScript(Script):
    liquid: Liquid
    """The Liquid that it acts on, which must be in the same scene."""

    saved_fields = (SavedField("liquid", check.of_type(Liquid), "liquid"),)

    def __init__(self, liquid: Liquid) -> None:
        super().__init__()
        self.liquid = check.instance("liquid", liquid, Liquid)

    def on_enable(self) -> None:
        if self.liquid.active:
            self.scene.check_object("the liquid's object", self.liquid.owner)
        super().on_enable()


class Spout(_LiquidScript):
    """A particle emitter that adds to `liquid` along its object's local +X axis.

    It emits `width` (metres) times `speed` (m/s) m² per second, while no collider or liquid blocks
    its outlet. Raises ValueError if `liquid` has not been spawned, or a value is out of range.
    """

    speed = Setting(_check_speed, 3.0)
    """The particles' initial speed, from 0 to 30 m/s."""
    width = Setting(_check_width, 0.2)
    """The width of the outlet, centred on the object, from 0.001 to 100 metres."""

    saved_fields = (
        SavedField("emission_accumulator", lambda name, value: check.number(name, value, 0, 1e7)),
    )

    def __init__(self, liquid: Liquid, speed: float = 3.0, width: float = 0.2) -> None:
        super().__init__(liquid)
        self.speed = speed
        self.width = width
        self._emission_accumulator = 0.0  # metres that the stream has moved since its last row
        if not liquid.attached:
            raise ValueError("spawn the Liquid before creating its Spout")

    def fixed_update(self, dt: float) -> None:
        liquid = self.liquid
        spacing = liquid.spacing
        column_count = math.ceil(self.width / spacing - 1e-9)
        row_spacing = column_count * spacing**2 / self.width
        row_count, remainder = divmod(self._emission_accumulator + self.speed * dt, row_spacing)
        self._emission_accumulator = remainder
        if row_count and liquid.active and liquid.count + row_count * column_count <= MAX_PARTICLES:
            points = [
                self.owner.to_world(
                    (remainder + row * row_spacing, (column - (column_count - 1) / 2) * spacing)
                )
                for row in range(int(row_count))
                for column in range(column_count)
            ]
            liquid.add(points, Vec2.polar(self.speed, self.owner.angle))


class Drain(_LiquidScript):
    """A sink that removes the particles of `liquid` within `radius` metres of its object.

    Raises ValueError if `radius` is negative.
    """

    radius = Setting(check.non_negative, 0.2)
    """The distance from the object's position within which it removes particles, in metres."""
    drained = 0.0
    """The total area of liquid removed, in m²."""

    saved_fields = (SavedField("drained", check.non_negative, "drained"),)

    def __init__(self, liquid: Liquid, radius: float = 0.2) -> None:
        super().__init__(liquid)
        self.radius = radius

    def fixed_update(self, dt: float) -> None:
        removed_count = self.liquid.remove(self.owner.position, self.radius)
        self.drained += removed_count * self.liquid.spacing**2
