import dataclasses
import itertools

import numpy as np
import onnx
import onnx.reference
import pytest

import opweave
from helpers import parse_model
from models import LOCAL, ML_OPERATORS, NEWEST, allowed_types, code_of, domain_of, dtype_of, ints, load, run
from opweave import conformance

STANDARD = {
    *("And", "Or", "Xor", "Not", "Where", "IsInf", "IsNaN"),
    *("BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"),
    *("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"),
}
ONE_INPUT = [
    *("Neg", "Abs", "Sign", "Reciprocal", "Sqrt", "Ceil", "Floor", "Round", "Exp", "Log", "Erf", "Clip"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"),
    *("Sigmoid", "Relu", "LeakyRelu", "Elu", "Selu", "Celu", "Gelu", "HardSigmoid", "HardSwish", "Mish"),
    *("Swish", "Softplus", "Softsign", "Shrink", "ThresholdedRelu", "Identity", "Dropout", "Shape", "Size"),
    *("Flatten", "Squeeze", "Transpose", "Trilu", "EyeLike", "NonZero", "ArgMax", "ArgMin", "ReduceSum"),
    *("ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceLogSum"),
    *("ReduceLogSumExp", "ReduceSumSquare", "Softmax", "LogSoftmax", "Binarizer", "Normalizer"),
    *("SequenceConstruct", "SplitToSequence", "Optional"),
]
TWO_INPUTS = [
    *("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Mean", "PRelu", "CastLike", "MatMul"),
    *("LayerNormalization", "RMSNormalization"),
]


def smallest_calls(x, opset):
    """For each operator, inputs and attributes that are valid at `opset` when x has the shape [1,1]."""
    scalar, zero = x.reshape(()), np.zeros((1, 1), np.int64)

    def moved(since, **lists):
        """Lists that were attributes before an opset, and are inputs from it on."""
        return ([x], lists) if opset < since else ([x, *(ints(*item) for item in lists.values())], {})

    return {
        **{name: ([x], {}) for name in ONE_INPUT},
        **{name: ([x, x], {}) for name in TWO_INPUTS},
        **{name: ([x, ints(1, 1)], {}) for name in ("Reshape", "Expand", "Tile")},
        **{name: ([x, zero], {}) for name in ("Gather", "GatherElements", "GatherND")},
        **{name: ([x, zero, x], {}) for name in ("ScatterND", "ScatterElements")},
        "Mod": ([x, x], {"fmod": 1}),
        "Cast": ([x], {"to": code_of("float32")}),
        "Constant": ([], {"value": onnx.numpy_helper.from_array(x)}),
        "ConstantOfShape": ([ints(2)], {}),
        "Unsqueeze": moved(13, axes=[0]),
        "Concat": ([x, x], {"axis": 0}),
        "Split": moved(13, split=[1]),
        "Slice": moved(10, starts=[0], ends=[1]),
        "Pad": moved(11, pads=[0, 1, 0, 1]),
        "Range": ([scalar] * 3, {}),
        "CumSum": ([x, np.int64(0)], {}),
        "OneHot": ([x, np.int64(2), np.float32([0, 1])], {}),
        "TopK": ([x], {"k": 1, "outputs": 2}) if opset < 10 else ([x, ints(1)], {"outputs": 2}),
        "Gemm": ([x, x, x], {}),
        "Scaler": ([x], {"offset": [1.0], "scale": [2.0]}),
        "ArrayFeatureExtractor": ([x, ints(0)], {}),
    }


@pytest.fixture(scope="module")
def cases():
    return conformance.node_cases()


def test_every_node_case_with_our_operators_and_types_passes(cases, subtests):
    ours = [case for case in cases if not conformance.missing_from(case.model)]
    attainable = [case for case in ours if not conformance.reason_to_set_aside(case)]
    assert len(attainable) >= 2203
    for case in attainable:
        with subtests.test(case.name):
            assert opweave.backend.is_compatible(case.model)
            assert conformance.differences_in(case) == conformance.differences_in(case, fuse=False) == []


def test_every_node_case_with_a_missing_operator_or_type_is_refused(cases, subtests):
    for case in cases:
        if missing := conformance.missing_from(case.model):
            with subtests.test(case.name):
                with pytest.raises(opweave.Error) as refusal:
                    conformance.differences_in(case)
                if not missing.types:
                    assert not opweave.backend.is_compatible(case.model)
                    assert all(name.rpartition(".")[2] in str(refusal.value) for name in missing.operators)


def empty_but_vast(shapes):
    """Versions of these shapes with an axis or two of 0 and another of 2^40, alike in all that have them."""
    for label in (lambda s, i: s[i], lambda s, i: i, lambda s, i: len(s) - i, lambda s, i: (i, s[i])):
        labels = [[label(shape, axis) for axis in range(len(shape))] for shape in shapes]
        for vast, first, second in itertools.product(set().union(*labels), repeat=3):
            lengths = {vast: 2**40, first: 0, second: 0}
            changed = [tuple(map(lengths.get, *pair)) for pair in zip(labels, shapes, strict=True)]
            if all(new.count(2**40) < 2 for new in changed):
                yield tuple(new if 0 in new else old for new, old in zip(changed, shapes, strict=True))


def test_the_long_axes_of_an_empty_tensor_cost_neither_time_nor_memory(cases):
    answered = 0
    for case in cases:
        arrays = case.data_sets[0][0]
        takes_tensors = all(isinstance(array, np.ndarray | np.generic) for array in arrays)
        if not takes_tensors or "expanded" in case.name or conformance.missing_from(case.model):
            continue
        model = onnx.load_from_string(case.model.SerializeToString())
        for value in (*model.graph.input, *model.graph.output):
            value.ClearField("type")
        session = opweave.Session(model, limits=opweave.Limits(memory_bytes=2**20))
        for shapes in set(empty_but_vast([array.shape for array in arrays])):
            feeds = {
                value.name: array if array.shape == shape else np.empty(shape, array.dtype)
                for value, array, shape in zip(model.graph.input, arrays, shapes, strict=False)
            }
            try:
                session.run(None, feeds, opweave.RunOptions(timeout=60))
                answered += 1
            except opweave.Error as error:
                assert not isinstance(error, opweave.Cancelled), (case.name, shapes)
                assert "out of memory" not in str(error), (case.name, shapes)
    assert answered > 5000


def test_the_cases_that_round_their_answer_away_miss_it_by_less_than_one_rounding(cases):
    rounded = [case for case in cases if conformance.reason_to_set_aside(case) == conformance.ROUNDED_AWAY]
    assert len(rounded) <= 18
    for case in rounded:
        (((x,), (expected,)),) = case.data_sets
        (theirs,) = onnx.reference.ReferenceEvaluator(case.model).run(None, {"x": x})
        assert not np.allclose(theirs, expected, case.rtol, case.atol)
        assert conformance.differences_in(dataclasses.replace(case, atol=float(np.finfo(x.dtype).eps))) == []


def test_the_case_that_rounds_softmax_often_equals_the_reference_with_one_rounding(cases):
    class Softmax(onnx.reference.op_run.OpRun):
        def _run(self, x, axis=-1):
            powers = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
            return ((powers / powers.sum(axis, keepdims=True)).astype(x.dtype),)

    (case,) = (case for case in cases if conformance.reason_to_set_aside(case) == conformance.ROUNDED_OFTEN)
    ((inputs, _),) = case.data_sets
    feed = {value.name: array for value, array in zip(case.model.graph.input, inputs, strict=True)}
    expected = onnx.reference.ReferenceEvaluator(case.model, new_ops=[Softmax]).run(None, feed)
    assert conformance.differences_in(dataclasses.replace(case, data_sets=[(inputs, expected)])) == []


def test_a_wrong_value_type_or_shape_counts_as_a_difference(cases):
    case = next(case for case in cases if case.name == "test_add")
    ((inputs, (expected,)),) = case.data_sets
    for wrong in (expected * np.float32(1.01), expected.astype(np.float64), expected[None], [expected], None):
        assert conformance.differences_in(dataclasses.replace(case, data_sets=[(inputs, [wrong])]))


def test_every_missing_operator_is_named_at_load():
    with pytest.raises(opweave.Error) as refusal:
        load(f"""(bool c, float[] x) => (float[] y) {{
            t = other.First(x)
            u = other.Second(t)
            y = If<
                then_branch = yes () => (float[] a) {{ a = other.InBranch(u) }},
                else_branch = no () => (float[] b) {{ b = local.F(u) }}
            >(c)
        }}
        {LOCAL} F (x) => (y) {{ y = other.InFunction(x) }}""")
    for name in ("First", "Second", "InBranch", "InFunction"):
        assert name in str(refusal.value)


def test_what_is_missing_is_found_inside_subgraphs():
    model = parse_model("""(bool c, float[1] x) => (float[1] y) {
        y = If<
            then_branch = yes () => (float[1] a) { a = other.Mystery(x) },
            else_branch = no () => (float[1] b) { odd = Cast<to = 14>(x) b = Cast<to = 1>(odd) }
        >(c)
    }""")
    assert conformance.missing_from(model) == conformance.Missing({"other.Mystery"}, {"complex64"})


@pytest.mark.parametrize("name", smallest_calls(np.ones((1, 1)), NEWEST))
def test_every_type_that_onnx_allows_runs_at_every_opset(name):
    refused = []
    for opset in [NEWEST] if name in ML_OPERATORS else range(7, NEWEST + 1):
        for type_name in allowed_types(name, opset) if onnx.defs.has(name, opset, domain_of(name)) else []:
            x = np.array([["1" if type_name == "string" else 1]], dtype_of(type_name))
            inputs, attributes = smallest_calls(x, opset)[name]
            try:
                run(name, *inputs, opset=opset, **attributes)
            except opweave.Error as error:
                refused.append((opset, type_name, str(error)))
    assert refused == []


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
