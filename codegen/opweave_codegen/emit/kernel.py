"""Everything that the templates need to know about one operator, already spelt in C++."""

from dataclasses import dataclass

from ..expressions import Formula
from ..model import Attribute, Operand, Operator, Variant
from . import cpp_text
from .functor import Functor, enumerators, make_attributes, make_functor
from .lanes import lane_type
from .row import Row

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
        self.functors: dict[Formula | None, Functor] = {
            formula: make_functor(operator, formula, f"{name}Formula{cpp_text.camel_case(formula.label)}")
            for formula in operator.formulas
        }
        if operator.template:
            self.functors[None] = make_attributes(operator, f"{name}Attributes")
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
        """The calls with all inputs, and those without the optional ones at the end."""
        needed = max(
            (index + 1 for index, operand in enumerate(self.signature.inputs) if not operand.optional),
            default=1,
        )
        return [
            overload
            for count in range(len(self._inputs), needed - 1, -1)
            for overload in self._calls(self._inputs[:count])
        ]

    def _calls(self, given: list[str]) -> list[Overload]:
        inputs = [f"const Tensor& {name}" for name in given]
        outputs = [f"Tensor& {name}" for name in self._outputs]
        attributes = [f"{item.type} {item.name}" for item in self.parameters]
        # C++ allows defaults only after the last required parameter.
        required = max(
            (index + 1 for index, item in enumerate(self.parameters) if item.default is None), default=0
        )
        optional = [f"{item.type} {item.name} = {item.default}" for item in self.parameters[required:]]
        views = ", ".join(f"{name}.view()" if name in given else "{}" for name in self._inputs)
        arguments = f"{{{views}}}, {{{', '.join(item.value for item in self.parameters)}}}"
        targets = ", ".join(f"&{name}" for name in self._outputs)
        count = len(outputs)
        compute = f"Compute<{count}>({arguments})"
        overloads = [
            Overload(
                "Tensor" if count == 1 else f"std::array<Tensor, {count}>",
                inputs + attributes[:required] + optional,
                f"return std::get<0>({compute});" if count == 1 else f"return {compute};",
            ),
            Overload("void", inputs + attributes + outputs, f"Fill({arguments}, {{{targets}}});"),
        ]
        if self.parameters and not required and given == self._inputs:
            forwarded = [*given, *(str(item.default) for item in self.parameters), *self._outputs]
            overloads.append(Overload("void", inputs + outputs, f"(*this)({', '.join(forwarded)});"))
        return overloads

    def loop_arguments(self, variant: Variant, declared_types: bool = False) -> str:
        """A variant's formula and operand types. With `declared_types`, no lane type stands in for one."""
        formula = self.operator.formula_for(variant)

        def spell(operands: tuple[Operand, ...]) -> str:
            return ", ".join(
                cpp_text.ELEMENT_TYPES[variant.type_of(operand)]
                if declared_types
                else lane_type(formula, operand.type.name, variant.type_of(operand))
                for operand in operands
            )

        inputs, outputs = spell(self.signature.inputs), spell(self.signature.outputs)
        return f"{self.functors[formula].name}, Inputs<{inputs}>, Outputs<{outputs}>"

    def _template_body(self, template: str, variant: Variant) -> str:
        types = (
            cpp_text.ELEMENT_TYPES[name]
            for name in (variant.main_type, variant.type_of(self.signature.outputs[0]))
        )
        return f"{cpp_text.camel_case(template)}<{self.functors[None].name}, {', '.join(types)}>"

    def cpu_entry(self, variant: Variant) -> str:
        if template := self.operator.template:
            return f"{{.body = {self._template_body(template, variant)}}}"
        return f"kLoop<{self.loop_arguments(variant)}>"

    def cuda_entry(self, variant: Variant) -> str:
        if not self.operator.runs_on_cuda(variant):
            return "{}"
        if template := self.operator.template:
            return f"{{.handwritten = {self._template_body(template, variant)}}}"
        return f"kElementwise<{self.loop_arguments(variant)}>"

    @property
    def row(self) -> Row:
        return Row(self.operator)
