"""opweave as an `onnx.backend.base.Backend`. The module itself can stand for the class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from ._native import Error
from .session import Session


class PreparedModel(base.BackendRep):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        self.session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[np.ndarray, ...]:
        """`inputs` is a mapping by name, a sequence in the model's order, or a single array."""
        names = [value.name for value in self.session.get_inputs()]
        outputs = self.session.run(None, _by_name(names, inputs))
        result = base.namedtupledict("Outputs", [value.name for value in self.session.get_outputs()])
        return result(*outputs)  # type: ignore[no-any-return]


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(arrays) != len(names):
        raise Error(f"expected {len(names)} inputs ({', '.join(names)}), but got {len(arrays)}")
    return dict(zip(names, arrays, strict=True))


class Backend(base.Backend):  # type: ignore[misc]
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.split(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether the model loads."""
        try:
            cls.prepare(model, device, **kwargs)
        except Error:
            return False
        return True

    @classmethod
    def prepare(cls, model: Any, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Takes the `threads` and `fuse` of `Session`."""
        if not cls.supports_device(device):
            raise Error(f"the backend runs on the CPU, not on {device!r}")
        return PreparedModel(Session(model, kwargs.get("threads"), kwargs.get("fuse", True)))

    @classmethod
    def run_model(cls, model: Any, inputs: Any, device: str = "CPU", **kwargs: Any) -> tuple[np.ndarray, ...]:
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[np.ndarray, ...]:
        """Runs the newest version of the operator, or that of `opset_version`."""
        feed = _by_name([name for name in node.input if name], inputs)
        declare = onnx.helper.make_empty_tensor_value_info
        graph = onnx.helper.make_graph(
            [node], "node", [declare(name) for name in feed], [declare(name) for name in node.output if name]
        )
        opset = onnx.helper.make_opsetid(node.domain, kwargs.get("opset_version", 2**31 - 1))
        return cls.run_model(onnx.helper.make_model(graph, opset_imports=[opset]), feed, device, **kwargs)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
