"""Named collision layers, and the matrix of which ones collide."""

from collections.abc import Iterable

from crepe import check

MAX_LAYERS = 31
ALL_LAYERS = (1 << MAX_LAYERS) - 1
# Every mask has this bit and no shape does. pymunk's own queries miss a shape whose mask is 0.
_QUERY_BIT = 1 << MAX_LAYERS


class CollisionLayers:
    def __init__(self) -> None:
        self._bits = {"default": 1}
        self._masks = {"default": ALL_LAYERS | _QUERY_BIT}

    def register_layer(self, name: str) -> int:
        """Return the layer's category bit, which is allocated on first use."""
        if name not in self._bits:
            if len(self._bits) == MAX_LAYERS:
                raise ValueError(f"layer {name!r} is one more than the {MAX_LAYERS} a scene holds")
            self._bits[name] = 1 << len(self._bits)
            self._masks[name] = ALL_LAYERS | _QUERY_BIT
        return self._bits[name]

    def get_shape_mask(self, name: str) -> int:
        return self._masks[name]

    def get_colliding_bits(self, name: str) -> int:
        """Return the bits of the layers that collide with the layer `name`."""
        return self._masks.get(name, ALL_LAYERS) & ALL_LAYERS

    def get_bits(self, names: str | Iterable[str]) -> int:
        """Return the bits of these layers. A layer that has never been used has none."""
        if not isinstance(names, Iterable):
            raise TypeError(check.format_error("layers", "a name or a list of names", names))
        bits = 0
        for name in [names] if isinstance(names, str) else names:
            bits |= self._bits.get(check.text("layers", name), 0)
        return bits

    def get_names(self) -> list[str]:
        return list(self._bits)

    def get_disabled_pairs(self) -> list[tuple[str, str]]:
        """Return the pairs of layers that do not collide, sorted by name."""
        return sorted(
            (a, b)
            for a, mask in self._masks.items()
            if mask != ALL_LAYERS | _QUERY_BIT
            for b, bit in self._bits.items()
            if a <= b and not mask & bit
        )

    def set_collides(self, a: str, b: str, collides: bool) -> None:
        for name, other_bit in ((a, self.register_layer(b)), (b, self.register_layer(a))):
            mask = self._masks[name]
            self._masks[name] = mask | other_bit if collides else mask & ~other_bit
