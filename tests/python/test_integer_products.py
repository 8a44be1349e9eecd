"""Products and convolutions of bytes against 64-bit arithmetic, at the extremes too."""

import itertools

import numpy as np
import pytest

from channel_helpers import assert_tests_pass_on, run_in_both_layouts
from convolutions import convolved, random_call
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from models import run, run_threaded

BYTES = list(itertools.product([np.uint8, np.int8], repeat=2))


def codes(random, dtype, *shape):
    """Often only the two ends of the range, at which narrow sums would saturate."""
    limits = np.iinfo(dtype)
    ends = random.choice([limits.min, limits.max], shape)
    return (ends if random.random() < 0.4 else random.integers(limits.min, limits.max + 1, shape)).astype(
        dtype
    )


def requantized(totals, scale, zero):
    limits = np.iinfo(zero.dtype)
    return np.clip(np.rint(totals.astype(np.float32) * scale) + zero, limits.min, limits.max).astype(
        zero.dtype
    )


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_products_are_exact(left, right):
    random = np.random.default_rng(0)
    for _ in range(60):
        rows, depth, columns = (
            random.choice([0, 1, 2, 7, 16, 33, 100, 257, 700], p=[0.04] + [0.12] * 8) for _ in range(3)
        )
        batches = [((), ()), ((2,), ()), ((2, 1), (3,))][random.integers(3)]
        a, b = (
            codes(random, left, *batches[0], rows, depth),
            codes(random, right, *batches[1], depth, columns),
        )
        by_row = random.random() < 0.3
        a_zero = codes(random, left, *((*a.shape[:-1], 1) if by_row else ()))
        b_zero = codes(
            random, right, *[(), (columns,), (*batches[1], 1, columns)][random.integers(2 + by_row)]
        )
        b_zero = b_zero if random.random() < 0.6 else np.array(128 * (right == np.uint8), right)
        expected = ((a.astype(float) - a_zero) @ (b.astype(float) - b_zero)).astype(np.int32)
        assert_same(run_threaded("MatMulInteger", a, b, a_zero, b_zero, constants=[1, 3]), expected)
        if not by_row:
            scales, zero = random.uniform(1, 2, b_zero.shape).astype(np.float32), codes(random, left)
            inputs = a, np.float32(0.25), a_zero, b, scales, b_zero, np.float32(512), zero
            assert_same(run("QLinearMatMul", *inputs), requantized(expected, scales / 2048, zero))


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_convolutions_are_exact(left, right):
    random = np.random.default_rng(1)
    for _ in range(70):
        (x, w, _), window = random_call(random, "float32")
        x, w, x_zero = codes(random, left, *x.shape), codes(random, right, *w.shape), codes(random, left)
        w_zero = codes(random, right, len(w)) if random.random() < 0.5 else np.zeros(len(w), right)
        by_output, by_channel = (-1, *[1] * (w.ndim - 1)), (-1, *[1] * (w.ndim - 2))
        expected = convolved(x.astype(float) - x_zero, w.astype(float) - w_zero.reshape(by_output), **window)
        assert_same(
            run_in_both_layouts("ConvInteger", x, w, x_zero, w_zero, **window), expected.astype(np.int32)
        )
        scales, zero = random.uniform(1, 2, len(w)).astype(np.float32), codes(random, left)
        bias = random.integers(-(2**15), 2**15, len(w), np.int32)
        inputs = x, np.float32(0.25), x_zero, w, scales, w_zero, np.float32(512), zero, bias
        wanted = requantized(expected + bias.reshape(by_channel), scales.reshape(by_channel) / 2048, zero)
        assert_same(run_threaded("QLinearConv", *inputs, constants=range(1, 9), **window), wanted)


