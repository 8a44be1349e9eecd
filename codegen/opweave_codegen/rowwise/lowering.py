"""Cuts a row formula into sweeps: elementwise loops that store or fold what they compute.

A value leaves the registers only if it must: it is folded, viewed or joined, it is the same for a whole row
or call, or it is costly and a later sweep needs it too. The runtime keeps such values for the rows in hand
alone.
"""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator

from ..expressions import (
    BOOL,
    FLOAT_ATTRIBUTE,
    FOLDS,
    INT64,
    INT_ATTRIBUTE,
    JOINS,
    VIEWS,
    Apply,
    AttributeValue,
    Expression,
    Formula,
    Input,
    Named,
    RowKind,
    RowOperation,
    ValueType,
    is_kind,
    read_by,
    rebuilt,
    structural_key,
    walk,
)
from ..model import RowRules, Signature
from ..primitives import CAST, EXP_OF_NEGATIVE, EXP_OF_SCORES, FUNCTIONS, Effect
from .drafts import Draft, Move, delay_folds, drafts_for_gradients
from .program import Access, RowProgram, Sweep
from .shapes import OF_CALL, OF_ELEMENT, ShapeClasses
from .terms import ANY_FLOAT, Terms

# The cost of storing a value and loading it again, where an addition costs 1.
WORTH_KEEPING = 4


def own_cost(node: Expression) -> int:
    if not isinstance(node, Apply) or node.primitive is CAST:
        return 0
    if node.primitive.effect is Effect.APPROXIMATES:
        return 12
    return WORTH_KEEPING if node.primitive.name in ("/", "//", "%", "fmod", "sqrt") else 1


def _subtracts_own_max(node: Expression) -> bool:
    """Whether it is x - max(x)."""
    if not isinstance(node, Apply) or node.primitive.name != "-" or len(node.operands) != 2:
        return False
    value, peak = node.operands
    return is_kind(peak, [RowKind.MAX]) and peak.operands[0] is value


def _common_subexpressions(formula: Formula) -> dict[Expression, Expression]:
    """Maps each node to one that stands for all that are written alike. Named nodes are dropped."""
    shared: dict[Hashable, Expression] = {}
    same: dict[Expression, Expression] = {}
    has_folds = any(is_kind(node, FOLDS) for node in formula.nodes)
    for node in walk([*formula.outputs, *formula.reductions]):
        if isinstance(node, Named):
            same[node] = same[node.value]
            continue
        copy = rebuilt(node, node.type, [same[operand] for operand in node.operands])
        if has_folds and isinstance(copy, Apply) and copy.primitive is FUNCTIONS["exp"]:
            primitive = EXP_OF_NEGATIVE if _subtracts_own_max(copy.operands[0]) else EXP_OF_SCORES
            copy = dataclasses.replace(copy, primitive=primitive)
        same[node] = shared.setdefault(structural_key(copy), copy)
    return same


def _is_column(node: Expression) -> bool:
    """Whether it is written as x[..., None], and so is the same along the last axis."""
    return (
        is_kind(node, [RowKind.INDEX])
        and is_kind(node.operands[-1], [RowKind.NEW_AXIS])
        and any(is_kind(item, [RowKind.ELLIPSIS]) for item in node.operands[1:])
    )


def _overwrites(node: Expression) -> bool:
    """Only a temporary keeps two stores to one place in their order."""
    return is_kind(node, [RowKind.SCATTER]) and node.operands[2] is node.operands[0]


def _unshaped(node: Expression) -> Expression:
    """A sweep that has the shape broadcasts the value by itself."""
    return node.operands[0] if is_kind(node, [RowKind.SHAPED]) else node


