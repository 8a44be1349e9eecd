"""What can be told of a formula's shapes before any call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..expressions import (
    FOLDS,
    JOINS,
    VIEWS,
    Constant,
    Expression,
    Input,
    RowKind,
    RowOperation,
    is_kind,
    walk,
)


@dataclass(frozen=True)
class Reduced:
    """The shape of a reduction."""

    shape: "ShapeClass"
    axes: Expression
    text: str = field(compare=False)


# The extents of a value: there is one for the whole call, for each row, or for each element.
OF_CALL, OF_ROW, OF_ELEMENT = range(3)

Atom = Input | RowOperation | Reduced
ShapeClass = frozenset[Atom]
"""The shapes that are broadcast together. Values of one class have one shape in every call."""


def _shape_sources(node: Expression) -> Sequence[Expression]:
    """The values whose shapes a step of a gradient takes."""
    match node:
        case RowOperation(kind=RowKind.INCOMING | RowKind.SHAPED | RowKind.SUM_TO):
            return node.arguments[1:]
        case RowOperation(kind=RowKind.SCATTER):
            return node.arguments[:1]
        case RowOperation(kind=RowKind.PLACE_OF_PART, arguments=(_, join, Constant(value=index))):
            return [join.operands[int(index)]]
        case RowOperation(kind=RowKind.SUM, arguments=(_, RowOperation(kind=RowKind.BROADCAST_AXES) as axes)):
            return axes.arguments
    return ()


class ShapeClasses:
    def __init__(self, roots: Iterable[Expression]) -> None:
        self._classes: dict[Expression, ShapeClass] = {}
        self.order: dict[Atom, int] = {}
        """Each atom's place in the formula, which sets do not keep."""
        self._first_parts: dict[tuple[Expression, object], RowOperation] = {}
        self._add(roots)

    def __getitem__(self, node: Expression) -> ShapeClass:
        if node not in self._classes:
            self._add([node])
        return self._classes[node]

    def _add(self, roots: Iterable[Expression]) -> None:
        for node in walk(roots, lambda node: () if node in self._classes else node.operands):
            if node not in self._classes:
                self._classes[node] = self._class_of(node)

    def union(self, nodes: Iterable[Expression]) -> ShapeClass:
        atoms = frozenset().union(*(self[node] for node in nodes))
        # A reduction adds nothing to the shape that it came from.
        return frozenset(item for item in atoms if not (isinstance(item, Reduced) and item.shape <= atoms))

    def extent(self, node: Expression) -> int:
        def of_atom(atom: Atom) -> int:
            if isinstance(atom, RowOperation):
                return max(map(self.extent, atom.parts))
            return OF_ROW if isinstance(atom, Reduced) else OF_ELEMENT

        return max(map(of_atom, self[node]), default=OF_CALL)

    def have_one_rank(self, first: Expression, second: Expression) -> bool:
        def sources(shape: ShapeClass) -> set[Atom]:
            return set().union(
                *(sources(atom.shape) if isinstance(atom, Reduced) else {atom} for atom in shape)
            )

        return sources(self[first]) == sources(self[second])

    def _class_of(self, node: Expression) -> ShapeClass:
        atom: Atom
        if sources := _shape_sources(node):
            return self.union(sources)
        if isinstance(node, RowOperation) and node.kind in (*FOLDS, RowKind.FIRST):
            atom = Reduced(self[node.arguments[0]], node.arguments[1], node.text)
        elif isinstance(node, RowOperation) and node.kind is RowKind.PART:
            # The parts of a split have one shape.
            whole, _, count = node.arguments
            atom = self._first_parts.setdefault((whole, getattr(count, "value", count)), node)
        elif isinstance(node, Input) or (isinstance(node, RowOperation) and node.kind in VIEWS | JOINS):
            atom = node
        elif isinstance(node, RowOperation):
            return self[node.arguments[0]] if is_kind(node, [RowKind.POSITION]) else frozenset()
        else:
            return self.union(node.operands)
        self.order.setdefault(atom, len(self.order))
        return frozenset([atom])
