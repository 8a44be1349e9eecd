"""What can be told of a formula's shapes before any call."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..expressions import FOLDS, JOINS, VIEWS, Expression, Input, RowKind, RowOperation, is_kind, walk


@dataclass(frozen=True)
class Reduced:
    """The shape of a reduction."""

    shape: "ShapeClass"
    axes: Expression
    text: str = field(compare=False)


Atom = Input | RowOperation | Reduced
ShapeClass = frozenset[Atom]
"""The shapes that are broadcast together. Values of one class have one shape in every call."""


class ShapeClasses:
    def __init__(self, roots: Iterable[Expression]) -> None:
        self._classes: dict[Expression, ShapeClass] = {}
        self.order: dict[Atom, int] = {}
        """Each atom's place in the formula, which sets do not keep."""
        self._first_parts: dict[tuple[Expression, object], RowOperation] = {}
        for node in walk(roots):
            self._classes[node] = self._class_of(node)

    def __getitem__(self, node: Expression) -> ShapeClass:
        return self._classes[node]

    def extent(self, node: Expression) -> int:
        """0 for a value of the whole call, 1 for one of each row, and 2 for one of each element."""

        def of_atom(atom: Atom) -> int:
            if isinstance(atom, RowOperation):
                return max(map(self.extent, atom.parts))
            return 1 if isinstance(atom, Reduced) else 2

        return max(map(of_atom, self[node]), default=0)

    def have_one_rank(self, first: Expression, second: Expression) -> bool:
        def sources(shape: ShapeClass) -> set[Atom]:
            return set().union(
                *(sources(atom.shape) if isinstance(atom, Reduced) else {atom} for atom in shape)
            )

        return sources(self[first]) == sources(self[second])

    def _class_of(self, node: Expression) -> ShapeClass:
        atom: Atom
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
            atoms = frozenset().union(*(self[operand] for operand in node.operands))
            # A reduction adds nothing to the shape that it came from.
            return frozenset(
                item for item in atoms if not (isinstance(item, Reduced) and item.shape <= atoms)
            )
        self.order.setdefault(atom, len(self.order))
        return frozenset([atom])
