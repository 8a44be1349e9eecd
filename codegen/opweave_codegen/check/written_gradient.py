"""Reads the key `gradient`, which takes the place of the derived gradient."""

import dataclasses
from collections.abc import Sequence

from ..expressions import (
    BOOL,
    Expression,
    Formula,
    Named,
    Overridden,
    RowKind,
    Seed,
    WrittenGradient,
    is_kind,
    rebuilt,
    walk,
)
from ..load.document import KeyPath
from ..load.source import Source
from ..model import Signature, gradient_name
from .formula import Callees, FormulaReader
from .typing_rules import FormulaError

_KEY = ("gradient",)


class _GradientReader(FormulaReader):
    """Reads `compute` again, for floats alone, and goes on to the gradient with its names in scope."""

    def read_rule(self) -> WrittenGradient | None:
        self._read_statements()
        self._typer.warnings.clear()
        self._rows.shares_axes = False
        outputs = {name: self._scope[name] for name in self._outputs}
        seeds = {
            gradient_name(name): Seed(output.type, index, output)
            for index, (name, output) in enumerate(outputs.items())
            if isinstance(output, Expression) and output.type.is_float
        }
        wanted = {gradient_name(item.name): item for item in self._inputs if item.type.is_float}
        if not seeds or not wanted:
            return None
        for name in (seeds.keys() | wanted.keys()) & self._scope.keys():
            self._source.key_error(_KEY, f"{name} names a gradient here, so rename the other {name}")
            return None
        self._scope |= seeds
        self._fixed |= {*seeds, *outputs}
        self._open(_KEY)
        if not self._read_statements():
            return None
        self._report_warnings()
        gradients = [self._assigned(name, item) for name, item in wanted.items()]
        if self._failed:
            return None
        return WrittenGradient(
            BOOL, tuple(wanted.values()), tuple(seeds.values()), tuple(filter(None, gradients))
        )

    def _assigned(self, name: str, argument: Expression) -> Expression | None:
        if name not in self._scope:
            self._report(
                self._source.document.at(*_KEY),
                f"the gradient never assigns {name}; write {name} = 0 for none",
            )
        if (value := self._scope.get(name)) is None:
            return None
        try:
            return self._typer.convert(value, argument.type, self._written[name], name)
        except FormulaError as error:
            self._report_error(error)
            return None


def _overridden(
    outputs: Sequence[Expression], signature: Signature, rule: WrittenGradient
) -> list[Expression]:
    """An output that loses its reduced axes still has them in the gradient."""
    results = list(outputs)
    # A name that other values read must stay, or its value would be spelt twice.
    read = {item for node in walk(outputs) if not is_kind(node, [RowKind.SQUEEZE]) for item in node.operands}
    for seed in rule.seeds:
        output = outputs[seed.index]
        is_squeezed = is_kind(output, [RowKind.SQUEEZE])
        value = output.operands[0] if is_squeezed else output
        unnamed = value.value if type(value) is Named and value not in read else value
        own: Expression = Overridden(
            value.type, signature.outputs[seed.index].name, unnamed, rule, seed.index
        )
        results[seed.index] = (
            rebuilt(output, output.type, [own, *output.operands[1:]]) if is_squeezed else own
        )
    return results


def with_written_gradient(
    source: Source, path: KeyPath, signature: Signature, formula: Formula, callees: Callees
) -> Formula:
    """`path` is that of the formula's text."""
    if not source.get(*_KEY):
        return formula
    served = {type_.name: formula.served.get(type_.name, type_.elements) for type_ in signature.value_types}
    floats = {
        type_.name: tuple(element for element in served[type_.name] if element in type_.floats)
        or served[type_.name]
        for type_ in signature.value_types
    }
    rule = _GradientReader(source, path, signature, floats, callees).read_rule()
    if rule is None:
        return formula
    return dataclasses.replace(formula, outputs=tuple(_overridden(formula.outputs, signature, rule)))


def refuse_unused_gradient(source: Source, formulas: Sequence[Formula]) -> None:
    if source.get(*_KEY) is None or source.report.error_count(source.document.file):
        return
    if not source.get("compute"):
        source.key_error(_KEY, "only a spec with 'compute' has a 'gradient'")
    elif not any(isinstance(node, Overridden) for formula in formulas for node in formula.nodes):
        source.key_error(_KEY, "a gradient needs a float input and a float output")
