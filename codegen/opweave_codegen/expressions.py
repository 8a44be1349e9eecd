"""A typed formula. Nodes compare by identity, so a shared one is computed once."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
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


def fixed_type(element: str) -> ValueType:
    return ValueType(element, (element,))


BOOL, INT64, FLOAT32 = map(fixed_type, ("bool", "int64", "float32"))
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


class RowKind(enum.Enum):
    """What is not elementwise, with its arguments. runtime/opweave/rowwise/program.h has the same names."""

    # Folds, and places: a value and its axes.
    SUM = enum.auto()
    PROD = enum.auto()
    MAX = enum.auto()
    MIN = enum.auto()
    PLACE = enum.auto()
    """It folds votes for places; see Fold::kPlace."""
    LENGTH = enum.auto()
    POSITION = enum.auto()
    # Views.
    INDEX = enum.auto()
    """A value, and then whole numbers, SLICE, ELLIPSIS and NEW_AXIS."""
    PART = enum.auto()
    """A value, which part, and of how many."""
    UNFLATTEN = enum.auto()
    """A value, and the length of the new last axis."""
    FIRST = enum.auto()
    """A value and its axes."""
    # Joins.
    FLATTEN = enum.auto()
    CONCAT = enum.auto()
    INTERLEAVE = enum.auto()
    SQUEEZE = enum.auto()
    """A reduced value, its axes, and whether to keep them after all."""
    # The items of an index.
    SLICE = enum.auto()
    """The start, stop and step. Each is a whole number or NEW_AXIS, which is Python's None."""
    ELLIPSIS = enum.auto()
    NEW_AXIS = enum.auto()
    # Sets of axes.
    AXES = enum.auto()
    """Whole numbers."""
    AXES_FROM = enum.auto()
    """The first."""
    LISTED_AXES = enum.auto()
    """An input or an attribute that lists them, and whether an empty list means none, not all."""
    NONEMPTY_AXES = enum.auto()
    """Axes along which there must be an element."""


FOLDS = frozenset({RowKind.SUM, RowKind.PROD, RowKind.MAX, RowKind.MIN, RowKind.PLACE})
VIEWS = frozenset({RowKind.INDEX, RowKind.PART, RowKind.UNFLATTEN, RowKind.FIRST})
JOINS = frozenset({RowKind.FLATTEN, RowKind.CONCAT, RowKind.INTERLEAVE, RowKind.SQUEEZE})


@dataclass(frozen=True, eq=False)
class RowOperation(Expression):
    kind: RowKind
    arguments: tuple[Expression, ...] = ()
    text: str = ""
    """As the formula writes it, for messages."""

    @property
    def operands(self) -> tuple[Expression, ...]:
        return self.arguments

    @property
    def parts(self) -> tuple[Expression, ...]:
        """The arguments whose elements it reads."""
        if self.kind in (RowKind.CONCAT, RowKind.INTERLEAVE):
            return self.arguments
        return self.arguments[:1] if self.kind in FOLDS | VIEWS | JOINS else ()


def is_kind(node: Expression, kinds: Iterable[RowKind]) -> bool:
    return isinstance(node, RowOperation) and node.kind in kinds


def rebuilt(node: Expression, type_: ValueType, operands: Sequence[Expression]) -> Expression:
    """A copy with another type and other operands."""
    if isinstance(node, Named):
        return Named(type_, node.name, operands[0])
    if isinstance(node, Apply | RowOperation):
        return dataclasses.replace(node, type=type_, arguments=tuple(operands))
    return dataclasses.replace(node, type=type_)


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
    reductions: tuple[RowOperation, ...] = ()
    """The written ones that must turn out to share their axes."""

    @cached_property
    def nodes(self) -> tuple[Expression, ...]:
        return tuple(walk(self.outputs))

    @property
    def is_elementwise(self) -> bool:
        return not any(isinstance(node, RowOperation) for node in self.nodes)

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
