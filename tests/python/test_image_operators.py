"""Sampling and regions, on images large enough for whole vectors, tiles and threads."""

import math

import numpy as np
import pytest
from torch.nn import functional

import opweave
from helpers import assert_same
from image_calls import floats, in_both_layouts, in_onnxruntime, in_reference, in_torch, normal
from models import (
    FLOATS,
    TYPES,
    assert_close,
    dtype_of,
    ints,
    random_values,
    run,
    run_threaded,
    trials,
)

PADDINGS = ["zeros", "border", "reflection"]


class TestGridSample:
    @pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
    @pytest.mark.parametrize("padding", PADDINGS)
    def test_it_matches_pytorch(self, mode, padding):
        for random, type_name in trials(FLOATS, 3):
            rank = 2 if mode == "cubic" else random.integers(2, 4)
            shape = (2, random.choice([1, 3, 19, 70]), *random.integers(1, 12, rank))
            x = random_values(random, shape, type_name)
            grid = random.uniform(-2.5, 2.5, (2, *random.integers(1, 24 // (rank - 1), rank), rank))
            grid = grid.astype("float64" if type_name == "float64" else "float32")
            aligns = bool(random.integers(2))
            y = run_threaded(
                "GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=int(aligns)
            )
            their_mode = mode if mode == "nearest" else "bi" + mode
            exact = in_torch(
                functional.grid_sample, x, grid, mode=their_mode, padding_mode=padding, align_corners=aligns
            )
            assert_close(y, exact, type_name, scale=20)

    @pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
    @pytest.mark.parametrize("points", [(1, 1), (1, 2), (3, 7), (8, 16)])
    @pytest.mark.parametrize(("channels", "type_name"), [(3, "float32"), (9, "float16"), (2, "float64")])
    def test_images_with_few_points_each_read_their_own_pixels(self, mode, points, channels, type_name):
        random = np.random.default_rng(0)
        x = random_values(random, (601, channels, 2, 3), type_name)
        grid = random.uniform(-1.5, 1.5, (601, *points, 2)).astype(np.promote_types(type_name, "float32"))
        their_mode = mode if mode == "nearest" else "bi" + mode
        exact = in_torch(functional.grid_sample, x, grid, mode=their_mode, align_corners=False)
        y = run_threaded("GridSample", x, grid, mode=mode)
        assert_close(y, exact, type_name, scale=20)
        assert_same(run("GridSample", x[-1:], grid[-1:], mode=mode), y[-1:])

    @pytest.mark.parametrize("rank", [1, 3])
    def test_cubic_serves_one_and_three_axes(self, rank):
        x, grid = normal(1, 2, *[4] * rank), normal(1, *[2] * rank, rank)
        expected = in_reference("GridSample", x, grid, mode="cubic")
        assert_close(run("GridSample", x, grid, mode="cubic"), expected, "float32", scale=4)

    @pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
    @pytest.mark.parametrize("channels", [1, 16])
    def test_wild_coordinates_read_the_padding(self, mode, channels):
        x = np.tile(floats(1, 2, 3), (1, channels, 1))
        grid = np.tile(floats(np.nan, -np.inf, -3e38, 2.5e38, np.inf), 4).reshape(1, -1, 1)
        zeros, border, mirrored = (
            run("GridSample", x, grid, mode=mode, padding_mode=item) for item in PADDINGS
        )
        assert not zeros.any()
        assert_same(border, np.tile(floats(1, 1, 1, 3, 3), (1, channels, 4)))
        assert set(mirrored.flat) <= {1, 2, 3}
        assert not run("GridSample", x * np.inf, grid, mode=mode).any()

    @pytest.mark.parametrize("aligns", [False, True])
    @pytest.mark.parametrize("size", [(2, 3, 5, 37), (3, 1, 1, 4), (2, 1, 3, 4, 5)])
    def test_an_affine_grid_matches_pytorch_or_on_a_lone_corner_the_reference(self, size, aligns):
        theta = normal(size[0], len(size) - 2, len(size) - 1)
        if aligns and 1 in size[2:]:
            expected = in_reference("AffineGrid", theta, ints(*size), align_corners=1).astype(np.float64)
        else:
            expected = in_torch(functional.affine_grid, theta, size=size, align_corners=aligns)
        assert_close(
            run("AffineGrid", theta, ints(*size), align_corners=int(aligns)), expected, "float32", scale=1
        )

    @pytest.mark.parametrize("size", [(3001, 1, 3, 5), (2, 1, 7, 1501), (301, 1, 3, 5, 7)])
    def test_an_affine_grid_of_float16_is_rounded_once(self, size):
        theta = normal(size[0], len(size) - 2, len(size) - 1).astype(np.float16)
        wide = run("AffineGrid", theta.astype(np.float32), ints(*size))
        assert_close(
            wide, in_torch(functional.affine_grid, theta, size=size, align_corners=False), "float32", scale=1
        )
        np.testing.assert_array_equal(
            run("AffineGrid", theta, ints(*size)), wide.astype(np.float16), strict=True
        )


class TestRegions:
    @pytest.mark.parametrize("mode", ["avg", "max"])
    @pytest.mark.parametrize("transform", ["half_pixel", "output_half_pixel"])
    @pytest.mark.parametrize("ratio", [0, 1, 3])
    def test_roi_align_matches_onnxruntime(self, mode, transform, ratio):
        random = np.random.default_rng(ratio)
        for channels, count, bins in (3, 9, (2, 5)), (70, 30, (7, 7)), (16, 1, (20, 19)), (1, 1, (2, 300)):
            corners = np.sort(random.uniform(-12, 70, (count, 2, 2)), 1).reshape(count, 4).astype(np.float32)
            inputs = normal(2, channels, 21, 30), corners, random.integers(0, 2, count)
            attributes = {"mode": mode, "coordinate_transformation_mode": transform, "sampling_ratio": ratio}
            attributes |= {"output_height": bins[0], "output_width": bins[1], "spatial_scale": 0.5}
            expected = in_onnxruntime("RoiAlign", *inputs, **attributes)
            np.testing.assert_allclose(run_threaded("RoiAlign", *inputs, **attributes), expected, atol=3e-5)

    @pytest.mark.parametrize(
        ("region", "ratio", "expected"),
        [
            ([0, 0.5, -1, 0.5], 3, [1, 2 / 3, 0]),
            ([3, 0.5, 4, 0.5], 1, [1, 1, 0]),
            ([3, 0.5, 8, 0.5], 5, [0.4, 0, 0]),
        ],
    )
    def test_a_sample_exactly_on_the_edge_counts(self, region, ratio, expected):
        inputs = np.ones((1, 1, 2, 3), np.float32), np.float32([region]), np.int64([0])
        actual = run_threaded("RoiAlign", *inputs, output_width=3, sampling_ratio=ratio)
        np.testing.assert_allclose(actual.ravel(), expected, 1e-6)

    def test_a_vast_region_costs_no_more_than_its_image(self):
        x = np.ones((1, 1, 4, 4), np.float32)
        for side in 2.0**20, 1e30:
            y = run("RoiAlign", x, floats([-side, -side, side, side]), ints(0))
            np.testing.assert_allclose(y.item(), (6 / (2 * side)) ** 2, rtol=1e-5, atol=1e-37)
            assert run("MaxRoiPool", x, floats([0, -1e6, -1e6, side, side]), pooled_shape=[1, 1]).item() == 1

    def test_max_roi_pool_matches_onnxruntime(self):
        random = np.random.default_rng(0)
        for channels, count, bins in (3, 40, [3, 5]), (70, 40, [7, 7]), (16, 1, [20, 19]):
            corners = np.sort(random.uniform(-12, 70, (count, 2, 2)), 1).reshape(count, 4)
            rois = np.column_stack([random.integers(0, 2, count), corners]).astype(np.float32)
            inputs, attributes = (
                (normal(2, channels, 21, 30), rois),
                {"pooled_shape": bins, "spatial_scale": 0.5},
            )
            expected = in_onnxruntime("MaxRoiPool", *inputs, **attributes)
            assert_same(run_threaded("MaxRoiPool", *inputs, **attributes), expected)

    @pytest.mark.parametrize("centres", [0, 1])
    @pytest.mark.parametrize(("most", "overlap", "least"), [(2**62, 0.25, None), (70, 0.5, 0.5), (5, 0, 0)])
    def test_suppression_matches_onnxruntime_with_ties_and_swapped_corners(
        self, centres, most, overlap, least
    ):
        random = np.random.default_rng(0)
        boxes = random.integers(-2, 12, (2, 600, 4)).astype(np.float32)
        scores = random.integers(-4, 9, (2, 30, 600)).astype(np.float32) / 8
        inputs = boxes, scores, ints(most), floats(overlap), None if least is None else floats(least)
        expected = in_onnxruntime("NonMaxSuppression", *inputs, center_point_box=centres)
        assert_same(run_threaded("NonMaxSuppression", *inputs, center_point_box=centres), expected)


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
def test_blocks_move_to_space_and_back_in_both_layouts(mode):
    for random, type_name in trials(TYPES, 2):
        side = int(random.choice([1, 2, 2, 3, 4, 5, 17]))
        shape = (
            2,
            side * side * random.choice([1, 3, 18]),
            random.integers(1, 4),
            random.integers(1, 140 // side),
        )
        x = random_values(random, shape, type_name)
        y = in_both_layouts("DepthToSpace", x, blocksize=side, mode=mode)
        assert_same(y, in_reference("DepthToSpace", x, blocksize=side, mode=mode))
        assert_same(in_both_layouts("SpaceToDepth", y, blocksize=side, mode=mode), x)


def random_window(random, rank):
    """A kernel, the attributes that slide it, an image and the output's lengths."""
    kernel, strides, dilations = random.integers(1, [[4], [3], [3]], (3, rank))
    pads = random.integers(0, 3, (2, rank))
    extent = (kernel - 1) * dilations + 1
    image = extent + random.integers(0, [90, 14, 5][rank - 1], rank)
    attributes = {"strides": strides.tolist(), "dilations": dilations.tolist(), "pads": pads.ravel().tolist()}
    return kernel, attributes, image, (image + pads.sum(0) - extent) // strides + 1


def test_col2im_matches_the_reference():
    for random, type_name in trials(TYPES[:-1], 3):
        kernel, attributes, image, blocks = random_window(random, random.integers(1, 4))
        x = random_values(random, (2, 3 * kernel.prod(), blocks.prod()), type_name)
        y = run_threaded("Col2Im", x, image, kernel, **attributes)
        if type_name in FLOATS:
            exact = in_reference("Col2Im", x.astype(np.float64), image, kernel, **attributes)
            assert_close(y, exact, type_name, scale=4)
        else:
            assert_same(y, in_reference("Col2Im", x, image, kernel, **attributes))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_col2im_keeps_many_small_planes_apart(dtype):
    x = np.random.default_rng(0).integers(0, 9, (7, 19 * 4, 49)).astype(dtype)
    shapes = np.array([8, 8]), np.array([2, 2])
    assert_same(run_threaded("Col2Im", x, *shapes), in_reference("Col2Im", x, *shapes))


def deformed_convolution(x, w, offset, b, mask, group, offset_group, strides, dilations, pads):
    """Weighs every pixel of x by a tent along each axis, so that it needs no indices."""
    rank, (batch, channels), outputs = x.ndim - 2, x.shape[:2], offset.shape[2:]
    taps, places = (np.indices(shape).reshape(rank, -1) for shape in (w.shape[2:], outputs))
    offset = offset.reshape(batch, offset_group, taps.shape[1], rank, -1)
    weights = mask.reshape(*offset.shape[:3], -1, 1)
    for axis in range(rank):
        at = (
            offset[:, :, :, axis]
            + taps[axis, :, None] * dilations[axis]
            + places[axis] * strides[axis]
            - pads[axis]
        )
        tent = np.maximum(1 - np.abs(at[..., None] - np.arange(x.shape[2 + axis])), 0)
        weights = (weights[..., None] * tent[..., None, :]).reshape(*at.shape, -1)
    planes = x.reshape(batch, offset_group, channels // offset_group, -1)
    samples = planes @ weights.reshape(batch, offset_group, -1, planes.shape[-1]).swapaxes(2, 3)
    y = w.reshape(group, len(w) // group, -1) @ samples.reshape(batch, group, -1, math.prod(outputs))
    return (y.reshape(batch, len(w), -1) + b[:, None]).reshape(batch, len(w), *outputs)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_deform_conv_matches_a_sum_over_all_pixels(rank):
    for random, type_name in trials(FLOATS, 2):
        kernel, attributes, image, outputs = random_window(random, rank)
        group, offset_group = random.choice([1, 2, 3], 2).tolist()
        channels, filters, taps = (
            random.choice([6, 18, 150]),
            6 * random.integers(1, 4),
            offset_group * kernel.prod(),
        )
        shapes = [(2, channels, *image), (filters, channels // group, *kernel), (2, taps * rank, *outputs)]
        inputs = [
            random_values(random, shape, type_name) for shape in [*shapes, (filters,), (2, taps, *outputs)]
        ]
        inputs[2] = (np.round(inputs[2].astype(np.float64) * 32) / 16).astype(dtype_of(type_name))
        attributes |= {"group": group, "offset_group": offset_group}
        exact = deformed_convolution(*(x.astype(np.float64) for x in inputs), **attributes)
        assert_close(
            run_threaded("DeformConv", *inputs, **attributes), exact, type_name, scale=np.abs(exact).max()
        )


def test_deform_conv_reads_zeros_at_wild_offsets_and_from_no_channels():
    offset = floats(np.nan, np.inf, -3e38, 0).reshape(1, 1, 4)
    for channels, last in (1, 8), (0, 7):
        x, w = np.ones((1, channels, 4), np.float32), np.ones((1, channels, 1), np.float32)
        assert_same(run("DeformConv", x, w, offset, floats(7)), floats([[7, 7, 7, last]]))


X = np.ones((1, 4, 4, 4), np.float32)
W, OFFSET = np.ones((2, 4, 3, 3), np.float32), np.ones((1, 18, 2, 2), np.float32)
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "axes": [2]}


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("Resize", [X], {}, "either scales or sizes"),
        ("Resize", [X, None, floats(1, 1, 2, 2), ints(1, 4, 8, 8)], {}, "cannot both be given"),
        ("Resize", [X, None, floats(2, 2)], {}, r"scales must be a list of 4 values.*\[2\]"),
        ("Resize", [X, None, floats(1, 1, np.nan, 1)], {}, "finite and above 0, not nan"),
        ("Resize", [X, None, floats(1, 1, 1e30, 1)], {}, "too large"),
        ("Resize", [X, None, None, ints(1, 4, -1, 4)], {}, "must not be negative"),
        ("Resize", [X, None, None, ints(1, 1, 1, 2**31)], {}, "from 4 to 2147483648"),
        ("Resize", [X[:, :, :0], None, None, ints(1, 4, 4, 4)], {}, "empty axis"),
        ("Resize", [X, None, floats(2, 2)], {"axes": [2, -2]}, "axis 2 is listed twice"),
        ("Resize", [X, None, floats(2)], CROP, "needs the input roi"),
        ("Resize", [X, floats(0, np.inf), floats(2)], CROP, "from 0 to inf"),
        ("Resize", [X > 0, None, floats(1, 1, 2, 2)], {"mode": "linear"}, "only the mode nearest"),
        ("DepthToSpace", [X], {"blocksize": 0}, "blocksize must be from 1"),
        ("DepthToSpace", [X], {"blocksize": 3}, "channels must be a multiple of 9, not 4"),
        ("SpaceToDepth", [X], {"blocksize": 3}, "height must be a multiple of 3, not 4"),
        ("GridSample", [X, X], {}, "2 coordinates"),
        ("GridSample", [X[:, :, :0], X[..., :2]], {"padding_mode": "border"}, "no pixels to pad with"),
        ("AffineGrid", [X[0, :1, :2, :3], ints(2, 1, 4, 4)], {}, "must have the batch of theta"),
        ("AffineGrid", [X[0], ints(4, 1, 4, 4)], {}, "theta must be"),
        ("RoiAlign", [X, floats([0, 0, 1, 1]), ints(1)], {}, "image 1, but the batch has 1"),
        ("RoiAlign", [X, floats([0, np.nan, 1, 1]), ints(0)], {}, "region 0 holds nan"),
        ("RoiAlign", [X, floats([0, -3e38, 1, 3e38]), ints(0)], {}, "too large"),
        ("RoiAlign", [X, floats([0, 0, 1, 1]), ints(0)], {"sampling_ratio": 2**40}, "from 0 to 1024"),
        ("MaxRoiPool", [X, floats([-1, 0, 0, 1, 1])], {"pooled_shape": [1, 1]}, "image -1"),
        ("MaxRoiPool", [X, floats([0, 0, 0, 1, 1])], {"pooled_shape": [1, 0]}, "not 1 and 0"),
        ("NonMaxSuppression", [X[0], X[0, :, :, :3]], {}, r"\[4,4,4\] and \[4,4,3\]"),
        ("NonMaxSuppression", [X[0], X[0], ints(1), floats(2)], {}, "from 0 to 1, not 2"),
        ("CenterCropPad", [X, ints(2, 2)], {}, "must list 4 lengths, not 2"),
        ("Col2Im", [X[0], ints(4, 4), ints(2, 2)], {}, r"\[3,3\] blocks"),
        ("Col2Im", [X[0], ints(4, 4), ints(3, 3)], {}, "multiple of a block's 9"),
        ("DeformConv", [X, W, OFFSET], {"group": 2}, "must have 2 channels"),
        ("DeformConv", [X, W, OFFSET], {"offset_group": 3}, "3 does not divide the 4 channels"),
        ("DeformConv", [X, W, OFFSET], {"dilations": [1, 2]}, "spans 5"),
        ("DeformConv", [X, W, OFFSET, None, OFFSET], {}, r"mask must have shape \[1,9,2,2\]"),
    ],
)
def test_bad_input_is_named(name, inputs, attributes, message):
    with pytest.raises(opweave.Error, match=f"node 'subject' \\({name}\\).*{message}"):
        run(name, *inputs, **attributes)
