"""Seeded comparisons of reductions, normalisations and their kin with NumPy."""

import functools
import itertools

import numpy as np
import pytest

import opweave
from helpers import assert_same
from models import (
    FLOATS,
    HALVES,
    NUMPY_REDUCTIONS,
    allowed_types,
    assert_close,
    assert_matches,
    assert_refused,
    dtype_of,
    ints,
    name_only,
    random_axes,
    random_axis,
    random_shape,
    random_values,
    run,
    run_all,
    run_threaded,
    small_values,
    trials,
    widened,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = np.arange(6, dtype=np.float32).reshape(2, 3)
SIZES = [0, 1, 1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 65, 97, 130, 301]


def reduction_input(random, name, shape, type_name):
    if type_name not in FLOATS:
        make = small_values if name in ("ReduceMean", "ReduceL2") else random_values
        return make(random, shape, type_name)
    if name == "ReduceProd":
        # Few factors are not 1 or -1, so that the product is exact in any order.
        rare = random.random(shape) < 6 / max(np.prod(shape), 6)
        factors = np.where(rare, random.choice([0.5, 1.5, 2], shape), random.choice([-1, 1], shape))
        return factors.astype(dtype_of(type_name))
    x = random_values(random, shape, type_name)
    return np.asarray(np.abs(x)) if name == "ReduceLogSum" else x


def reduction_scale(name, x, **where):
    """The size of what may cancel."""
    if name in ("ReduceSum", "ReduceMean"):
        return NUMPY_REDUCTIONS[name](np.abs(widened(x)), **where)
    return 1.0 if "Log" in name else 0.0


@pytest.mark.parametrize("name", NUMPY_REDUCTIONS)
def test_a_reduction_takes_any_axes_as_an_input_or_an_attribute(name):
    for random, type_name in trials(allowed_types(name), 14):
        # ONNX leaves the mean of nothing undefined.
        x = reduction_input(random, name, random_shape(random, empty=name != "ReduceMean"), type_name)
        axes, keep = random_axes(random, x.ndim, at_least=0), int(random.integers(2))
        where = {"axis": tuple(axes) or None, "keepdims": bool(keep)}
        exact, scale = NUMPY_REDUCTIONS[name](widened(x), **where), reduction_scale(name, x, **where)
        assert_matches(run(name, x, ints(*axes), keepdims=keep), exact, type_name, scale)
        if type_name in allowed_types(name, 11):
            actual = run(name, x, opset=11, keepdims=keep, **({"axes": axes} if axes else {}))
            assert_matches(actual, exact, type_name, scale)


@pytest.mark.parametrize("name", NUMPY_REDUCTIONS)
def test_a_reduction_over_no_axes_still_applies_its_other_steps(name):
    x = X + 1
    exact = NUMPY_REDUCTIONS[name](widened(x), axis=())
    for inputs in ([x], [x, ints()]):
        assert_close(run(name, *inputs, noop_with_empty_axes=1), exact, "float32")


@pytest.mark.parametrize("name", NUMPY_REDUCTIONS)
def test_a_large_reduction_gives_the_same_bits_on_any_number_of_threads(name):
    random = np.random.default_rng(0)
    both_ways = itertools.product([(1201, 515), (200_003, 3)], [[0], [1]])
    for shape, axes in [((600_001,), [0]), *both_ways, ((70, 33, 259), [0, 2])]:
        x = reduction_input(random, name, shape, "float32")
        where = {"axis": tuple(axes), "keepdims": True}
        exact = NUMPY_REDUCTIONS[name](widened(x), **where)
        scale = 4 * (reduction_scale(name, x, **where) + np.abs(exact))
        assert_close(run_threaded(name, x, ints(*axes)), exact, "float32", scale)


@pytest.mark.parametrize("type_name", FLOATS)
def test_extremes_propagate_nan_from_any_position(type_name):
    x = np.where(np.eye(70, 71), np.nan, 1).astype(dtype_of(type_name))
    for name, function in (("ReduceMax", np.max), ("ReduceMin", np.min)):
        for axis in (0, 1):
            assert_same(run(name, x, ints(axis), keepdims=0), function(widened(x), axis).astype(x.dtype))


@pytest.mark.parametrize(("name", "function"), [("ArgMax", np.argmax), ("ArgMin", np.argmin)])
def test_arg_extremes_break_ties_to_the_first_or_the_last(name, function):
    for random, type_name in trials(allowed_types(name)):
        make = random.choice([small_values, random_values])
        x = make(random, (*random_shape(random, 0, 2, empty=False), random.choice(SIZES[1:])), type_name)
        axis, keep = random_axis(random, x.ndim), int(random.integers(2))
        first, last = (function(widened(item), axis, keepdims=keep) for item in (x, np.flip(x, axis)))
        opset = 13 if type_name == "bfloat16" else 11
        assert_same(run(name, x, axis=axis, keepdims=keep, opset=opset), first)
        assert_same(run(name, x, axis=axis, keepdims=keep, select_last_index=1), x.shape[axis] - 1 - last)


def test_top_k_sorts_and_breaks_ties_to_the_lower_index():
    for random, type_name in trials(allowed_types("TopK")):
        make = random.choice([small_values, random_values])
        x = make(random, (*random_shape(random, 0, 2), random.choice(SIZES)), type_name)
        axis, largest = random_axis(random, x.ndim), int(random.integers(2))
        k = int(random.integers(0, x.shape[axis] + 1))
        keys = widened(x) if not largest else -widened(x) if type_name in FLOATS else ~x
        order = np.take(np.argsort(keys, axis, kind="stable"), np.arange(k), axis)
        results = [run_all("TopK", x, ints(k), axis=axis, largest=largest, outputs=2)]
        if largest and k and type_name in allowed_types("TopK", 9):
            results.append(run_all("TopK", x, opset=9, k=k, axis=axis % x.ndim, outputs=2))
        for values, indices in results:
            assert_same(indices, order)
            assert_same(values, np.take_along_axis(x, order, axis))


@pytest.mark.parametrize("k", [1, 3, 32, 33])
def test_top_k_finds_a_few_in_long_rows_of_any_order(k):
    noise = np.random.default_rng(0).integers(-900, 900, 1301, np.int32)
    least = np.full_like(noise, np.iinfo(np.int32).min)
    x = np.stack([noise, noise // 500, np.sort(noise), -np.sort(noise), least])
    assert_same(run_all("TopK", x, ints(k), outputs=2)[1], np.argsort(~x, kind="stable")[:, :k])


@pytest.mark.parametrize("type_name", ["float16", "float32", "float64", "int8", "int64", "uint64"])
def test_top_k_ranks_the_extremes_of_a_type_alike_in_short_lines_and_long_ones(type_name):
    if type_name in FLOATS:
        ascending = np.array([-np.inf, -1, 0, 1, np.inf, np.nan], type_name)
    else:
        limits = np.iinfo(type_name)
        ascending = np.array([limits.min, limits.min + 1, 2, 3, limits.max - 1, limits.max], type_name)
    for length, largest in itertools.product([1, 2, 6, 7, 16, 17, 24, 48, 49], (0, 1)):
        ranks = np.random.default_rng(length).integers(0, 6, (60, length))
        ranks[:6] = np.arange(6)[:, None]
        order = np.argsort(-ranks if largest else ranks, kind="stable")
        for k in range(1, min(length, 7) + 1):
            indices = run_all("TopK", ascending[ranks], ints(k), largest=largest, outputs=2)[1]
            assert_same(indices, order[:, :k])


def test_cum_sum_runs_either_way_with_or_without_each_element():
    for random, type_name in trials(allowed_types("CumSum"), 10):
        x = random_values(random, random_shape(random, 1), type_name)
        axis, (exclusive, reverse) = random_axis(random, x.ndim), random.integers(0, 2, 2).tolist()
        along = np.moveaxis(widened(x), axis, 0)[:: -1 if reverse else 1]
        if exclusive:
            along = np.concatenate([np.zeros_like(along[:1]), along[:-1]])
        exact = np.moveaxis(np.cumsum(along, 0, along.dtype)[:: -1 if reverse else 1], 0, axis)
        given = np.array(axis, random.choice(["int32", "int64"]))
        actual = run("CumSum", x, given, exclusive=exclusive, reverse=reverse)
        assert_matches(actual, exact, type_name, x.shape[axis])


@pytest.mark.parametrize("type_name", ["float16", "float32", "int32"])
def test_cum_sum_adds_long_and_wide_lines_in_order(type_name):
    for shape, exclusive, reverse in itertools.product([(3, 2500), (700, 7), (2, 3, 1100)], (0, 1), (0, 1)):
        x = (np.random.default_rng(0).standard_normal(shape) * 9).astype(type_name)
        along = x[:, :: -1 if reverse else 1]
        sums = along.cumsum(1, "float32" if type_name == "float16" else type_name).astype(type_name)
        if exclusive:
            sums = np.concatenate([np.zeros_like(sums[:, :1]), sums[:, :-1]], 1)
        actual = run("CumSum", x, np.int64(1), exclusive=exclusive, reverse=reverse)
        assert_same(actual, sums[:, :: -1 if reverse else 1])


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


@pytest.mark.parametrize(("name", "finish"), [("Softmax", np.exp), ("LogSoftmax", np.asarray)])
def test_softmax_spans_one_axis_or_before_opset_13_all_from_it_on(name, finish):
    for random, type_name in trials(FLOATS, 15):
        x = random_values(random, (*random_shape(random, 0, 2), random.choice(SIZES)), type_name)
        axis, scale = random_axis(random, x.ndim), float(name == "LogSoftmax")
        forms = [({}, -1), ({"axis": axis}, axis)]
        if type_name != "bfloat16":
            forms.append(({"opset": 11, "axis": axis}, tuple(range(axis % x.ndim, x.ndim))))
            forms += [({"opset": 7}, tuple(range(1, x.ndim)))] if x.ndim > 1 else []
        for settings, over in forms:
            exact = finish(log_softmax(widened(x).astype(np.longdouble), over))
            assert_close(run(name, x, **settings), exact.astype(np.float64), type_name, scale)


def normalisation_cases():
    for random, type_name in trials(FLOATS, 12):
        rows = random_shape(random, 0, 2, empty=False)
        x = random_values(random, (*rows, random.choice(SIZES[1:])), type_name)
        axis = random_axis(random, x.ndim)
        shape = x.shape[axis:] if random.random() < 0.7 else x.shape[-1:]
        scale, bias = (random_values(random, shape, type_name) for _ in range(2))
        yield type_name, x, scale, bias, axis, {"axis": tuple(range(axis % x.ndim, x.ndim)), "keepdims": True}


def test_layer_normalization_gives_its_statistics_in_float32():
    for type_name, x, scale, bias, axis, where in normalisation_cases():
        mean = widened(x).mean(**where)
        inverse = 1 / np.sqrt(widened(x).var(**where) + 0.125)
        exact = (widened(x) - mean) * inverse * widened(scale)
        y, *statistics = run_all("LayerNormalization", x, scale, bias, axis=axis, epsilon=0.125, outputs=3)
        assert_close(y, exact + widened(bias), type_name, 4)
        for actual, expected in zip(statistics, (mean, inverse), strict=True):
            assert_close(actual, expected, "float32", 1)
        assert_close(run("LayerNormalization", x, scale, axis=axis, epsilon=0.125), exact, type_name, 4)


@pytest.mark.parametrize(("name", "opset"), [("RMSNormalization", 23), ("SimplifiedLayerNormalization", 17)])
def test_rms_normalization_answers_to_both_names(name, opset):
    for type_name, x, scale, _, axis, where in normalisation_cases():
        root = np.sqrt(np.mean(widened(x) ** 2, **where) + float(np.float32(1e-5)))
        exact = widened(x) / root * widened(scale)
        assert_close(run(name, x, scale, axis=axis, opset=opset), exact, type_name)
    assert run(name, X[:0], X[0], opset=opset).shape == (0, 3)


def test_large_rows_give_the_same_bits_on_any_number_of_threads():
    for shape in [(1031, 387), (2, 200_003)]:
        x = np.random.default_rng(0).standard_normal(shape, np.float32)
        wide, ones = widened(x), np.ones(shape[1], np.float32)
        for axis in (0, 1):
            assert_close(run_threaded("LogSoftmax", x, axis=axis), log_softmax(wide, axis), "float32", 4)
            exact = np.exp(log_softmax(wide, axis))
            assert_close(run_threaded("Softmax", x, axis=axis), exact, "float32", 4 * exact)
            assert_close(run_threaded("CumSum", x, np.int64(axis)), wide.cumsum(axis), "float32", shape[axis])
            assert_same(run_threaded("ArgMax", x.round(), axis=axis, keepdims=0), x.round().argmax(axis))
        exact = (wide - wide.mean(1, keepdims=True)) / wide.std(1, keepdims=True)
        assert_close(run_threaded("LayerNormalization", x, ones, epsilon=0.0), exact, "float32", 4)
        exact = wide / np.sqrt(np.mean(wide**2, 1, keepdims=True))
        assert_close(run_threaded("RMSNormalization", x, ones, epsilon=0.0), exact, "float32", 4)
        assert_same(run_threaded("TopK", x, ints(9), outputs=2), np.sort(x)[:, :-10:-1])


@pytest.mark.parametrize(
    ("name", "function"), [("Min", np.minimum), ("Max", np.maximum), ("Sum", np.add), ("Mean", np.add)]
)
def test_a_variadic_operator_broadcasts_any_number_of_inputs(name, function):
    for random, type_name in trials(allowed_types(name)):
        shape = random_shape(random, 0, 3)
        shapes = [
            [length if random.random() < 0.7 else 1 for length in shape[random.integers(len(shape) + 1) :]]
            for _ in range(random.choice([1, 2, 3, 4, 9, 40]))
        ]
        inputs = [random_values(random, item, type_name) for item in shapes]
        working = [x.astype(np.float32) if type_name in HALVES else x for x in inputs]
        folded = functools.reduce(function, working)
        if name == "Mean":
            assert_close(run(name, *inputs), widened(np.asarray(folded)) / len(inputs), type_name, 1)
        else:
            assert_same(run(name, *inputs), np.asarray(folded).astype(inputs[0].dtype))


@pytest.mark.parametrize(("type_name", "large"), [("float16", 2048), ("bfloat16", 256)])
def test_a_variadic_sum_of_16_bit_floats_rounds_once(type_name, large):
    """Each 1 is lost if the running sum is rounded."""
    inputs = [np.full(37, value, dtype_of(type_name)) for value in (large, *[1] * 38, 2)]
    assert_same(run("Sum", *inputs), np.full(37, large + 40, inputs[0].dtype))
    assert_close(run("Mean", *inputs), np.full(37, (large + 40) / 40), type_name)


def test_clip_takes_either_bound_or_neither_and_lets_the_upper_win():
    for random, type_name in trials(allowed_types("Clip"), 3):
        x, low, high = (random_values(random, shape, type_name) for shape in (random_shape(random), (), ()))
        assert_same(run("Clip", x), x)
        assert_same(run("Clip", x, low), np.maximum(x, low))
        assert_same(run("Clip", x, None, high), np.minimum(x, high))
        assert_same(run("Clip", x, low, high), np.minimum(np.maximum(x, low), high))
    x = np.float32([-3, 0.25, 3, np.nan])
    assert_same(run("Clip", x, opset=7, min=-1.0, max=0.5), np.float32([-1, 0.25, 0.5, np.nan]))
    assert_same(run("Clip", x, opset=10, max=0.5), np.float32([-3, 0.25, 0.5, np.nan]))


def test_the_ml_operators_follow_their_definitions():
    for random, type_name in trials(allowed_types("Scaler"), 3):
        x = small_values(random, (4, random.choice([1, 3, 37])), type_name)
        wide, columns = x.astype(np.float64), x.shape[1]
        assert_same(run("Binarizer", x, threshold=1.5), (x > 1.5).astype(x.dtype))
        assert_same(run("Binarizer", x), (x > 0).astype(x.dtype))
        for length in (1, columns):
            offset, scale = random.integers(-8, 9, (2, length)) / 4
            actual = run("Scaler", x, offset=offset.tolist(), scale=scale.tolist())
            assert_close(actual, (wide - offset) * scale, "float32")
        x = np.concatenate([np.abs(x), np.zeros_like(x[:1])])
        for norm, order in (("MAX", np.inf), ("L1", 1), ("L2", 2)):
            signed = x if norm == "MAX" else x * random.choice([-1, 1], x.shape).astype(x.dtype)
            length = np.linalg.norm(x.astype(np.float64), order, axis=1, keepdims=True)
            exact = signed / np.where(length == 0, 1, length)
            assert_close(run("Normalizer", signed, norm=norm), exact, "float32")
            assert_close(run("Normalizer", signed[0], norm=norm), exact[0], "float32")
    for random, type_name in trials(allowed_types("ArrayFeatureExtractor"), 3):
        x = random_values(random, random_shape(random, 1, 3, empty=False), type_name)
        indices = random.integers(0, x.shape[-1], random_shape(random, 1, 2, empty=False))
        assert_same(run("ArrayFeatureExtractor", x, indices), np.atleast_2d(x[..., indices.ravel()]))


BAD_ARGUMENTS = [
    *(("ReduceSum", [X, ints(*axes)], {}) for axes in ([2], [-3])),
    *((name, [X], {"axis": axis}) for name in ("ArgMax", "Softmax", "LogSoftmax") for axis in (2, -3)),
    ("ArgMin", [X[:0]], {}),
    *(("TopK", [X, k], {"outputs": 2}) for k in (ints(4), ints(-1), ints(1, 1), ints())),
    *(("CumSum", [X, axis], {}) for axis in (np.int64(2), ints(0, 1))),
    *((name, [X, X[0, :2]], {}) for name in ("LayerNormalization", "RMSNormalization", "PRelu")),
    ("LayerNormalization", [X, X[0], X[0, :2]], {}),
    ("LayerNormalization", [X, X[0]], {"axis": -3}),
    *(("MatMul", [X, b], {}) for b in (X, X[0, 0], X[0, :2], X.T.astype(np.float64))),
    ("MatMul", [X, X], {"constants": [1]}),
    ("MatMul", [np.stack([X] * 2), np.stack([X.T] * 3)], {}),
    *(("Gemm", inputs, {}) for inputs in ([X, X], [X, X.T, X], [X, X[0]])),
    *(("Sum", inputs, {}) for inputs in ([], [X, X, X.T], [X, X, X.astype(np.float64)])),
    ("Gelu", [X], {"approximate": "cubic"}),
    ("Cast", [X], {"to": 14}),
    ("Cast", [X], {}),
    ("Scaler", [X], {"offset": [1.0, 2.0], "scale": [1.0, 2.0]}),
    ("Normalizer", [X], {"norm": "L3"}),
    ("ArrayFeatureExtractor", [X, ints(3)], {}),
]


@pytest.mark.parametrize(("name", "inputs", "settings"), BAD_ARGUMENTS, ids=name_only)
def test_bad_arguments_are_an_error_that_names_the_node(name, inputs, settings):
    assert_refused(name, *inputs, **settings)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32, np.uint64])
@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 2], [0, 1, 2]])
def test_the_mean_of_integers_is_exact_however_large_their_sum(dtype, axes):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (300, 2, 270), dtype, endpoint=True)
    x[:, 0] |= limits.max - 1000
    totals = x.astype(object).sum(tuple(axes), keepdims=True)
    count = x.size // totals.size
    expected = np.where(totals < 0, -(-totals // count), totals // count).astype(dtype)
    np.testing.assert_array_equal(opweave.ops.ReduceMean(x, axes), expected, strict=True)


@pytest.mark.parametrize("type_name", ["float16", "float32", "int64"])
def test_cum_sum_and_top_k_take_few_lines_and_short_ones(type_name):
    random = np.random.default_rng(0)
    for width in range(2, 11):
        x = np.ascontiguousarray(small_values(random, (3, 101, width), type_name))
        sums = np.cumsum(x[:, ::-1], 1, x.dtype)[:, ::-1]
        np.testing.assert_array_equal(run("CumSum", x, np.int64(1)), np.cumsum(x, 1, x.dtype))
        np.testing.assert_array_equal(run("CumSum", x, np.int64(1), reverse=1, exclusive=1), sums - x)
        for axis, k in ((2, 1), (2, width), (1, 40)):
            for largest in (0, 1):
                order = np.argsort(-x if largest else x, axis, "stable").take(range(k), axis)
                assert_same(run_all("TopK", x, ints(k), axis=axis, largest=largest, outputs=2)[1], order)


@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_a_remainder_is_exact_beside_a_whole_quotient(type_name):
    random = np.random.default_rng(0)
    b = random.standard_normal(4096).astype(type_name)
    whole = np.round(2 ** np.sort(random.uniform(0, np.finfo(type_name).nmant + 2, 4096))).astype(type_name)
    for a in (np.nextafter(whole * b, -np.inf), whole * b, np.nextafter(-whole * b, np.inf)):
        assert_same(run("Mod", a, b, fmod=1), np.fmod(a, b))
        assert_same(run("Mod", a, b, fmod=0), np.remainder(a, b))
