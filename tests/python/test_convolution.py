"""Conv, ConvTranspose and FusedConv alone, against PyTorch in float64 and against ONNX Runtime."""

import itertools

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

import opweave
from channel_helpers import assert_tests_pass_on, run_in_both_layouts
from convolutions import convolved, random_call, spread
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from models import FLOATS, one_node, run, run_threaded
from opweave import ops

ROUNDING = 2.0**-24


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def sizes_of(arrays):
    return [None if array is None else np.abs(array.astype(np.float64)) for array in arrays]


def in_onnxruntime(model, feed):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)[0]


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("name", "reference"), [("Conv", convolved), ("ConvTranspose", spread)])
def test_seeded_attributes_agree_with_pytorch_in_every_layout(name, reference, type_name):
    random = np.random.default_rng(FLOATS.index(type_name))
    for _ in range(120 if type_name == "float32" else 25):
        inputs, attributes = random_call(random, type_name, name == "ConvTranspose")
        actual = run_threaded(name, *inputs, constants=[1] if inputs[2] is None else [1, 2], **attributes)
        exact, size = reference(*inputs, **attributes), reference(*sizes_of(inputs), **attributes)
        working = np.finfo(np.float64 if type_name == "float64" else np.float32).eps
        stored = ml_dtypes.finfo(actual.dtype)
        bound = 16 * working * size + float(stored.eps) * np.abs(exact) + float(stored.smallest_subnormal)
        assert actual.shape == exact.shape, attributes
        assert (np.abs(actual.astype(np.float64) - exact) <= bound).all(), attributes
        x, *constants = inputs
        last = getattr(ops, name)(np.moveaxis(x, 1, -1).copy(), *constants, channels_last=True, **attributes)
        assert_same(np.moveaxis(last, -1, 1), actual)


@pytest.mark.parametrize("shape", [(1, 16, 7, 7), (3, 17, 9, 30), (1, 64, 33, 18), (2, 200, 14, 14)])
@pytest.mark.parametrize("pads", [[1, 1, 1, 1], [0, 0, 0, 0], [3, 0, 1, 5]])
def test_winograd_keeps_its_stated_error(shape, pads):
    for outputs, offset in ((16, 0), (37, 100), (136, 0)):
        x, w = noise(*shape) + offset, noise(outputs, shape[1], 3, 3, seed=1) + offset
        actual = run_threaded("Conv", x, w, constants=[1], pads=pads)
        scale = np.einsum("nc,oc->no", np.abs(x).max((2, 3)), np.abs(w).sum((2, 3)))[..., None, None]
        assert (np.abs(actual - convolved(x, w, pads=pads)) <= 64 * ROUNDING * scale).all()
        assert_same(run("Conv", x[-1:], w, pads=pads), actual[-1:])


