"""What a checked spec says, in the domain's words. Nothing here knows C++."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .diagnostics import Location
from .expressions import Formula, ValueType, inputs_of

AttributeKind = Literal["float", "int", "bool", "string"]
AttributeSetting = float | int | str


@dataclass(frozen=True)
class Operand:
    name: str
    type: ValueType
    doc: str = ""
    optional: bool = False
    host: bool = False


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


@dataclass(frozen=True)
class Transpose:
    permutation: tuple[int, ...]
    when: str | None
    """The bool attribute that turns it on; None for always."""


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
        return self.binding[operand.type.name]


@dataclass(frozen=True, eq=False)
class Example:
    variant: Variant
    attributes: Mapping[str, AttributeSetting]
    """All of them, defaults included."""
    inputs: tuple[np.ndarray | None, ...]
    """None for one that is left out."""
    outputs: tuple[np.ndarray, ...]
    """Floats are kept as written, in float64."""
    tolerances: tuple[np.ndarray, ...]
    """How far each element of each output may be from what is written."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    attributes: tuple[Attribute, ...]
    since: int
    type_since: Mapping[str, int]
    """The first opset of each type that came later than the operator."""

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
    def variants(self) -> list[Variant]:
        names = [type_.name for type_ in self.value_types]
        variants = []
        for elements in itertools.product(*(type_.elements for type_ in self.value_types)):
            binding = dict(zip(names, elements, strict=True))
            since = max(self.type_since.get(element, self.since) for element in elements)
            variants.append(Variant(binding, binding[self.main_variable.name], since))
        return variants


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    domains: tuple[str, ...]
    doc: str
    family: str
    location: Location
    signature: Signature
    formulas: tuple[Formula, ...]
    template: str | None
    """The handwritten template of an operator that has no formula."""
    cuda: bool
    broadcast: str
    transpose: Transpose | None
    max_ulp: float | None
    tuning: Tuning
    examples: tuple[Example, ...] = ()

    def formula_for(self, variant: Variant) -> Formula:
        return next(formula for formula in self.formulas if variant.main_type in formula.main_types)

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
            and self.template is None
            and all(inputs == behind[0] for inputs in behind)
            and all(operand.type in input_types for operand in outputs)
        )
