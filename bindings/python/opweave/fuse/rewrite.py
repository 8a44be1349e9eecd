"""One node in the place of several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass

from .graph import element_type, is_private

FUSED_DOMAIN = "yaourt.ortops.fused_kernel.cuda"


@dataclass(frozen=True, eq=False)
class Rewrite:
    op_type: str
    inputs: Sequence[ir.Value | np.ndarray]
    outputs: Sequence[ir.Value]
    replaced: frozenset[ir.Node]
    attributes: Mapping[str, int | float | str] = field(default_factory=dict)
    domain: str = FUSED_DOMAIN
    opset: int = 1

    @property
    def is_valid(self) -> bool:
        """Whether nothing else, the new node included, needs a value that goes away."""
        inner = {value for node in self.replaced for value in node.outputs} - set(self.outputs)
        return all(is_private(value, self.replaced) for value in inner) and not any(
            isinstance(value, ir.Value) and value.producer() in self.replaced for value in self.inputs
        )

    @property
    def kind(self) -> str:
        """Rewrites of one kind, as in each layer of a model, are judged together."""
        settings = ", ".join(f"{name}={value}" for name, value in self.attributes.items())
        shape = "" if self.outputs[0].shape is None else f" {self.outputs[0].shape}"
        return f"{self.op_type}{f'({settings})' if settings else ''} {element_type(self.outputs[0])}{shape}"


def without_overlaps(rewrites: Iterable[Rewrite], taken: Iterable[Rewrite] = ()) -> list[Rewrite]:
    nodes = {node for rewrite in taken for node in rewrite.replaced}
    kept = []
    for rewrite in rewrites:
        if nodes.isdisjoint(rewrite.replaced):
            nodes |= rewrite.replaced
            kept.append(rewrite)
    return kept


def rewritten(original: ir.Model, rewrites: Iterable[Rewrite]) -> ir.Model:
    """A copy that shares the weights. Its new values keep the old ones' names, types and shapes."""
    model = original.clone()
    values = ir.convenience.create_value_mapping(model.graph, include_subgraphs=False)
    for rewrite in rewrites:
        names = [str(value.name) for value in rewrite.outputs]
        inputs = []
        for item in rewrite.inputs:
            if isinstance(item, np.ndarray):
                model.graph.append(constant := ir.node("Constant", [], {"value": ir.tensor(item)}))
            inputs.append(values[str(item.name)] if isinstance(item, ir.Value) else constant.outputs[0])
        node = ir.node(
            rewrite.op_type,
            inputs,
            dict(rewrite.attributes),
            domain=rewrite.domain,
            num_outputs=len(names),
            name=f"{names[0]}/{rewrite.op_type}",
        )
        old = [values[name] for name in names]
        roots = list(dict.fromkeys(root for value in old if (root := value.producer())))
        ir.convenience.replace_nodes_and_values(model.graph, roots[0], roots, [node], old, node.outputs)
        values.update(zip(names, node.outputs, strict=True))
        model.opset_imports[rewrite.domain] = max(rewrite.opset, model.opset_imports.get(rewrite.domain, 1))
    model.graph.sort()
    return NameFixPass()(RemoveUnusedNodesPass()(model).model).model
