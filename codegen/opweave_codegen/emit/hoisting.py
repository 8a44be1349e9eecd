"""Hoists costly loop invariants, the subexpressions that read no input, out of an elementwise loop."""

from ..expressions import BOOL, AttributeValue, Expression, Formula, Input, rebuilt, walk
from ..rowwise.lowering import WORTH_KEEPING, own_cost


def _is_worth_hoisting(node: Expression) -> bool:
    """The compiler already folds arithmetic on literals, and hoists tests of attributes."""
    parts = list(walk([node]))
    is_opaque = any(isinstance(part, AttributeValue) or own_cost(part) > WORTH_KEEPING for part in parts)
    return node.type != BOOL and is_opaque and sum(map(own_cost, parts)) >= WORTH_KEEPING


def split_invariants(formula: Formula) -> tuple[Formula, Formula] | None:
    """A formula for the invariants, if any, and one for the rest, which takes them after its inputs."""
    varying: set[Expression] = set()
    for node in formula.nodes:
        if isinstance(node, Input) or not varying.isdisjoint(node.operands):
            varying.add(node)
    candidates = dict.fromkeys(
        operand
        for node in formula.nodes
        if node in varying
        for operand in node.operands
        if operand not in varying
    )
    hoisted = list(filter(_is_worth_hoisting, candidates))
    if not hoisted:
        return None
    stand_ins = {
        node: Input(node.type, f"invariant {number}") for number, node in enumerate(hoisted, start=1)
    }
    copies: dict[Expression, Expression] = {**stand_ins}
    for node in formula.nodes:
        if node not in copies:
            is_leaf = not node.operands
            copies[node] = (
                node if is_leaf else rebuilt(node, node.type, [copies[item] for item in node.operands])
            )
    inputs, outputs = (*formula.inputs, *stand_ins.values()), tuple(copies[node] for node in formula.outputs)
    return (
        Formula(f"{formula.label} invariants", formula.served, formula.inputs, tuple(hoisted)),
        Formula(f"{formula.label} rest", formula.served, inputs, outputs),
    )
