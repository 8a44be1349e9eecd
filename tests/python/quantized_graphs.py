"""Seeded networks in which DequantizeLinear and QuantizeLinear surround each operator, with near misses."""

import numpy as np

from layer_graphs import LayerGraph


class QuantizedGraph(LayerGraph):
    """Scales are powers of two, so that float32 computes each layer exactly. A layer takes the name and the
    scale of an image of `self.shape`, and returns those of the next."""

    def __init__(self, seed):
        super().__init__("network", seed)

    def network(self):
        self.dtype, self.byte = np.dtype("float32"), self.pick([np.int8, np.uint8])
        self.shape = [self.pick([1, 2]), self.pick([3, 24, 70]), *self.random.integers(2, 14, 2).tolist()]
        x = self.convolution(*self.quantized(self.noise(*self.shape, fixed=4), 2**-5))
        layers = [self.convolution, self.depthwise, self.residual, self.residual, self.pool, self.joined]
        for _ in range(self.random.integers(1, 5)):
            x = self.pick(layers)(*x)
        return None, self.pick([self.classifier, lambda y, _: y])(*x)

    def quantized(self, x, scale, zero=None):
        byte = self.usually(self.byte, np.int8, np.uint8)
        zero = np.iinfo(byte).min + (self.pick([0, 101, 128]) if zero is None else zero)
        scaling = self.constant(scale, self.dtype), self.constant(zero, byte)
        return self.add("DequantizeLinear", self.add("QuantizeLinear", x, *scaling), *scaling), scale

    def weights_and_bias(self, shape, input_scale):
        scales = 2.0 ** self.random.integers(-8, -6, self.pick([(), shape[0]]))
        zeros = self.random.integers(-2, 3, scales.shape) * self.pick([0, 0, 1])
        weights = self.random.integers(-20, 21, shape), scales, zeros
        weights = map(self.constant, weights, ("int8", "float32", "int8"))
        bias = self.constant(self.random.integers(-999, 999, shape[0]), "int32")
        bias = bias, self.constant(scales * input_scale * self.usually(1, 2), self.dtype)
        return [self.add("DequantizeLinear", *inputs, axis=0) for inputs in (list(weights), bias)]

    def convolution(self, x, scale, outputs=None, stride=None, group=1):
        outputs, taps = outputs or self.pick([5, 16, 72]), self.pick([1, 3, 3])
        stride = stride or self.pick([1, 2])
        inputs = self.weights_and_bias((outputs, self.shape[1] // group, taps, taps), scale)
        # A dilation keeps the convolution of floats from Winograd, which is not exact.
        window = {
            "group": group,
            "strides": [stride] * 2,
            "dilations": [2, 1],
            "pads": [taps - 1, taps // 2] * 2,
        }
        y = self.add("Conv", x, *inputs[: self.pick([1, 2])], **window)
        self.shape[1:] = [outputs, *(-(-length // stride) for length in self.shape[2:])]
        if self.pick([True, False]):
            return self.quantized(y, 2**-5)
        return self.quantized(self.add("Relu", y), 2**-6, zero=self.usually(0, 9))

    def depthwise(self, x, scale):
        return self.convolution(x, scale, self.shape[1], group=self.shape[1])

    def residual(self, x, scale):
        y, _ = self.convolution(x, scale, self.shape[1], stride=1)
        x = self.usually(x, self.quantized(self.weight(self.shape[1], 1, 1), scale)[0])
        return self.quantized(self.either_way("Add", x, y), 2**-6, zero=128)

    def pool(self, x, scale):
        y = self.add("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4)
        return self.quantized(y, scale * self.usually(1, 2))

    def joined(self, x, scale):
        channels = self.shape[1]
        y, _ = self.convolution(x, scale, stride=1)
        self.shape[1] += channels
        return self.quantized(self.add("Concat", x, y, axis=1), 2**-5)

    def classifier(self, x, scale):
        flat, _ = self.quantized(self.add("Flatten", x), scale)
        inputs = self.weights_and_bias((7, int(np.prod(self.shape[1:]))), scale)
        return self.add("Gemm", flat, *inputs, transB=1)
