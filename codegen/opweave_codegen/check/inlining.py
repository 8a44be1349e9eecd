"""Expands a call of another spec into the caller's formula."""

import ast
from collections.abc import Mapping, Sequence

import numpy as np

from ..diagnostics import counted, unknown
from ..expressions import (
    BOOL,
    FOLDS,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    IsChoice,
    Named,
    RowOperation,
    ValueType,
    is_kind,
    relinked,
)
from ..model import Attribute, Operator
from .typing_rules import FormulaError, Typer, Untyped, Value


def _bind_types(call: ast.Call, callee: Operator, arguments: Sequence[Value]) -> dict[str, ValueType]:
    bound = {BOOL.name: BOOL}
    for operand, argument in zip(callee.signature.inputs, arguments, strict=True):
        if isinstance(argument, Expression):
            bound.setdefault(operand.type.name, argument.type)
    for operand in callee.signature.inputs:
        if operand.type.name not in bound:
            raise FormulaError(
                call, f"input {operand.name} of {callee.name} needs a value that comes from an input"
            )
        for element in bound[operand.type.name].elements:
            if element not in operand.type.elements:
                raise FormulaError(call, f"{callee.name} does not take {element}")
    return bound


def _choose_formula(call: ast.Call, callee: Operator, types: Mapping[str, ValueType]) -> Formula:
    for formula in callee.formulas:
        if all(set(types[name].elements) <= set(elements) for name, elements in formula.served.items()):
            return formula
        if all(set(types[name].elements) & set(elements) for name, elements in formula.served.items()):
            break
    raise FormulaError(call, f"{callee.name} has a formula per class of types; split this one the same way")


def _setting(call: ast.Call, callee: Operator, attribute: Attribute, given: Value | None) -> Value:
    """The literal or the caller's attribute that stands for one of the callee's attributes."""
    if attribute.is_array or isinstance(attribute.default, tuple | np.ndarray):
        raise FormulaError(
            call, f"a formula cannot call {callee.name}, which has the attribute {attribute.name}"
        )
    if given is None:
        if attribute.default is None:
            raise FormulaError(call, f"{callee.name} needs the attribute {attribute.name}")
        given = Untyped(call, attribute.default)
    if isinstance(given, Expression):
        if attribute.kind == "bool" and isinstance(given, Constant | AttributeValue):
            return given
    elif attribute.kind == "bool":
        if isinstance(given.content, int):
            return Constant(BOOL, given.content != 0)
    elif attribute.kind == "string":
        offered = given.content.choices if isinstance(given.content, Attribute) else (given.content,)
        if given.is_text and set(offered) <= set(attribute.choices):
            return given
    elif not given.arguments and not given.is_text:
        if attribute.kind == "float" and isinstance(given.content, int | float):
            with np.errstate(over="ignore"):
                return Untyped(given.node, float(np.float32(given.content)))
        if attribute.kind == "float" or given.is_whole:
            return given
    wanted = (
        " or ".join(map(repr, attribute.choices)) or f"a literal or an attribute of type {attribute.kind}"
    )
    raise FormulaError(call, f"attribute {attribute.name} of {callee.name} must be {wanted}")


def inline_call(
    typer: Typer, call: ast.Call, callee: Operator, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> tuple[list[Value], list[RowOperation]]:
    """The callee's outputs and reductions as expressions of the caller. Nothing is rounded in between."""
    if callee.template:
        raise FormulaError(call, f"a formula cannot call {callee.name}, which is not a formula")
    signature = callee.signature
    if (
        callee.row_rules.mixes_floats
        or signature.formula_attributes != signature.attributes
        or any(item.sets for item in signature.attributes)
    ):
        raise FormulaError(call, f"a formula cannot call {callee.name}; write its arithmetic or its cast out")
    if len(arguments) != len(signature.inputs):
        raise FormulaError(
            call, f"{callee.name} takes {counted(len(signature.inputs), 'input')}, not {len(arguments)}"
        )
    names = [attribute.name for attribute in signature.attributes]
    for name in keywords:
        if name not in names:
            raise FormulaError(call, unknown(f"attribute of {callee.name}", name, names))
    settings = {
        item.name: _setting(call, callee, item, keywords.get(item.name)) for item in signature.attributes
    }
    if callee.transpose:
        switch = settings.get(callee.transpose.when or "")
        if not isinstance(switch, Constant) or switch.value:
            raise FormulaError(call, f"a formula cannot call {callee.name} in a way that transposes")

    if any(item.host for item in signature.inputs):
        raise FormulaError(call, f"a formula cannot call {callee.name}; write sum(x), max(x) or the like")
    types = _bind_types(call, callee, arguments)
    formula = _choose_formula(call, callee, types)
    given = {operand.name: argument for operand, argument in zip(signature.inputs, arguments, strict=True)}
    copies: dict[Expression, Expression] = {}

    def copied(node: Expression, type_: ValueType) -> Expression:
        match node:
            case Input():
                value = typer.convert(given[node.name], type_, call, f"input {node.name} of {callee.name}")
                return Named(type_, node.name, value) if isinstance(value, Apply) else value
            case AttributeValue():
                # A written gradient is for the floats among the caller's types.
                if node.type.is_float and not type_.is_float:
                    type_ = ValueType(type_.name, node.type.elements)
                return typer.convert(settings[node.name], type_, call, f"attribute {node.name}")
            case IsChoice():
                return _choice_test(settings[node.name], node.choice)
        return relinked(node, copies, type_)

    for _ in formula.nodes:
        typer.count_operation(call)
    for node in formula.linked_nodes:
        copies[node] = copied(node, types.get(node.type.name, node.type))
    folds = (copies[node] for node in formula.nodes if is_kind(node, FOLDS))
    reductions = [fold for fold in folds if isinstance(fold, RowOperation)]
    return [copies[root] for root in formula.outputs], reductions


def _choice_test(setting: Value, choice: str) -> Expression:
    assert isinstance(setting, Untyped)
    if isinstance(setting.content, Attribute) and choice in setting.content.choices:
        return IsChoice(BOOL, setting.content.name, choice)
    return Constant(BOOL, setting.content == choice)
