"""A checksum of all the source that a kernel may have inlined, for use in its cache key.

Numba's cache detects a change to the kernel's own file only.
"""

import functools
import importlib.util
import re
import sys
import zlib
from pathlib import Path

_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _read_source(path: str) -> str:
    return importlib.util.decode_source(Path(path).read_bytes())


@functools.cache
def _find_imports(path: str, package: str) -> list[str]:
    """Return every name that the top-level imports of the file at `path` may load as a module."""
    names = []
    for parent, imported in _IMPORT.findall(_read_source(path)):
        prefix = f"{importlib.util.resolve_name(parent, package)}." if parent else ""
        for name in re.findall(r"[\w.]+", imported):
            names.append(prefix + name if prefix + name in sys.modules else prefix[:-1])
    return names


@functools.cache
def compute_fingerprint(path: str, package: str) -> int:
    """Checksum the file at `path`, and what it imports from crepe and from its own `package`."""
    roots = {"crepe", package.partition(".")[0]} - {""}
    packages_by_path = {path: package}
    pending = [path]
    for source in pending:
        for name in _find_imports(source, packages_by_path[source]):
            # It may not be loaded yet, if its import comes after the kernel.
            spec = importlib.util.find_spec(name) if name.partition(".")[0] in roots else None
            if spec and spec.origin and spec.origin not in packages_by_path:
                packages_by_path[spec.origin] = spec.parent or ""
                pending.append(spec.origin)
    return sum(zlib.crc32(_read_source(source).encode()) for source in pending) % 2**32
