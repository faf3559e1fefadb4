"""The state of an object graph at one time: a shared keyframe, and the objects that differ.

A kernel finds those, so Python code runs only for what has changed. No class has to report its
changes, which is why scripts, adapters and the engine's own objects are all covered alike.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crepe.core.snapshot.accessors import UNSUPPORTED, Accessor
from crepe.core.snapshot.keyframe import Keyframe

_KEYFRAME_COST = 8
"""A keyframe is replaced once the snapshots' extra work is this multiple of its own size."""


class GraphState(NamedTuple):
    keyframe: Keyframe
    is_unchanged: NDArray[np.bool_]
    """For each object of the keyframe, whether it was reachable and had not changed."""
    records: list[tuple[Accessor, Any, Any]]
    """The accessor, the object and the content of each other one that was reachable."""

    def find_unsupported_objects(self) -> list[Any]:
        return [obj for accessor, obj, _ in self.records if accessor is UNSUPPORTED]

    def restore_objects(self) -> None:
        self.keyframe.restore_objects(self.is_unchanged)
        for accessor, obj, content in self.records:
            accessor.restore_state(obj, content)


class GraphTracker:
    """Captures the graph of `root` repeatedly, and decides when to take a new keyframe."""

    def __init__(self, root: object) -> None:
        self._root = root
        self._replace_keyframe()

    def _replace_keyframe(self) -> None:
        self._keyframe = Keyframe(self._root)
        self._capture_count = 0
        self._baseline_cost = 0
        """The references that the second capture visited. Those change all the time."""
        self._excess_cost = 0

    def capture_graph(self) -> GraphState:
        if self._excess_cost > _KEYFRAME_COST * len(self._keyframe.edges):
            self._replace_keyframe()
        state, cost = _capture_changes(self._keyframe)
        self._capture_count += 1
        if self._capture_count <= 2:
            self._baseline_cost = min(cost, len(self._keyframe.edges) // 2)
        self._excess_cost += max(cost - self._baseline_cost, 0)
        return state


def _capture_changes(keyframe: Keyframe) -> tuple[GraphState, int]:
    """Alternate between the kernel, for unchanged objects, and Python, for changed and new ones."""
    accessors_by_type, indices_by_id = keyframe.accessors_by_type, keyframe.indices_by_id
    is_reached = np.zeros(len(keyframe.objects), np.bool_)
    has_changed = keyframe.find_changes()
    records = []
    new_ids: set[int] = set()
    cost = 0
    frontier = {0}
    while frontier:
        indices = keyframe.flood_unchanged(frontier, has_changed, is_reached)
        frontier = set()
        pending = [
            (keyframe.accessors[index], keyframe.objects[index], keyframe.contents[index])
            for index in indices
        ]
        for accessor, obj, previous in pending:  # it grows meanwhile
            content, children = accessor.capture_state(obj, previous)
            records.append((accessor, obj, content))
            for child in children:
                cost += 1
                if (child_accessor := accessors_by_type[type(child)]) is None:
                    continue
                if (index := indices_by_id.get(id(child))) is not None:
                    frontier.add(index)
                elif id(child) not in new_ids:
                    new_ids.add(id(child))
                    pending.append((child_accessor, child, None))
    return GraphState(keyframe, is_reached & ~has_changed, records), cost
