"""Executes a game's script as `__main__`, any number of times."""

import importlib
import sys
import types
from collections.abc import Sequence
from pathlib import Path


class GameScript:
    def __init__(self, path: Path, arguments: Sequence[str]) -> None:
        self.path = path.resolve()
        self._arguments = arguments
        self._engine_modules = dict(sys.modules)
        sys.path.insert(0, str(self.path.parent))

    def execute_code(self) -> None:
        """Its module stays `__main__` afterwards, since asset paths are relative to that."""
        sys.argv = [str(self.path), *self._arguments]
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        module.__file__ = str(self.path)
        exec(compile(self.path.read_bytes(), self.path, "exec"), vars(module))

    def unload_modules(self) -> None:
        """Forget those that it imported from its own directory, so that they are read again."""
        for name, module in list(sys.modules.items()):
            if name not in self._engine_modules and self._is_game_module(name, module):
                del sys.modules[name]
        importlib.invalidate_caches()

    def _is_game_module(self, name: str, module: object) -> bool:
        """A library in a virtual environment inside the game's directory is not one."""
        attributes = getattr(module, "__dict__", {})
        location = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)
        if not isinstance(location, str) or not Path(location).is_relative_to(self.path.parent):
            return False
        top_name = Path(location).relative_to(self.path.parent).parts[0].removesuffix(".py")
        return top_name == name.partition(".")[0] and top_name != "crepe"
