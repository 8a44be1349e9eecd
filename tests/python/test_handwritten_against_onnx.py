"""Holds every handwritten ONNX operator to `onnx.reference`, on seeded variations of its spec's examples.

A call counts if ONNX's checker, its shape inference and its reference all take it. The reference is lenient
and has faults of its own, so we may differ from it where ONNX Runtime differs too.
"""

import math
import zlib

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator

import opweave
from image_reference import mended_image_operators
from opweave_codegen import element_types
from opweave_codegen.check.catalogue import builtin_catalogue
from spec_calls import MOST_ELEMENTS, as_model, examples_of, opsets_of, varied

pytestmark = pytest.mark.filterwarnings("ignore")
SPECS = builtin_catalogue().operators()
# Our refusals of what ONNX's documentation forbids and both judges let pass.
FORBIDDEN = (
    "cannot be given together with auto_pad",
    "there, with its padding",
    "size must not be negative",
    "] must not be negative",
    "has no period",
    "the edges must rise",
    "sample_rate must be at least 1",
    "must hold one value",
    "sequence_lens must be [batch]",
    "sequence_lens has",
    "qk_matmul_output_mode must be from 0 to 3",
    "lengths from 0 to",
    "but x_scale has",
    "but y_scale has",
    " with block_size ",
    "precision must be a type of float",
    "which is not one of the",
    "up among keys of",
    "batch_axis and time_axis must be 0 and 1",
    "no n-gram has a length",
    "cannot both be given",
    "must be [classes]",
    "needs exactly one of pool_",
    "of the pool repeats",
    "max_skip_count must not be negative",
    "ngram_counts puts the",
    "hidden_size must be from 1",
    "sizes must be a list of",
)
# Our refusals of what ONNX allows, all of which docs/convolution.md states.
LIMITS = ("at most 3 spatial axes", "clip must be above 0", "the pooled height and width must be at least 1")


def opsets_served(operator):
    since = operator.signature.since
    return opsets_of(
        operator, [item for item in SPECS if item.name == operator.name and item.signature.since > since]
    )


def onnx_attributes(operator):
    return onnx.defs.get_schema(operator.name, opsets_served(operator)[-1], operator.domains[0]).attributes


def needs_a_subgraph(operator):
    return any(item.required and item.type.name == "GRAPH" for item in onnx_attributes(operator).values())


def draws_its_own_numbers(operator):
    """ONNX leaves the generator open, so test_random_operators.py tests their distributions instead."""
    return operator.family == "random"


def holds_a_model(operator):
    """Its attributes are a trained model, which no variation leaves whole. The reference loops on a cycle.

    test_trees.py, test_ml_operators.py and test_converted_models.py hold these to ONNX Runtime.
    """
    return operator.name.startswith(("TreeEnsemble", "SVM", "LinearClassifier", "LinearRegressor"))


def lacks_a_reference(operator):
    """The reference has no such operator or version, or takes what no array can show: a map or a file.

    test_ml_operators.py, test_all_of_onnx.py and the image decoder's tests cover them.
    """
    first_versions = ("LabelEncoder", "Reshape", "Split", "Tile")
    return (
        operator.name in ("CategoryMapper", "ImageDecoder", "Scatter")
        or (operator.name in first_versions and opsets_served(operator) == [1])
        or any(operand.kind == "map" for operand in operator.signature.operands)
    )


UNJUDGED = (needs_a_subgraph, draws_its_own_numbers, holds_a_model, lacks_a_reference)
HANDWRITTEN = [
    item
    for item in SPECS
    if not item.is_elementwise and opsets_served(item) and not any(reason(item) for reason in UNJUDGED)
]


def declared_outputs(model):
    """What ONNX infers of each output. Raises for an invalid node."""
    context = onnx.checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {item.domain: item.version for item in model.opset_import}
    onnx.checker.check_node(model.graph.node[0], context)
    inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=False)
    return [output.type for output in inferred.graph.output]


