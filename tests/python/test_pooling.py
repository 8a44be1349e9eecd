"""The pools, against their definition, PyTorch and ONNX Runtime."""

import itertools

import numpy as np
import pytest

import opweave
from channel_helpers import assert_tests_pass_on, run_in_both_layouts, run_in_onnxruntime
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from models import FLOATS, assert_close, ints, one_node, random_values, run, run_all, trials


def random_window(random, rank, most_pad=lambda kernel: kernel + 1, dilates=True):
    """A spatial shape, and attributes that fit it."""
    kernel = random.integers(1, 5, rank)
    dilations = random.choice([1, 1, 2, 3] if dilates else [1], rank)
    pads = random.integers(0, most_pad(kernel) + 1, (2, rank))
    extra = [*random.integers(0, 6, rank - 1), random.choice([0, 2, 5, 11, 20, 37, 150])]
    spatial = np.maximum((kernel - 1) * dilations + 1 - pads.sum(0), 1) + extra
    return spatial.tolist(), {
        "kernel_shape": kernel.tolist(),
        "strides": random.choice([1, 1, 2, 2, 3], rank).tolist(),
        "dilations": dilations.tolist(),
        "pads": pads.ravel().tolist(),
        "ceil_mode": int(random.integers(2)),
    }


def taps_of(x, padding, beyond, kernel_shape, strides, dilations, pads, ceil_mode):
    """What each tap reads, stacked. `beyond` lies past the padding."""
    rank = len(kernel_shape)
    padded = np.pad(x, [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:], strict=True)], constant_values=padding)
    places = []
    for axis, (kernel, stride, dilation) in enumerate(zip(kernel_shape, strides, dilations, strict=True)):
        starts = np.arange(
            0, padded.shape[2 + axis] - (kernel - 1) * dilation + ceil_mode * (stride - 1), stride
        )
        starts = starts[:-1] if ceil_mode and starts[-1] >= pads[axis] + x.shape[2 + axis] else starts
        places.append([starts + tap * dilation for tap in range(kernel)])
    padded = np.pad(padded, [(0, 0), (0, 0), *[(0, stride) for stride in strides]], constant_values=beyond)
    return np.stack([padded[(..., *np.ix_(*tap))] for tap in itertools.product(*places)])


def assert_pools_follow_their_definition(x, window):
    exact, type_name = x.astype(np.float64), x.dtype.name
    least = -np.inf if type_name in FLOATS else np.iinfo(x.dtype).min
    maxima = taps_of(exact, least, least, **window).max(0)
    assert_same(run_in_both_layouts("MaxPool", x, **window), maxima.astype(x.dtype))
    if type_name not in FLOATS:
        return
    taps = taps_of(exact, 0, 0, **window)
    for includes_pad in (0, 1):
        with np.errstate(invalid="ignore"):
            means = taps.sum(0) / taps_of(np.ones(x[:1, :1].shape), includes_pad, 0, **window).sum(0)
        found = run_in_both_layouts("AveragePool", x, count_include_pad=includes_pad, **window)
        assert_close(found, means, type_name, scale=1)
    for p in (2, 3):
        assert_close(
            run_in_both_layouts("LpPool", x, p=p, **window), np.linalg.norm(taps, p, axis=0), type_name
        )


def test_random_windows_follow_the_definition():
    for random, type_name in trials([*FLOATS, "float32", "int8", "uint8"], 15):
        spatial, window = random_window(random, random.integers(1, 4))
        channels = random.choice([1, 3, 4, 9, 16, 35, 70] if np.prod(spatial) < 300 else [1, 5])
        x = random_values(random, (random.integers(1, 3), channels, *spatial), type_name)
        assert_pools_follow_their_definition(x, window)


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "pad"),
    [
        ((1, 64, 30, 112), 3, 2, 1),
        ((3, 300, 7, 7), 3, 1, 1),
        ((1, 2, 20_001), 5, 2, 6),
        ((1, 1, 4, 9000), 3, 1, 1),
        ((1, 2, 5, 90, 70), 2, 1, 1),
        ((1, 5000, 4, 4), 2, 1, 0),
        ((2, 3, 11, 205), 3, 3, 1),
        ((2, 3, 11, 205), 5, 4, 2),
        ((3, 23, 1001), 13, 13, 0),
        ((2, 3, 9001), 13, 13, 0),
        ((1, 2, 20_001), 16, 5, 7),
        ((1, 3, 700), 3, 5, 1),
        ((1, 1, 30, 50), 7, 7, 0),
        ((1, 2, 40_000), 300, 200, 0),
        ((2, 19, 500), 32, 1, 16),
        ((2, 9, 300, 1), 1, 2, 0),
        ((1, 37, 5, 7, 9), 3, 2, 1),
        ((2, 2, 3), 90, 1, 50),
        ((2, 3, 0, 5), 2, 1, 1),
        ((2, 3, 4, 2, 0), 2, 1, 1),
    ],
)
def test_many_tiles_and_windows_in_the_padding_follow_the_definition(shape, kernel, stride, pad):
    rank = len(shape) - 2
    window = {"kernel_shape": [kernel] * rank, "strides": [stride] * rank, "pads": [pad] * 2 * rank}
    for type_name in ("float32", "float64", "uint8"):
        x = random_values(np.random.default_rng(0), shape, type_name)
        assert_pools_follow_their_definition(x, {**window, "dilations": [1] * rank, "ceil_mode": 0})


