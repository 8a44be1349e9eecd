"""The shapes of a formula's outputs, in PyTorch's symbolic lengths. The call has been checked as far as it
can be."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from opweave_codegen.expressions import (
    FOLDS,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Input,
    RowKind,
    RowOperation,
    is_kind,
)
from opweave_codegen.model import Operator as Spec

from ._signature import Attributes, Inputs, Signature, name_of

Shape = list[Any]


def _quotient(a: Any, b: Any) -> Any:
    return a // b if (a >= 0) == (b >= 0) else -(-a // b)


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "//": operator.floordiv},
    **{"%": operator.mod, "min": torch.sym_min, "max": torch.sym_max},
}


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    return list(torch.broadcast_shapes(*map(tuple, shapes)))


def _sliced(length: Any, start: Any, stop: Any, step: Any) -> Any:
    if step is not None and step < 0:
        # PyTorch has no negative steps, and the mirrored slice is as long.
        start, stop, step = (
            (None if start is None else -start - 1),
            (None if stop is None else -stop - 1),
            -step,
        )
    return torch.empty(length, device="meta")[start:stop:step].shape[0]


class _Shapes:
    def __init__(self, signature: Signature, inputs: Inputs, attributes: Attributes) -> None:
        self._given = {operand.name: value for operand, value in zip(signature.inputs, inputs, strict=False)}
        self._settings = {name: signature.setting(attributes, name) for name in signature.kinds}
        self.of: dict[Expression, Shape] = {}

    def add(self, node: Expression) -> None:
        if isinstance(node, Input):
            self.of[node] = list(getattr(self._given[node.name], "shape", ()))
        elif isinstance(node, RowOperation):
            self.of[node] = self._of_row_operation(node)
        else:
            self.of[node] = _broadcast([self.of[operand] for operand in node.operands])

    def _number(self, node: Expression) -> Any:
        match node:
            case Constant():
                return int(node.value)
            case Input():
                return self._given[node.name]
            case AttributeValue():
                return self._settings[node.name]
            case Apply():
                numbers = [self._number(argument) for argument in node.arguments]
                return _ARITHMETIC[node.primitive.name](*[0, *numbers][-2:])
            case RowOperation(kind=RowKind.LENGTH, arguments=(value, axes)):
                return math.prod(self.of[value][axis] for axis in self._axes(axes, len(self.of[value])))
            case RowOperation(kind=RowKind.NEW_AXIS):
                return None
        return self._number(node.operands[0])

    def _axes(self, node: Expression, rank: int) -> set[int]:
        if is_kind(node, [RowKind.NONEMPTY_AXES]):
            return self._axes(node.operands[0], rank)
        listed: Any = [self._number(item) for item in node.operands]
        if is_kind(node, [RowKind.LISTED_AXES]):
            listed = listed[0] or ([] if listed[1] else range(rank))
        axes = {int(axis) % rank for axis in listed}
        return set(range(min(axes), rank)) if is_kind(node, [RowKind.AXES_FROM]) else axes

    def _of_row_operation(self, node: RowOperation) -> Shape:
        if node.kind is RowKind.POSITION:
            return self.of[node.arguments[0]]
        if not node.parts:
            return []
        shape, *others = (self.of[part] for part in node.parts)
        if node.kind in (*FOLDS, RowKind.FIRST):
            axes = self._axes(node.arguments[1], len(shape))
            return [1 if axis in axes else length for axis, length in enumerate(shape)]
        match node.kind:
            case RowKind.SQUEEZE:
                axes = set() if self._number(node.arguments[2]) else self._axes(node.arguments[1], len(shape))
                return [length for axis, length in enumerate(shape) if axis not in axes]
            case RowKind.INDEX:
                return self._indexed(shape, node.arguments[1:])
            case RowKind.PART:
                return [*shape[:-1], shape[-1] // self._number(node.arguments[2])]
            case RowKind.UNFLATTEN:
                inner = self._number(node.arguments[1])
                return [*shape[:-1], shape[-1] // inner, inner]
            case RowKind.FLATTEN:
                return [*shape[:-2], shape[-2] * shape[-1]]
        return [*shape[:-1], sum(part[-1] for part in (shape, *others))]

    def _indexed(self, shape: Shape, items: Sequence[Expression]) -> Shape:
        taken = sum(not is_kind(item, [RowKind.ELLIPSIS, RowKind.NEW_AXIS]) for item in items)
        lengths, result = iter(shape), []
        for item in items:
            if is_kind(item, [RowKind.NEW_AXIS]):
                result.append(1)
            elif is_kind(item, [RowKind.ELLIPSIS]):
                result += [next(lengths) for _ in range(len(shape) - taken)]
            elif is_kind(item, [RowKind.SLICE]):
                result.append(_sliced(next(lengths), *map(self._number, item.operands)))
            else:
                next(lengths)
        return [*result, *lengths]


def output_shapes(spec: Spec, signature: Signature, inputs: Inputs, attributes: Attributes) -> list[Shape]:
    tensors = [
        (signature.operand_at(place), value)
        for place, value in enumerate(inputs)
        if isinstance(value, torch.Tensor)
    ]
    if spec.is_elementwise:
        behind = (spec.inputs_behind(output) for output in range(len(signature.outputs)))
        shapes = [
            _broadcast([value.shape for operand, value in tensors if operand.name in names])
            for names in behind
        ]
        order = signature.permutation if signature.transposes(attributes) else None
        return [[shape[axis] for axis in order] if order else shape for shape in shapes]
    binding = {operand.type: name_of(value.dtype) for operand, value in tensors}
    formula = next(
        item
        for item in spec.formulas
        if all(binding.get(name, types[0]) in types for name, types in item.served.items())
    )
    found = _Shapes(signature, inputs, attributes)
    for node in formula.nodes:
        found.add(node)
    return [found.of[output] for output in formula.outputs]
