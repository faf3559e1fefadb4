"""A full copy of an object graph, against which later snapshots store only what differs."""

import ctypes
import functools
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crepe.core.garbage_collection import pause_garbage_collection
from crepe.core.kernels import keyframe_layout as layout
from crepe.core.snapshot.accessors import (
    UNSUPPORTED,
    Accessor,
    InstanceAccessor,
    find_accessor,
    holds_bookmark,
)
lazy from crepe.core.kernels import change_detection


@functools.cache
def _create_python_api() -> NDArray[np.void]:
    functions = [getattr(ctypes.pythonapi, name) for name in layout.PYTHON_API.names or ()]
    addresses = [ctypes.cast(function, ctypes.c_void_p).value for function in functions]
    return np.array([tuple(addresses)], layout.PYTHON_API)


class AccessorCache(dict[type, Accessor | None]):
    def __missing__(self, cls: type) -> Accessor | None:
        accessor = self[cls] = find_accessor(cls)
        return accessor


class Keyframe:
    """Everything that is reachable from `root`, in breadth-first order.

    Another instance of the class of `root` is unsupported: it is the root of another graph.
    """

    def __init__(self, root: object) -> None:
        self.accessors_by_type = AccessorCache({type(root): UNSUPPORTED})
        self.objects: list[Any] = [root]
        self.accessors: list[Accessor] = [InstanceAccessor(type(root))]
        self.contents: list[Any] = []
        self.indices_by_id = {id(root): 0}
        with pause_garbage_collection():
            self._capture_objects()
        self._queue = np.empty(len(self.objects) + 1, np.int32)
        self._api_address = _create_python_api().ctypes.data
        cursor = np.zeros(1, layout.DICT_CURSOR)
        self._fingerprints = change_detection.record_fingerprints(
            self._api_address, cursor.ctypes.data, self._entries
        )
        max_length = int(self._entries["expected_count"].max())
        self._scratch = np.empty(cursor.itemsize + 8 * max_length, np.uint8)
        self._scratch_address = self._scratch.ctypes.data

    def _capture_objects(self) -> None:
        objects, indices_by_id = self.objects, self.indices_by_id
        accessors_by_type = self.accessors_by_type
        rows = []
        edges: list[int] = []
        edge_starts = [0]
        for obj, accessor in zip(objects, self.accessors, strict=True):  # both grow meanwhile
            content, children = accessor.capture_state(obj, None)
            children = tuple(children)
            self.contents.append(content)
            for child in children:
                if (child_accessor := accessors_by_type[type(child)]) is not None:
                    index = indices_by_id.setdefault(id(child), len(objects))
                    edges.append(index)
                    if index == len(objects):
                        objects.append(child)
                        self.accessors.append(child_accessor)
            edge_starts.append(len(edges))
            # The content does not keep a bookmark alive, so its address could be reused.
            is_volatile = holds_bookmark(children)
            comparison = layout.VOLATILE if is_volatile else accessor.get_comparison(obj)
            if comparison == layout.BUFFER:
                copy_address = np.frombuffer(content.base, np.uint8).ctypes.data
                memory = obj.ctypes.data, obj.nbytes, copy_address
            else:
                memory = id(obj), type(obj).__basicsize__, 0
            if comparison != layout.IMMUTABLE:
                rows.append((*memory, 0, comparison, len(self.contents) - 1))
        entries = np.array(rows, layout.KEYFRAME_ENTRY)
        self._entries = entries[np.argsort(entries["address"])]
        self.edges = np.array(edges, np.int32)
        """The indices of each object's children, from its item of `_edge_starts` to the next."""
        self._edge_starts = np.array(edge_starts, np.int32)

    def find_changes(self) -> NDArray[np.bool_]:
        """Return whether each object differs from its content."""
        has_changed = np.zeros(len(self.objects), np.bool_)
        change_detection.find_changed_objects(
            self._api_address, self._scratch_address, self._entries, has_changed
        )
        return has_changed

    def flood_unchanged(
        self,
        indices: Collection[int],
        has_changed: NDArray[np.bool_],
        is_reached: NDArray[np.bool_],
    ) -> list[int]:
        """Mark what is reachable from `indices`. Return the changed objects, at which it stops."""
        self._queue[: len(indices)] = list(indices)
        changed_count = change_detection.flood_unchanged_objects(
            self._edge_starts, self.edges, has_changed, is_reached, self._queue, len(indices)
        )
        changed_indices: list[int] = self._queue[:changed_count].tolist()
        return changed_indices

    def restore_objects(self, is_included: NDArray[np.bool_]) -> None:
        (indices,) = (self.find_changes() & is_included).nonzero()
        for index in indices.tolist():
            self.accessors[index].restore_state(self.objects[index], self.contents[index])

    def find_path(self, obj: object) -> list[Any]:
        """Return the shortest chain of references from the root to `obj`."""
        indices = [self.indices_by_id[id(obj)]]
        while indices[-1]:
            edge = np.argmax(self.edges == indices[-1])
            indices.append(int(np.searchsorted(self._edge_starts, edge, "right")) - 1)
        return [self.objects[index] for index in reversed(indices)]
