"""Reverse-mode differentiation of a formula.

Only a call knows which inputs are broadcast. So a gradient keeps the widest shape that it has met, and is
summed back as late as it can be: at an input, a reduction, a view or a written gradient.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..expressions import (
    INT64,
    JOINS,
    Apply,
    Expression,
    Input,
    Overridden,
    RowKind,
    RowOperation,
    Seed,
    WrittenGradient,
    is_kind,
    read_by,
    rebuilt,
    walk,
)
from ..rowwise.shapes import OF_ELEMENT, OF_ROW, Reduced, ShapeClass, ShapeClasses
from .algebra import Algebra, is_number, unmasked
from .polynomials import is_always_zero, multiplied_out, vanishes_with
from .views import canonical, complement

# The two equal terms of a * a, as one.
_OF_SQUARE = ("2 * g * a",)


@dataclass(frozen=True)
class _Term:
    """Part of a gradient: `value`, broadcast to the shape of `shaped_like` and summed back from there."""

    value: Expression
    shaped_like: Expression


def _differentiated_operands(node: Expression) -> Sequence[Expression]:
    if isinstance(node, Overridden):
        return (node.rule,)
    if isinstance(node, WrittenGradient):
        return node.arguments
    return read_by(node)


class Reversal:
    """`seeds` has the gradient of each float output. All nodes must come from `algebra`.

    With `may_widen`, terms of different shapes are added in the wider one, which saves a pass. That fails if
    broadcasting makes the wider one empty.
    """

    def __init__(
        self, algebra: Algebra, seeds: Sequence[tuple[Expression, Expression]], may_widen: bool
    ) -> None:
        outputs = [output for output, _ in seeds]
        self._algebra = algebra
        self._may_widen = may_widen
        self._shapes = ShapeClasses(outputs)
        self._terms: dict[Expression, list[_Term]] = defaultdict(list)
        self._of_views: dict[Expression, dict[Expression, list[Expression]]] = defaultdict(dict)
        self._of_results: dict[Expression, dict[int, Expression]] = defaultdict(dict)
        self._axes: dict[ShapeClass, Expression] = {}
        self.arrived: dict[Expression, Expression] = {}
        """The gradient of each node at which it is one expression."""

        nodes = list(walk(outputs, _differentiated_operands))
        self._forward = set(walk(outputs))
        self._varying: set[Expression] = set()
        for node in nodes:
            follows = isinstance(node, Input) or not self._varying.isdisjoint(_differentiated_operands(node))
            if follows and (node.type.is_float or isinstance(node, WrittenGradient)):
                self._varying.add(node)
        for output, seed in seeds:
            self._give(output, _Term(seed, output))
        for node in reversed(nodes):
            if node in self._varying and not isinstance(node, Input):
                self._pass_on(node)

    def gradient_of(self, node: Input) -> Expression:
        return self._summed(self._collected(node), node)

    def _give(self, node: Expression, term: _Term) -> None:
        if node in self._varying and not is_number(term.value, 0):
            self._terms[node].append(term)

    def _pass_on(self, node: Expression) -> None:
        if isinstance(node, WrittenGradient):
            self._through_written_gradient(node)
        elif not (terms := self._collected(node)):
            return
        elif isinstance(node, Overridden):
            self._of_results[node.rule][node.index] = self._in_memory(terms, node)
        elif isinstance(node, Apply):
            for term in terms:
                self._through_primitive(node, term)
        else:
            assert isinstance(node, RowOperation)
            self._through_row_operation(node, terms)

    def _collected(self, node: Expression) -> list[_Term]:
        """A node's gradient, in as few shapes as it can have."""
        terms = [*self._terms.pop(node, ()), *self._scattered(node)]
        is_per_row = self._shapes.extent(node) == OF_ROW
        terms = self._merged(terms, node, may_widen=self._may_widen and not is_per_row)
        if is_per_row:
            terms = self._merged([self._folded(term, node) for term in terms], node, may_widen=False)
            terms = [term for term in terms if not is_always_zero(unmasked(term.value)[1])]
        if len(terms) == 1:
            self.arrived[node] = terms[0].value
        return terms

    def _merged(self, terms: Sequence[_Term], node: Expression, may_widen: bool) -> list[_Term]:
        merged: list[_Term] = []
        for term in sorted(terms, key=lambda term: -len(self._shapes[term.shaped_like])):
            for place, other in enumerate(merged):
                if addend := self._in_shape_of(other, term, may_widen):
                    total = self._algebra.total(other.value, addend, keeps_mask=not isinstance(node, Input))
                    merged[place] = _Term(total, other.shaped_like)
                    break
            else:
                merged.append(term)
        return merged

    def _in_shape_of(self, wide: _Term, term: _Term, may_widen: bool) -> Expression | None:
        """A term joins a wider one by dividing itself among its copies there, of which there is usually
        one."""
        shape = self._shapes[wide.shaped_like]
        if self._shapes[term.shaped_like] == shape:
            return term.value
        if not may_widen or self._shapes.union([wide.shaped_like, term.shaped_like]) != shape:
            return None
        # The wide sweep must not wait for a sum over all rows.
        if any(is_kind(node, [RowKind.SUM_TO]) for node in walk([term.value])):
            return None
        algebra, type_ = self._algebra, term.value.type
        copies = algebra.row(type_, RowKind.COPIES, wide.shaped_like, term.shaped_like)
        test, value = unmasked(term.value)
        share = algebra.of("1 / n", type_, n=copies)
        products = multiplied_out(
            value, lambda node: node not in self._forward and self._shapes.extent(node) == OF_ELEMENT
        )
        factors = products[0].factors if len(products) == 1 and not products[0].is_negative else (value,)
        # Those of whole rows come first, so that their product is computed once for a row.
        return algebra.masked(
            test, algebra.product(type_, sorted([share, *factors], key=self._shapes.extent))
        )

    def _shaped(self, term: _Term) -> Expression:
        if self._shapes[term.value] == self._shapes[term.shaped_like]:
            return term.value
        return self._algebra.row(term.value.type, RowKind.SHAPED, term.value, term.shaped_like)

    def _folded(self, term: _Term, node: Expression) -> _Term:
        """Sums a term back to the shape of a reduction, within the rows in hand."""
        wide, narrow = self._shapes[term.shaped_like], self._shapes[node]
        if wide == narrow:
            return term
        (atom, *others) = narrow
        if isinstance(atom, Reduced) and atom.shape == wide and not others:
            axes = atom.axes
        else:
            axes = self._axes.setdefault(narrow, self._algebra.row(INT64, RowKind.BROADCAST_AXES, node))

        def is_same_along_row(value: Expression) -> bool:
            return self._shapes[value] <= narrow

        def may_open(value: Expression) -> bool:
            return value not in self._forward and not is_same_along_row(value)

        test, bare = unmasked(term.value)
        if test is None or not is_same_along_row(test):
            test, bare = None, term.value
        # With those factors outside, a sum need not wait for them, and can join an earlier pass.
        algebra, total = self._algebra, None
        for product in multiplied_out(bare, may_open):
            inside = [factor for factor in product.factors if not is_same_along_row(factor)]
            outside = [factor for factor in product.factors if is_same_along_row(factor)]
            summed = self._shaped(_Term(algebra.product(node.type, inside), term.shaped_like))
            value = algebra.product(node.type, [*outside, algebra.row(node.type, RowKind.SUM, summed, axes)])
            value = algebra.of("-a", node.type, a=value) if product.is_negative else value
            total = value if total is None else algebra.of("a + b", node.type, a=total, b=value)
        assert total is not None
        return _Term(algebra.masked(test, total), node)

    def _sum_to(self, term: _Term, node: Expression) -> Expression:
        return self._algebra.row(node.type, RowKind.SUM_TO, self._shaped(term), node)

    def _summed(self, terms: Sequence[_Term], node: Expression) -> Expression:
        """The whole gradient of a node, for a sweep to store."""
        total = None
        for term in terms:
            value = (
                term.value
                if self._shapes[term.shaped_like] == self._shapes[node]
                else self._sum_to(term, node)
            )
            total = value if total is None else self._algebra.total(total, value, keeps_mask=False)
        return self._shaped(_Term(total or self._algebra.number(node.type, 0), node))

    def _in_memory(self, terms: Sequence[_Term], node: Expression) -> Expression:
        """The whole gradient of a node, for a use that needs all its elements, such as a view or a fold."""
        total = self._summed(terms, node)
        return (
            self._algebra.row(node.type, RowKind.SUM_TO, total, node)
            if is_kind(total, [RowKind.SHAPED])
            else total
        )

    def _through_primitive(self, node: Apply, term: _Term) -> None:
        test, gradient = unmasked(term.value)
        names = node.named_operands
        is_square = node.primitive.name == "*" and node.arguments[0] is node.arguments[1]
        for operand, text in zip(
            node.arguments, _OF_SQUARE if is_square else node.primitive.gradients, strict=False
        ):
            if text and operand in self._varying:
                value = self._algebra.of(text, node.type, g=gradient, y=node, **names)
                value = self._algebra.masked(test, self._algebra.cast(value, operand.type))
                self._give(operand, _Term(value, term.shaped_like))

    def _through_row_operation(self, node: RowOperation, terms: Sequence[_Term]) -> None:
        if node.kind in JOINS:
            gradient = self._in_memory(terms, node)
            for index, part in enumerate(node.parts):
                place = self._algebra.number(INT64, index)
                self._give(
                    part,
                    _Term(self._algebra.row(node.type, RowKind.PLACE_OF_PART, gradient, node, place), part),
                )
        elif node.kind in (RowKind.INDEX, RowKind.PART, RowKind.UNFLATTEN):
            self._of_views[node.parts[0]].setdefault(canonical(self._algebra, node), []).append(
                self._summed(terms, node)
            )
        else:
            (term,) = terms
            self._give(node.parts[0], _Term(self._through_reduction(node, term.value), node.parts[0]))

    def _through_reduction(self, node: RowOperation, gradient: Expression) -> Expression:
        algebra, (value, axes) = self._algebra, node.arguments

        def of(text: str, **others: Expression) -> Expression:
            return algebra.of(text, node.type, a=value, y=node, g=gradient, **others)

        def along(kind: RowKind, operand: Expression) -> Expression:
            return algebra.row(node.type, kind, operand, axes)

        match node.kind:
            case RowKind.SUM:
                return gradient
            case RowKind.FIRST:
                return of("where(place == 0, g, 0)", place=along(RowKind.POSITION, value))
            case RowKind.PROD:
                # The product of the others is 0 unless this is the only zero, or there is none.
                zero, factor = of("where(a == 0, 1, 0)"), of("where(a == 0, 1, a)")
                zeros, product = along(RowKind.SUM, zero), along(RowKind.PROD, factor)
                text = "where(zeros == zero, g * product / factor, 0)"
                return of(text, zeros=zeros, zero=zero, product=product, factor=factor)
        ties = along(RowKind.SUM, of("where(a == y, 1, 0)"))
        return of("where(a == y, g / ties, 0)", ties=ties)

    def _scattered(self, whole: Expression) -> list[_Term]:
        """Views that share out the whole between them are put back together, and any other goes into
        zeros."""
        algebra, terms = self._algebra, []
        pending = self._of_views.pop(whole, {})
        while pending:
            view = next(iter(pending))
            assert isinstance(view, RowOperation)
            others = complement(algebra, view)
            arguments = [self._summed([], whole), whole] if others is None else []
            for member in (view, *(others or ())):
                found = pending.get(member, [])
                arguments += [found.pop() if found else self._summed([], member), member]
                if not found:
                    pending.pop(member, None)
            terms.append(_Term(algebra.row(whole.type, RowKind.SCATTER, whole, *arguments), whole))
        return terms

    def _through_written_gradient(self, rule: WrittenGradient) -> None:
        arrived: Mapping[int, Expression] = self._of_results.pop(rule, {})
        if not arrived:
            return
        copies: dict[Expression, Expression] = {}
        for node in walk(rule.gradients):
            if isinstance(node, Seed):
                copies[node] = arrived.get(node.index) or self._in_memory([], node.output)
            elif isinstance(node, Overridden):
                copies[node] = copies[node.value]
            else:
                copies[node] = self._algebra.shared(
                    rebuilt(node, node.type, [copies[item] for item in node.operands])
                )
        # Where the only gradient that arrives is masked out, so is one that is a multiple of it.
        test = unmasked(next(iter(arrived.values())))[0] if len(rule.seeds) == 1 else None
        multiples = vanishes_with(rule.gradients, rule.seeds[0])
        for argument, gradient in zip(rule.arguments, rule.gradients, strict=True):
            value = self._algebra.masked(test if gradient in multiples else None, copies[gradient])
            self._give(
                argument, _Term(value, self._algebra.row(value.type, RowKind.SHAPED, value, value, argument))
            )
