"""ONNX's nodes that work along rows, in the words of a formula."""

import onnx_ir as ir

from . import graph

# Each with {x} for its operand and {axes} for its axes.
_FORMULAS = {
    "ReduceSum": "sum({x}, axis={axes})",
    "ReduceMean": "mean({x}, axis={axes})",
    "ReduceMax": "max({x}, axis={axes})",
    "ReduceMin": "min({x}, axis={axes})",
    "ReduceProd": "prod({x}, axis={axes})",
    "ReduceL1": "sum(abs({x}), axis={axes})",
    "ReduceL2": "sqrt(sum(square({x}), axis={axes}))",
    "ReduceSumSquare": "sum(square({x}), axis={axes})",
    "ReduceLogSum": "log(sum({x}, axis={axes}))",
    "ReduceLogSumExp": "logsumexp({x}, axis={axes})",
    "Softmax": "Softmax({x}, axis={axes})",
    "LogSoftmax": "LogSoftmax({x}, axis={axes})",
}
_SOFTMAX_ALONG_ONE_AXIS = 13


def is_reduction(node: ir.Node) -> bool:
    return node.domain == "" and node.op_type in _FORMULAS and node.op_type.startswith("Reduce")


def drops_axes(node: ir.Node) -> bool:
    return is_reduction(node) and not graph.attribute(node, "keepdims", 1)


def axes_of(node: ir.Node) -> tuple[int, ...] | None:
    """Sorted, and counted from the end. None for any other node, or if they are not known."""
    rank = graph.rank(graph.input_of(node, 0))
    if node.domain != "" or node.op_type not in _FORMULAS or not rank or node.graph is None:
        return None
    if not is_reduction(node):
        is_one_axis = node.graph.opset_imports.get("", 1) >= _SOFTMAX_ALONG_ONE_AXIS
        first = graph.attribute(node, "axis", -1 if is_one_axis else 1) % rank - rank
        return (first,) if is_one_axis or first == -1 else None
    listed = graph.attribute(node, "axes", ())
    if (given := graph.input_of(node, 1)) is not None:
        if (constant := graph.small_constant(given)) is None:
            return None
        listed = constant.ravel().tolist()
    if not listed and graph.attribute(node, "noop_with_empty_axes", 0):
        return None
    return tuple(sorted({axis % rank - rank for axis in listed or range(rank)}))


def expression(node: ir.Node, operand: str, axes: tuple[int, ...]) -> str:
    text = _FORMULAS[node.op_type].format(x=operand, axes=axes[0] if len(axes) == 1 else axes)
    if not drops_axes(node):
        return text
    return f"{text}[..., {', '.join('0' if axis in axes else ':' for axis in range(axes[0], 0))}]"


def fold_of(node: ir.Node) -> str | None:
    """The formula function, such as `sum`, if the node is exactly one call of it."""
    name, _, rest = _FORMULAS.get(node.op_type, "").partition("(")
    return name if is_reduction(node) and not drops_axes(node) and rest.startswith("{x}") else None
