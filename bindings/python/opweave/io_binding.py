"""Inputs and outputs that are named before a run, as in `onnxruntime.IOBinding`."""

import copy
import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._native import Error


@dataclass(frozen=True)
class BoundOutput:
    """The part of `onnxruntime.OrtValue` that reads a result."""

    _array: np.ndarray

    def numpy(self) -> np.ndarray:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)


def _require_cpu(name: str, device_type: str) -> None:
    if device_type != "cpu":
        raise Error(f"{name!r} must be bound on 'cpu', not on {device_type!r}")


def _array_at(name: str, element_type: Any, shape: Sequence[int] | None, address: int) -> np.ndarray:
    if element_type is None or shape is None:
        raise Error(f"{name!r} is bound to an address, so it needs an element type and a shape")
    if isinstance(element_type, int):
        import onnx

        element_type = onnx.helper.tensor_dtype_to_np_dtype(element_type)
    size = math.prod(shape) * np.dtype(element_type).itemsize
    if min(shape, default=0) < 0 or (size > 0 and not address):
        raise Error(f"{name!r} cannot be bound with shape {list(shape)} at address {address}")
    return np.frombuffer((ctypes.c_char * size).from_address(address), element_type).reshape(shape)


class IOBinding:
    """Nothing is copied, so memory that is bound by its address must outlive the runs."""

    def __init__(self) -> None:
        self.inputs: dict[str, Any] = {}
        self.outputs: dict[str, np.ndarray | None] = {}
        self.results: list[Any] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        self.inputs[name] = arr_on_cpu

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _require_cpu(name, device_type)
        self.inputs[name] = _array_at(name, element_type, shape, buffer_ptr)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without an address, each run makes a new array."""
        _require_cpu(name, device_type)
        self.outputs[name] = None if buffer_ptr is None else _array_at(name, element_type, shape, buffer_ptr)

    def get_outputs(self) -> list[BoundOutput]:
        """Those of the last run, in the order in which they were bound."""
        return list(map(BoundOutput, self.results))

    def copy_outputs_to_cpu(self) -> list[np.ndarray]:
        return copy.deepcopy(self.results)

    def clear_binding_inputs(self) -> None:
        self.inputs.clear()

    def clear_binding_outputs(self) -> None:
        self.outputs.clear()
        self.results = []

    def synchronize_inputs(self) -> None:
        """There is nothing to wait for on the CPU."""

    def synchronize_outputs(self) -> None:
        """There is nothing to wait for on the CPU."""
