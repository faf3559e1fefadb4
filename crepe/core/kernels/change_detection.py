"""Finds the Python objects that differ from a keyframe, with no Python code for each.

An object's fingerprint is the addresses of its class and of the objects that it refers to. The
keyframe keeps those alive, so an equal address is the same object. Slots are read from the
instance's memory, and dicts and lists through CPython's C API. A kernel holds the GIL.
"""

import numpy as np
from numpy.typing import NDArray

from crepe.core.kernels.keyframe_layout import (
    BUFFER,
    DICT,
    DICT_CURSOR,
    EMPTY,
    INSTANCE,
    INSTANCE_WITH_DICT,
    KEYFRAME_ENTRY,
    LIST,
    PYTHON_API,
    VOLATILE,
)
from crepe.native.jit import (
    Record,
    call_c,
    call_c_pointer,
    get_address,
    get_array_signature,
    helper,
    kernel,
    row,
)
from crepe.table import Records, record

_ENTRIES = get_array_signature(KEYFRAME_ENTRY)
_WORD = record(value="i8")
_BYTE = record(value="u1")
_CURSOR_SIZE = DICT_CURSOR.itemsize
_CLASS_OFFSET = object.__basicsize__ - 8  # the class is the last field of an object's header


@helper
def _append_word(words: int, capacity: int, count: int, value: int) -> int:
    if count < capacity:
        row(_WORD, words, count).value = value
    return count + 1


@helper
def _write_fingerprint(api: Record, cursor: int, entry: Record, words: int, capacity: int) -> int:
    """Write at most `capacity` words at the address `words`. Return how many it has in all."""
    address, comparison = entry.address, entry.comparison
    count = 0
    if comparison in (INSTANCE, INSTANCE_WITH_DICT):
        for index in range((entry.size - _CLASS_OFFSET) // 8):
            word = row(_WORD, address + _CLASS_OFFSET, index).value
            count = _append_word(words, capacity, count, word)
    if comparison == INSTANCE_WITH_DICT:
        address = call_c_pointer(api.PyObject_GenericGetDict, address, 0)
        call_c(api.Py_DecRef, address)  # the instance still refers to it
    if comparison in (DICT, INSTANCE_WITH_DICT):
        item = row(DICT_CURSOR, cursor, 0)
        item.position = 0
        while call_c(api.PyDict_Next, address, cursor, cursor + 8, cursor + 16):
            count = _append_word(words, capacity, count, item.key)
            count = _append_word(words, capacity, count, item.value)
    if comparison == LIST:
        for index in range(call_c_pointer(api.PyObject_Size, address)):
            word = call_c_pointer(api.PyList_GetItem, address, index)
            count = _append_word(words, capacity, count, word)
    return count


@helper
def _is_memory_equal(first: int, second: int, size: int) -> bool:
    for index in range(size // 8):
        if row(_WORD, first, index).value != row(_WORD, second, index).value:
            return False
    difference = 0
    for index in range(size // 8 * 8, size):
        difference |= row(_BYTE, first, index).value ^ row(_BYTE, second, index).value
    return difference == 0


@helper
def _has_changed(api: Record, scratch: int, entry: Record) -> bool:
    """`scratch` has space for a DICT_CURSOR, followed by the longest fingerprint."""
    if entry.comparison == VOLATILE:
        return True
    if entry.comparison == EMPTY:
        return call_c_pointer(api.PyObject_Size, entry.address) != 0
    if entry.comparison == BUFFER:
        return not _is_memory_equal(entry.address, entry.expected_address, entry.size)
    if entry.comparison == INSTANCE:
        return not _is_memory_equal(
            entry.address + _CLASS_OFFSET, entry.expected_address, entry.size - _CLASS_OFFSET
        )
    words = scratch + _CURSOR_SIZE
    count = _write_fingerprint(api, scratch, entry, words, entry.expected_count)
    if count != entry.expected_count:
        return True
    return not _is_memory_equal(words, entry.expected_address, 8 * count)


@kernel(f"i8[::1](i8, i8, {_ENTRIES})")
def record_fingerprints(api_address: int, cursor: int, entries: Records) -> NDArray[np.int64]:
    """Return the fingerprints of `entries`, which then point into that array."""
    api = row(PYTHON_API, api_address, 0)
    total_count = 0
    for entry in entries:
        entry.expected_count = _write_fingerprint(api, cursor, entry, 0, 0)
        total_count += entry.expected_count
    fingerprints = np.empty(total_count, np.int64)
    position = get_address(fingerprints)
    for entry in entries:
        if entry.expected_count:
            entry.expected_address = position
            _write_fingerprint(api, cursor, entry, position, entry.expected_count)
            position += 8 * entry.expected_count
    return fingerprints


@kernel(f"void(i8, i8, {_ENTRIES}, b1[::1])")
def find_changed_objects(
    api_address: int, scratch: int, entries: Records, has_changed: NDArray[np.bool_]
) -> None:
    """`entries` are in order of address, since cache misses are most of the cost."""
    api = row(PYTHON_API, api_address, 0)
    for entry in entries:
        has_changed[entry.index] = _has_changed(api, scratch, entry)


@kernel("i8(i4[::1], i4[::1], b1[::1], b1[::1], i4[::1], i8)")
def flood_unchanged_objects(
    edge_starts: NDArray[np.int32],
    edges: NDArray[np.int32],
    has_changed: NDArray[np.bool_],
    is_reached: NDArray[np.bool_],
    queue: NDArray[np.int32],
    queue_length: int,
) -> int:
    """Mark what is reachable from the indices in `queue`, passing through unchanged objects only.

    Return the number of changed objects that it has reached. Their indices replace the queue.
    """
    end = 0
    for position in range(queue_length):
        index = queue[end] = queue[position]
        end += not is_reached[index]
        is_reached[index] = True
    position = changed_count = 0
    while position < end:
        parent = queue[position]
        if has_changed[parent]:
            queue[changed_count] = parent
            changed_count += 1
        else:
            for edge in range(edge_starts[parent], edge_starts[parent + 1]):
                index = queue[end] = edges[edge]
                end += not is_reached[index]
                is_reached[index] = True
        position += 1
    return changed_count
