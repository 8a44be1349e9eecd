"""Sweeps while they are being filled, and the choices of which results share one."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..expressions import JOINS, Expression, Input, RowKind, is_kind, read_by, walk
from .program import Access
from .shapes import ShapeClass, ShapeClasses


@dataclass(eq=False)
class Draft:
    """A sweep that may still take more results. Sweeps run in the order of their levels."""

    level: int
    shape: ShapeClass
    axes: Expression | None = None
    results: list[tuple[Expression, Access]] = field(default_factory=list)
    is_closed: bool = False
    """Whether it is reserved for some gradients, so that no other result may join it."""


@dataclass(eq=False)
class Move:
    """A sweep that is needed only if a gradient's input turns out to be broadcast."""

    level: int
    shape: ShapeClass
    copies: int
    source: Access
    target: Access
    sums_back: bool


def _may_join(reads: set[Expression], others: set[Expression]) -> bool:
    """It must not come to wait for a sum over all rows."""
    return reads <= others and all(isinstance(node, Input) for node in others - reads)


def drafts_for_gradients(
    nodes: Iterable[Expression],
    kept: Collection[Expression],
    shapes: ShapeClasses,
    ready: Mapping[Expression, int],
) -> dict[Expression, Draft]:
    """For each value that is summed back into an output. It shares the sweep of one that reads all that it
    does. Any other has its own, which a call that does not want it leaves out."""
    values = (node.operands[0] for node in nodes if is_kind(node, [RowKind.SUM_TO]) and node not in kept)
    reads = {
        value: {
            node
            for node in walk([value], read_by)
            if isinstance(node, Input) or is_kind(node, [RowKind.SUM_TO])
        }
        for value in values
        if value not in kept and not is_kind(value, JOINS)
    }
    drafts: dict[Expression, Draft] = {}
    for value in sorted(reads, key=lambda value: -len(reads[value])):
        suitable = (
            draft
            for other, draft in drafts.items()
            if draft.shape == shapes[value] and _may_join(reads[value], reads[other])
        )
        draft = drafts[value] = next(suitable, Draft(0, shapes[value], is_closed=True))
        draft.level = max(draft.level, ready[value])
    return drafts


def delay_folds(drafts: Sequence[Draft], temporaries: Mapping[Expression, Access]) -> None:
    """Moves folds into a later sweep over the same axes, if nothing needs them before that."""
    needs = {draft: set(walk((node for node, _ in draft.results), read_by)) for draft in drafts}
    for early, late in itertools.permutations(drafts, 2):
        is_alike = (
            early.axes and (early.shape, early.axes) == (late.shape, late.axes) and early.level < late.level
        )
        if not is_alike or not late.results or not all(access.fold for _, access in early.results):
            continue
        terms = {access.term for _, access in early.results}
        folds = {node for node, access in temporaries.items() if access.term in terms}
        if all(draft.level > late.level for draft in drafts if not folds.isdisjoint(needs[draft])):
            late.results += early.results
            needs[late] |= needs[early]
            early.results = []
