"""Everything that the templates need to know about one operator, already spelt in C++."""

from dataclasses import dataclass

from ..expressions import Formula
from ..model import Attribute, AttributeSetting, Operand, Operator, Variant
from . import cpp_text
from .functor import Functor, enumerators, make_functor
from .lanes import lane_type

_KINDS = {"float": "kFloat", "int": "kInt", "bool": "kBool", "string": "kChoice"}

# What a kernel class inherits or refers to, and macros that look like operator names.
TAKEN_CLASS_NAMES = frozenset(
    {"Tensor", "KernelBase", "KernelContext", "OperatorKernel", "Compute", "Fill", "CanRunInPlace", "Inputs"}
    | {"Attributes", "RegisterKernelFunctions", "Row", "NULL", "EOF", "NAN", "INFINITY", "context"}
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


@dataclass(frozen=True)
class Overload:
    result: str
    parameters: list[str]
    statement: str


def attribute_value(attribute: Attribute, setting: AttributeSetting) -> str:
    if attribute.kind == "float":
        return f"{{.real = {cpp_text.real(float(setting), 'F')}}}"
    number = attribute.choices.index(str(setting)) if attribute.kind == "string" else int(setting)
    return f"{{.integer = {cpp_text.integer(number)}}}"


def _parameter(attribute: Attribute, name: str, type_names: cpp_text.Names) -> Parameter:
    default = attribute.default
    if attribute.kind == "float":
        text = None if default is None else cpp_text.real(float(default), "F")
        return Parameter("float", name, text, f"{{.real = {name}}}", ())
    if attribute.kind != "string":
        text = None if default is None else cpp_text.integer(int(default))
        return Parameter("int64_t", name, text, f"{{.integer = {name}}}", ())
    enum = type_names.claim(cpp_text.camel_case(attribute.name))
    names = enumerators(attribute)
    text = None if default is None else f"{enum}::{names[attribute.choices.index(str(default))]}"
    return Parameter(enum, name, text, f"{{.integer = static_cast<int64_t>({name})}}", names)


class Kernel:
    def __init__(self, operator: Operator, name: str) -> None:
        self.operator = operator
        self.signature = operator.signature
        self.name = name
        self.variants = operator.signature.variants
        self.functors: dict[Formula, Functor] = {
            formula: make_functor(operator, formula, f"{name}Formula{cpp_text.camel_case(formula.label)}")
            for formula in operator.formulas
        }
        names = cpp_text.Names()
        type_names = cpp_text.Names(TAKEN_CLASS_NAMES | {name})
        self._inputs = [names.variable(operand.name) for operand in self.signature.inputs]
        self.parameters = [
            _parameter(item, names.variable(item.name), type_names) for item in self.signature.attributes
        ]
        self._outputs = [names.variable(operand.name) for operand in self.signature.outputs]

    @property
    def class_doc(self) -> list[str]:
        described: list[Operand | Attribute] = [
            *self.signature.inputs,
            *self.signature.attributes,
            *self.signature.outputs,
        ]
        variables = [type_ for type_ in self.signature.value_types if len(type_.elements) > 1]
        return [
            *([self.operator.doc] if self.operator.doc else []),
            *(f"{item.name}: {item.doc}" for item in described if item.doc),
            *(f"Types: {', '.join(type_.elements)}." for type_ in variables),
        ]

    @property
    def overloads(self) -> list[Overload]:
        inputs = [f"const Tensor& {name}" for name in self._inputs]
        outputs = [f"Tensor& {name}" for name in self._outputs]
        attributes = [f"{item.type} {item.name}" for item in self.parameters]
        # C++ allows defaults only after the last required parameter.
        required = max(
            (index + 1 for index, item in enumerate(self.parameters) if item.default is None), default=0
        )
        optional = [f"{item.type} {item.name} = {item.default}" for item in self.parameters[required:]]
        views = ", ".join(f"{name}.view()" for name in self._inputs)
        arguments = f"{{{views}}}, {{{', '.join(item.value for item in self.parameters)}}}"
        count = len(outputs)
        compute = f"Compute<{count}>({arguments})"
        overloads = [
            Overload(
                "Tensor" if count == 1 else f"std::array<Tensor, {count}>",
                inputs + attributes[:required] + optional,
                f"return std::get<0>({compute});" if count == 1 else f"return {compute};",
            ),
            Overload(
                "void",
                inputs + attributes + outputs,
                f"Fill({arguments}, {{{', '.join(f'&{name}' for name in self._outputs)}}});",
            ),
        ]
        if self.parameters and not required:
            forwarded = [*self._inputs, *(str(item.default) for item in self.parameters), *self._outputs]
            overloads.append(Overload("void", inputs + outputs, f"(*this)({', '.join(forwarded)});"))
        return overloads

    def loop_arguments(self, variant: Variant, declared_types: bool = False) -> str:
        """The formula and operand types of a variant's loop. With `declared_types`, no lane type stands in."""
        formula = self.operator.formula_for(variant)

        def spell(operands: tuple[Operand, ...]) -> str:
            return ", ".join(
                cpp_text.ELEMENT_TYPES[variant.type_of(operand)]
                if declared_types
                else lane_type(formula, operand.type.name, variant.type_of(operand))
                for operand in operands
            )

        return f"{self.functors[formula].name}, Inputs<{spell(self.signature.inputs)}>, Outputs<{spell(self.signature.outputs)}>"

    @property
    def domains(self) -> list[str]:
        return [cpp_text.string(domain) for domain in self.operator.domains]

    @property
    def input_rows(self) -> list[str]:
        return [f'{{"{operand.name}", "{operand.type}"}}' for operand in self.signature.inputs]

    @property
    def output_rows(self) -> list[str]:
        rows = []
        for index, operand in enumerate(self.signature.outputs):
            behind = self.operator.inputs_behind(index)
            bits = "".join("01"[item.name in behind] for item in reversed(self.signature.inputs))
            rows.append(f'{{"{operand.name}", "{operand.type}", 0b{bits}}}')
        return rows

    @property
    def choice_lists(self) -> dict[str, list[str]]:
        return {
            f"kChoices{index}": [cpp_text.string(choice) for choice in attribute.choices]
            for index, attribute in enumerate(self.signature.attributes)
            if attribute.choices
        }

    @property
    def attribute_rows(self) -> list[str]:
        rows = []
        for index, attribute in enumerate(self.signature.attributes):
            fields = [f'.name = "{attribute.name}"', f".kind = AttributeKind::{_KINDS[attribute.kind]}"]
            if attribute.default is None:
                fields.append(".required = true")
            else:
                fields.append(f".default_value = {attribute_value(attribute, attribute.default)}")
            if attribute.choices:
                fields.append(f".choices = kChoices{index}")
            rows.append(f"{{{', '.join(fields)}}}")
        return rows

    @property
    def variant_rows(self) -> list[str]:
        return [
            f"{{{cpp_text.type_code(variant.main_type)}, {variant.since}, "
            f"{{{', '.join(cpp_text.type_code(variant.type_of(operand)) for operand in self.signature.operands)}}}}}"
            for variant in self.variants
        ]

    @property
    def transpose_switch(self) -> int:
        names = [attribute.name for attribute in self.signature.attributes]
        transpose = self.operator.transpose
        return names.index(transpose.when) if transpose and transpose.when else -1
