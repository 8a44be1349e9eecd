"""Seeded comparisons of the shape and movement operators with NumPy, on every type and in older forms."""

import itertools

import numpy as np
import pytest
from onnx import helper, numpy_helper

from helpers import assert_same
from models import (
    FLOATS,
    INT64_MAX,
    INT64_MIN,
    INTEGERS,
    TYPES,
    allowed_types,
    assert_refused,
    code_of,
    dtype_of,
    ints,
    name_only,
    random_axes,
    random_axis,
    random_indices,
    random_shape,
    random_tensors,
    random_values,
    run,
    run_all,
    run_threaded,
    small_values,
    trials,
    zero_of,
)

X = np.arange(6, dtype=np.float32).reshape(2, 3)
REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def check(name, inputs, expected, old=None, **settings):
    """Also runs at the opset `old`, if the type was allowed then."""
    expected = np.asarray(expected, object if isinstance(expected, str) else None)
    assert_same(run(name, *inputs, **settings), expected)
    if old and inputs[0].dtype in map(dtype_of, allowed_types(name, old)):
        assert_same(run(name, *inputs, opset=old, **settings), expected)


def test_identity_shape_size_and_flatten_follow_the_shape():
    for random, x, _ in random_tensors():
        start, end = random.integers(-6, 7, 2).tolist()
        axis = int(random.integers(-x.ndim, x.ndim + 1))
        check("Identity", [x], x, old=7)
        check("Size", [x], np.int64(x.size), old=7)
        check("Shape", [x], ints(*x.shape), old=7)
        check("Shape", [x], ints(*x.shape[start:end]), start=start, end=end)
        rows, columns = (int(np.prod(part)) for part in (x.shape[:axis], x.shape[axis:]))
        check("Flatten", [x], x.reshape(rows, columns), old=11, axis=axis)


def test_dropout_keeps_everything_in_inference():
    for _, x, type_name in random_tensors(types=FLOATS, repeats=2):
        for inputs in ([], [np.float32(0.9)], [None, np.False_], [np.float32(0), np.True_]):
            y, mask = run_all("Dropout", x, *inputs, outputs=2)
            assert_same(y, x)
            assert_same(mask, np.ones(x.shape, bool))
        if type_name != "bfloat16":
            check("Dropout", [x], x, opset=7, ratio=0.9)


def test_constants_take_every_form():
    for _, x, type_name in random_tensors(repeats=2):
        check("Constant", [], x, value=numpy_helper.from_array(x))
        if x.size and type_name != "string":
            value = numpy_helper.from_array(x.ravel()[:1])
            for shape in ((), (0, 2), (3, 1, 11)):
                check("ConstantOfShape", [ints(*shape)], np.full(shape, x.flat[0]), value=value)
    check("ConstantOfShape", [ints(2)], np.zeros(2, np.float32), old=9)
    words = np.array(["é", ""], object)
    for kind, values in [("int", ints(-3, 4)), ("float", np.float32([0.1, 2])), ("string", words)]:
        check("Constant", [], values, **{f"value_{kind}s": values.tolist()})
        check("Constant", [], values[0], **{f"value_{kind}": values.tolist()[0]})
    sparse = helper.make_sparse_tensor(
        *map(numpy_helper.from_array, (np.float32([7, 8]), ints(1, 5))), [2, 3]
    )
    check("Constant", [], np.float32([[0, 7, 0], [0, 0, 8]]), sparse_value=sparse)


def test_reshape_infers_copies_and_allows_zero():
    for random, x, _ in random_tensors():
        shape = random.permutation(ints(*x.shape)).tolist()
        check("Reshape", [x, ints(*shape)], x.reshape(shape), allowzero=1)
        if x.size and x.ndim:
            check("Reshape", [x, ints(-1, *shape[1:])], x.reshape(shape), old=7)
            check("Reshape", [x, ints(0, -1, 1)], x.reshape(len(x), -1, 1), old=7, constants=[1])


