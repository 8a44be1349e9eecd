"""A typed formula. Nodes compare by identity, so a shared one is computed once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from .primitives import CAST, Primitive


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
    """How an operator computes its outputs for some or all of its types."""

    label: str
    """Empty if the operator has one formula."""
    served: Mapping[str, tuple[str, ...]]
    """The element types that it is for, of each variable that it narrows."""
    inputs: tuple[Input, ...]
    outputs: tuple[Expression, ...]

    @cached_property
    def nodes(self) -> tuple[Expression, ...]:
        return tuple(walk(self.outputs))

    @property
    def applications(self) -> list[Apply]:
        return [node for node in self.nodes if isinstance(node, Apply)]

    @property
    def casts(self) -> list[Apply]:
        return [node for node in self.applications if node.primitive is CAST]

    @property
    def rounds(self) -> bool:
        """Whether it can make a number that is not one of its operands."""
        return any(node.primitive.name not in ("min", "max") for node in self.applications)

    def serves(self, binding: Mapping[str, str]) -> bool:
        return all(binding[name] in elements for name, elements in self.served.items())
