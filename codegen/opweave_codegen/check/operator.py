"""Builds one operator from its spec."""

import dataclasses
import itertools
from collections.abc import Mapping
from operator import contains

from .. import element_types
from ..expressions import AttributeValue, Formula, Input, IsChoice
from ..load.document import KeyPath
from ..load.source import Source
from ..model import Operator, Routine, Signature
from ..primitives import Effect
from .body import read_body
from .examples import read_examples
from .formula import Callees, FormulaReader
from .handwritten import read_handwritten, refuse_handwritten_keys
from .names import domains_of
from .node_forms import read_node_forms
from .routine import read_routine
from .row_formula import read_row_routine, with_sample
from .settings import unknown_type
from .signature import INVALID, MAX_VARIANTS, read_signature, read_transpose
from .template import device_routine_named, equivalent_spec, read_template, routine_named
from .template_formulas import adapted_to, read_template_formulas
from .tuning import read_tuning
from .written_gradient import refuse_unused_gradient, with_written_gradient


def _read_formula(
    source: Source,
    path: KeyPath,
    signature: Signature,
    served: Mapping[str, tuple[str, ...]],
    callees: Callees,
) -> Formula | None:
    label = str(path[1]) if len(path) > 1 else ""
    formula = FormulaReader(source, path, signature, served, callees).read(label)
    return formula and with_written_gradient(source, path, signature, formula, callees)


def _read_formulas(source: Source, signature: Signature, callees: Callees) -> list[Formula | None]:
    compute = source.get("compute")
    if compute is None or not signature.operands:
        return [None]
    if isinstance(compute, str):
        return [_read_formula(source, ("compute",), signature, {}, callees)]

    # A label names a class of types for the main variable, and may go on to the other variables.
    main = signature.main_variable
    variables = [
        main,
        *(type_ for type_ in signature.value_types if type_ != main and len(type_.elements) > 1),
    ]
    variables = variables[: max(label.count(",") for label in compute) + 1]
    formulas: list[Formula | None] = []
    remaining = list(
        itertools.islice(itertools.product(*(type_.elements for type_ in variables)), MAX_VARIANTS)
    )
    labels_are_known = True
    for label in compute:
        classes = [element_types.expand(part.strip()) for part in label.split(",")]
        served = [types for types in remaining if all(map(contains, classes, types))]
        remaining = [types for types in remaining if types not in served]
        if not all(classes) or len(classes) > len(variables):
            labels_are_known = False
            source.key_error(("compute", label), unknown_type(label, list(element_types.GROUPS)))
        elif not served and main != INVALID:
            source.key_error(
                ("compute", label), f"no type of {main} is left for this formula; the first that fits is used"
            )
        narrowed = {
            type_.name: tuple(dict.fromkeys(types[index] for types in served))
            for index, type_ in enumerate(variables)
        }
        usable = served and source.is_intact("compute", label)
        formulas.append(
            _read_formula(source, ("compute", label), signature, narrowed, callees) if usable else None
        )
    if remaining and labels_are_known:
        source.key_error(
            ("compute",), f"there is no formula for {', '.join(' with '.join(types) for types in remaining)}"
        )
        formulas.append(None)
    return formulas


def _warn_of_unused_names(source: Source, operator: Operator) -> None:
    nodes = [node for formula in operator.formulas for node in formula.linked_nodes]
    used = {node.name for node in nodes if isinstance(node, Input | AttributeValue | IsChoice)}
    if operator.transpose and operator.transpose.when:
        used.add(operator.transpose.when)
    rules = operator.row_rules
    used |= {item.name for item in operator.signature.attributes if item.sets}
    used |= {
        item.name for item in operator.signature.attributes if item.kind == "type" and rules.mixes_floats
    }
    if rules.part_lengths is not None:
        used.add(operator.signature.inputs[rules.part_lengths].name)
    # An input may be there only to give its type to a cast.
    targets = {node.type.name for formula in operator.formulas for node in formula.casts}
    used |= {item.name for item in operator.signature.inputs if item.type.name in targets}
    # The loops of narrow types may read the attributes.
    for key in ("inputs",) if operator.signature.narrow_types else ("inputs", "attributes"):
        for name in source.get(key, default={}).keys() - used:
            source.report.warning(source.document.at_key(key, name), f"the formula never uses {name}")


