"""Reads the parts of a formula that are not elementwise: reductions, lengths, positions, views and joins."""

import ast
from collections.abc import Callable, Mapping, Sequence

from .. import element_types
from ..diagnostics import counted, unknown
from ..expressions import (
    BOOL,
    INT64,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Input,
    Named,
    RowKind,
    RowOperation,
    ValueType,
    fixed_type,
    is_kind,
)
from ..model import Attribute
from ..primitives import CAST, FUNCTIONS
from ..rowwise.shapes import ShapeClasses
from .typing_rules import Deferred, FormulaError, Typer, Untyped, Value, comes_from_an_input

MAX_PARTS = 64
_FOLDS = {"sum": RowKind.SUM, "prod": RowKind.PROD, "max": RowKind.MAX, "min": RowKind.MIN}
_PLACES = {"length": RowKind.LENGTH, "position": RowKind.POSITION}
_JOINS = {"concat": RowKind.CONCAT, "interleave": RowKind.INTERLEAVE}
_REDUCTIONS = (*_FOLDS, "mean", "argmax", "argmin", "any", "all", "logsumexp", "first")
ROW_FUNCTIONS = (*_REDUCTIONS, *_PLACES, *_JOINS, "split", "unflatten", "flatten")
_ON_BOUNDS = ("+", "-", "*", "/", "//", "%", "min", "max")
LAST_AXIS = RowOperation(INT64, RowKind.AXES, (Constant(INT64, -1),))


def _written_axes(axes: Expression) -> tuple[int, ...] | None:
    """Sorted, if they are all numbers."""
    if is_kind(axes, [RowKind.NONEMPTY_AXES]):
        axes = axes.operands[0]
    numbers = [int(item.value) for item in axes.operands if isinstance(item, Constant)]
    is_written = is_kind(axes, [RowKind.AXES]) and len(numbers) == len(axes.operands)
    return tuple(sorted(numbers)) if is_written else None


def _cannot_agree(first: tuple[int, ...], second: tuple[int, ...], have_one_rank: bool) -> bool:
    """The first axis is the last only in a vector, for which nobody would write both."""
    signs = {axis < 0 for axis in (*first, *second)}
    is_comparable = signs == {True} or (
        have_one_rank and (len(signs) == 1 or {first, second} == {(0,), (-1,)})
    )
    return len(first) != len(second) or (is_comparable and first != second)


