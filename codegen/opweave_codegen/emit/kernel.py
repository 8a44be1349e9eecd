"""Everything that the Jinja templates need to know about one operator, already spelt in C++."""

import dataclasses
from collections.abc import Sequence

from .. import element_types
from ..expressions import Formula
from ..model import Attribute, Body, Operand, Operator, Variant
from ..rowwise.lowering import lower
from ..rowwise.program import RowProgram, Sweep
from . import cpp_text
from .calls import Calls
from .declaration import struct_of
from .functor import Functor, make_attributes, make_functor
from .hoisting import split_invariants
from .lanes import lane_type
from .row import Row
from .row_program import ProgramTables, loop_options, program_tables, summed_type, sweep_arguments

_COMPUTED_FLOATS = ("float32", "float64")


class Kernel:
    def __init__(self, operator: Operator, name: str) -> None:
        self.operator = operator
        self.signature = operator.signature
        self.name = name
        self.variants = operator.signature.variants
        self.calls = Calls(operator, name)
        formulas = list(operator.formulas)
        self.programs: dict[Formula, RowProgram] = {}
        self.hoisted: dict[Formula, tuple[Formula, Formula]] = {}
        if operator.is_row_formula:
            self.programs = {
                formula: lower(self.signature, formula, operator.row_rules) for formula in formulas
            }
            formulas = [sweep.formula for program in self.programs.values() for sweep in program.sweeps]
        elif operator.is_elementwise:
            self.hoisted = {formula: parts for formula in formulas if (parts := split_invariants(formula))}
            formulas += [part for parts in self.hoisted.values() for part in parts]
        self.functors: dict[Formula | None, Functor] = {
            formula: make_functor(operator, formula, f"{name}Formula{cpp_text.camel_case(formula.label)}")
            for formula in formulas
        }
        if operator.routine and operator.routine.is_device_template:
            self.functors[None] = make_attributes(operator, f"{name}Attributes")
        self.lender: Kernel | None = None
        """The kernel whose loops it runs, if `borrow_loops` found one."""
        self._unshared = self.functors
        self.own_functors = list(self.functors.values())
        """Those that it defines. It may use those of other kernels too."""

    def share_sweeps(self, defined: dict[str, Functor]) -> None:
        """Takes the functors that its shard has already, so that their loops are compiled once."""
        if self.programs:
            self.functors = {
                key: defined.setdefault(own.structural_key, own) for key, own in self._unshared.items()
            }
            self.own_functors = [own for key, own in self._unshared.items() if self.functors[key] is own]

    @property
    def _is_one_loop(self) -> bool:
        return self.operator.is_elementwise and len(self.functors) == 1

    def borrow_loops(self, neighbours: Sequence["Kernel"]) -> None:
        """An operator that reads only the type of its second input runs the loops of one without it."""
        if len(self.signature.operands) != 3 or not self._is_one_loop:
            return
        (functor,) = self.functors.values()
        if (
            len(functor.parameters) != 2
            or self.operator.inputs_behind(0) != {self.signature.inputs[0].name}
            or functor.members
        ):
            return
        for other in neighbours:
            if other._is_one_loop and len(other.signature.operands) == 2:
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
        return bool(self.operator.formulas) or (
            routine is not None and (routine.simd_header is not None or routine.body is not None)
        )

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
        """Where its CUDA kernel is defined, unless it is elementwise."""
        if self.programs:
            return "opweave/cuda/rowwise.cuh"
        if self.operator.is_handwritten:
            return f"opweave/cuda/ops/{self.implementation}.cuh"
        return f"opweave/cuda/templates/{self.operator.template}.cuh" if self.operator.template else None

    @property
    def program_tables(self) -> list[ProgramTables]:
        return [
            program_tables(self.signature, program, f"Program{number}")
            for number, program in enumerate(self.programs.values(), start=1)
        ]

    def sweeps(self, variant: Variant) -> list[tuple[Sweep, Functor]]:
        sweeps = self.programs[self.operator.formula_for(variant)].sweeps
        return [(sweep, self.functors[sweep.formula]) for sweep in sweeps]

    def loop_arguments(
        self,
        variant: Variant,
        declared_types: bool = False,
        lender: "Kernel | None" = None,
        hoists: bool = False,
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

        def instance(part: Formula) -> str:
            own = self.functors[part]
            name = next(iter(lender.functors.values())).name if lender else own.name
            return f"{name}<{spell(own.cast_variables)}>" if own.cast_variables else name

        functor = instance(formula)
        if hoists and formula in self.hoisted:
            invariants, rest = self.hoisted[formula]
            terms = map(str, range(len(invariants.outputs)))
            functor = f"Hoisted<{', '.join([instance(invariants), instance(rest), *terms])}>"
        inputs = spell([operand.type.name for operand in self.signature.inputs[: 1 if lender else None]])
        outputs = spell([operand.type.name for operand in self.signature.outputs])
        return f"{functor}, Inputs<{inputs}>, Outputs<{outputs}>"

    def _template_body(self, template: str, variant: Variant) -> str:
        types = (
            cpp_text.ELEMENT_TYPES[name]
            for name in (variant.main_type, variant.type_of(self.signature.outputs[0]))
        )
        return f"{cpp_text.camel_case(template)}<{self.functors[None].name}, {', '.join(types)}>"

    def _promoted(self, variant: Variant, element: str) -> Variant:
        binding = {**variant.binding, self.signature.main_variable.name: element}
        return dataclasses.replace(variant, binding=binding, main_type=element)

    def _rows_on_cpu(self, variant: Variant) -> str:
        loops = (
            "kSumBack"
            if sweep.sums_back
            else f"kSweep<{sweep_arguments(sweep, functor, variant)}, {loop_options(sweep)}>"
            for sweep, functor in self.sweeps(variant)
        )
        return f"RowFormula<{', '.join(loops)}>"

    def _rows_on_cuda(self, variant: Variant, converts: str | None = None) -> str:
        sweeps = (
            f"SumBack<{summed_type(sweep, variant)}>"
            if sweep.sums_back
            else f"Sweep<{sweep_arguments(sweep, functor, variant, converts=converts)}>"
            for sweep, functor in self.sweeps(variant)
        )
        return f"RowFormula<{', '.join(sweeps)}>"

    def cpu_entry(self, variant: Variant) -> str:
        if self.operator.row_rules.mixes_floats:
            ways = [variant, *(self._promoted(variant, element) for element in _COMPUTED_FLOATS)]
            return f"{{.routine = MixingFloats<{', '.join(map(self._rows_on_cpu, ways))}>}}"
        if self.programs:
            return f"{{.routine = {self._rows_on_cpu(variant)}}}"
        if self.body:
            elements = [variant.binding[name] for name in self.body.variables]
            return f"{{.routine = ::{cpp_text.instance(self.body.function, elements)}}}"
        if template := self.operator.template:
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
        return f"kLoop<{self.loop_arguments(variant, hoists=True)}>"

    def narrow_entry(self, variant: Variant) -> str:
        ends = (variant.type_of(self.signature.inputs[0]), variant.type_of(self.signature.outputs[0]))
        return f"{{narrow::{self.name}<{', '.join(f'runtime::{cpp_text.type_code(end)}' for end in ends)}>}}"

    def cuda_entry(self, variant: Variant) -> str:
        if not self.operator.runs_on_cuda(variant):
            return "{}"
        if self.operator.row_rules.mixes_floats:
            main = self.signature.main_variable.name
            ways = (self._rows_on_cuda(self._promoted(variant, item), main) for item in _COMPUTED_FLOATS)
            return f"{{.routine = MixingFloats<{', '.join(ways)}>}}"
        if self.programs:
            return f"{{.routine = {self._rows_on_cuda(variant)}}}"
        if self.implementation:
            entries = f"ops::Entries<ops::{struct_of(self.implementation)}>"
            return f"{{.routine = {entries}::RunOnCuda<{cpp_text.ELEMENT_TYPES[variant.main_type]}>}}"
        if template := self.operator.template:
            return f"{{.routine = {self._template_body(template, variant)}}}"
        return f"kElementwise<{self.loop_arguments(variant)}>"

    @property
    def row(self) -> Row:
        return Row(self.operator)
