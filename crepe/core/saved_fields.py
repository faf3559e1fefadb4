"""How one of crepe's own classes declares the fields that a scene file stores for it.

A class lists them in `saved_fields`. Its Settings need no entry. Loading does not call `__init__`:
it validates and assigns each field, and then calls `finish_loading`, which derives the rest. The
names are part of the file format. A field that a later release adds needs a `default`.
"""

import dataclasses
import operator
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from crepe import check
from crepe.core.attributes import cache_by_class
from crepe.table import Records, RecordType

REQUIRED: Any = sentinel("REQUIRED")


@dataclasses.dataclass(frozen=True, slots=True)
class SavedField:
    """Internal: one value of a built-in class in a scene file. See docs/architecture.md."""

    name: str
    checker: check.Check[Any]
    attribute: str = ""
    """The `name` or `part.name` that receives it. By default, its own name after an underscore."""
    default: Any = dataclasses.field(default=REQUIRED, kw_only=True)
    """An immutable value, which is not written to the file."""
    read: Callable[[Any], Any] = dataclasses.field(default=REQUIRED, kw_only=True)
    """Returns its value from an instance. By default, it reads `attribute`."""
    is_hashed: bool = dataclasses.field(default=True, kw_only=True)
    """False if `Scene.state_hash` omits it, because it is large or may change in a frame."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "attribute", self.attribute or f"_{self.name}")
        if self.read is REQUIRED:
            object.__setattr__(self, "read", operator.attrgetter(self.attribute))

    def write_value(self, instance: object, value: object) -> None:
        part_name, _, name = self.attribute.rpartition(".")
        setattr(getattr(instance, part_name) if part_name else instance, name, value)

    @staticmethod
    def get_columns(rows: Records, names: Collection[str]) -> dict[str, Any]:
        """Records are stored as named columns, so that their layout is not part of the format."""
        return {name: rows[name].copy() for name in names}

    @staticmethod
    def check_columns(
        record_type: RecordType, names: Collection[str], nan_name: str = ""
    ) -> check.Check[Records]:
        """Return a validator that turns columns into records. Only `nan_name` may hold NaN."""

        def create_records(name: str, value: Any) -> Records:
            columns = check.dict_of(check.text, check.of_type(np.ndarray))(name, value)
            check.same_length(**{column: columns[column] for column in names})
            rows = np.zeros(len(columns[next(iter(names))]), record_type)
            for column in names:
                np.copyto(rows[column], columns[column], "same_kind")
                if rows[column].dtype.kind in "fc":
                    sizes = abs(rows[column])
                    sizes = np.nan_to_num(sizes) if column == nan_name else sizes
                    check.array(f"{column} of {name}", sizes, 0, 2 * check.MAX_MAGNITUDE)
            return rows

        return create_records


@cache_by_class
def get_saved_fields(cls: type) -> tuple[SavedField, ...]:
    """Return those of `cls` and of its bases."""
    bases = reversed(cls.__mro__)
    return tuple(field for base in bases for field in vars(base).get("saved_fields", ()))
