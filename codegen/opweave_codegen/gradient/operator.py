"""The operator that computes another's gradient.

It takes that operator's inputs and attributes, and then the gradient of each float output. It gives the
gradient of each float input. It is always a row formula, as it may have to sum.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..expressions import (
    FLOAT32,
    Apply,
    Expression,
    Formula,
    Input,
    Named,
    Overridden,
    RowKind,
    RowOperation,
    ValueType,
    WrittenGradient,
    fixed_type,
    is_kind,
    rebuilt,
    relinked,
)
from ..model import MAX_OPERANDS, NodeForms, Operand, Operator, Routine, RowRules, Signature, gradient_name
from ..unrolling import unrolled
from .algebra import Algebra
from .reverse import Reversal


class NoGradientError(Exception):
    """Its text is the reason."""


@dataclass(frozen=True)
class Call:
    """What a gradient may be narrowed to. A formula that mixes floats, or has a variadic input, needs it."""

    binding: tuple[tuple[str, str], ...] = ()
    """The element type of every variable. Without it, each takes all its floats, if it has any."""
    input_count: int = 1
    output_count: int | None = None
    has_empty_input: bool = False


ANY_CALL = Call()


def _gradient_signature(signature: Signature, types: Mapping[str, ValueType]) -> Signature:
    taken = {item.name for item in signature.operands} | {item.name for item in signature.attributes}

    def gradients(operands: Sequence[Operand]) -> tuple[Operand, ...]:
        found = []
        for operand in (item for item in operands if types[item.type.name].is_float):
            name = gradient_name(operand.name)
            while name in taken:
                name += "_"
            taken.add(name)
            found.append(Operand(name, types[operand.type.name]))
        return tuple(found)

    inputs = tuple(
        dataclasses.replace(item, type=types[item.type.name], attribute=None) for item in signature.inputs
    )
    seeds, outputs = gradients(signature.outputs), gradients(signature.inputs)
    if not seeds or not outputs:
        raise NoGradientError("it needs a float input and a float output")
    if len(outputs) > MAX_OPERANDS:
        raise NoGradientError(f"it has over {MAX_OPERANDS} float inputs")
    if any("string" in item.type.elements for item in inputs):
        raise NoGradientError("it takes strings")
    attributes = tuple(dataclasses.replace(item, sets=None) for item in signature.attributes)
    return Signature((*inputs, *seeds), outputs, attributes, signature.since, {})


def _with_names(formula: Formula, names: Mapping[Expression, str]) -> Formula:
    """For the reader of its page. A value that is used twice gets a name if it has none."""
    uses = Counter(operand for node in formula.nodes for operand in node.operands)
    copies: dict[Expression, Expression] = {}
    for node in formula.nodes:
        copy = rebuilt(node, node.type, [copies[item] for item in node.operands]) if node.operands else node
        is_computed = isinstance(node, Apply) or (isinstance(node, RowOperation) and bool(node.parts))
        is_named = node in names or (uses[node] > 1 and isinstance(node, Apply))
        copies[node] = Named(node.type, names.get(node, "t"), copy) if is_computed and is_named else copy
    return dataclasses.replace(formula, outputs=tuple(copies[node] for node in formula.outputs))


def _derive(
    operator: Operator,
    formula: Formula,
    signature: Signature,
    retyped: Callable[[ValueType], ValueType],
    may_widen: bool,
) -> Formula:
    """`retyped` narrows the types of the formula's values. Those of its operands are in `signature`."""
    algebra, forward = Algebra(), operator.signature
    narrow = (lambda type_: type_) if operator.row_rules.mixes_floats else retyped
    leaves = {item.name: Input(narrow(item.type), item.name) for item in signature.inputs}
    copies: dict[Expression, Expression] = {}
    names: dict[Expression, str] = {}
    for node in formula.linked_nodes:
        if isinstance(node, Input):
            copies[node] = algebra.cast(leaves[node.name], retyped(node.type))
        elif isinstance(node, Named) and not isinstance(node, Overridden):
            copies[node] = copies[node.value]
            names.setdefault(copies[node], node.name)
        elif isinstance(node, WrittenGradient):
            # Two equal calls stay two, as a written gradient need not be linear.
            copies[node] = relinked(node, copies, node.type)
        else:
            copies[node] = algebra.shared(relinked(node, copies, retyped(node.type)))

    outputs = [copies[node] for node in formula.outputs if copies[node].type.is_float]
    given = list(leaves.values())
    seeds = [
        (output, algebra.cast(algebra.row(leaf.type, RowKind.INCOMING, leaf, output), output.type))
        for output, leaf in zip(outputs, given[len(forward.inputs) :], strict=True)
    ]
    reversal = Reversal(algebra, seeds, may_widen)
    gradients = tuple(
        reversal.gradient_of(leaf) for leaf in given[: len(forward.inputs)] if leaf.type.is_float
    )
    for node, gradient in reversal.arrived.items():
        if node in names and isinstance(gradient, Apply):
            names.setdefault(gradient, gradient_name(names[node]))
    variables = {type_.name for type_ in signature.value_types}
    served = {name: elements for name, elements in formula.served.items() if name in variables}
    return _with_names(Formula(formula.label, served, tuple(given), gradients), names)