class _Lowering:
    def __init__(self, signature: Signature, formula: Formula, rules: RowRules) -> None:
        same = _common_subexpressions(formula)
        self._formula = formula
        self._outputs = [same[node] for node in formula.outputs]
        reductions = list(dict.fromkeys(same[node] for node in formula.reductions))
        self._shapes = ShapeClasses([*self._outputs, *reductions])
        self._terms = Terms(signature, self._shapes, rules)
        self._nodes = self._computed_nodes()
        self._kept = self._nodes_to_keep()
        self._drafts: list[Draft] = []
        self._moves: list[Move] = []
        self._temporary_numbers = itertools.count()
        self._ready: dict[Expression, int] = {}
        """The first level of sweeps that can use a node."""
        self._temporaries: dict[Expression, Access] = {}
        self._kept_by: dict[Expression, Draft] = {}
        self._gradient_drafts: dict[Expression, Draft] = {}

        self._require(rules)
        shapes = [self._terms.shape_of(node) for node in self._outputs]
        if len(reduced := dict.fromkeys(map(self._terms.shape_of, reductions))) > 1:
            self._terms.add("same_axes", *reduced)
        sources = rules.output_types or [None] * len(shapes)
        self._targets = [
            self._output(index, operand.name, shapes[index], sources[index])
            for index, operand in enumerate(signature.outputs)
        ]

    def _require(self, rules: RowRules) -> None:
        """Adds the checks of `rules`. They come first, so their errors precede those of the formula."""
        inputs, read = self._formula.inputs, [node for node in self._nodes if isinstance(node, Input)]
        if rules.max_rank is not None:
            self._terms.add("rank_at_most", self._terms.atom(inputs[0]), number=rules.max_rank)
        for node in read if rules.broadcasts_to_first else ():
            if node.name != inputs[0].name:
                self._terms.add("broadcasts_to", self._terms.atom(node), self._terms.atom(inputs[0]))
        if rules.part_lengths is not None:
            whole, _, count = next(
                node for node in walk(self._outputs) if is_kind(node, [RowKind.PART])
            ).operands
            listed = self._terms.atom(inputs[rules.part_lengths])
            self._terms.add("part_lengths", listed, self._terms.shape_of(whole), self._terms.setting(count))

    def _output(self, index: int, name: str, shape: int, source: int | str | None) -> Access:
        """One whose type an attribute chooses is not rounded to the inputs' type on its way."""
        type_ = self._outputs[index].type
        if source is None:
            return Access(self._terms.add("output", shape, number=index, text=name), type_, is_stored=True)
        giver = self._formula.inputs[source] if isinstance(source, int) else AttributeValue(INT64, source)
        term = self._terms.add(
            "output", shape, self._terms.setting(giver), number=index, type_=ANY_FLOAT, text=name
        )
        return Access(term, type_, is_stored=isinstance(source, int))

    def program(self) -> RowProgram:
        for node in self._nodes:
            self._schedule(node)
        self._gradient_drafts = drafts_for_gradients(self._nodes, self._kept, self._shapes, self._ready)
        self._drafts += dict.fromkeys(self._gradient_drafts.values())
        for node, target in zip(self._outputs, self._targets, strict=True):
            self._store(node, target)
        delay_folds(self._drafts, self._temporaries)
        self._drafts = [draft for draft in self._drafts if draft.results]
        self._drafts.sort(key=lambda draft: draft.level)
        self._keep_costly_values()
        steps: list[Draft | Move] = [*self._drafts, *self._moves]
        sweeps = tuple(
            self._sweep(step, number) if isinstance(step, Draft) else self._move(step, number)
            for number, step in enumerate(sorted(steps, key=lambda step: step.level), start=1)
        )
        return RowProgram(self._terms.listed, tuple(target.term for target in self._targets), sweeps)

    def _computed_nodes(self) -> list[Expression]:
        """Those whose elements are needed, and not only their shapes. Operands come first."""
        ordered = list(walk(self._outputs))
        needed = set(self._outputs)
        for node in reversed(ordered):
            if node in needed:
                needed.update(read_by(node))
        return [node for node in ordered if node in needed]

    def _nodes_to_keep(self) -> set[Expression]:
        kept = {node for node in self._nodes if is_kind(node, FOLDS) or _overwrites(node)}
        for reader in self._nodes:
            for node in read_by(reader):
                if is_kind(node, JOINS):
                    is_kept = not is_kind(reader, JOINS)
                elif isinstance(node, Apply) and (
                    isinstance(reader, Apply) or is_kind(reader, [RowKind.SHAPED])
                ):
                    extent = self._shapes.extent(node)
                    is_kept = extent < self._shapes.extent(reader) and (
                        extent > OF_CALL or self._is_costly(node, kept)
                    )
                else:
                    is_kept = isinstance(node, Apply) and is_kind(reader, VIEWS)
                if is_kept:
                    kept.add(node)
        return kept

    def _is_costly(self, node: Expression, stops: set[Expression]) -> bool:
        """Tests of attributes are plain bools, which the compiler takes out of a loop."""
        return (
            sum(own_cost(item) for item in self._dependencies(node, stops) if item.type != BOOL)
            >= WORTH_KEEPING
        )

    @staticmethod
    def _dependencies(root: Expression, stops: set[Expression]) -> Iterator[Expression]:
        """The nodes that computing `root` takes, down to what is read."""
        pending, seen = [root], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                if isinstance(node, Apply):
                    pending += (operand for operand in node.operands if operand not in stops)

    def _schedule(self, node: Expression) -> None:
        level = max((self._ready[operand] for operand in read_by(node)), default=0)
        self._ready[node] = level + (node in self._kept)
        if node not in self._kept:
            return
        target = self._temporaries[node] = self._temporary(node)
        if isinstance(node, RowOperation) and node.kind in FOLDS:
            value, axes = node.arguments
            self._draft(level, value, axes).results.append(
                (_unshaped(value), dataclasses.replace(target, fold=node.kind))
            )
        elif isinstance(node, RowOperation):
            self._ready[node] = max(level, self._store_parts(node, target)) + 1
        else:
            self._kept_by[node] = self._draft(level, node)
            self._kept_by[node].results.append((node, target))

    def _temporary(self, node: Expression) -> Access:
        shape = self._terms.shape_of(node)
        term = self._terms.add("temporary", shape, number=next(self._temporary_numbers), type_=node.type)
        return Access(term, node.type, is_stored=False)

    def _draft(self, level: int, value: Expression, axes: Expression | None = None) -> Draft:
        for draft in self._drafts:
            if (draft.level, draft.shape, draft.is_closed) == (level, self._shapes[value], False) and (
                None in (axes, draft.axes) or axes is draft.axes
            ):
                draft.axes = draft.axes or axes
                return draft
        self._drafts.append(Draft(level, self._shapes[value], axes))
        return self._drafts[-1]

    def _store(self, node: Expression, target: Access, earliest: int = 0) -> int:
        """Returns the level at which all of it is in its place."""
        if isinstance(node, RowOperation) and node.kind in JOINS and node not in self._kept:
            return self._store_parts(node, target, earliest)
        draft = self._kept_by.get(node) or self._gradient_drafts.get(node)
        if draft is None or draft.level < earliest:
            draft = self._draft(max(self._ready[node], earliest), node)
        draft.results.append((_unshaped(node), target))
        return draft.level

    def _store_parts(self, join: RowOperation, target: Access, earliest: int = 0) -> int:
        """Each part goes straight to its place."""
        if join.kind is RowKind.SUM_TO:
            return self._sum_back(join, target, earliest)
        last = earliest
        for index, part in enumerate(join.parts):
            if join.kind is not RowKind.SCATTER:
                place = self._terms.place_of_part(target.term, join, index)
            elif (view := join.arguments[2 * index + 2]) is join.arguments[0]:
                earliest = self._store(part, target, earliest) + 1
                continue
            else:
                assert isinstance(view, RowOperation)
                place = self._terms.operation(view, target.term)
            last = max(last, self._store(part, dataclasses.replace(target, term=place), earliest))
        return last

    def _sum_back(self, node: RowOperation, target: Access, earliest: int) -> int:
        """If a call broadcasts nothing, the value goes straight to the target."""
        value, shaped_like = node.arguments
        copies, terms = self._terms.copies(value, shaped_like), self._temporary(value)
        totals = target if target is self._temporaries.get(node) else self._temporary(node)
        either = self._terms.add("either", copies, target.term, terms.term)
        level = self._store(value, dataclasses.replace(target, term=either, is_redirected=True), earliest) + 1
        self._moves.append(Move(level, self._shapes[value], copies, terms, totals, sums_back=True))
        if totals is not target:
            level += 1
            self._moves.append(Move(level, self._shapes[node], copies, totals, target, sums_back=False))
        return level

    def _keep_costly_values(self) -> None:
        """The first sweep that computes such a value stores it for the others."""
        users: dict[Expression, set[Draft]] = defaultdict(set)
        for draft in self._drafts:
            for node, _ in draft.results:
                users[node].add(draft)
        for node in reversed(self._nodes):
            if not isinstance(node, Apply) or not users[node]:
                continue
            first = min(users[node], key=self._drafts.index)
            is_shared = node not in self._kept and len(users[node]) > 1 and first.shape == self._shapes[node]
            if is_shared and self._is_costly(node, self._kept):
                self._kept_by[node] = first
                self._temporaries[node] = self._temporary(node)
                first.results.append((node, self._temporaries[node]))
            for operand in node.operands:
                users[operand] |= {self._kept_by[node]} if node in self._kept_by else users[node]

    def _memory_of(self, node: Expression) -> Access:
        if node in self._temporaries:
            return self._temporaries[node]
        if isinstance(node, Input):
            return Access(self._terms.atom(node), node.type, is_stored=True)
        assert isinstance(node, RowOperation)
        if node.kind is RowKind.INCOMING:
            seed, shape = self._memory_of(node.arguments[0]), self._terms.shape_of(node)
            self._terms.add("broadcasts_to", seed.term, shape)
            self._terms.add("broadcasts_to", shape, seed.term)
            return seed
        if node.kind in VIEWS:
            whole = self._memory_of(node.arguments[0])
            if node.kind is not RowKind.FIRST:
                return dataclasses.replace(whole, term=self._terms.operation(node, whole.term))
            axes, zero = (
                self._terms.setting(node.arguments[1]),
                self._scalar(self._terms.add("number"), node.type),
            )
            return dataclasses.replace(
                whole, term=self._terms.add("first", whole.term, axes, zero.term, text=node.text)
            )
        if node.kind in (RowKind.LENGTH, RowKind.COPIES):
            return self._scalar(self._terms.setting(node), node.type)
        shape, axes = self._terms.shape_of(node), self._terms.setting(node.arguments[1])
        return Access(
            self._terms.add("position", shape, axes, type_=node.type, text=node.text), node.type, False
        )

    def _scalar(self, number: int, type_: ValueType) -> Access:
        return Access(self._terms.add("scalar", number, type_=type_), type_, is_stored=False)

    def _move(self, move: Move, number: int) -> Sweep:
        leaf = Input(move.source.type, "value 1")
        return Sweep(
            formula=Formula(f"{self._formula.label} sweep {number}", self._formula.served, (leaf,), (leaf,)),
            shape=self._terms.shape(move.shape),
            axes=None,
            reads=(move.source,),
            writes=(move.target,),
            folds=(),
            cost=0,
            spans_rows=True,
            held=frozenset(),
            unless_one=move.copies,
            sums_back=move.sums_back,
        )

    def _sweep(self, draft: Draft, number: int) -> Sweep:
        def is_read(node: Expression) -> bool:
            return isinstance(node, Input | RowOperation) or self._kept_by.get(node, draft) is not draft

        results = sorted(draft.results, key=lambda result: result[1].fold is not None)
        stops = {node for node in self._nodes if not isinstance(node, Apply) or is_read(node)}
        computed = {
            node for root, _ in results if root not in stops for node in self._dependencies(root, stops)
        }
        used = {
            *computed,
            *(root for root, _ in results),
            *(item for node in computed for item in node.operands),
        }
        reads: dict[Input, Access] = {}
        advancing: set[Input] = set()
        copies: dict[Expression, Expression] = {}
        for node in (node for node in self._nodes if node in used):
            if is_read(node):
                name = node.name if isinstance(node, Input) else f"value {len(reads) + 1}"
                copies[node] = leaf = Input(node.type, name)
                reads[leaf] = self._memory_of(node)
                advancing |= (
                    {leaf} if self._shapes.extent(node) == OF_ELEMENT and not _is_column(node) else set()
                )
            else:
                copies[node] = rebuilt(node, node.type, [copies[operand] for operand in node.operands])

        # A loop learns its types from its operands, so one that it would not meet is read from a stand-in.
        met = {BOOL, FLOAT_ATTRIBUTE, INT_ATTRIBUTE, *(access.type for access in reads.values())}
        met |= {root.type for root, _ in results if isinstance(root, Apply) and root.primitive is CAST}
        missing = [node.type for node in copies.values() if node.type not in met] or [BOOL] * (not reads)
        for type_ in dict.fromkeys(missing):
            reads[Input(type_, f"unused {len(reads) + 1}")] = self._scalar(self._terms.add("number"), type_)

        return Sweep(
            formula=Formula(
                f"{self._formula.label} sweep {number}",
                self._formula.served,
                tuple(reads),
                tuple(copies[root] for root, _ in results),
            ),
            shape=self._terms.shape(draft.shape),
            axes=self._terms.setting(draft.axes) if draft.axes else None,
            reads=tuple(reads.values()),
            writes=tuple(access for _, access in results if not access.fold),
            folds=tuple(access for _, access in results if access.fold),
            cost=sum(map(own_cost, computed)),
            spans_rows=bool(advancing),
            held=frozenset(index for index, leaf in enumerate(reads) if leaf not in advancing),
        )


def lower(signature: Signature, formula: Formula, rules: RowRules) -> RowProgram:
    return _Lowering(signature, formula, rules).program()
