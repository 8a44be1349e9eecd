"""Convolutions with seeded attributes, and PyTorch's answers to them in float64."""

import numpy as np
import torch
from torch.nn import functional

from models import dtype_of

CHANNELS = [1, 2, 3, 5, 8, 16, 17, 24, 40, 65]


def tensor(array):
    return torch.from_numpy(np.asarray(array, np.float64))


def padding(pads):
    """ONNX's list in PyTorch's order."""
    rank = len(pads) // 2
    return [pads[axis + side] for axis in reversed(range(rank)) for side in (0, rank)]


def convolved(x, w, b=None, pads=None, strides=1, dilations=1, group=1):
    rank = x.ndim - 2
    padded = functional.pad(tensor(x), padding(pads or [0] * 2 * rank))
    bias = None if b is None else tensor(b)
    return getattr(functional, f"conv{rank}d")(padded, tensor(w), bias, strides, 0, dilations, group).numpy()


def spread(x, w, b, pads, strides, dilations, group, output_padding):
    """ConvTranspose."""
    whole = getattr(functional, f"conv_transpose{x.ndim - 2}d")(
        tensor(x), tensor(w), None, strides, 0, output_padding, group, dilations
    )
    cropped = functional.pad(whole, [-amount for amount in padding(pads)]).numpy()
    return cropped if b is None else cropped + np.asarray(b, np.float64).reshape(-1, *[1] * (x.ndim - 2))


def random_call(random, type_name, transposed=False):
    """The inputs and attributes of an ordinary, a grouped or a depthwise convolution."""
    rank = random.choice([1, 2, 2, 2, 3])

    def per_axis(*choices):
        return random.choice(choices, rank).tolist()

    inputs, outputs = random.choice(CHANNELS[: 6 if rank == 3 else None], 2)
    group = int(random.choice([1, 1, 1, 2, 3]))
    if random.random() < 0.3:
        group, inputs, outputs = int(random.choice(CHANNELS[1:])), 1, random.choice([1, 1, 1, 2])
    kernel = per_axis(1, 1, 2, 3, 3, 5, 7) if rank < 3 else per_axis(1, 2, 3)
    strides, dilations = per_axis(1, 1, 2, 2, 3), per_axis(1, 1, 1, 2, 3)
    extents = [(taps - 1) * step + 1 for taps, step in zip(kernel, dilations, strict=True)]
    pads = per_axis(0, 0, 1, 2, 4) + per_axis(0, 0, 1, 3)
    lengths = random.integers(1, [300, 20, 7][rank - 1], rank)
    attributes = {"strides": strides, "dilations": dilations, "group": group}
    if transposed:
        wholes = (lengths - 1) * strides + extents
        pads = np.minimum(pads, np.tile((wholes - 1) // 2, 2)).tolist()
        attributes["output_padding"] = random.integers(0, np.maximum(strides, dilations)).tolist()
    else:
        lengths = np.maximum(lengths, np.subtract(extents, pads[:rank]) - pads[rank:])
    weights = (group * inputs, outputs) if transposed else (group * outputs, inputs)
    shapes = [(random.integers(1, 4), group * inputs, *lengths), (*weights, *kernel), (group * outputs,)]
    arrays = [random.standard_normal(shape).astype(dtype_of(type_name)) for shape in shapes]
    return [*arrays[:2], arrays[2] if random.random() < 0.7 else None], attributes | {"pads": pads}
