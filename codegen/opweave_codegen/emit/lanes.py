"""Chooses how a loop holds each type. Variants that come out alike share one loop."""

import numpy as np

from .. import element_types
from ..expressions import Apply, AttributeValue, Constant, Expression, Formula, Named
from ..primitives import Effect
from . import cpp_text


def _may_need_rounding(formula: Formula, element: str) -> set[Expression]:
    """The values of a formula without arithmetic that might not fit a 16-bit float."""
    found: set[Expression] = set()
    for node in formula.nodes:
        if isinstance(node, Constant):
            with np.errstate(over="ignore"):
                rounds = (
                    float(np.array(float(node.value)).astype(element_types.stored_dtype(element)))
                    != node.value
                )
        elif isinstance(node, Apply | Named):
            rounds = any(operand in found for operand in node.operands if operand.type == node.type)
        else:
            rounds = isinstance(node, AttributeValue)
        if rounds:
            found.add(node)
    return found


def keeps_bits(formula: Formula, type_name: str, element: str) -> bool:
    """Whether values of this type are only moved and tested, in a way that needs no wider type."""
    steps = [node for node in formula.applications if node.operand_type.name == type_name]
    if any(node.primitive.effect not in (Effect.SELECTS, Effect.TESTS) for node in steps):
        return False
    if element not in element_types.HALVES:
        return True
    inexact = _may_need_rounding(formula, element)
    return not any(
        inexact.intersection(node.arguments) for node in steps if node.primitive.effect is Effect.TESTS
    )


def lane_type(formula: Formula, type_name: str, element: str) -> str:
    if element in ("bool", "string"):
        return cpp_text.ELEMENT_TYPES[element]
    primitives = [node.primitive for node in formula.applications if node.operand_type.name == type_name]
    has_scalars = any(
        isinstance(node, Constant | AttributeValue) and node.type.name == type_name for node in formula.nodes
    )
    same_width = f"uint{8 * element_types.stored_dtype(element).itemsize}_t"
    if not has_scalars:
        if all(primitive.effect is Effect.SELECTS for primitive in primitives):
            return same_width
        if element in element_types.INTEGERS and all(primitive.ignores_sign for primitive in primitives):
            return same_width
    if element in element_types.HALVES and keeps_bits(formula, type_name, element):
        return f"Unwidened<{cpp_text.ELEMENT_TYPES[element]}>"
    return cpp_text.ELEMENT_TYPES[element]
