"""Seeded graphs that move tensors by shapes which they compute, and a check of what is inferred."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

import opweave
from opweave import Limits, _native
from opweave.options import limit_values


def explained(model, folder, rewrite=False):
    """The model as `opweave explain -o` writes it."""
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, folder / "explained.onnx")
        model = folder / "explained.onnx"
    return onnx.load_from_string(_native.explain(model, None, True, rewrite, limit_values(Limits()), True)[3])


def check_inference(typed, feeds):
    """Holds each type, length and symbol of the main graph to the runs. Counts the lengths checked."""
    typed.graph.output.extend(typed.graph.value_info)
    claims = {value.name: value.type.tensor_type for value in (*typed.graph.input, *typed.graph.output)}
    session, checked = opweave.Session(typed), 0
    for feed in feeds:
        symbols, products = {}, []
        names = [value.name for value in typed.graph.output]
        for name, array in [*feed.items(), *zip(names, session.run(None, feed), strict=True)]:
            claim = claims[name]
            if claim.elem_type:
                assert claim.elem_type == helper.np_dtype_to_tensor_dtype(array.dtype), name
            if not claim.HasField("shape") or (name in feed and not claim.shape.dim):
                continue
            assert len(claim.shape.dim) == array.ndim, name
            for dim, length in zip(claim.shape.dim, array.shape, strict=True):
                assert length == (
                    symbols.setdefault(dim.dim_param, length) if dim.dim_param else dim.dim_value
                ), name
                products.append((dim.dim_param.split("*"), length))
                checked += 1
        for factors, length in products:
            values = [int(item) if item.isdigit() else symbols.get(item) for item in factors]
            assert None in values or np.prod(values) == length, factors
    return checked


class ShapeGraph:
    """Each node is kept if it runs on all of three feeds, whose lengths differ and include 0 and 1."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.weights, self.inputs, self.values = [], [], [], {}
        lengths = self.pick([[1, 2, 3], [0, 1, 2], [2, 4, 16]])
        axes = [self.random.choice(lengths, 3) for _ in range(2)] + [[self.pick(lengths)] * 3]
        for name in ("a", "b"):
            chosen = [self.pick(axes) for _ in range(self.random.integers(1, 4))]
            self.values[name] = [
                self.random.standard_normal(shape).astype("f4") for shape in zip(*chosen, strict=True)
            ]
            declared = [int(axis[0]) if axis is axes[2] else "n" for axis in chosen]
            self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, declared))
        self.feeds = [{name: self.values[name][run] for name in "ab"} for run in range(3)]
        self.tensors = ["a", "b"]
        steps = [self.reshape, self.reshape, self.spread, self.move, self.move, self.compute, self.control]
        for _ in range(14):
            try:
                self.tensors.append(self.pick(steps)(self.pick(self.tensors[-3:])))
            except opweave.Error:
                continue

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def constant(self, value, dtype="int64"):
        name = f"c{len(self.weights)}"
        self.values[name] = [np.array(value, dtype)] * 3
        self.weights.append(numpy_helper.from_array(self.values[name][0], name))
        return name

    def add(self, op_type, *inputs, count=1, **attributes):
        node = helper.make_node(
            op_type, inputs, [f"v{len(self.nodes)}_{index}" for index in range(count)], **attributes
        )
        session = opweave.Session(
            self.model([node], list(map(helper.make_empty_tensor_value_info, set(inputs)))),
            limits=Limits(memory_bytes=1 << 16),
        )
        runs = [session.run(None, {name: self.values[name][run] for name in inputs}) for run in range(3)]
        self.nodes.append(node)
        self.values |= dict(zip(node.output, zip(*runs, strict=True), strict=True))
        return self.pick(node.output)

    def axis(self, x):
        return int(self.random.integers(-1, max(self.values[x][0].ndim, 1)))

    def length(self, x):
        """A list of one length, of x or of another tensor."""
        x = self.pick([x, x, self.pick(self.tensors)])
        length = self.add("Gather", self.add("Shape", x), self.constant([self.axis(x)]))
        if self.random.random() < 0.3:
            length = self.add(
                self.pick(["Mul", "Div", "Add", "Sub"]), length, self.pick([self.constant(2), self.length(x)])
            )
        return length

    def shape(self, x):
        if self.random.random() < 0.3:
            return self.add("Shape", self.add("Transpose", x), start=self.pick([0, 0, 1, -2]))
        parts = [
            self.pick([self.length(x), self.constant([self.pick([-1, -1, 0, 1, 2])])])
            for _ in range(self.random.integers(1, 4))
        ]
        return self.add("Concat", *parts, axis=0)

    def reshape(self, x):
        return self.add("Reshape", x, self.shape(x), allowzero=self.pick([0, 1]))

    def spread(self, x):
        shape = self.shape(x)
        shape = self.add(
            "Where", self.add("Equal", shape, self.constant(self.pick([-1, -1, 2]))), self.constant(1), shape
        )
        match self.pick(["Expand", "ConstantOfShape", "Range"]):
            case "Expand":
                return self.add("Expand", x, shape)
            case "ConstantOfShape":
                return self.add("ConstantOfShape", shape)
        limit = self.add("Squeeze", self.length(x))
        return self.add(
            "Cast", self.add("Range", self.constant(self.pick([0, 0, 1])), limit, self.constant(1)), to=1
        )

    def move(self, x):
        axis = self.axis(x)
        match self.pick(["Transpose", "Slice", "Concat", "Split", "Flatten", "Unsqueeze", "Squeeze"]):
            case "Transpose":
                return self.add("Transpose", x)
            case "Slice":
                end = self.pick([self.length(x), self.constant([2**40])])
                return self.add(
                    "Slice", x, self.constant([self.pick([0, 1, -1])]), end, self.constant([axis])
                )
            case "Concat":
                return self.add("Concat", x, self.pick([x, self.pick(self.tensors)]), axis=axis)
            case "Split":
                return self.add("Split", x, axis=axis, num_outputs=2, count=2)
            case "Flatten":
                return self.add("Flatten", x, axis=axis)
            case op_type:
                return self.add(op_type, x, self.constant([axis]))

    def compute(self, x):
        match self.pick(["Add", "MatMul", "ReduceSum", "Softmax"]):
            case "ReduceSum":
                return self.add("ReduceSum", x, self.constant([self.axis(x)]), keepdims=self.pick([0, 1]))
            case "Softmax":
                return self.add("Softmax", x)
            case op_type:
                return self.add(op_type, x, self.pick(self.tensors))

    def control(self, x):
        change = self.pick(["Neg(s)", "Transpose(s)", "Concat<axis = 0>(s, s)", "Flatten(s)"])
        if self.pick([0, 1]):
            body = onnx.parser.parse_graph(
                f"body (i, c, s) => (c, next, seen) {{ next = {change} seen = Abs(s) }}"
            )
            trips = self.pick([self.constant(1), self.constant(2), self.length(x)])
            trips = self.add("Max", trips, self.constant(1))
            return self.add("Loop", trips, self.constant(True, bool), x, body=body, count=self.pick([1, 2]))
        body = onnx.parser.parse_graph(f"body (s, row) => (next, seen) {{ next = {change} seen = Abs(row) }}")
        rows = self.add("Unsqueeze", x, self.constant([-1]))
        return self.add("Scan", x, rows, body=body, num_scan_inputs=1, scan_input_axes=[-1], count=2)

    def model(self, nodes=None, inputs=None):
        names = nodes[0].output if nodes else dict.fromkeys(self.tensors[-4:])
        outputs = list(map(helper.make_empty_tensor_value_info, names))
        graph = helper.make_graph(
            nodes or self.nodes, "shapes", inputs or self.inputs, outputs, [] if nodes else self.weights
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