class RowSyntax:
    """`read` gives the values of some nodes, and `expand` that of a function of the prelude."""

    def __init__(
        self,
        typer: Typer,
        attributes: Mapping[str, Attribute],
        default_axes: Expression,
        read: Callable[[Sequence[ast.expr]], list[Value]],
        expand: Callable[[str, ast.Call, Sequence[Value]], Value],
        name_of: Callable[[ast.expr], str],
    ) -> None:
        self._typer = typer
        self._attributes = attributes
        self._default_axes = default_axes
        self._read = read
        self._expand = expand
        self._name_of = name_of
        self.reductions: list[RowOperation] = []
        self.shares_axes = True
        """False for a gradient, which may reduce over any."""

    def call(self, name: str, node: ast.Call) -> list[Value]:
        keywords = {str(keyword.arg): keyword for keyword in node.keywords}
        takes_axis = name in (*_REDUCTIONS, *_PLACES)
        known = ["axis"] * takes_axis + ["last"] * (name in ("argmax", "argmin"))
        for word in keywords.keys() - known:
            if word == "keepdims" and takes_axis:
                raise FormulaError(keywords[word], "a reduced axis always stays; drop it with [..., 0]")
            message = unknown("keyword", word, known) if takes_axis else f"{name} works along the last axis"
            raise FormulaError(
                keywords[word], message if takes_axis or word == "axis" else f"{name} takes no {word!r}"
            )
        if name in _JOINS:
            return [self._join(name, node)]
        wanted = 2 if name in ("split", "unflatten") else 1
        if len(node.args) != wanted:
            hint = f"; give an axis as in {name}(x, axis=1)" if takes_axis and node.args else ""
            raise FormulaError(
                node, f"{name} takes {counted(wanted, 'argument')}, not {len(node.args)}{hint}"
            )
        value = self._tensor(node.args[0], name)
        if name == "split":
            return self._split(node, value)
        if name == "unflatten":
            return [self._operation(node, RowKind.UNFLATTEN, [value], self._length(node.args[1]))]
        if name == "flatten":
            return [self._operation(node, RowKind.FLATTEN, [value])]
        axes = self.axes(keywords["axis"].value) if "axis" in keywords else self._default_axes
        if name in ("argmax", "argmin"):
            return [self._place_of_extreme(name[3:], node, value, axes, keywords.get("last"))]
        if name == "first":
            return [self._operation(node, RowKind.FIRST, [value], axes)]
        if name in _PLACES:
            return [self._operation(node, _PLACES[name], [], self._typer.settle(value), axes)]
        return [self._reduce(name, node, value, axes)]

    def subscript(self, node: ast.Subscript) -> Value:
        value = self._tensor(node.value, "indexing")
        written = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        items = [self._item(item) for item in written]
        if sum(is_kind(item, [RowKind.ELLIPSIS]) for item in items) > 1:
            raise FormulaError(node.slice, "an index can have only one ...")
        return self._operation(node, RowKind.INDEX, [value], *items)

    def axes(self, node: ast.expr) -> Expression:
        attribute = self._attributes.get(node.id) if isinstance(node, ast.Name) else None
        if attribute and attribute.kind == "ints":
            arguments = (AttributeValue(INT64, attribute.name), Constant(BOOL, False))
            return RowOperation(INT64, RowKind.LISTED_AXES, arguments, attribute.name)
        if isinstance(node, ast.Constant) and node.value is None:
            raise FormulaError(node, "axis cannot be None; list the axes, as in axis=(0, 1)")
        written = node.elts if isinstance(node, ast.Tuple | ast.List) else [node]
        values = self._read(written)
        if values and isinstance(given := values[0], RowOperation) and "AXES" in given.kind.name:
            return given
        numbers = (self._whole(at, value, "an axis") for at, value in zip(written, values, strict=True))
        axes = RowOperation(INT64, RowKind.AXES, tuple(numbers))
        if (listed := _written_axes(axes)) and len(set(listed)) < len(listed):
            raise FormulaError(node, "an axis is listed twice")
        return axes

    def note_reduction(self, node: ast.AST, reduction: RowOperation) -> None:
        """What cannot be told here is checked in each call."""
        mine = _written_axes(reduction.arguments[1])
        for other in self.reductions if self.shares_axes else ():
            theirs = _written_axes(other.arguments[1])
            if mine is None or theirs is None or mine == theirs:
                continue
            shapes = ShapeClasses([reduction, other])
            if _cannot_agree(mine, theirs, shapes.have_one_rank(reduction, other)):
                raise FormulaError(
                    node,
                    f"{reduction.text} and {other.text} reduce over different axes; "
                    "a formula's reductions share their axes, so write two operators",
                )
        self.reductions.append(reduction)

    def _tensor(self, node: ast.expr, user: str) -> Value:
        (value,) = self._read([node])
        if not comes_from_an_input(value):
            raise FormulaError(node, f"{user} needs a value that comes from an input")
        return value

    def _operation(self, node: ast.expr, kind: RowKind, parts: Sequence[Value], *rest: Expression) -> Value:
        """It has the type of its first typed part, and stays untyped if there is none."""
        text = self._name_of(node)

        def build(type_: ValueType, typed: Sequence[Expression]) -> Expression:
            return RowOperation(type_, kind, (*typed, *rest), text)

        self._typer.count_operation(node)
        first = next((part for part in parts if isinstance(part, Expression)), None)
        if first is None:
            return Untyped(node, Deferred(build), tuple(parts))
        if "string" in first.type.elements:
            raise FormulaError(node, "strings can only be compared and selected, element by element")
        return build(first.type, [self._typer.convert(part, first.type, node, "each part") for part in parts])

    def _join(self, name: str, node: ast.Call) -> Value:
        is_listed = len(node.args) == 1 and isinstance(node.args[0], ast.Tuple | ast.List)
        written: list[ast.expr] = getattr(node.args[0], "elts", []) if is_listed else node.args
        if not 2 <= len(written) <= MAX_PARTS:
            raise FormulaError(node, f"{name} takes from 2 to {MAX_PARTS} arguments, not {len(written)}")
        return self._operation(node, _JOINS[name], [self._tensor(part, name) for part in written])

    def _split(self, node: ast.Call, value: Value) -> list[Value]:
        count = self._length(node.args[1])
        if not isinstance(count, Constant) or count.value > MAX_PARTS:
            raise FormulaError(
                node.args[1], f"the number of parts must be written out, and at most {MAX_PARTS}"
            )
        return [
            self._operation(node, RowKind.PART, [value], Constant(INT64, index), count)
            for index in range(int(count.value))
        ]

    def _length(self, node: ast.expr) -> Expression:
        length = self._whole(node, self._read([node])[0], "this")
        if isinstance(length, Constant) and length.value < 1:
            raise FormulaError(node, f"this must be at least 1, not {length.value}")
        return length

    def _item(self, node: ast.expr | None) -> Expression:
        if node is None or (isinstance(node, ast.Constant) and node.value in (None, ...)):
            return RowOperation(INT64, RowKind.ELLIPSIS if node and node.value is ... else RowKind.NEW_AXIS)
        if not isinstance(node, ast.Slice):
            return self._whole(node, self._read([node])[0], "an index")
        bounds = tuple(self._item(bound) for bound in (node.lower, node.upper, node.step))
        if any(is_kind(bound, [RowKind.ELLIPSIS]) for bound in bounds):
            raise FormulaError(node, "... cannot be the bound of a slice")
        if isinstance(bounds[2], Constant) and bounds[2].value == 0:
            raise FormulaError(node, "the step of a slice cannot be 0")
        return RowOperation(INT64, RowKind.SLICE, bounds)

    def _whole(self, node: ast.expr, value: Value, role: str) -> Expression:
        """A number that is known before any element is read."""
        advice = f"{role} must be a whole number, an int attribute or arithmetic on length()"
        if isinstance(value, Untyped) and isinstance(value.content, float):
            raise FormulaError(node, advice)
        pending = [
            whole := value if isinstance(value, Expression) else self._typer.convert(value, INT64, node, role)
        ]
        while pending:
            part = pending.pop()
            is_step = isinstance(part, Named) or (
                isinstance(part, Apply) and part.primitive.name in _ON_BOUNDS
            )
            is_leaf = isinstance(part, Constant | AttributeValue) or is_kind(part, [RowKind.LENGTH])
            if part.type != INT64 or not (is_step or is_leaf):
                hint = (
                    "; to pick by a value, use where(position(x) == i, x, 0)"
                    if isinstance(part, Input)
                    else ""
                )
                raise FormulaError(node, advice + hint)
            pending += part.operands if is_step else ()
        return whole

    def _place_of_extreme(
        self, extreme: str, node: ast.Call, value: Value, axes: Expression, last: ast.keyword | None
    ) -> Value:
        takes_last = self._read([last.value])[0] if last else Constant(BOOL, False)
        if last and not (isinstance(takes_last, Constant | AttributeValue) and takes_last.type == BOOL):
            raise FormulaError(last, "last must be True, False or a bool attribute")
        value = self._typer.settle(value)
        if value.type == BOOL:
            value = Apply(fixed_type("uint8"), CAST, (value,))
        axes = RowOperation(INT64, RowKind.NONEMPTY_AXES, (axes,), self._name_of(node))
        votes = self._expand("_vote", node, [value, self._reduce(extreme, node, value, axes), takes_last])
        key = RowOperation(INT64, RowKind.PLACE, (self._typer.settle(votes), axes), self._name_of(node))
        return self._expand("_elected", node, [key])

    def _reduce(self, name: str, node: ast.Call, value: Value, axes: Expression) -> Value:
        if name == "mean":
            return self._mean(node, value, axes)
        if name not in _FOLDS:
            return self._expand(
                name, node, [self._typer.settle(value) if name != "logsumexp" else value, axes]
            )
        if isinstance(value, Expression) and "bool" in value.type.elements:
            if value.type != BOOL:
                raise FormulaError(node, f"{name} needs a formula of its own for bool; split {value.type}")
            if name in ("max", "min"):
                return self._expand("any" if name == "max" else "all", node, [value, axes])
            value = Apply(INT64, CAST, (value,))
        result = self._operation(node, _FOLDS[name], [value], axes)
        settled = self._typer.settle(result)
        assert isinstance(settled, RowOperation)
        self.note_reduction(node, settled)
        return result

    def _mean(self, node: ast.Call, value: Value, axes: Expression) -> Value:
        if isinstance(value, Expression) and value.type == BOOL:
            value = self._typer.apply(node, FUNCTIONS["where"], [value, Untyped(node, 1), Untyped(node, 0)])
        if isinstance(value, Untyped) or set(value.type.elements) <= set(element_types.FLOATS):
            return self._expand("_mean", node, [value, axes])
        elements = set(value.type.elements)
        if elements <= {"int64", "uint64"}:
            return self._expand("_mean_of_long_integers", node, [value, axes])
        if elements <= set(element_types.INTEGERS) - {"int64", "uint64"}:
            mean = self._typer.settle(self._expand("_mean_of_short_integers", node, [value, axes]))
            return Apply(value.type, CAST, (mean,))
        raise FormulaError(
            node,
            f"mean works differently on floats, 64-bit integers and shorter ones, "
            f"and {value.type} mixes them; give each a formula of its own, or cast first",
        )
