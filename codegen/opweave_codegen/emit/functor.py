"""Spells a formula as a C++ functor over vectors."""

import dataclasses
import math
from collections import Counter
from dataclasses import dataclass

from .. import element_types
from ..expressions import (
    BOOL,
    FLOAT_ATTRIBUTE,
    INT_ATTRIBUTE,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    IsChoice,
    Named,
    ValueType,
)
from ..model import Attribute, Operator
from ..primitives import CAST
from . import cpp_text

# The primitives whose C++ functions are not simply their names.
_FUNCTIONS = {"//": "floor_divide", "%": "remainder", "copysign": "copy_sign"}
_ON_SCALAR_BOOLS = {"&": "&&", "|": "||", "^": "!=", "~": "!"}
_PRODUCT, _SUM = ("*", "/"), ("+", "-")


@dataclass(frozen=True)
class Member:
    """An attribute, as a field of the functor."""

    type: str
    name: str
    initialiser: str
    enumerators: tuple[str, ...] = ()


@dataclass(frozen=True)
class Functor:
    name: str
    doc: str
    members: list[Member]
    type_parameters: list[str]
    parameters: list[str]
    statements: list[str]
    result: str
    cast_variables: tuple[str, ...] = ()
    """The type variables that it casts to, which are its own template parameters: To1, To2 and so on."""
    cast_bytes: int = 0
    """The width of the widest fixed type that it casts to."""

    @property
    def structural_key(self) -> str:
        """The same for functors that differ only in their names."""
        return repr(dataclasses.replace(self, name="", doc=""))


@dataclass(frozen=True)
class _Code:
    text: str
    is_vector: bool
    operator: str = ""
    """The outermost operator, if the text needs parentheses to be an operand."""

    def wrapped(self) -> str:
        return f"({self.text})" if self.operator else self.text


def enumerators(attribute: Attribute) -> tuple[str, ...]:
    names = cpp_text.Names()
    return tuple(names.claim(f"k{cpp_text.camel_case(choice)}") for choice in attribute.choices)


def _member(attribute: Attribute, index: int, name: str) -> Member:
    slot = f"attributes[{index}]"
    match attribute.kind:
        case "float":
            return Member("float", name, f"{slot}.real")
        case "int" | "type":
            return Member("int64_t", name, f"{slot}.integer")
        case "bool":
            return Member("bool", name, f"{slot}.integer != 0")
    enum = f"{cpp_text.camel_case(name)}Choice{'' if name == cpp_text.snake_case(attribute.name) else index}"
    return Member(enum, name, f"static_cast<{enum}>({slot}.integer)", enumerators(attribute))


def _constant(node: Constant) -> str:
    value = node.value
    if node.type == BOOL:
        return "true" if value else "false"
    if node.type == FLOAT_ATTRIBUTE:
        return (
            cpp_text.real(value, "F")
            if abs(value) < 3.4e38
            else f"static_cast<float>({cpp_text.real(value)})"
        )
    if isinstance(value, int) and value >= -(2**63):
        return cpp_text.integer(value)
    if math.isfinite(value):
        return cpp_text.real(value)
    return "kNan" if math.isnan(value) else f"{'-' if value < 0 else ''}kInfinity"


