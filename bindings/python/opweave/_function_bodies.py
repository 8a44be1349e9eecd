"""Replaces an operator that has no kernel by the body that the installed `onnx` defines it with."""

from collections.abc import Iterable, Iterator

import onnx
import onnx.inliner

from ._model_source import ModelBytes
from .catalogue import operators

# A body may use further functions.
_MOST_ROUNDS = 8


def _all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _all_nodes(attribute.g.node)


def _functions_without_kernels(model: onnx.ModelProto) -> list[tuple[str, str]]:
    used = {(node.domain, node.op_type) for node in _all_nodes(model.graph.node)}
    used -= {(domain, item.name) for item in operators(shadowed=True) for domain in item.domains}
    schemas = (onnx.defs.get_schema(name, domain) for domain, name in used if onnx.defs.has(name, domain))
    return [
        (item.domain, item.name)
        for item in schemas
        if item.has_function or item.has_context_dependent_function
    ]


def with_function_bodies(source: ModelBytes) -> ModelBytes | None:
    """None if there is nothing to replace, or if `onnx` cannot do it."""
    try:
        model = onnx.load_from_string(source.content)
        if not (functions := _functions_without_kernels(model)):
            return None
        for _ in range(_MOST_ROUNDS):
            # Some bodies depend on the types of their inputs.
            typed = onnx.shape_inference.infer_shapes(model)
            model = onnx.inliner.inline_selected_functions(typed, functions, inline_schema_functions=True)
            if not (functions := _functions_without_kernels(model)):
                break
    except Exception:  # The errors of onnx and protobuf share no narrower base.
        return None
    return ModelBytes(model.SerializeToString(), source.folders)
