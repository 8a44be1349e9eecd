"""Builds and runs small models, makes seeded inputs for them, and compares their results."""

import re

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opweave
from helpers import assert_same

NEWEST = onnx.defs.onnx_opset_version()
ML = "ai.onnx.ml"
ML_OPERATORS = ("Binarizer", "Scaler", "Normalizer", "ArrayFeatureExtractor")
HALVES = ["float16", "bfloat16"]
FLOATS = [*HALVES, "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, *FLOATS, "string"]
LOCAL = '<domain: "local", opset_import: ["": 21, "local": 1, "other": 1]>'
LOOP = """(int64 n) => (y) <float zero = {0}, float one = {1}> {
    y = Loop<body = step (i, go, v) => (go, next) { next = Add(v, one) }>(n, "", zero) }"""
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1


def dtype_of(type_name):
    return np.dtype({"string": object, "bfloat16": ml_dtypes.bfloat16}.get(type_name, type_name))


def code_of(type_name):
    return helper.np_dtype_to_tensor_dtype(dtype_of(type_name))


def domain_of(name):
    return ML if name in ML_OPERATORS else ""


def allowed_types(name, opset=NEWEST):
    """Those of our types that ONNX allows for the operator's first type variable."""
    schema = onnx.defs.get_schema(name, opset, domain_of(name))
    allowed = {re.sub(r".*\(|\)", "", text) for text in schema.type_constraints[0].allowed_type_strs}
    return [item for item in TYPES if onnx.TensorProto.DataType.Name(code_of(item)).lower() in allowed]


def ints(*values):
    return np.array(values, np.int64)


def one_node(name, inputs, opset=NEWEST, outputs=1, constants=(), domain=None, **attributes):
    """A model whose node is called `subject`, and its feed.

    An input of None is omitted, and those at the positions in `constants` become initializers.
    """
    names = ["" if value is None else f"x{index}" for index, value in enumerate(inputs)]
    feed = {key: np.asarray(value) for key, value in zip(names, inputs, strict=True) if key}
    weights = [numpy_helper.from_array(feed.pop(names[index]), names[index]) for index in constants]
    results = [f"y{index}" for index in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(name, names, results, "subject", domain=domain or domain_of(name), **attributes)],
        name,
        [
            helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(value.dtype), None)
            for key, value in feed.items()
        ],
        [helper.make_empty_tensor_value_info(key) for key in results],
        weights,
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(domain or ML, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feed


def run_all(name, *inputs, threads=1, **settings):
    """Every output of one node. `settings` are the attributes, and the keywords of `one_node`."""
    model, feed = one_node(name, inputs, **settings)
    return opweave.Session(model, threads=threads).run(None, feed)


def run(name, *inputs, **settings):
    return run_all(name, *inputs, **settings)[0]


def run_threaded(name, *inputs, **settings):
    """The first output, after checking that three threads give the same bits as one."""
    alone, shared = (run_all(name, *inputs, threads=threads, **settings) for threads in (1, 3))
    for actual, expected in zip(shared, alone, strict=True):
        assert_same(actual, expected)
    return alone[0]


def assert_refused(name, *inputs, **settings):
    with pytest.raises(opweave.Error, match=re.escape(f"node 'subject' ({name})")):
        run_all(name, *inputs, **settings)


def name_only(parameter):
    return parameter if isinstance(parameter, str) else ""


def random_shape(random, min_rank=0, max_rank=4, empty=True):
    lengths = [1, 1, 2, 2, 3, 3, 4, 5, 7, 17, *([0] if empty else [])]
    return tuple(random.choice(lengths, random.integers(min_rank, max_rank + 1)).tolist())


def random_axis(random, rank):
    return int(random.integers(-rank, rank))


def random_axes(random, rank, at_least=1):
    """Distinct axes in any order, some of them negative."""
    chosen = random.permutation(rank)[: random.integers(at_least, rank + 1)]
    return (chosen - rank * random.integers(0, 2, len(chosen))).tolist()


def sometimes_strided(random, array):
    """The same values, reversed in memory with gaps or in column-major order half of the time."""
    layout = random.integers(4) if array.ndim else None
    if layout == 0:
        return np.repeat(array[..., ::-1], 2, axis=-1)[..., ::-2]
    return np.asfortranarray(array) if layout == 1 else array


def random_values(random, shape, type_name):
    """Floats of about 1, integers over their whole range, and strings both short and long."""
    if type_name == "string":
        words = np.array(["", "é", *(f"{number}." * number for number in range(1, 30))], object)
        values = words[random.integers(0, len(words), shape)]
    elif type_name in INTEGERS:
        limits = np.iinfo(type_name)
        values = random.integers(limits.min, limits.max, shape, type_name, endpoint=True)
    else:
        values = random.random(shape) < 0.5 if type_name == "bool" else random.standard_normal(shape)
    return sometimes_strided(random, np.asarray(values).astype(dtype_of(type_name)))


def small_values(random, shape, type_name):
    """Whole numbers with many ties, whose sums are exact in any order."""
    values = random.integers(0 if type_name.startswith(("u", "bool")) else -3, 4, shape)
    return sometimes_strided(random, np.asarray(values).astype(dtype_of(type_name)))


def trials(types=TYPES, repeats=6):
    """A seeded generator with each type in turn, several times over."""
    for seed, type_name in enumerate(types * repeats):
        yield np.random.default_rng(seed), type_name


def widened(array):
    return array.astype(np.float64) if array.dtype.name in FLOATS else array


def assert_close(actual, exact, type_name, scale=0.0):
    """Within one rounding to the type, and a few of the working precision at that size or `scale`."""
    exact = np.asarray(exact)
    assert (actual.dtype, actual.shape) == (dtype_of(type_name), exact.shape)
    limits = ml_dtypes.finfo(actual.dtype)
    working = 16 * float(np.finfo("float64" if type_name == "float64" else "float32").eps)
    with np.errstate(all="ignore"):
        wide, rounded = actual.astype(np.float64), exact.astype(actual.dtype).astype(np.float64)
        allowed = (float(limits.eps) / 2 + working) * np.abs(exact) + working * scale
        near = np.isfinite(exact) & (np.abs(wide - exact) <= allowed + float(limits.smallest_subnormal))
    wrong = ~(near | (wide == rounded) | (np.isnan(wide) & np.isnan(exact)))
    assert not wrong.any(), f"{type_name} {exact.shape}: got {wide[wrong][:4]}, not {exact[wrong][:4]}"


def assert_matches(actual, exact, type_name, scale=0.0):
    if type_name in FLOATS:
        assert_close(actual, exact, type_name, scale)
    else:
        assert_same(actual, np.asarray(exact).astype(type_name))


def parse_with_functions(text, opset=21):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "other": 1]>'
    return onnx.parser.parse_model(f"{header} model {text}")


