"""The nodes of an ONNX file, with the element types that ONNX infers for their values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import element_types
from .diagnostics import CommandError

_CONTROL_FLOW = ("If", "Loop", "Scan")


@dataclass(frozen=True)
class TypedNode:
    """A type is "" where ONNX cannot infer it, and None for a value that is left out."""

    domain: str
    op_type: str
    inputs: tuple[str | None, ...]
    outputs: tuple[str | None, ...]
    needs_kernel: bool
    """False for control flow, and for a call of one of the model's functions."""


def _nodes_with_types(graph: Any, outer: Mapping[str, int]) -> Iterator[tuple[Any, Mapping[str, int]]]:
    """Each node of a graph, a function or a subgraph, with the element types of the values that it sees."""
    types = dict(outer)
    for value in (*graph.input, *graph.output, *graph.value_info):
        if not isinstance(value, str):
            types[value.name] = value.type.tensor_type.elem_type
    types |= {tensor.name: tensor.data_type for tensor in getattr(graph, "initializer", ())}
    for node in graph.node:
        yield node, types
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _nodes_with_types(attribute.g, types)


def typed_nodes(path: Path) -> Iterator[TypedNode]:
    """Those of the subgraphs and functions too."""
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise CommandError("reading a model needs the package onnx; run `pip install onnx`") from None
    try:
        model = onnx.shape_inference.infer_shapes(onnx.load(path, "protobuf", load_external_data=False))
    except (OSError, DecodeError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise CommandError(f"cannot read the model {path}: {error}") from None
    if not model.graph.node:
        raise CommandError(f"the model {path} has no nodes")
    defined = {("", name) for name in _CONTROL_FLOW} | {(item.domain, item.name) for item in model.functions}
    for graph in (model.graph, *model.functions):
        for node, types in _nodes_with_types(graph, {}):
            domain = "" if node.domain == "ai.onnx" else node.domain
            inputs, outputs = (
                tuple(
                    element_types.BY_ONNX_CODE.get(types.get(name, 0), "") if name else None for name in names
                )
                for names in (node.input, node.output)
            )
            yield TypedNode(domain, node.op_type, inputs, outputs, (domain, node.op_type) not in defined)