def assert_products_are_exact(random, a, b, constants=()):
    a_zero, b_zero, zero = codes(random, a.dtype), codes(random, b.dtype), codes(random, a.dtype)
    expected = ((a.astype(float) - a_zero) @ (b.astype(float) - b_zero)).astype(np.int32)
    assert_same(run_threaded("MatMulInteger", a, b, a_zero, b_zero, constants=constants), expected)
    scales = random.uniform(1, 2, b.shape[-1]).astype(np.float32)
    inputs = a, np.float32(0.25), a_zero, b, scales, b_zero, np.float32(512), zero
    assert_same(run("QLinearMatMul", *inputs), requantized(expected, scales / 2048, zero))


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_batches_of_small_products_are_exact(left, right):
    random = np.random.default_rng(3)
    for rows, depth, columns in itertools.product([1, 7, 32, 100], [1, 6, 64, 301], [1, 3, 17, 130, 1100]):
        a, b = codes(random, left, 9, rows, depth), codes(random, right, 9, depth, columns)
        assert_products_are_exact(random, a, b)


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_products_of_few_rows_or_little_depth_are_exact(left, right):
    random = np.random.default_rng(4)
    few_rows = itertools.product(range(1, 8), [31, 65, 1001], [16, 31, 33, 2111])
    for rows, depth, columns in [*few_rows, *itertools.product([50, 999], [1, 2, 7], [17, 2111])]:
        a, b = codes(random, left, rows, depth), codes(random, right, depth, columns)
        assert_products_are_exact(random, a, b, constants=[1, 3] if rows > 7 else [])


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_products_that_threads_split_by_rows_or_that_miss_the_cache_are_exact(left, right):
    random = np.random.default_rng(6)
    for rows, depth, columns in [(13, 1001, 531), (32, 700, 2111), (31, 3001, 64), (2, 9001, 100)]:
        assert_products_are_exact(
            random, codes(random, left, rows, depth), codes(random, right, depth, columns)
        )


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_one_row_by_constant_weights_is_exact(left, right):
    random = np.random.default_rng(7)
    for depth, columns in itertools.product([9, 31, 130, 1001], [1, 3, 16, 65, 2111]):
        a, b = codes(random, left, 1, depth), codes(random, right, depth, columns)
        assert_products_are_exact(random, a, b, constants=[1, 3])


@pytest.mark.parametrize(("left", "right"), BYTES)
def test_pointwise_convolutions_with_the_channels_first_are_exact(left, right):
    random = np.random.default_rng(5)
    for group, inputs, outputs in itertools.product([1, 3], [1, 4, 7, 100], [1, 5, 40]):
        x, w = (
            codes(random, left, 2, group * inputs, 9, 37),
            codes(random, right, group * outputs, inputs, 1, 1),
        )
        x_zero, w_zero = codes(random, left), codes(random, right)
        expected = convolved(x.astype(float) - x_zero, w.astype(float) - w_zero, group=group).astype(np.int32)
        for constants in ([], [1, 2, 3]):
            assert_same(
                run_threaded("ConvInteger", x, w, x_zero, w_zero, group=group, constants=constants), expected
            )


@pytest.mark.parametrize("farthest", [-128, -129, 127, 128])
def test_weights_near_their_zero_point_are_exact(farthest):
    """Packing takes the zero point off if int8 holds every difference."""
    random = np.random.default_rng(6)
    a, zero = codes(random, np.uint8, 40, 50), 130 if farthest < 0 else 64
    b = (zero + random.integers(-60, 60, (50, 70))).astype(np.uint8)
    b[-1, -1] = zero + farthest
    expected = ((a.astype(float) - 9) @ (b.astype(float) - zero)).astype(np.int32)
    assert_same(run("MatMulInteger", a, b, np.uint8(9), np.uint8(zero), constants=[1, 3]), expected)


