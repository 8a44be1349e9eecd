"""Finds the fused operators that move data. Their specs have no formula to derive a pattern from."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from .graph import attribute, element_type, input_of, is_standard, number, producer, rank, small_constant
from .rewrite import Rewrite

_FLOATS = ("float32", "float16", "bfloat16")


def _is_last_axis(axis: Any, value: ir.Value) -> bool:
    return axis is not None and axis in (-1, (rank(value) or 0) - 1)


def _slice_bounds(node: ir.Node, x: ir.Value, length: int) -> range | None:
    """What a Slice takes of the last axis of x, if it cuts no other."""
    start, end, axis, step = (small_constant(input_of(node, index)) for index in range(1, 5))
    if input_of(node, 0) is not x or start is None or end is None or axis is None or axis.size != 1:
        return None
    if not _is_last_axis(axis.item(), x) or (
        input_of(node, 4) is not None and (step is None or step.item() != 1)
    ):
        return None
    return range(length)[start.item() : end.item()]


def _whole_of(first: ir.Value, second: ir.Value) -> ir.Value | None:
    """The tensor whose last axis has these two halves."""
    cuts = first.producer(), second.producer()
    x = input_of(cuts[0], 0)
    length = x.shape[-1] if x is not None and x.shape else None
    if x is None or cuts[0] is None or cuts[1] is None or not isinstance(length, int) or length % 2:
        return None
    if is_standard(cuts[0], "Split") and tuple(cuts[0].outputs) == (first, second):
        sizes = input_of(cuts[0], 1)
        lengths = attribute(cuts[0], "split", [length // 2]) if sizes is None else small_constant(sizes)
        is_even = lengths is not None and lengths[0] == length // 2
        return x if is_even and _is_last_axis(attribute(cuts[0], "axis", 0), x) else None
    bounds = [_slice_bounds(cut, x, length) for cut in cuts if cut and is_standard(cut, "Slice")]
    return x if bounds == [range(length // 2), range(length // 2, length)] else None


def _rotary(concat: ir.Node) -> Iterator[Rewrite]:
    if len(concat.inputs) != 2 or element_type(concat.outputs[0]) not in _FLOATS:
        return
    for side, negated in (("right", 0), ("left", 1)):
        negation = producer(concat.inputs[negated], "Neg")
        second, first = (
            input_of(negation, 0) if index == negated else concat.inputs[index] for index in (0, 1)
        )
        x = _whole_of(first, second) if first is not None and second is not None else None
        if x is not None and _is_last_axis(attribute(concat, "axis"), x):
            nodes = frozenset(
                filter(None, (concat, negation, *(item.producer() for item in (first, second) if item)))
            )
            yield Rewrite("Rotary", [x], concat.outputs, nodes, {"side": side})


def _fill_value(node: ir.Node) -> np.ndarray:
    tensor = attribute(node, "value")
    return np.zeros(1, np.float32) if tensor is None else np.asarray(tensor.numpy())


def _scatter(scatter: ir.Node) -> Iterator[Rewrite]:
    zeros = producer(scatter.inputs[0], "ConstantOfShape")
    shape, indices, updates = input_of(zeros, 0), scatter.inputs[1], scatter.inputs[2]
    if not (zeros and shape and indices and updates) or element_type(updates) not in _FLOATS:
        return
    if any(_fill_value(zeros).tobytes()):
        return
    attributes = {"reduction": attribute(scatter, "reduction", "none")}
    where = producer(updates, "Where")
    equal = producer(input_of(where, 0), "Equal")
    kept = input_of(where, 2)
    # Zeroing an update equals skipping it only in a sum, and the test must cover one whole row of updates.
    if where and equal and kept and attributes["reduction"] == "add" and number(where.inputs[1], [kept]) == 0:
        is_row = indices.shape and indices.shape[-1] == 1 and rank(kept) == rank(indices)
        masked = (
            number(equal.inputs[equal.inputs[0] is indices], [indices]) if indices in equal.inputs else None
        )
        if is_row and masked is not None and kept.shape == updates.shape:
            nodes = frozenset((scatter, zeros, where, equal))
            settings = {**attributes, "maskedValue": masked}
            yield Rewrite("MaskedScatterNDOfShape", [shape, indices, kept], scatter.outputs, nodes, settings)
    yield Rewrite(
        "ScatterNDOfShape",
        [shape, indices, updates],
        scatter.outputs,
        frozenset((scatter, zeros)),
        attributes,
    )


def _transposed_cast(second: ir.Node) -> Iterator[Rewrite]:
    first = producer(second.inputs[0], "Transpose" if second.op_type == "Cast" else "Cast")
    x = input_of(first, 0)
    if first is None or x is None:
        return
    transpose = first if second.op_type == "Cast" else second
    bits = {("float32", "float16"): 16, ("float16", "float32"): 32}.get(
        (element_type(x) or "", element_type(second.outputs[0]) or "")
    )
    if bits and tuple(attribute(transpose, "perm", (1, 0) if rank(x) == 2 else ())) == (1, 0):
        yield Rewrite(f"Transpose2DCastFP{bits}", [x], second.outputs, frozenset((first, second)))


def _triangles(where: ir.Node) -> Iterator[Rewrite]:
    less, fill = producer(where.inputs[0], "Less"), producer(where.inputs[2], "ConstantOfShape")
    columns, reshape = producer(input_of(less, 0), "Range"), producer(input_of(less, 1), "Reshape")
    add = producer(input_of(reshape, 0), "Add")
    if not (less and fill and columns and reshape and add) or element_type(where.outputs[0]) not in _FLOATS:
        return
    start, size, step = map(number, columns.inputs)
    column, square = (small_constant(value) for value in (input_of(reshape, 1), fill.inputs[0]))
    others = [number(value, columns.outputs) for value in add.inputs if value is not columns.outputs[0]]
    lower = number(where.inputs[1], fill.outputs)
    if (start, step, others) != (0, 1, [1]) or lower is None or column is None or square is None:
        return
    if column.tolist() in ([size, 1], [-1, 1]) and square.tolist() == [size, size]:
        upper = _fill_value(fill)
        values = np.array([lower, lower, upper.item()]).astype(upper.dtype)
        yield Rewrite(
            "TriMatrix",
            [square, values],
            where.outputs,
            frozenset((where, less, fill, columns, reshape, add)),
        )


_BY_LAST_NODE = {
    "Concat": _rotary,
    "ScatterND": _scatter,
    "Cast": _transposed_cast,
    "Transpose": _transposed_cast,
    "Where": _triangles,
}


def find_movements(nodes: Sequence[ir.Node]) -> Iterator[Rewrite]:
    for node in reversed(nodes):
        if node.domain == "" and node.op_type in _BY_LAST_NODE:
            yield from _BY_LAST_NODE[node.op_type](node)