@pytest.mark.parametrize("type_name", FLOATS)
def test_global_pools_follow_the_definition(type_name):
    random = np.random.default_rng(0)
    for shape in [
        (2, 3),
        (3, 5, 1, 1),
        (1, 1157, 7, 7),
        (3, 411, 3, 5),
        (2, 21, 14, 14),
        (1, 32, 57, 55),
        (1, 1, 70_001),
        (1, 2, 2, 3, 2, 3),
    ]:
        x = random_values(random, shape, type_name)
        exact, over = x.astype(np.float64), {"axis": tuple(range(2, len(shape))), "keepdims": True}
        assert_same(run_in_both_layouts("GlobalMaxPool", x), exact.max(**over).astype(x.dtype))
        assert_close(run_in_both_layouts("GlobalAveragePool", x), exact.mean(**over), type_name, scale=0.2)
        assert_close(
            run_in_both_layouts("GlobalLpPool", x, p=3), np.cbrt((abs(exact) ** 3).sum(**over)), type_name
        )


def test_the_layout_does_not_decide_the_sign_of_a_greatest_zero():
    for pixels in range(1, 20):
        x = np.random.default_rng(pixels).choice(np.float32([-1, -0.0, 0.0]), (2, 40, pixels))
        first = run("GlobalMaxPool", x)
        last = run("GlobalMaxPool", np.moveaxis(x, 1, -1).copy(), channels_last=1)
        assert first.tobytes() == last.tobytes()


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "definition")


