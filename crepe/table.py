"""Arrays of records that Python and kernels share: layouts, field access, growth and tables."""

import heapq
import struct
from collections.abc import Buffer, Callable, Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type RecordType = np.dtype[np.void]
type Records = NDArray[np.void]

_STRUCT_CODES = {
    **{"b1": "?", "f4": "f", "f8": "d"},
    **{"i1": "b", "i2": "h", "i4": "i", "i8": "q"},
    **{"u1": "B", "u2": "H", "u4": "I", "u8": "Q"},
}


def record(**fields: Any) -> RecordType:
    """Return a structured dtype with these `fields`, aligned as a C struct is."""
    return np.dtype(list(fields.items()), align=True)


def get_field_offset(record_type: RecordType, field_name: str) -> int:
    """Return the offset of the field `field_name` in `record_type`, in bytes."""
    assert record_type.fields is not None
    _, offset, *_ = record_type.fields[field_name]
    return int(offset)


def _create_struct(
    record_type: RecordType, field_names: Sequence[str], start: int
) -> struct.Struct:
    """Return the format from byte `start` to the last of these fields, with padding before each."""
    codes = []
    end = start
    for name in field_names:
        field = record_type[name]
        offset = get_field_offset(record_type, name)
        if offset < end:
            raise ValueError(f"the field {name!r} is not in the record's order in {field_names}")
        scalar = np.empty(0, field.base).real.dtype  # a complex number is two floats
        code = _STRUCT_CODES[f"{scalar.kind}{scalar.itemsize}"]
        codes.append(f"{offset - end}x{field.itemsize // scalar.itemsize}{code}")
        end = offset + field.itemsize
    return struct.Struct("=" + "".join(codes))  # with no alignment of its own


def create_record_struct(record_type: RecordType, *field_names: str) -> struct.Struct:
    """Return a Struct for these fields, relative to the start of a record, for the hottest paths.

    `field_names` are in the record's order. A complex or array field is read as its scalars.
    Packing clears the fields that it skips, so write only a prefix of the record with it.
    """
    return _create_struct(record_type, field_names, 0)


def create_field_reader(
    record_type: RecordType, *field_names: str
) -> Callable[[Buffer, int], tuple[Any, ...]]:
    """Return `read_fields(buffer, row)`, which is several times as fast as indexing in NumPy."""
    unpack = create_record_struct(record_type, *field_names).unpack_from
    size = record_type.itemsize

    def read_fields(buffer: Buffer, row: int) -> tuple[Any, ...]:
        return unpack(buffer, row * size)

    return read_fields


def create_field_writer(record_type: RecordType, *field_names: str) -> Callable[..., None]:
    """Return `write_fields(buffer, row, *values)`, the counterpart of `create_field_reader`.

    Raises ValueError unless `field_names` are consecutive, because a write clears its padding.
    """
    names = record_type.names or ()
    if names[names.index(field_names[0]) :][: len(field_names)] != field_names:
        raise ValueError(f"the fields {field_names} are not consecutive in {names}")
    size = record_type.itemsize
    offset = get_field_offset(record_type, field_names[0])
    pack = _create_struct(record_type, field_names, offset).pack_into

    def write_fields(buffer: Buffer, row: int, *values: object) -> None:
        pack(buffer, row * size + offset, *values)

    return write_fields


def ensure_capacity[T: np.generic](array: NDArray[T], min_length: int) -> NDArray[T]:
    """Return the contiguous `array` if it has `min_length` rows, or else a zero-padded copy.

    A copy is at least twice as long, so that appending takes amortised constant time.
    """
    if min_length <= len(array):
        return array
    # Not `zeros_like`, which writes every page and so makes the spare capacity resident.
    grown = np.zeros((max(min_length, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # faster than by fields
    return grown


class Table:
    """A growable array of records with stable row indices and a free list.

    Row 0 is never allocated, so 0 can mean "none". Free rows are all zero. The lowest free row is
    allocated first, so indices do not depend on the order of earlier removals.
    """

    def __init__(self, record_type: RecordType) -> None:
        self.count = 1
        """One past the highest row that has been allocated."""
        self.on_grow: Callable[[], None] = lambda: None
        """Called after `rows`, `address` and `bytes` have moved."""
        self._free_rows: list[int] = []
        self._zero_row = bytes(record_type.itemsize)
        self._set_storage(np.zeros(64, record_type))

    def _set_storage(self, rows: Records) -> None:
        # One assignment, so that an interrupt cannot leave the three views of different arrays.
        views = rows, int(rows.ctypes.data), rows.view(np.uint8).data
        self.rows, self.address, self.bytes = views

    def allocate_row(self) -> int:
        if self._free_rows:
            row = heapq.heappop(self._free_rows)
            while self._free_rows and self._free_rows[0] == row:  # a repair can free it twice
                heapq.heappop(self._free_rows)
            return row
        row = self.count
        if row == len(self.rows):
            self._set_storage(ensure_capacity(self.rows, row + 1))
            self.on_grow()
        self.count = row + 1
        return row

    def clear_row(self, row: int) -> None:
        size = len(self._zero_row)
        self.bytes[row * size : (row + 1) * size] = self._zero_row

    def free_row(self, row: int) -> None:
        if row:  # a component whose `on_enable` raised may never have allocated one
            self.clear_row(row)
            heapq.heappush(self._free_rows, row)

    def retain_rows(self, used_rows: Container[int]) -> None:
        """Clear and free every row that is not in `used_rows`."""
        self._free_rows = [row for row in range(1, self.count) if row not in used_rows]
        for row in self._free_rows:
            self.clear_row(row)
