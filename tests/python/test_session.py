import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import opweave
from helpers import FUSED, OLD_FUSED, assert_same, model_that_returns, parse_model, raises

MASKED = """(float[N, 3] x, float limit) => (float[N, 3] y, bool[N, 3] keep)
    <float zero = {0}, float limit = {2}> {
    above = Greater(x, zero)
    within = LessOrEqual(x, limit)
    keep = And(above, within)
    [mask] y = Where(keep, x, zero)
}"""
X = np.arange(-2, 4, dtype=np.float32).reshape(2, 3)
TYPES = [
    code
    for code in range(1, TensorProto.BFLOAT16 + 1)
    if code not in (TensorProto.STRING, TensorProto.COMPLEX64, TensorProto.COMPLEX128)
]


def test_follows_the_calling_convention_of_onnx_runtime(tmp_path):
    path = tmp_path / "my módel.onnx"
    onnx.save(parse_model(MASKED), path)
    theirs = onnxruntime.InferenceSession(path)
    for ours in (
        opweave.Session(path),
        opweave.Session(str(path), threads=1, fuse=False),
        opweave.Session(path.read_bytes()),
    ):
        for names, feed in [
            (None, {"x": X}),
            (["keep"], {"x": X[:0]}),
            (["keep", "y"], {"x": X.tolist(), "limit": np.array(1, "f")}),
        ]:
            for actual, expected in zip(ours.run(names, feed), theirs.run(names, feed), strict=True):
                assert_same(actual, expected)
        for listing in ("get_inputs", "get_outputs", "get_overridable_initializers"):
            described = [
                [(item.name, item.type, item.shape) for item in getattr(session, listing)()]
                for session in (ours, theirs)
            ]
            assert described[0] == described[1]


@pytest.mark.parametrize("domain", [FUSED, OLD_FUSED])
def test_fused_operators_answer_to_both_domains(domain):
    model = parse_model(f"""(float[2, 3] x) => (float[2, 3] y) {{
        sum, square = {domain}.MulSharedInput(x, x, x)
        difference = {domain}.MulSub<negative = 1>(x, x, x)
        filled = {domain}.ReplaceZero<by = 9.0>(difference)
        y = {domain}.AddAdd(sum, square, filled)
    }}""")
    assert_same(opweave.Session(model).run(None, {"x": X})[0], np.array([[2, 0, 9], [11, 6, 12]], "f"))


@pytest.mark.parametrize("code", TYPES)
def test_reads_raw_typed_and_external_data(code, tmp_path):
    values = np.array([[0, 1, -2], [100, -128, 3]]).astype(helper.tensor_dtype_to_np_dtype(code))
    tensors = [
        numpy_helper.from_array(values, "raw"),
        helper.make_tensor("typed", code, values.shape, values.ravel()),
    ]
    tensors += [
        numpy_helper.from_array(values[:0], "empty"),
        numpy_helper.from_array(values[1, 1, ...], "scalar"),
    ]
    for outside in (False, True):
        onnx.save(
            model_that_returns(*tensors),
            tmp_path / "m.onnx",
            save_as_external_data=outside,
            size_threshold=0,
            location="weights",
        )
        for actual, expected in zip(
            opweave.Session(tmp_path / "m.onnx").run(None, {}),
            [values, values, values[:0], values[1, 1]],
            strict=True,
        ):
            assert_same(actual, expected)


def test_reads_strings_and_sparse_initializers():
    model = model_that_returns(helper.make_tensor("text", TensorProto.STRING, [2], ["é".encode(), b"b"]))
    for name, indices in (("flat", [1, 5]), ("coordinates", [[0, 1], [1, 2]])):
        values = numpy_helper.from_array(np.array([7, 8], "f"), name)
        model.graph.sparse_initializer.append(
            helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])
        )
        model.graph.output.append(helper.make_empty_tensor_value_info(name))
    dense = [[0, 7, 0], [0, 0, 8]]
    assert [array.tolist() for array in opweave.Session(model).run(None, {})] == [["é", "b"], dense, dense]


def test_changing_an_output_changes_no_later_run():
    session = opweave.Session(model_that_returns(numpy_helper.from_array(X, "w")))
    session.run(None, {})[0][...] = 0
    assert_same(session.run(None, {})[0], X)


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (None, {}, "input 'x' is missing"),
        (None, {"X": X}, "the model has no input 'X'; it has 'x', 'limit'"),
        (["z"], {"x": X}, "the model has no output 'z'; it has 'y', 'keep'"),
        ("y", {"x": X}, "output_names must be a list"),
        (None, [X], "input_feed must map names to arrays"),
        (None, {"x": X.astype(np.float64)}, "input 'x' is declared as float32, but is float64"),
        (None, {"x": X.T}, "input 'x' is declared with shape [N,3], but has [3,2]"),
    ],
)
def test_a_bad_call_is_refused_and_leaves_the_session_usable(names, feed, message):
    session = opweave.Session(parse_model(MASKED))
    with raises(message):
        session.run(names, feed)
    assert session.run(["y"], {"x": X})[0].sum() == 3


def test_an_error_while_running_names_the_node():
    session = opweave.Session(
        parse_model("(bool c, float[] x, float[] y) => (float[] z) { [mask] z = Where(c, x, y) }")
    )
    with raises("node 'mask' (Where): cannot broadcast x [2,3] with y [4]"):
        session.run(None, {"c": True, "x": X, "y": np.zeros(4, "f")})