@pytest.mark.parametrize(
    ("shape", "outputs", "group", "kernel"),
    [
        ((2, 1, 40, 53), 2, 1, (16, 16)),
        ((23, 5, 61, 70), 10, 5, (3, 3)),
        ((2, 20, 6, 9, 11), 20, 20, (3, 3, 3)),
        ((2, 70, 3001), 70, 70, (5,)),
        ((1, 70, 5, 900), 70, 70, (2, 5)),
        ((1, 24, 1000, 1), 24, 24, (3, 1)),
        ((2, 3, 30, 41), 70, 1, (2, 2)),
        ((1, 300, 700), 3, 1, (3,)),
        ((1, 128, 13, 30), 128, 128, (3, 11)),
        ((2, 17, 8, 9, 20), 17, 17, (7, 7, 7)),
        ((1, 2, 900), 2, 2, (301,)),
        ((2, 70, 20, 47), 70, 70, (2, 2)),
    ],
)
def test_thin_groups_and_long_rows_are_exact(shape, outputs, group, kernel):
    random = np.random.default_rng(outputs)
    for stride, is_extreme in [(1, True), (1, False), (3, False)]:
        x, w = codes(random, np.uint8, *shape), codes(random, np.int8, outputs, shape[1] // group, *kernel)
        x_zero, w_zero = np.uint8(7), np.int8(-2)
        if is_extreme:
            x[:], w[:], x_zero, w_zero = 255, 127, np.uint8(0), np.int8(-128)
        window = {
            "group": group,
            "strides": [stride] * len(kernel),
            "pads": [taps // 2 for taps in kernel] * 2,
        }
        expected = convolved(x.astype(float) - x_zero, w.astype(float) - w_zero, **window)
        assert_same(
            run_in_both_layouts("ConvInteger", x, w, x_zero, w_zero, **window), expected.astype(np.int32)
        )
        scales, zero = random.uniform(1, 2, outputs).astype(np.float32), np.uint8(100)
        inputs = x, np.float32(1), x_zero, w, scales, w_zero, np.float32(2048), zero
        wanted = requantized(expected, scales.reshape(-1, *[1] * len(kernel)) / 2048, zero)
        assert_same(run_threaded("QLinearConv", *inputs, **window), wanted)


@pytest.mark.parametrize(("inputs", "outputs", "group"), [(3, 2, 1), (8, 24, 1), (6, 70, 2), (300, 400, 1)])
def test_blocks_of_pixels_that_span_two_images_land_in_the_right_planes(inputs, outputs, group):
    random = np.random.default_rng(outputs)
    x = codes(random, np.uint8, 3, inputs, 11, 13)
    w = codes(random, np.int8, outputs, inputs // group, 1, 3)
    expected = convolved(x.astype(float) - 7, w.astype(float), group=group)
    assert_same(run_threaded("ConvInteger", x, w, np.uint8(7), group=group), expected.astype(np.int32))
    one, scale, zero = np.float32(1), np.float32(4096), np.uint8(100)
    quantized = run_threaded("QLinearConv", x, one, np.uint8(7), w, one, np.int8(0), scale, zero, group=group)
    assert_same(quantized, requantized(expected, one / scale, zero))


@pytest.mark.parametrize(("left", "result"), BYTES)
def test_depthwise_3x3_convolutions_are_exact(left, result):
    random = np.random.default_rng(2)
    for channels, stride, _ in itertools.product([2, 17, 32, 64, 70, 144], [1, 2, 3], range(3)):
        x = codes(random, left, 2, channels, *random.integers(3, 12, 2))
        w, x_zero, zero = (
            codes(random, np.int8, channels, 1, 3, 3),
            codes(random, left),
            codes(random, result),
        )
        window = {"group": channels, "strides": [stride] * 2, "pads": random.integers(0, 4, 4).tolist()}
        scales, bias = (
            random.uniform(1, 2, channels).astype(np.float32),
            codes(random, np.int16, channels).astype(np.int32),
        )
        totals = convolved(x.astype(float) - x_zero, w.astype(float), **window) + bias[:, None, None]
        inputs = x, np.float32(1), x_zero, w, scales, np.int8(0), np.float32(512), zero, bias
        wanted = requantized(totals, scales[:, None, None] / 512, zero)
        assert_same(run_threaded("QLinearConv", *inputs, **window), wanted)


@pytest.mark.parametrize("spread", [2, 10, 30, 60])
def test_weights_that_add_up_in_16_bits_are_exact_beside_outliers(spread):
    """The inputs are the worst for each column: 255 where its weights have one sign, and 0 elsewhere."""
    random = np.random.default_rng(spread)
    for depth, columns, zero in [(3, 5, 0), (64, 16, 0), (333, 70, 0), (1000, 33, 3)]:
        b = np.clip(np.rint(random.normal(0, spread, (depth, columns))), -128, 127).astype(np.int8)
        b[:, 0], b[:, 1] = spread, -spread
        for row in random.integers(depth, size=3):
            b[row : row + 4, random.integers(columns)] = random.choice([-128, -65, 64, 65, 127])
        a = np.concatenate([b.T > 0, b.T < 0]).astype(np.uint8) * 255
        expected = (a.astype(float) @ (b.astype(float) - zero)).astype(np.int32)
        assert_same(run("MatMulInteger", a, b, np.uint8(0), np.int8(zero), constants=[1, 3]), expected)
    x = codes(random, np.uint8, 2, 24, 9, 7)
    w = np.clip(np.rint(random.normal(0, spread, (38, 12, 3, 2))), -128, 127).astype(np.int8)
    window = {"group": 2, "pads": [1, 1, 0, 1]}
    expected = convolved(x.astype(float) - 7, w.astype(float), **window).astype(np.int32)
    assert_same(run("ConvInteger", x, w, np.uint8(7), constants=[1, 2], **window), expected)


def test_a_long_sum_of_the_largest_products_is_exact():
    a, b = np.full((7, 60_000), 255, np.uint8), np.tile(np.int8([127, -128]), (60_000, 9))
    assert_same(run("MatMulInteger", a, b), (a.astype(float) @ b).astype(np.int32))


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "exact")


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        (
            "MatMulInteger",
            ["u1 2 3", "i1 3 4", None, "i1 3"],
            {},
            "b_zero_point must have one value or a list of 4",
        ),
        (
            "MatMulInteger",
            ["u1 2 3", "i1 3 4", "u1 3"],
            {},
            "a_zero_point must have one value, or one for each row",
        ),
        ("MatMulInteger", ["u1 2 3", "i1 3 4", None, "u1"], {}, "b_zero_point is uint8, but b is int8"),
        (
            "QLinearMatMul",
            ["u1 2 3", "f4", "u1", "i1 5 4", "f4", "i1", "f4", "u1"],
            {},
            "by b [5,4]: the inner",
        ),
        (
            "QLinearConv",
            ["u1 1 1 3", "f4", "u1", "i1 2 1 1", "f4 3", "i1", "f4", "u1"],
            {},
            "w_scale must have one",
        ),
        (
            "QuantizeLinear",
            ["f4 2 3", "f4 2"],
            {},
            "y_scale has shape [2], but axis 1 of [2,3] with block_size 0 needs [3]",
        ),
        ("DequantizeLinear", ["u1 2 5", "f4 2 2"], {"block_size": 2}, "with block_size 2 needs [2,3]"),
        (
            "DequantizeLinear",
            ["u1 2 5", "f4 5", "u1 2"],
            {},
            "x_zero_point has shape [2], but x_scale has [5]",
        ),
    ],
)
def test_scales_and_zero_points_of_the_wrong_shape_are_named(name, inputs, attributes, message):
    arrays = [text and np.ones([int(word) for word in text.split()[1:]], text[:2]) for text in inputs]
    for constants in ([], [at for at, text in enumerate(inputs) if at and text]):
        with raises(message):
            run(name, *arrays, constants=constants, **attributes)
