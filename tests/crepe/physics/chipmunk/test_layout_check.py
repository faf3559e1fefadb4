"""The run-time check of crepe's layouts of Chipmunk's structs."""

import types

import numpy as np
import pytest

import crepe
from crepe.physics.chipmunk import layout_check
from crepe.physics.kernels import chipmunk_layout


@pytest.fixture(autouse=True)
def clear_check_cache():
    layout_check.check_struct_layouts.cache_clear()


def test_the_installed_pymunk_passes_and_is_checked_once():
    crepe.Scene()
    crepe.Scene()
    assert layout_check.check_struct_layouts.cache_info().misses == 1


@pytest.mark.parametrize(
    "name",
    [
        "CP_BODY",
        "CP_CIRCLE",
        "CP_POLYGON",
        "CP_ARBITER",
        "CP_CONTACT",
        "CP_SPACE",
        "CP_TREE",
        "CP_LEAF",
        "CP_SPRING",
    ],
)
def test_the_error_names_a_struct_whose_fields_are_shifted(monkeypatch, name):
    fields = getattr(chipmunk_layout, name).fields
    shifted = np.dtype({field: (dtype, offset + 8) for field, (dtype, offset) in fields.items()})
    monkeypatch.setattr(chipmunk_layout, name, shifted)
    with pytest.raises(RuntimeError, match=f"cannot use this build of pymunk: {name}"):
        crepe.Scene()


def test_a_32_bit_python_is_rejected(monkeypatch):
    monkeypatch.setattr(layout_check, "ffi", types.SimpleNamespace(sizeof=lambda _: 4))
    with pytest.raises(RuntimeError, match="64-bit Python, but this one is 32-bit"):
        crepe.Scene()
