"""Reductions with a few columns after the reduced axes, whose elements alternate in memory."""

import numpy as np
import pytest

import opweave
from channel_helpers import assert_tests_pass_on
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from opweave import ops

# Each remainder of the unrolled loop, and folds that are cut into pieces with a short last one.
FOLDED = [*((length,) for length in range(16, 49)), (5, 7), (2049,), (8195,), (3, 1400)]


@pytest.mark.parametrize("columns", [(2,), (3,), (4,), (2, 2)])
@pytest.mark.parametrize("element_type", ["float16", "float32", "float64", "int8", "int64"])
def test_each_column_gets_its_own_total(element_type, columns):
    random = np.random.default_rng(0)
    for folded in FOLDED:
        # Small whole numbers add up exactly in any order.
        x = random.integers(-2, 3, (3, *folded, *columns)).astype(element_type)
        peaks = x.reshape(3, -1, *columns).copy()
        places = random.integers(peaks.shape[1], size=peaks[:, :1].shape)
        np.put_along_axis(peaks, places, random.integers(3, 100, places.shape), axis=1)
        peaks = peaks.reshape(x.shape)
        axes = tuple(range(1, 1 + len(folded)))
        for layout in (np.asarray, np.asfortranarray, lambda array: array[..., ::-1]):
            for operator, reference, data in [
                (ops.ReduceMax, np.max, layout(peaks)),
                (ops.ReduceMin, np.min, layout(-peaks)),
                *[(ops.ReduceSum, np.sum, layout(x))] * (element_type != "int8"),
            ]:
                expected = reference(data.astype(np.float64), axes, keepdims=True).astype(element_type)
                assert_same(operator(data, np.array(axes)), expected)


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_so_it_does_with_fewer_lanes_than_columns(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "own_total")


@pytest.mark.parametrize("columns", [2, 4])
def test_a_nan_stays_in_its_column(columns):
    x = np.ones((2, 37, columns))
    x[1, 36, 1] = x[0, 0, 0] = np.nan
    assert_same(ops.ReduceMax(x, np.array([1])), x.max(1, keepdims=True))


@pytest.mark.parametrize("shape", [(4000, 37, 2), (5, 30001, 4)])
def test_no_stride_earlier_axis_or_thread_count_changes_a_bit(shape):
    x, axis = np.random.default_rng(0).standard_normal(shape, np.float32), np.array([-2])
    whole = ops.ReduceSum(x, axis)
    assert_same(ops.ReduceSum(np.asfortranarray(x), axis), whole)
    assert_same(ops.ReduceSum(x[1], axis), whole[1])
    try:
        for threads in (1, 3):
            opweave.set_threads(threads)
            assert_same(ops.ReduceSum(x, axis), whole)
    finally:
        opweave.set_threads(None)


def test_columns_that_a_formula_reads_again_match_numpy():
    x = np.random.default_rng(0).standard_normal((50, 33, 2))
    powers = np.exp(x - x.max(1, keepdims=True))
    np.testing.assert_allclose(ops.Softmax(x, axis=1), powers / powers.sum(1, keepdims=True), rtol=1e-13)
    assert_same(ops.ArgMax(x, axis=1), x.argmax(1, keepdims=True))
