"""Tries each kind of rewrite in turn, and keeps those that are right and that help."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import onnx_ir as ir

from opweave_codegen.model import Operator

from .._native import Error
from .chains import Chains
from .formulas import find_formulas, fused_operators
from .graph import element_type
from .movement import find_movements
from .rewrite import Rewrite, rewritten, without_overlaps
from .trial import Trials, difference

# The new kernels must take at most this share of the time of those that they replace.
_WORTHWHILE = 0.95
# ONNX Runtime also moves and merges these, which is no fusion.
_MOVABLE = ("Cast", "Identity", "Reshape", "Transpose")


@dataclass(frozen=True)
class Verdict:
    kind: str
    count: int
    is_kept: bool
    reason: str = ""
    seconds: tuple[float, float] | None = None
    """Of the kernels that are replaced, and of the new ones."""


def _constant_nodes(nodes: Iterable[ir.Node]) -> set[ir.Node]:
    constant: set[ir.Node] = set()
    for node in nodes:
        if all(not item or item.is_initializer() or item.producer() in constant for item in node.inputs):
            constant.add(node)
    return constant


def _splits_a_fusion(rewrite: Rewrite, fused: Collection[ir.Node]) -> bool:
    """Whether it takes only a part of some connected nodes that ONNX Runtime itself replaces."""
    return any(
        neighbour in fused and neighbour not in rewrite.replaced
        for node in rewrite.replaced
        if node in fused
        for neighbour in (*node.predecessors(), *node.successors())
    )


class Search:
    def __init__(self, model: ir.Model, trials: Trials, tolerance: float | None) -> None:
        self._model = model
        self._trials = trials
        self._original = self._latest = trials.profile(model)
        has_halves = any(
            element_type(value) in ("float16", "bfloat16") for node in model.graph for value in node.outputs
        )
        self.tolerance = (1e-2 if has_halves else 1e-4) if tolerance is None else tolerance
        self.kept: list[Rewrite] = []
        self.difference = 0.0

    def candidates(self, chains: Chains | None, own: Iterable[Operator] = ()) -> list[list[Rewrite]]:
        """By kind, with those that replace the most nodes first. `own` are the user's operators."""
        nodes = list(self._model.graph)
        constant = _constant_nodes(nodes)
        fused = {
            node
            for node in nodes
            if (node.name, node.op_type) not in self._original.nodes_run and node.op_type not in _MOVABLE
        } - constant
        found = [
            item
            for item in (*find_movements(nodes), *find_formulas(nodes, [*own, *fused_operators()]))
            if item.is_valid
        ]
        if chains is not None:
            free = [node for node in nodes if node not in fused and node not in constant]
            found += chains.find(
                free, self._model.opset_imports.get("", 1), {item.replaced for item in found}
            )
        by_kind = defaultdict(list)
        for rewrite in sorted(found, key=lambda item: -len(item.replaced)):
            if not _splits_a_fusion(rewrite, fused):
                by_kind[rewrite.kind].append(rewrite)
        return list(by_kind.values())

    def _judge(self, rewrites: list[Rewrite], must_help: bool) -> Verdict:
        kind, count = rewrites[0].kind, len(rewrites)
        try:
            profile = self._trials.profile(rewritten(self._model, [*self.kept, *rewrites]))
        except Error as error:
            return Verdict(kind, count, False, str(error))
        off_by = difference(profile.outputs, self._original.outputs)
        before, after = seconds = profile.changes_from(self._latest)
        if off_by > self.tolerance:
            return Verdict(kind, count, False, f"the outputs differ by {off_by:.2g}", seconds)
        if must_help and after >= _WORTHWHILE * before:
            return Verdict(kind, count, False, "not faster", seconds)
        self.kept += rewrites
        self._latest, self.difference = profile, off_by
        return Verdict(kind, count, True, seconds=seconds)

    def run(self, candidates: Iterable[list[Rewrite]], must_help: bool) -> Iterator[Verdict]:
        for group in candidates:
            if rewrites := without_overlaps(group, self.kept):
                yield self._judge(rewrites, must_help)
