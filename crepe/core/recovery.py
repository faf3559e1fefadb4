"""Makes the core consistent again, after an exception that came between any two statements.

The nodes and their lists of components are the source of truth. Every index and table that is
derived from them is checked against them. The interrupted call may remain partly done.
"""

import contextlib

from crepe.core.attributes import is_built_in
from crepe.core.component_state import get_component_state
from crepe.core.context import Context
from crepe.core.node import Node
from crepe.core.script_runner import ScriptState


def repair_hierarchy(context: Context) -> list[Node]:
    """Rebuild the children from the parents, and finish each destruction that had begun.

    Return the living nodes, and those that have been destroyed but not yet released.
    """
    registry = context.registry
    context.schedule.set_idle()
    nodes = list(dict.fromkeys([*registry.destroyed_nodes, *registry.nodes]))
    for node in nodes:
        node.children = {child: None for child in node.children if child.parent is node}
        for state in node.component_states:
            state.set_node(node)
    for node in nodes:
        if node.parent is not None:
            node.parent.add_child(node)
    for root in [node for node in nodes if node.parent is None]:
        for node in root.get_subtree():
            _propagate_destruction(node)
    registry.destroyed_nodes[:] = [node for node in nodes if not node.is_alive]
    registry.rebuild_indexes()
    return nodes


def _propagate_destruction(node: Node) -> None:
    parent = node.parent
    if not node.is_alive or (parent is not None and parent.is_pending_destruction):
        node.is_pending_destruction = True
    node.is_alive = not node.is_pending_destruction
    node.update_is_active()
    if parent is not None and not node.is_alive:
        del parent.children[node]


def repair_transforms(context: Context) -> None:
    stored_links = context.transforms.rows[["frame_row", "parent"]].tolist()
    for node in context.registry.nodes:
        parent_row = node.parent.row if node.parent else 0
        node.inherits_transform = bool(parent_row) and not node.is_simulated
        if stored_links[node.row] != (parent_row if node.inherits_transform else 0, parent_row):
            node.update_parent_link(context.transforms.compute_world_pose(node.row))


def repair_activation(context: Context, nodes: list[Node]) -> None:
    """Run the hooks that were missed. Their errors would only hide the propagating one."""
    states = [state for node in nodes for state in node.component_states]
    context.events.is_dispatching = True  # handlers wait for the next step
    while context.guard.interrupted_components:
        component = context.guard.interrupted_components.pop()
        if is_built_in(type(component)):  # a game's own hook is never run twice
            get_component_state(component).is_active = False
            with contextlib.suppress(Exception):
                component.on_disable()
    for state in states:
        with contextlib.suppress(Exception):
            state.sync_activation()
        if isinstance(state, ScriptState) and state.is_attached and not state.node.is_alive:
            state.cancel_resources()
    context.events.is_dispatching = False
    scripts = [state for state in states if isinstance(state, ScriptState) and state.is_attached]
    context.scripts.rebuild_groups(scripts)


def release_unused_rows(context: Context) -> None:
    context.release_destroyed_nodes()
    context.transforms.retain_rows({node.row for node in context.registry.nodes})