@pytest.mark.parametrize("special", [np.nan, np.inf, 3e38])
@pytest.mark.parametrize(("group", "kernel"), [(1, 3), (1, 2), (32, 3), (2, 3)])
def test_a_value_that_is_not_finite_reaches_only_the_outputs_that_read_it(special, group, kernel):
    x, w = noise(1, 32, 13, 15), noise(32, 32 // group, kernel, kernel) / 8
    x[0, 3, 5, 6] = x[0, 20, 12, 0] = special
    actual = run_threaded("Conv", x, w, group=group, pads=[1] * 4)
    np.testing.assert_allclose(actual, convolved(x, w, group=group, pads=[1] * 4), 1e-4, 1e-4)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_few_channels_on_many_pixels_have_the_same_bits_in_both_layouts(rank):
    """With the channels first, these put a pixel in each lane."""
    random = np.random.default_rng(rank)
    for _ in range(60 // rank):
        kernel, strides, dilations = (random.choice([1, 1, 2, 3, 5], rank).tolist() for _ in range(3))
        group, inputs, outputs = (int(random.choice(items)) for items in ([1, 2], [1, 3, 7], [1, 3, 20, 70]))
        x = noise(2, group * inputs, *[[3001], [25, 300], [21, 22, 30]][rank - 1])
        w = noise(group * outputs, inputs, *kernel)
        window = {
            "strides": strides,
            "dilations": dilations,
            "pads": random.integers(0, 4, 2 * rank).tolist(),
        }
        actual = run_in_both_layouts("Conv", x, w, w.sum(1).ravel()[: len(w)], group=group, **window)
        expected = convolved(x, w, w.sum(1).ravel()[: len(w)], group=group, **window)
        np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_transposed_convolution_with_few_outputs_has_the_same_bits_in_both_layouts(rank):
    """These scatter the terms of many pixels, in several blocks along each axis."""
    random = np.random.default_rng(rank)
    for _ in range(48 // rank):
        kernel, strides, dilations = (random.choice([1, 2, 3, 4], rank).tolist() for _ in range(3))
        group, inputs, outputs = (int(random.choice(items)) for items in ([1, 2], [2, 5, 40], [1, 2, 3]))
        x = noise(2, group * inputs, *[[9001], [45, 410], [5, 22, 30]][rank - 1])
        x = x.astype(random.choice([np.float32, np.float64]))
        w, b = (
            noise(*shape).astype(x.dtype) for shape in ([group * inputs, outputs, *kernel], [group * outputs])
        )
        window = {
            "strides": strides,
            "dilations": dilations,
            "pads": random.integers(0, 3, 2 * rank).tolist(),
            "output_padding": [int(random.integers(stride)) for stride in strides],
            "group": group,
        }
        expected = spread(x, w, b, **window)
        actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
        np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_transposed_convolution_of_small_images_has_the_same_bits_in_any_layout_and_batch(rank):
    """Most taps of an output lie beside the input, so these run a tap at a time."""
    random = np.random.default_rng(rank)
    for _ in range(36 // rank):
        pixels, kernel, strides, dilations = (
            random.choice(items, rank).tolist() for items in ([1, 1, 2, 5], [4, 5, 6], [1, 1, 2], [1, 1, 2])
        )
        batch, group, inputs, outputs = (
            int(random.choice(items))
            for items in ([1, 3, 300 // rank**3], [1, 2], [30, 600 // rank**2], [16, 70])
        )
        dtype = random.choice([np.float32, np.float64])
        shapes = [batch, group * inputs, *pixels], [group * inputs, outputs, *kernel], [group * outputs]
        x, w, b = (noise(*shape).astype(dtype) for shape in shapes)
        window = {
            "strides": strides,
            "dilations": dilations,
            "pads": random.integers(0, 2, 2 * rank).tolist(),
            "output_padding": [int(random.integers(stride)) for stride in strides],
            "group": group,
        }
        expected = spread(x, w, b, **window)
        actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
        np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())
        assert_same(run("ConvTranspose", x[-1:], w, b, **window), actual[-1:])


def test_a_transposed_convolution_of_many_small_planes_spans_blocks():
    x, w, b = noise(2, 16, 3001, 1, 2), noise(16, 20, 3, 3, 4, seed=1), noise(20, seed=2)
    window = {"strides": [2, 1, 1], "dilations": [300, 1, 1], "pads": [5, 0, 0, 0, 1, 0]}
    expected = spread(x, w, b, group=1, output_padding=[0] * 3, **window)
    actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
    np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("shape", "outputs", "kernel", "stride", "dilation", "pad"),
    [
        ((2, 128, 13, 13), 3, 7, 1, 12, 36),
        ((2, 32, 8, 8), 4, 16, 2, 12, 0),
        ((1, 24, 170, 301), 1, 7, 2, 12, 36),
        ((1, 1, 4, 20, 300), 2, 7, 1, 12, 36),
        ((1, 1, 300, 500), 3, 5, 1, 9, 0),
        ((2, 1, 1000, 1), 3, 3, 3, 1, 0),
        ((2, 5, 700, 3), 2, 3, 3, 1, 0),
        ((2, 9, 700, 2), 1, 4, 1, 1, 1),
        ((2, 1, 3, 2), 2, 16, 2, 1, 5),
        ((2, 1, 2, 4, 3), 1, 7, 3, 2, 4),
        ((3, 12, 4, 5), 1, 11, 2, 3, 7),
    ],
)
def test_thin_groups_scatter_far_taps_and_narrow_images(shape, outputs, kernel, stride, dilation, pad):
    rank = len(shape) - 2
    x, w, b = noise(*shape), noise(shape[1], outputs, *[kernel] * rank, seed=1), noise(outputs, seed=2)
    window = {"strides": [stride] * rank, "dilations": [dilation] * rank, "pads": [pad] * 2 * rank}
    expected = spread(x, w, b, group=1, output_padding=[0] * rank, **window)
    actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
    np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("shape", "outputs", "group", "kernel", "stride"),
    [
        ((3, 300, 1, 1), 3, 1, 4, 1),
        ((2, 130, 2, 2), 2, 1, 5, 2),
        ((2, 64, 1, 3), 1, 2, 7, 3),
        ((2, 140, 3), 3, 1, 19, 2),
        ((2, 40, 3, 1, 2), 2, 2, 5, 2),
    ],
)
def test_a_few_pixels_scatter_large_kernels(shape, outputs, group, kernel, stride):
    rank = len(shape) - 2
    x, w = noise(*shape), noise(shape[1], outputs, *[kernel] * rank, seed=1)
    b = noise(group * outputs, seed=2)
    window = {"strides": [stride] * rank, "dilations": [1] * rank, "pads": [1] * 2 * rank, "group": group}
    expected = spread(x, w, b, output_padding=[0] * rank, **window)
    actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
    np.testing.assert_allclose(actual, expected, 0, 1e-5 * np.abs(expected).max())
    assert_same(run("ConvTranspose", x[-1:], w, b, **window), actual[-1:])


@pytest.mark.parametrize("shape", [(1, 40, 7, 7), (5, 3, 100), (2, 70, 2, 3, 4), (1, 600, 1, 2)])
@pytest.mark.parametrize("outputs", [17, 300])
def test_a_kernel_that_covers_the_image_is_a_matrix_product(shape, outputs):
    x, w, b = noise(*shape), noise(outputs, *shape[1:], seed=1), noise(outputs, seed=2)
    expected = x.reshape(len(x), -1).astype(np.float64) @ w.reshape(outputs, -1).T + b
    actual = run_in_both_layouts("Conv", x, w, b)
    np.testing.assert_allclose(actual.reshape(expected.shape), expected, 0, 1e-5 * np.abs(expected).max())
    assert_same(run("Conv", x[-1:], w, b), actual[-1:])


@pytest.mark.parametrize(
    ("shape", "outputs", "group", "kernel", "stride", "dilation"),
    [
        ((2, 2, 37, 150), 2, 2, (3, 3), 1, 1),
        ((1, 19, 40, 41), 19, 19, (1, 1), 1, 1),
        ((2, 19, 9, 30, 33), 19, 19, (1, 1, 1), 2, 1),
        ((3, 4, 8, 7, 9), 40, 2, (1, 1, 1), 2, 1),
        ((2, 30, 14, 13), 50, 1, (1, 1), 3, 1),
        ((1, 6, 1000, 1), 6, 6, (3, 1), 1, 1),
        ((1, 20, 9, 11, 1), 24, 1, (3, 3, 1), 1, 1),
        ((2, 3, 7, 20, 13), 5, 1, (2, 1, 1), 1, 2),
        ((1, 1, 70, 1100), 2, 1, (5, 5), 1, 6),
        ((2, 2, 2500), 70, 1, (2,), 1, 1),
        ((2, 130, 7, 7), 17, 1, (7, 7), 1, 1),
        ((1, 3, 60, 301), 6, 3, (4, 4), 2, 1),
        ((2, 70, 2100), 3, 1, (1,), 1, 1),
        ((2, 200, 1000), 3, 1, (11,), 1, 1),
        ((1, 5, 50, 131), 2, 1, (3, 3), 3, 1),
        ((1, 3, 41, 203), 1, 1, (4, 4), 4, 2),
        ((3, 40, 3, 5), 3, 1, (3, 5), 2, 1),
        ((1, 30, 3, 5), 70, 1, (3, 5), 11, 1),
        ((2, 37, 70, 95), 37, 37, (5, 5), 2, 1),
        ((1, 128, 21, 40), 128, 128, (2, 15), 1, 1),
        ((1, 33, 9000), 33, 33, (31,), 2, 1),
        ((2, 130, 9, 14, 15), 130, 130, (3, 3, 3), 3, 1),
        ((1, 300, 1, 1), 530, 1, (1, 1), 1, 1),
    ],
)
def test_thin_groups_and_axes_agree_with_pytorch(shape, outputs, group, kernel, stride, dilation):
    x, b, rank = noise(*shape), noise(outputs, seed=2), len(kernel)
    window = {"group": group, "strides": [stride] * rank, "dilations": [dilation] * rank}
    window["pads"] = [taps // 2 for taps in kernel] + [0] * rank
    w = noise(outputs, shape[1] // group, *kernel, seed=1)
    expected = convolved(x, w, b, **window)
    np.testing.assert_allclose(
        run_in_both_layouts("Conv", x, w, b, **window), expected, 0, 1e-5 * np.abs(expected).max()
    )
    w = noise(shape[1], outputs // group, *kernel, seed=1)
    expected = spread(x, w, b, output_padding=0, **window)
    np.testing.assert_allclose(
        run_in_both_layouts("ConvTranspose", x, w, b, **window), expected, 0, 1e-5 * np.abs(expected).max()
    )


@pytest.mark.parametrize(
    ("shape", "outputs", "group", "length"),
    [
        ((2, 3, 90, 131), 2, 1, 5),
        ((2, 6, 50, 56), 12, 6, 16),
        ((1, 2, 9, 30, 70), 4, 2, 7),
        ((1, 2, 9000), 2, 2, 9),
        ((3, 2, 40, 21), 2, 2, 6),
    ],
)
def test_thin_groups_of_patches_agree_with_pytorch(shape, outputs, group, length):
    rank = len(shape) - 2
    x, w = noise(*shape), noise(outputs, shape[1] // group, *[length] * rank, seed=1)
    window = {"group": group, "strides": [length] * rank}
    expected = convolved(x, w, **window)
    np.testing.assert_allclose(
        run_in_both_layouts("Conv", x, w, **window), expected, 0, 1e-5 * np.abs(expected).max()
    )


@pytest.mark.parametrize(("channels", "stride"), [(2, 1), (40, 1), (40, 2)])
def test_thin_groups_add_a_residual_before_their_activation(channels, stride):
    x, w, b = noise(2, channels, 67, 90), noise(channels, 1, 5, 5, seed=1), noise(channels, seed=2)
    window = {"group": channels, "strides": [stride] * 2, "pads": [2] * 4}
    totals = convolved(x, w, b, **window)
    z = noise(*totals.shape, seed=3)
    for activation, expected in (("Relu", np.maximum(totals + z, 0)), ("Tanh", np.tanh(totals + z))):
        actual = run_threaded(
            "FusedConv", x, w, b, z, domain="com.microsoft", activation=activation, **window
        )
        np.testing.assert_allclose(actual, expected, 0, 1e-5)


@pytest.mark.parametrize("channels", [2, 32])
def test_thin_groups_take_nothing_from_their_padding(channels):
    x, w = np.ones((1, channels, 40, 50), np.float32), np.ones((channels, 1, 3, 3), np.float32)
    w[0, 0, 0, 0] = np.inf
    actual = run_in_both_layouts("Conv", x, w, group=channels, pads=[1] * 4)
    assert actual[0, 0, 0, :3].tolist() == [4, 6, 6]
    w[0, 0, 0, 0], x[:] = 1, -0.0
    actual = run_in_both_layouts(
        "Conv", x, w, np.full(channels, -0.0, np.float32), group=channels, pads=[1] * 4
    )
    assert np.signbit(actual).all()


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "thin_groups")


def test_a_deep_kernel_is_summed_whole():
    for x, w in (
        ((1, 1100, 9), (5, 1100, 2)),
        ((1, 1, 3000), (3, 1, 2900)),
        ((1, 1300, 3, 3), (70, 1300, 1, 1)),
    ):
        x, w = np.round(noise(*x)), np.round(noise(*w))
        assert_same(run_threaded("Conv", x, w), convolved(x, w).astype(np.float32))


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
@pytest.mark.parametrize("name", ["Conv", "ConvTranspose"])
def test_automatic_padding_is_onnx_runtimes(name, auto_pad):
    for length, taps, stride in itertools.product((5, 6, 7), (2, 3, 4), (1, 2)):
        inputs = [noise(1, 2, length, 6), noise(2, 2, taps, 3)]
        model, feed = one_node(name, inputs, 22, auto_pad=auto_pad, strides=[stride, 2])
        (actual,) = opweave.Session(model).run(None, feed)
        np.testing.assert_allclose(actual, in_onnxruntime(model, feed), 1e-5, 1e-5, strict=True)


def test_same_padding_counts_the_dilation():
    x, w = noise(1, 2, 10), noise(3, 2, 4)
    actual = run("Conv", x, w, auto_pad="SAME_LOWER", dilations=[3])
    np.testing.assert_allclose(actual, convolved(x, w, pads=[5, 4], dilations=3), 1e-5, 1e-5)


def test_a_transposed_convolution_with_same_padding_multiplies_the_length_by_its_stride():
    ones = np.ones((1, 1, 3), np.float32)
    assert (
        run("ConvTranspose", ones, ones, auto_pad="SAME_UPPER", strides=[2], output_padding=[1]).shape[2] == 6
    )
    actual = run("ConvTranspose", ones, ones[..., :1], auto_pad="SAME_LOWER", strides=[2])
    assert actual.tolist() == [[[1, 0, 1, 0, 1, 0]]]


@pytest.mark.parametrize("auto_pad", ["NOTSET", "SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("length", [8, 9, 10, 11, 12])
def test_an_output_shape_decides_the_pads_as_in_onnx_runtime(auto_pad, length):
    inputs = [noise(1, 2, 4), noise(2, 3, 5)]
    model, feed = one_node("ConvTranspose", inputs, 22, auto_pad=auto_pad, strides=[2], output_shape=[length])
    (actual,) = opweave.Session(model).run(None, feed)
    np.testing.assert_allclose(actual, in_onnxruntime(model, feed), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("Sigmoid", []),
        ("LeakyRelu", [0.1]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
@pytest.mark.parametrize(("group", "kernel"), [(1, 1), (1, 3), (20, 3)])
def test_fused_conv_is_onnx_runtimes(activation, parameters, group, kernel):
    inputs = [
        noise(2, 20, 9, 11),
        noise(20, 20 // group, kernel, kernel) / 4,
        noise(20),
        noise(2, 20, 9, 11, seed=1),
    ]
    attributes = {"activation_params": parameters} if parameters else {}
    model, feed = one_node(
        "FusedConv",
        inputs,
        22,
        constants=[1, 2],
        activation=activation,
        group=group,
        pads=[kernel // 2] * 4,
        **attributes,
    )
    model.graph.node[0].domain = "com.microsoft"
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    model.graph.input[0].type.tensor_type.shape.dim.extend(
        onnx.TensorShapeProto.Dimension() for _ in range(4)
    )
    (actual,) = opweave.Session(model).run(None, feed)
    np.testing.assert_allclose(actual, in_onnxruntime(model, feed), 1e-4, 1e-4, strict=True)


def test_without_input_channels_or_pixels_the_result_is_the_bias():
    bias = np.float32([1, 2])
    assert run("Conv", noise(1, 0, 2), noise(2, 0, 1), bias).tolist() == [[[1, 1], [2, 2]]]
    for group in (1, 2):
        actual = run("Conv", noise(1, 2, 0), noise(2, 2 // group, 1), bias, pads=[1, 1], group=group)
        assert actual.tolist() == [[[1, 1], [2, 2]]]


@pytest.mark.parametrize("outputs", [2, 20])
@pytest.mark.parametrize("stride", [3, 5, 16])
def test_taps_that_do_not_overlap_have_the_same_bits_in_both_layouts(stride, outputs):
    x, w, b = noise(3, 300, 3, 5), noise(300, outputs, 3, 3, seed=1), noise(outputs, seed=2)
    for pads, extra in (([0] * 4, 0), ([1, 0, 0, 2], 0), ([0] * 4, stride - 1)):
        window = {"strides": [stride] * 2, "pads": pads, "output_padding": [extra] * 2}
        actual = run_in_both_layouts("ConvTranspose", x, w, b, **window)
        np.testing.assert_allclose(actual, spread(x, w, b, dilations=1, group=1, **window), 0, 1e-4)


def test_a_vast_stride_of_a_transposed_convolution_costs_only_its_output():
    model, feed = one_node("ConvTranspose", [noise(1, 1, 2), noise(1, 1, 5000)], strides=[2**18])
    (y,) = opweave.Session(model, limits=opweave.Limits(memory_bytes=8 << 20)).run(None, feed)
    x, w = (array.ravel() for array in feed.values())
    assert_same(np.stack([y[0, 0, :5000], y[0, 0, -5000:]]), np.outer(x, w))
    assert not y[0, 0, 5000:-5000].any()


def test_a_vast_dilation_costs_no_memory():
    far = 2**30
    for group in (1, 2):
        x, w = noise(1, 2, 4, 4), noise(2, 2 // group, 3, 3)
        actual = run("Conv", x, w, dilations=[far] * 2, pads=[far] * 4, group=group)
        np.testing.assert_allclose(actual, convolved(x, w[..., 1:2, 1:2], group=group), 1e-6, 1e-6)


@pytest.mark.parametrize(
    ("name", "shapes", "attributes", "message"),
    [
        (
            "Conv",
            [(1, 4, 5), (2, 3, 1)],
            {},
            "the input has 4 channels, but the weights [2,3,1] with group 1 take 3",
        ),
        ("Conv", [(1, 4, 5), (3, 2, 1)], {"group": 2}, "group 2 does not divide the 3 output channels"),
        ("Conv", [(1, 4, 5), (2, 4, 1)], {"group": 0}, "group must be 1 or more, but is 0"),
        ("Conv", [(1, 1, 5), (2, 1, 1), (3,)], {}, "b has shape [3], but the weights [2,1,1] need [2]"),
        ("Conv", [(1, 1, 2), (1, 1, 3)], {}, "the kernel [3] spans 3"),
        ("Conv", [(1, 1, 5), (1, 1, 3)], {"strides": [0]}, "strides [0] must be from 1"),
        ("Conv", [(1, 1, 5), (1, 1, 3)], {"pads": [1]}, "pads [1] must have 2 values"),
        ("Conv", [(1, 1, 5), (1, 1, 3)], {"pads": [-1, 0]}, "pads [-1,0] must be from 0"),
        ("Conv", [(1, 1, 5), (1, 1, 3)], {"pads": [2**62, 2**62]}, "must be from 0 to"),
        (
            "Conv",
            [(1, 1, 5), (1, 1, 3)],
            {"kernel_shape": [2]},
            "kernel_shape [2] differs from that of the weights [1,1,3]",
        ),
        ("Conv", [(1, 1, 5, 5), (1, 1, 3)], {}, "the kernel [3] must have 2 axes"),
        ("Conv", [(1, 1, 1, 1, 1)] * 2, {"pads": [2**30] * 6}, "too large"),
        ("ConvTranspose", [(1, 2, 5), (3, 1, 1)], {}, "the input has 2 channels, but the weights [3,1,1]"),
        (
            "ConvTranspose",
            [(1, 1, 2), (1, 1, 1)],
            {"pads": [2, 2]},
            "the pads 2 and 2 remove more than the 2 outputs",
        ),
        (
            "ConvTranspose",
            [(1, 1, 2), (1, 1, 1)],
            {"output_padding": [1]},
            "output_padding [1] must be from 0 to below",
        ),
        (
            "ConvTranspose",
            [(1, 1, 2), (1, 1, 1)],
            {"output_shape": [-1]},
            "output_shape [-1] must have 1 lengths",
        ),
        ("ConvTranspose", [(0, 1, 2**40), (1, 1, 1)], {"strides": [2**30]}, "overflows"),
    ],
)
def test_a_contradiction_names_the_node_and_the_numbers(name, shapes, attributes, message):
    model, feed = one_node(
        name, [np.zeros(shape, np.float32) for shape in shapes], constants=[1], **attributes
    )
    model.graph.input[0].type.tensor_type.shape.dim.extend(
        onnx.TensorShapeProto.Dimension() for _ in shapes[0]
    )
    for rewrite in (False, True):
        with raises(message) as refusal:
            opweave.Session(model, rewrite=rewrite).run(None, feed)
        assert f"node 'subject' ({name})" in str(refusal.value)


def test_an_unknown_activation_is_refused_by_name():
    with raises("unknown activation 'Elu'; the choices are Relu, Clip"):
        ops.FusedConv(noise(1, 1, 1), noise(1, 1, 1), activation="Elu")
    with raises("the activation Clip takes 2 activation_params, but has 0"):
        ops.FusedConv(noise(1, 1, 1), noise(1, 1, 1), activation="Clip")


@pytest.mark.parametrize(("name", "group"), [("Conv", 1), ("Conv", 2), ("ConvTranspose", 1)])
def test_a_deadline_stops_a_convolution_that_would_take_hours(name, group):
    inputs = [np.zeros((1, 2, 2000, 2000), np.float32), np.zeros((2, 2 // group, 1000, 1000), np.float32)]
    model, feed = one_node(name, inputs, group=group)
    with pytest.raises(opweave.Cancelled):
        opweave.Session(model).run(None, feed, opweave.RunOptions(timeout=0.2))
