"""Turns specs that name a template of reductions, norms or the like into row formulas."""

import dataclasses
from collections.abc import Mapping, Sequence

from .. import element_types
from ..emit.cpp_text import camel_case
from ..expressions import (
    BOOL,
    INT64,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    IsChoice,
    RowKind,
    RowOperation,
    ValueType,
    fixed_type,
    relinked,
)
from ..load.source import Source
from ..model import Operand, Operator, RowRules, Signature
from ..primitives import CAST
from .formula import Callees, FormulaReader

_FOLDS = {"sum": RowKind.SUM, "product": RowKind.PROD, "min": RowKind.MIN, "max": RowKind.MAX}


def _substituted(formula: Formula, inputs: Mapping[str, Expression], type_: ValueType) -> Expression:
    return _copied(formula, inputs, type_)[formula.outputs[0]]


def _copied(
    formula: Formula, inputs: Mapping[str, Expression], type_: ValueType, choices: Sequence[str] = ()
) -> dict[Expression, Expression]:
    """A formula's nodes for other inputs, with `type_` in the place of its first input's. It tests for a
    choice as that is spelt among `choices`."""
    spelt = {camel_case(choice.lower()): choice for choice in choices}
    copies: dict[Expression, Expression] = {}
    for node in formula.linked_nodes:
        if isinstance(node, Input) and node.name in inputs:
            copies[node] = inputs[node.name]
        elif isinstance(node, IsChoice):
            choice = spelt.get(camel_case(node.choice.lower()))
            copies[node] = IsChoice(BOOL, node.name, choice) if choice else Constant(BOOL, False)
        else:
            own = type_ if node.type.name == formula.inputs[0].type.name else node.type
            copies[node] = relinked(node, copies, own)
    return copies


def _inputs_for(signature: Signature, elements: tuple[str, ...]) -> tuple[Input, ...]:
    data, *rest = signature.inputs
    type_ = BOOL if elements == ("bool",) else ValueType(data.type.name, elements)
    return Input(type_, data.name), *(Input(INT64, item.name) for item in rest)


def _like_built_in(signature: Signature, callees: Callees, spec: str) -> list[Formula | None]:
    """The template fixes the names of the attributes, which are the built-in operator's."""
    main = signature.main_variable
    built_in = callees.built_in(spec)
    formulas: list[Formula | None] = []
    for element in (item for item in main.elements if item != "bool"):
        # Integers of 8 and 16 bits are averaged as those of 32 are.
        stand_in = element if element in built_in.signature.main_variable.elements else "int32"
        formula = next(item for item in built_in.formulas if item.serves({"T": stand_in}))
        inputs = _inputs_for(signature, (element,))
        given = {theirs.name: ours for theirs, ours in zip(formula.inputs, inputs, strict=True)}
        formulas.append(
            Formula(element, {main.name: (element,)}, inputs, (_substituted(formula, given, inputs[0].type),))
        )
    return formulas


