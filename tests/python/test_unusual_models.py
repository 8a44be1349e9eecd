"""Files that bend ONNX's rules in a way whose meaning is plain."""

import warnings

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import opweave
from helpers import assert_same, model_that_returns, parse_model, raises
from ort_helpers import ort_session

pytestmark = pytest.mark.filterwarnings("error")


def ours(model, **feed):
    return opweave.Session(model).run(None, feed)[0]


def assert_as_in_onnx_runtime(model, tolerance=0, **feed):
    theirs = ort_session(model).run(None, feed)[0]
    np.testing.assert_allclose(ours(model, **feed), theirs, tolerance, tolerance, strict=True)


def with_ml(graph):
    model = parse_model(graph)
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    return model


def test_an_initializer_may_be_given_twice():
    graph = "() => (float[1] y) <float[1] w = {{1}}, float[1] w = {{{}}}> {{ y = Neg(w) }}"
    assert_as_in_onnx_runtime(parse_model(graph.format(1)))
    with pytest.warns(UserWarning, match="initializer 'w' is given twice, with different values; the last"):
        assert_as_in_onnx_runtime(parse_model(graph.format(2)))


@pytest.mark.parametrize("code", [TensorProto.FLOAT8E4M3FN, TensorProto.INT4, TensorProto.COMPLEX64])
@pytest.mark.parametrize("is_an_input", [False, True])
def test_an_unused_initializer_may_have_any_type(code, is_an_input):
    model = parse_model("(float[1] x) => (float[1] y) { y = Neg(x) }")
    model.graph.initializer.append(helper.make_tensor("odd", code, [2], [1, 2]))
    if is_an_input:
        model.graph.input.append(helper.make_tensor_value_info("odd", code, [2]))
    assert_same(ours(model, x=np.float32([1])), np.float32([-1]))


def test_an_initializer_that_only_a_subgraph_reads_is_used():
    branch = "branch () => (t) { t = Identity(odd) }"
    model = parse_model(f"(bool c) => (y) {{ y = If<then_branch = {branch}, else_branch = {branch}>(c) }}")
    model.graph.initializer.append(helper.make_tensor("odd", TensorProto.COMPLEX64, [2], [1, 2]))
    with raises("initializer 'odd': element type complex64 is not supported"):
        opweave.Session(model)


def sparse_model(indices):
    model = model_that_returns()
    values = numpy_helper.from_array(np.float32([7, 8]), "w")
    model.graph.sparse_initializer.append(
        helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [2, 3])
    )
    model.graph.output.append(helper.make_empty_tensor_value_info("w"))
    return model


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "uint8"])
@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_indices_may_be_narrow(dtype, indices):
    assert ours(sparse_model(np.array(indices, dtype))).tolist() == [[0, 7, 0], [0, 0, 8]]


def test_sparse_indices_must_be_integers_in_range():
    with raises("indices must be integers, not float32"):
        opweave.Session(sparse_model(np.float32([1, 5])))
    with raises("index -1 is outside shape [2,3]"):
        opweave.Session(sparse_model(np.int8([1, -1])))


def test_a_message_in_two_parts_is_merged():
    first = parse_model("(float[1] x) => (float[1] y) { y = Add(x, w) }")
    second = onnx.ModelProto(graph={"initializer": [numpy_helper.from_array(np.float32([2]), "w")]})
    assert ours(first.SerializeToString() + second.SerializeToString(), x=np.float32([1])) == [3]


@pytest.mark.parametrize(
    ("data", "scale"),
    [("float16", "float"), ("float", "float16"), ("float16", "float16"), ("float", "float")],
)
@pytest.mark.parametrize("attributes", ["", "<stash_type = 0>"])
def test_layer_normalization_before_opset_17_has_the_type_of_its_scale(data, scale, attributes):
    graph = f"({data}[3, 37] x, {scale}[37] s, {scale}[37] b) => ({scale}[3, 37] y)"
    model = parse_model(f"{graph} {{ y = LayerNormalization{attributes}(x, s, b) }}", opset=13)
    random = np.random.default_rng(0)
    x = random.standard_normal((3, 37)).astype("float32" if data == "float" else data)
    s, b = random.standard_normal((2, 37)).astype("float32" if scale == "float" else scale)
    wide = x.astype(np.float64)
    expected = (wide - wide.mean(-1, keepdims=True)) / np.sqrt(wide.var(-1, keepdims=True) + 1e-5) * s + b
    tolerance = 1e-5 if scale == "float" else 1e-3
    np.testing.assert_allclose(
        ours(model, x=x, s=s, b=b), expected.astype(s.dtype), tolerance, tolerance, strict=True
    )


@pytest.mark.parametrize(
    ("opset", "types", "message"),
    [(17, "eff", "x (float16) and scale (float32)"), (13, "efe", "scale (float32) and bias (float16)")],
)
def test_layer_normalization_takes_no_other_mixture(opset, types, message):
    model = parse_model("(x, s, b) => (y) { y = LayerNormalization(x, s, b) }", opset)
    with raises(f"{message} must have the same type"):
        ours(model, **{name: np.ones(3, code) for name, code in zip("xsb", types, strict=True)})


