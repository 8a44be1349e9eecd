"""Seeded graphs that spell out a layer, in which any detail may be a near miss."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import opweave


class LayerGraph:
    """`is_exact` says that no near miss was planted, so that `kernel` must replace the layer."""

    def __init__(self, kind, seed):
        self.random = np.random.default_rng(seed)
        self.dtype = np.dtype(self.pick(["float32", "float32", "float64"]))
        self.nodes, self.feed, self.weights, self.declared, self.extra_outputs = [], {}, {}, [], []
        self.is_exact = True
        self.may_miss = seed % 3 != 0
        self.kernel, self.result = getattr(self, kind)()

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def usually(self, usual, *misses):
        if not self.may_miss or self.random.random() < 0.88:
            return usual
        self.is_exact = False
        return self.pick(misses)

    def add(self, op_type, *inputs, **attributes):
        self.nodes.append(helper.make_node(op_type, inputs, [f"v{len(self.nodes)}"], **attributes))
        if self.may_miss and self.random.random() < 0.02:
            self.is_exact = False
            self.extra_outputs += self.nodes[-1].output
        return self.nodes[-1].output[0]

    def either_way(self, op_type, a, b):
        return self.add(op_type, *[a, b][:: self.pick([1, -1])])

    def constant(self, value, dtype="int64"):
        self.weights[name := f"c{len(self.weights)}"] = np.array(value, dtype)
        return name

    def number(self, usual, *misses):
        shape = self.usually(self.pick([(), (1,)]), (1,) * 6)
        return self.constant(np.full(shape, self.usually(usual, *misses)), self.dtype)

    def weight(self, *shape):
        return self.constant(self.random.standard_normal(shape), self.dtype)

    def given(self, array, fixed=0):
        """An input that declares the lengths of its last `fixed` axes, and one name for the others."""
        self.feed[name := f"x{len(self.feed)}"] = array
        shape = ["n"] * (array.ndim - fixed) + list(array.shape[array.ndim - fixed :])
        self.declared.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)
        )
        return name

    def noise(self, *shape, fixed=0):
        return self.given(self.random.standard_normal(shape).astype(self.dtype), fixed)

    def rows(self, length):
        return self.noise(*self.pick([(), (3,), (2, 5), (0, 2)]), length, fixed=self.usually(1, 0))

    def normalization(self):
        length, centres = self.pick([2, 7, 33]), self.pick([True, False])
        x = self.rows(self.usually(length, 1))

        def mean(y):
            return self.add(
                "ReduceMean", y, self.constant([self.usually(-1, 0)]), keepdims=self.usually(1, 0)
            )

        c = self.add("Sub", x, mean(self.usually(x, self.rows(length)))) if centres else x
        square = self.add("Mul", c, c) if self.pick([0, 1]) else self.add("Pow", c, self.number(2, 4))
        floored = self.either_way(
            "Add", mean(square), self.usually(self.number(0.01, 1), self.constant([1] * length, self.dtype))
        )
        match self.pick(["divide", "reciprocal", "one over", "power"]):
            case "divide":
                y = self.add("Div", c, self.add("Sqrt", floored))
            case "reciprocal":
                y = self.either_way("Mul", c, self.add("Reciprocal", self.add("Sqrt", floored)))
            case "one over":
                y = self.either_way("Mul", c, self.add("Div", self.number(1, 2), self.add("Sqrt", floored)))
            case _:
                y = self.either_way("Mul", c, self.add("Pow", floored, self.number(-0.5, 0.5, -1)))
        for op_type in ["Mul", "Add"][: 1 + centres]:
            y = self.either_way(
                op_type, y, self.weight(*self.usually((length,), (1,), (4, 1, 1, length), (3, 1)))
            )
        return "LayerNormalization" if centres else "RMSNormalization", y

    def gelu(self):
        x = self.rows(19)
        other = self.usually(x, self.rows(19))
        if self.pick([0, 1]):
            op_type, factor = self.pick([("Div", 2**0.5), ("Mul", 0.5**0.5)])
            curve = self.add("Erf", self.add(op_type, other, self.number(factor, 1.01 * factor, -factor)))
        else:
            cube = (
                self.add("Mul", x, self.add("Mul", x, x))
                if self.pick([0, 1])
                else self.add("Pow", x, self.number(3, 2))
            )
            inner = self.either_way("Add", other, self.either_way("Mul", cube, self.number(0.044715, 0.05)))
            curve = self.add(
                self.usually("Tanh", "Erf"), self.either_way("Mul", inner, self.number(0.7978846, 0.8))
            )
        factors = [
            x,
            self.number(0.5, 0.25),
            self.either_way(self.usually("Add", "Sub"), curve, self.number(1, 2)),
        ]
        a, b, c = (factors[index] for index in self.random.permutation(3))
        return "Gelu", self.either_way("Mul", self.either_way("Mul", a, b), c)

    def silu(self):
        x = self.rows(19)
        y = self.either_way(
            "Mul", x, self.add(self.usually("Sigmoid", "Tanh"), self.usually(x, self.rows(19)))
        )
        if self.pick([0, 1]):
            return "MulSigmoid", y
        return "MulMulSigmoid", self.either_way(
            "Mul", y, self.noise(*self.pick([(19,), (1,), (4, 1, 1, 19)]))
        )

    def rotary(self):
        half = self.pick([1, 4, 19])
        x = self.noise(2, 2 * half, 2 * half, fixed=self.usually(1, 0))
        axis = self.usually(self.pick([-1, 2]), 1)

        def cut(start, end, step=1):
            return self.add("Slice", x, *(self.constant([item]) for item in (start, end, axis, step)))

        low = cut(*self.usually((0, half), (half, 2 * half), (0, 2 * half, 2), (half - 1, -999, -1)))
        high = cut(*self.usually((self.pick([half, -half]), 2**62), (0, half), (1, half + 1)))
        if self.pick([0, 0, 1]):
            return "RotaryEmbedding", self.rotated(low, high, half, axis)
        parts = [self.add(self.usually("Neg", "Abs"), high), low][:: self.usually(1, -1)]
        cos, sin = (self.noise(*self.pick([(2 * half, 2 * half), (1,), (3, 1, 1, 2 * half)])) for _ in "ab")
        turned = self.either_way("Mul", self.add("Concat", *parts, axis=axis), sin)
        straight = self.either_way("Mul", self.usually(x, self.noise(2 * half)), cos)
        return "RotaryEmbedding", self.either_way(self.usually("Add", "Sub"), straight, turned)

    def rotated(self, low, high, half, axis):
        cos, sin = (self.noise(self.usually(half, 1), fixed=1) for _ in "ab")
        real = self.add("Sub", self.either_way("Mul", low, cos), self.either_way("Mul", high, sin))
        terms = self.either_way("Mul", high, self.usually(cos, sin)), self.either_way("Mul", low, sin)
        return self.add("Concat", real, self.either_way(self.usually("Add", "Sub"), *terms), axis=axis)

    def heads(self, batch, heads, length, size, repeats):
        x = self.noise(self.pick([batch, batch, 1]), heads, length, size)
        if repeats == 1:
            return x
        axis = self.usually(2, 1)
        shape = [batch, heads, length, size]
        shape.insert(axis, repeats)
        spread = self.add("Expand", self.add("Unsqueeze", x, self.constant([axis])), self.constant(shape))
        return self.add("Reshape", spread, self.constant([batch, heads * repeats, length, size]))

    def masked(self, scores, shape):
        axes = [self.pick([length, 1]) for length in shape][self.pick([0, 0, 1, 3]) :]
        axes = self.usually(axes, [2, 1, 1, 1, 1])
        hidden = self.pick([-np.inf, np.finfo("f4").min])
        seen = self.random.random(axes) < 0.7
        if self.pick([0, 1]):
            bias = np.where(seen, self.random.standard_normal(axes), hidden).astype(self.dtype)
            return self.either_way(self.usually("Add", "Min"), scores, self.given(bias))
        fill = self.number(hidden, -5)
        return self.add(
            "Where", *self.pick([(self.given(seen), scores, fill), (self.given(~seen), fill, scores)])
        )

    def attention(self):
        batch, heads, repeats = self.pick([1, 2]), self.pick([2, 3]), self.pick([1, 1, 2])
        queries, keys, size = self.pick([1, 5, 40]), self.pick([1, 5, 70]), self.pick([4, 16])
        q = self.noise(
            *[self.pick([batch, 1]), self.pick([heads * repeats, 1]), queries, size][
                self.pick([0, 0, 1, 2]) :
            ]
        )
        k = self.heads(batch, heads, keys, size, repeats)
        v = self.heads(batch, heads, keys, 6, repeats)
        if self.pick([0, 1]):
            k = self.add("Transpose", k, perm=[0, 1, 3, 2])
        else:
            flat = self.add("Reshape", k, self.constant([-1, keys, size]))
            shape = self.add(
                "Gather", self.add("Shape", k), self.constant(self.usually([0, 1, 3, 2], [1, 0, 3, 2]))
            )
            k = self.add("Reshape", self.add("Transpose", flat, perm=[0, 2, 1]), shape)
        if self.pick([0, 1]):
            q, k = (self.either_way("Mul", item, self.number(0.5, 0, -1)) for item in (q, k))
        scores = self.add("MatMul", q, k)
        if self.pick([0, 1]):
            scores = self.add(
                self.pick(["Mul", "Div"]), scores, self.usually(self.number(-2, 0), self.weight(keys))
            )
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            scores = self.masked(scores, [batch, heads * repeats, queries, keys])
        weights = self.add(self.usually("Softmax", "Sigmoid"), scores)
        if self.nodes[-1].op_type == "Softmax":
            self.nodes[-1].attribute.append(
                helper.make_attribute("axis", self.usually(self.pick([-1, 3]), 2))
            )
        if self.pick([0, 1]):
            weights = self.add("Where", self.add("IsNaN", weights), self.number(0, 1), weights)
        return "Attention", self.add("MatMul", weights, v)

    def projections(self):
        x = self.noise(2, 7, 32, fixed=1)
        shared, parts = self.weight(32, 32), []
        for _ in "qkv":
            weight = self.usually(self.weight(32, 32), shared, self.noise(32, 32))
            y = self.add("MatMul", self.usually(x, self.noise(2, 7, 32)), weight)
            if self.pick([0, 1, 1]):
                y = self.either_way("Add", y, self.weight(*self.usually((32,), (7, 32), (1,))))
            parts.append(self.add("Reshape", y, self.constant([0, 0, 2, 16])))
        q, k, v = (self.add("Transpose", item, perm=[0, 2, 1, 3]) for item in parts)
        scores = self.add(
            "MatMul",
            self.add("Mul", q, self.constant(0.01, self.dtype)),
            self.add("Transpose", k, perm=[0, 1, 3, 2]),
        )
        y = self.add("Transpose", self.add("MatMul", self.add("Softmax", scores), v), perm=[0, 2, 1, 3])
        return "Split", self.add("Reshape", y, self.constant([0, 0, -1]))

    def model(self, in_branch=False):
        names = list(dict.fromkeys([self.result, *self.extra_outputs]))
        nodes, outputs = self.nodes, list(map(helper.make_empty_tensor_value_info, names))
        weights = [numpy_helper.from_array(array, name) for name, array in self.weights.items()]
        if in_branch:
            branch = helper.make_graph(nodes, "branch", [], outputs)
            copies = [helper.make_node("Identity", ["yes"], [name]) for name in names]
            other = helper.make_graph(copies, "other", [], outputs)
            outputs = [helper.make_empty_tensor_value_info(f"outer_{name}") for name in names]
            nodes = [
                helper.make_node(
                    "If", ["yes"], [item.name for item in outputs], then_branch=branch, else_branch=other
                )
            ]
            weights.append(helper.make_tensor("yes", TensorProto.BOOL, [], [True]))
        graph = helper.make_graph(nodes, "layer", self.declared, outputs, weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)

    def expected(self):
        """What the nodes give one by one, or None if a near miss has made the graph invalid."""
        try:
            return opweave.Session(self.model(), fuse=False).run(None, self.feed)
        except opweave.Error:
            assert not self.is_exact
            return None


def called_one_by_one(graph):
    """A model of one node leaves the passes nothing to do."""
    values = graph.weights | graph.feed
    for node in graph.nodes:
        feed = {name: values[name] for name in node.input if name}
        ends = (map(helper.make_empty_tensor_value_info, names) for names in (feed, node.output))
        alone = helper.make_graph([node], "alone", *map(list, ends))
        model = helper.make_model(alone, opset_imports=graph.model().opset_import)
        (values[node.output[0]],) = opweave.Session(model, threads=1).run(None, feed)
    return [values[output.name] for output in graph.model().graph.output]
