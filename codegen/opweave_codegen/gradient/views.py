"""Finds the views that, with a given one, hold each element of a value once."""

from ..check.row_syntax import MAX_PARTS
from ..expressions import INT64, Constant, Expression, RowKind, RowOperation, is_kind
from .algebra import Algebra, is_number


def _is_absent(bound: Expression) -> bool:
    return is_kind(bound, [RowKind.NEW_AXIS])


def _keeps_all(item: Expression) -> bool:
    if not is_kind(item, [RowKind.SLICE]):
        return is_kind(item, [RowKind.ELLIPSIS, RowKind.NEW_AXIS])
    start, stop, step = item.operands
    return _is_absent(start) and _is_absent(stop) and (_is_absent(step) or is_number(step, -1))


def _other_slices(algebra: Algebra, item: Expression) -> list[Expression] | None:
    """For x[i::n], the other remainders. For x[:k], x[k:], and the other way round."""
    if not is_kind(item, [RowKind.SLICE]):
        return None
    start, stop, step = item.operands
    if _is_absent(step) and _is_absent(start) != _is_absent(stop):
        return [algebra.row(INT64, RowKind.SLICE, stop, start, step)]
    first = 0 if _is_absent(start) else getattr(start, "value", -1)
    if not (_is_absent(stop) and isinstance(step, Constant) and 0 <= first < step.value <= MAX_PARTS):
        return None
    starts = (algebra.number(INT64, other) for other in range(int(step.value)) if other != first)
    return [algebra.row(INT64, RowKind.SLICE, other, stop, step) for other in starts]


def canonical(algebra: Algebra, view: RowOperation) -> Expression:
    """The same view, with x[::n] spelt x[0::n] as `complement` spells it."""
    items = list(view.arguments)
    for place, item in enumerate(items):
        if is_kind(item, [RowKind.SLICE]):
            start, stop, step = item.operands
            if _is_absent(start) and _is_absent(stop) and isinstance(step, Constant) and step.value > 1:
                items[place] = algebra.row(INT64, RowKind.SLICE, algebra.number(INT64, 0), stop, step)
    return algebra.row(view.type, view.kind, *items)


def complement(algebra: Algebra, view: RowOperation) -> list[Expression] | None:
    """None if it cannot tell."""
    whole, *items = view.arguments
    if view.kind is RowKind.UNFLATTEN:
        return []
    if view.kind is RowKind.PART:
        index, count = items
        assert isinstance(count, Constant)
        others = (
            algebra.number(INT64, part) for part in range(int(count.value)) if not is_number(index, part)
        )
        return [algebra.row(view.type, view.kind, whole, other, count) for other in others]
    narrowing = [place for place, item in enumerate(items) if not _keeps_all(item)]
    if not narrowing:
        return []
    place = narrowing[0]
    slices = _other_slices(algebra, items[place]) if len(narrowing) == 1 else None
    if slices is None:
        return None
    return [
        algebra.row(view.type, view.kind, whole, *items[:place], item, *items[place + 1 :]) for item in slices
    ]