def test_squeeze_and_unsqueeze_take_axes_as_an_input_or_an_attribute():
    for random, x, type_name in random_tensors():
        extra = int(random.integers(1, 4))
        axes = [
            int(axis - random.choice([0, x.ndim + extra]))
            for axis in random.permutation(x.ndim + extra)[:extra]
        ]
        expanded = np.expand_dims(x, axes)
        check("Unsqueeze", [x, ints(*axes)], expanded)
        check("Squeeze", [expanded, ints(*axes)], x)
        check("Squeeze", [expanded], x.squeeze(), old=7)
        if type_name != "bfloat16":
            check("Unsqueeze", [x], expanded, opset=11, axes=axes)
            check("Squeeze", [expanded], x, opset=12, axes=axes)


def test_expand_tile_and_transpose_match_numpy():
    for random, x, _ in random_tensors():
        shape = [random.choice([0, 1, 3, 9] if length == 1 else [1, length]) for length in (1, *x.shape)]
        shape = shape[random.integers(0, len(shape) + 1) :]
        check("Expand", [x, ints(*shape)], np.broadcast_to(x, np.broadcast_shapes(x.shape, shape)), old=8)
        repeats = random.choice([0, 1, 1, 1, 2, 2, 3], x.ndim)
        check("Tile", [x, repeats], np.tile(x, repeats), old=7)
        check("Transpose", [x], x.T, old=7)
        if x.ndim:
            order = random.permutation(x.ndim).tolist()
            check("Transpose", [x], x.transpose(order), old=7, perm=order)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