def _reduction(source: Source, signature: Signature, callees: Callees) -> list[Formula | None]:
    main, fold = signature.main_variable, source.get("reduction", "fold")
    if fold == "mean":
        for key in source.get("reduction").keys() - {"fold"}:
            source.key_error(("reduction", key), f"the fold mean takes no {key!r}; use the fold sum")
        if "bool" in main.elements:
            source.error(("reduction", "fold"), "the fold mean does not take bool")
        return _like_built_in(signature, callees, "reduction/reduce_mean")
    in_float64 = source.get("reduction", "integers_as") is not None
    numbers = tuple(item for item in main.elements if item != "bool")
    written_for = ValueType(main.name, element_types.FLOATS if in_float64 else numbers)

    def read(key: str, inputs: tuple[str, ...], output: str) -> Formula | None:
        operands = tuple(Operand(name, written_for) for name in inputs)
        if source.get("reduction", key) is None:
            leaf = Input(written_for, inputs[0])
            return Formula(key, {}, (leaf,), (leaf,))
        step = Signature(operands, (Operand(output, written_for),), (), signature.since, {})
        return FormulaReader(source, ("reduction", key), step, {}, callees).read(key)

    term, result = read("term", ("x", "peak"), "term"), read("result", ("total", "count", "peak"), "y")
    if term is None or result is None:
        return [None]

    def formula_for(element: str) -> Formula:
        data, listed = inputs = _inputs_for(signature, (element,))
        x: Expression = data
        if element == "bool" or (in_float64 and element not in element_types.FLOATS):
            x = Apply(fixed_type("float64" if in_float64 else "uint8"), CAST, (data,))
        axes = RowOperation(
            INT64, RowKind.LISTED_AXES, (listed, AttributeValue(BOOL, "noop_with_empty_axes"))
        )
        values = {"x": x, "peak": RowOperation(x.type, RowKind.MAX, (x, axes), "peak")}
        values["total"] = RowOperation(
            x.type, _FOLDS[fold], (_substituted(term, values, x.type), axes), "total"
        )
        values["count"] = RowOperation(x.type, RowKind.LENGTH, (x, axes), "count")
        y = _substituted(result, values, x.type)
        y = y if x is data else Apply(data.type, CAST, (y,))
        kept = RowOperation(
            y.type, RowKind.SQUEEZE, (y, axes, AttributeValue(BOOL, "keepdims")), signature.outputs[0].name
        )
        return Formula(element, {main.name: (element,)}, inputs, (kept,))

    return [formula_for(element) for element in main.elements]


def read_template_formulas(source: Source, signature: Signature, callees: Callees) -> list[Formula | None]:
    """One for each type, with None where there is a mistake. Empty for any other template."""
    template = source.get("template")
    if template not in ("reduce", "softmax"):
        return []
    if (
        len(signature.inputs) != 1 + (template == "reduce")
        or not signature.outputs
        or not signature.inputs[0].type.elements
    ):
        return [None]
    needed = {"keepdims", "noop_with_empty_axes"} if template == "reduce" else {"axis"}
    if not needed <= {item.name for item in signature.attributes}:
        return [None]
    if template == "reduce":
        is_usable = source.get("reduction") and source.is_intact("reduction")
        return _reduction(source, signature, callees) if is_usable else [None]
    if not set(signature.main_variable.elements) <= set(element_types.FLOATS):
        return [None]
    options = source.get("options", default=[])
    spec = f"normalization/{'log_' * ('logarithm' in options)}softmax{'_1' * ('flatten' in options)}"
    return _like_built_in(signature, callees, spec)


def adapted_to(built_in: Operator, signature: Signature) -> tuple[Signature, Formula, RowRules]:
    """For a spec that fits the template of this built-in operator. The operands go by their positions."""
    (formula,), rules, theirs = built_in.formulas, built_in.row_rules, built_in.signature
    main = signature.common_float_type if rules.mixes_floats else signature.inputs[0].type
    inputs = {
        other.name: Input(main if other.type == formula.inputs[0].type else other.type, own.name)
        for other, own in zip(formula.inputs, signature.inputs, strict=True)
    }
    tested = {node.name for node in formula.nodes if isinstance(node, IsChoice)}
    choices = [choice for item in signature.attributes if item.name in tested for choice in item.choices]
    copies = _copied(formula, inputs, main, choices)
    outputs = tuple(copies[node] for node in formula.outputs[: len(signature.outputs)])
    # Whatever the spec says, the template chooses what a missing input means, and the types of the outputs.
    signature = dataclasses.replace(
        signature,
        inputs=tuple(
            dataclasses.replace(own, default=other.default)
            for own, other in zip(signature.inputs, theirs.inputs, strict=True)
        ),
        outputs=tuple(
            own if rules.mixes_floats else dataclasses.replace(own, type=node.type)
            for own, node in zip(signature.outputs, outputs, strict=True)
        ),
    )
    rules = dataclasses.replace(rules, output_types=rules.output_types[: len(outputs)])
    return signature, Formula("", {}, tuple(inputs.values()), outputs), rules
