"""The image operators that `onnx.reference` lacks, or gets wrong for some opsets and types."""

import math

import numpy as np
from onnx.numpy_helper import saturate_cast
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_grid_sample, op_max_pool, op_resize, op_roi_align


def resized_asymmetrically(x, scales, mode):
    assert scales.shape == (x.ndim,)
    assert (scales > 0).all()
    y = x if mode == "nearest" else x.astype(np.float64)
    for axis, (length, scale) in enumerate(zip(x.shape, scales.tolist(), strict=True)):
        places = np.minimum(np.arange(int(length * scale)) / scale, length - 1)
        below, above = (y.take(rounded(places).astype(int), axis) for rounded in (np.floor, np.ceil))
        if mode == "nearest":
            y = above if scale < 1 else below
        else:
            y = below + (above - below) * (places % 1).reshape(-1, *[1] * (x.ndim - axis - 1))
    return y if mode == "nearest" else saturate_cast(y, x.dtype)


class Resize(op_resize.Resize):
    """The original lacks opset 10, and computes cubic weights in float32."""

    def _run(self, x, *inputs, **attributes):
        if self.run_params["opsets"][""] < 11:
            return (resized_asymmetrically(x, *inputs, attributes["mode"]),)
        return super()._run(x, *inputs, **{**attributes, "cubic_coeff_a": float(attributes["cubic_coeff_a"])})


class Upsample(OpRun):
    def _run(self, x, given=None, mode=None, scales=None, height_scale=None, width_scale=None):
        listed = scales if given is None else given
        scales = np.asarray([1, 1, height_scale, width_scale] if listed is None else listed)
        return (resized_asymmetrically(x, scales, mode),)


class RoiAlign(op_roi_align.RoiAlign):
    """Of opset 10, which has no shift."""

    def _run(self, *inputs, **attributes):
        return super()._run(*inputs, **{**attributes, "coordinate_transformation_mode": "output_half_pixel"})


class GridSample(op_grid_sample.GridSample_20):
    """The original computes its weights in the type of x, even if that is an integer."""

    def _run(self, x, grid, mode=None, **attributes):
        mode = mode.removeprefix("bi")
        if mode == "nearest" or x.dtype.kind == "f":
            return super()._run(x, grid, mode, **attributes)
        (y,) = super()._run(x.astype(np.float64), grid, mode, **attributes)
        return (np.maximum(y, np.iinfo(x.dtype).min).astype(x.dtype),)


class MaxPool(op_max_pool.MaxPool):
    """For a window that holds only padding the original gives NaN. PyTorch gives -inf."""

    def _run(self, x, **attributes):
        y, *indices = super()._run(x, **attributes)
        return (
            np.where(np.isnan(y) & ~np.isnan(x).any(), -np.inf, y) if x.dtype.kind == "f" else y,
            *indices,
        )


class MaxRoiPool(OpRun):
    def _run(self, x, rois, pooled_shape, spatial_scale):
        def bins(start, end, count):
            start, end = (math.trunc(v * spatial_scale + math.copysign(0.5, v)) for v in (start, end))
            size = max(end - start + 1, 1)
            edges = [(start + size * i // count, start - (-size * (i + 1) // count)) for i in range(count)]
            return [slice(max(first, 0), max(last, 0)) for first, last in edges]

        assert spatial_scale > 0
        y = np.zeros((len(rois), x.shape[1], *pooled_shape), x.dtype)
        for region, (image, left, top, right, bottom) in enumerate(rois):
            assert int(image) >= 0
            for row, down in enumerate(bins(top, bottom, pooled_shape[0])):
                for column, across in enumerate(bins(left, right, pooled_shape[1])):
                    if (pixels := x[int(image), :, down, across]).size:
                        y[region, :, row, column] = pixels.max((1, 2))
        return (y,)


def mended_image_operators(opset):
    """For the `new_ops` of a ReferenceEvaluator."""
    return [Upsample, GridSample, MaxPool, MaxRoiPool, Resize, *[RoiAlign] * (opset < 16)]
