import warnings

import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

import opweave
from helpers import assert_same

STANDARD = {
    *("And", "Or", "Xor", "Not", "Where", "IsInf", "IsNaN"),
    *("BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"),
    *("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"),
}


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = load_model_tests(kind="node")
    return [case for case in every if {node.op_type for node in case.model.graph.node} <= STANDARD]


def test_every_node_case_passes_through_the_backend(cases, subtests):
    assert len(cases) >= 126
    for case in cases:
        with subtests.test(case.name):
            assert opweave.backend.is_compatible(case.model)
            prepared = opweave.backend.prepare(case.model)
            for inputs, expected in case.data_sets:
                for actual, wanted in zip(prepared.run(inputs), expected, strict=True):
                    assert_same(actual, wanted)


def test_each_opset_takes_exactly_the_types_that_onnx_allows():
    every_type = next(op for op in opweave.operators() if op.name == "Where").types
    codes = {
        name: getattr(onnx.TensorProto, {"float32": "FLOAT", "float64": "DOUBLE"}.get(name, name.upper()))
        for name in every_type
    }
    for name in STANDARD:
        for opset in range(7, onnx.defs.onnx_opset_version() + 1):
            if not onnx.defs.has(name, opset):
                continue
            schema = onnx.defs.get_schema(name, opset)
            attributes = {"direction": "LEFT"} if name == "BitShift" else {}
            node = onnx.helper.make_node(name, [item.name for item in schema.inputs], ["out"], **attributes)
            for code in codes.values():
                allowed = f"tensor({onnx.TensorProto.DataType.Name(code).lower()})" in schema.inputs[-1].types
                value = onnx.numpy_helper.to_array(
                    onnx.helper.make_tensor("", code, [1], [b"a" if code == 8 else 1])
                )
                inputs = [[True] if item.name == "condition" else value for item in schema.inputs]
                try:
                    runs = bool(opweave.backend.run_node(node, inputs, opset_version=opset))
                except opweave.Error:
                    runs = False
                assert runs == allowed, (name, opset, value.dtype)
