"""The rules for which components may be attached to one object together."""

import functools
from typing import TYPE_CHECKING

from crepe import check
from crepe.core.component import Component

if TYPE_CHECKING:
    from crepe.core.context import Context


def check_components(
    context: Context, new_components: tuple[Component, ...], components: tuple[Component, ...]
) -> None:
    """Raise unless all `new_components` can be attached to an object that has `components`."""
    for component in new_components:
        if not isinstance(component, Component):
            raise TypeError(
                check.format_error("component", "a Component", component) + _get_hint(component)
            )
        if component.attached:
            name = type(component).__name__
            raise ValueError(f"this {name} already belongs to {component.owner}")
        component._check_attachment(context, components)  # noqa: SLF001 - a hook hidden from games
    if _check_types(len(components), *map(type, components + new_components)):
        identities = set()
        for component in new_components:
            if id(component) in identities:
                raise ValueError(f"the same {type(component).__name__} was given twice")
            identities.add(id(component))


def _get_hint(value: object) -> str:
    if isinstance(value, type):
        return "; call the class to create one"
    if isinstance(value, tuple):
        return "; pass a position as at="
    return "; an Emitter holds them" if type(value).__name__ == "Particles" else ""


@functools.lru_cache(256)
def _check_types(attached_count: int, *types: type[Component]) -> bool:
    """Raise unless the later `types` can join the first `attached_count`. True if one repeats."""
    earlier_types = dict.fromkeys(types[:attached_count])
    for new in types[attached_count:]:
        for earlier in earlier_types:
            is_related = issubclass(new, earlier) or issubclass(earlier, new)
            if new.unique and earlier.unique and is_related:
                raise ValueError(f"an object can have only one {new.__name__}")
            if issubclass(earlier, new.excludes) or issubclass(new, earlier.excludes):
                raise ValueError(
                    f"an object cannot have both {earlier.__name__} and {new.__name__}"
                )
        earlier_types[new] = None
    return len(earlier_types) < len(types)
