"""Everything that the templates need to know about one operator, already spelt in C++."""

import dataclasses
from collections.abc import Sequence

from .. import element_types
from ..expressions import Formula, Input
from ..model import Attribute, Body, Operand, Operator, Reduction, Routine, Variant
from . import cpp_text
from .calls import Calls
from .declaration import struct_of
from .functor import Functor, make_attributes, make_functor
from .lanes import lane_type
from .row import Row


class Kernel:
    def __init__(self, operator: Operator, name: str) -> None:
        self.operator = operator
        self.signature = operator.signature
        self.name = name
        self.variants = operator.signature.variants
        self.calls = Calls(operator, name)
        reduction = operator.routine.reduction if operator.routine else None
        self.functors: dict[Formula | None, Functor] = {
            formula: make_functor(operator, formula, f"{name}Formula{cpp_text.camel_case(formula.label)}")
            for formula in (reduction.formulas if reduction else operator.formulas)
        }
        if operator.routine and operator.routine.is_device_template:
            self.functors[None] = make_attributes(operator, f"{name}Attributes")
        self.lender: Kernel | None = None

    def borrow_loops(self, neighbours: Sequence["Kernel"]) -> None:
        """An operator that reads only the type of its second input runs the loops of one without it."""
        if len(self.signature.operands) != 3 or len(self.operator.formulas) != 1:
            return
        (functor,) = self.functors.values()
        if (
            len(functor.parameters) != 2
            or self.operator.inputs_behind(0) != {self.signature.inputs[0].name}
            or functor.members
        ):
            return
        for other in neighbours:
            if len(other.operator.formulas) == 1 and len(other.signature.operands) == 2:
                (theirs,) = other.functors.values()
                shorter = {key: getattr(theirs, key) for key in ("name", "doc", "type_parameters")}
                if dataclasses.replace(functor, parameters=functor.parameters[:1], **shorter) == theirs:
                    self.lender = other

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
            *(
                f"Types{f' of {type_}' if len(variables) > 1 else ''}: {', '.join(type_.elements)}."
                for type_ in variables
            ),
        ]

    @property
    def has_loops(self) -> bool:
        """Whether it is compiled for each instruction set."""
        routine = self.operator.routine
        return routine is None or routine.simd_header is not None or routine.body is not None

    @property
    def body(self) -> Body | None:
        return self.operator.routine.body if self.operator.routine else None

    @property
    def implementation(self) -> str | None:
        return self.operator.routine.implementation if self.operator.routine else None

    @property
    def simd_header(self) -> str | None:
        return self.operator.routine.simd_header if self.operator.routine else None

    @property
    def cuda_header(self) -> str | None:
        """Where its CUDA kernel is defined, unless it is a formula."""
        if self.operator.is_handwritten:
            return f"opweave/cuda/ops/{self.implementation}.cuh"
        return f"opweave/cuda/templates/{self.operator.template}.cuh" if self.operator.template else None

    def loop_arguments(
        self, variant: Variant, declared_types: bool = False, lender: "Kernel | None" = None
    ) -> str:
        """A variant's formula and operand types. With `declared_types`, no lane type stands in for one."""
        formula = self.operator.formula_for(variant)

        def spell(type_names: Sequence[str]) -> str:
            return ", ".join(
                cpp_text.ELEMENT_TYPES[variant.binding[name]]
                if declared_types
                else lane_type(formula, name, variant)
                for name in type_names
            )

        functor = next(iter(lender.functors.values())) if lender else self.functors[formula]
        targets = f"<{spell(self.functors[formula].cast_variables)}>" if functor.cast_variables else ""
        inputs = spell([operand.type.name for operand in self.signature.inputs[: 1 if lender else None]])
        outputs = spell([operand.type.name for operand in self.signature.outputs])
        return f"{functor.name}{targets}, Inputs<{inputs}>, Outputs<{outputs}>"

    def _template_body(self, template: str, variant: Variant) -> str:
        types = (
            cpp_text.ELEMENT_TYPES[name]
            for name in (variant.main_type, variant.type_of(self.signature.outputs[0]))
        )
        return f"{cpp_text.camel_case(template)}<{self.functors[None].name}, {', '.join(types)}>"

    def _reduction_arguments(self, reduction: Reduction, element: str) -> list[str]:
        total = "uint8" if element == "bool" else element_types.computed_dtype(element).name
        if reduction.integers_as_float64 and element not in element_types.FLOATS:
            total = "float64"
        term, result = (
            self.functors[formula].name if formula else "Itself"
            for formula in (reduction.term, reduction.result)
        )
        uses_peak = any(
            isinstance(node, Input) and node.name == "peak"
            for formula in reduction.formulas
            for node in formula.nodes
        )
        types = (cpp_text.ELEMENT_TYPES[name] for name in (element, total))
        return [term, f"Fold{reduction.fold.capitalize()}", result, *types, str(uses_peak).lower()]

    def _routine_entry(self, template: str, routine: Routine, element: str) -> str:
        arguments = [cpp_text.ELEMENT_TYPES[element], *(str(option).lower() for option in routine.options)]
        if routine.reduction and routine.reduction.fold == "mean":
            template = "reduce_to_mean"
        elif routine.reduction:
            arguments = self._reduction_arguments(routine.reduction, element)
        return f"{{.routine = {cpp_text.camel_case(template)}<{', '.join(arguments)}>}}"

    def cpu_entry(self, variant: Variant) -> str:
        if self.body:
            elements = [variant.binding[name] for name in self.body.variables]
            return f"{{.routine = ::{cpp_text.instance(self.body.function, elements)}}}"
        if template := self.operator.template:
            if self.operator.routine and not self.operator.routine.is_device_template:
                return self._routine_entry(template, self.operator.routine, variant.main_type)
            return f"{{.routine = {self._template_body(template, variant)}}}"
        if self.lender:
            return f"kWithoutSecondInput<kLoop<{self.loop_arguments(variant, lender=self.lender)}>>"
        formula = self.operator.formula_for(variant)
        if (
            self.signature.inputs[-1].variadic
            and variant.main_type in element_types.HALVES
            and formula.rounds
        ):
            return (
                f"kFoldOfHalves<{self.functors[formula].name}, {cpp_text.ELEMENT_TYPES[variant.main_type]}>"
            )
        return f"kLoop<{self.loop_arguments(variant)}>"

    def cuda_entry(self, variant: Variant) -> str:
        if not self.operator.runs_on_cuda(variant):
            return "{}"
        if self.implementation:
            entries = f"ops::Entries<ops::{struct_of(self.implementation)}>"
            return f"{{.routine = {entries}::RunOnCuda<{cpp_text.ELEMENT_TYPES[variant.main_type]}>}}"
        if template := self.operator.template:
            return f"{{.routine = {self._template_body(template, variant)}}}"
        return f"kElementwise<{self.loop_arguments(variant)}>"

    @property
    def row(self) -> Row:
        return Row(self.operator)
