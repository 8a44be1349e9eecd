"""Builds one operator from its spec."""

import dataclasses
import math

from .. import element_types
from ..expressions import AttributeValue, Formula, Input, IsChoice
from ..load.source import Source
from ..model import Operator, Signature
from ..primitives import Effect
from .examples import read_examples
from .formula import Callees, FormulaReader
from .signature import INVALID, MAX_VARIANTS, read_signature, read_transpose, unknown_type
from .template import read_template
from .tuning import read_tuning


def _read_formulas(source: Source, signature: Signature, callees: Callees) -> list[Formula | None]:
    compute = source.get("compute")
    if compute is None or not signature.operands:
        return [None]
    main = signature.main_variable
    if isinstance(compute, str):
        return [FormulaReader(source, ("compute",), signature, main.elements, callees).read("")]

    formulas: list[Formula | None] = []
    remaining = main.elements
    for label in compute:
        served = tuple(element for element in remaining if element in element_types.expand(label))
        remaining = tuple(element for element in remaining if element not in served)
        if not element_types.expand(label):
            source.key_error(("compute", label), unknown_type(label, list(element_types.GROUPS)))
        elif not served and main != INVALID:
            source.key_error(
                ("compute", label), f"no type of {main} is left for this formula; the first that fits is used"
            )
        usable = served and source.is_intact("compute", label)
        formulas.append(
            FormulaReader(source, ("compute", label), signature, served, callees).read(label)
            if usable
            else None
        )
    if remaining and all(element_types.expand(label) for label in compute):
        source.key_error(("compute",), f"there is no formula for {', '.join(remaining)}")
        formulas.append(None)
    return formulas


def _warn_of_unused_names(source: Source, operator: Operator) -> None:
    nodes = [node for formula in operator.formulas for node in formula.nodes]
    used = {node.name for node in nodes if isinstance(node, Input | AttributeValue | IsChoice)}
    if operator.transpose and operator.transpose.when:
        used.add(operator.transpose.when)
    for key in ("inputs", "attributes"):
        for name in source.get(key, default={}).keys() - used:
            source.report.warning(source.document.at_key(key, name), f"the formula never uses {name}")


def read_operator(source: Source, callees: Callees) -> Operator | None:
    """Reports every mistake that it can find, and returns None if there was one."""
    signature = read_signature(source)
    transpose = read_transpose(source, signature)
    template = read_template(source, signature)
    attempts = [] if template else _read_formulas(source, signature, callees)
    formulas = tuple(formula for formula in attempts if formula)
    effects = {node.primitive.effect for formula in formulas for node in formula.applications}
    tuning = read_tuning(source, "compute_bound" if Effect.APPROXIMATES in effects else "memory_bound")

    signature_is_whole = (
        signature.inputs
        and signature.outputs
        and INVALID not in signature.value_types
        and len(signature.attributes) == len(source.get("attributes", default={}))
        and math.prod(len(type_.elements) for type_ in signature.value_types) <= MAX_VARIANTS
    )
    operator = None
    if (
        signature_is_whole
        and len(formulas) == len(attempts)
        and (transpose or "transpose" not in source.get())
    ):
        others = [
            source.get("other_domains", index)
            for index in range(len(source.get("other_domains", default=[])))
        ]
        domains = ("" if domain == "ai.onnx" else domain for domain in (source.get("domain"), *others))
        operator = Operator(
            name=source.get("name", default=""),
            domains=tuple(dict.fromkeys(domains)),
            doc=source.get("doc", default="").strip(),
            family=source.family,
            location=source.document.at("name"),
            signature=signature,
            formulas=formulas,
            template=template,
            cuda=source.get("cuda", default=False),
            broadcast=source.get("broadcast", default="multidirectional"),
            transpose=transpose,
            max_ulp=source.get("max_ulp"),
            tuning=tuning,
        )
    examples = read_examples(source, signature if signature_is_whole else None, operator)
    if operator is None or source.report.error_count(source.document.file):
        return None
    if not template:
        _warn_of_unused_names(source, operator)
    return dataclasses.replace(operator, examples=examples)
