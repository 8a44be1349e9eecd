"""Reductions, lengths, positions, views and joins as ONNX nodes. None depends on a rank."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ..expressions import Expression, RowKind, RowOperation, is_kind

Value = Any
_REDUCTIONS = {RowKind.SUM: "sum", RowKind.PROD: "prod", RowKind.MAX: "greatest", RowKind.MIN: "least"}
_LEAST, _MOST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


class Graph(Protocol):
    """Where it takes a value, it also takes a whole number or a list of them."""

    def node(self, step: str, *inputs: Value, **attributes: Any) -> Value: ...

    def cast(self, value: Value, element: str) -> Value: ...


class RowNodes:
    """`value_of` gives the value of an operand."""

    def __init__(self, graph: Graph, value_of: Callable[[Expression], Value]) -> None:
        self._graph = graph
        self._node = graph.node
        self._value_of = value_of

    def write(self, operation: RowOperation, element: str) -> Value:
        node, (first, *rest) = self._node, operation.arguments
        value = self._value_of(first)
        match operation.kind:
            case RowKind.INDEX:
                return self._indexed(value, rest)
            case RowKind.PART:
                index, count = map(self._listed, rest)
                length = node("/", node("shape", value, start=-1), count)
                start = node("*", index, length)
                return node("slice", value, start, node("+", start, length), [-1])
            case RowKind.UNFLATTEN:
                inner = self._listed(rest[0])
                return self._with_last_axes(value, 1, node("/", node("shape", value, start=-1), inner), inner)
            case RowKind.FLATTEN:
                return self._flattened(value)
            case RowKind.CONCAT:
                return node("concat", *map(self._value_of, operation.arguments), axis=-1)
            case RowKind.INTERLEAVE:
                columns = (node("unsqueeze", self._value_of(part), [-1]) for part in operation.arguments)
                return self._flattened(node("concat", *columns, axis=-1))
        axes = self._axes(rest[0], value)
        match operation.kind:
            case RowKind.SQUEEZE:
                return (
                    value
                    if getattr(rest[1], "value", False)
                    else node("sum", value, axes, keepdims=0, noop_with_empty_axes=1)
                )
            case RowKind.LENGTH:
                return self._graph.cast(node("prod", self._row_shape(value, axes), keepdims=0), element)
            case RowKind.POSITION:
                return node(
                    "expand", self._graph.cast(self._positions(value, axes), element), node("shape", value)
                )
            case RowKind.FIRST:
                zeros = node("*", axes, 0)
                return node("sum", node("slice", value, zeros, node("+", zeros, 1), axes), axes)
            case RowKind.PLACE:
                votes = self._graph.cast(value, "int64")
                # An abstention is so far below 0 that its key loses to any place or its complement.
                return node("greatest", node("^", self._positions(value, axes), votes), axes)
        return node(_REDUCTIONS[operation.kind], value, axes, noop_with_empty_axes=1)

    def _listed(self, number: Expression) -> Value:
        return self._node("reshape", self._value_of(number), [1])

    def _axes(self, axes: Expression, value: Value) -> Value:
        node, (first, *rest) = self._node, axes.operands
        if is_kind(axes, [RowKind.NONEMPTY_AXES]):
            return self._axes(first, value)
        if is_kind(axes, [RowKind.AXES]):
            return node("concat", *map(self._listed, axes.operands), axis=0)
        rank = node("size", node("shape", value))
        if is_kind(axes, [RowKind.AXES_FROM]):
            return node("range", node("%", self._value_of(first), rank), rank, 1)
        listed = self._value_of(first)
        if getattr(rest[0], "value", False):
            return listed
        means_all = node("==", node("size", listed), 0)
        return node("concat", listed, node("range", 0, node("where", means_all, rank, 0), 1), axis=0)

    def _row_shape(self, value: Value, axes: Value) -> Value:
        """The value's shape, with 1 for the other axes."""
        node, shape = self._node, self._node("shape", value)
        return node("scatter", node("expand", 1, node("shape", shape)), axes, node("gather", shape, axes))

    def _positions(self, value: Value, axes: Value) -> Value:
        node, row = self._node, self._row_shape(value, axes)
        return node("reshape", node("range", 0, node("prod", row, keepdims=0), 1), row, allowzero=1)

    def _with_last_axes(self, value: Value, replaced: int, *lengths: Value) -> Value:
        shape = self._node("concat", self._node("shape", value, end=-replaced), *lengths, axis=0)
        return self._node("reshape", value, shape, allowzero=1)

    def _flattened(self, value: Value) -> Value:
        return self._with_last_axes(value, 2, self._node("prod", self._node("shape", value, start=-2)))

    def _indexed(self, value: Value, items: Sequence[Expression]) -> Value:
        """The items before an ellipsis count their axes from the first, and those after it from the last."""
        middle = next((at for at, item in enumerate(items) if is_kind(item, [RowKind.ELLIPSIS])), len(items))
        for group, axis, direction in ((items[:middle], 0, 1), (items[:middle:-1], -1, -1)):
            for item in group:
                if is_kind(item, [RowKind.NEW_AXIS]):
                    value = self._node("unsqueeze", value, [axis])
                elif is_kind(item, [RowKind.SLICE]):
                    value = self._sliced(value, axis, *item.operands)
                else:
                    value = self._node("gather", value, self._value_of(item), axis=axis)
                    continue
                axis += direction
        return value

    def _sliced(self, value: Value, axis: int, *bounds: Expression) -> Value:
        node = self._node
        start, stop, step = (
            None if is_kind(item, [RowKind.NEW_AXIS]) else self._listed(item) for item in bounds
        )
        ascends = node(">", step or [1], 0)
        start = start or node("where", ascends, [0], [_MOST])
        return node(
            "slice", value, start, stop or node("where", ascends, [_MOST], [_LEAST]), [axis], step or [1]
        )