def test_ceil_mode_counts_and_indices_are_pytorchs():
    torch = pytest.importorskip("torch")
    for random, _ in trials(["float32"], 60):
        rank = int(random.integers(1, 4))
        spatial, window = random_window(random, rank, lambda kernel: kernel // 2, dilates=False)
        kernel, strides, pads = window["kernel_shape"], window["strides"], window["pads"][:rank]
        window["pads"] = pads * 2
        x = random.integers(-3, 3, (2, 3, *np.maximum(spatial, kernel))).astype(np.float32)
        given = (torch.from_numpy(x), kernel, strides, pads)
        ceil_mode = bool(window["ceil_mode"])
        for includes_pad in (False, True):
            theirs = getattr(torch.nn.functional, f"avg_pool{rank}d")(*given, ceil_mode, includes_pad)
            assert_close(
                run("AveragePool", x, count_include_pad=includes_pad, **window), theirs.numpy(), "float32"
            )
        maxima, places = getattr(torch.nn.functional, f"max_pool{rank}d")(*given, 1, ceil_mode, True)
        planes = np.arange(6).reshape(2, 3, *[1] * rank) * x[0, 0].size
        y, indices = run_all("MaxPool", x, outputs=2, **window)
        assert_same(y, maxima.numpy())
        assert_same(indices, places.numpy() + planes)


@pytest.mark.parametrize("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
def test_automatic_padding_and_storage_order_are_onnx_runtimes(auto_pad):
    for random, _ in trials(["float32"], 25):
        spatial, window = random_window(
            random, random.integers(1, 4), lambda kernel: 0 * kernel, dilates=False
        )
        window["strides"] = np.minimum(window["strides"], window["kernel_shape"]).tolist()
        del window["pads"]
        window["auto_pad"] = auto_pad
        x = random.integers(-3, 3, (2, 2, *spatial)).astype(np.float32)
        for name, more in [
            ("AveragePool", {"count_include_pad": 1}),
            ("MaxPool", {"outputs": 2, "storage_order": 1}),
        ]:
            pairs = zip(
                run_all(name, x, **window, **more), run_in_onnxruntime(name, x, **window, **more), strict=True
            )
            for ours, theirs in pairs:
                np.testing.assert_allclose(ours, theirs, 1e-6, strict=True)


def test_same_padding_counts_dilation_and_is_never_negative():
    x = np.float32([[[1, 2, 3, 4, 5, 6]]])
    dilated = run("MaxPool", x, kernel_shape=[3], strides=[2], dilations=[2], auto_pad="SAME_UPPER")
    assert dilated.tolist() == [[[4, 6, 6]]]
    assert run("MaxPool", x, kernel_shape=[1], strides=[3], auto_pad="SAME_LOWER").tolist() == [[[1, 4]]]


def test_nan_wins_a_maximum_and_a_window_of_the_least_value_has_an_index():
    x = np.float32([[[1, np.nan, np.nan, 2, -np.inf, -np.inf]]])
    y, indices = run_all("MaxPool", x, outputs=2, kernel_shape=[2], strides=[2], pads=[2, 0])
    assert_same(y, np.float32([[[-np.inf, np.nan, np.nan, -np.inf]]]))
    assert indices.tolist() == [[[-1, 1, 2, 4]]]
    assert run_all("MaxPool", np.int8([[[-128, -128, -1]]]), outputs=2, kernel_shape=[2])[1].tolist() == [
        [[0, 2]]
    ]
    image = np.where(np.eye(300).reshape(1, 300, 300), np.nan, 1).astype(np.float32)
    assert np.isnan(run_in_both_layouts("GlobalMaxPool", image)).all()


def test_sums_and_powers_outgrow_their_type():
    large = np.full((1, 1, 4), 60_000, np.float16)
    assert (
        run("AveragePool", large, kernel_shape=[4]).item() == run("GlobalAveragePool", large).item() == 60_000
    )
    assert run("GlobalLpPool", np.float32([[[3, 4]]]) * 2**100).item() == 5 * 2**100
    assert run("GlobalAveragePool", np.full((1, 1, 2**22), 0.1, np.float32)).item() == pytest.approx(
        0.1, 3e-7
    )


def test_unpooling_puts_maxima_back_in_a_shape_that_the_stride_does_not_divide():
    x = np.random.default_rng(0).random((2, 3, 7, 5), np.float32) + 1
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    y, indices = run_all("MaxPool", x, outputs=2, **window)
    assert_same(run("MaxUnpool", y, indices, ints(*x.shape), **window), np.where(np.isin(x, y), x, 0))


def test_a_vast_window_costs_only_its_taps_on_the_input():
    vast = {"kernel_shape": [2**30] * 3, "strides": [2**30] * 3, "pads": [2**30 - 2] * 3 + [0] * 3}
    x = np.arange(8, dtype=np.float32).reshape(1, 1, 2, 2, 2)
    assert run_in_both_layouts("AveragePool", x, **vast).item() == 3.5
    assert [item.item() for item in run_all("MaxPool", x, outputs=2, **vast)] == [7, 7]


def test_a_deadline_stops_a_long_pool():
    model, feed = one_node("MaxPool", [np.zeros((1, 1, 4_000_000), np.float32)], kernel_shape=[2_000_000])
    with pytest.raises(opweave.Cancelled):
        opweave.Session(model).run(None, feed, opweave.RunOptions(timeout=0.02))


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("MaxPool", [], {"kernel_shape": [5]}, "spans 5 along spatial axis 0, but the image [4] has only 4"),
        ("MaxPool", [], {"kernel_shape": [-1]}, "kernel_shape [-1] must be at least 1"),
        ("MaxPool", [], {"kernel_shape": [2, 2]}, "the kernel [2,2] must have 1 axes"),
        ("AveragePool", [], {"kernel_shape": [2], "strides": [0]}, "strides [0] must be from 1"),
        ("AveragePool", [], {"kernel_shape": [2], "pads": [1]}, "pads [1] must have 2 values"),
        ("AveragePool", [], {"kernel_shape": [2], "pads": [1, 0], "auto_pad": "VALID"}, "with auto_pad"),
        ("LpPool", [], {"kernel_shape": [2], "p": 0}, "p must be a finite number other than 0"),
        ("MaxUnpool", [[[[0, 1, 2, 5]]]], {"kernel_shape": [2]}, "index 5 is out of range"),
        ("MaxUnpool", [[[[0, 1, 2, -1]]]], {"kernel_shape": [2]}, "index -1 is out of range"),
        ("MaxUnpool", [[[[0]]]], {"kernel_shape": [2]}, "indices [1,1,1] must have the shape of x, [1,1,4]"),
        ("MaxUnpool", [[[[0] * 4]], [1, 1, -4]], {"kernel_shape": [2]}, "negative dimension"),
        ("MaxUnpool", [[[[0] * 4]]], {"kernel_shape": [2**63 - 1]}, "no length along spatial axis 0"),
    ],
)
def test_bad_input_is_named(name, inputs, attributes, message):
    with raises(message):
        run(name, np.ones((1, 1, 4), np.float32), *inputs, **attributes)
