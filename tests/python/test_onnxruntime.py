"""The built-in library inside pip's ONNX Runtime."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import opweave
from helpers import FUSED, OLD_FUSED, ROOT, assert_same, parse_model, run
from opweave_codegen.check.catalogue import Catalogue
from opweave_codegen.diagnostics import Report
from ort_helpers import assert_stands_alone, ort_session

LIBRARY = os.environ.get("OPWEAVE_SANITIZED_LIBRARY") or opweave.ort_library_path()
SPECS = Catalogue([ROOT / "specs/fused", ROOT / "specs/movement"], Report()).operators()


def node_model(operator, domain, feed, attributes):
    outputs = [item.name for item in operator.signature.outputs]
    node = onnx.helper.make_node(operator.name, list(feed), outputs, domain=domain, **attributes)
    declare = onnx.helper.make_tensor_value_info
    inputs = [
        declare(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for name, x in feed.items()
    ]
    graph = onnx.helper.make_graph(
        [node], "g", inputs, list(map(onnx.helper.make_empty_tensor_value_info, outputs))
    )
    return onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid(domain, 1)])


def test_there_are_twenty_operators():
    assert len(SPECS) == 20


@pytest.mark.parametrize("domain", [FUSED, OLD_FUSED])
@pytest.mark.parametrize("operator", SPECS, ids=lambda operator: operator.name)
def test_every_operator_gives_the_bits_of_opweave_on_its_examples(operator, domain):
    assert operator.examples
    floats = {"float32", "float16", "float64"} & set(operator.signature.main_variable.elements)
    for example in operator.examples:
        for dtype in floats:
            with np.errstate(over="ignore"):
                feed = {
                    operand.name: array.astype(dtype) if operand.type.name == "T" else array
                    for operand, array in zip(operator.signature.inputs, example.inputs, strict=True)
                    if array is not None
                }
            expected = getattr(opweave.ops, operator.name)(*feed.values(), **example.attributes)
            actual = ort_session(node_model(operator, domain, feed, example.attributes)).run(None, feed)
            for ours, theirs in zip(
                expected if isinstance(expected, tuple) else [expected], actual, strict=True
            ):
                assert_same(theirs, ours)


class TestAdapter:
    """`make sanitize` runs these on a sanitized library, which has a sample of the operators."""

    @staticmethod
    def shapes(inputs, body, outputs="y"):
        model = parse_model(f"({inputs}) => (float y) {{ {outputs} = {FUSED}.{body} }}")
        del model.graph.output[:]
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, outputs.split(", ")))
        return [(item.type, item.shape) for item in ort_session(model, LIBRARY).get_outputs()]

    def test_shapes_are_inferred(self):
        inputs = "float[N, 1, 3, 4] a, float[5, 1, 1] b, float[M] c"
        assert self.shapes(inputs, "MulAdd<transposeMiddle = 1>(a, b, c)") == [
            ("tensor(float)", ["N", 3, 5, 4])
        ]
        assert self.shapes(inputs, "AddSharedInput(b, a, c)", "y, z") == [
            ("tensor(float)", ["N", 5, 3, 4]),
            ("tensor(float)", [5, 1, "M"]),
        ]
        assert self.shapes("float[N, 7] x", "Transpose2DCastFP16(x)") == [("tensor(float16)", [7, "N"])]
        assert self.shapes("float[N, D] x", 'Rotary<side = "left">(x)') == [("tensor(float)", ["N", "D"])]

    def test_a_shape_that_an_input_lists_gives_its_rank(self):
        inputs = "int64[3] size, int64[N, 1] rows, float[N, 4, 5] a"
        ((element_type, shape),) = self.shapes(inputs, 'ScatterNDOfShape<reduction = "max">(size, rows, a)')
        assert element_type == "tensor(float)"
        assert len(set(shape)) == 3 and all(isinstance(length, str) for length in shape)

    @pytest.mark.parametrize(("a", "b"), [("[N]", "[M]"), ("[?]", "[?]"), ("[1]", "[]")])
    def test_a_shape_that_is_not_certain_is_not_guessed(self, a, b):
        graph = f"(float{a} a, float{b} b) => (int64[?] y) {{ c = {FUSED}.MulAdd(a, b, a) y = Shape(c) }}"
        feed = {"a": np.float32([1]), "b": np.float32([1, 2, 3])}
        assert ort_session(graph, LIBRARY).run(None, feed)[0].tolist() == [3]

    def test_an_optional_input_may_have_an_empty_name(self):
        model = parse_model(f'(float[2] x) => (float[2] y) {{ y = {FUSED}.Rotary<side = "RIGHT">(x) }}')
        model.graph.node[0].input.append("")
        assert ort_session(model, LIBRARY).run(None, {"x": np.float32([1, 2])})[0].tolist() == [-2, 1]

    def test_threads_share_a_session_and_its_pool(self):
        graph = f"(float[N, C] a, float[C] b) => (float[N, C] y) {{ y = {FUSED}.MulAdd(a, b, a) }}"
        session = ort_session(graph, LIBRARY, threads=3)

        def check(rows):
            a, b = (
                np.random.default_rng(rows).standard_normal((rows, 333), np.float32),
                np.ones(333, np.float32) * 3,
            )
            assert_same(session.run(None, {"a": a, "b": b})[0], a * b + a)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, [0, 1, 700, 701, 702, 703]))

    @pytest.mark.parametrize(
        ("node", "message"),
        [
            ("MulAdd(a, b, a)", r"cannot broadcast a \[2\] with b \[3\]"),
            ("Rotary(a)", "attribute 'side' is required"),
            ("Rotary<side = 3>(a)", "must be one of 'left', 'right', 1, 2, not 3"),
            ("MulAdd<transposeMiddle = 1.5>(a, a, a)", "must be an int, not a float"),
            ("MulAdd<transposeMiddle = [1]>(a, a, a)", "must be an int"),
            ("MulAdd<transposeMiddle = 1>(a, a, a)", "needs a result of rank 4"),
            ("ScatterNDOfShape(size, rows, a)", "index 4 in row 1 of indices is outside axis 0"),
            ("MaskedScatterNDOfShape<maskedValue = 1, masked_value = 2>(size, rows, a)", "two names"),
        ],
    )
    def test_a_mistake_becomes_a_status(self, node, message):
        constants = "<int64[1] size = {4}, int64[2, 1] rows = {0, 4}>"
        with pytest.raises(Exception, match=message):
            session = ort_session(
                f"(float[N] a, float[M] b) => (y) {constants} {{ y = {FUSED}.{node} }}", LIBRARY
            )
            session.run(None, {"a": np.float32([1, 2]), "b": np.float32([1, 2, 3])})


def test_the_libraries_link_and_export_nothing_else():
    assert_stands_alone(opweave.ort_library_path())
    assert Path(opweave.FUSED_KERNEL_CUDA_LIB_PATH).exists() == opweave.cuda.is_built()
    if opweave.cuda.is_built():
        assert_stands_alone(opweave.FUSED_KERNEL_CUDA_LIB_PATH)
        graph = f"(float[1] x) => (float[1] y) {{ y = {FUSED}.NegXplus1(x) }}"
        assert ort_session(graph, opweave.FUSED_KERNEL_CUDA_LIB_PATH).run(None, {"x": np.float32([3])}) == [
            -2
        ]


IN_THE_OLDEST = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.register_custom_ops_library(sys.argv[1])
session = onnxruntime.InferenceSession(sys.argv[2], options, ["CPUExecutionProvider"])
y = session.run(None, {"x": numpy.tile(numpy.float16([1, 2]), (1 << 17, 1))})[0]
print(onnxruntime.__version__, numpy.unique(y, axis=0).tolist())
"""


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="ONNX Runtime 1.17 has no wheel for this Python")
def test_the_oldest_onnx_runtime_loads_the_library(tmp_path):
    packages = ["onnxruntime==1.17.0", "numpy<2"]
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", tmp_path, *packages)
    body = f't = {FUSED}.Rotary<side = "left">(x) u = {FUSED}.MulAdd(t, x, x) y = Identity(u)'
    model = parse_model(f"(float16[N, 2] x) => (float16[N, 2] y) <float16[N, 2] t> {{ {body} }}", opset=18)
    model.graph.node[0].input.append("")
    model.ir_version = 9
    onnx.save(model, tmp_path / "m.onnx")
    output = run(sys.executable, "-S", "-c", IN_THE_OLDEST, LIBRARY, "m.onnx", cwd=tmp_path)
    assert output == "1.17.0 [[3.0, 0.0]]\n"
