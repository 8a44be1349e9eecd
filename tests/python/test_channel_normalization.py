"""Batch, instance, group, Lp, mean-variance and local response normalisation."""

import numpy as np
import pytest

from channel_helpers import assert_tests_pass_on, run_in_both_layouts, run_in_onnxruntime
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from models import FLOATS, assert_close, random_values, run, run_all

EPSILON = float(np.float32(1e-5))
SHAPES = [
    (5, 6),
    (2, 6, 1, 1),
    (2, 4, 5),
    (1, 150, 7, 7),
    (3, 22, 14, 15),
    (1, 2, 70_001),
    (1, 64, 1500),
    (2, 2, 3, 2, 5),
]


def standardised(x, axes, epsilon=EPSILON):
    exact = x.astype(np.longdouble)
    return (
        (exact - exact.mean(axes, keepdims=True)) / np.sqrt(exact.var(axes, keepdims=True) + epsilon)
    ).astype(np.float64)


def per_channel(values, x):
    return values.astype(np.float64).reshape(-1, *[1] * (x.ndim - 2))


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_normalisations_follow_their_definition(shape, type_name):
    random = np.random.default_rng(0)
    x = random_values(random, shape, type_name)
    scale, bias, mean, root = (random_values(random, shape[1], type_name) for _ in range(4))
    variance = (root.astype(np.float64) ** 2 + 0.5).astype(x.dtype)

    def check(found, normalised):
        assert_close(found, normalised * per_channel(scale, x) + per_channel(bias, x), type_name, scale=2)

    spatial = tuple(range(2, x.ndim))
    check(run_in_both_layouts("InstanceNormalization", x, scale, bias), standardised(x, spatial))
    for groups in (1, 2):
        expected = standardised(x.reshape(shape[0], groups, -1), -1).reshape(shape)
        check(run_in_both_layouts("GroupNormalization", x, scale, bias, num_groups=groups), expected)
    given = ("BatchNormalization", x, scale, bias, mean, variance)
    check(
        run_in_both_layouts(*given), (x - per_channel(mean, x)) / np.sqrt(per_channel(variance, x) + EPSILON)
    )
    check(run_in_both_layouts(*given, training_mode=1), standardised(x, (0, *spatial)))


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("size", "beta"), [(1, 0.5), (4, 0.75), (5, 0.625), (2**40, 1.0)])
def test_local_response_follows_its_definition(size, beta, type_name):
    for shape in [(3, 2), (2, 7, 5, 3), (1, 40, 27, 27)]:
        x = random_values(np.random.default_rng(0), shape, type_name)
        squares = x.astype(np.float64) ** 2
        sums = [
            squares[:, max(at - (size - 1) // 2, 0) : at + size // 2 + 1].sum(1) for at in range(shape[1])
        ]
        found = run_in_both_layouts("LRN", x, size=size, alpha=size / 4, beta=beta, bias=2.0)
        assert_close(found, x.astype(np.float64) / (2 + np.stack(sums, 1) / 4) ** beta, type_name)


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "definition and (float32 or float64)")


@pytest.mark.parametrize(("offset", "first"), [(1e6, 0), (0, 1e4), (1e6, -1e6)])
def test_a_large_mean_or_an_outlier_costs_no_accuracy_on_long_rows(offset, first):
    x = (np.random.default_rng(0).standard_normal((1, 4, 100_000)) + offset).astype(np.float32)
    x[..., 0] += first
    ones, zeros = np.ones(4, np.float32), np.zeros(4, np.float32)
    found = run_in_both_layouts("InstanceNormalization", x, ones, zeros)
    assert_close(found, standardised(x, -1), "float32", scale=0.01)
    found = run_in_both_layouts("GroupNormalization", x, ones, zeros, num_groups=1)
    assert_close(found, standardised(x, (1, 2)), "float32", scale=0.01)
    wide = (item.astype(np.float64) for item in (x, ones, zeros))
    assert_close(
        run("InstanceNormalization", *wide), standardised(x, -1), "float64", scale=max(offset / 8, 1)
    )
    if first == 0:
        assert_close(
            run("MeanVarianceNormalization", x, axes=[-1]), standardised(x, -1, 0), "float32", scale=1
        )


def test_a_constant_channel_gives_its_bias_and_nan_stays_in_its_channel():
    x = np.float32([[[1e30] * 9, [1] * 8 + [np.nan], [0.1] * 9]])
    y = run_in_both_layouts("InstanceNormalization", x, np.float32([2, 2, 2]), np.float32([3, 4, 5]))
    assert_same(y, np.float32([[[3] * 9, [np.nan] * 9, [5] * 9]]))


def test_running_statistics_are_onnx_runtimes_and_keep_their_own_type():
    random = np.random.default_rng(0)
    x, lists = random.random((4, 3, 5, 2), np.float32), random.random((4, 3), np.float32)
    settings = {"outputs": 3, "training_mode": 1, "momentum": 0.6}
    theirs = run_in_onnxruntime("BatchNormalization", x, *lists, **settings)
    ours = run_all("BatchNormalization", x, *lists[:2], *lists[2:].astype(np.float64), **settings)
    assert [item.dtype.name for item in ours] == ["float32", "float64", "float64"]
    for pair in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(*pair, atol=1e-5)


def test_before_opset_9_each_place_may_have_its_own_parameters():
    random = np.random.default_rng(0)
    x, lists = random.random((4, 3, 5, 2), np.float32), random.random((4, 3, 5, 2), np.float32) + 1
    settings = {"opset": 7, "spatial": 0}
    (theirs,) = run_in_onnxruntime("BatchNormalization", x, *lists, **settings)
    np.testing.assert_allclose(
        run_in_both_layouts("BatchNormalization", x, *lists, **settings), theirs, atol=1e-6
    )
    for channels_last, image in enumerate([x, np.moveaxis(x, 1, -1)]):
        outputs = run_all(
            "BatchNormalization", image, *lists, outputs=5, channels_last=channels_last, **settings
        )
        np.testing.assert_allclose(outputs[3:], [x.mean(0), x.var(0)], atol=1e-6)


def test_a_list_is_a_batch_of_one_channel():
    lists = np.float32([[2], [1], [3], [4]])
    assert run("BatchNormalization", np.float32([3, 7]), *lists, epsilon=0.0).tolist() == [1, 5]


def test_opset_18_scales_each_group():
    x = np.float32([[[1], [5], [8], [0]]])
    y = run(
        "GroupNormalization", x, np.float32([1, 2]), np.float32([10, 20]), opset=18, num_groups=2, epsilon=0.0
    )
    assert y.ravel().tolist() == [9, 11, 22, 18]


def test_a_norm_neither_overflows_nor_underflows():
    x = np.float32([[3, -4]]) * np.float32([[2.0**120], [2.0**-140], [0]])
    assert_close(run("LpNormalization", x), [[0.6, -0.8], [0.6, -0.8], [0, 0]], "float32")


@pytest.mark.parametrize(
    ("name", "lengths", "attributes", "message"),
    [
        (
            "InstanceNormalization",
            [4, 3],
            {},
            "bias must have shape [4], a value for each channel, but has [3]",
        ),
        ("BatchNormalization", [4, 4, 4, 1], {}, "input_var must have shape [4]"),
        ("BatchNormalization", [4] * 4, {"outputs": 3}, "outputs only in training_mode"),
        ("GroupNormalization", [4, 4], {"num_groups": 3}, "num_groups 3 does not divide the 4 channels"),
        ("GroupNormalization", [4, 4], {"num_groups": 0}, "num_groups must be at least 1, not 0"),
        ("LRN", [], {"size": 0}, "size must be at least 1, not 0"),
        ("LpNormalization", [], {"p": 3}, "'p'"),
    ],
)
def test_bad_input_is_named(name, lengths, attributes, message):
    with raises(message):
        run_all(
            name,
            np.ones((1, 4, 2), np.float32),
            *(np.ones(length, np.float32) for length in lengths),
            **attributes,
        )
