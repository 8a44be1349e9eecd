"""Reads a spec's examples, and checks its formula against them."""

import decimal
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import element_types
from ..diagnostics import unknown
from ..evaluate import evaluate
from ..load.document import KeyPath
from ..load.source import Source
from ..model import AttributeSetting, Example, Operand, Operator, Signature, Variant
from .settings import number_or_word, read_setting

_RELATIVE_TOLERANCE = {"float16": 2.0**-9, "bfloat16": 2.0**-6, "float32": 1e-5, "float64": 1e-5}


class _ExampleError(Exception):
    def __init__(self, path: KeyPath, message: str) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class _Written:
    """A nested list as its shape and its leaves."""

    shape: tuple[int, ...]
    leaves: dict[KeyPath, Any]

    def values(self, element: str) -> list[Any]:
        return [value if element == "string" else number_or_word(value) for value in self.leaves.values()]

    def array(self, element: str, dtype: np.dtype) -> np.ndarray:
        return np.array(self.values(element), dtype=dtype).reshape(self.shape)


def _flatten(value: Any, path: KeyPath) -> _Written:
    if not isinstance(value, list):
        return _Written((), {path: value})
    rows = [_flatten(item, (*path, index)) for index, item in enumerate(value)]
    for index, row in enumerate(rows):
        if row.shape != rows[0].shape:
            raise _ExampleError(
                (*path, index),
                f"this row has shape {list(row.shape)}, but the first has {list(rows[0].shape)}",
            )
    leaves = {place: leaf for row in rows for place, leaf in row.leaves.items()}
    return _Written((len(rows), *(rows[0].shape if rows else ())), leaves)


def _check_names(source: Source, path: KeyPath, kind: str, declared: list[str], required: list[str]) -> bool:
    given = source.get(*path, default={})
    extra = [name for name in given if name not in declared]
    missing = [name for name in required if name not in given]
    for name in extra:
        source.key_error((*path, name), unknown(kind, name, declared))
    if missing and not extra:
        source.error(path, f"the example lacks the {kind} {', '.join(missing)}")
    return not extra and not missing


def _choose_variant(
    source: Source,
    path: KeyPath,
    signature: Signature,
    written: Mapping[Operand, list[_Written]],
    chosen: Mapping[str, str],
) -> Variant:
    """The first variant that holds all the values: the one with the most precise floats."""

    def misfits(variant: Variant) -> list[tuple[KeyPath, Any, str]]:
        return [
            (place, value, variant.type_of(operand))
            for operand, tensors in written.items()
            for values in tensors
            for place, value in zip(values.leaves, values.values(variant.type_of(operand)), strict=True)
            if not element_types.holds(variant.type_of(operand), value)
        ]

    variants = signature.combinations(signature.value_types)
    for variable, element in {**source.get(*path, "types", default={}), **chosen}.items():
        allowed = list(
            dict.fromkeys(variant.binding.get(variable, variant.main_type) for variant in variants)
        )
        if element not in allowed:
            raise _ExampleError((*path, "types", variable), unknown(f"type for {variable}", element, allowed))
        variants = [variant for variant in variants if variant.binding.get(variable, element) == element]
    best = min(
        variants,
        key=lambda variant: (
            len(misfits(variant)),
            variant.main_type in element_types.HALVES,
            variant.main_type != "float64",
        ),
    )
    for place, value, element in misfits(best):
        raise _ExampleError(place, f"{value!r} is not a value of type {element}")
    return best


def _tolerance(source: Source, place: KeyPath, value: float, element: str) -> float:
    """The type's own tolerance or, for three decimals or more, what rounding to those written explains."""
    if not math.isfinite(value):
        return 0.0
    tolerance = abs(value) * _RELATIVE_TOLERANCE[element]
    if isinstance(source.get(*place), float):
        written = decimal.Decimal(source.document.written(*place), decimal.Context(traps=[]))
        exponent = written.as_tuple().exponent
        if isinstance(exponent, int) and exponent <= -3:
            tolerance += 0.5 * 10.0**exponent
    # A result that vanishes beside the other numbers, such as exp(-100), may be written as 0.
    return tolerance if value != 0 else max(tolerance, 1e-7)