class _Speller:
    def __init__(self, operator: Operator, formula: Formula) -> None:
        self.names = cpp_text.Names()
        self.inputs = {node.name: self.names.variable(node.name) for node in formula.inputs}
        used = {node.name for node in formula.nodes if isinstance(node, AttributeValue | IsChoice)}
        self.used_inputs = [node.name for node in formula.nodes if isinstance(node, Input)]
        self.attributes = {item.name: item for item in operator.signature.formula_attributes}
        self.members = {
            item.name: _member(item, index, self.names.variable(item.name))
            for index, item in enumerate(operator.signature.formula_attributes)
            if item.name in used
        }
        numbers = list(dict.fromkeys(node.type.name for node in formula.inputs if node.type != BOOL))
        self.vector_types = {
            name: "V" if index == 0 else f"V{index + 1}" for index, name in enumerate(numbers)
        }
        self.vector_types[BOOL.name] = "M"
        variables = {type_.name for type_ in operator.signature.value_types} - set(element_types.ALL)
        unread = (node for node in formula.nodes if node.type.name not in self.vector_types)
        self.cast_variables = tuple(
            dict.fromkeys(node.type.name for node in (*formula.casts, *unread) if node.type.name in variables)
        )
        self.statements: list[str] = []
        self.code: dict[Expression, _Code] = {}

        uses = Counter(operand for node in formula.nodes for operand in node.operands)
        # A result that is needed nowhere else is returned where it is computed.
        self.returned = {
            node for node in formula.outputs if uses[node] == 0 and formula.outputs.count(node) == 1
        }
        for node in formula.nodes:
            code = self._spell(node)
            self.code[node] = (
                self._declare("shared", code) if isinstance(node, Apply) and uses[node] > 1 else code
            )

    def result(self, node: Expression) -> str:
        return (self.code[node] if node.type == BOOL else self._vector(node)).text

    def _declare(self, name: str, code: _Code) -> _Code:
        variable = self.names.variable(name)
        self.statements.append(f"const auto {variable} = {code.text};")
        return _Code(variable, code.is_vector)

    def _spell(self, node: Expression) -> _Code:
        match node:
            case Input():
                return _Code(self.inputs[node.name], is_vector=True)
            case Constant():
                return _Code(_constant(node), is_vector=False)
            case AttributeValue():
                return _Code(self.members[node.name].name, is_vector=False)
            case IsChoice():
                member = self.members[node.name]
                enumerator = member.enumerators[self.attributes[node.name].choices.index(node.choice)]
                return _Code(f"{member.name} == {member.type}::{enumerator}", False, "==")
            case Named():
                code = self.code[node.value]
                return code if node in self.returned else self._declare(node.name, code)
        assert isinstance(node, Apply)
        return self._apply(node)

    def _cast(self, type_: ValueType, value: str) -> str:
        if type_.name in self.cast_variables:
            return f"Cast<To{self.cast_variables.index(type_.name) + 1}>({value})"
        return f"Cast<{cpp_text.ELEMENT_TYPES[type_.name]}>({value})"

    def _vector(self, node: Expression) -> _Code:
        code = self.code[node]
        if not code.is_vector and node.type.name not in self.vector_types:
            self.vector_types[node.type.name] = alias = f"V{len(self.vector_types) + 1}"
            self.used_inputs = self.used_inputs or list(self.inputs)[:1]
            example = self._cast(node.type, self.inputs[self.used_inputs[0]])
            self.statements.append(f"using {alias} = decltype({example});")
        return (
            code
            if code.is_vector
            else _Code(f"{self.vector_types[node.type.name]}({code.text})", is_vector=True)
        )

    def _apply(self, node: Apply) -> _Code:
        name = node.primitive.name
        codes = [self.code[argument] for argument in node.arguments]
        if node.primitive is CAST:
            return _Code(self._cast(node.type, codes[0].text), is_vector=True)
        if name == "where" and node.type != BOOL and not codes[0].is_vector:
            yes, no = (self._vector(argument).wrapped() for argument in node.arguments[1:])
            return _Code(f"{codes[0].text} ? {yes} : {no}", True, "?")
        if name == "where" and node.type == BOOL:
            condition = self._declare("condition", codes[0])
            otherwise = _infix("&", [_infix("~", [condition]), codes[2]])
            return _infix("|", [_infix("&", [condition, codes[1]]), otherwise])
        if name.isidentifier() or name in _FUNCTIONS:
            function = cpp_text.camel_case(_FUNCTIONS.get(name, name))
            first = 1 if name == "where" else 0
            arguments = codes[:first] + [self._vector(argument) for argument in node.arguments[first:]]
            return _Code(f"{function}({', '.join(code.text for code in arguments)})", is_vector=True)
        # Numbers are always computed as vectors, and so in the right type.
        if node.operand_type not in (BOOL, FLOAT_ATTRIBUTE, INT_ATTRIBUTE) and not any(
            code.is_vector for code in codes
        ):
            codes[0] = self._vector(node.arguments[0])
        return _infix(name, codes)


def _infix(operator: str, operands: list[_Code]) -> _Code:
    is_vector = any(operand.is_vector for operand in operands)
    symbol = operator if is_vector else _ON_SCALAR_BOOLS.get(operator, operator)
    if len(operands) == 1:
        operand = operands[0].wrapped()
        text = f"{symbol}({operand})" if operand.startswith("-") else symbol + operand
        # Compilers warn of a bare `!a & b`.
        return _Code(text, is_vector, "!" if symbol == "!" else "")
    left, right = operands
    # Only the precedence of school arithmetic goes without parentheses.
    tighter = _PRODUCT if operator in _SUM else ()
    same = _SUM if operator in _SUM else _PRODUCT if operator in _PRODUCT else ()
    left_text = left.text if left.operator in (*tighter, *same) else left.wrapped()
    right_text = right.text if right.operator in tighter else right.wrapped()
    return _Code(f"{left_text} {symbol} {right_text}", is_vector, operator)


def make_attributes(operator: Operator, name: str) -> Functor:
    """What a template reads its attributes from: a functor without a call."""
    names = cpp_text.Names()
    members = [
        _member(item, index, names.variable(item.name))
        for index, item in enumerate(operator.signature.attributes)
        if not item.is_array
    ]
    return Functor(name, f"The attributes of {operator.name}.", members, [], [], [], "")


def make_functor(operator: Operator, formula: Formula, name: str) -> Functor:
    speller = _Speller(operator, formula)
    results = [speller.result(node) for node in formula.outputs]
    return Functor(
        name=name,
        doc=operator.doc,
        members=list(speller.members.values()),
        type_parameters=list(dict.fromkeys(speller.vector_types[node.type.name] for node in formula.inputs)),
        parameters=[
            f"{speller.vector_types[node.type.name]} "
            + (speller.inputs[node.name] if node.name in speller.used_inputs else "/*unused*/")
            for node in formula.inputs
        ],
        statements=speller.statements,
        result=results[0] if len(results) == 1 else f"Several({', '.join(results)})",
        cast_variables=speller.cast_variables,
        cast_bytes=max(
            (
                element_types.computed_dtype(node.type.name).itemsize
                for node in formula.casts
                if node.type.name in element_types.NUMBERS
            ),
            default=0,
        ),
    )
