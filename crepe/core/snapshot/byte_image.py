"""An immutable copy of a buffer, which shares its unchanged pages with an earlier copy."""

from collections.abc import Buffer
from typing import NamedTuple

_PAGE_SIZE = 16 * 1024


class ByteImage(NamedTuple):
    base: bytes
    patches: tuple[tuple[int, bytes], ...] = ()
    """The offset and the contents of each page that differs from `base`."""

    def write_to(self, target: Buffer) -> None:
        """`target` is a flat buffer of bytes, of the same length."""
        view = memoryview(target)
        view[:] = self.base
        for offset, page in self.patches:
            view[offset : offset + len(page)] = page


def create_byte_image(source: Buffer, previous: ByteImage | None) -> ByteImage:
    """Copy the flat buffer of bytes `source`. If most of it has changed, nothing is shared."""
    view = memoryview(source)
    if previous is None or len(previous.base) != len(view) or len(view) <= _PAGE_SIZE:
        return ByteImage(view.tobytes())
    base = previous.base
    offsets = [
        offset
        for offset in range(0, len(view), _PAGE_SIZE)
        if not base.startswith(view[offset : offset + _PAGE_SIZE], offset)
    ]
    if len(offsets) * _PAGE_SIZE > 0.75 * len(view):
        return ByteImage(view.tobytes())
    patches = [(offset, view[offset : offset + _PAGE_SIZE].tobytes()) for offset in offsets]
    return ByteImage(base, tuple(patches))
