"""Defers the import of kernel modules, and so of Numba, until a Scene is created.

crepe's modules use `lazy from package.kernels import module`. Other packages call `lazy_kernels`.
"""

import functools
import gc
import importlib.util
import re
import sys
from types import ModuleType

_BUILT_IN_KERNEL_MODULE = re.compile(r"crepe(_adapters)?\.\w+\.kernels\.\w+")
_pending_modules: list[ModuleType] = []


def lazy_kernels(name: str) -> ModuleType:
    """Return the module `name`, which is executed, and so compiled, when a Scene is next created.

    Raises ModuleNotFoundError if there is no such module.
    """
    if name not in sys.modules:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"there is no module named {name!r}", name=name)
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        _pending_modules.append(module)
    return sys.modules[name]


def _is_bound_to_name(package: ModuleType) -> bool:
    """Whether some module has `package` itself as a global, as after `import package`."""
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    return any(id(package) in map(id, list(vars(module).values())) for module in modules)


@functools.lru_cache(1)
def _resolve_lazy_exports(_module_count: int) -> None:
    """Load all adapters for a game that may reach any of them as `crepe_adapters.name`.

    `_module_count` is the cache key, so that the search is repeated only after an import.
    """
    package = sys.modules.get("crepe_adapters")
    if package is not None and _is_bound_to_name(package):
        for name in package.__all__:
            getattr(package, name)


def load_kernels() -> None:
    """Load every deferred kernel module now, so that none is compiled during play."""
    module_count = len(sys.modules)
    has_pending_modules = bool(_pending_modules)
    _resolve_lazy_exports(module_count)
    for name in sorted(filter(_BUILT_IN_KERNEL_MODULE.fullmatch, set(sys.lazy_modules))):
        importlib.import_module(name)
    while _pending_modules:
        vars(_pending_modules.pop())
    if has_pending_modules or len(sys.modules) > module_count:
        # Numba's long-lived objects have made a full collection due, which would cost two frames.
        gc.collect()
