"""A typed formula. Nodes compare by identity, so a shared one is computed once."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .element_types import FLOATS
from .primitives import CAST, Primitive


@dataclass(frozen=True)
class ValueType:
    """A type variable, or one element type under its own name."""

    name: str
    elements: tuple[str, ...]

    def __str__(self) -> str:
        return self.name

    @property
    def floats(self) -> tuple[str, ...]:
        return tuple(element for element in self.elements if element in FLOATS)

    @property
    def is_float(self) -> bool:
        return bool(self.elements) and self.floats == self.elements

    def element_in(self, binding: Mapping[str, str]) -> str:
        """Its first element type, unless `binding` gives it one."""
        return binding.get(self.name, self.elements[0])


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
class Seed(Expression):
    """In a written gradient, the gradient that arrives at an output."""

    index: int
    output: Expression

    @property
    def operands(self) -> tuple[Expression, ...]:
        return (self.output,)


@dataclass(frozen=True, eq=False)
class WrittenGradient(Expression):
    """What each argument of a call gets. It replaces the derived gradient of all the call's results."""

    arguments: tuple[Expression, ...]
    seeds: tuple[Seed, ...]
    gradients: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Overridden(Named):
    """A result of such a call. To all but the derivation of gradients, it is any other named value."""

    rule: WrittenGradient
    index: int


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    primitive: Primitive
    arguments: tuple[Expression, ...]

    @property
    def operands(self) -> tuple[Expression, ...]:
        return self.arguments

    @property
    def named_operands(self) -> dict[str, Expression]:
        """Under the names that `Primitive.gradients` uses: a and b, and c for the condition of where."""
        return dict(zip("cab" if len(self.arguments) == 3 else "ab", self.arguments, strict=False))

    @property
    def operand_type(self) -> ValueType:
        """The type that the primitive works on."""
        return self.arguments[-1].type


class RowKind(enum.Enum):
    """What is not elementwise, with its arguments. Most have namesakes in the runtime's rowwise/program.h."""

    # Folds, lengths and positions. Each takes a value and its axes.
    SUM = enum.auto()
    PROD = enum.auto()
    MAX = enum.auto()
    MIN = enum.auto()
    PLACE = enum.auto()
    """The fold behind argmax and argmin; see Fold::kPlace."""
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
    """The first axis. All after it are meant too."""
    LISTED_AXES = enum.auto()
    """An input or an attribute that lists them, and whether an empty list means none, not all."""
    NONEMPTY_AXES = enum.auto()
    """Axes along which there must be an element."""
    # Only gradients have these. A value that is there for its shape is never computed.
    BROADCAST_AXES = enum.auto()
    """The axes along which this value is broadcast."""
    COPIES = enum.auto()
    """How often the shape of one value repeats another. It is an error if that is never."""
    INCOMING = enum.auto()
    """An input that holds the gradient of an output, and that output, whose shape it must have."""
    SHAPED = enum.auto()
    """A value, broadcast to the shape of the others."""
    SUM_TO = enum.auto()
    """A value, summed back to the shape of another that is broadcast to it."""
    PLACE_OF_PART = enum.auto()
    """A view: a value with the shape of a join, that join, and which of its parts."""
    SCATTER = enum.auto()
    """A value for its shape, and then pairs: a part, and the view of that value in whose place it goes. The
    value itself may be the first view, and is then overwritten by the others."""


FOLDS = frozenset({RowKind.SUM, RowKind.PROD, RowKind.MAX, RowKind.MIN, RowKind.PLACE})
VIEWS = frozenset({RowKind.INDEX, RowKind.PART, RowKind.UNFLATTEN, RowKind.FIRST, RowKind.PLACE_OF_PART})
JOINS = frozenset(
    {RowKind.FLATTEN, RowKind.CONCAT, RowKind.INTERLEAVE, RowKind.SQUEEZE, RowKind.SUM_TO, RowKind.SCATTER}
)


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
        if self.kind is RowKind.SCATTER:
            return self.arguments[1::2]
        return (
            self.arguments[:1]
            if self.kind in {*FOLDS, *VIEWS, *JOINS, RowKind.INCOMING, RowKind.SHAPED}
            else ()
        )


def is_kind(node: Expression, kinds: Iterable[RowKind]) -> bool:
    return isinstance(node, RowOperation) and node.kind in kinds


def read_by(node: Expression) -> tuple[Expression, ...]:
    """The operands whose elements it reads, and not only their shapes."""
    return node.parts if isinstance(node, RowOperation) else node.operands


def rebuilt(node: Expression, type_: ValueType, operands: Sequence[Expression]) -> Expression:
    """A copy with another type and other operands. It loses any written gradient."""
    if isinstance(node, Named):
        return Named(type_, node.name, operands[0])
    if isinstance(node, Apply | RowOperation):
        return dataclasses.replace(node, type=type_, arguments=tuple(operands))
    return dataclasses.replace(node, type=type_)


def links(node: Expression) -> tuple[Expression, ...]:
    """Its operands, and all that belongs to a written gradient."""
    fields = (item if isinstance(item, tuple) else (item,) for item in vars(node).values())
    return tuple(item for field in fields for item in field if isinstance(item, Expression))


def relinked(node: Expression, copies: Mapping[Expression, Expression], type_: ValueType) -> Expression:
    """A copy with another type, and with the copies of its links."""
    fields = {
        name: tuple(copies[link] for link in item) if isinstance(item, tuple) else copies[item]
        for name, item in vars(node).items()
        if isinstance(item, tuple | Expression)
    }
    return dataclasses.replace(node, type=type_, **fields)


def structural_key(node: Expression) -> Hashable:
    """Equal for nodes that apply one operation to the very same operands: common subexpressions."""
    # By repr, -0.0 differs from 0.0.
    fields = {**vars(node), "text": "", **({"value": repr(node.value)} if isinstance(node, Constant) else {})}
    return type(node), *fields.items()


def walk(
    roots: Iterable[Expression],
    below: Callable[[Expression], Sequence[Expression]] = lambda node: node.operands,
) -> Iterator[Expression]:
    """Yields each node once, after those below it."""
    seen: set[Expression] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending.extend((operand, False) for operand in reversed(below(node)))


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
    def linked_nodes(self) -> tuple[Expression, ...]:
        """With those of written gradients."""
        return tuple(walk(self.outputs, links))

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
