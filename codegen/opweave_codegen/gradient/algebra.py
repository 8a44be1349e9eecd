"""Builds the nodes of a gradient. Those that are written alike are one node, and the plainest ones are
simplified."""

import ast
from collections.abc import Hashable, Mapping, Sequence
from functools import cache

import numpy as np

from ..check.formula import SYMBOLS
from ..expressions import (
    BOOL,
    Apply,
    Constant,
    Expression,
    RowKind,
    RowOperation,
    ValueType,
    structural_key,
)
from ..primitives import CAST, CONSTANTS, FUNCTIONS, OPERATORS, Effect, Primitive

_NEGATE, _NOT, _WHERE = OPERATORS["-", 1], OPERATORS["~", 1], FUNCTIONS["where"]


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def is_number(node: Expression, number: float) -> bool:
    return isinstance(node, Constant) and node.value == number


def _operand_of(node: Expression, primitive: Primitive) -> Expression | None:
    return node.arguments[0] if isinstance(node, Apply) and node.primitive is primitive else None


def unmasked(node: Expression) -> tuple[Expression | None, Expression]:
    """The test and the value of `where(test, value, 0)`. Any other node has no test."""
    if isinstance(node, Apply) and node.primitive is _WHERE and is_number(node.arguments[2], 0):
        return node.arguments[0], node.arguments[1]
    return None, node


class Algebra:
    def __init__(self) -> None:
        self._nodes: dict[Hashable, Expression] = {}

    def shared(self, node: Expression) -> Expression:
        return self._nodes.setdefault(structural_key(node), node)

    def number(self, type_: ValueType, value: bool | int | float) -> Expression:
        return self.shared(Constant(type_, value))

    def row(self, type_: ValueType, kind: RowKind, *arguments: Expression) -> Expression:
        return self.shared(RowOperation(type_, kind, arguments, "a gradient"))

    def cast(self, value: Expression, type_: ValueType) -> Expression:
        if isinstance(value, Constant):
            return self.number(type_, value.value)
        return value if value.type == type_ else self.shared(Apply(type_, CAST, (value,)))

    def of(self, text: str, type_: ValueType, **values: Expression) -> Expression:
        """An expression in the syntax of formulas, whose numbers have this type."""
        return self._read(_parsed(text), type_, values)

    def product(self, type_: ValueType, factors: Sequence[Expression]) -> Expression:
        result = self.number(type_, 1)
        for factor in factors:
            result = self._apply(OPERATORS["*", 2], [result, factor])
        return result

    def masked(self, test: Expression | None, value: Expression) -> Expression:
        """`where(test, value, 0)`, with one test on the outside."""
        inner, bare = unmasked(value)
        if test is None or is_number(value, 0):
            return value
        both = test if inner in (None, test) else self.of("a & b", BOOL, a=test, b=inner or test)
        return self._apply(_WHERE, [both, bare, self.number(value.type, 0)])

    def total(self, first: Expression, second: Expression, keeps_mask: bool) -> Expression:
        """With `keeps_mask`, the places at which both are masked out stay so."""
        (left_test, left), (right_test, right) = unmasked(first), unmasked(second)
        if left_test is not None and left_test is right_test:
            return self.masked(left_test, self.of("a + b", first.type, a=left, b=right))
        if left_test and right_test and self._apply(_NOT, [left_test]) is right_test:
            return self._apply(_WHERE, [left_test, left, right])
        total = self.of("a + b", first.type, a=first, b=second)
        if keeps_mask and left_test and right_test:
            return self.masked(self.of("a | b", BOOL, a=left_test, b=right_test), total)
        return total

    def _read(self, node: ast.expr, type_: ValueType, values: Mapping[str, Expression]) -> Expression:
        operands: Sequence[ast.expr]
        match node:
            case ast.Constant(value=int() | float() as number):
                return self.number(type_, number)
            case ast.Name():
                return values[node.id] if node.id in values else self.number(type_, CONSTANTS[node.id])
            case ast.UnaryOp():
                primitive, operands = OPERATORS[SYMBOLS[type(node.op)], 1], [node.operand]
            case ast.BinOp():
                primitive, operands = OPERATORS[SYMBOLS[type(node.op)], 2], [node.left, node.right]
            case ast.Compare():
                primitive, operands = OPERATORS[SYMBOLS[type(node.ops[0])], 2], [node.left, *node.comparators]
            case _:
                assert isinstance(node, ast.Call)
                primitive, operands = FUNCTIONS[ast.unparse(node.func)], node.args
        return self._apply(primitive, [self._read(operand, type_, values) for operand in operands])

    def _apply(self, primitive: Primitive, arguments: Sequence[Expression]) -> Expression:
        type_ = BOOL if primitive.effect is Effect.TESTS else arguments[-1].type
        numbers = [item.value for item in arguments if isinstance(item, Constant)]
        if len(numbers) == len(arguments):
            operands = (np.asarray(item, bool if isinstance(item, bool) else np.float64) for item in numbers)
            with np.errstate(all="ignore"):
                return self.number(type_, primitive.numpy(*operands).item())
        return self._simpler(primitive, arguments) or self.shared(Apply(type_, primitive, tuple(arguments)))

    def _simpler(self, primitive: Primitive, arguments: Sequence[Expression]) -> Expression | None:
        first, last = arguments[0], arguments[-1]
        if primitive in (_NEGATE, _NOT):
            return _operand_of(first, primitive)
        if primitive is _WHERE and isinstance(first, Constant):
            return arguments[1] if first.value else last
        if primitive.name == "*" and (is_number(first, 1) or is_number(last, 1)):
            return last if is_number(first, 1) else first
        if primitive.name == "+" and (negated := _operand_of(last, _NEGATE)):
            return self._apply(OPERATORS["-", 2], [first, negated])
        return None
