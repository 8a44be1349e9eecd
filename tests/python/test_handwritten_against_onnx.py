"""Holds every handwritten ONNX operator to `onnx.reference`, on seeded variations of its spec's examples.

A call counts if ONNX's checker, its shape inference and its reference all take it. The reference is lenient
and has faults of its own, so we may differ from it where ONNX Runtime differs too.
"""

import re
import zlib

import ml_dtypes
import numpy as np
import onnx
import pytest

import opweave
from onnxruntime_outputs import in_onnxruntime, twins_for_onnxruntime
from opweave_codegen import element_types
from reference_outputs import judged
from spec_calls import SPECS, as_model, examples_of, opsets_served, varied

pytestmark = pytest.mark.filterwarnings("ignore")
# Our refusals of what ONNX's documentation forbids and both judges let pass.
FORBIDDEN = (
    "cannot be given together with auto_pad",
    "there, with its padding",
    "size must not be negative",
    r"(size|sizes|shape) \[.*-[0-9].*\] must not be negative",
    "has no period",
    "the edges must rise",
    "sample_rate must be at least 1",
    "must hold one value",
    r"sequence_lens must be \[batch\]",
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
    r"must be \[classes\]",
    "needs exactly one of pool_",
    "of the pool repeats",
    "max_skip_count must not be negative",
    "ngram_counts puts the",
    "hidden_size must be from 1",
    "sizes must be a list of",
)
# Our refusals of what ONNX allows, all of which docs/convolution.md states.
LIMITS = ("at most 3 spatial axes", "clip must be above 0", "the pooled height and width must be at least 1")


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
    if is_refused and any(re.search(pattern, str(actual)) for pattern in FORBIDDEN + LIMITS):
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
            twins = twins_for_onnxruntime(call)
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
