"""What a checked spec says, in the domain's words. Nothing here knows C++."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from . import element_types
from .diagnostics import Location
from .expressions import Formula, ValueType, inputs_of

AttributeKind = Literal[
    "float", "int", "bool", "string", "type", "modifier", "ints", "floats", "strings", "tensor"
]
# A list is a tuple, and so is a tensor that is left out.
AttributeSetting = float | int | str | tuple[float | int | str, ...] | np.ndarray
LIST_ITEMS: Mapping[str, AttributeKind] = {"ints": "int", "floats": "float", "strings": "string"}
# The keyword arguments of every operator's Python function, with what each does.
PYTHON_KEYWORDS = {"out": "passes outputs", "outputs": "asks for optional outputs"}
EVERY_OPSET = 2**31 - 1
NO_MODIFIER = "none"
# The limits of an elementwise loop, and of library format 1.
MAX_OPERANDS = 16
MAX_ATTRIBUTES = 16


def gradient_name(name: str) -> str:
    return f"grad_{name}"


@dataclass(frozen=True)
class Operand:
    name: str
    type: ValueType
    doc: str = ""
    optional: bool = False
    host: bool = False
    variadic: bool = False
    kind: Literal["tensor", "sequence", "any", "map"] = "tensor"
    default: float | None = None
    """What a formula reads if the input is left out."""
    attribute: str | None = None
    """The name under which a node gives this input as an attribute, in opsets before `attribute_before`."""
    attribute_before: int = EVERY_OPSET


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: AttributeKind
    default: AttributeSetting | None
    """None if the attribute is required."""
    choices: tuple[str, ...] = ()
    doc: str = ""
    ignore_case: bool = False
    codes: tuple[int, ...] = ()
    other_names: tuple[str, ...] = ()
    sets: str | None = None
    """The type variable whose element type this attribute chooses."""

    @property
    def is_array(self) -> bool:
        """Whether it is a list, a free string or a tensor, which a formula cannot compute with."""
        return self.kind in (*LIST_ITEMS, "tensor") or (self.kind == "string" and not self.choices)


# What a variadic formula can read besides its own attributes.
FOLD_ATTRIBUTES = (Attribute("count", "int", None), Attribute("is_last", "bool", None))


@dataclass(frozen=True)
class SampleInput:
    shape: tuple[int | None, ...]
    """None stands for the dimension that grows with the call."""
    values: tuple[int | None, ...] = ()
    holds_indices: bool = False


@dataclass(frozen=True)
class Body:
    """A user's own C++ function, which is a template over these type variables."""

    header: Path
    function: str
    variables: tuple[str, ...]
    all_variables: tuple[str, ...]
    """With those that have one type, each under that type's name. It may be a template over these instead."""
    infer: str | None = None
    """The function that gives its outputs' types and shapes."""


@dataclass(frozen=True)
class RowRules:
    """What holds for a call of a row formula, beyond the formula itself. Inputs go by their positions."""

    broadcasts_to_first: bool = False
    max_rank: int | None = None
    part_lengths: int | None = None
    """The input that, if it is given, must list the lengths of the parts that `split` makes."""
    output_types: tuple[int | str | None, ...] = ()
    """If floats may be mixed: for each output, the input or attribute that gives it its type, if any does."""

    @property
    def mixes_floats(self) -> bool:
        return bool(self.output_types)


