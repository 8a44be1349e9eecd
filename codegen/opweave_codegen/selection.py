"""Chooses the operators and types of a selective build."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import element_types
from .diagnostics import CommandError, unknown
from .emit.kernel import Kernel

_ALL_TYPES = frozenset(element_types.ALL)
_CONTROL_FLOW = ("If", "Loop", "Scan")


def _types_named(names: Iterable[str]) -> frozenset[str]:
    types: set[str] = set()
    for name in (part.strip() for text in names for part in text.split(",")):
        if not element_types.expand(name):
            raise CommandError(unknown("type", name, [*element_types.ALL, *element_types.GROUPS]))
        types.update(element_types.expand(name))
    return frozenset(types)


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


def _used_by(path: Path, kernels: Sequence[Kernel]) -> Iterator[tuple[str, frozenset[str]]]:
    """Each node's operator with its types; all of them where ONNX cannot infer one."""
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
    known = {
        (domain, item.operator.name): item.operator for item in kernels for domain in item.operator.domains
    }
    built_in = {("", name) for name in _CONTROL_FLOW} | {(item.domain, item.name) for item in model.functions}
    missing = set()
    for graph in (model.graph, *model.functions):
        for node, types in _nodes_with_types(graph, {}):
            key = ("" if node.domain == "ai.onnx" else node.domain, node.op_type)
            if key in known:
                chooses_type = any(item.sets for item in known[key].signature.attributes)
                values = [*node.input, *(node.output if chooses_type else ())]
                found = {element_types.BY_ONNX_CODE.get(types.get(name, 0), "") for name in values if name}
                yield node.op_type, _ALL_TYPES if "" in found else frozenset(found)
            elif key not in built_in:
                missing.add(node.op_type)
    if missing:
        raise CommandError(f"{path} uses operators that have no spec: {', '.join(sorted(missing))}")


def _narrowed(kernel: Kernel, types: frozenset[str]) -> Kernel:
    # A routine that is one function for all types would be no smaller.
    if not kernel.has_loops:
        return kernel
    signature = dataclasses.replace(kernel.signature, selected_types=types)
    examples = tuple(item for item in kernel.operator.examples if signature.is_selected(item.variant))
    return Kernel(dataclasses.replace(kernel.operator, signature=signature, examples=examples), kernel.name)


def select(
    kernels: Sequence[Kernel], only: Sequence[str], types: Sequence[str], models: Sequence[Path]
) -> list[Kernel]:
    """`only` names families or operators, each perhaps as NAME:TYPE,TYPE. No name or model means all."""
    default_types = _types_named(types) or _ALL_TYPES
    wanted = [use for path in models for use in _used_by(path, kernels)]
    known = sorted({name for item in kernels for name in (item.operator.family, item.operator.name)})
    for name, _, own_types in (text.strip().partition(":") for text in only):
        if name not in known:
            raise CommandError(unknown("family or operator", name, known))
        wanted.append((name, _types_named([own_types]) if own_types else default_types))
    types_of = dict.fromkeys(known if not only and not models else (), default_types)
    for name, chosen in wanted:
        types_of[name] = types_of.get(name, frozenset()) | chosen

    selected = []
    for kernel in kernels:
        sets = [types_of[name] for name in (kernel.operator.family, kernel.operator.name) if name in types_of]
        if sets and (narrowed := _narrowed(kernel, frozenset().union(*sets))).variants:
            selected.append(narrowed)
    left = {name for item in selected for name in (item.operator.family, item.operator.name)}
    for name, chosen in wanted:
        if name not in left:
            raise CommandError(f"{name} takes none of the types {', '.join(sorted(chosen))}")
    return selected
