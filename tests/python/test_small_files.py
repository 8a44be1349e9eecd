"""A small file cannot make its load long or large: what would be costly to fold or pack waits for a run."""

import sys

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opweave
from helpers import assert_same, parse_model, run

PEAK_OF_LOAD = """
import sys, opweave
from opweave_bench.memory import reset_peak, status_bytes
reset_peak()
before = status_bytes("VmRSS")
session = opweave.Session(sys.argv[1], rewrite=True)
print(status_bytes("VmHWM") - before >> 20)
"""


def filled(shape):
    lengths = ", ".join(map(str, shape))
    return f"shape = Constant<value_ints = [{lengths}]>() v0 = ConstantOfShape<value = float[1] {{1}}>(shape)"


def chain(shape, step, count):
    nodes = " ".join(f"v{at + 1} = {step.format(f'v{at}')}" for at in range(count))
    return parse_model(f"(float x) => (y) {{ {filled(shape)} {nodes} y = Add(x, v{count}) }}")


def side_by_side(shape, node, count):
    nodes = " ".join(f"k{at} = Constant<value_float = {at}.0>() {node.format(at)}" for at in range(count))
    terms = ", ".join(f"a{at}" for at in range(count))
    return parse_model(f"(x) => (y) {{ {filled(shape)} {nodes} y = Sum(x, {terms}) }}")


def with_sparse_weights(columns):
    model = parse_model("(x) => (y) { y = MatMul(x, w) }")
    values, places = np.float32([2, 3]), np.int64([1, columns - 1])
    tensors = numpy_helper.from_array(values, "w"), numpy_helper.from_array(places)
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*tensors, [1, columns]))
    return model


@pytest.mark.parametrize(
    "model",
    [
        chain([200_000], "Concat<axis = 0>({0}, {0})", 11),
        side_by_side([200_000], "a{0} = Add(v0, k{0})", 2000),
        side_by_side([50_000, 5], "w{0} = Add(v0, k{0}) a{0} = MatMul(x, w{0})", 200),
        with_sparse_weights(1 << 29),
    ],
    ids=["doubling", "many results", "packed weights", "sparse"],
)
def test_a_load_does_not_take_the_gigabytes_that_a_small_file_describes(model, tmp_path):
    onnx.save(model, tmp_path / "model.onnx")
    assert int(run(sys.executable, "-c", PEAK_OF_LOAD, tmp_path / "model.onnx")) < 100


@pytest.mark.parametrize(
    ("op_type", "dtype", "shape"),
    [
        ("ConvInteger", np.int8, (1 << 31, 0, 2)),
        ("MatMulInteger", np.int8, (0, 1 << 31)),
        ("Conv", np.float32, (1 << 31, 0, 2)),
        ("MatMul", np.float32, (0, 1 << 31)),
    ],
)
def test_empty_weights_with_a_vast_axis_are_not_packed(op_type, dtype, shape, tmp_path):
    model = parse_model(f"(x) => (y) {{ y = {op_type}(x, w) }}")
    model.graph.initializer.append(numpy_helper.from_array(np.empty(shape, dtype), "w"))
    onnx.save(model, tmp_path / "model.onnx")
    assert int(run(sys.executable, "-c", PEAK_OF_LOAD, tmp_path / "model.onnx")) < 100


def test_hours_of_work_on_constants_wait_for_a_run_which_can_be_stopped():
    session = opweave.Session(chain([1, 1, 500, 500], "Conv<pads = [250, 250, 249, 249]>({0}, {0})", 1000))
    with pytest.raises(opweave.Cancelled):
        session.run(None, {"x": np.float32(0)}, opweave.RunOptions(timeout=0.05))


def test_what_the_load_leaves_is_computed_in_the_run():
    model = side_by_side([50_000, 5], "w{0} = Add(v0, k{0}) a{0} = MatMul(row, w{0})", 30)
    model.graph.input.append(helper.make_empty_tensor_value_info("row"))
    session, feed = opweave.Session(model), {"x": np.float32(0), "row": np.eye(1, 50_000, dtype=np.float32)}
    assert any("Add" in node.op_type for node in session.profile(feed))
    assert_same(session.run(None, feed)[0], np.full((1, 5), sum(range(1, 31)), np.float32))


@pytest.mark.parametrize("columns", [3, 5000, 300_001])
def test_a_sparse_tensor_is_zero_in_memory_that_was_used_before(columns):
    expected = np.zeros(columns, np.float32)
    expected[[1, -1]] = 2, 3
    for _ in range(3):
        opweave.ops.Neg(np.ones(columns, np.float32))
        assert_same(
            opweave.Session(with_sparse_weights(columns)).run(None, {"x": np.float32([1])})[0], expected
        )
