"""Field readers and writers, compared with NumPy's indexing, and the growth of tables."""

import numpy as np
import pytest

from crepe.table import Table, create_field_reader, create_field_writer, ensure_capacity, record

SCALAR_TYPES = ["?", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"]
ROW_COUNT = 3
PARTICLE = record(identifier="i8", position="c16", is_visible="?")


def create_random_type(rng):
    """Return a record type of scalar and array fields, of which the first is at offset 0."""
    shapes = [(), (), (), (3,), (2, 2)]
    return record(
        **{
            f"field_{index}": (str(rng.choice(SCALAR_TYPES)), shapes[rng.integers(len(shapes))])
            for index in range(rng.integers(1, 9))
        }
    )


def create_random_rows(rng, record_type):
    rows = np.zeros(ROW_COUNT, record_type)
    for name in record_type.names:
        column = rows[name]
        values = rng.uniform(1, 100, column.shape)
        match column.dtype.kind:
            case "b":
                values = values > 50
            case "c":
                values = values + 1j * rng.uniform(-100, 100, column.shape)
            case "i" | "f":
                values *= rng.choice([-1, 1], column.shape)
        column[...] = values
    return rows


def get_scalars(rows, row, field_names):
    """Return the values of these fields through NumPy, a complex number as two floats."""
    scalars = []
    for name in field_names:
        for value in np.ravel(rows[name][row]).tolist():
            scalars += [value.real, value.imag] if isinstance(value, complex) else [value]
    return tuple(scalars)


def get_buffer(rows):
    return rows.view(np.uint8).data


def assert_reader_matches_numpy(rng, record_type, field_names):
    rows = create_random_rows(rng, record_type)
    read_fields = create_field_reader(record_type, *field_names)
    for row in range(ROW_COUNT):
        assert read_fields(get_buffer(rows), row) == get_scalars(rows, row, field_names)


def assert_writer_matches_numpy(rng, record_type, field_names):
    rows, source = create_random_rows(rng, record_type), create_random_rows(rng, record_type)
    expected = rows.copy()
    for name in field_names:
        expected[name][1] = source[name][1]
    write_fields = create_field_writer(record_type, *field_names)
    write_fields(get_buffer(rows), 1, *get_scalars(source, 1, field_names))
    np.testing.assert_array_equal(rows, expected)


def get_start_indices(record_type, is_aligned):
    """Return the indices of the fields whose offset is, or is not, a multiple of 8."""
    offsets = [offset for _, offset in record_type.fields.values()]
    return [index for index, offset in enumerate(offsets) if (offset % 8 == 0) == is_aligned]


@pytest.mark.parametrize("is_aligned", [True, False], ids=["aligned", "unaligned"])
def test_reader_matches_numpy_for_any_ordered_subset_of_fields(is_aligned, example_count):
    for seed in range(example_count):
        rng = np.random.default_rng(seed)
        record_type = create_random_type(rng)
        for start in get_start_indices(record_type, is_aligned):
            first_name, *later_names = record_type.names[start:]
            field_names = [first_name, *(name for name in later_names if rng.random() < 0.7)]
            assert_reader_matches_numpy(rng, record_type, field_names)


@pytest.mark.parametrize("is_aligned", [True, False], ids=["aligned", "unaligned"])
def test_writer_matches_numpy_for_any_consecutive_fields(is_aligned, example_count):
    for seed in range(example_count):
        rng = np.random.default_rng(seed)
        record_type = create_random_type(rng)
        for start in get_start_indices(record_type, is_aligned):
            stop = rng.integers(start, len(record_type.names)) + 1
            assert_writer_matches_numpy(rng, record_type, record_type.names[start:stop])


@pytest.mark.parametrize(
    "assert_matches", [assert_reader_matches_numpy, assert_writer_matches_numpy]
)
def test_float_field_is_located_after_an_unaligned_first_field(assert_matches):
    record_type = record(identifier="i4", count="i4", mass="f8", _unused="f8")
    assert_matches(np.random.default_rng(0), record_type, ("count", "mass"))


def test_reader_rejects_fields_that_are_out_of_order():
    with pytest.raises(ValueError, match="'identifier' is not in the record's order"):
        create_field_reader(PARTICLE, "position", "identifier")


def test_writer_rejects_fields_that_are_not_consecutive():
    with pytest.raises(ValueError, match="not consecutive"):
        create_field_writer(PARTICLE, "identifier", "is_visible")


def test_record_is_aligned_as_a_c_struct():
    record_type = record(flag="?", mass="f8", count="i2")
    assert [offset for _, offset in record_type.fields.values()] == [0, 8, 16]
    assert record_type.itemsize == 24


@pytest.mark.parametrize("min_length", [0, 3, 4])
def test_ensure_capacity_returns_an_array_that_is_long_enough(min_length):
    array = np.arange(4)
    assert ensure_capacity(array, min_length) is array


@pytest.mark.parametrize(
    "array",
    [np.arange(1.0, 4), np.arange(1, 7).reshape(3, 2), np.ones(3, PARTICLE)],
    ids=["1D", "2D", "records"],
)
@pytest.mark.parametrize(("min_length", "expected_length"), [(4, 6), (6, 6), (11, 11)])
def test_ensure_capacity_at_least_doubles_and_pads_with_zeros(array, min_length, expected_length):
    expected = np.zeros((expected_length, *array.shape[1:]), array.dtype)
    expected[:3] = array
    np.testing.assert_array_equal(ensure_capacity(array, min_length), expected, strict=True)


def test_ensure_capacity_grows_an_empty_array():
    grown = ensure_capacity(np.zeros(0, PARTICLE), 5)
    np.testing.assert_array_equal(grown, np.zeros(5, PARTICLE), strict=True)


def test_table_allocates_the_lowest_free_row_above_zero():
    rng = np.random.default_rng(0)
    table = Table(PARTICLE)
    used_rows = set()
    for _ in range(1000):
        if used_rows and rng.random() < 0.4:
            row = int(rng.choice(sorted(used_rows)))
            table.free_row(row)
            used_rows.remove(row)
        else:
            row = table.allocate_row()
            assert row == min(set(range(1, len(used_rows) + 2)) - used_rows)
            assert table.rows[row].item() == (0, 0, False)
            table.rows[row] = row, 1j, True
            used_rows.add(row)
        assert set(np.flatnonzero(table.rows["identifier"])) == used_rows


def test_table_growth_preserves_rows_and_updates_views_before_on_grow():
    table = Table(PARTICLE)
    capacities = []

    def record_growth():
        assert table.address == table.rows.ctypes.data
        assert np.shares_memory(table.bytes, table.rows)
        assert len(table.bytes) == table.rows.nbytes
        capacities.append(len(table.rows))

    table.on_grow = record_growth
    for _ in range(200):
        row = table.allocate_row()
        table.rows["identifier"][row] = row
    assert capacities == [128, 256]
    assert table.rows["identifier"][: table.count].tolist() == list(range(201))


def test_table_does_not_allocate_row_zero_or_a_row_that_was_freed_twice_again():
    table = Table(PARTICLE)
    row = table.allocate_row()
    for freed_row in (0, row, row):
        table.free_row(freed_row)
    assert [table.allocate_row(), table.allocate_row()] == [1, 2]


def test_retain_rows_clears_and_frees_all_other_rows():
    table = Table(PARTICLE)
    for _ in range(5):
        table.rows["identifier"][table.allocate_row()] = 7
    table.retain_rows({2, 5})
    assert table.rows["identifier"][:6].tolist() == [0, 0, 7, 0, 0, 7]
    assert [table.allocate_row() for _ in range(4)] == [1, 3, 4, 6]
