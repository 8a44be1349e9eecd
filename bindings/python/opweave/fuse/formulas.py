"""Finds the elementwise fused operators in a graph, by patterns that come from their specs' formulas."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import onnx_ir as ir

from opweave_codegen import expressions
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.model import Operator

from . import graph
from .rewrite import FUSED_DOMAIN, Rewrite

_COMMUTATIVE = ("+", "*", "==", "&", "|", "^")


@dataclass(frozen=True)
class _Step:
    primitive: str
    operands: tuple["_Pattern", ...]


# An input, a literal, a float attribute, or a step on those.
_Pattern = expressions.Input | expressions.Constant | expressions.AttributeValue | _Step


@dataclass(frozen=True)
class _Match:
    inputs: Mapping[str, ir.Value] = field(default_factory=dict)
    constants: tuple[tuple[expressions.Constant | expressions.AttributeValue, ir.Value], ...] = ()
    nodes: frozenset[ir.Node] = frozenset()


@cache
def builtin_operators() -> list[Operator]:
    return builtin_catalogue().operators()


@cache
def primitives() -> dict[str, str]:
    """The standard operators that are one primitive on their inputs, each with that primitive."""
    found = {}
    for operator in builtin_operators():
        if "" in operator.domains and len(operator.formulas) == 1 and not operator.signature.attributes:
            (formula,) = operator.formulas
            steps = formula.applications
            if len(steps) == 1 and steps[0].arguments == formula.inputs:
                found[operator.name] = steps[0].primitive.name
    return found


def _pattern(node: expressions.Expression, flags: Mapping[str, bool]) -> _Pattern | bool:
    """The formula with its bool attributes decided."""
    if isinstance(node, expressions.Named):
        return _pattern(node.value, flags)
    if isinstance(node, expressions.AttributeValue) and node.name in flags:
        return flags[node.name]
    if not isinstance(node, expressions.Apply):
        assert isinstance(node, _Pattern)
        return node
    operands = [_pattern(argument, flags) for argument in node.arguments]
    match node.primitive.name, operands:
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
    if node is None or node.domain != "":
        return
    match = replace(match, nodes=match.nodes | {node})
    match pattern:
        case _Step("~", (_Step("==", (tested, expressions.Constant(value=0))),)) if node.op_type == "Cast":
            yield from _match_all([tested], node.inputs, match)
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
    """Further outputs come from later users of an input, and need nothing that is computed after `first`."""
    found = [(match, [first.outputs[0]]) for match in _match(patterns[0], first.outputs[0], _Match())]
    for pattern in patterns[1:]:
        found = [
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
    inputs = [match.inputs[operand.name] for operand in operator.signature.inputs]
    types = {graph.element_type(value) for value in (*inputs, *outputs)}
    if len(types) != 1 or not types <= set(operator.signature.main_variable.elements):
        return None
    defaults = {item.name: item.default for item in operator.signature.attributes}
    attributes: dict[str, int | float] = {name: int(on) for name, on in flags.items() if on != defaults[name]}
    for pattern, value in match.constants:
        number = graph.number(value, beside=inputs)
        with np.errstate(over="ignore"):
            if number is None or number != getattr(pattern, "value", float(np.float32(number))):
                return None
        if isinstance(pattern, expressions.AttributeValue):
            attributes[pattern.name] = number
    return Rewrite(operator.name, inputs, outputs, match.nodes, attributes)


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


def find_formulas(nodes: Sequence[ir.Node]) -> Iterator[Rewrite]:
    """`nodes` are in an order in which they can run. The rewrites may overlap."""
    positions: dict[ir.Node | None, int] = {node: index for index, node in enumerate(nodes)}
    roots = [node for node in reversed(nodes) if node.op_type in primitives()]
    for operator in builtin_operators():
        if FUSED_DOMAIN not in operator.domains or not operator.formulas:
            continue
        (formula,) = operator.formulas
        read = {node.name for node in formula.nodes if isinstance(node, expressions.AttributeValue)}
        names = [
            item.name for item in operator.signature.attributes if item.kind == "bool" and item.name in read
        ]
        seen = set()
        for settings in itertools.product((False, True), repeat=len(names)):
            flags = dict(zip(names, settings, strict=True))
            patterns = [
                item for root in formula.outputs if not isinstance(item := _pattern(root, flags), bool)
            ]
            for match, outputs in (
                item for node in roots for item in _match_outputs(patterns, node, positions)
            ):
                if match.nodes not in seen and (rewrite := _as_rewrite(operator, flags, match, outputs)):
                    seen.add(match.nodes)
                    yield from _with_transposition(operator, rewrite)
