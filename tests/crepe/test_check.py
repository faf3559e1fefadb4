"""The argument validators of crepe.check."""

import functools
import math
import re

import numpy as np
import pytest

from crepe import Vec2, check

check_side = functools.partial(check.choice, options=("left", "right"))
check_digit = functools.partial(check.whole, high=9)
check_list = functools.partial(check.instance, expected_type=list)


def generate_values():
    yield 1


async def run_coroutine():
    pass


@pytest.mark.parametrize(
    ("validator", "value", "expected"),
    [
        (check.number, -3, -3.0),
        (check.number, np.float32(0.5), 0.5),
        (check.positive, 1e-9, 1e-9),
        (check.non_negative, 0, 0.0),
        (check.fraction, 1, 1.0),
        (check.limit, math.inf, math.inf),
        (check.whole, np.int64(7), 7),
        (check.flag, np.True_, True),
        (check.text, "", ""),
        (check_list, [1], [1]),
        (check.function, generate_values, generate_values),
        (check.callback, print, print),
        (check_side, "left", "left"),
        (check.optional(check.positive), None, None),
        (check.optional(check.positive), 2, 2.0),
        (check.pair, np.array([1, 2]), (1.0, 2.0)),
        (check.vector, [1, 2], Vec2(1.0, 2.0)),
    ],
)
def test_validator_converts_a_valid_value(validator, value, expected):
    result = validator("x", value)
    assert result == expected
    assert type(result) is type(expected)


@pytest.mark.parametrize(
    ("validator", "value", "message"),
    [
        (check.number, "1", "x must be a number, not '1'"),
        (check.number, True, "x must be a number, not True"),
        (check.whole, 1.0, "x must be an integer, not 1.0"),
        (check.whole, True, "x must be an integer, not True"),
        (check.flag, 1, "x must be True or False, not 1"),
        (check.text, b"a", "x must be of type str, not b'a'"),
        (check_list, (), "x must be of type list, not ()"),
        (check.function, 1, "x must be a function, not 1"),
        (check.callback, generate_values, "x must be a plain function, but generate_values"),
        (check.callback, functools.partial(run_coroutine), "but run_coroutine has `yield` or"),
        (check_side, 0, "x must be one of 'left', 'right', not 0"),
        (check.pair, 1, "x must be a pair of numbers, not 1"),
        (check.pair, (1, 2, 3), "x must be a pair of numbers, not (1, 2, 3)"),
        (check.vector, (1, True), "x must be a pair of numbers, not (1, True)"),
        (check.array, ["a"], "x must be numbers, not ['a']"),
    ],
)
def test_validator_rejects_a_wrong_type(validator, value, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        validator("x", value)


@pytest.mark.parametrize(
    ("validator", "value", "message"),
    [
        (check.number, math.nan, "x must be a finite number from -1e+12 to 1e+12, not nan"),
        (check.number, 2e12, "from -1e+12 to 1e+12, not 2000000000000.0"),
        (check.positive, 0, "from 1e-09 to 1e+12, not 0"),
        (check.non_negative, math.inf, "from 0 to 1e+12, not inf"),
        (check.fraction, 1.5, "from 0 to 1, not 1.5"),
        (check.limit, -math.inf, "from 0 to 1e+12, not -inf"),
        (check.whole, -1, "x must be at least 0, not -1"),
        (check_digit, 10, "x must be from 0 to 9, not 10"),
        (check_side, "up", "x must be one of 'left', 'right', not 'up'"),
        (check.optional(check.positive), -1, "from 1e-09 to 1e+12, not -1"),
        (check.pair, (0, math.inf), "x must be finite and within ±1e+12, not (0, inf)"),
        (check.vector, Vec2(math.nan, 0.0), "x must be finite and within ±1e+12"),
        (check.array, [[1], [1, 2]], "x must be a rectangular array, not [[1], [1, 2]]"),
        (check.array, [[0, 0], [math.nan, 0]], "x[1][0] must be a finite number"),
        (check.points, [1, 2], "x must have the shape (n, 2), not (2,)"),
    ],
)
def test_validator_rejects_a_wrong_value(validator, value, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        validator("x", value)


def test_choice_suggests_the_nearest_of_many_options():
    options = ["space", *"abcdefgh"]
    with pytest.raises(ValueError, match=r"not 'spcae'; did you mean 'space'\?"):
        check.choice("key", "spcae", options)


def test_array_returns_a_contiguous_copy():
    source = np.arange(6.0).reshape(2, 3).T
    result = check.array("x", source)
    assert np.array_equal(result, source)
    assert result.flags.c_contiguous
    assert not np.shares_memory(result, source)


def test_points_accepts_an_empty_sequence():
    assert check.points("x", []).shape == (0, 2)


def test_callback_result_rejects_a_generator():
    with pytest.raises(TypeError, match=r"print returned generate_values\(\.\.\.\)"):
        check.callback_result(print, generate_values())


def test_same_length_rejects_different_lengths():
    with pytest.raises(ValueError, match="starts and ends must be equally long, not 1 and 2"):
        check.same_length(starts=[0], ends=[0, 1])