def _twins(formulas: Sequence[Formula]) -> tuple[int, ...]:
    """See `Routine.twins`. Both operands of a sum, say, get one value, each summed back to its own shape."""

    def unsummed(output: Expression) -> Expression:
        node = output.value if isinstance(output, Named) else output
        return node.operands[0] if is_kind(node, [RowKind.SUM_TO]) else output

    values = list(zip(*(map(unsummed, formula.outputs) for formula in formulas), strict=True))
    return tuple(map(values.index, values))


def gradient_of(operator: Operator, call: Call = ANY_CALL) -> Operator:
    """Raises NoGradientError if there is none, or none that serves any call."""
    if not operator.formulas:
        raise NoGradientError("only a formula has one")
    binding = dict(call.binding)
    is_variadic = any(item.variadic for item in operator.signature.inputs)
    if not call.binding and (is_variadic or operator.row_rules.mixes_floats):
        raise NoGradientError("its gradient is derived for each call")
    if is_variadic:
        operator = unrolled(operator, call.input_count)
    operator = dataclasses.replace(
        operator,
        signature=dataclasses.replace(
            operator.signature, outputs=operator.signature.outputs[: call.output_count]
        ),
        formulas=tuple(
            dataclasses.replace(item, outputs=item.outputs[: call.output_count]) for item in operator.formulas
        ),
    )
    types = {
        type_.name: ValueType(
            type_.name, (binding[type_.name],) if binding else type_.floats or type_.elements
        )
        for type_ in operator.signature.value_types
    }
    signature = _gradient_signature(operator.signature, types)
    is_wide = any(
        item.type.elements == ("float64",) for item in signature.inputs[: len(operator.signature.inputs)]
    )

    def derive(formula: Formula) -> Formula:
        def retyped(type_: ValueType) -> ValueType:
            if operator.row_rules.mixes_floats and type_.name == operator.signature.main_variable.name:
                return fixed_type("float64") if is_wide else FLOAT32
            if type_.name not in types:
                return type_
            served = formula.served.get(type_.name, types[type_.name].elements)
            return ValueType(type_.name, tuple(item for item in types[type_.name].elements if item in served))

        return _derive(operator, formula, signature, retyped, may_widen=not call.has_empty_input)

    variants = signature.combinations(list(types.values()))
    used = {operator.formula_for(variant) for variant in variants}
    formulas = tuple(derive(formula) for formula in operator.formulas if formula in used)
    return dataclasses.replace(
        operator,
        doc=f"The gradient of {operator.name}.",
        family="gradients",
        signature=signature,
        formulas=formulas,
        broadcast="multidirectional",
        transpose=None,
        max_ulp=None,
        node_forms=NodeForms(),
        tuning=dataclasses.replace(operator.tuning, profile=f"{operator.tuning.profile}_gradient"),
        routine=Routine(row_rules=RowRules(), takes_strides=True, streams=True, twins=_twins(formulas)),
        examples=(),
    )
