"""A row formula's program and loops, spelt in C++."""

from dataclasses import dataclass

from .. import element_types
from ..expressions import ValueType
from ..model import Signature, Variant
from ..rowwise.program import Access, RowProgram, Sweep
from ..rowwise.terms import ANY_FLOAT, Term
from . import cpp_text
from .functor import Functor
from .lanes import lane_type

# The highest cost of a cheap sweep, where an addition costs 1.
_CHEAP = 6


@dataclass(frozen=True)
class ProgramTables:
    """The arrays of one rowwise::Program, and its own fields."""

    name: str
    numbers: list[str]
    folds: list[str]
    terms: list[str]
    sweeps: list[str]
    outputs: str


def _type_of_term(signature: Signature, type_: ValueType) -> str:
    if type_ == ANY_FLOAT:
        return "kAnyFloat"
    if len(type_.elements) == 1:
        return cpp_text.type_code(type_.elements[0])
    return f"ComputedLike({[operand.type.name for operand in signature.operands].index(type_.name)})"


def program_tables(signature: Signature, program: RowProgram, name: str) -> ProgramTables:
    numbers: list[int] = []
    folds: list[str] = []

    def listed(items: tuple[int, ...]) -> str:
        numbers.extend(items)
        return f"{{k{name}Numbers + {len(numbers) - len(items)}, {len(items)}}}"

    def term_row(term: Term) -> str:
        fields = [f".kind = TermKind::k{cpp_text.camel_case(term.kind)}"]
        fields += [f".arguments = {listed(term.arguments)}"] if term.arguments else []
        fields += [f".number = {cpp_text.integer(term.number)}"] if term.number else []
        fields += [f".type = {_type_of_term(signature, term.type)}"] if term.type else []
        fields += [f".text = {cpp_text.string(term.text)}"] if term.text else []
        return f"{{{', '.join(fields)}}}"

    def sweep_row(sweep: Sweep) -> str:
        operands = listed(tuple(access.term for access in (*sweep.reads, *sweep.writes, *sweep.folds)))
        own = f", {{k{name}Folds + {len(folds)}, {len(sweep.folds)}}}" if sweep.folds else ""
        if sweep.unless_one is not None:
            own = f", {{}}, {sweep.unless_one}, {str(sweep.sums_back).lower()}"
        folds.extend(f"Fold::k{access.fold.name.capitalize()}" for access in sweep.folds if access.fold)
        axes = "kNoTerm" if sweep.axes is None else sweep.axes
        return f"{{{sweep.shape}, {axes}, {operands}, {len(sweep.reads)}{own}}}"

    terms, sweeps = list(map(term_row, program.terms)), list(map(sweep_row, program.sweeps))
    outputs = listed(program.outputs)
    return ProgramTables(name, list(map(str, numbers)), folds, terms, sweeps, outputs)


def loop_options(sweep: Sweep) -> str:
    """The cost class of its loop on the CPU, and a bit mask of the reads that it keeps in registers."""
    if not sweep.spans_rows:
        return "Work::kPerRow, 0"
    held = sum(1 << index for index in sweep.held if index < 64)
    return f"Work::k{'Cheap' if sweep.cost <= _CHEAP else 'Costly'}, {held:#b}"


def _shared_lane_types(sweep: Sweep, variant: Variant) -> dict[str, str]:
    """For the variables that the sweep neither folds, nor casts, nor holds in two widths."""
    unshared = {access.type.name for access in sweep.folds}
    unshared |= {access.type.name for access in sweep.writes if access.is_redirected}
    unshared |= {type_.name for node in sweep.formula.casts for type_ in (node.type, node.operand_type)}
    unshared |= {
        access.type.name
        for access in (*sweep.reads, *sweep.writes)
        if not access.is_stored and variant.binding.get(access.type.name) in element_types.HALVES
    }
    return {
        name: lane_type(sweep.formula, name, variant, may_negate=True)
        for name in variant.binding.keys() - unshared
    }


def summed_type(sweep: Sweep, variant: Variant) -> str:
    declared = variant.element_of(sweep.reads[0].type)
    return cpp_text.ELEMENT_TYPES[element_types.computed_type(declared)]


def sweep_arguments(
    sweep: Sweep, functor: Functor, variant: Variant, is_reference: bool = False, converts: str | None = None
) -> str:
    """Its functor and operand types, as template arguments. A reference rounds no result, and has the folds
    among its outputs.

    Operands of the variable `converts` may lie in memory as any type of float.
    """
    lanes = {} if is_reference else _shared_lane_types(sweep, variant)

    def element(access: Access) -> str:
        declared = variant.element_of(access.type)
        spelt = cpp_text.ELEMENT_TYPES[
            declared if access.is_stored else element_types.computed_type(declared)
        ]
        if is_reference and access in sweep.writes:
            return cpp_text.ELEMENT_TYPES[element_types.computed_type(declared)]
        if access.is_redirected:
            return f"Redirected<{spelt}>"
        if access.type.name == converts and access not in sweep.folds:
            return f"AnyFloat<{spelt}>"
        return lanes.get(access.type.name, spelt)

    lists = {"Inputs": list(map(element, sweep.reads)), "Outputs": list(map(element, sweep.writes))}
    if is_reference:
        lists["Outputs"] += map(element, sweep.folds)
    else:
        lists["Folds"] = [
            f"Folded<Fold{item.fold.name.capitalize()}, {element(item)}>" for item in sweep.folds if item.fold
        ]
    formula = cpp_text.instance(functor.name, [variant.binding[name] for name in functor.cast_variables])
    return ", ".join([formula, *(f"{name}<{', '.join(items)}>" for name, items in lists.items())])
