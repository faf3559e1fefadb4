"""Every name, parameter and import path in the released documentation still exists."""

import annotationlib
import inspect
import pkgutil
from pathlib import Path
from typing import Unpack, get_args, get_origin

import pytest

API_PATH = Path(__file__).parent / "data/released/api.txt"
API_LINES = [
    line for line in API_PATH.read_text(encoding="utf-8").splitlines() if not line.startswith("#")
]


def get_attribute_names(cls):
    """Return the class attributes, fields and instance attributes of `cls` and its bases."""
    names = set(dir(cls))
    for base in cls.__mro__:
        names.update(annotationlib.get_annotations(base, format=annotationlib.Format.STRING))
        names.update(vars(base).get("__static_attributes__", ()))
    return names


def get_typed_keywords(function):
    """Return the keys of the TypedDict in a parameter `**name: Unpack[...]`."""
    function = function.__init__ if inspect.isclass(function) else function
    annotations = annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
    unpacked = [hint for hint in annotations.values() if get_origin(hint) is Unpack]
    return [name for hint in unpacked for name in get_args(hint)[0].__optional_keys__]


def assert_accepts_parameters(function, parameter_list):
    """Check `function` against a `parameter_list` such as `a,b,*,c)`, including positions."""
    positional_text, _, keyword_text = parameter_list.removesuffix(")").partition("*")
    expected_positional = [name for name in positional_text.split(",") if name]
    expected_keywords = {name for name in keyword_text.split(",") if name}
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [item for item in signature.parameters.values() if item.name != "self"]
    positional = [item.name for item in parameters if item.kind <= item.POSITIONAL_OR_KEYWORD]
    assert positional[: len(expected_positional)] == expected_positional, function
    assert expected_keywords <= {*signature.parameters, *get_typed_keywords(function)}, function


@pytest.mark.parametrize("line", API_LINES, ids=lambda line: line.split()[0].partition("(")[0])
def test_released_name_keeps_its_members_and_parameters(line):
    heading, *members = line.split()
    qualified_name, _, parameter_list = heading.partition("(")
    value = pkgutil.resolve_name(qualified_name)
    if parameter_list:
        assert_accepts_parameters(value, parameter_list)
    for member in members:
        name, _, parameter_list = member.partition("(")
        assert name in get_attribute_names(value)
        if parameter_list:
            assert_accepts_parameters(getattr(value, name), parameter_list)