def _read_example(
    source: Source, path: KeyPath, signature: Signature, attributes: dict[str, AttributeSetting]
) -> tuple[Example, list[_Written]]:
    def is_list(operand: Operand) -> bool:
        return operand.kind == "sequence" or (operand.variadic and signature.is_routine)

    def tensors(key: str, operand: Operand) -> list[_Written]:
        place = (*path, key, operand.name)
        if not is_list(operand):
            return [_flatten(source.get(*place), place)]
        if not isinstance(source.get(*place), list):
            raise _ExampleError(place, f"{operand.name} must be a list of tensors")
        return [_flatten(item, (*place, index)) for index, item in enumerate(source.get(*place))]

    written = {
        operand: tensors(key, operand)
        for key, operands in (("inputs", signature.inputs), ("outputs", signature.outputs))
        for operand in operands
        if operand.name in source.get(*path, key)
    }
    chosen = {
        item.sets: str(attributes[item.name])
        for item in signature.attributes
        if item.sets and item.name in attributes
    }
    variant = _choose_variant(source, path, signature, written, chosen)
    inputs: list[np.ndarray | list[np.ndarray] | None] = []
    for operand in signature.inputs:
        element = variant.type_of(operand)
        arrays = [
            values.array(element, element_types.stored_dtype(element)) for values in written.get(operand, [])
        ]
        inputs.append(None if operand not in written else arrays if is_list(operand) else arrays[0])
    expected = [(operand, values) for operand in signature.outputs for values in written.get(operand, [])]
    outputs = []
    for operand, values in expected:
        element = variant.type_of(operand)
        is_float = element in element_types.FLOATS
        slack = [
            _tolerance(source, place, value, element) if is_float else 0.0
            for place, value in zip(values.leaves, values.values(element), strict=True)
        ]
        array = values.array(
            element, np.dtype(np.float64) if is_float else element_types.stored_dtype(element)
        )
        outputs.append((operand, array, np.array(slack).reshape(values.shape)))
    example = Example(source.document.at(*path), variant, attributes, tuple(inputs), tuple(outputs))
    return example, [values for _, values in expected]


def mismatches(result: np.ndarray, expected: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
    """The flat positions at which a result contradicts an example."""
    if expected.dtype.kind != "f":
        return np.flatnonzero(result != expected)
    with np.errstate(all="ignore"):
        result = result.astype(np.float64)
        close = np.abs(result - expected) <= tolerances
    return np.flatnonzero(~((result == expected) | close | (np.isnan(result) & np.isnan(expected))))


def _compare(
    source: Source, path: KeyPath, operator: Operator, example: Example, written: list[_Written]
) -> None:
    try:
        inputs = [None if array is None else np.asarray(array) for array in example.inputs]
        results = evaluate(operator, example.variant, inputs, example.attributes)
    except ValueError as error:
        raise _ExampleError((*path, "inputs"), str(error)) from None
    for index, (operand, expected, tolerances) in enumerate(example.outputs):
        result = results[[item.name for item in operator.signature.outputs].index(operand.name)]
        if result.shape != expected.shape:
            message = (
                f"the formula gives {operand.name} the shape {list(result.shape)}, not {list(expected.shape)}"
            )
            source.error((*path, "outputs", operand.name), message)
            continue
        with np.errstate(all="ignore"):
            result = result.astype(element_types.stored_dtype(example.variant.type_of(operand)))
        wrong = mismatches(result, expected, tolerances)
        if wrong.size:
            place = list(written[index].leaves)[wrong[0]]
            element = operand.name + "".join(f"[{part}]" for part in place[len(path) + 2 :])
            value = result.flat[wrong[0]]
            shown = (
                f"{float(value):.9g}"
                if expected.dtype.kind == "f"
                else str(value).lower()
                if expected.dtype.kind == "b"
                else value
            )
            source.error(
                place,
                f"the example contradicts the formula, which gives {element} = {shown}, "
                f"not {source.document.written(*place)}; correct one of them",
            )


def read_examples(
    source: Source, signature: Signature | None, operator: Operator | None
) -> tuple[Example, ...]:
    """Checks as much as the rest of the spec allows: names, then values, then results."""
    examples = []
    variables = list(source.get("types", default={}))
    declared = {key: list(source.get(key, default={})) for key in ("inputs", "outputs", "attributes")}
    required = [
        name
        for name in declared["attributes"]
        if "default" not in source.get("attributes", name, default={"default": None})
        and source.get("attributes", name, "type") != "modifier"
    ]
    required_inputs, required_outputs = (
        [
            name
            for name in declared[key]
            if not source.get(key, name, "optional") and source.get(key, name, "default") is None
        ]
        for key in ("inputs", "outputs")
    )
    for index in range(len(source.get("examples", default=[]))):
        path: KeyPath = ("examples", index)
        if not source.is_intact(*path) or any(source.is_broken(key) for key in (*declared, "types")):
            continue
        names_fit = [
            _check_names(source, (*path, "inputs"), "input", declared["inputs"], required_inputs),
            _check_names(source, (*path, "outputs"), "output", declared["outputs"], required_outputs),
            _check_names(source, (*path, "attributes"), "attribute", declared["attributes"], required),
            _check_names(source, (*path, "types"), "type variable", variables, []),
        ]
        if signature is None or not all(names_fit):
            continue
        given = source.get(*path, "attributes", default={})
        settings = {
            item.name: read_setting(source, (*path, "attributes", item.name), item)
            if item.name in given
            else item.default
            for item in signature.attributes
        }
        attributes = {name: value for name, value in settings.items() if value is not None}
        try:
            example, written = _read_example(source, path, signature, attributes)
            # Only the generated tests can check an operator without a formula against its examples.
            if operator and operator.formulas and len(attributes) == len(settings):
                _compare(source, path, operator, example, written)
            examples.append(example)
        except _ExampleError as error:
            source.error(error.path, str(error))
    return tuple(examples)
