"""Resize, on images large enough for whole vectors, tiles and threads."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional

from helpers import assert_same
from image_calls import floats, in_both_layouts, in_onnxruntime, in_reference, in_torch, normal
from models import (
    FLOATS,
    TYPES,
    assert_close,
    ints,
    random_values,
    run,
    trials,
)

TRANSFORMS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def random_resizing(random):
    """A shape of 1 to 3 spatial axes, and another for it. Now and then its first two axes change too."""
    rank = random.integers(1, 4)
    longest = [700, 90, 20][rank - 1]
    shape = [random.integers(1, 3), random.choice([1, 3, 9, 20, 70]), *random.integers(1, longest, rank)]
    chances = [0.1, 0.1, *[0.85] * rank]
    sizes = [
        random.integers(1, 2 * n + 3) if random.random() < p else n
        for n, p in zip(shape, chances, strict=True)
    ]
    return tuple(shape), ints(*sizes)


class TestResize:
    @pytest.mark.parametrize("mode", ["linear", "cubic"])
    def test_filters_match_the_reference_in_both_layouts(self, mode):
        for random, type_name in trials([*FLOATS, "float32", "float32"], 5):
            shape, sizes = random_resizing(random)
            x = random_values(random, shape, type_name)
            attributes = {
                "mode": mode,
                "coordinate_transformation_mode": random.choice(TRANSFORMS),
                "antialias": random.integers(2),
                "exclude_outside": random.integers(2),
                "cubic_coeff_a": random.choice([-0.5, -0.75]),
            }
            y = in_both_layouts("Resize", x, None, None, sizes, **attributes)
            exact = in_reference("Resize", x.astype(np.float64), None, None, sizes, **attributes)
            assert_close(y, exact, type_name, scale=200 if type_name == "float64" else 4)

    @pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
    def test_narrow_images_and_sparse_taps_match_the_reference(self, mode):
        for random, type_name in trials(["float32", "float32", "float16", "float64"], 12):
            lengths = random.choice(
                [1, 2, 3, 7, 13, 40, 300], (2, 2), p=[0.15, 0.1, 0.2, 0.2, 0.15, 0.1, 0.1]
            )
            planes = (
                random.integers(1, 4),
                max(random.choice([1, 600, 9000]) // lengths.prod(axis=1).max(), 1),
            )
            x = random_values(random, (*planes, *lengths[0]), type_name)
            attributes = {"mode": mode, "exclude_outside": random.integers(2), "axes": [2, 3]}
            roi = None
            if mode != "nearest" and random.integers(2):
                attributes["coordinate_transformation_mode"] = "tf_crop_and_resize"
                roi = random.uniform(-0.2, 1.2, 4)
            elif mode == "nearest":
                attributes |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            y = in_both_layouts("Resize", x, roi, None, ints(*lengths[1]), **attributes)
            if mode == "nearest":
                rows, columns = (np.arange(new) * old // new for old, new in lengths.T)
                assert_same(y, x[:, :, rows][:, :, :, columns])
            else:
                exact = in_reference(
                    "Resize", x.astype(np.float64), roi, None, ints(*lengths[1]), **attributes
                )
                assert_close(y, exact, type_name, scale=2000 if type_name == "float64" else 4)

    @pytest.mark.parametrize("mode", ["linear", "cubic"])
    @pytest.mark.parametrize("transform", ["half_pixel", "align_corners"])
    @pytest.mark.parametrize("type_name", ["float32", "float16"])
    def test_shrinking_by_any_ratio_matches_pytorch_at_the_edges_too(self, mode, transform, type_name):
        for channels, sizes in itertools.product([2, 3, 33], [(13, 11), (30, 23), (5, 70), (2, 35), (61, 5)]):
            x = normal(1, channels, 61, 211).astype(type_name)
            attributes = {"mode": mode, "coordinate_transformation_mode": transform, "axes": [2, 3]}
            exact = in_torch(
                functional.interpolate,
                x,
                size=sizes,
                mode=f"bi{mode}",
                align_corners=transform == "align_corners",
            )
            assert_close(
                in_both_layouts("Resize", x, None, None, ints(*sizes), **attributes),
                exact,
                type_name,
                scale=4,
            )

    def test_nearest_picks_by_exact_coordinates_for_every_type(self):
        for random, type_name in trials([*TYPES, *["float32"] * 6], 2):
            shape, sizes = random_resizing(random)
            expected = x = random_values(random, shape, type_name)
            for axis, (old, new) in enumerate(zip(shape, sizes, strict=True)):
                expected = expected.take((2 * np.arange(new) + 1) * old // (2 * new), axis)
            assert_same(
                in_both_layouts("Resize", x, None, None, sizes, nearest_mode="round_prefer_ceil"), expected
            )

    @pytest.mark.parametrize("rounding", ROUNDINGS)
    def test_scales_that_are_not_exact_give_the_lengths_and_pixels_of_onnxruntime(self, rounding):
        x = normal(1, 1, 10, 30)
        for transform, scale in itertools.product(
            ["half_pixel", "asymmetric"], [0.3, 0.6, 0.7, 0.9, 1.2, 1.3, 2.3]
        ):
            inputs = x, None, floats(1, 1, scale, scale)
            attributes = {"coordinate_transformation_mode": transform, "nearest_mode": rounding}
            assert_same(run("Resize", *inputs, **attributes), in_onnxruntime("Resize", *inputs, **attributes))

    @pytest.mark.parametrize("mode", ["nearest", "linear"])
    @pytest.mark.parametrize(
        ("name", "opset", "scales"),
        [("Resize", 10, (0.6, 0.7)), ("Resize", 10, (0.4, 2.5)), ("Upsample", 9, (1.5, 3))],
    )
    def test_old_opsets_match_onnxruntime(self, name, opset, scales, mode):
        inputs = normal(2, 9, 11, 23), floats(1, 1, *scales)
        expected = in_onnxruntime(name, *inputs, opset=opset, mode=mode)
        np.testing.assert_allclose(
            in_both_layouts(name, *inputs, opset=opset, mode=mode), expected, atol=2e-5
        )

    @pytest.mark.parametrize("size", [(7, 50), (45, 9), (1, 1)])
    @pytest.mark.parametrize(
        ("mode", "antialias"), list(itertools.product(["linear", "cubic"], [False, True]))
    )
    def test_pytorch_s_exports_match_interpolate(self, size, mode, antialias):
        x = normal(1, 2, 20, 31)
        settings = {"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5} if antialias else {}
        y = run("Resize", x, None, None, ints(*size), axes=[2, 3], mode=mode, **settings)
        expected = in_torch(functional.interpolate, x, size=size, mode="bi" + mode, antialias=antialias)
        assert_close(y, expected, "float32", scale=2)

    @pytest.mark.parametrize("size", [(30, 20), (70, 3), (500, 1)])
    @pytest.mark.parametrize("mode", ["linear", "cubic"])
    def test_long_filters_on_many_rows_match_interpolate(self, size, mode):
        x = normal(2, 3, 70, 301)
        settings = {"antialias": 1, "exclude_outside": 1, "cubic_coeff_a": -0.5, "mode": mode}
        y = in_both_layouts("Resize", x, None, None, ints(2, 3, *size), **settings)
        expected = functional.interpolate(torch.tensor(x).double(), size, mode="bi" + mode, antialias=True)
        np.testing.assert_allclose(y, expected, atol=2e-6)

    @pytest.mark.parametrize("transform", ["half_pixel", "align_corners", "asymmetric"])
    @pytest.mark.parametrize("size", [(9, 12), (40, 30), (1, 1)])
    def test_a_filter_that_skips_most_columns_matches_the_same_in_float64(self, size, transform):
        x = normal(2, 9, 45, 121)
        x[0, 0, 1], x[1, 1, :, 1] = np.inf, np.inf
        inputs, settings = (None, None, ints(2, 9, *size)), {"coordinate_transformation_mode": transform}
        y = in_both_layouts("Resize", x, *inputs, mode="linear", **settings)
        exact = run("Resize", x.astype(np.float64), *inputs, mode="linear", **settings)
        np.testing.assert_allclose(y, exact, atol=2e-6)

    def test_a_long_axis_keeps_its_coordinates(self):
        """ONNX Runtime finds them in float32, and is 0.02 off here."""
        x = normal(1, 2, 48000)
        places = (np.arange(15840) + 0.5) * 48000 / 15840 - 0.5
        y = run("Resize", x, None, None, ints(1, 2, 15840), mode="linear")
        np.testing.assert_allclose(
            y[0], [np.interp(places, np.arange(48000), row) for row in x[0]], atol=2e-6
        )

    @pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
    def test_a_region_may_be_flipped_and_reach_outside(self, mode):
        inputs = (
            normal(1, 9, 40, 33).astype(np.float64),
            np.array([1.25, -0.125, -0.25, 0.75]),
            None,
            ints(70, 50),
        )
        attributes = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
        attributes |= {"mode": mode, "axes": [-1, 2]}
        expected = in_reference("Resize", *inputs, **attributes)
        assert_close(in_both_layouts("Resize", *inputs, **attributes), expected, "float64", scale=50)

    @pytest.mark.parametrize("type_name", ["uint8", "int8", "uint16", "int32"])
    def test_integers_round_to_even_and_saturate(self, type_name):
        x = random_values(np.random.default_rng(0), (1, 3, 9, 37), type_name)
        for mode, scales in ("linear", (1, 1, 2, 2)), ("cubic", (1, 1, 1, 2)):
            inputs = x, None, floats(*scales)
            assert_same(
                in_both_layouts("Resize", *inputs, mode=mode), in_reference("Resize", *inputs, mode=mode)
            )

    def test_axes_that_keep_their_length_are_never_shifted(self):
        x = normal(4, 4, 1, 1)
        attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "ceil"}
        assert_same(
            run("Resize", x, floats(), floats(), ints(4, 4, 3, 3), opset=11, **attributes), np.tile(x, (3, 3))
        )

    def test_an_infinity_without_weight_does_not_spread(self):
        attributes = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
        y = run("Resize", floats(1, -np.inf, 3), None, None, ints(5), **attributes)
        assert_same(y, floats(1, -np.inf, -np.inf, -np.inf, 3))
