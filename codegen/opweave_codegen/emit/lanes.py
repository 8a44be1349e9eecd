"""Chooses how a loop holds each type. Variants that come out alike share one loop."""

import numpy as np

from .. import element_types
from ..expressions import Apply, AttributeValue, Constant, Expression, Formula, Named
from ..model import Variant
from ..primitives import OPERATORS, Effect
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


def keeps_bits(formula: Formula, type_name: str, element: str, may_negate: bool = False) -> bool:
    """Whether values of this type are only moved and tested, in a way that needs no wider type."""
    steps = [
        node
        for node in formula.applications
        if node.operand_type.name == type_name and not (may_negate and node.primitive is OPERATORS["-", 1])
    ]
    if any(node.type.name == type_name for node in formula.casts):
        return False
    if any(node.primitive.effect not in (Effect.SELECTS, Effect.TESTS) for node in steps):
        return False
    if element not in element_types.HALVES:
        return True
    inexact = _may_need_rounding(formula, element)
    return not any(
        inexact.intersection(node.arguments) for node in steps if node.primitive.effect is Effect.TESTS
    )


def _cast_ignores_sign(cast: Apply, type_name: str, variant: Variant) -> bool:
    """Whether a cast gives the same bits whichever sign this one of its two integer types has."""
    source, target = variant.element_of(cast.operand_type), variant.element_of(cast.type)
    if not {source, target} <= {*element_types.INTEGERS, "bool"}:
        return False
    widens = element_types.width(target) > element_types.width(source)
    return not (widens and cast.operand_type.name == type_name)


def lane_type(formula: Formula, type_name: str, variant: Variant, may_negate: bool = False) -> str:
    element = variant.binding[type_name]
    if element in ("bool", "string"):
        return cpp_text.ELEMENT_TYPES[element]
    casts = [node for node in formula.casts if type_name in (node.type.name, node.operand_type.name)]
    primitives = [
        node.primitive
        for node in formula.applications
        if node.operand_type.name == type_name and node not in casts
    ]
    has_scalars = any(
        isinstance(node, Constant | AttributeValue) and node.type.name == type_name for node in formula.nodes
    )
    same_width = f"uint{8 * element_types.width(element)}_t"
    if not has_scalars and all(_cast_ignores_sign(cast, type_name, variant) for cast in casts):
        if all(primitive.effect is Effect.SELECTS for primitive in primitives):
            return same_width
        if element in element_types.INTEGERS and all(primitive.ignores_sign for primitive in primitives):
            return same_width
    if element in element_types.HALVES and keeps_bits(formula, type_name, element, may_negate):
        return f"Unwidened<{cpp_text.ELEMENT_TYPES[element]}>"
    return cpp_text.ELEMENT_TYPES[element]
