"""The calls of an operator's class, spelt in C++."""

from dataclasses import dataclass

from ..model import Attribute, Operand, Operator
from . import arrays, cpp_text
from .functor import enumerators

# What a kernel class inherits or refers to, and macros that look like operator names.
TAKEN_CLASS_NAMES = frozenset(
    {"Tensor", "Value", "KernelBase", "KernelContext", "OperatorKernel", "CanRunInPlace", "Row", "context"}
    | {"Compute", "Fill", "Call", "FillFrom", "Followed", "TensorsOf", "Inputs", "Attributes"}
    | {"RegisterKernelFunctions", "opweave", "NULL", "EOF", "NAN", "INFINITY"}
)


@dataclass(frozen=True)
class Parameter:
    """An attribute, as a parameter of the class's calls."""

    type: str
    name: str
    default: str | None
    value: str
    """The AttributeValue that it becomes."""
    enumerators: tuple[str, ...]
    by_reference: bool = False

    @property
    def declared(self) -> str:
        return f"const {self.type}& {self.name}" if self.by_reference else f"{self.type} {self.name}"


@dataclass(frozen=True)
class Overload:
    result: str
    parameters: list[str]
    statement: str


@dataclass(frozen=True)
class NamedCall:
    """The form for an operator with optional operands, which takes them in structs."""

    function: str
    structs: dict[str, list[str]]
    """The members of each."""
    overloads: list[Overload]


def _parameter(attribute: Attribute, name: str, type_names: cpp_text.Names) -> Parameter:
    default = attribute.default
    if attribute.is_array:
        text = None if default is None else arrays.literal(attribute, default)
        return Parameter(
            arrays.owner_type(attribute), name, text, arrays.value_of(name), (), attribute.kind != "string"
        )
    assert not isinstance(default, tuple)
    if attribute.kind == "float":
        text = None if default is None else cpp_text.real(float(default), "F")
        return Parameter("float", name, text, f"{{.real = {name}}}", ())
    if attribute.kind == "modifier":
        return Parameter("const opweave::runtime::Modifier*", name, "nullptr", f"{{.modifier = {name}}}", ())
    if attribute.kind == "type":
        text = None if default is None else f"opweave::runtime::{cpp_text.type_code(str(default))}"
        return Parameter("int32_t", name, text, f"{{.integer = {name}}}", ())
    if attribute.kind != "string":
        text = None if default is None else cpp_text.integer(int(default))
        return Parameter("int64_t", name, text, f"{{.integer = {name}}}", ())
    enum = type_names.claim(cpp_text.camel_case(attribute.name))
    names = enumerators(attribute)
    text = None if default is None else f"{enum}::{names[attribute.choices.index(str(default))]}"
    return Parameter(enum, name, text, f"{{.integer = static_cast<int64_t>({name})}}", names)


def _type_of(operand: Operand) -> str:
    return "Tensor" if operand.kind == "tensor" else "Value"


