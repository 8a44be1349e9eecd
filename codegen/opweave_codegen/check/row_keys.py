"""Reads the key `rows`, which gives a formula what ONNX's operators need beyond the language."""

from collections.abc import Sequence

from .. import element_types
from ..diagnostics import unknown
from ..expressions import (
    BOOL,
    INT64,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    RowKind,
    RowOperation,
    is_kind,
)
from ..load.source import Source
from ..model import Operand, RowRules, Signature
from .row_syntax import LAST_AXIS


def _attribute(source: Source, key: str, kind: str) -> str | None:
    name: str | None = source.get("rows", key)
    known = [
        item
        for item in source.get("attributes", default={})
        if source.get("attributes", item, "type") == kind
    ]
    if name is not None and name not in known:
        source.error(("rows", key), unknown(f"{kind} attribute", name, known))
        return None
    return name


def default_axes(source: Source, signature: Signature, inputs: Sequence[Input]) -> Expression:
    """The axes of reductions, length() and position() where they have no `axis=`."""
    if first := _attribute(source, "axes_from", "int"):
        return RowOperation(INT64, RowKind.AXES_FROM, (AttributeValue(INT64, first),))
    name = source.get("rows", "axes")
    if name is None:
        return LAST_AXIS
    lists: dict[str, Expression] = {item.name: item for item in inputs if item.type == INT64}
    kinds = {item.name: item.kind for item in signature.attributes if item.kind in ("int", "ints")}
    if kinds.get(name) == "int":
        return RowOperation(INT64, RowKind.AXES, (AttributeValue(INT64, name),))
    lists |= {item: AttributeValue(INT64, item) for item in kinds}
    if name not in lists:
        source.error(("rows", "axes"), unknown("int64 input, or int or ints attribute,", name, lists))
        return LAST_AXIS
    flag = _attribute(source, "none_if_empty", "bool")
    none_if_empty = AttributeValue(BOOL, flag) if flag else Constant(BOOL, False)
    return RowOperation(INT64, RowKind.LISTED_AXES, (lists[name], none_if_empty), name)


def with_axes_dropped(
    source: Source, outputs: tuple[Expression, ...], axes: Expression, names: Sequence[str]
) -> tuple[Expression, ...]:
    """With `keepdims`, each output loses the reduced axes unless that attribute is true."""
    flag = _attribute(source, "keepdims", "bool")
    if flag is None:
        return outputs
    return tuple(
        RowOperation(output.type, RowKind.SQUEEZE, (output, axes, AttributeValue(BOOL, flag)), name)
        for output, name in zip(outputs, names, strict=True)
    )


def _part_lengths(source: Source, signature: Signature, formulas: Sequence[Formula]) -> int | None:
    name = source.get("rows", "part_lengths")
    lists = [item.name for item in signature.inputs if item.type == INT64]
    if name is None:
        return None
    if name not in lists:
        source.error(("rows", "part_lengths"), unknown("int64 input", name, lists))
        return None
    if not all(any(is_kind(node, [RowKind.PART]) for node in formula.nodes) for formula in formulas):
        source.error(("rows", "part_lengths"), "the formula has no split, whose parts this could list")
        return None
    return [item.name for item in signature.inputs].index(name)


def _source_of_type(source: Source, signature: Signature, output: Operand) -> int | str | None:
    if len(output.type.elements) == 1 and output.type != signature.main_variable:
        return None
    sources: list[int | str] = [
        *(at for at, item in enumerate(signature.inputs) if item.type == output.type and not item.optional),
        *(item.name for item in signature.attributes if item.sets == output.type.name),
    ]
    if not sources:
        source.error(
            ("outputs", output.name),
            f"no required input has the type {output.type}; add an attribute with 'sets: {output.type}'",
        )
    return next(iter(sources), None)


def _mixed_output_types(source: Source, signature: Signature) -> tuple[int | str | None, ...]:
    path = ("rows", "mixes_floats")
    if not source.get(*path):
        return ()
    main, first = signature.main_variable, signature.inputs[0]
    for type_ in signature.value_types:
        if (type_ == main or len(type_.elements) > 1) and set(type_.elements) - set(element_types.FLOATS):
            source.error(path, f"only floats can be mixed, and {type_} has other types")
    if len(first.type.elements) == 1 or first.optional:
        source.error(path, "to mix floats, the first input must be required and take several types")
    open_types = {item.type.name for item in signature.outputs} - {
        item.type.name for item in signature.inputs
    }
    for item in signature.attributes:
        if item.sets and item.sets not in open_types:
            source.error(("attributes", item.name, "sets"), "an attribute sets the type of an output alone")
    if not isinstance(source.get("compute"), str):
        source.error(path, "to mix floats, one formula must serve them all")
    return tuple(_source_of_type(source, signature, output) for output in signature.outputs)


def read_row_rules(source: Source, signature: Signature, formulas: Sequence[Formula]) -> RowRules:
    if source.get("broadcast") not in (None, "multidirectional", "unidirectional"):
        source.error(("broadcast",), "a row formula's broadcast is multidirectional or unidirectional")
    max_rank = source.get("rows", "max_rank")
    return RowRules(
        broadcasts_to_first=source.get("broadcast") == "unidirectional",
        max_rank=None if max_rank is None else int(max_rank),
        part_lengths=_part_lengths(source, signature, formulas),
        output_types=_mixed_output_types(source, signature),
    )
