"""float8, float4 and the integers of 4 and 2 bits, against ml_dtypes and ONNX's reference."""

import ml_dtypes
import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS

import opweave
from helpers import assert_same, model_that_returns, raises
from models import ints, one_node, run, run_threaded
from opweave import ops
from opweave_codegen.element_types import FLOAT8, NARROW

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
GRIDS = ("iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s")


def every_value(name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    limits = ml_dtypes.iinfo if "int" in name else ml_dtypes.finfo
    return np.arange(2 ** limits(dtype).bits).astype(np.uint8).view(dtype)


def in_reference(name, *inputs, **attributes):
    model, feed = one_node(name, inputs, **attributes)
    return ReferenceEvaluator(model).run(None, feed)[0]


def assert_same_values(actual, expected):
    assert actual.dtype == expected.dtype
    assert_same(actual.astype(np.float32), expected.astype(np.float32))


@pytest.mark.parametrize("name", NARROW)
def test_every_value_is_loaded_moved_and_widened(name):
    values = every_value(name)
    assert_same(ops.Cast(values, to="float64"), values.astype(np.float64))
    odd = values[1:]
    for raw in (True, False):
        code = onnx.helper.np_dtype_to_tensor_dtype(odd.dtype)
        finite = odd[np.isfinite(odd.astype(np.float32))]
        stored = (
            onnx.numpy_helper.from_array(odd, "w")
            if raw
            else onnx.helper.make_tensor("w", code, finite.shape, finite)
        )
        (loaded,) = opweave.Session(model_that_returns(stored)).run(None, {})
        assert_same_values(loaded, onnx.numpy_helper.to_array(stored))
    assert_same_values(run("Transpose", run("Reshape", values, ints(2, -1))), values.reshape(2, -1).T)
    assert_same_values(run("Pad", values, ints(1, 0), values[1]), np.concatenate([values[1:2], values]))


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("name", [*FLOAT8, "float4_e2m1fn"])
def test_floats_round_to_nearest_even(name, saturate):
    values = np.sort(every_value(name).astype(np.float32))
    ties = (values[1:] + values[:-1]) / 2
    x = np.concatenate(
        [values, ties, np.nextafter(ties, 0), ties * 1.000001, values * 1.07, [np.inf, -np.inf]], dtype="f4"
    )
    x, code = x[~np.isnan(x)], onnx.helper.np_dtype_to_tensor_dtype(every_value(name).dtype)
    assert_same_values(
        ops.Cast(x, to=name, saturate=saturate), in_reference("Cast", x, to=code, saturate=saturate)
    )


def test_float64_is_rounded_once_and_integers_wrap():
    assert ops.Cast(np.float64(1.0625 + 1e-12), to="float8_e4m3fn").astype(float) == 1.125
    assert ops.Cast(np.int64([7, 8, -9, 2**40 + 1]), to="int4").tolist() == [7, -8, 7, 1]
    assert ops.Cast(np.array([-1], ml_dtypes.int2), to="uint8").tolist() == [255]


@pytest.mark.parametrize("name", FLOAT8)
def test_a_float8_comes_through_dlpack_and_tells_its_special_values(name):
    values = every_value(name)
    tensor = torch.from_numpy(values.view(np.uint8)).view(getattr(torch, name))
    np.testing.assert_array_equal(ops.IsNaN(tensor), np.isnan(values))
    assert_same(ops.IsInf(values, detect_negative=False), values.astype(float) == np.inf)


@pytest.mark.parametrize(
    "name", ["uint8", "int8", "uint16", "int16", "int4", "uint4", "int2", "uint2", *FLOAT8]
)
def test_scales_of_every_granularity_agree_with_the_reference(name):
    random = np.random.default_rng(0)
    x = random.standard_normal((3, 37, 70), np.float32) * 20
    for axis, block in [(1, None), (0, 0), (1, 0), (-1, 0), (0, 2), (1, 16), (2, 32)]:
        blocked = [
            -(-length // block) if block and at == axis else length for at, length in enumerate(x.shape)
        ]
        scales = random.uniform(0.1, 4, () if block is None else blocked if block else x.shape[axis]).astype(
            "f4"
        )
        zeros = random.integers(0, 1 + ("int" in name), scales.shape).astype(name)
        settings = {"axis": axis, "block_size": block or 0}
        y = run_threaded("QuantizeLinear", x, scales, zeros, **settings)
        assert_same_values(y, in_reference("QuantizeLinear", x, scales, zeros, **settings))
        assert_same(
            *(call("DequantizeLinear", y, scales, zeros, **settings) for call in (run_threaded, in_reference))
        )


@pytest.mark.parametrize("name", GGUF_FORMATS)
def test_a_packed_format_agrees_with_the_reference_or_is_refused_by_name(name):
    elements, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    x = np.random.default_rng(0).integers(0, 256, 60 * size, np.uint8)
    settings = {"format": name, "shape": [30, 2 * elements]}
    if name.endswith(GRIDS):
        with raises(f"format '{name}' is not supported"):
            run("DequantizePacked", x, **settings)
    else:
        np.testing.assert_array_equal(
            *(call("DequantizePacked", x, **settings) for call in (run, in_reference))
        )
