"""Runs the node tests of the `onnx` package, and says what the ones that cannot run are waiting for."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests

from . import backend
from .catalogue import operators

CONTROL_FLOW = ("If", "Loop", "Scan")
ELEMENT_TYPES = frozenset(range(TensorProto.FLOAT, TensorProto.INT2 + 1)) - {
    TensorProto.COMPLEX64,
    TensorProto.COMPLEX128,
}
ROUNDED_AWAY = (
    "they expect what their own graph rounds away, so the reference evaluator of onnx fails them too"
)
ROUNDED_OFTEN = "it expects a float16 Softmax that rounds after each of its steps, and ours rounds once"
DRAWN = "they expect the very numbers that one generator drew, which ONNX leaves to each runtime"
# The attributes whose integer is an element type.
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype")


@dataclass(frozen=True)
class Missing:
    """What a model needs and opweave lacks."""

    operators: frozenset[str]
    types: frozenset[str]

    def __bool__(self) -> bool:
        return bool(self.operators or self.types)


def node_cases() -> list[Any]:
    """Every node test. The first call takes some seconds, as `onnx` computes the expected values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return list(load_model_tests(kind="node"))


@cache
def _built_in() -> frozenset[tuple[str, str]]:
    kernels = {
        (domain or "ai.onnx", item.name) for item in operators(shadowed=True) for domain in item.domains
    }
    return frozenset(kernels | {("ai.onnx", name) for name in CONTROL_FLOW})


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _with_nested(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in _subgraphs(node):
            yield from _with_nested(graph.node)


def _element_type(declared: onnx.TypeProto) -> int:
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return _element_type(getattr(declared, kind).elem_type)
    return int(declared.tensor_type.elem_type)


def _element_types(graphs: Iterable[onnx.GraphProto], nodes: Iterable[onnx.NodeProto]) -> Iterator[int]:
    for graph in graphs:
        yield from (_element_type(value.type) for value in (*graph.input, *graph.output))
        yield from (tensor.data_type for tensor in graph.initializer)
    for attribute in (attribute for node in nodes for attribute in node.attribute):
        yield attribute.i if attribute.name in _TYPE_ATTRIBUTES else attribute.t.data_type


def missing_from(model: onnx.ModelProto) -> Missing:
    """Looks into subgraphs and model-local functions too."""
    nodes = [node for body in (model.graph, *model.functions) for node in _with_nested(body.node)]
    graphs = [model.graph, *(graph for node in nodes for graph in _subgraphs(node))]
    local = {(function.domain or "ai.onnx", function.name) for function in model.functions}
    unknown = {(node.domain or "ai.onnx", node.op_type) for node in nodes} - _built_in() - local
    codes = set(_element_types(graphs, nodes)) - ELEMENT_TYPES - {TensorProto.UNDEFINED}
    return Missing(
        frozenset(name if domain == "ai.onnx" else f"{domain}.{name}" for domain, name in unknown),
        frozenset(TensorProto.DataType.Name(code).lower() for code in codes),
    )


def reason_to_set_aside(case: Any) -> str | None:
    """Why a case cannot pass although every operator and type in it is present."""
    if re.fullmatch(r"test_logsoftmax_small_log_probability_.*_expanded(_ver18)?", case.name):
        return ROUNDED_AWAY
    if case.name.startswith("test_bernoulli"):
        return DRAWN
    return ROUNDED_OFTEN if case.name == "test_attention_4d_causal_fp16_expanded" else None


def from_case_data(value: Any) -> Any:
    """An array, a list of arrays for a sequence, or None for an empty optional."""
    if isinstance(value, TensorProto):
        return numpy_helper.to_array(value)
    if isinstance(value, list):
        return [from_case_data(item) for item in value]
    if value is None:
        return None
    array = np.asarray(value)
    return array.astype(object) if array.dtype.kind == "U" else array


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {list(value.shape)}"
    return f"a sequence of {len(value)}" if isinstance(value, list) else repr(value)


def _differences(actual: Any, expected: Any, rtol: float, atol: float) -> Iterator[str]:
    if _describe(actual) != _describe(expected):
        yield f"expected {_describe(expected)}, but got {_describe(actual)}"
    elif isinstance(expected, list):
        for item, wanted in zip(actual, expected, strict=True):
            yield from _differences(item, wanted, rtol, atol)
    elif expected is not None:
        if "float" in expected.dtype.name:
            # As in the runner of `onnx`: one step of bfloat16 exceeds the cases' tolerance.
            rtol = max(rtol, 2**-6) if expected.dtype.name == "bfloat16" else rtol
            wide = actual.astype(np.float64), expected.astype(np.float64)
            wrong = ~np.isclose(*wide, rtol=rtol, atol=atol, equal_nan=True)
        else:
            wrong = np.asarray(actual != expected)
        if wrong.any():
            yield (
                f"{wrong.sum()} of {wrong.size} values differ: "
                f"expected {expected[wrong][:4].tolist()}, but got {actual[wrong][:4].tolist()}"
            )


def differences_in(case: Any, fuse: bool = True) -> list[str]:
    """Runs a case through the backend, and describes each wrong output. A refusal raises `Error`."""
    return differences_on(backend.prepare(case.model, fuse=fuse), case)


def differences_on(prepared: backend.PreparedModel, case: Any) -> list[str]:
    """The same for a model that is prepared already."""
    found: list[str] = []
    for inputs, outputs in case.data_sets:
        results = prepared.run([from_case_data(value) for value in inputs])
        for declared, actual, expected in zip(case.model.graph.output, results, outputs, strict=True):
            texts = _differences(actual, from_case_data(expected), case.rtol, case.atol)
            found += (f"output {declared.name!r}: {text}" for text in texts)
    return found
