"""The engine's side of a collider: its attachment to a body, which Box2D calls a fixture."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from crepe.core.component_state import ComponentState
from crepe.core.node import Node

if TYPE_CHECKING:
    from crepe.physics.body import Body
    from crepe.physics.colliders import Collider


class Fixture(ComponentState["Collider"]):
    __slots__ = ("body", "shape_rows")
    shallow_attributes = ("shape_rows",)

    def __init__(self) -> None:
        super().__init__()
        self.body: Body | None = None
        self.shape_rows: tuple[int, ...] = ()
        """A row of the shape table for each convex part, from the flush after it has a body."""

    def discard_state(self) -> None:
        super().discard_state()
        self.clear_body()

    def clear_body(self) -> None:
        self.body = None
        self.shape_rows = ()


class FixtureGroup(ComponentState[Any]):
    """The state of a component that has colliders of its own, as a PatchCollider does."""

    __slots__ = ("colliders",)

    def __init__(self) -> None:
        super().__init__()
        self.colliders: dict[Hashable, Collider] = {}

    def bind_collider(self, collider: Collider) -> Fixture:
        """Give `collider` this component's node, although it is not a component of that node."""
        fixture = get_fixture(collider)
        fixture.component = collider
        fixture.set_node(self.node)
        return fixture

    def discard_state(self) -> None:
        super().discard_state()
        for fixture in self.get_fixtures():
            fixture.discard_state()

    def release_component(self) -> None:
        super().release_component()
        for fixture in self.get_fixtures():
            if fixture.is_attached:
                fixture.release_component()

    def get_fixtures(self) -> list[Fixture]:
        return [get_fixture(collider) for collider in self.colliders.values()]


def get_fixture(collider: Collider) -> Fixture:
    return collider._engine_state  # noqa: SLF001 - get_component_state, with the exact type


def get_state_fixtures(state: ComponentState[Any]) -> list[Fixture]:
    if isinstance(state, Fixture):
        return [state]
    return state.get_fixtures() if isinstance(state, FixtureGroup) else []


def get_node_fixtures(node: Node) -> list[Fixture]:
    """Return the fixtures of all the components of `node`, including inactive ones."""
    return [fixture for state in node.component_states for fixture in get_state_fixtures(state)]
