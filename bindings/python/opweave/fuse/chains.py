"""Writes a spec for each chain of elementwise nodes and reductions."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

import onnx_ir as ir
import yaml

from opweave_codegen.check.catalogue import Catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.element_types import FLOATS
from opweave_codegen.model import Operator

from . import graph, rows
from .formulas import builtin_operators, primitives
from .rewrite import Rewrite

DOMAIN = "opweave.generated"
_MAX_INPUTS = 15
_MAX_NODES = 32


@cache
def _elementwise() -> dict[str, Operator]:
    """The newest version of each standard operator that has a formula."""
    return {item.name: item for item in builtin_operators() if "" in item.domains and item.is_elementwise}


def _can_join(node: ir.Node, opset: int) -> bool:
    if rows.axes_of(node) is not None:
        return graph.element_type(node.inputs[0]) in FLOATS
    operator = _elementwise().get(node.op_type) if node.domain == "" else None
    types = {graph.element_type(value) for value in (*node.inputs, *node.outputs)}
    if operator is None or opset < operator.signature.since or types & {None, "string"}:
        return False
    if node.op_type == "Cast":
        return True
    signature = operator.signature
    is_callable = signature.formula_attributes == signature.attributes and not operator.formulas[0].casts
    return (
        len(node.inputs) == len(signature.inputs)
        and set(node.attributes) <= {item.name for item in signature.attributes}
        and (is_callable or node.op_type in primitives() or node.op_type == "Pow")
        and node.op_type != "CastLike"
    )


def _is_row_result(value: ir.Value, free: Collection[ir.Node], depth: int = 8) -> bool:
    """Whether a reduction gives it its shape. A formula computes such a value once for each row."""
    node = value.producer()
    if node is None or node not in free or depth == 0:
        return False
    return rows.is_reduction(node) or any(
        item and graph.has_same_shape(item, value) and _is_row_result(item, free, depth - 1)
        for item in node.inputs
    )


def _can_precede(node: ir.Node, chain: Collection[ir.Node], free: Collection[ir.Node]) -> bool:
    """A node with a smaller result stays outside, to be computed once and not for each element."""
    (value,) = node.outputs
    axes = {rows.axes_of(member) for member in (node, *chain)} - {None}
    if not graph.is_private(value, chain) or rows.drops_axes(node) or len(axes) > 1:
        return False
    return _is_row_result(value, free) or any(
        rows.is_reduction(user) or graph.has_same_shape(value, user.outputs[0]) for user in value.consumers()
    )


def _operands(node: ir.Node) -> list[ir.Value]:
    return [value for value in node.inputs[: None if rows.axes_of(node) is None else 1] if value]


def _chain_ending_at(
    root: ir.Node, free: Collection[ir.Node], positions: dict[ir.Node, int]
) -> list[ir.Node]:
    chain, pending = {root}, set(_operands(root))
    while len(chain) < _MAX_NODES:
        joining = [
            node
            for value in pending
            if (node := value.producer()) in free
            and node is not None
            and _can_precede(node, chain, free)
            and len(pending | set(node.inputs)) <= _MAX_INPUTS
        ]
        if not joining:
            break
        chain.add(node := max(joining, key=positions.__getitem__))
        pending = (pending - set(node.outputs)) | set(_operands(node))
    return sorted(chain, key=positions.__getitem__)


def _expression(node: ir.Node, operands: Sequence[str]) -> str:
    if (axes := rows.axes_of(node)) is not None:
        return rows.expression(node, operands[0], axes)
    if node.op_type == "Cast":
        return f"cast({operands[0]}, {graph.element_type(node.outputs[0])})"
    symbol = "**" if node.op_type == "Pow" else primitives().get(node.op_type)
    if symbol is not None and not symbol.isalnum():
        return f"{symbol}{operands[0]}" if len(operands) == 1 else f" {symbol} ".join(operands)
    settings = [f"{name}={item.value!r}" for name, item in node.attributes.items()]
    return f"{symbol or node.op_type}({', '.join([*operands, *settings])})"


def _formula(chain: Sequence[ir.Node]) -> tuple[dict[str, ir.Value], str]:
    """The inputs by name, and the assignments. A number beside a tensor of its type becomes a literal."""
    names: dict[ir.Value, str] = {}
    inputs: dict[str, ir.Value] = {}
    lines: list[str] = []
    for node in chain:
        values = _operands(node)
        tensors = [value for value in values if graph.small_constant(value) is None]
        operands = []
        for value in values:
            literal = graph.number(value, beside=tensors)
            if literal is not None and (
                node.op_type == "Pow" or value.type in [item.type for item in tensors]
            ):
                operands.append(f"({literal})" if literal < 0 else str(literal))
                continue
            if value not in names:
                names[value] = f"x{len(inputs) + 1}"
                inputs[names[value]] = value
            operands.append(names[value])
        names[node.outputs[0]] = "y" if node is chain[-1] else f"t{len(lines) + 1}"
        lines.append(f"{names[node.outputs[0]]} = {_expression(node, operands)}\n")
    return inputs, "".join(lines)


class Chains:
    """Writes its specs into `folder`. Chains with one formula share a spec."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: dict[str, str | None] = {}
        self.files: dict[str, Path] = {}

    def _write(self, chain: Sequence[ir.Node], definition: str) -> str | None:
        """The operator's name, or None if the formula language cannot say this."""
        name = f"Chain{len(self.files) + 1}{''.join(node.op_type for node in chain[:6])}"
        header = {
            "name": name,
            "domain": DOMAIN,
            "doc": f"Fuses {', '.join(node.op_type for node in chain)}.",
        }
        path = self._folder / f"{re.sub('(?<=.)(?=[A-Z])', '_', name).lower()}.yaml"
        path.write_text(yaml.safe_dump(header, sort_keys=False) + definition, encoding="utf-8")
        if not Catalogue([path], Report()).operators():
            return None
        self.files[name] = path
        return name

    def find(
        self, nodes: Sequence[ir.Node], opset: int, covered: Collection[frozenset[ir.Node]]
    ) -> Iterator[Rewrite]:
        """`covered` has the sets of nodes that one built-in operator replaces."""
        positions = {node: index for index, node in enumerate(nodes)}
        free = {node for node in nodes if _can_join(node, opset)}
        for root in reversed(nodes):
            if root not in free:
                continue
            chain = _chain_ending_at(root, free, positions)
            free -= set(chain)
            # Integer chains are nearly always arithmetic on shapes.
            has_floats = any(graph.element_type(value) in FLOATS for node in chain for value in node.inputs)
            if len(chain) < 2 or not has_floats or frozenset(chain) in covered:
                continue
            inputs, formula = _formula(chain)
            operands = {
                "inputs": {name: graph.element_type(value) for name, value in inputs.items()},
                "outputs": {"y": graph.element_type(root.outputs[0])},
            }
            definition = yaml.safe_dump(operands, sort_keys=False, default_flow_style=None) + "compute: |\n"
            definition += "".join(f"  {line}\n" for line in formula.splitlines())
            if definition not in self._names:
                self._names[definition] = self._write(chain, definition)
            if name := self._names[definition]:
                yield Rewrite(name, list(inputs.values()), root.outputs, frozenset(chain), domain=DOMAIN)
