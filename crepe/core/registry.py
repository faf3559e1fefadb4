"""The indexes that find objects by name, by tag and by component class."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, cast

from crepe.core.component import Component
from crepe.core.component_state import ComponentState
from crepe.core.node import Node

type LabelType = Literal["name", "tag"]


class Registry:
    def __init__(self) -> None:
        self.nodes: dict[Node, None] = {}
        """The living nodes, oldest first."""
        self.destroyed_nodes: list[Node] = []
        """Those that have been destroyed, but not yet released."""
        self.last_serial = 0
        self.revision = object()
        """It is replaced whenever a node or a component is added."""
        self._nodes_by_label = defaultdict[tuple[LabelType, str], dict[Node, None]](dict)
        # Keyed by state, because a dataclass component compares by value and has no hash.
        self._components_by_type = defaultdict[type, dict[ComponentState[Any], Component]](dict)

    def allocate_serial(self) -> int:
        self.last_serial += 1
        return self.last_serial

    def add_node(self, node: Node) -> None:
        self.revision = object()
        self.nodes[node] = None
        self._index_labels(node)

    def remove_node(self, node: Node) -> None:
        self.destroyed_nodes.append(node)
        del self.nodes[node]
        self._unindex_labels(node)
        for state in node.component_states:
            self.discard_component(state)

    def rebuild_indexes(self) -> None:
        """Index the living nodes again. What is already indexed keeps its order."""
        self.nodes = {node: None for node in self.nodes if node.is_alive}
        for (label_type, label), labelled in list(self._nodes_by_label.items()):
            nodes = [
                node for node in labelled if node.is_alive and getattr(node, label_type) == label
            ]
            self._nodes_by_label[label_type, label] = dict.fromkeys(nodes)
        attached = {state for node in self.nodes for state in node.component_states}
        for component_type, group in self._components_by_type.items():
            self._components_by_type[component_type] = {
                state: component for state, component in group.items() if state in attached
            }
        for node in self.nodes:
            self._index_labels(node)
            self.add_components(node.component_states)
        self.drop_empty_groups()

    def drop_empty_groups(self) -> None:
        """Forget the unused classes, whose order of first use would order later results."""
        for index in (self._components_by_type, self._nodes_by_label):
            for key in [key for key, group in index.items() if not group]:
                del index[key]  # type: ignore[arg-type]

    def set_labels(self, node: Node, name: str | None, tag: str | None) -> None:
        self._unindex_labels(node)
        node.name = name
        node.tag = tag
        self._index_labels(node)

    def _index_labels(self, node: Node) -> None:
        if node.name is not None:
            self._nodes_by_label["name", node.name][node] = None
        if node.tag is not None:
            self._nodes_by_label["tag", node.tag][node] = None

    def _unindex_labels(self, node: Node) -> None:
        if node.name is not None:
            self._unindex_label(node, ("name", node.name))
        if node.tag is not None:
            self._unindex_label(node, ("tag", node.tag))

    def _unindex_label(self, node: Node, key: tuple[LabelType, str]) -> None:
        del self._nodes_by_label[key][node]
        if not self._nodes_by_label[key]:
            del self._nodes_by_label[key]

    def get_labelled_nodes(self, label_type: LabelType, label: str) -> dict[Node, None]:
        return self._nodes_by_label.get((label_type, label), {})

    def add_components(self, states: Iterable[ComponentState[Any]]) -> None:
        self.revision = object()
        for state in states:
            self._components_by_type[type(state.component)][state] = state.component

    def discard_component(self, state: ComponentState[Any]) -> bool:
        """Return whether it was indexed."""
        return self._components_by_type[type(state.component)].pop(state, None) is not None

    def get_component_states(self) -> list[ComponentState[Any]]:
        return [state for group in self._components_by_type.values() for state in group]

    def has_component(self, base_type: type) -> bool:
        groups = self._components_by_type.items()
        return any(group and issubclass(group_type, base_type) for group_type, group in groups)

    def get_components[C: Component](self, base_type: type[C]) -> list[C]:
        components: list[Component] = []
        for group_type, group in self._components_by_type.items():
            if issubclass(group_type, base_type):
                components += group.values()
        return cast(list[C], components)