@dataclass(frozen=True)
class Routine:
    """Code that works out its outputs: a row formula, a handwritten operator, a template or a body."""

    implementation: str | None = None
    """The handwritten operator that runs, by its path under specs/."""
    is_adapter: bool = False
    """Whether that is another spec's, which this one reaches through a template's name."""
    simd_header: str | None = None
    """Of a template that is compiled for each instruction set."""
    takes_strides: bool = False
    is_random: bool = False
    reads_only_shapes: bool = False
    gives_tiles: bool = False
    is_view: bool = False
    permutes: bool = False
    reshapes: bool = False
    streams: bool = False
    has_channels_last_form: bool = False
    checks_at_load: bool = False
    row_rules: RowRules | None = None
    """None for all but a row formula."""
    is_device_template: bool = False
    """Whether it is compiled for each variant and device, and gets its spec's attributes as a struct."""
    infer: str | None = None
    """For a template, its function in op/template_inference.h."""
    prepacked: tuple[int, ...] | None = None
    """The inputs that Prepare reads; None if there is no Prepare."""
    calls: str | None = None
    sample: tuple[SampleInput | None, ...] = ()
    large_sample: tuple[SampleInput | None, ...] = ()
    sample_attributes: tuple[tuple[str, AttributeSetting], ...] = ()
    body: Body | None = None
    twins: tuple[int, ...] = ()
    """For each output of a gradient, the first that equals it whenever the two have one shape."""

    @property
    def is_row_formula(self) -> bool:
        return self.row_rules is not None


@dataclass(frozen=True)
class Transpose:
    permutation: tuple[int, ...]
    when: str | None
    """The bool attribute that turns it on; None for always."""


@dataclass(frozen=True)
class NodeForms:
    """The other ways in which a model may write the operator. They are rewritten as it loads."""

    older_since: int | None = None
    older_ignored_attributes: tuple[str, ...] = ()
    older_broadcast: str | None = None
    shared_inputs: int | None = None


@dataclass(frozen=True)
class TuningParameter:
    name: str
    device: str
    default: int
    minimum: int
    maximum: int


@dataclass(frozen=True)
class Tuning:
    profile: str
    abi: int
    parameters: tuple[TuningParameter, ...]


@dataclass(frozen=True)
class Variant:
    """One element type for each type variable."""

    binding: Mapping[str, str]
    main_type: str
    since: int

    def type_of(self, operand: Operand) -> str:
        """The main type stands in for one that is left open."""
        return self.binding.get(operand.type.name, self.main_type)

    def element_of(self, type_: ValueType) -> str:
        """The element type of a value in a formula."""
        return type_.element_in(self.binding)


