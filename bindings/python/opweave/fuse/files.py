"""Reads and writes models of any size."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError
from onnx_ir.passes.common import NameFixPass

from opweave_codegen.files import replacing

from .._model_source import data_root_of
from .._native import Error, data_folders_of, find_external_data

_LARGE_TENSOR_BYTES = 1024


def _located(tensor: ir.ExternalTensor, folders: Sequence[Path]) -> ir.ExternalTensor:
    """By a session's rules. onnx_ir's own refuse the Hugging Face cache, and do not apply to a whole path."""
    file = find_external_data(str(tensor.location), folders)
    return ir.ExternalTensor(
        file, tensor.offset, tensor.nbytes, tensor.dtype, shape=tensor.shape, name=tensor.name
    )


def _locate_external_data(model: ir.Model, folders: Sequence[Path]) -> bool:
    """Returns whether any initializer is external. Attributes are read in, as onnx_ir cannot save them."""
    external = False
    for value in (value for graph in model.graphs() for value in graph.initializers.values()):
        if isinstance(value.const_value, ir.ExternalTensor):
            value.const_value, external = _located(value.const_value, folders), True
    bodies: list[ir.Graph | ir.Function] = [model.graph, *model.functions.values()]
    for graph in bodies:
        for node in graph.all_nodes():
            for name, attribute in list(node.attributes.items()):
                if isinstance(attribute.value, ir.ExternalTensor):
                    values = _located(attribute.value, folders).numpy().copy()
                    node.attributes[name] = ir.AttrTensor(name, ir.Tensor(values, attribute.value.dtype))
    return external


class WorkingCopy:
    """A model whose weights lie in a scratch folder, so that each trial writes only a small file."""

    def __init__(self, path: Path, scratch: Path, data_root: Path | None = None) -> None:
        folders = data_folders_of(path, data_root_of(data_root))
        try:
            model = ir.load(path, format="protobuf")
            if not len(model.graph):
                raise ValueError("it has no nodes")
            self._had_external_data = _locate_external_data(model, folders)
            # Nodes are told apart by name in ONNX Runtime's profile.
            model.graph.sort()
            NameFixPass()(model)
            copy = scratch / "model.onnx"
            ir.save(model, copy, external_data="weights", size_threshold_bytes=_LARGE_TENSOR_BYTES)
            onnx.shape_inference.infer_shapes_path(copy, data_prop=True)
            self.model = ir.load(copy)
        except (
            Error,
            OSError,
            DecodeError,
            ValueError,
            RuntimeError,
            onnx.shape_inference.InferenceError,
        ) as error:
            raise Error(f"cannot read the model {path}: {error}") from None

    def save(self, model: ir.Model, path: Path) -> None:
        """The weights are external, as PATH.data, if the original's were."""
        path.parent.mkdir(parents=True, exist_ok=True)
        if self._had_external_data:
            ir.external_data.unload_from_model(
                model, path.parent, f"{path.name}.data", size_threshold_bytes=_LARGE_TENSOR_BYTES
            )
        else:
            ir.external_data.load_to_model(model)
        with replacing(path) as file:
            file.write(ir.to_proto(model).SerializeToString())
