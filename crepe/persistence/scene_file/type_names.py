"""The names of classes and functions in a scene file, and the only ones that it may use.

One of crepe's is `crepe.Name` or `crepe_adapters.package.Name`. A game's has its bare name, so that
it does not depend on whether its module is `__main__`.
"""

import dataclasses
import importlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterable
from typing import Any

from crepe import check
from crepe.core.attributes import is_built_in
from crepe.core.snapshot.declarations import is_opaque

_ADAPTERS = "crepe_adapters"
_PYTHON_TYPES: dict[str, Any] = {
    f"builtins.{cls.__name__}": cls
    for cls in (object, bool, int, float, str, list, dict, set, tuple)
}
"""These serve as the factory of a defaultdict, or as the class of an event."""


def _get_package_name(cls: type) -> str:
    root, _, rest = cls.__module__.partition(".")
    return f"{root}.{rest.partition('.')[0]}" if root == _ADAPTERS else root


def get_definition_name(definition: Any) -> str:
    if is_built_in(definition):
        return f"{_get_package_name(definition)}.{definition.__name__.lstrip('_')}"
    prefix = "builtins." if definition in _PYTHON_TYPES.values() else ""
    return prefix + str(definition.__name__)


def is_public_class(cls: type) -> bool:
    """Return whether a package exports `cls`, one of crepe's classes."""
    packages = cls.__module__.partition(".")[0], _get_package_name(cls)
    return any(cls.__name__ in getattr(sys.modules[name], "__all__", ()) for name in packages)


def is_built_in_dataclass(cls: type) -> bool:
    """Return whether `cls` is, or extends, one of crepe's that its constructor can recreate."""
    base = next(filter(is_built_in, cls.__mro__), None)
    if base is None or not dataclasses.is_dataclass(base) or is_opaque(base):
        return False
    return bool(base.__dataclass_params__.frozen) or is_public_class(base)  # type: ignore[attr-defined]


def _find_loaded_class(package_name: str, name: str) -> type | None:
    for module_name, module in list(sys.modules.items()):
        if f"{module_name}.".startswith(f"{package_name}.") and ".kernels" not in module_name:
            for cls in (vars(module).get(name), vars(module).get(f"_{name}")):
                if isinstance(cls, type) and cls.__module__ == module_name:
                    return cls
    return None


def _import_adapter(package_name: str) -> None:
    """Only a name that the installed package lists is imported."""
    search_path = importlib.import_module(_ADAPTERS).__path__
    if package_name in [item.name for item in pkgutil.iter_modules(search_path, f"{_ADAPTERS}.")]:
        package = importlib.import_module(package_name)
        for item in pkgutil.iter_modules(getattr(package, "__path__", []), f"{package_name}."):
            importlib.import_module(item.name)


class TypeResolver:
    """Finds crepe's classes, and the game's classes and functions in `types`."""

    def __init__(self, types: Iterable[Any]) -> None:
        if not isinstance(types, Iterable):
            raise TypeError(check.format_error("types", "a list of classes", types))
        self._definitions = dict(_PYTHON_TYPES)
        for definition in types:
            if not (isinstance(definition, type) or inspect.isfunction(definition)):
                raise TypeError(check.format_error("types", "classes or functions", definition))
            name = get_definition_name(definition)
            if self._definitions.setdefault(name, definition) is not definition:
                raise ValueError(f"types has two different items that are named {name}")

    def find_definition(self, name: object) -> Any:
        """Return None if the file may not use that name."""
        name = check.text("the name of a class", name)
        if name not in self._definitions:
            package_name, _, class_name = name.rpartition(".")
            cls = None
            if package_name == "crepe" or package_name.rpartition(".")[0] == _ADAPTERS:
                cls = _find_loaded_class(package_name, class_name)
                if cls is None and package_name != "crepe":
                    _import_adapter(package_name)
                    cls = _find_loaded_class(package_name, class_name)
            self._definitions[name] = cls
        return self._definitions[name]

    def resolve_definition(self, name: object) -> Any:
        if (definition := self.find_definition(name)) is None:
            missing_names = [key for key, value in self._definitions.items() if value is None]
            raise ValueError(
                f"it uses names that are not in `types`: {', '.join(missing_names[:50])}"
            )
        return definition

    def resolve_class[T](self, name: object, base: type[T]) -> type[T]:
        cls = self.resolve_definition(name)
        if not (isinstance(cls, type) and issubclass(cls, base)):
            raise TypeError(f"{name} is not a subclass of {base.__name__}")
        return cls
