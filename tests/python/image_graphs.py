"""Seeded networks of convolutions, with the nodes that fold into them and near misses of those."""

import numpy as np

from layer_graphs import LayerGraph


class ImageGraph(LayerGraph):
    """Each layer takes the name of an image of `self.shape`, and returns that of the next."""

    def __init__(self, seed):
        super().__init__("network", seed)

    def network(self):
        self.dtype = np.dtype("float32")
        rank = self.pick([1, 2, 2, 2, 2, 3])
        lengths = self.random.integers(3, [90, 40, 8][rank - 1], rank).tolist()
        self.shape = [self.pick([1, 1, 3]), self.pick([3, 16, 20]), *lengths]
        x = self.convolution(self.noise(*self.shape, fixed=self.pick([rank + 1] * 3 + [0])))
        layers = [self.convolution, self.residual, self.bottleneck, self.excitation, self.pool, self.joined]
        layers += [self.padded, self.grouped_normalization, self.upsampled, self.affine, self.activation]
        for _ in range(self.random.integers(1, 7)):
            x = self.pick(layers)(x)
        return None, x

    def spatial(self, *values):
        return [value for value in values for _ in self.shape[2:]]

    def channel_constant(self):
        channels = self.usually(self.shape[1], 1)
        return self.weight(*self.usually([channels, *self.spatial(1)], [self.shape[-1]], self.shape[1:]))

    def convolution(self, x, outputs=None, taps=None, stride=None, group=1):
        outputs, taps = outputs or self.pick([2, 16, 24, 70]), taps or self.pick([1, 3, 3, 5])
        stride = stride or self.pick([1, 1, 2])
        shape = (outputs, self.shape[1] // group, *self.spatial(taps))
        weights = (self.random.standard_normal(shape) / np.prod(shape[1:]) ** 0.5).astype(self.dtype)
        inputs = [self.constant(weights, self.dtype) if self.usually(True, False) else self.given(weights, 3)]
        inputs += self.pick([[], [self.weight(outputs)]])
        pads = self.spatial(taps // 2, taps // 2)
        padding = self.pick([{"pads": pads}, {"pads": pads}, {"auto_pad": "SAME_UPPER"}])
        y = self.add("Conv", x, *inputs, group=group, strides=self.spatial(stride), **padding)
        self.shape[1:] = [outputs, *(-(-length // stride) for length in self.shape[2:])]
        for follower in (self.affine, self.activation):
            y = follower(y) if self.random.random() < 0.5 else y
        return y

    def affine(self, x):
        kind = self.pick(["BatchNormalization", "Mul", "Add", "Sub", "Div"])
        channels = self.shape[1]
        positive = self.random.uniform(0.5, 2, channels)
        if kind == "BatchNormalization":
            statistics = [self.weight(channels) for _ in range(3)]
            return self.add(kind, x, *statistics, self.constant(positive, self.dtype))
        if kind == "Div":
            return self.add(kind, x, self.constant(positive.reshape(-1, *self.spatial(1)), self.dtype))
        return self.either_way(kind, x, self.channel_constant())

    def activation(self, x):
        kind = self.pick(
            ["Relu", "Clip", "LeakyRelu", "HardSwish", "HardSigmoid", "Tanh", "Silu", "Softsign"]
        )
        if kind == "Silu":
            return self.either_way("Mul", x, self.add("Sigmoid", x))
        bounds = [self.pick(["", self.constant(bound, self.dtype)]) for bound in (-0.5, 1)]
        return self.add(kind, x, *(bounds if kind == "Clip" else []))

    def residual(self, x):
        return self.activation(self.either_way("Add", x, self.convolution(x, self.shape[1], stride=1)))

    def bottleneck(self, x):
        before = list(self.shape)
        y = (
            self.convolution(x, self.pick([20, 96, 400]), self.usually(1, 3), 1)
            if self.pick([0, 1, 1])
            else x
        )
        y = self.convolution(y, self.shape[1], self.pick([3, 5]), group=self.shape[1])
        y = self.convolution(y, before[1], 1, self.usually(1, 2)) if self.pick([0, 1, 1]) else y
        return self.either_way("Add", x, y) if self.shape == before else y

    def excitation(self, x):
        before = list(self.shape)
        mean = self.add("ReduceMean", x, self.constant(range(2, len(before))))
        self.shape[2:] = self.spatial(1)
        gate = self.add("Sigmoid", self.convolution(mean, before[1], 1))
        self.shape = before
        return self.either_way("Mul", x, gate)

    def pool(self, x):
        window = {"kernel_shape": self.spatial(3), "pads": self.spatial(1, 1)}
        return self.add(self.pick(["MaxPool", "AveragePool"]), x, **window)

    def joined(self, x):
        before = list(self.shape)
        axis = self.pick([1, 1, -1, 0])
        y = self.add("Concat", x, self.convolution(x, before[1], stride=1), axis=axis)
        return self.add("Slice", y, *(self.constant([value]) for value in (1, before[axis] + 1, axis)))

    def padded(self, x):
        pads = [0, self.usually(0, 1), *self.spatial(2), 0, 0, *self.spatial(self.usually(1, -1))]
        self.shape = np.add(self.shape, np.reshape(pads, (2, -1)).sum(0)).tolist()
        filling = self.constant(self.usually(0, 1), self.dtype)
        return self.convolution(
            self.add("Pad", x, self.constant(pads), filling, mode=self.usually("constant", "edge"))
        )

    def grouped_normalization(self, x):
        groups = 2 - self.shape[1] % 2
        unit = [self.constant(np.full(groups, value), self.dtype) for value in (self.usually(1, 2), 0)]
        grouped = self.add("Reshape", x, self.constant([0, groups, -1]))
        y = self.add("InstanceNormalization", grouped, *unit, epsilon=0.1)
        y = self.add("Mul", self.add("Reshape", y, self.add("Shape", x)), self.channel_constant())
        return self.add("Add", y, self.channel_constant())

    def upsampled(self, x):
        if np.prod(self.shape) > 30_000:
            return x
        self.shape[2:] = [2 * length for length in self.shape[2:]]
        if self.pick([False, True]):
            return self.add("Resize", x, "", self.constant([1, 1, *self.spatial(2)], "float32"))
        group = 2 - self.shape[1] % 2
        weights = self.weight(self.shape[1], 3, *self.spatial(2))
        self.shape[1] = 3 * group
        return self.affine(self.add("ConvTranspose", x, weights, strides=self.spatial(2), group=group))
