"""How values get their types when a primitive combines them.

Literals, attributes, length() and position() have no type of their own. They stay `Untyped` until they meet a
typed value or an output, and then take its type.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .. import element_types
from ..diagnostics import unknown
from ..expressions import (
    BOOL,
    FLOAT32,
    FLOAT_ATTRIBUTE,
    INT64,
    INT_ATTRIBUTE,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    IsChoice,
    ValueType,
    inputs_of,
)
from ..model import Attribute
from ..primitives import CAST, OPERATORS, Effect, Primitive

MAX_OPERATIONS = 5000

# In these, integers round or wrap where floats would not.
_INTEGER_TRAPS = ("+", "-", "*", "/", "pow")


class FormulaError(Exception):
    def __init__(self, node: ast.AST, message: str) -> None:
        super().__init__(message)
        self.node = node


@dataclass(frozen=True)
class Deferred:
    """A length, a position, or another row operation on values that have no type yet."""

    build: Callable[[ValueType, Sequence[Expression]], Expression]


@dataclass(frozen=True)
class Untyped:
    """A number, a string, an attribute, a length, a position, or an operation on such values."""

    node: ast.AST
    content: int | float | str | Attribute | Primitive | Deferred
    arguments: tuple["Value", ...] = ()

    @property
    def is_text(self) -> bool:
        return isinstance(self.content, str) or (
            isinstance(self.content, Attribute) and self.content.kind == "string"
        )

    @property
    def is_whole(self) -> bool:
        return isinstance(self.content, int) or (
            isinstance(self.content, Attribute) and self.content.kind == "int"
        )


Value = Expression | Untyped


def _untyped_parts(value: Value) -> Iterator[Untyped]:
    pending, seen = [value], set()
    while pending:
        if isinstance(part := pending.pop(), Untyped) and id(part) not in seen:
            seen.add(id(part))
            yield part
            pending += reversed(part.arguments)


def _has_row_operation(value: Value) -> bool:
    return any(isinstance(part.content, Deferred) for part in _untyped_parts(value))


def comes_from_an_input(value: Value) -> bool:
    typed = [value, *(argument for part in _untyped_parts(value) for argument in part.arguments)]
    return _has_row_operation(value) or any(
        isinstance(item, Expression) and inputs_of(item) for item in typed
    )


def _stays_whole(value: Value) -> bool:
    """Whether NumPy would compute it in integers."""

    def is_whole(part: Untyped) -> bool:
        if isinstance(part.content, Primitive):
            return "int64" in part.content.types and part.content.name != "/"
        return part.is_whole or isinstance(part.content, Deferred)

    return all(map(is_whole, _untyped_parts(value)))


def _computes_in_float32(type_: ValueType) -> bool:
    return bool(type_.elements) and set(type_.elements) <= {"float32", *element_types.HALVES}


def _culprit(type_: ValueType, element: str) -> str:
    return element if type_.name == element else f"{type_}, which can be {element}"


def _require_support(node: ast.AST, primitive: Primitive, type_: ValueType) -> None:
    for element in type_.elements:
        if element in primitive.types:
            continue
        if type_ == BOOL:
            hint = "turn it into a number with where(condition, 1, 0)"
        elif len(type_.elements) > 1:
            hint = f"take {element} out of {type_}, or give it a formula of its own"
        else:
            hint = f"it takes {', '.join(primitive.types)}"
        raise FormulaError(node, f"{primitive.name!r} does not take {_culprit(type_, element)}; {hint}")


def _decimals_in(value: Value) -> Iterator[Untyped]:
    return (part for part in _untyped_parts(value) if isinstance(part.content, float))


class Typer:
    def __init__(self, default_type: ValueType) -> None:
        self.warnings: list[FormulaError] = []
        self._default_type = default_type
        self._operations = 0

    @property
    def exhausted(self) -> bool:
        return self._operations > MAX_OPERATIONS

    def count_operation(self, node: ast.AST) -> None:
        self._operations += 1
        if self.exhausted:
            raise FormulaError(node, f"the formula expands to over {MAX_OPERATIONS} operations")

    def convert(self, value: Value, type_: ValueType, node: ast.AST, role: str) -> Expression:
        """`value` as a `type_`. `role` names what needs that type, for the message."""
        if isinstance(value, Expression):
            if value.type == type_:
                return value
            if _computes_in_float32(value.type) and _computes_in_float32(type_):
                return Apply(type_, CAST, (value,))
            hint = ""
            if type_ == BOOL:
                hint = "; compare it, as in x != 0"
            elif value.type == BOOL:
                hint = "; turn it into a number with where(condition, 1, 0)"
            raise FormulaError(node, f"{role} must be {type_}, not {value.type}{hint}")
        if value.is_text:
            raise FormulaError(value.node, "text can only be compared with a string attribute, by == or !=")
        if type_ == BOOL:
            raise FormulaError(node, f"{role} must be bool, not a number; compare it, or write True or False")
        self.count_operation(node)
        if isinstance(value.content, Deferred):
            return value.content.build(
                type_, [self.convert(item, type_, node, role) for item in value.arguments]
            )
        if not isinstance(value.content, Primitive):
            return self._convert_leaf(value, type_)
        # As in x * (position(x) // 2).
        if not set(type_.elements) <= set(value.content.types) and self._type_alone([value]) == INT64:
            return Apply(type_, CAST, (self.convert(value, INT64, node, role),))
        _require_support(value.node, value.content, type_)
        arguments = (
            argument if isinstance(argument, Expression) else self.convert(argument, type_, node, role)
            for argument in value.arguments
        )
        converted = Apply(type_, value.content, tuple(arguments))
        self.warn_of_decimals(value.content, type_, value.arguments)
        return converted

    def settle(self, value: Value) -> Expression:
        """The value in the type that it has with nothing beside it."""
        if isinstance(value, Expression):
            return value
        return self.convert(value, self._type_alone([value]) or self._default_type, value.node, "the value")

    def _type_alone(self, values: Sequence[Untyped]) -> ValueType | None:
        """The type of values that hold a length or a position and meet no typed value; None for others."""
        if not any(map(_has_row_operation, values)):
            return None
        if all(map(_stays_whole, values)):
            return INT64
        return (
            self._default_type if set(self._default_type.elements) <= set(element_types.FLOATS) else FLOAT32
        )

    def warn_of_decimals(self, primitive: Primitive, type_: ValueType, arguments: Sequence[Value]) -> None:
        """NumPy would compute in a float beside a number with a decimal point."""
        integers = [element for element in type_.elements if element in element_types.INTEGERS]
        if not integers or primitive.name not in _INTEGER_TRAPS:
            return
        for decimal in (item for argument in arguments for item in _decimals_in(argument)):
            message = (
                f"{decimal.content} becomes {_culprit(type_, integers[0])}, so this is integer arithmetic; "
                "cast the other operand to a float, or write a whole number"
            )
            self.warnings.append(FormulaError(decimal.node, message))

    def _convert_leaf(self, value: Untyped, type_: ValueType) -> Expression:
        content = value.content
        for element in type_.elements:
            if isinstance(content, Attribute):
                if element not in (element_types.NUMBERS if value.is_whole else element_types.FLOATS):
                    attribute = f"the {content.kind} attribute {content.name}"
                    raise FormulaError(value.node, f"{attribute} cannot become {_culprit(type_, element)}")
            elif element not in element_types.FLOATS and (
                element == "bool" or not element_types.holds(element, content)
            ):
                raise FormulaError(value.node, f"{content} does not fit {_culprit(type_, element)}")
        if isinstance(content, Attribute):
            return AttributeValue(type_, content.name)
        assert isinstance(content, int | float)
        return Constant(type_, content)

    def apply(self, node: ast.AST, primitive: Primitive, arguments: Sequence[Value]) -> Value:
        self.count_operation(node)
        conditions: list[Expression] = []
        if primitive.effect is Effect.SELECTS:
            conditions = [self.convert(arguments[0], BOOL, node, "the condition")]
            arguments = arguments[1:]
        untyped = [argument for argument in arguments if isinstance(argument, Untyped)]
        types = list(
            dict.fromkeys(argument.type for argument in arguments if isinstance(argument, Expression))
        )
        if not types:
            if primitive.effect is not Effect.TESTS:
                return Untyped(node, primitive, (*conditions, *untyped))
            if primitive.name in ("==", "!=") and all(value.is_text for value in untyped):
                return self._test_choice(node, primitive, untyped)
            types = [self._type_to_compare_in(primitive, untyped)]
        if len(types) > 1 and all(map(_computes_in_float32, types)):
            types = [FLOAT32]
        if len(types) > 1:
            hint = "; turn the bool into a number with where(condition, 1, 0)" if BOOL in types else ""
            raise FormulaError(node, f"{primitive.name!r} cannot mix {types[0]} and {types[1]}{hint}")
        _require_support(node, primitive, types[0])
        typed = [
            self.convert(argument, types[0], node, f"an operand of {primitive.name!r}")
            for argument in arguments
        ]
        self.warn_of_decimals(primitive, types[0], arguments)
        return Apply(BOOL if primitive.effect is Effect.TESTS else types[0], primitive, (*conditions, *typed))

    def _type_to_compare_in(self, primitive: Primitive, values: Sequence[Untyped]) -> ValueType:
        if alone := self._type_alone(values):
            return alone
        if primitive.arity == 1 or any(value.arguments for value in values):
            return self._default_type
        return INT_ATTRIBUTE if all(value.is_whole for value in values) else FLOAT_ATTRIBUTE

    def _test_choice(self, node: ast.AST, primitive: Primitive, values: Sequence[Untyped]) -> Expression:
        attribute, text = sorted(values, key=lambda value: isinstance(value.content, str))
        if not isinstance(attribute.content, Attribute) or not isinstance(text.content, str):
            raise FormulaError(node, "compare a string attribute with one of its choices")
        name, choices = attribute.content.name, attribute.content.choices
        if text.content not in choices:
            raise FormulaError(text.node, unknown(f"choice of {name}", text.content, choices))
        test = IsChoice(BOOL, name, text.content)
        return test if primitive.name == "==" else Apply(BOOL, OPERATORS["~", 1], (test,))
