"""Finds fused operators in a graph, by patterns that come from their specs' formulas."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import onnx_ir as ir

from opweave_codegen import expressions
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.model import Operator

from . import graph, rows
from .rewrite import FUSED_DOMAIN, Rewrite

_COMMUTATIVE = ("+", "*", "==", "&", "|", "^")


@dataclass(frozen=True)
class _Step:
    primitive: str
    operands: tuple["_Pattern", ...]
    axes: tuple[expressions.Expression, ...] = ()
    """Of a reduction."""


# An input, a literal, a float attribute, or a step on those.
_Pattern = expressions.Input | expressions.Constant | expressions.AttributeValue | _Step


@dataclass(frozen=True)
class _Match:
    inputs: Mapping[str, ir.Value] = field(default_factory=dict)
    constants: tuple[tuple[expressions.Constant | expressions.AttributeValue, ir.Value], ...] = ()
    nodes: frozenset[ir.Node] = frozenset()
    steps: Mapping[_Step, ir.Value] = field(default_factory=dict)
    axes: Mapping[str, int] = field(default_factory=dict)
    """The value of each attribute that names an axis."""


class _NoPatternError(Exception):
    """The formula has a part that no node stands for, such as a view."""


@cache
def builtin_operators() -> list[Operator]:
    return builtin_catalogue().operators()


@cache
def primitives() -> dict[str, str]:
    """The standard operators that are one primitive on their inputs, each with that primitive."""
    found = {}
    for operator in builtin_operators():
        if (
            "" in operator.domains
            and len(operator.formulas) == 1
            and operator.is_elementwise
            and not operator.signature.attributes
        ):
            (formula,) = operator.formulas
            steps = formula.applications
            if len(steps) == 1 and steps[0].arguments == formula.inputs:
                found[operator.name] = steps[0].primitive.name
    return found


def _written(axes: Sequence[expressions.Expression]) -> list[object]:
    """Each axis's number, or its attribute's name."""
    return [getattr(axis, "value", getattr(axis, "name", axis)) for axis in axes]


def _pattern(node: expressions.Expression, flags: Mapping[str, bool]) -> _Pattern | bool:
    """The formula with its bool attributes decided."""
    if isinstance(node, expressions.Named):
        return _pattern(node.value, flags)
    if isinstance(node, expressions.AttributeValue) and node.name in flags:
        return flags[node.name]
    if isinstance(node, expressions.RowOperation):
        value, axes, *_ = *node.arguments, None
        is_along_axes = node.kind in (*expressions.FOLDS, expressions.RowKind.LENGTH)
        if not is_along_axes or axes is None or not expressions.is_kind(axes, [expressions.RowKind.AXES]):
            raise _NoPatternError
        operand = _pattern(value, flags)
        assert not isinstance(operand, bool)
        return _Step(f"row {node.kind.name.lower()}", (operand,), axes.operands)
    if not isinstance(node, expressions.Apply):
        if not isinstance(node, _Pattern):
            raise _NoPatternError
        return node
    operands = [_pattern(argument, flags) for argument in node.arguments]
    match node.primitive.name, operands:
        case "/", [_Step("row sum") as total, _Step("row length") as count] if (
            total.operands == count.operands and _written(total.axes) == _written(count.axes)
        ):
            return replace(total, primitive="row mean")
        case "where", [bool(condition), yes, no]:
            return yes if condition else no
        case ("==", [bool(truth), test]) | ("==", [test, bool(truth)]) if not isinstance(test, bool):
            return test if truth else _Step("~", (test,))
    return _Step(node.primitive.name, tuple(item for item in operands if not isinstance(item, bool)))


def _match_all(
    patterns: Sequence[_Pattern], values: Sequence[ir.Value | None], match: _Match
) -> Iterator[_Match]:
    if not patterns:
        yield match
    elif values[0] is not None:
        for first in _match(patterns[0], values[0], match):
            yield from _match_all(patterns[1:], values[1:], first)


def _match(pattern: _Pattern, value: ir.Value, match: _Match) -> Iterator[_Match]:
    if isinstance(pattern, expressions.Input):
        if match.inputs.get(pattern.name, value) is value:
            yield replace(match, inputs={**match.inputs, pattern.name: value})
        return
    if not isinstance(pattern, _Step):
        yield replace(match, constants=(*match.constants, (pattern, value)))
        return
    node = value.producer()
    if match.steps.get(pattern) is value:
        yield match
    elif node is not None and node.domain == "":
        match = replace(match, nodes=match.nodes | {node}, steps={**match.steps, pattern: value})
        yield from (_match_reduction if pattern.axes else _match_elementwise)(pattern, node, match)


def _match_reduction(pattern: _Step, node: ir.Node, match: _Match) -> Iterator[_Match]:
    axes, rank = rows.axes_of(node), graph.rank(node.inputs[0]) or 1
    if axes is None or pattern.primitive != f"row {rows.fold_of(node)}" or len(axes) != len(pattern.axes):
        return
    if isinstance(named := pattern.axes[0], expressions.AttributeValue) and len(axes) == 1:
        fits = match.axes.get(named.name, axes[0]) == axes[0]
        match = replace(match, axes={**match.axes, named.name: axes[0]})
    else:
        written = [int(item.value) for item in pattern.axes if isinstance(item, expressions.Constant)]
        fits = sorted(axis if axis < 0 else axis - rank for axis in written) == list(axes)
    if fits:
        yield from _match_all(pattern.operands, node.inputs, match)


def _match_elementwise(pattern: _Step, node: ir.Node, match: _Match) -> Iterator[_Match]:
    match pattern, node.op_type:
        case _Step("~", (_Step("==", (tested, expressions.Constant(value=0))),)), "Cast":
            yield from _match_all([tested], node.inputs, match)
        case _Step("*", (base, same)), "Pow" if base == same and graph.number(node.inputs[1]) == 2:
            yield from _match_all([base], node.inputs, match)
        case _Step("/", (expressions.Constant(value=1), divisor)), "Reciprocal":
            yield from _match_all([divisor], node.inputs, match)
        case _Step("*", (dividend, _Step("/", (expressions.Constant(value=1), divisor)))), "Div":
            yield from _match_all([dividend, divisor], node.inputs, match)
    is_same = primitives().get(node.op_type) == pattern.primitive and len(node.inputs) == len(
        pattern.operands
    )
    # Before opset 7, attributes change how these operators broadcast.
    if is_same and not node.attributes:
        yield from _match_all(pattern.operands, node.inputs, match)
        if pattern.primitive in _COMMUTATIVE:
            yield from _match_all(pattern.operands, node.inputs[::-1], match)


def _match_outputs(
    patterns: Sequence[_Pattern], first: ir.Node, positions: Mapping[ir.Node | None, int]
) -> Iterator[tuple[_Match, list[ir.Value]]]:
    """A further output is a step of the first, or a user of an input that needs nothing after `first`."""
    found = [(match, [first.outputs[0]]) for match in _match(patterns[0], first.outputs[0], _Match())]
    for pattern in patterns[1:]:
        within = [
            (match, [*outputs, match.steps[pattern]])
            for match, outputs in found
            if isinstance(pattern, _Step) and pattern in match.steps
        ]
        found = within or [
            (extended, [*outputs, user.outputs[0]])
            for match, outputs in found
            for value in match.inputs.values()
            if graph.small_constant(value) is None
            for user in value.consumers()[:8]
            if positions.get(user, -1) > positions[first] and user not in match.nodes
            for extended in _match(pattern, user.outputs[0], match)
            if len(set(extended.inputs.values())) == len(extended.inputs)
            and all(
                positions.get(item.producer(), -1) < positions[first] for item in extended.inputs.values()
            )
        ]
    return iter(found)


def _as_rewrite(
    operator: Operator, flags: Mapping[str, bool], match: _Match, outputs: list[ir.Value]
) -> Rewrite | None:
    if match.inputs.keys() != {operand.name for operand in operator.signature.inputs}:
        return None
    inputs = [match.inputs[operand.name] for operand in operator.signature.inputs]
    types = [graph.element_type(value) for value in (*inputs, *outputs)]
    if all(
        types != list(map(item.type_of, operator.signature.operands)) for item in operator.signature.variants
    ):
        return None
    defaults = {item.name: item.default for item in operator.signature.attributes}
    kinds = {item.name: item.kind for item in operator.signature.attributes}
    attributes: dict[str, int | float] = {name: int(on) for name, on in flags.items() if on != defaults[name]}
    for pattern, value in match.constants:
        number = graph.number(value, beside=inputs)
        with np.errstate(over="ignore"):
            if number is None or number != getattr(pattern, "value", float(np.float32(number))):
                return None
        if isinstance(pattern, expressions.AttributeValue):
            is_whole = kinds[pattern.name] != "float"
            if attributes.setdefault(pattern.name, int(number) if is_whole else float(number)) != number:
                return None
    return Rewrite(
        operator.name,
        inputs,
        outputs,
        match.nodes,
        attributes | dict(match.axes),
        operator.domains[0],
        operator.signature.since,
    )


def _with_transposition(operator: Operator, rewrite: Rewrite) -> Iterator[Rewrite]:
    if operator.transpose and operator.transpose.when:
        for user in rewrite.outputs[0].consumers():
            permutation = tuple(graph.attribute(user, "perm", ()))
            if graph.is_standard(user, "Transpose") and permutation == operator.transpose.permutation:
                attributes = {**rewrite.attributes, operator.transpose.when: 1}
                yield replace(
                    rewrite, outputs=user.outputs, replaced=rewrite.replaced | {user}, attributes=attributes
                )
    yield rewrite


def _patterns_of(operator: Operator) -> Iterator[tuple[dict[str, bool], list[_Pattern]]]:
    """For each formula and each setting of its bool attributes."""
    for formula in operator.formulas:
        read = {node.name for node in formula.nodes if isinstance(node, expressions.AttributeValue)}
        names = [
            item.name for item in operator.signature.attributes if item.kind == "bool" and item.name in read
        ]
        for settings in itertools.product((False, True), repeat=len(names)):
            flags = dict(zip(names, settings, strict=True))
            yield (
                flags,
                [item for root in formula.outputs if not isinstance(item := _pattern(root, flags), bool)],
            )


def _depth(pattern: _Pattern) -> int:
    return 1 + max(map(_depth, pattern.operands)) if isinstance(pattern, _Step) else 0


def has_pattern(operator: Operator) -> bool:
    try:
        return bool(list(_patterns_of(operator)))
    except _NoPatternError:
        return False


def fused_operators() -> list[Operator]:
    return [item for item in builtin_operators() if FUSED_DOMAIN in item.domains and item.is_elementwise]


def find_formulas(nodes: Sequence[ir.Node], operators: Iterable[Operator]) -> Iterator[Rewrite]:
    """`nodes` are in an order in which they can run. The rewrites may overlap."""
    positions: dict[ir.Node | None, int] = {node: index for index, node in enumerate(nodes)}
    roots = [node for node in reversed(nodes) if node.domain == "" and len(node.outputs) == 1]
    for operator in operators:
        seen = set()
        for flags, patterns in _patterns_of(operator):
            # The deepest output comes first, as it may hold the others.
            depths = [-_depth(pattern) for pattern in patterns]
            order = sorted(range(len(patterns)), key=depths.__getitem__)
            for match, found in (
                item
                for node in roots
                for item in _match_outputs([patterns[i] for i in order], node, positions)
            ):
                outputs = [found[order.index(index)] for index in range(len(order))]
                if match.nodes not in seen and (rewrite := _as_rewrite(operator, flags, match, outputs)):
                    seen.add(match.nodes)
                    yield from _with_transposition(operator, rewrite)
