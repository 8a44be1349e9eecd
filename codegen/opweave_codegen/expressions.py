"""A typed formula. Nodes compare by identity, so a shared one is computed once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from .primitives import Primitive


@dataclass(frozen=True)
class ValueType:
    """A type variable, or one element type under its own name."""

    name: str
    elements: tuple[str, ...]

    def __str__(self) -> str:
        return self.name


BOOL = ValueType("bool", ("bool",))
# The types in which attributes are compared with each other and with literals.
FLOAT_ATTRIBUTE = ValueType("float attribute", ("float32",))
INT_ATTRIBUTE = ValueType("int attribute", ("int64",))


@dataclass(frozen=True, eq=False)
class Expression:
    type: ValueType

    @property
    def operands(self) -> tuple[Expression, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Input(Expression):
    name: str


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    value: bool | int | float


@dataclass(frozen=True, eq=False)
class AttributeValue(Expression):
    """An attribute, converted to this node's type."""

    name: str


@dataclass(frozen=True, eq=False)
class IsChoice(Expression):
    """Whether a string attribute has this value."""

    name: str
    choice: str


@dataclass(frozen=True, eq=False)
class Named(Expression):
    """An intermediate value."""

    name: str
    value: Expression

    @property
    def operands(self) -> tuple[Expression, ...]:
        return (self.value,)


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    primitive: Primitive
    arguments: tuple[Expression, ...]

    @property
    def operands(self) -> tuple[Expression, ...]:
        return self.arguments

    @property
    def operand_type(self) -> ValueType:
        """The type that the primitive works on."""
        return self.arguments[-1].type


def walk(roots: Iterable[Expression]) -> Iterator[Expression]:
    """Yields each node once, after its operands."""
    seen: set[Expression] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending.extend((operand, False) for operand in reversed(node.operands))


def inputs_of(expression: Expression) -> set[str]:
    return {node.name for node in walk([expression]) if isinstance(node, Input)}


@dataclass(frozen=True, eq=False)
class Formula:
    """How an operator computes its outputs for some or all types of its main type variable."""

    label: str
    """Empty if the operator has one formula."""
    main_types: tuple[str, ...]
    inputs: tuple[Input, ...]
    outputs: tuple[Expression, ...]

    @cached_property
    def nodes(self) -> tuple[Expression, ...]:
        return tuple(walk(self.outputs))

    @property
    def applications(self) -> list[Apply]:
        return [node for node in self.nodes if isinstance(node, Apply)]
