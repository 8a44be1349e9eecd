"""Writes out the fold of a formula that has a variadic input."""

import dataclasses

from .expressions import AttributeValue, Constant, Expression, Formula, Input, relinked
from .model import Operator


def unrolled(operator: Operator, input_count: int) -> Operator:
    """The operator that takes just this many inputs."""
    signature = operator.signature
    first, rest = signature.inputs
    repeats = [
        dataclasses.replace(rest, name=f"{rest.name} {number}", variadic=False, optional=input_count == 1)
        for number in range(1, max(input_count, 2))
    ]

    def unroll(formula: Formula) -> Formula:
        total: Expression = formula.inputs[0]
        leaves = [Input(formula.inputs[1].type, operand.name) for operand in repeats]
        for leaf in leaves:
            given = {first.name: total, rest.name: leaf}
            settings = {"count": input_count, "is_last": leaf is leaves[-1]}
            copies: dict[Expression, Expression] = {}
            for node in formula.linked_nodes:
                if isinstance(node, AttributeValue) and node.name in settings:
                    copies[node] = Constant(node.type, settings[node.name])
                else:
                    copies[node] = (
                        given[node.name] if isinstance(node, Input) else relinked(node, copies, node.type)
                    )
            total = copies[formula.outputs[0]]
        return dataclasses.replace(formula, inputs=(formula.inputs[0], *leaves), outputs=(total,))

    return dataclasses.replace(
        operator,
        signature=dataclasses.replace(signature, inputs=(first, *repeats)),
        formulas=tuple(map(unroll, operator.formulas)),
    )
