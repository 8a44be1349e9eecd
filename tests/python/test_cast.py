"""Cast between every pair of types."""

import re

import numpy as np
import pytest

import opweave
from float_sweeps import spacing, sweep, wider
from helpers import assert_same
from models import FLOATS, INTEGERS, TYPES, code_of, dtype_of, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cast_inputs(type_name):
    """Includes values just past a tie of each narrower float, which go wrong if they are rounded twice."""
    random = np.random.default_rng(0)
    if type_name == "bool":
        return random.random(99) < 0.5
    ties = [2**top + 2 ** (top - bits) for top in range(11, 64) for bits in (8, 11, 24, 53) if bits <= top]
    whole = [
        sign * (value + step)
        for value in (*ties, *(2**power for power in range(65)), 65520)
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    if type_name in INTEGERS:
        limits = np.iinfo(type_name)
        noise = random.integers(limits.min, limits.max, 999, type_name)
        return np.concatenate(
            [np.array([n for n in whole if limits.min <= n <= limits.max], type_name), noise]
        )
    near_ties = [(1 + 2.0**-bits + step) for bits in (8, 11, 24) for step in (-(2.0**-40), 0, 2.0**-40)]
    extra = np.array([*map(float, whole), *near_ties, 2.0**-25 + 2.0**-70, 2.0**-134 + 2.0**-180])
    return np.concatenate([sweep(type_name, 3000), extra.astype(dtype_of(type_name))])


def exactly_cast(x, type_name):
    dtype = dtype_of(type_name)
    if type_name == "bool" or (type_name in INTEGERS and x.dtype.name not in FLOATS):
        return x.astype(dtype)
    exact = (wider(x) if x.dtype.name in FLOATS else x).astype(np.longdouble)
    if type_name in INTEGERS:
        low, high = (
            np.array(item, dtype).astype(np.longdouble) for item in (np.iinfo(dtype).min, np.iinfo(dtype).max)
        )
        return np.clip(np.where(np.isnan(exact), 0, np.trunc(exact)), low, high).astype(dtype)
    step = spacing(exact, dtype)
    return (np.rint(exact / step) * step).astype(np.float64).astype(dtype)


@pytest.mark.parametrize("source", ["float32", "float64"])
def test_one_large_float_among_small_ones_keeps_its_value_in_int64(source):
    edges = np.array([2**31, -(2**31)], source)
    for value in (*edges, *np.nextafter(edges, 0), *np.nextafter(edges, 2 * edges), np.nan):
        x = np.where(np.eye(19, dtype=bool), value, -2.5).astype(source)
        assert_same(run("Cast", x, to=code_of("int64")), exactly_cast(x, "int64"))


@pytest.mark.parametrize("source", TYPES[:-1])
def test_cast_saturates_floats_wraps_integers_and_rounds_once(source, subtests):
    x = cast_inputs(source)
    for target in TYPES[:-1]:
        with subtests.test(target):
            expected = exactly_cast(x, target)
            assert_same(run("Cast", x, to=code_of(target)), expected)
            assert_same(run("CastLike", x, expected[:0]), expected)


@pytest.mark.parametrize("type_name", TYPES[:-1])
def test_cast_to_text_and_back_loses_nothing(type_name):
    x = cast_inputs(type_name)
    text = run("Cast", x, to=code_of("string"))
    assert_same(run("Cast", text, to=code_of("string")), text)
    assert_same(run("Cast", text, to=code_of(type_name)), x)
    if type_name in FLOATS:
        assert_same(exactly_cast(np.array([*map(float, text)]), type_name), x)
    else:
        assert text.tolist() == [str(int(value)) for value in x]


@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_cast_writes_the_shortest_text_that_reads_back(type_name):
    def digits(text):
        return len(re.sub(r"[eE].*|\D", "", text).strip("0"))

    x = np.append(cast_inputs(type_name), np.array([0.1, 0.3, 314.15926], type_name))
    x = x[np.isfinite(x)]
    for value, text in zip(x, run("Cast", x, to=code_of("string")), strict=True):
        shortest = np.format_float_scientific(value, trim="-")
        assert digits(text) <= digits(shortest) or len(text) <= len(shortest), (text, shortest)


@pytest.mark.parametrize("type_name", FLOATS)
def test_cast_spells_and_reads_the_special_values_of_onnx(type_name):
    special = np.array([np.nan, np.inf, -np.inf], dtype_of(type_name))
    assert run("Cast", special, to=code_of("string")).tolist() == ["NaN", "INF", "-INF"]
    text = ["nan", "NaN", "+INF", "inf", "-Inf", "1e-5", "1E3", "-.5", "+2", "100.5", "-0"]
    expected = exactly_cast(np.array([*map(float, text)]), type_name)
    assert_same(run("Cast", np.array(text, object), to=code_of(type_name)), expected)


@pytest.mark.parametrize("text", ["", "Hello", "1.5x", "1 2", "--1", "1e"])
def test_cast_refuses_text_that_is_not_a_number(text):
    for type_name in ("float16", "float32", "float64", "int32", "uint64"):
        with pytest.raises(opweave.Error, match=r"node 'subject' \(Cast\)"):
            run("Cast", np.array(["1", text], object), to=code_of(type_name))