def test_a_stash_type_of_0_gives_float32_statistics():
    x = np.float16([[1, 5]])
    _, mean, _ = opweave.ops.LayerNormalization(x, x[0], stash_type=0, outputs=3)
    assert_same(mean, np.float32([[3]]))
    assert_same(opweave.ops.RMSNormalization(x, x[0], stash_type=0), opweave.ops.RMSNormalization(x, x[0]))


@pytest.mark.parametrize("opset", [7, 9, 10])
def test_thresholded_relu_runs_while_it_was_experimental(opset):
    model = parse_model("(float[3] x) => (float[3] y) { y = ThresholdedRelu<alpha = 2.0>(x) }", opset)
    assert_as_in_onnx_runtime(model, x=np.float32([1, 2, 3]))


@pytest.mark.parametrize("shape", [(2, 3, 1), (2, 3, 4), (2, 3, 3), (0, 3, 2), (2, 3, 2, 5)])
def test_a_scaler_s_features_may_be_those_of_axis_1(shape):
    node = "ai.onnx.ml.Scaler<offset = [1.0, 2.0, 3.0], scale = [2.0, -1.0, 0.5]>(x)"
    model = with_ml(f"(float[] x) => (float[] y) {{ t = {node} y = Neg(t) }}")
    assert_as_in_onnx_runtime(model, x=np.random.default_rng(0).standard_normal(shape, np.float32))


def test_a_scaler_s_features_must_be_those_of_some_axis():
    model = with_ml("(x) => (y) { y = ai.onnx.ml.Scaler<offset = [1.0, 2.0, 3.0]>(x) }")
    with raises("cannot broadcast offset [3] to x [3,2,4]"):
        ours(model, x=np.ones((3, 2, 4), np.float32))


@pytest.mark.parametrize(
    ("node", "opset", "expected"),
    [
        ("Constant<value_float = 3>()", 21, 3),
        ("Constant<value_floats = [3, 4]>()", 21, [3, 4]),
        ("Clip<min = 0, max = 1>(x)", 9, [0, 1]),
        ("Pad<pads = [1, 0], value = 7>(x)", 9, [7, -1, 2]),
        ("ai.onnx.ml.Scaler<offset = [1, 0], scale = [2]>(x)", 21, [-4, 4]),
    ],
)
def test_a_float_may_be_written_as_an_integer(node, opset, expected):
    model = with_ml(f"(float[2] x) => (y) {{ y = {node} }}")
    model.opset_import[0].version = opset
    assert model.graph.node[0].attribute[0].type in (onnx.AttributeProto.INT, onnx.AttributeProto.INTS)
    assert_same(ours(model, x=np.float32([-1, 2])), np.float32(expected))


def test_an_attribute_that_begins_with_two_underscores_is_a_tool_s_own():
    branch = "branch () => (t) { t = Neg<__line = 3, __was = old () => (u) { u = Conv(lost) }>(x) }"
    node = f'If<__source = "a.py", then_branch = {branch}, else_branch = {branch}>(c)'
    assert ours(parse_model(f"(bool c, float[1] x) => (y) {{ y = {node} }}"), c=True, x=np.float32([1])) == [
        -1
    ]


def test_one_element_may_be_fed_for_a_scalar():
    model = parse_model("(float x) => (float y) { y = Neg(x) }")
    for x in np.float32([1]), np.float32([[1]]):
        assert_as_in_onnx_runtime(model, x=x)
    with raises("input 'x' is declared with shape [], but has [2]"):
        ours(model, x=np.float32([1, 2]))


@pytest.mark.parametrize("op_type", ["ReduceSum", "ReduceMax", "ReduceL2", "Squeeze"])
def test_a_set_of_axes_may_list_one_twice(op_type):
    model = parse_model(f"(float[1, 3] x) => (float[] y) <int64[2] a = {{0, -2}}> {{ y = {op_type}(x, a) }}")
    assert_as_in_onnx_runtime(model, x=np.float32([[1, -2, 3]]))


def test_an_opset_that_is_too_new_gives_a_warning(cli, tmp_path):
    graph = "(float[1] x) => (float[1] y) { y = Neg(x) }"
    opweave.Session(parse_model(graph, opset=29))
    with pytest.warns(UserWarning, match="imports opset 30 of ai.onnx, but opweave knows it only up to 29"):
        assert ours(parse_model(graph, opset=30), x=np.float32([1])) == [-1]
    model = parse_model(graph)
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 6))
    onnx.save(model, tmp_path / "m.onnx")
    with warnings.catch_warnings():
        warnings.simplefilter("default")
        status, _, errors = cli("run", tmp_path / "m.onnx")
    assert status == 0
    assert errors.startswith("warning: the model imports opset 6 of ai.onnx.ml")
