"""The row operations in NumPy. Each raises ValueError for shapes that do not fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..expressions import Expression, Formula, RowKind, RowOperation, is_kind
from ..model import RowRules


@dataclass(frozen=True)
class _Axes:
    listed: tuple[int, ...]
    onward: bool = False
    needs_elements: bool = False

    def of(self, value: np.ndarray) -> tuple[int, ...]:
        """Counted from the end, as broadcasting counts them."""
        if self.onward and not self.listed:
            return tuple(range(-value.ndim, 0))
        for axis in self.listed:
            if not -value.ndim <= axis < value.ndim:
                raise ValueError(f"axis {axis} is out of range for the shape {list(value.shape)}")
        axes = tuple(sorted({axis - value.ndim if axis >= 0 else axis for axis in self.listed}))
        if self.needs_elements and any(value.shape[axis] == 0 for axis in axes):
            raise ValueError(f"the rows of {list(value.shape)} are empty")
        return tuple(range(axes[0], 0)) if self.onward else axes


def _extreme(dtype: np.dtype, greatest: bool) -> Any:
    if dtype.kind == "f":
        return math.inf if greatest else -math.inf
    return np.iinfo(dtype).max if greatest else np.iinfo(dtype).min


def _along_axes(kind: RowKind, value: np.ndarray, axes: tuple[int, ...]) -> Any:
    match kind:
        case RowKind.SUM:
            return value.sum(axes, value.dtype, keepdims=True)
        case RowKind.PROD:
            return value.prod(axes, value.dtype, keepdims=True)
        case RowKind.MAX:
            return value.max(axes, keepdims=True, initial=_extreme(value.dtype, greatest=False))
        case RowKind.MIN:
            return value.min(axes, keepdims=True, initial=_extreme(value.dtype, greatest=True))
        case RowKind.FIRST if any(value.shape[axis] == 0 for axis in axes):
            return value.sum(axes, value.dtype, keepdims=True)
        case RowKind.FIRST:
            return value[tuple(slice(1 if axis in axes else None) for axis in range(-value.ndim, 0))]
        case RowKind.PLACE:
            lowest = np.iinfo(np.int64).min
            keys = _along_axes(RowKind.POSITION, value, axes) ^ value
            return np.where(value < -1, lowest, keys).max(axes, keepdims=True, initial=lowest)
    row = [length if axis in axes else 1 for axis, length in enumerate(value.shape, start=-value.ndim)]
    if kind is RowKind.LENGTH:
        return math.prod(row)
    return np.broadcast_to(np.arange(math.prod(row)).reshape(row), value.shape)


def _rearranged(kind: RowKind, arguments: Sequence[Any]) -> Any:
    value = arguments[0]
    *outer, last = value.shape
    match kind:
        case RowKind.PART:
            return np.split(value, int(arguments[2]), axis=-1)[int(arguments[1])]
        case RowKind.UNFLATTEN:
            return value.reshape(*outer, last // max(int(arguments[1]), 1), int(arguments[1]))
        case RowKind.FLATTEN:
            return value.reshape(*outer[:-1], outer[-1] * last)
        case RowKind.CONCAT:
            return np.concatenate(arguments, axis=-1)
    return np.stack(arguments, axis=-1).reshape(*outer, last * len(arguments))


def evaluate_row_operation(node: RowOperation, arguments: Sequence[Any]) -> Any:
    def whole(items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(int(item) if isinstance(item, np.ndarray) else item for item in items)

    try:
        match node.kind:
            case RowKind.ELLIPSIS | RowKind.NEW_AXIS:
                return ... if node.kind is RowKind.ELLIPSIS else None
            case RowKind.SLICE:
                return slice(*whole(arguments))
            case RowKind.AXES | RowKind.AXES_FROM:
                return _Axes(whole(arguments), onward=node.kind is RowKind.AXES_FROM)
            case RowKind.LISTED_AXES:
                listed = tuple(arguments[0].ravel().tolist())
                return _Axes(listed, onward=not listed and not arguments[1])
            case RowKind.NONEMPTY_AXES:
                return _Axes(arguments[0].listed, arguments[0].onward, needs_elements=True)
            case RowKind.INDEX:
                return arguments[0][whole(arguments[1:])]
            case RowKind.SQUEEZE:
                return arguments[0].squeeze(() if arguments[2] else arguments[1].of(arguments[0]))
        if isinstance(arguments[-1], _Axes):
            return _along_axes(node.kind, arguments[0], arguments[1].of(arguments[0]))
        return _rearranged(node.kind, arguments)
    except (ValueError, IndexError) as error:
        shapes = " and ".join(str(list(part.shape)) for part in arguments[: max(len(node.parts), 1)])
        raise ValueError(f"{node.text} cannot take {shapes}: {error}") from None


def require_shared_axes(formula: Formula, values: Mapping[Expression, Any]) -> None:
    found = {
        values[node.arguments[1]].of(values[node.arguments[0]]): node.text
        for node in formula.reductions
        if node in values
    }
    if len(found) > 1:
        raise ValueError(f"{' and '.join(found.values())} reduce over different axes")


def require_rules(
    rules: RowRules, formula: Formula, inputs: Sequence[np.ndarray | None], values: Mapping[Expression, Any]
) -> None:
    shapes = [() if array is None else array.shape for array in inputs]
    if rules.max_rank is not None and len(shapes[0]) > rules.max_rank:
        raise ValueError(f"{formula.inputs[0].name} has more than {rules.max_rank} axes")
    for leaf, shape in zip(formula.inputs, shapes, strict=True):
        if (
            rules.broadcasts_to_first
            and leaf in values
            and np.broadcast_shapes(shape, shapes[0]) != shapes[0]
        ):
            raise ValueError(f"cannot broadcast {leaf.name} {list(shape)} to {list(shapes[0])}")
    if rules.part_lengths is not None and (listed := inputs[rules.part_lengths]) is not None:
        part = next(node for node in formula.nodes if is_kind(node, [RowKind.PART]))
        lengths = [values[part].shape[-1]] * int(values[part.operands[2]])
        if listed.ravel().tolist() != lengths:
            raise ValueError(f"{formula.inputs[rules.part_lengths].name} must be {lengths}")
