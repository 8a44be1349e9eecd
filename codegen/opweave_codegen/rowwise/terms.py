"""Spells a formula's shapes, and the memory that its sweeps touch, as the terms of rowwise/program.h."""

from dataclasses import dataclass, field

from ..expressions import (
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Input,
    RowKind,
    RowOperation,
    ValueType,
)
from ..model import RowRules, Signature
from .shapes import Atom, Reduced, ShapeClass, ShapeClasses

_ARITHMETIC = {
    **{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "%": "remainder"},
    **{"min": "least", "max": "greatest"},
}
ANY_FLOAT = ValueType("any float", ())
"""Marks the operands of a formula that mixes floats."""


@dataclass(frozen=True)
class Term:
    kind: str
    arguments: tuple[int, ...] = ()
    """Earlier terms."""
    number: int = 0
    type: ValueType | None = None
    """Of memory that the runtime provides; or ANY_FLOAT."""
    text: str = field(default="", compare=False)


class Terms:
    """Each method gives the number of a term, and adds it unless it is there."""

    def __init__(self, signature: Signature, shapes: ShapeClasses, rules: RowRules) -> None:
        self._mixed = signature.common_float_type if rules.mixes_floats else None
        self._inputs = [operand.name for operand in signature.inputs]
        self._attributes = [attribute.name for attribute in signature.attributes]
        self._shapes = shapes
        self._numbers: dict[Term, int] = {}
        self._of_atom: dict[Atom, int] = {}

    @property
    def listed(self) -> tuple[Term, ...]:
        return tuple(self._numbers)

    def add(
        self, kind: str, *arguments: int, number: int = 0, type_: ValueType | None = None, text: str = ""
    ) -> int:
        return self._numbers.setdefault(Term(kind, arguments, number, type_, text), len(self._numbers))

    def shape_of(self, node: Expression) -> int:
        return self.shape(self._shapes[node])

    def shape(self, shape: ShapeClass) -> int:
        parts = [self.atom(atom) for atom in sorted(shape, key=self._shapes.order.__getitem__)]
        if len(parts) == 1:
            return parts[0]
        listed = self.listed
        return self.add("broadcast", *parts, text=" with ".join(listed[part].text for part in parts))

    def atom(self, atom: Atom) -> int:
        if atom not in self._of_atom:
            self._of_atom[atom] = self._new_atom(atom)
        return self._of_atom[atom]

    def _new_atom(self, atom: Atom) -> int:
        if isinstance(atom, Input):
            type_ = ANY_FLOAT if atom.type == self._mixed else None
            return self.add("input", number=self._inputs.index(atom.name), type_=type_, text=atom.name)
        if isinstance(atom, Reduced):
            return self.add("reduced", self.shape(atom.shape), self.setting(atom.axes), text=atom.text)
        return self.operation(atom, *map(self.shape_of, atom.parts))

    def operation(self, node: RowOperation, *parts: int) -> int:
        """A view or a join, of these terms."""
        match node:
            case RowOperation(
                kind=RowKind.PLACE_OF_PART, arguments=(_, RowOperation() as join, Constant() as part)
            ):
                return self.place_of_part(parts[0], join, int(part.value))
        settings = map(self.setting, node.arguments[len(parts) :])
        return self.add(node.kind.name.lower(), *parts, *settings, text=node.text)

    def place_of_part(self, memory: int, join: RowOperation, part: int) -> int:
        return self.add("place_of_part", memory, self.atom(join), number=part)

    def copies(self, wide: Expression, narrow: Expression, refuses_none: bool = False) -> int:
        return self.add("copies", self.shape_of(wide), self.shape_of(narrow), number=int(refuses_none))

    def setting(self, node: Expression) -> int:
        """What is known before any element is read: a whole number, the item of an index, or axes."""
        match node:
            case Constant():
                return self.add("number", number=int(node.value))
            case AttributeValue():
                return self.add("attribute", number=self._attributes.index(node.name), text=node.name)
            case Input():
                return self.atom(node)
            case Apply():
                arguments = [self.setting(argument) for argument in node.arguments]
                zero = [self.add("number")] if len(arguments) == 1 else []
                return self.add(_ARITHMETIC[node.primitive.name], *zero, *arguments)
            case RowOperation(kind=RowKind.LENGTH, arguments=(value, axes)):
                return self.add("length", self.shape_of(value), self.setting(axes), text=node.text)
            case RowOperation(kind=RowKind.COPIES, arguments=(wide, narrow)):
                return self.copies(wide, narrow, refuses_none=True)
            case RowOperation(kind=RowKind.BROADCAST_AXES, arguments=(value,)):
                return self.add("broadcast_axes", self.shape_of(value))
        assert isinstance(node, RowOperation)
        return self.operation(node)