class Calls:
    def __init__(self, operator: Operator, class_name: str) -> None:
        self._operator = operator
        signature = operator.signature
        names = cpp_text.Names()
        type_names = cpp_text.Names(TAKEN_CLASS_NAMES | {class_name})
        self._names = {operand: names.variable(operand.name) for operand in signature.inputs}
        self.parameters = [
            _parameter(item, names.variable(item.name), type_names) for item in signature.attributes
        ]
        self._names |= {operand: names.variable(operand.name) for operand in signature.outputs}
        self._function, self._arguments, self._outputs = map(
            type_names.claim, ("Run", "Arguments", "Outputs")
        )
        self.handwritten = operator.routine.calls if operator.routine else None
        """The header of a base class that has the calls instead."""
        self._inputs = signature.inputs
        required = tuple(operand for operand in signature.outputs if not operand.optional)
        self._required_outputs = required or signature.outputs[:1]
        self._attributes = f"{{{', '.join(item.value for item in self.parameters)}}}"

    @property
    def overloads(self) -> list[Overload]:
        """The calls with all inputs, and those without the optional ones at the end."""
        needed = max(
            (index + 1 for index, operand in enumerate(self._inputs) if not operand.optional), default=0
        )
        counts = range(len(self._inputs), min(max(needed, 1), len(self._inputs)) - 1, -1)
        overloads = [overload for count in counts for overload in self._calls(self._inputs[:count])]
        if self._inputs and self._inputs[-1].variadic and not self._operator.routine:
            overloads += self._calls(self._inputs, as_one_list=True)
        return overloads

    @property
    def named(self) -> NamedCall | None:
        """It passes everything on to the overloads that take all inputs."""
        signature = self._operator.signature
        operands = signature.operands
        if (
            self.handwritten
            or not any(item.optional for item in operands)
            or any(item.variadic for item in operands)
        ):
            return None
        arguments = [self._member(operand) for operand in self._inputs]
        arguments += [
            f"opweave::kernel::Required<{item.type}> {item.name}"
            if item.default is None
            else f"{item.type} {item.name} = {item.default}"
            for item in self.parameters
        ]
        names = [
            *(self._names[operand] for operand in self._inputs),
            *(item.name for item in self.parameters),
        ]
        values = [f"arguments.{name}" for name in names]
        declared = f"const {self._arguments}& arguments"
        result = self._calls(self._inputs)[0].result
        overloads = [Overload(result, [declared], f"return (*this)({', '.join(values)});")]
        structs = {self._arguments: arguments}
        if all(operand.kind == "tensor" for operand in signature.outputs):
            structs[self._outputs] = [self._member(operand) for operand in signature.outputs]
            values += [f"outputs.{self._names[operand]}" for operand in signature.outputs]
            overloads.append(
                Overload("void", [declared, f"{self._outputs} outputs"], f"(*this)({', '.join(values)});")
            )
        return NamedCall(self._function, structs, overloads)

    def _member(self, operand: Operand) -> str:
        return f"{_type_of(operand)} {self._names[operand]}{' = {}' if operand.optional else ''}"

    def _calls(self, given: tuple[Operand, ...], as_one_list: bool = False) -> list[Overload]:
        """`as_one_list` takes all the inputs of a variadic formula in one vector."""
        is_list = as_one_list or bool(self._operator.routine and given and given[-1].variadic)
        fixed = () if as_one_list else given[:-1] if is_list else given
        declared = [f"const {_type_of(operand)}& {self._names[operand]}" for operand in fixed]
        left_out = ["{}"] * (len(self._inputs) - len(given))
        values = f"{{{', '.join([*(self._names[operand] for operand in fixed), *left_out])}}}"
        views = f"{{{', '.join([*(f'{self._names[operand]}.view()' for operand in fixed), *left_out])}}}"
        if is_list:
            declared.append(f"const std::vector<Tensor>& {self._names[given[-1]]}")
            values = f"Followed({values}, {self._names[given[-1]]})"
        has_views = not is_list and all(operand.kind == "tensor" for operand in given)

        attributes = [item.declared for item in self.parameters]
        # C++ allows defaults only after the last required parameter.
        required = max(
            (index + 1 for index, item in enumerate(self.parameters) if item.default is None), default=0
        )
        optional = [f"{item.declared} = {item.default}" for item in self.parameters[required:]]
        result, expression = self._returning(
            views if has_views and not self._operator.routine else None, values
        )
        overloads = [Overload(result, declared + attributes[:required] + optional, f"return {expression};")]
        # With nothing between them, an output could be taken for an optional input.
        if not attributes and left_out:
            return overloads
        for outputs in dict.fromkeys((self._required_outputs, self._operator.signature.outputs)):
            targets, statement = self._filling(outputs, views if has_views else None, values)
            overloads.append(Overload("void", declared + attributes + targets, statement))
            if optional and not left_out:
                front = declared + attributes[:required]
                names = [parameter.rpartition(" ")[2] for parameter in (*front, *targets)]
                names[len(front) : len(front)] = [str(item.default) for item in self.parameters[required:]]
                overloads.append(Overload("void", front + targets, f"(*this)({', '.join(names)});"))
        return overloads

    def _returning(self, views: str | None, values: str) -> tuple[str, str]:
        outputs = self._required_outputs
        if views is not None:
            compute = f"Compute<{len(outputs)}>({views}, {self._attributes})"
            return (
                ("Tensor", f"std::get<0>({compute})")
                if len(outputs) == 1
                else (f"std::array<Tensor, {len(outputs)}>", compute)
            )
        call = f"Call({values}, {self._attributes})"
        if outputs[-1].variadic:
            return "std::vector<Tensor>", f"TensorsOf({call})"
        if len(outputs) > 1:
            return f"std::array<Tensor, {len(outputs)}>", f"TensorsOf<{len(outputs)}>({call})"
        return ("Tensor", f"{call}[0].tensor()") if outputs[0].kind == "tensor" else ("Value", f"{call}[0]")

    def _filling(self, outputs: tuple[Operand, ...], views: str | None, values: str) -> tuple[list[str], str]:
        names = [self._names[operand] for operand in outputs]
        if outputs[0].kind != "tensor":
            return [f"Value& {names[0]}"], f"{names[0]} = Call({values}, {self._attributes})[0];"
        if outputs[0].variadic:
            return [
                f"std::vector<Tensor>& {names[0]}"
            ], f"FillFrom({values}, {self._attributes}, {names[0]});"
        targets = [f"Tensor& {name}" for name in names]
        if views is None:
            return targets, f"FillFrom({values}, {self._attributes}, {{{', '.join(names)}}});"
        return targets, f"Fill({views}, {self._attributes}, {{{', '.join(f'&{name}' for name in names)}}});"