def read_operator(source: Source, unique_name: str, callees: Callees) -> Operator | None:
    """Reports every mistake that it can find, and returns None if there was one."""
    expected = routine_named(source.get("template"))
    has_body = "body" in source.get(default={})
    is_handwritten = "handwritten" in source.get(default={})
    signature = read_signature(source, is_routine=is_handwritten or expected is not None, has_body=has_body)
    declared = signature
    transpose = read_transpose(source, signature)
    routine: Routine | None
    if not is_handwritten:
        refuse_handwritten_keys(source)
    if is_handwritten:
        routine = read_handwritten(source, signature)
        template = routine.implementation
    elif has_body:
        routine = read_body(source, signature)
        template = source.get("body", "function", default="body")
    else:
        template = read_template(source, signature)
        routine = (
            device_routine_named(template) if expected is None else read_routine(source, signature, expected)
        )
    attempts = (read_template_formulas if template else _read_formulas)(source, signature, callees)
    if (
        routine
        and (path := equivalent_spec(template))
        and not source.report.error_count(source.document.file)
    ):
        signature, adapted, rules = adapted_to(callees.built_in(path), signature)
        attempts, routine = [adapted], dataclasses.replace(routine, row_rules=rules)
    formulas = tuple(formula for formula in attempts if formula)
    refuse_unused_gradient(source, formulas)
    if template and "rows" in source.get():
        source.key_error(("rows",), "only a row formula has 'rows'")
    if formulas and len(formulas) == len(attempts):
        routine = read_row_routine(source, signature, formulas, routine)
    if template == "reduce" and formulas:
        data, axes = signature.inputs
        signature = dataclasses.replace(signature, inputs=(data, dataclasses.replace(axes, host=True)))
    effects = {node.primitive.effect for formula in formulas for node in formula.applications}
    profile = "compute_bound" if Effect.APPROXIMATES in effects or has_body else "memory_bound"
    tuning = read_tuning(source, (expected or {}).get("profile", profile), routine)

    signature_is_whole = (
        (signature.inputs or routine)
        and signature.outputs
        and INVALID not in signature.value_types
        and len(signature.attributes) == len(source.get("attributes", default={}))
        and signature.combination_count <= MAX_VARIANTS
    )
    operator = None
    if (
        signature_is_whole
        and len(formulas) == len(attempts)
        and (transpose or "transpose" not in source.get())
    ):
        operator = Operator(
            name=source.get("name", default=""),
            unique_name=unique_name,
            domains=domains_of(source),
            doc=source.get("doc", default="").strip(),
            family=source.family,
            location=source.document.at("name"),
            signature=signature,
            formulas=formulas,
            template=None if formulas else template,
            cuda=source.get("cuda", default=False),
            may_run_on_cuda=source.get(
                "cuda", default=not template or device_routine_named(template) is not None
            ),
            broadcast=source.get("broadcast", default="multidirectional"),
            transpose=transpose,
            max_ulp=source.get("max_ulp"),
            tuning=tuning,
            routine=routine,
            node_forms=read_node_forms(source, signature),
            text=source.document.text,
            ignored_attributes=tuple(source.get("ignored_attributes", default=()))
            if source.is_intact("ignored_attributes")
            else (),
        )
    examples = read_examples(source, declared if signature_is_whole else None, operator)
    if operator is None or source.report.error_count(source.document.file):
        return None
    operator = dataclasses.replace(operator, examples=examples)
    if template:
        return operator
    _warn_of_unused_names(source, operator)
    return with_sample(operator)
