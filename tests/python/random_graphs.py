"""Seeded graphs of elementwise nodes, with broadcasts, casts, matrix products and reshapes among them."""

import numpy as np
from onnx import helper, numpy_helper

from helpers import FUSED
from models import FLOATS, code_of, dtype_of

UNARY = ["Neg", "Abs", "Relu", "Floor", "Sign", "Identity"]
APPROXIMATE = ["Tanh", "Sigmoid", "Erf", "Softsign", "Gelu"]
BINARY = ["Add", "Sub", "Mul", "Max", "Min"]
# The type and shape noted for a value that no later node should pick.
ASIDE = "aside", ()


class RandomGraph:
    """With `exact`, it has only standard operators whose results are defined to the bit.

    With `large`, its tensors are large enough to be shared among threads.
    """

    def __init__(self, seed, exact=False, large=False):
        self.random = np.random.default_rng(seed)
        self.exact = exact
        lengths = [[1, 2, 3], [1, 5, 37, 140], [1, 3, 16, 64, 70, 96, 200, 1111]]
        if large:
            lengths = [[1, 3], [37, 140], [200, 515]]
        self.shape = tuple(int(self.pick(choices)) for choices in lengths)
        self.types = [*FLOATS, "float32", *([] if exact else ["int32"])]
        self.values, self.nodes, self.feed, self.weights = {}, [], {}, {}
        self.source(self.pick(self.types), self.shape, self.feed)
        steps = [self.unary, self.binary, self.binary, self.select, self.cast, self.variadic, self.reshape]
        steps += [] if exact else [self.product, self.product, self.two_outputs, self.reduce]
        for _ in range(self.random.integers(2, 40)):
            self.pick(steps)(self.recent())
        made = [name for node in self.nodes for name in node.output]
        self.outputs = [name for name in made if name == made[-1] or self.random.random() < 0.15]

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def recent(self):
        names = [name for name, (type_name, _) in self.values.items() if type_name in self.types]
        return self.pick(names[-3:] if self.random.random() < 0.8 else names)

    def source(self, type_name, shape, into=None):
        name = f"s{len(self.values)}"
        into = self.pick([self.feed, self.weights]) if into is None else into
        into[name] = np.asarray(3 * self.random.standard_normal(shape)).astype(dtype_of(type_name))
        self.values[name] = type_name, tuple(shape)
        return name

    def partner(self, name):
        """Another value of the same type: an old one, or a new one that broadcasts."""
        type_name = self.values[name][0]
        if self.random.random() < 0.5:
            return self.pick([other for other, (item, _) in self.values.items() if item == type_name])
        shape = [self.pick([1, length, length]) for length in self.shape]
        return self.source(type_name, shape[self.random.integers(4) :])

    def add(self, op_type, inputs, type_name=None, shape=None, **attributes):
        name = f"v{len(self.values)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], **attributes))
        shapes = [self.values[item][1] for item in inputs if item in self.values]
        self.values[name] = (
            type_name or self.values[inputs[-1]][0],
            np.broadcast_shapes(*shapes) if shape is None else shape,
        )
        return name

    def unary(self, x):
        if self.values[x][0] == "int32":
            return self.add("Neg", [x])
        return self.add(self.pick(UNARY if self.exact else UNARY + APPROXIMATE), [x])

    def binary(self, x):
        self.add(self.pick(BINARY[:3] if self.exact else BINARY), [x, self.partner(x)][:: self.pick([1, -1])])

    def select(self, x):
        self.add("Where", [self.add("Greater", [x, self.partner(x)], "bool"), self.partner(x), x])

    def cast(self, x):
        type_name = self.pick(self.types)
        if self.random.random() < 0.7:
            self.add("Cast", [x], type_name, to=code_of(type_name))
        else:
            self.add("CastLike", [x, self.recent()], shape=self.values[x][1])

    def variadic(self, x):
        type_name = self.values[x][0]
        # We round a sum of 16-bit floats once, and the reference at each step.
        if self.exact and type_name.endswith("16"):
            return
        op_type = "Max" if type_name == "int32" else self.pick(["Sum"] if self.exact else ["Sum", "Mean"])
        self.add(op_type, [x, *(self.partner(x) for _ in range(self.random.integers(4)))])

    def reshape(self, x):
        self.add("Reshape", [x, self.add("Shape", [x], *ASIDE)], *self.values[x])

    def product(self, x):
        type_name, shape = self.values[x]
        if len(shape) < 2:
            return
        if self.random.random() < 0.5:
            right = self.source(type_name, (shape[-1], self.shape[-1]))
        else:
            turned = self.source(type_name, (self.shape[-1], shape[-1]))
            right = self.add("Transpose", [turned])
            self.values[turned] = ASIDE
        self.values[right] = ASIDE
        self.add("MatMul", [x, right], type_name, (*shape[:-1], self.shape[-1]))

    def two_outputs(self, x):
        type_name, shape = self.values[x]
        if type_name == "int32":
            return
        inputs = [x, self.partner(x), self.partner(x)]
        names = [f"v{len(self.values)}", f"w{len(self.values)}"]
        self.nodes.append(helper.make_node("MulSharedInput", inputs, names, domain=FUSED))
        for name, other in zip(names, inputs[1:], strict=True):
            self.values[name] = type_name, np.broadcast_shapes(shape, self.values[other][1])

    def reduce(self, x):
        type_name, shape = self.values[x]
        self.add("ReduceMax", [x], type_name, (1,) * len(shape))

    def model(self, typed=False):
        declare = helper.make_empty_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "random",
            [
                helper.make_tensor_value_info(name, code_of(array.dtype.name), None)
                if typed
                else declare(name)
                for name, array in self.feed.items()
            ],
            [declare(name) for name in self.outputs],
            [numpy_helper.from_array(array, name) for name, array in self.weights.items()],
        )
        opsets = [helper.make_opsetid("", 22), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets)
