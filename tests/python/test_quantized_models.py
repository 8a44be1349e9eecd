"""The passes that keep a quantised model in integers, and real models that ONNX Runtime's tools have made."""

import collections

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opweave
from channel_helpers import assert_tests_pass_on
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from layer_graphs import called_one_by_one
from opweave_bench.network_cases import NETWORKS
from opweave_bench.peers import onnxruntime_session
from quantized_graphs import QuantizedGraph


def kernels_of(session):
    return collections.Counter(name.rpartition(".")[2] for name in session.get_operators())


def test_seeded_networks_give_in_integers_what_their_nodes_give_in_floats():
    made = collections.Counter()
    for seed in range(200):
        graph = QuantizedGraph(seed)
        model, expected = graph.model(in_branch=seed % 7 == 0), called_one_by_one(graph)
        for rewrite in (False, True):
            session = opweave.Session(model, threads=1 + seed % 3, rewrite=rewrite)
            for actual, wanted in zip(session.run(None, graph.feed), expected, strict=True):
                np.testing.assert_array_equal(actual, wanted, f"seed {seed}", strict=True)
            made += kernels_of(session)
            assert not graph.is_exact or not {"Conv", "FusedConv", "Gemm", "Add"} & set(
                kernels_of(session)
            ), seed
    for name in ("QLinearConv", "QLinearAdd", "QLinearConvAdd", "QLinearConcat", "QGemm", "Conv"):
        assert made[name] > 5, made


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "seeded_networks")


@pytest.mark.parametrize(
    "dtype", [np.int8, np.uint8, ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
)
@pytest.mark.parametrize(
    ("scales", "layout", "stays_narrow"),
    [
        ((), {}, True),
        ((37,), {"axis": 1}, True),
        ((4, 37), {"axis": 0, "block_size": 32}, True),
        ((1, 37), {"axis": -2, "block_size": 256}, True),
        ((100,), {"axis": 0}, False),
        ((5, 37), {"axis": 0, "block_size": 24}, False),
        ((100, 3), {"axis": 1, "block_size": 16}, False),
    ],
)
@pytest.mark.parametrize("has_zeros", [False, True])
def test_weights_that_are_only_dequantised_stay_narrow(dtype, scales, layout, stays_narrow, has_zeros):
    random, limits = np.random.default_rng(0), ml_dtypes.iinfo(dtype)
    w, zeros = (random.integers(limits.min, limits.max + 1, shape) for shape in ((100, 37), scales))
    constants = {"w": w.astype(dtype), "scales": np.float32(random.uniform(1, 2, scales))}
    constants |= {"zeros": np.array(zeros).astype(dtype)} if has_zeros else {}
    weights = [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()]
    nodes = [
        helper.make_node("DequantizeLinear", list(constants), ["b"], **layout),
        helper.make_node("MatMul", ["a", "b"], ["y"]),
    ]
    a = helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, ["rows", 100])
    product, alone = (
        opweave.Session(
            helper.make_model(
                helper.make_graph(
                    steps, "product", [a], [helper.make_empty_tensor_value_info(steps[-1].output[0])], weights
                )
            )
        )
        for steps in (nodes, nodes[:1])
    )
    assert ("MatMulNBits" in kernels_of(product)) == stays_narrow
    for rows in (3, 100):
        feed = {"a": np.eye(rows, 100, dtype=np.float32)}
        np.testing.assert_array_equal(product.run(None, feed)[0], alone.run(None, feed)[0][:rows])


def error_of(actual, exact):
    return np.linalg.norm(actual - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize(
    "name",
    [
        "minilm-int8",
        "mobilenet-v2-qdq",
        "mobilenet-v2-qoperator",
        *(
            pytest.param(name, marks=pytest.mark.exhaustive)
            for name in ("resnet50-qdq", "resnet50-qoperator")
        ),
    ],
)
def test_a_model_is_as_close_to_its_float_original_as_in_onnx_runtime(name):
    model = NETWORKS[name]
    feed = model.feed(8)
    exact, theirs = (
        onnxruntime_session(path, 2).run(None, feed)[0] for path in (model.original(), model.path())
    )
    for rewrite in (False, True):
        session = opweave.Session(model.path(), rewrite=rewrite)
        ours = session.run(None, feed)[0]
        # Codes that round the other way move either error by a few hundredths.
        assert error_of(ours, exact) <= 1.1 * error_of(theirs, exact)
    assert not {"Conv", "FusedConv", "Gemm", "MatMulInteger"} & set(kernels_of(session))
    assert_same(opweave.Session(model.path(), 3, rewrite=True).run(None, feed)[0], ours)
