"""The struct that a handwritten operator's source defines the functions of."""

from dataclasses import dataclass

from ..model import Attribute, Operator
from . import arrays, cpp_text
from .functor import Member, enumerators


def struct_of(implementation: str) -> str:
    return cpp_text.camel_case(implementation.rpartition("/")[2]) + "Op"


def header_of(implementation: str) -> str:
    return f"opweave/ops/{implementation}.h"


def _member(attribute: Attribute, index: int, name: str, type_names: cpp_text.Names) -> Member:
    slot = f"values[{index}]"
    if attribute.is_array:
        type_, reading = arrays.reader(attribute, slot)
        return Member(type_, name, reading)
    match attribute.kind:
        case "float":
            return Member("float", name, f"{slot}.real")
        case "int":
            return Member("int64_t", name, f"{slot}.integer")
        case "type":
            return Member("int32_t", name, f"static_cast<int32_t>({slot}.integer)")
        case "modifier":
            return Member("const Modifier*", name, f"{slot}.modifier")
        case "bool":
            return Member("bool", name, f"{slot}.integer != 0")
    enum = type_names.claim(cpp_text.camel_case(attribute.name))
    return Member(enum, name, f"static_cast<{enum}>({slot}.integer)", enumerators(attribute))


@dataclass(frozen=True)
class Declaration:
    struct: str
    header: str
    doc: str
    positions: list[tuple[str, int]]
    """A constant for each input and output."""
    outputs: int
    attributes: list[Member]
    prepares: bool
    runs_on_cuda: bool


def declare(operator: Operator) -> Declaration:
    routine, signature = operator.routine, operator.signature
    assert routine is not None and routine.implementation is not None
    constants, names, type_names = cpp_text.Names(), cpp_text.Names(), cpp_text.Names()
    constants.claim("kDeclaredOutputs")
    type_names.claim("Attributes")
    type_names.claim("From")
    return Declaration(
        struct=struct_of(routine.implementation),
        header=header_of(routine.implementation),
        doc=operator.doc,
        positions=[
            (constants.claim(f"k{cpp_text.camel_case(operand.name)}"), position)
            for operands in (signature.inputs, signature.outputs)
            for position, operand in enumerate(operands)
        ],
        outputs=len(signature.outputs),
        attributes=[
            _member(item, index, names.variable(item.name), type_names)
            for index, item in enumerate(signature.attributes)
        ],
        prepares=routine.prepacked is not None,
        runs_on_cuda=operator.cuda,
    )
