"""Names the location of a value in a scene, for error messages."""

import itertools
import types
from typing import Any

from crepe.core.attributes import is_built_in
from crepe.core.component import Component
from crepe.core.snapshot.declarations import get_slot_names
from crepe.core.system import System


def describe_owner(owner: object) -> str:
    name = type(owner).__name__
    is_attached = isinstance(owner, Component) and owner.attached
    return f"the {name} of {owner.owner}" if is_attached else f"the {name}"  # type: ignore[attr-defined]


def _describe_reference(parent: Any, child: object) -> str:
    if isinstance(parent, types.FunctionType):
        cells = zip(parent.__code__.co_freevars, parent.__closure__ or (), strict=True)
        return "".join(f".{name}" for name, cell in cells if cell is child)
    if isinstance(parent, dict):
        return next((f"[{key!r}]" for key, value in parent.items() if value is child), "")
    if isinstance(parent, list | tuple):
        return next(f"[{index}]" for index, item in enumerate(parent) if item is child)
    names = [*getattr(parent, "__dict__", ()), *get_slot_names(type(parent))]
    return next((f".{name}" for name in names if getattr(parent, name, None) is child), "")


def _is_anchor(item: object) -> bool:
    is_game_function = isinstance(item, types.FunctionType) and not is_built_in(item)
    return is_game_function or isinstance(item, Component | System)


def describe_path(path: list[Any]) -> str:
    """Describe the last of a chain of references, from its last component, system or function."""
    anchors = [index for index, item in enumerate(path[:-1]) if _is_anchor(item)]
    path = path[max(anchors, default=0) :]
    references = "".join(itertools.starmap(_describe_reference, itertools.pairwise(path)))
    owner = path[0]
    if isinstance(owner, types.FunctionType):
        return f"the variable `{references.lstrip('.')}` of the function {owner.__qualname__}"
    return f"the attribute `{references.lstrip('.')}` of {describe_owner(owner)}"
