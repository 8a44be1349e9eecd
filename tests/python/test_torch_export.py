"""torch.onnx.export of opweave.torch's operators, as nodes and as functions."""

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import opweave.torch
from opweave.torch import ops
from opweave_codegen.check.catalogue import Catalogue, builtin_catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.onnx_function.function import function_of
from row_formulas import random_formula
from test_random_row_formulas import check, inputs_for
from torch_helpers import gallery, listed, normal

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, w):
        return self.function(x, w)


def export_program(function, inputs, with_functions=False, **options):
    return torch.onnx.export(
        Calling(function).eval(),
        inputs,
        custom_translation_table=opweave.torch.onnx_translations(with_functions=with_functions),
        dynamic_shapes=({0: "rows"}, None),
        verbose=False,
        **options,
    )


def export(*arguments, **options):
    return export_program(*arguments, **options).model_proto


def tensors(rows):
    return normal(rows, 8, dtype=torch.float32).detach(), normal(8, dtype=torch.float32).detach()


def assert_serves(session, function):
    x, w = tensors(11)
    for found, wanted in zip(
        session.run(None, {"x": x.numpy(), "w": w.numpy()}), listed(function(x, w)), strict=True
    ):
        torch.testing.assert_close(torch.from_numpy(found), wanted)


def of_gallery(x, w):
    normed, total = gallery().AddRmsNorm(x, x, w, eps=0.5)
    again, _ = gallery().AddRmsNorm(normed, total, w, eps=0.25)
    return gallery().PackedSwiglu(again), *gallery().BlockQuantise(total, block=4)


def of_built_in(x, w):
    y = ops.Gelu(ops.MulMulSigmoid(x, w), approximate="tanh")
    y, mean = ops.LayerNormalization(ops.Clip(y, None, 0.5), w, outputs=2)
    return ops.Cast(ops.ReduceSum(ops.Sum(y, mean, w), [1], keepdims=False), to=torch.float16)


def test_each_call_is_one_node_that_opweave_runs():
    gallery()
    model = export(of_gallery, tensors(3))
    assert [node.op_type for node in model.graph.node] == [
        "AddRmsNorm",
        "AddRmsNorm",
        "PackedSwiglu",
        "BlockQuantise",
    ]
    assert_serves(opweave.Session(model), of_gallery)


def test_built_in_operators_run_in_onnx_runtime_with_our_library():
    model, options = export(of_built_in, tensors(3)), onnxruntime.SessionOptions()
    assert "MulMulSigmoid" in {node.op_type for node in model.graph.node}
    options.register_custom_ops_library(opweave.ort_library_path())
    assert_serves(onnxruntime.InferenceSession(model.SerializeToString(), options), of_built_in)


@pytest.mark.parametrize("keeps_nodes", [False, True])
@pytest.mark.parametrize("function", [of_gallery, of_built_in])
def test_with_functions_the_file_needs_no_library(function, keeps_nodes):
    gallery()
    program = export_program(function, tensors(3), with_functions=not keeps_nodes)
    if keeps_nodes:
        opweave.torch.attach_functions(program)
    model = program.model_proto
    onnx.checker.check_model(model, full_check=True)
    calls = [node.op_type for node in model.graph.node if node.domain]
    assert calls == [item.name for item in model.functions]
    assert bool(calls) == keeps_nodes
    assert_serves(onnxruntime.InferenceSession(model.SerializeToString()), function)
    assert_serves(opweave.Session(model), function)


def test_an_operator_that_the_opset_lacks_is_refused_or_written_out():
    with pytest.raises(torch.onnx.OnnxExporterError) as caught:
        export(ops.RMSNormalization, tensors(3), opset_version=20)
    assert "RMSNormalization needs opset_version=23, or with_functions=True" in str(
        caught.value.__cause__.__cause__.__cause__
    )
    model = export(ops.RMSNormalization, tensors(3), with_functions=True, opset_version=20)
    assert_serves(onnxruntime.InferenceSession(model.SerializeToString()), ops.RMSNormalization)


def as_model(operator, inputs, settings, output_count):
    """The body of the function alone."""
    types = [None if array is None else array.dtype.name for array in inputs]
    graph = function_of(operator, types, settings, output_count).graph
    graph.opset_imports[""] = 21
    feeds = {}
    for value, array in zip(graph.inputs, inputs, strict=True):
        array = np.zeros(0) if array is None else array
        value.type, feeds[value.name] = ir.TensorType(ir.DataType.from_numpy(array.dtype)), array
    return ir.to_proto(ir.Model(graph, ir_version=10)), feeds


BUILT_IN_FORMULAS = [item for item in builtin_catalogue().operators() if item.formulas]


@pytest.mark.parametrize("operator", BUILT_IN_FORMULAS, ids=lambda item: f"{item.name}{item.signature.since}")
def test_the_function_of_a_built_in_formula_gives_its_examples(operator):
    examples = [item for item in operator.examples if "string" not in item.variant.binding.values()]
    assert examples
    for example in examples:
        inputs = [
            item for given in example.inputs for item in (given if isinstance(given, list) else [given])
        ]
        model, feeds = as_model(operator, inputs, example.attributes, len(example.outputs))
        with np.errstate(all="ignore"):
            results = ReferenceEvaluator(model).run(None, feeds)
        for result, (_, wanted, slack) in zip(results, example.outputs, strict=True):
            assert result.shape == wanted.shape
            # ONNX has no erfc, and 1 - erf is only as exact as a number near 1.
            np.testing.assert_allclose(
                result.astype(np.float64), wanted, rtol=1e-6, atol=np.nanmax(slack, initial=1e-7)
            )


@pytest.mark.parametrize("seed", range(0, 60, 2))
def test_the_function_of_a_random_formula_matches_numpy_in_onnx_runtime(seed, tmp_path):
    formula = random_formula(seed)
    (tmp_path / "random.yaml").write_text(formula.spec)
    (operator,) = Catalogue([tmp_path], Report()).operators()
    inputs = inputs_for(formula, (3, 5, 6))
    model, _ = as_model(operator, inputs, {"k": 2.0, "along": -2}, 2)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    names = [value.name for value in model.graph.input]
    assert check(formula, inputs, lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True))))
