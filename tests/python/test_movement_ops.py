"""The operators of specs/movement, against NumPy and through models."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opweave
from helpers import FUSED, OLD_FUSED, assert_same, parse_model
from opweave import ops

TYPES = st.sampled_from(["float32", "float16", "bfloat16"])
SEEDS = st.integers(0, 2**32)
LENGTHS = st.sampled_from([0, 1, 2, 7, 8, 33, 128, 135])
X = np.arange(1, 9, dtype=np.float32).reshape(2, 4)
SCATTER = ([4, 2], [[0], [2], [0], [-1]], np.array([[1, 2], [3, -4], [5, -6], [7, 8]], "f"))


def normal(seed, shape, type_name):
    array = np.asarray(np.random.default_rng(seed).standard_normal(shape)).astype(type_name)
    return np.asfortranarray(array) if seed % 3 == 0 and array.ndim else array


@given(rows=LENGTHS, half=LENGTHS, type_name=TYPES, seed=SEEDS)
def test_rotary_swaps_and_negates(rows, half, type_name, seed):
    x = normal(seed, (2, rows, 2 * half), type_name)
    p, q = np.split(x, 2, axis=-1)
    assert_same(ops.Rotary(x, side="left"), np.concatenate([q, -p], axis=-1))
    assert_same(
        ops.Rotary(x, [half, half], side="right", out=np.empty_like(x)), np.concatenate([-q, p], axis=-1)
    )


@given(rows=LENGTHS, columns=LENGTHS, seed=SEEDS)
def test_the_transposes_cast(rows, columns, seed):
    x = normal(seed, (rows, columns), "float32")
    assert_same(ops.Transpose2DCastFP16(x), x.T.astype(np.float16))
    assert_same(ops.Transpose2DCastFP32(x.astype(np.float16)), x.T.astype(np.float16).astype(np.float32))


@given(rows=LENGTHS, columns=LENGTHS, type_name=TYPES)
def test_tri_matrix_fills_three_regions(rows, columns, type_name):
    values = np.array([2, 3, 4], type_name)
    assert_same(
        ops.TriMatrix([rows, columns], values),
        values[1 + np.sign(np.arange(columns) - np.arange(rows)[:, None])],
    )


@given(
    shape=st.lists(st.sampled_from([1, 3, 20]), min_size=1, max_size=4),
    data=st.data(),
    type_name=TYPES,
    seed=SEEDS,
)
def test_scatter_applies_updates_in_index_order_in_float32(shape, data, type_name, seed):
    depth, count = data.draw(st.integers(1, len(shape))), data.draw(st.sampled_from([0, 1, 40]))
    indices = np.random.default_rng(seed).integers(-np.array(shape[:depth]), shape[:depth], (count, depth))
    updates = normal(seed, (count, *shape[depth:]), type_name)
    combine = {
        "none": lambda old, new: new,
        "add": np.add,
        "mul": np.multiply,
        "min": np.minimum,
        "max": np.maximum,
    }
    for reduction, function in combine.items():
        for operator, masked in ((ops.ScatterNDOfShape, None), (ops.MaskedScatterNDOfShape, -1)):
            expected = np.zeros(shape, np.float32)
            for index, update in zip(indices.tolist(), updates.astype(np.float32), strict=True):
                if masked not in index:
                    expected[tuple(index)] = function(expected[tuple(index)], update)
            assert_same(operator(shape, indices, updates, reduction=reduction), expected.astype(type_name))


def test_indices_stay_in_step_from_one_piece_of_a_long_list_to_the_next():
    random = np.random.default_rng(0)
    data = random.integers(100, size=(3, 40, 50))
    indices = random.integers(-40, 40, (3, 100_003, 2))
    rows, columns = indices.transpose(2, 0, 1)
    assert_same(ops.GatherND(data, indices, batch_dims=1), data[np.arange(3)[:, None], rows, columns])
    updates, expected = random.integers(100, size=rows.shape), data[0].copy()
    np.add.at(expected, (rows, columns), updates)
    assert_same(ops.ScatterND(data[0], indices, updates, reduction="add"), expected)


def test_a_float16_sum_does_not_stall():
    assert ops.ScatterNDOfShape([1], np.zeros((4096, 1), np.int64), np.ones(4096, np.float16)).tolist() == [
        4096
    ]


def test_a_masked_scatter_is_right_from_128_columns_up():
    ones = np.ones((128, 128), "f")
    assert_same(ops.MaskedScatterNDOfShape([128, 128], np.arange(128)[:, None], ones), ones)


@pytest.mark.parametrize("side", ['"left"', '"LEFT"', "1"])
@pytest.mark.parametrize("inputs", ["x", "x, halves"])
def test_a_model_may_spell_the_side_in_any_way(side, inputs):
    node = f"y = {OLD_FUSED}.Rotary<side = {side}>({inputs})"
    model = parse_model(f"(float[2, 4] x) => (float[2, 4] y) <int64[2] halves = {{2, 2}}> {{ {node} }}")
    assert opweave.Session(model).run(None, {"x": X})[0].tolist() == [[3, 4, -1, -2], [7, 8, -5, -6]]


@pytest.mark.parametrize(
    "attributes",
    ["maskedValue = 0", "masked_value = 0", 'maskedValue = 0, masked_value = 0, strategy = "optimize"'],
)
def test_a_model_may_spell_the_masked_value_in_either_way(attributes):
    node = f"y = {FUSED}.MaskedScatterNDOfShape<{attributes}>(s, i, u)"
    session = opweave.Session(parse_model(f"(int64[] s, int64[] i, float[] u) => (float[] y) {{ {node} }}"))
    assert session.run(None, dict(zip("siu", SCATTER, strict=True)))[0].tolist() == [
        [0, 0],
        [0, 0],
        [3, -4],
        [7, 8],
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.Rotary(X), "attribute 'side' is required"),
        (lambda: ops.Rotary(X, side=3), "must be one of 'left', 'right', 1, 2, not 3"),
        (lambda: ops.Rotary(X[:, :3], side=1), "x must have a last axis of even length, but has shape [2,3]"),
        (lambda: ops.Rotary(X[0, 0], side=1), "but has shape []"),
        (lambda: ops.Rotary(X, [1, 3], side=1), "splits must be [2,2] for x of shape [2,4], not [1,3]"),
        (lambda: ops.Rotary(X, side=1, out=X), "output y overlaps input x"),
        (lambda: ops.Transpose2DCastFP16(X[0]), "x must be a matrix"),
        (lambda: ops.Transpose2DCastFP32(X), "input x must be float16, not float32"),
        (lambda: ops.TriMatrix([2, -1], X[0, :3]), "shape [2,-1] has a negative dimension"),
        (lambda: ops.TriMatrix([2, 2, 2], X[0, :3]), "shape must hold 2 numbers"),
        (lambda: ops.TriMatrix([2, 2], X[0]), "values must hold 3 numbers"),
        (lambda: ops.ScatterNDOfShape([2, 2], *SCATTER[1:]), "index 2 in row 1 of indices is outside axis 0"),
        (lambda: ops.ScatterNDOfShape([0, 2], *SCATTER[1:]), "index 0 in row 0 of indices is outside axis 0"),
        (lambda: ops.ScatterNDOfShape([4], [[-5]], X[0, :1]), "index -5 in row 0"),
        (lambda: ops.ScatterNDOfShape([4, 3], *SCATTER[1:]), "updates must have shape [4,3]"),
        (lambda: ops.ScatterNDOfShape([4], [[0, 0]], X[0, :1]), "no longer than the rank of shape [4]"),
        (lambda: ops.ScatterNDOfShape(*SCATTER, maskedValue=0), "unknown attribute 'maskedValue'"),
        (
            lambda: ops.MaskedScatterNDOfShape(*SCATTER, maskedValue=0, masked_value=1),
            "given under two names",
        ),
    ],
)
def test_a_mistake_is_an_error_that_names_the_cause(call, message):
    with pytest.raises(opweave.Error, match=re.escape(message)):
        call()


def test_a_bad_index_leaves_the_output_untouched():
    out = np.ones((2, 2), "f")
    with pytest.raises(opweave.Error):
        ops.ScatterNDOfShape([2, 2], *SCATTER[1:], out=out)
    assert (out == 1).all()