def as_declared(result, declared):
    """Rounds a result of the reference to its type. Raises if inference gave it another shape."""
    if declared.HasField("sequence_type"):
        return [as_declared(item, declared.sequence_type.elem_type) for item in result]
    if declared.HasField("optional_type"):
        # The reference keeps an optional as a list of one.
        return as_declared(result[0], declared.optional_type.elem_type)
    result, tensor = np.asarray(result), declared.tensor_type
    if tensor.HasField("shape"):
        for dim, length in zip(tensor.shape.dim, result.shape, strict=True):
            if dim.HasField("dim_value") and dim.dim_value != length:
                raise ValueError("ONNX disagrees with itself")
    if tensor.elem_type == onnx.TensorProto.STRING:
        # NumPy pads with 0, where ONNX asks for an empty string.
        result = np.where(result.astype(object) == 0, "", result.astype(object))
    return result.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def with_pads_spelt_out(call):
    """SAME_LOWER by ONNX's formula, which counts the dilation."""
    attributes, lengths = dict(call.attributes), np.array(call.arrays[0].shape[2:])
    kernel = np.array(attributes["kernel_shape"])
    strides, dilations = (np.array(attributes.get(name, 1)) for name in ("strides", "dilations"))
    total = np.maximum((-(-lengths // strides) - 1) * strides + (kernel - 1) * dilations + 1 - lengths, 0)
    attributes.pop("ceil_mode", None)
    pads = tuple(np.concatenate([total - total // 2, total // 2]).tolist())
    return call.changed(attributes={**attributes, "auto_pad": "NOTSET", "pads": pads})


def as_the_reference_needs(call):
    """The same call, in a form that avoids a fault of the reference."""
    name, attributes = call.operator.name, call.attributes
    if name == "BatchNormalization" and call.opset < 14 and attributes.get("spatial", 1):
        # Before opset 14, it blends the batch's statistics in, training or not.
        return call.changed(
            opset=14, attributes={key: attributes[key] for key in attributes.keys() - {"spatial"}}
        )
    if name == "MaxPool" and attributes.get("auto_pad") == "SAME_LOWER" and "dilations" in attributes:
        # It pads at the wrong end.
        return with_pads_spelt_out(call)
    if (
        name == "Resize"
        and attributes.get("mode", "nearest") == "nearest"
        and attributes.get("exclude_outside")
    ):
        # It gives 0 where the nearest pixel lies outside.
        return call.changed(attributes={**attributes, "exclude_outside": 0})
    return call


def judged(call):
    """The outputs that ONNX asks for, worked out in 64 bits, or None for an invalid or huge call."""
    if not np.all(call.inputs.get("y_scale", 1)):
        # It would quantise NaN, for which ONNX names no code.
        return None
    try:
        declared = declared_outputs(as_model(call)[0])
        if any(
            math.prod(dim.dim_value or 1 for dim in item.tensor_type.shape.dim) > MOST_ELEMENTS
            for item in declared
        ):
            return None
        model, feed = as_model(as_the_reference_needs(call.widened()))
        results = ReferenceEvaluator(model, new_ops=mended_image_operators(call.opset)).run(None, feed)
        return [as_declared(*pair) for pair in zip(results, declared, strict=True)]
    except Exception:
        return None


def agree(call, actual, expected):
    """Floats may be a rounding apart, and a few of the working precision at the size of the largest."""
    if isinstance(expected, list):
        is_as_long = isinstance(actual, list) and len(actual) == len(expected)
        return is_as_long and all(agree(call, *pair) for pair in zip(actual, expected, strict=True))
    if not isinstance(actual, np.ndarray) or (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if actual.dtype.name not in element_types.FLOATS:
        return np.array_equal(actual, expected)
    # The reference computes with float attributes in float32, whatever the type of the data.
    has_float32 = any(item.kind == "float" for item in call.operator.signature.attributes)
    working = 16 * np.finfo("float32" if has_float32 else element_types.computed_dtype(actual.dtype.name)).eps
    # It also does so in 16 bits if an attribute names such a type.
    for asked in set(element_types.HALVES) & set(map(str, call.attributes.values())):
        working = 2 * float(ml_dtypes.finfo(asked).eps)
    rounding = float(ml_dtypes.finfo(actual.dtype).eps)
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    return np.allclose(actual, expected, rounding, working * largest, equal_nan=True)


def in_opweave(call):
    model, feed = as_model(call)
    try:
        return opweave.Session(model, threads=1).run(None, feed)
    except opweave.Error as error:
        return error


def in_onnxruntime(call):
    """Its outputs or its error at the latest opset that it can load, or None if there is none."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    served = opsets_served(call.operator)
    for opset in sorted(served, key=lambda opset: (opset > call.opset, abs(opset - call.opset))):
        model, feed = as_model(call.changed(opset=opset))
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        except Exception:
            continue
        try:
            return session.run(None, feed)
        except Exception as error:
            return error
    return None


def in_common_types(call, integers):
    """ONNX Runtime has few kernels for types other than float32 and int64."""

    def converted(operand, x):
        common = integers if x.dtype.kind in "iu" else "float32"
        if common not in operand.type.elements:
            return x
        return np.asarray(
            np.frompyfunc(lambda text: sum(text.encode()), 1, 1)(x) if x.dtype == object else x
        ).astype(common)

    return call.with_arrays(converted)


def with_unsigned_codes(call):
    """ONNX Runtime has few kernels that mix int8 and uint8. Zero points move with their codes."""
    if not call.operator.name.startswith("QLinear"):
        return call
    return call.with_arrays(lambda _, x: x.view(np.uint8) ^ np.uint8(128) if x.dtype == np.int8 else x)


def with_steps_first(call):
    """ONNX Runtime's recurrent layers have only that layout, and need their hidden size."""
    if call.attributes.get("hidden_size") == 0:
        call = call.changed(attributes={**call.attributes, "hidden_size": call.inputs["r"].shape[-1]})
    if not call.attributes.get("layout"):
        return call
    batched = ("x", "initial_h", "initial_c")
    turned = call.with_arrays(lambda item, x: x.swapaxes(0, 1) if item.name in batched and x.ndim > 1 else x)
    return turned.changed(attributes={**call.attributes, "layout": 0})


def differs_only_at_ties(call, actual):
    """Interpolated integers that lie halfway may round either way, as thirds are not exact."""
    if call.operator.name not in ("Resize", "Upsample") or not isinstance(actual, list):
        return False
    real = judged(call.with_arrays(lambda operand, x: x.astype(float) if operand.name == "x" else x))
    is_comparable = real is not None and actual[0].dtype.kind in "iu" and actual[0].shape == real[0].shape
    return is_comparable and np.allclose(actual[0], real[0], 0, 0.5 + 1e-9)


def precise_determinant(matrix):
    result, rest = np.longdouble(1), matrix.astype(np.longdouble)
    while rest.size and result != 0:
        row = np.abs(rest[:, 0]).argmax()
        pivot, rest = rest[row], np.delete(rest, row, 0)
        result *= (-1) ** row * pivot[0]
        rest = rest[:, 1:] - np.outer(rest[:, 0] / pivot[0], pivot[1:])
    return result


def is_the_better_determinant(call, actual, expected):
    """NumPy's goes through logarithms, which cost it digits."""
    if call.operator.name != "Det" or not isinstance(actual, list):
        return False
    precise = np.vectorize(precise_determinant, signature="(n,n)->()")(call.arrays[0])
    return np.abs(actual[0] - precise).max() <= np.abs(expected[0] - precise).max()


def is_disputed(call):
    """Whether the reference is not to be trusted with a call on which we differ from it."""
    expected, actual = judged(call), in_opweave(call)
    if expected is None:
        return True
    if agree(call, actual, expected):
        return False
    if differs_only_at_ties(call, actual) or is_the_better_determinant(call, actual, expected):
        return True
    is_refused = isinstance(actual, opweave.Error)
    if is_refused and any(text in str(actual) for text in FORBIDDEN + LIMITS):
        return True
    if is_refused and "is out of range for rank" in str(actual) and call.attributes.get("block_size"):
        # The reference ignores the axis when there is one block.
        return not -call.arrays[0].ndim <= call.attributes.get("axis", 1) < call.arrays[0].ndim
    if is_refused and any(x.size == 0 for x in call.arrays):
        # Both judges skip checks when there is nothing to compute.
        filled = call.with_arrays(
            lambda _, x: (
                x
                if x.size
                else np.full([dim or 7 for dim in x.shape], "" if x.dtype == object else 0, x.dtype)
            )
        )
        if isinstance(in_opweave(filled), opweave.Error) and is_disputed(filled):
            return True
    second = in_onnxruntime(call)
    if second is None:
        # Only once the call has common types does that say anything about it.
        return is_refused and all(x.dtype.name in ("float32", "int64", "bool") for x in call.arrays)
    if isinstance(second, Exception):
        return True
    return not agree(call, second, expected) and (is_refused or agree(call, actual, second))


def seeded(call):
    """Without a seed, a random operator would agree with the reference only by chance."""
    schema = onnx.defs.get_schema(call.operator.name, call.opset, call.operator.domains[0])
    return call.changed(inputs={"seed": np.array(7), **call.inputs}) if "seed" in schema.attributes else call


def agreed_calls(operator, trials):
    """Each call on which we agree with the reference is varied further. Fails at one that we get wrong."""
    random = np.random.default_rng(zlib.crc32(operator.name.encode()) + trials)
    opsets = opsets_served(operator)
    examples, agreed = list(examples_of(operator, opsets[-1])), []
    for _ in range(trials):
        known = examples + agreed
        call = seeded(varied(random, known[random.integers(len(known))], opsets))
        if (expected := judged(call)) is None:
            continue
        if agree(call, actual := in_opweave(call), expected):
            agreed.append(call)
        else:
            twins = [in_common_types(with_steps_first(call), integers) for integers in ("int64", "float32")]
            twins.append(with_unsigned_codes(call))
            assert is_disputed(call) or any(map(is_disputed, twins)), f"{call}: got {actual}, not {expected}"
    return agreed


@pytest.mark.parametrize("trials", [200, pytest.param(1000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("operator", HANDWRITTEN, ids=lambda item: f"{item.name}-{item.signature.since}")
def test_an_operator_agrees_with_the_reference(operator, trials):
    agreed = agreed_calls(operator, trials)
    assert len(agreed) >= trials / 4
    examples = examples_of(operator, opsets_served(operator)[-1])
    agreed += [call for call in examples if agree(call, in_opweave(call), judged(call) or [])]
    settable = {item.name for item in operator.signature.attributes if item.kind != "modifier"}
    assert {name for call in agreed for name in call.attributes} >= settable & onnx_attributes(
        operator
    ).keys()


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("ArgMax", lambda call: call.changed(attributes={**call.attributes, "select_last_index": 0})),
        ("Gemm", lambda call: call.changed(attributes={**call.attributes, "beta": 1.0})),
        ("Softmax", lambda call: call.with_arrays(lambda _, x: x + x if x.dtype.name == "bfloat16" else x)),
        ("Concat", lambda call: call.changed(opset=1) if call.arrays[0].size == 0 else call),
    ],
)
def test_a_planted_fault_is_found(name, fault, monkeypatch):
    right = in_opweave
    monkeypatch.setitem(globals(), "in_opweave", lambda call: right(fault(call)))
    with pytest.raises(AssertionError, match="got"):
        agreed_calls([item for item in HANDWRITTEN if item.name == name][-1], 200)
