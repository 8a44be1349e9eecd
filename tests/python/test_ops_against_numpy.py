"""Seeded property tests. The expected values are written here in NumPy, apart from the specs."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import opweave
from helpers import ROOT, assert_same
from opweave import ops
from opweave_codegen.check.catalogue import Catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.evaluate import evaluate

EXACT = [
    ("And", {}, np.logical_and),
    ("Or", {}, np.logical_or),
    ("Xor", {}, np.logical_xor),
    ("Not", {}, np.logical_not),
    ("BitShift", {"direction": "LEFT"}, np.left_shift),
    ("BitShift", {"direction": "RIGHT"}, np.right_shift),
    ("BitwiseAnd", {}, np.bitwise_and),
    ("BitwiseOr", {}, np.bitwise_or),
    ("BitwiseXor", {}, np.bitwise_xor),
    ("BitwiseNot", {}, np.invert),
    ("Equal", {}, np.equal),
    ("Greater", {}, np.greater),
    ("GreaterOrEqual", {}, np.greater_equal),
    ("Less", {}, np.less),
    ("LessOrEqual", {}, np.less_equal),
    ("IsInf", {}, np.isinf),
    ("IsInf", {"detect_negative": 0}, np.isposinf),
    ("IsInf", {"detect_positive": 0}, np.isneginf),
    ("IsNaN", {}, np.isnan),
    ("Where", {}, np.where),
    ("AddAdd", {}, lambda a, b, c: a + b + c),
    ("MulMul", {}, lambda a, b, c: a * b * c),
    ("AddAddAdd", {}, lambda a, b, c, d: a + b + c + d),
    ("MulMulMul", {}, lambda a, b, c, d: a * b * c * d),
    ("AddMul", {}, lambda a, b, c: (a + b) * c),
    ("MulAdd", {}, lambda a, b, c: a * b + c),
    ("SubMul", {}, lambda a, b, c: (a - b) * c),
    ("SubMul", {"negative": 1}, lambda a, b, c: (b - a) * c),
    ("MulSub", {}, lambda a, b, c: a * b - c),
    ("MulSub", {"negative": 2}, lambda a, b, c: c - a * b),
    ("AddSharedInput", {}, lambda a, b, c: (a + b, a + c)),
    ("MulSharedInput", {}, lambda a, b, c: (a * b, a * c)),
    ("NegXplus1", {}, lambda x: 1 - x),
    ("ReplaceZero", {"by": 0.1}, lambda x: np.where(x == 0, np.float32(0.1), x)),
    ("ReplaceZero", {"by": -3e38, "equal": 0}, lambda x: np.where(x != 0, np.float32(-3e38), x)),
]
INFO = {operator.name: operator for operator in opweave.operators()}


def random_array(random, shape, type_name):
    """Ordinary values mixed with random bits, and sometimes strided."""
    padded = (
        tuple(2 * length for length in shape) if random.random() < 0.3 and np.prod(shape) < 2000 else shape
    )
    small = random.integers(-3, 9, padded)
    if type_name == "string":
        array = np.asarray(small).astype(str).astype(object)
    elif type_name == "bool":
        array = np.asarray(small > 2)
    else:
        dtype = np.dtype(type_name)
        noise = random.integers(0, 256, (*padded, dtype.itemsize), np.uint8).view(dtype)[..., 0]
        special = random.choice([0.0, -0.0, np.inf, -np.inf, np.nan, *random.standard_normal(15)], padded)
        array = np.asarray(special if "float" in type_name else small).astype(dtype)
        np.copyto(array, noise, where=random.random(padded) < 0.2)
    if padded != shape:
        array = array[(slice(None, None, -2),) * len(shape)]
    return np.asfortranarray(array) if array.ndim > 1 and random.random() < 0.2 else array


def in_float32(function, inputs):
    """16-bit floats are computed in float32 and rounded once."""
    dtype = inputs[-1].dtype
    is_half = dtype.name in ("float16", "bfloat16")
    with np.errstate(all="ignore"):
        results = function(*(x.astype(np.float32) if is_half and x.dtype == dtype else x for x in inputs))
        results = [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]
        return [result if result.dtype == bool else result.astype(dtype) for result in results]


@pytest.mark.parametrize(("name", "attributes", "function"), EXACT, ids=[case[0] for case in EXACT])
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_matches_numpy_bit_for_bit(name, attributes, function, data, seed):
    random = np.random.default_rng(seed)
    shapes = data.draw(
        mutually_broadcastable_shapes(num_shapes=len(INFO[name].inputs), max_dims=4, min_side=0, max_side=4)
    )
    stretch = data.draw(st.sampled_from([1, 1, 23, 150]))
    shapes = [
        (*shape[:-1], shape[-1] * stretch) if shape and shape[-1] != 1 else shape
        for shape in shapes.input_shapes
    ]
    for type_name in INFO[name].types:
        types = ["bool" if input_name == "condition" else type_name for input_name in INFO[name].inputs]
        inputs = [random_array(random, shape, type_) for shape, type_ in zip(shapes, types, strict=True)]
        results = getattr(ops, name)(*inputs, **attributes)
        for actual, expected in zip(
            results if isinstance(results, tuple) else [results], in_float32(function, inputs), strict=True
        ):
            assert_same(actual, expected)


@pytest.mark.parametrize("name", ["AddMul", "MulAdd"])
@given(
    shape=st.tuples(*[st.sampled_from([0, 1, 2, 5])] * 3, st.sampled_from([1, 3, 64, 131])),
    seed=st.integers(0, 2**32),
)
def test_transpose_middle_swaps_the_middle_axes(name, shape, seed):
    random = np.random.default_rng(seed)
    inputs = [random_array(random, part, "float32") for part in (shape, shape[2:], (shape[1], 1, 1))]
    assert_same(
        getattr(ops, name)(*inputs, transposeMiddle=1), getattr(ops, name)(*inputs).transpose(0, 2, 1, 3)
    )


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_value_is_rounded_compared_and_moved_correctly(dtype):
    bits = np.arange(2**16, dtype=np.uint16)
    x = bits.view(dtype)
    for y in (np.roll(x, 1), np.roll(x, 2**15), np.random.default_rng(0).permutation(x)):
        assert_same(ops.GreaterOrEqual(x, y), *in_float32(np.greater_equal, [x, y]))
        assert_same(ops.MulAdd(x, y, x), *in_float32(lambda a, b: a * b + a, [x, y]))
    np.testing.assert_array_equal(ops.ReplaceZero(x).view(np.uint16), np.where(bits == 0x8000, 0, bits))


def test_sigmoid_fusions_match_a_wider_computation():
    x, y = np.random.default_rng(0).uniform(-80, 80, (2, 10_000)).astype(np.float32)
    silu = y / (1 + np.exp(-y.astype(np.float64)))
    np.testing.assert_allclose(ops.MulSigmoid(y), silu, rtol=4e-7)
    np.testing.assert_allclose(ops.MulMulSigmoid(x, y), x * silu, rtol=5e-7, atol=1e-44)


def test_each_stated_error_bound_of_a_fused_operator_holds():
    bounded = [
        operator for operator in Catalogue([ROOT / "specs/fused"], Report()).operators() if operator.max_ulp
    ]
    assert bounded
    random = np.random.default_rng(0)
    for operator in bounded:
        for variant in operator.signature.variants:
            dtype = np.dtype(variant.main_type)
            inputs = [
                (random.standard_normal(200_000) * random.choice([0.01, 1, 10], 200_000)).astype(dtype)
                for _ in operator.signature.inputs
            ]
            defaults = {item.name: item.default for item in operator.signature.attributes}
            (exact,) = evaluate(operator, variant, inputs, defaults, np.longdouble)
            info = ml_dtypes.finfo(dtype)
            ulp = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant)
            error = np.abs(getattr(ops, operator.name)(*inputs).astype(np.float64) - exact) / ulp
            assert error.max() <= operator.max_ulp, (operator.name, dtype)