def test_a_batch_of_small_matrices_is_transposed(dtype):
    random = np.random.default_rng(0)
    for _ in range(40):
        x = random.integers(
            0, 256, (random.integers(2, 30), *random.integers(2, 70 // dtype().itemsize, 2))
        ).astype(dtype)
        check("Transpose", [x], x.swapaxes(1, 2), perm=[0, 2, 1])


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
def test_a_long_batch_of_tiny_matrices_is_transposed(dtype):
    for shape in itertools.product((23, 4099), (2, 3, 4, 7), (2, 3, 5)):
        x = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
        check("Transpose", [x], x.swapaxes(1, 2), perm=[0, 2, 1])


def test_split_cuts_where_concat_joins():
    for random, x, type_name in random_tensors(min_rank=1):
        axis = random_axis(random, x.ndim)
        parts = np.split(x, np.sort(random.integers(0, x.shape[axis] + 1, random.integers(0, 5))), axis)
        sizes = [part.shape[axis] for part in parts]
        check("Concat", parts, x, old=11, axis=axis)
        forms = [([x, ints(*sizes)], {}, parts)]
        if x.shape[axis] > 1:
            forms.append(([x], {"num_outputs": 2}, np.array_split(x, 2, axis)))
        if type_name != "bfloat16":
            forms.append(([x], {"opset": 11, "split": sizes}, parts))
            forms.append(([np.concatenate([x] * 3, axis)], {"opset": 11}, [x] * 3))
        for inputs, settings, expected in forms:
            results = run_all("Split", *inputs, axis=axis, outputs=len(expected), **settings)
            for actual, wanted in zip(results, expected, strict=True):
                assert_same(actual, wanted)


def onnx_slice(length, start, end, step):
    """As in Python, except that going backwards from before the first element starts at that element."""
    return slice(max(start, -length) if step < 0 else start, end, step)


def test_slice_clamps_any_bounds():
    for random, x, type_name in random_tensors(min_rank=1, repeats=20):
        axes = random_axes(random, x.ndim)
        index_type = random.choice(["int32", "int64"])
        low, high = np.iinfo(index_type).min, np.iinfo(index_type).max
        steps = random.choice([1, 1, 1, -1, -1, 2, -2, 3, low, high], len(axes))
        bounds = (
            random.choice([low, -20, -3, -2, 0, 0, 1], len(axes)),
            random.choice([high, 20, 4, 2, -1], len(axes)),
        )
        starts, ends = np.where((steps > 0) ^ (random.random(len(axes)) < 0.1), bounds, bounds[::-1])
        stepped, plain = [slice(None)] * x.ndim, [slice(None)] * x.ndim
        for axis, start, end, step in zip(axes, starts.tolist(), ends.tolist(), steps.tolist(), strict=True):
            stepped[axis], plain[axis] = onnx_slice(x.shape[axis], start, end, step), slice(start, end)
        arguments = [np.array(item, index_type) for item in (starts, ends, axes, steps)]
        check("Slice", [x, *arguments], x[tuple(stepped)], old=11)
        check("Slice", [x, *arguments[:2]], x[tuple(map(slice, starts, ends))], old=10)
        if type_name != "bfloat16":
            lists = {"starts": starts.tolist(), "ends": ends.tolist(), "axes": [a % x.ndim for a in axes]}
            check("Slice", [x], x[tuple(plain)], opset=9, **lists)
    check("Slice", [X, ints(INT64_MAX), ints(INT64_MIN), None, ints(-1)], X[::-1])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad_matches_numpy(mode):
    for random, x, type_name in random_tensors(min_rank=1, empty=mode == "constant", repeats=4):
        axes = random_axes(random, x.ndim)
        pads = np.zeros((2, x.ndim), np.int64)
        reach = np.minimum(x.shape, 6)[axes] if mode == "reflect" else 6
        pads[:, axes] = random.integers(0, reach, (2, len(axes)))
        value = random_values(random, (), type_name)

        def padded(fill, x=x, pads=pads):
            places = np.pad(np.arange(1, x.size + 1).reshape(x.shape), pads.T, mode)
            return np.append(fill, x)[places]

        check("Pad", [x, pads.ravel()], padded(zero_of(x)), old=None if mode == "wrap" else 11, mode=mode)
        check("Pad", [x, pads[:, axes].ravel(), value, ints(*axes)], padded(value), mode=mode)
        if type_name in allowed_types("Pad", 7) and mode != "wrap":
            expected = padded(np.array(1.5, x.dtype))
            check("Pad", [x], expected, opset=7, mode=mode, pads=pads.ravel().tolist(), value=1.5)


def test_negative_pads_crop():
    check("Pad", [X, ints(-1, 1, 0, -2)], np.float32([[0, 3]]))
    check("Pad", [X, ints(0, -1, 0, 2)], np.float32([[1, 2, 2, 2], [4, 5, 5, 5]]), mode="edge")
    check("Pad", [X, ints(-2, 0, 0, 0)], X[:0])


def test_the_gathers_match_numpy_indexing():
    for random, x, _ in random_tensors(min_rank=1, empty=False):
        axis = random_axis(random, x.ndim)
        indices = random_indices(random, x.shape[axis], random_shape(random, max_rank=2))
        check("Gather", [x, indices], np.take(x, indices, axis), old=11, axis=axis)

        places, indices = element_places(random, x, axis)
        for form in (indices, indices % x.shape[axis]):
            check("GatherElements", [x, form], x[places], old=11, axis=axis)

        batch = int(random.integers(0, x.ndim))
        depth = random.integers(1, x.ndim - batch + 1)
        shape = x.shape[:batch] + random_shape(random, max_rank=2)
        columns = [random_indices(random, length, shape) for length in x.shape[batch : batch + depth]]
        expected = x[(*np.indices(shape)[:batch], *columns)]
        check("GatherND", [x, np.stack(columns, -1).astype(np.int64)], expected, old=12, batch_dims=batch)


def element_places(random, x, axis):
    """Indices along one axis, in a shape that may be smaller than x, and the elements that they address."""
    shape = [random.integers(1, length + 1) for length in x.shape]
    shape[axis] = random.integers(0, 7)
    places = list(np.indices(shape))
    places[axis] = random_indices(random, x.shape[axis], shape)
    return tuple(places), places[axis]


def scattered(x, places, updates, reduction):
    """Updates apply in index order, and 16-bit floats round once."""
    is_half = x.dtype.name in ("float16", "bfloat16")
    result = x.astype(np.float32) if is_half else x.copy()
    updates = updates.astype(result.dtype)
    if reduction == "none":
        for index in np.ndindex(places[0].shape):
            result[tuple(part[index] for part in places)] = updates[index]
    elif reduction == "mean":
        result, counts = result.astype(np.float64), np.ones(x.shape)
        np.add.at(result, places, updates)
        np.add.at(counts, places, 1)
        result = result // counts if x.dtype.name in INTEGERS else result / counts
    else:
        REDUCTIONS[reduction].at(result, places, updates)
    return result.astype(x.dtype)


@pytest.mark.parametrize("reduction", ["none", *REDUCTIONS, "mean"])
def test_the_scatters_apply_duplicates_in_order(reduction):
    make = small_values if reduction == "mean" else random_values
    settings = {"old": 11} if reduction == "none" else {"reduction": reduction}
    for random, type_name in trials(TYPES if reduction == "none" else INTEGERS + FLOATS, 4):
        x = make(random, random_shape(random, 1, 3, empty=False), type_name)
        axis = random_axis(random, x.ndim)
        places, indices = element_places(random, x, axis)
        updates = make(random, indices.shape, type_name)
        expected = scattered(x, places, updates, reduction)
        check("ScatterElements", [x, indices, updates], expected, axis=axis, **settings)

        depth, shape = random.integers(1, x.ndim + 1), (random.integers(0, 4), 2)
        places = tuple(random_indices(random, length, shape) for length in x.shape[:depth])
        updates = make(random, shape + x.shape[depth:], type_name)
        indices = np.stack(places, -1).astype(np.int64)
        check("ScatterND", [x, indices, updates], scattered(x, places, updates, reduction), **settings)


def test_range_counts_up_down_and_not_at_all():
    for type_name in allowed_types("Range"):
        for bounds in [(0, 10, 3), (10, -7, -4), (5, 5, 1), (5, 0, 1), (0, 1, 100), (-100, 100, 1)]:
            inputs = [np.array(value, dtype_of(type_name)) for value in bounds]
            check("Range", inputs, np.arange(*bounds).astype(inputs[0].dtype), old=11)
    check("Range", np.float32([1, 2, 0.25]), np.float32([1, 1.25, 1.5, 1.75]))
    low, high = INT64_MIN, INT64_MAX
    for bounds in [(2**62 + 1, 2**62 + 6, 2), (low, high, 2**62), (high, low, low)]:
        check("Range", ints(*bounds), ints(*range(*bounds)))


def test_trilu_and_eye_like_take_any_diagonal():
    for random, x, type_name in random_tensors(min_rank=2):
        k = int(random.choice([0, 1, -1, 2, -3, 40, INT64_MAX, INT64_MIN]))
        diagonal = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
        check("Trilu", [x], np.where(diagonal >= 0, x, zero_of(x)))
        for upper, keep in enumerate([diagonal <= k, diagonal >= k]):
            check("Trilu", [x, np.int64(k)], np.where(keep, x, zero_of(x)), upper=upper)
        if type_name != "string":
            check("EyeLike", [np.zeros(diagonal.shape, x.dtype)], (diagonal == k).astype(x.dtype), old=9, k=k)
            check("EyeLike", [diagonal], (diagonal == 0).astype(x.dtype), dtype=code_of(type_name))


def test_one_hot_leaves_an_index_out_of_range_cold():
    for random, type_name in trials():
        depth, shape = int(random.integers(1, 6)), random_shape(random, max_rank=3)
        indices = np.asarray(random.integers(-7, 8, shape))
        values, axis = random_values(random, (2,), type_name), random_axis(random, len(shape) + 1)
        hot = np.where(indices < 0, indices + depth, indices)[..., None] == np.arange(depth)
        index_type, depth_type = random.choice(["int8", "int32", "int64", "float16", "float32", "float64"], 2)
        inputs = [indices.astype(index_type), np.array(depth, depth_type), values]
        check("OneHot", inputs, np.moveaxis(values[hot.astype(int)], -1, axis), axis=axis)


def test_non_zero_lists_coordinates_in_row_major_order():
    for random, x, _ in random_tensors(min_rank=1):
        x = np.where(random.random(x.shape) < 0.5, x, zero_of(x))
        check("NonZero", [x], np.array(np.nonzero(x != zero_of(x)), np.int64), old=9)
    check("NonZero", [np.float32([0, -0.0, np.nan, 1e-45])], ints([2, 3]))


@pytest.mark.parametrize("type_name", ["uint8", "float16", "float32", "int64"])
def test_large_tensors_move_alike_on_any_number_of_threads(type_name):
    random = np.random.default_rng(0)
    x = random_values(random, (7, 259, 1031 if type_name == "uint8" else 301), type_name)
    rows, columns = random.integers(-259, 259, 400), random.integers(0, 301, x.shape)
    cases = [
        *(
            ("Transpose", [x], {"perm": order}, x.transpose(order))
            for order in ([0, 2, 1], [1, 0, 2], [2, 1, 0])
        ),
        *(("Concat", [x, x[::-1]], {"axis": axis}, np.concatenate([x, x[::-1]], axis)) for axis in (0, 2)),
        ("Expand", [x[:, :1], ints(*x.shape)], {}, np.broadcast_to(x[:, :1], x.shape)),
        ("Tile", [x[..., :3], ints(1, 2, 50)], {}, np.tile(x[..., :3], (1, 2, 50))),
        ("Slice", [x, ints(1, -2), ints(250, 0), ints(1, 2), ints(1, -1)], {}, x[:, 1:250, -2:0:-1]),
        (
            "Pad",
            [x, ints(1, 2, 3, 0, 5, 9)],
            {"mode": "reflect"},
            np.pad(x, [(1, 0), (2, 5), (3, 9)], "reflect"),
        ),
        *(("Gather", [x, rows], {"axis": axis}, np.take(x, rows, axis)) for axis in (1, 2)),
        ("GatherElements", [x, columns], {"axis": 2}, np.take_along_axis(x, columns, 2)),
        (
            "ScatterND",
            [x, rows[:7, None] % 3, x],
            {"reduction": "add"},
            scattered(x, (rows[:7] % 3,), x, "add"),
        ),
        ("Trilu", [x], {}, np.triu(x)),
        ("NonZero", [x > 100], {}, np.array(np.nonzero(x > 100))),
    ]
    for name, inputs, attributes, expected in cases:
        assert_same(run_threaded(name, *inputs, **attributes), expected)


BAD_ARGUMENTS = [
    *(
        ("Reshape", [X, ints(*shape)], {})
        for shape in ([4], [-1, 4], [-1, -1], [-2, -3], [0, 0, 0], [2**62, 4, -1])
    ),
    ("Reshape", [X[:0], ints(0, -1)], {"allowzero": 1}),
    *(("Squeeze", [X[None], ints(*axes)], {}) for axes in ([1], [3], [-4])),
    *(("Unsqueeze", [X, ints(*axes)], {}) for axes in ([3], [-4], [0, 0], [0, -4])),
    *(("Expand", [X, ints(*shape)], {}) for shape in ([2], [-1, 3], [2**62, 2, 3])),
    *(("Tile", [X, ints(*repeats)], {}) for repeats in ([2], [1, -1], [2**62, 1], [2**32, 2**32])),
    *(("Transpose", [X], {"perm": order}) for order in ([0, 0], [0, 2], [0], [0, 1, 2])),
    *(("Concat", [X, other], {"axis": 0}) for other in (X.T, X[0], X.astype(np.int32))),
    *(
        ("Split", [X, ints(*sizes)], {"outputs": 2})
        for sizes in ([1, 2], [3, -1], [2], [INT64_MIN, INT64_MIN + 2])
    ),
    ("Split", [X], {"opset": 13, "axis": 1, "outputs": 2}),
    ("Slice", [X, ints(0), ints(1), ints(0), ints(0)], {}),
    ("Slice", [X, ints(0), ints(1), ints(2)], {}),
    ("Slice", [X, ints(0, 0), ints(1, 1), ints(1, -1)], {}),
    ("Slice", [X, ints(0, 0), ints(1)], {}),
    *(("Pad", [X, ints(*pads)], {}) for pads in ([1, 1], [-2, 0, -1, 0], [2**62, 0, 0, 0], [INT64_MAX] * 4)),
    ("Pad", [X[:0], ints(0, -(2**52 + 1), 0, 2**52 + 1)], {}),
    ("Pad", [X, ints(0, 0, 0, 0)], {"mode": "mirror"}),
    ("Pad", [X[:0], ints(1, 0, 0, 0)], {"mode": "edge"}),
    *(
        (name, [X, ints([index])], {})
        for name in ("Gather", "GatherElements", "GatherND")
        for index in (2, -3, INT64_MIN)
    ),
    ("Gather", [X[:0], ints(0)], {}),
    ("GatherElements", [X, ints([0, 0, 0, 0])], {}),
    ("GatherND", [X, ints(0, 0, 0)], {}),
    *(
        (name, [X, ints([index]), updates], {})
        for name, updates in [("ScatterND", X[:1]), ("ScatterElements", X[:1, :1])]
        for index in (2, -3)
    ),
    *((name, [X, ints([0]), X], {}) for name in ("ScatterND", "ScatterElements")),
    ("ScatterND", [X, ints([0]), X[:1]], {"reduction": "median"}),
    *(
        (name, inputs, {"axis": axis})
        for name, inputs in [("Flatten", [X]), ("Concat", [X]), ("Gather", [X, ints(0)])]
        for axis in (3, -3)
    ),
    *(("Range", bounds, {}) for bounds in (ints(0, 5, 0), ints(0, INT64_MAX, 1), np.float32([0, np.inf, 1]))),
    *(("ConstantOfShape", [ints(*shape)], {}) for shape in ([-1], [2**62, 8])),
    ("OneHot", [ints(0), np.int64(-1), X[0, :2]], {}),
    ("OneHot", [ints(0), np.int64(2), X[0]], {}),
    *((name, [X[0]], {}) for name in ("Trilu", "EyeLike")),
    ("Constant", [], {}),
]


@pytest.mark.parametrize(("name", "inputs", "settings"), BAD_ARGUMENTS, ids=name_only)
def test_bad_arguments_are_an_error_that_names_the_node(name, inputs, settings):
    assert_refused(name, *inputs, **settings)


def test_a_scatter_joins_strings_in_the_order_of_its_updates():
    data, updates = np.array(["a", "b"], object), np.array(["c", "d"], object)
    expected = np.array(["a", "bcd"], object)
    assert_same(run("ScatterND", data, ints([1], [1]), updates, reduction="add"), expected)
    assert_same(run("ScatterElements", data, ints(1, 1), updates, reduction="add"), expected)
    assert_refused("ScatterElements", data, ints(1, 1), updates, reduction="mul")


def test_a_scatter_orders_strings_by_code_point():
    data, updates = np.array(["b", "z"], object), np.array(["a", "é"], object)
    for reduction, expected in (("max", ["b", "é"]), ("min", ["a", "z"])):
        assert run("ScatterElements", data, ints(0, 1), updates, reduction=reduction).tolist() == expected


@pytest.mark.parametrize("type_name", ["uint8", "float32"])
@pytest.mark.parametrize("length", [65, 601, 4100])
def test_long_runs_move_in_small_groups(type_name, length):
    x = np.ascontiguousarray(random_values(np.random.default_rng(0), (37, 3, length), type_name))
    assert_same(run_threaded("Transpose", x, perm=[1, 0, 2]), x.transpose(1, 0, 2))
    assert_same(run_threaded("Tile", x[:, 0], ints(1, 3)), np.tile(x[:, 0], (1, 3)))
    assert_same(run_threaded("Slice", x, ints(1), ints(length), ints(2)), x[..., 1:])


@pytest.mark.parametrize("type_name", ["uint8", "float16", "float32", "int64"])
def test_many_short_runs_move_as_few_long_ones_do(type_name):
    random = np.random.default_rng(0)
    for length in (1, 2, 3, 4, 8, 9):
        x = np.ascontiguousarray(random_values(random, (701, 3, length), type_name))
        assert_same(run_threaded("Transpose", x, perm=[1, 0, 2]), x.transpose(1, 0, 2))
        assert_same(run_threaded("Tile", x, ints(1, 2, 3)), np.tile(x, (1, 2, 3)))
        assert_same(run_threaded("Tile", x[:, 0], ints(1, 2)), np.tile(x[:, 0], (1, 2)))
        assert_same(run_threaded("Expand", x[0, :1], ints(9001, length)), np.tile(x[0, :1], (9001, 1)))
        many = np.tile(x, (5, 1, 1))
        for k in (-3, -1, 0, 2):
            assert_same(run_threaded("Trilu", many, np.int64(k)), np.triu(many, k))
            assert_same(run_threaded("Trilu", many, np.int64(k), upper=0), np.tril(many, k))
