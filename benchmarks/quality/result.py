"""The outcome of one variation of a scene."""

from typing import NamedTuple


class Result(NamedTuple):
    passed: bool
    measurement: str
