"""Reads and writes models of any size."""

from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError
from onnx_ir.passes.common import NameFixPass

from opweave_codegen.files import replacing

from .._native import Error

_LARGE_TENSOR_BYTES = 1024


class WorkingCopy:
    """A model whose weights lie in a scratch folder, so that each trial writes only a small file."""

    def __init__(self, path: Path, scratch: Path) -> None:
        try:
            model = ir.load(path, format="protobuf")
            if not len(model.graph):
                raise ValueError("it has no nodes")
            self._had_external_data = any(
                isinstance(value.const_value, ir.ExternalTensor)
                for graph in model.graphs()
                for value in graph.initializers.values()
            )
            # Nodes are told apart by name in ONNX Runtime's profile.
            model.graph.sort()
            NameFixPass()(model)
            copy = scratch / "model.onnx"
            ir.save(model, copy, external_data="weights", size_threshold_bytes=_LARGE_TENSOR_BYTES)
            onnx.shape_inference.infer_shapes_path(copy, data_prop=True)
            self.model = ir.load(copy)
        except (OSError, DecodeError, ValueError, RuntimeError, onnx.shape_inference.InferenceError) as error:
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
