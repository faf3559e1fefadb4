"""The records that a snapshot's keyframe shares with its kernels."""

from crepe.table import record

IMMUTABLE, VOLATILE, EMPTY, INSTANCE, INSTANCE_WITH_DICT, DICT, LIST, BUFFER = range(8)
"""How an object is compared with its keyframe. A VOLATILE one is always taken to have changed."""

KEYFRAME_ENTRY = record(
    address="i8",  # of the object or, for a BUFFER, of its data
    size="i8",  # in bytes, of an instance or a BUFFER
    expected_address="i8",  # of its fingerprint, or of the copy of a BUFFER
    expected_count="i4",  # the words in its fingerprint
    comparison="i4",
    index="i8",  # in the keyframe's list of objects
)
"""A mutable object of a snapshot's keyframe."""

PYTHON_API = record(
    PyDict_Next="i8",
    PyList_GetItem="i8",
    PyObject_GenericGetDict="i8",
    PyObject_Size="i8",
    Py_DecRef="i8",
)
"""The addresses of these functions of CPython's stable ABI."""

DICT_CURSOR = record(position="i8", key="i8", value="i8")
"""The output parameters of PyDict_Next."""
