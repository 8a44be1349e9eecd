"""Questions about a graph that the patterns share."""

from collections.abc import Collection
from typing import Any

import numpy as np
import onnx_ir as ir

from opweave_codegen import element_types


def is_standard(node: ir.Node | None, op_type: str) -> bool:
    return node is not None and node.domain == "" and node.op_type == op_type


def producer(value: ir.Value | None, op_type: str) -> ir.Node | None:
    node = value.producer() if value is not None else None
    return node if is_standard(node, op_type) else None


def input_of(node: ir.Node | None, index: int) -> ir.Value | None:
    return node.inputs[index] if node is not None and index < len(node.inputs) else None


def attribute(node: ir.Node, name: str, default: Any = None) -> Any:
    return node.attributes[name].value if name in node.attributes else default


def element_type(value: ir.Value | None) -> str | None:
    known = value is not None and isinstance(value.type, ir.TensorType)
    return element_types.BY_ONNX_CODE.get(value.dtype or 0) if value is not None and known else None


def rank(value: ir.Value | None) -> int | None:
    return None if value is None or value.shape is None else len(value.shape)


def small_constant(value: ir.Value | None) -> np.ndarray | None:
    """An initializer that is also an input can be overridden, and so is no constant."""
    tensor = None if value is None or value.is_graph_input() else ir.convenience.get_const_tensor(value)
    return tensor.numpy() if tensor is not None and tensor.size <= 64 else None


def number(value: ir.Value | None, beside: Collection[ir.Value] = ()) -> Any:
    """A constant of one element, if leaving it out cannot lower the rank of a result."""
    array = small_constant(value)
    if array is None or array.size != 1 or array.ndim > max((rank(item) or 0 for item in beside), default=0):
        return None
    return (array.astype(np.float64) if "float" in array.dtype.name else array).item()


def is_private(value: ir.Value, nodes: Collection[ir.Node]) -> bool:
    """Whether only these nodes need the value."""
    return not value.is_graph_output() and all(user in nodes for user in value.consumers())


def has_same_shape(a: ir.Value, b: ir.Value) -> bool:
    """True unless the shapes are known to differ."""
    if a.shape is None or b.shape is None:
        return True
    return len(a.shape) == len(b.shape) and all(
        (x == 1) == (y == 1) for x, y in zip(a.shape, b.shape, strict=True)
    )
