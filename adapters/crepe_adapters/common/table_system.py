"""Base classes for components whose parameters a kernel reads from a table of records."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crepe import Component, Scene, Stage, System
from crepe.table import Table


class TableSystem(System):
    """Internal: a system that owns a table with one row for each active `TableComponent`."""

    stage = Stage.FORCES
    record: ClassVar[np.dtype[np.void]]
    """The dtype of the system's table. Its `transform` field is the owner's transform row."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.table = Table(self.record)
        self.rows: NDArray[np.void] = self.table.rows[:0]
        """The table up to its highest allocated row. It is empty while no row is in use."""
        self._used_row_count = 0

    def update_row_count(self, change: int) -> None:
        """Internal: refresh `rows` after a row was allocated (`change` is 1) or freed (-1)."""
        self._used_row_count += change
        self.rows = self.table.rows[: self.table.count if self._used_row_count else 0]


class TableComponent(Component):
    """Internal: a component that has a row in its `TableSystem`'s table while it is active."""

    system: ClassVar[type[TableSystem]]
    """The class of the system that stores this component's parameters."""
    _table_row = 0  # 0 while the component has no row

    def get_field_values(self) -> dict[str, Any]:
        """Return the values, by field name, to write to the row whenever a Setting changes."""
        raise NotImplementedError

    def read_field(self, name: str) -> Any:
        """Internal: return the field `name`, which a kernel writes. It is 0 while inactive."""
        return self.scene.system(self.system).table.rows[name][self._table_row]

    def on_enable(self) -> None:
        super().on_enable()
        system = self.scene.system(self.system)
        self._table_row = system.table.allocate_row()
        system.update_row_count(1)
        self.on_change()

    def on_change(self) -> None:
        super().on_change()
        if self._table_row:
            row = self.scene.system(self.system).table.rows[self._table_row]
            for name, value in {"transform": self.owner.row, **self.get_field_values()}.items():
                row[name] = value

    def on_disable(self) -> None:
        super().on_disable()
        if self._table_row:
            system = self.scene.system(self.system)
            system.table.free_row(self._table_row)
            system.update_row_count(-1)
            self._table_row = 0