@dataclass(frozen=True, eq=False)
class Example:
    location: Location
    variant: Variant
    attributes: Mapping[str, AttributeSetting]
    """All of them, defaults included."""
    inputs: tuple[np.ndarray | list[np.ndarray] | None, ...]
    """A list for a sequence or a routine's variadic input, and None for an input that is left out."""
    outputs: tuple[tuple[Operand, np.ndarray, np.ndarray], ...]
    """Each tensor in order, with how far each element may be off. Floats are kept as written, in float64."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    attributes: tuple[Attribute, ...]
    since: int
    type_since: Mapping[str, int]
    """The first opset of each type that came later than the operator."""
    is_routine: bool = False
    leaves_types_open: bool = False
    """Whether one variant serves every choice of the types other than the main one."""
    selected_types: frozenset[str] | None = None
    """In a selective build, the types that a variable may stand for."""
    narrow_types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What each variable may also stand for. No code is generated for these."""

    @property
    def formula_attributes(self) -> tuple[Attribute, ...]:
        is_fold = not self.is_routine and any(operand.variadic for operand in self.inputs)
        return (*self.attributes, *(FOLD_ATTRIBUTES if is_fold else ()))

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def value_types(self) -> list[ValueType]:
        return list(dict.fromkeys(operand.type for operand in self.operands))

    @property
    def main_variable(self) -> ValueType:
        """The first type that has a choice of elements; failing that, the first but bool and int64."""
        return min(
            self.value_types,
            key=lambda type_: (len(type_.elements) == 1, type_.name == "bool", type_.name == "int64"),
        )

    @property
    def varying_types(self) -> list[ValueType]:
        """The types that the variants bind. A routine checks all but its main type when it is called."""
        main = self.main_variable
        return [
            type_
            for type_ in self.value_types
            if not self.leaves_types_open or type_ == main or len(type_.elements) == 1
        ]

    @property
    def combination_count(self) -> int:
        """The number of variants before any selection, without listing them."""
        return math.prod(len(type_.elements) for type_ in self.varying_types)

    @property
    def common_float_type(self) -> ValueType:
        """What a formula that mixes floats reads each of its type variables as."""
        return ValueType(self.main_variable.name, element_types.FLOATS)

    @property
    def variants(self) -> list[Variant]:
        return [variant for variant in self.combinations(self.varying_types) if self.is_selected(variant)]

    @property
    def narrow_variants(self) -> list[Variant]:
        """They follow the others in a row. A build of selected types has none."""
        if not self.narrow_types or len(self.selected_types or element_types.ALL) < len(element_types.ALL):
            return []
        widened = [
            ValueType(type_.name, (*type_.elements, *self.narrow_types.get(type_.name, ())))
            for type_ in self.varying_types
        ]
        return [
            variant
            for variant in self.combinations(widened)
            if (types := set(variant.binding.values())) & set(element_types.NARROW) and "string" not in types
        ]

    def is_selected(self, variant: Variant) -> bool:
        return self.selected_types is None or all(
            variant.binding[type_.name] in self.selected_types
            for type_ in self.varying_types
            if len(type_.elements) > 1
        )

    def combinations(self, types: Sequence[ValueType]) -> list[Variant]:
        names = [type_.name for type_ in types]
        main = self.main_variable.name
        variants = []
        for elements in itertools.product(*(type_.elements for type_ in types)):
            binding = dict(zip(names, elements, strict=True))
            dated = [binding[main]] if self.leaves_types_open else elements
            since = max(self.type_since.get(element, self.since) for element in dated)
            variants.append(Variant(binding, binding[main], since))
        return variants


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    unique_name: str
    """Its name in C++, Python and formulas, where there are no domains. Its versions share it."""
    domains: tuple[str, ...]
    doc: str
    family: str
    location: Location
    signature: Signature
    formulas: tuple[Formula, ...]
    template: str | None
    """What an operator without a formula runs instead."""
    cuda: bool
    may_run_on_cuda: bool
    """Whether `opweave build --cuda` gives it device kernels."""
    broadcast: str
    transpose: Transpose | None
    max_ulp: float | None
    tuning: Tuning
    routine: Routine | None = None
    ignored_attributes: tuple[str, ...] = ()
    node_forms: NodeForms = field(default_factory=NodeForms)
    examples: tuple[Example, ...] = ()
    text: str = ""
    """The spec as it is written."""

    @property
    def sample_attributes(self) -> dict[str, AttributeSetting]:
        """Those that a handwritten operator's sample does not leave at their defaults."""
        if not (self.is_handwritten and self.routine and self.routine.sample):
            return {}
        given = dict(self.routine.sample_attributes)
        required = [item.name for item in self.signature.attributes if item.default is None]
        return {name: self.examples[0].attributes[name] for name in required if name not in given} | given

    @property
    def is_handwritten(self) -> bool:
        return bool(self.routine and self.routine.implementation and not self.routine.is_adapter)

    @property
    def is_row_formula(self) -> bool:
        return bool(self.routine and self.routine.is_row_formula)

    @property
    def row_rules(self) -> RowRules:
        return (self.routine and self.routine.row_rules) or RowRules()

    @property
    def is_elementwise(self) -> bool:
        return self.routine is None

    def formula_for(self, variant: Variant) -> Formula:
        return next(formula for formula in self.formulas if formula.serves(variant.binding))

    def runs_on_cuda(self, variant: Variant) -> bool:
        return self.cuda and "string" not in variant.binding.values()

    def inputs_behind(self, output: int) -> set[str]:
        """The inputs whose broadcast shape is this output's."""
        return set().union(*(inputs_of(formula.outputs[output]) for formula in self.formulas))

    @property
    def can_run_in_place(self) -> bool:
        """Whether each output can always replace an input that has its type and shape."""
        outputs = self.signature.outputs
        behind = [self.inputs_behind(index) for index in range(len(outputs))]
        input_types = {operand.type for operand in self.signature.inputs}
        return (
            self.transpose is None
            and self.is_elementwise
            and all(inputs == behind[0] for inputs in behind)
            and all(operand.type in input_types for operand in outputs)
        )
