"""Which types a model runs each kernel in."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from opweave_codegen.diagnostics import CommandError
from opweave_codegen.model_nodes import TypedNode, typed_nodes

from ._native import Error
from .catalogue import OperatorInfo


def _main_type(node: TypedNode, operator: OperatorInfo) -> str | None:
    place = operator.main_operand
    values = node.inputs if place < len(operator.inputs) else node.outputs
    place -= 0 if place < len(operator.inputs) else len(operator.inputs)
    return values[place] if place < len(values) else None


def kernel_types(model: Path, known: Sequence[OperatorInfo]) -> set[tuple[str, str]]:
    """Each kernel with each of its types. Where ONNX infers none, any type that the model has may be it."""
    try:
        nodes = set(typed_nodes(model))
    except CommandError as error:
        raise Error(str(error)) from None
    anywhere = {type_ for node in nodes for type_ in (*node.inputs, *node.outputs) if type_}
    versions = defaultdict(list)
    for operator in known:
        for domain in operator.domains:
            versions[domain, operator.name].append(operator)
    used = set()
    for node in nodes:
        for operator in versions[node.domain, node.op_type]:
            inferred = _main_type(node, operator)
            types = {inferred} if inferred else anywhere.intersection(operator.types) or set(operator.types)
            used |= {(operator.kernel, type_) for type_ in types}
    return used
