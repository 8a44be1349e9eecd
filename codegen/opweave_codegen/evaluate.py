"""Runs a checked formula with NumPy."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import element_types
from .expressions import (
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Input,
    IsChoice,
    Named,
    RowOperation,
    ValueType,
)
from .model import AttributeSetting, Operator, Variant
from .primitives import CAST
from .rowwise.evaluate import evaluate_row_operation, require_rules, require_shared_axes

_MAX_RESULT = 200_000


def evaluate(
    operator: Operator,
    variant: Variant,
    inputs: Sequence[np.ndarray | None],
    attributes: Mapping[str, AttributeSetting],
    float_dtype: type[np.floating] | None = None,
) -> list[np.ndarray]:
    """Returns the outputs before they are rounded for storage. Raises ValueError for unfit shapes.

    Floats are computed as the kernels compute them, or all in `float_dtype` if that is given.
    """

    def dtype_of(type_: ValueType) -> np.dtype:
        element = variant.element_of(type_)
        if operator.row_rules.mixes_floats and type_ == operator.signature.common_float_type:
            is_wide = any(
                given[leaf.name].dtype == np.float64 for leaf in formula.inputs if leaf.type == type_
            )
            return np.dtype(float_dtype or (np.float64 if is_wide else np.float32))
        if float_dtype and type_.name in variant.binding and element in element_types.FLOATS:
            return np.dtype(float_dtype)
        return element_types.computed_dtype(element)

    def value_of(node: Expression) -> object:
        match node:
            case Input():
                return given[node.name]
            case Constant():
                return node.value
            case AttributeValue():
                return attributes[node.name]
            case IsChoice():
                return attributes[node.name] == node.choice
            case Named():
                return values[node.value]
            case RowOperation():
                return evaluate_row_operation(node, [values[argument] for argument in node.arguments])
        assert isinstance(node, Apply)
        if node.primitive is CAST and dtype_of(node.type).kind != "f":
            return element_types.convert(values[node.arguments[0]], variant.element_of(node.type))
        return node.primitive.numpy(*(values[argument] for argument in node.arguments))

    given = {
        operand.name: element_types.convert(
            np.array([] if operand.host else operand.default), variant.type_of(operand)
        )
        if array is None
        else array
        for operand, array in zip(operator.signature.inputs, inputs, strict=True)
    }
    attributes = {"count": sum(array is not None for array in inputs), "is_last": 1, **attributes}
    if not operator.is_row_formula:
        _check_broadcast(operator, given)
    formula = operator.formula_for(variant)
    values: dict[Expression, Any] = {}
    with np.errstate(all="ignore"):
        for node in formula.nodes:
            value = value_of(node)
            is_array = isinstance(value, np.ndarray | np.generic | int | float | str | tuple)
            values[node] = np.asarray(value).astype(dtype_of(node.type)) if is_array else value
    if operator.is_row_formula:
        require_shared_axes(formula, values)
        require_rules(operator.row_rules, formula, inputs, values)
        return [values[root] for root in formula.outputs]
    outputs = [
        np.broadcast_to(
            values[root], np.broadcast_shapes(*(given[name].shape for name in operator.inputs_behind(index)))
        )
        for index, root in enumerate(formula.outputs)
    ]
    transpose = operator.transpose
    if transpose and (transpose.when is None or attributes[transpose.when]):
        if any(output.ndim != len(transpose.permutation) for output in outputs):
            raise ValueError(f"the transposition needs a result of rank {len(transpose.permutation)}")
        outputs = [output.transpose(transpose.permutation) for output in outputs]
    return outputs


def _check_broadcast(operator: Operator, inputs: Mapping[str, np.ndarray]) -> None:
    shapes = [array.shape for array in inputs.values()]
    try:
        results = [
            np.broadcast_shapes(*(inputs[name].shape for name in operator.inputs_behind(output)))
            for output in range(len(operator.signature.outputs))
        ]
        fits = (
            operator.broadcast == "multidirectional"
            or (operator.broadcast != "none" and np.broadcast_shapes(*shapes) == shapes[0])
            or len(set(shapes)) == 1
        )
    except ValueError:
        fits = False
    if not fits:
        listed = " and ".join(f"{name} {list(array.shape)}" for name, array in inputs.items())
        raise ValueError(f"the shapes of {listed} do not go together")
    if (largest := max(map(math.prod, results))) > _MAX_RESULT:
        raise ValueError(f"the inputs broadcast to {largest} elements, more than a spec can list")