def load(text, opset=21):
    return opweave.Session(parse_with_functions(text, opset), threads=1)


def check_run(session, feed, *expected):
    """A list stands for a sequence, and None for an empty optional."""

    def compare(actual, wanted):
        if isinstance(wanted, list):
            assert isinstance(actual, list)
            for pair in zip(actual, wanted, strict=True):
                compare(*pair)
        elif wanted is None:
            assert actual is None
        else:
            assert_same(actual, wanted)

    arrays = {
        name: value if isinstance(value, list | None) else np.asarray(value) for name, value in feed.items()
    }
    compare(session.run(None, arrays), list(expected))


def _extremes(x):
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype == bool else (-np.inf, np.inf)


def _total(x, **where):
    return np.sum(x, dtype=x.dtype, **where)


NUMPY_REDUCTIONS = {
    "ReduceSum": _total,
    "ReduceMean": lambda x, **where: _total(x, **where) / _total(np.ones_like(x), **where),
    "ReduceMax": lambda x, **where: np.max(x, initial=_extremes(x)[0], **where),
    "ReduceMin": lambda x, **where: np.min(x, initial=_extremes(x)[1], **where),
    "ReduceProd": lambda x, **where: np.prod(x, dtype=x.dtype, **where),
    "ReduceL1": lambda x, **where: _total(np.abs(x), **where),
    "ReduceL2": lambda x, **where: np.sqrt(_total(x * x, **where)),
    "ReduceLogSum": lambda x, **where: np.log(_total(x, **where)),
    "ReduceLogSumExp": lambda x, **where: np.log(_total(np.exp(x), **where)),
    "ReduceSumSquare": lambda x, **where: _total(x * x, **where),
}


def random_tensors(min_rank=0, empty=True, types=TYPES, repeats=6):
    for random, type_name in trials(types, repeats):
        yield random, random_values(random, random_shape(random, min_rank, empty=empty), type_name), type_name


def zero_of(x):
    return np.array("" if x.dtype == object else 0, x.dtype)


def random_indices(random, length, shape):
    return np.asarray(random.integers(-length, length, shape), random.choice(["int32", "int64"]))
