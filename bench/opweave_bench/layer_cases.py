"""Layers of image networks, with every size drawn at random: usual ones, and many that no network has."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .model_files import Feed

_Shape = tuple[int, ...]

_MOST_ELEMENTS = 7_000_000
_MOST_PRODUCTS = 1_000_000_000
_BATCHES = [1, 1, 1, 1, 2, 8, 32]
_CHANNELS = [1, 2, 3, 4, 8, 16, 17, 24, 32, 48, 64, 96, 100, 128, 256, 512, 960]
_MATRIX_LENGTHS = [1, 2, 3, 5, 8, 16, 31, 64, 100, 128, 384, 768, 1000, 3072, 10_000]
_PIXELS: list[_Shape] = [
    *((length,) for length in (16, 100, 1000, 3000, 16_000, 48_000)),
    *((side, side) for side in (1, 2, 7, 8, 13, 14, 28, 32, 40, 56, 80, 112, 224, 299, 512)),
    *[(3, 5), (19, 33), (64, 301), (1, 1000), (1000, 1), (480, 640), (720, 1280), (1080, 1920)],
    *[(5, 7, 9), (8, 8, 8), (16, 32, 32), (4, 56, 56)],
]


@dataclass(frozen=True)
class Drawn:
    """An input with random elements."""

    shape: _Shape
    dtype: str = "float32"
    is_constant: bool = False

    def __str__(self) -> str:
        return f"{'constant ' * self.is_constant}{self.dtype}{list(self.shape)}"

    def array(self, random: np.random.Generator) -> np.ndarray:
        if self.dtype == "float32":
            return random.standard_normal(self.shape, np.float32)
        # Bytes this small overflow no 16-bit sum, in which ONNX Runtime may add them.
        return random.integers(0, 60, self.shape).astype(self.dtype)


@dataclass(frozen=True)
class Layer:
    operator: str
    inputs: list[Drawn | np.ndarray]
    attributes: dict[str, Any]
    output_size: int
    products: int = 0

    def __str__(self) -> str:
        listed = [item for item in self.inputs if isinstance(item, Drawn) or item.size > 1]
        settings = [f"{name}={value}" for name, value in self.attributes.items()]
        return " ".join([self.operator, *map(str, listed), *settings])

    def is_affordable(self) -> bool:
        sizes = [self.output_size, *(math.prod(item.shape) for item in self.inputs)]
        return max(sizes) <= _MOST_ELEMENTS and self.products <= _MOST_PRODUCTS

    def model(self) -> tuple[bytes, Feed]:
        random = np.random.default_rng(0)
        feed, constants = {}, []
        names = [f"x{index}" for index in range(len(self.inputs))]
        for name, item in zip(names, self.inputs, strict=True):
            array = item.array(random) if isinstance(item, Drawn) else item
            if isinstance(item, Drawn) and not item.is_constant:
                feed[name] = array
            else:
                constants.append(numpy_helper.from_array(array, name))
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in feed.items()
        ]
        result = TensorProto.INT32 if "Integer" in self.operator else inputs[0].type.tensor_type.elem_type
        node = helper.make_node(self.operator, names, ["y"], **self.attributes)
        graph = helper.make_graph(
            [node], "layer", inputs, [helper.make_tensor_value_info("y", result, None)], constants
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
        return model.SerializeToString(), feed


def _image(random: Random) -> _Shape:
    return random.choice(_BATCHES), random.choice(_CHANNELS), *random.choice(_PIXELS)


def _window(
    random: Random, pixels: _Shape, lengths: list[int], dilates: bool = False, is_transposed: bool = False
) -> tuple[dict[str, list[int]], int]:
    """Its attributes, and how many outputs it has."""
    length = random.choice(lengths)
    dilation = random.choice([2, 4, 12]) if dilates and random.random() < 0.15 else 1
    kernel = [length if is_transposed else min(length, (side - 1) // dilation + 1) for side in pixels]
    extents = [(taps - 1) * dilation + 1 for taps in kernel]
    stride = random.choice([1, 1, 2, 2, length])
    is_padded = stride < length and random.random() < 0.7
    pads = [(extent - is_transposed) // 2 * is_padded for extent in extents]
    outputs = math.prod(
        (side - 1) * stride + extent - 2 * pad if is_transposed else (side + 2 * pad - extent) // stride + 1
        for side, pad, extent in zip(pixels, pads, extents, strict=True)
    )
    window = {"kernel_shape": kernel, "strides": [stride] * len(pixels), "pads": pads * 2}
    return window | ({"dilations": [dilation] * len(pixels)} if dilation > 1 else {}), outputs


def _resize(random: Random) -> Layer:
    x = _image(random)
    factor = random.choice([0.1, 0.125, 0.25, 0.33, 0.5, 0.7, 1.3, 2, 2, 3, 4, 8])
    y = (*x[:2], *(max(int(side * factor), 1) for side in x[2:]))
    if random.random() < 0.5:
        y = (*x[:2], *random.choice([pixels for pixels in _PIXELS if len(pixels) == len(x) - 2]))
    if len(x) == 4 and random.random() < 0.2:
        x, y = ((shape[0], *shape[2:], shape[1]) for shape in (x, y))
    mode = random.choice(["nearest", "linear", "linear", "cubic"])
    attributes = {"mode": mode, "antialias": int(mode != "nearest" and random.random() < 0.2)}
    absent = np.zeros(0, np.float32)
    return Layer("Resize", [Drawn(x), absent, absent, np.array(y)], attributes, math.prod(y))


def _pool(random: Random) -> Layer:
    x = _image(random)
    operator = random.choice(
        [*["MaxPool", "AveragePool"] * 3, "LpPool", "GlobalMaxPool", "GlobalAveragePool"]
    )
    if operator.startswith("Global"):
        return Layer(operator, [Drawn(x)], {}, x[0] * x[1])
    window, pixels = _window(random, x[2:], [1, 2, 2, 3, 3, 4, 5, 7, 9, 13, 32])
    outputs = x[0] * x[1] * pixels
    # A tap of a pool shares no load with another, and so costs many products.
    return Layer(operator, [Drawn(x)], window, outputs, 20 * outputs * math.prod(window["kernel_shape"]))


def _convolution(random: Random, operators: tuple[str, ...]) -> Layer:
    x = _image(random)
    channels, outputs = x[1], random.choice(_CHANNELS)
    group = math.gcd(random.choice([1, 1, 1, 1, 2, 4, 32]), channels, outputs)
    if random.random() < 0.25:
        group, outputs = channels, channels * random.choice([1, 1, 1, 2])
    operator = random.choice(operators)
    lengths = [1, 1, 2, 3, 3, 3, 4, 5, 7, 11, 16]
    window, pixels = _window(random, x[2:], lengths, dilates=True, is_transposed=operator == "ConvTranspose")
    w = (outputs, channels // group, *window["kernel_shape"])
    products = x[0] * pixels * math.prod(w)
    inputs: list[Drawn | np.ndarray] = [Drawn(x), Drawn(w, is_constant=True)]
    if operator == "ConvTranspose":
        inputs[1] = Drawn((channels, outputs // group, *w[2:]), is_constant=True)
        products = x[0] * math.prod(x[2:]) * math.prod(w)
    elif operator != "Conv":
        inputs = _quantized(
            operator, x, Drawn(w, "uint8" if operator == "ConvInteger" else "int8", is_constant=True)
        )
    return Layer(operator, inputs, window | {"group": group}, x[0] * outputs * pixels, products)


def _quantized(operator: str, x: _Shape, w: Drawn) -> list[Drawn | np.ndarray]:
    zero, w_zero, scale = np.array(3, np.uint8), np.array(0, w.dtype), np.array(0.02, np.float32)
    if "Integer" in operator:
        return [Drawn(x, "uint8"), w, zero, w_zero]
    return [Drawn(x, "uint8"), scale, zero, w, scale, w_zero, np.array(2, np.float32), zero]


def _integer_product(random: Random) -> Layer:
    rows, depth, columns = random.choices(_MATRIX_LENGTHS, k=3)
    batch: _Shape = random.choice([(), (), (), (12,), (100,)])
    w = Drawn(
        (*batch, depth, columns),
        random.choice(["int8", "int8", "uint8"]),
        not batch and random.random() < 0.7,
    )
    operator = random.choice(["MatMulInteger", "QLinearMatMul"])
    outputs = math.prod(batch) * rows * columns
    return Layer(operator, _quantized(operator, (*batch, rows, depth), w), {}, outputs, outputs * depth)


LAYER_KINDS: dict[str, Callable[[Random], Layer]] = {
    "Resize": _resize,
    "Pooling": _pool,
    "Convolution": lambda random: _convolution(random, ("Conv", "Conv", "Conv", "ConvTranspose")),
    "Quantised convolution": lambda random: _convolution(
        random, ("QLinearConv", "QLinearConv", "ConvInteger")
    ),
    "Quantised products": _integer_product,
}


def layers_of(kind: str, seed: int) -> Iterator[Layer]:
    """Without end."""
    random = Random(seed)
    while True:
        if (layer := LAYER_KINDS[kind](random)).is_affordable():
            yield layer
