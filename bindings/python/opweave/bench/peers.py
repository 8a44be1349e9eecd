"""Prepares a case for each library. A call fills the output or returns a new array."""

import importlib
import importlib.util
import string
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .case import Case

Call = Callable[[], Any]
Prepare = Callable[[Case, Sequence[np.ndarray], np.ndarray, int], Call | None]


def _named(inputs: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    return dict(zip(string.ascii_lowercase, inputs, strict=False))


def onnxruntime_session(model: Path | bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _onnxruntime(case: Case, inputs: Sequence[np.ndarray], output: np.ndarray, threads: int) -> Call:
    def declare(name: str, array: np.ndarray) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )

    graph = onnx.parser.parse_graph(f"bench () => () {{ {case.recipe.onnx} }}")
    graph.input.extend(declare(name, array) for name, array in _named(inputs).items())
    graph.output.append(declare("y", output))
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 20)], ir_version=10)
    session = onnxruntime_session(model.SerializeToString(), threads)
    binding = session.io_binding()
    for name, array in _named(inputs).items():
        binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    binding.bind_output("y", "cpu", 0, output.dtype, output.shape, output.ctypes.data)
    return partial(session.run_with_iobinding, binding)


def _torch(case: Case, inputs: Sequence[np.ndarray], output: np.ndarray, threads: int) -> Call:
    import torch

    torch.set_num_threads(threads)
    return partial(case.recipe.torch, torch, *map(torch.from_numpy, (*inputs, output)))


def _numpy(case: Case, inputs: Sequence[np.ndarray], output: np.ndarray, threads: int) -> Call:
    return partial(case.recipe.numpy, *inputs, output)


def _numexpr(case: Case, inputs: Sequence[np.ndarray], output: np.ndarray, threads: int) -> Call | None:
    import numexpr

    if case.recipe.numexpr is None or case.element_type not in ("bool", "int64", "float32"):
        return None
    numexpr.set_num_threads(threads)
    return partial(numexpr.evaluate, case.recipe.numexpr, _named(inputs), {}, out=output, casting="same_kind")


PEERS: dict[str, Prepare] = {
    "onnxruntime": _onnxruntime,
    "torch": _torch,
    "numpy": _numpy,
    "numexpr": _numexpr,
}


def installed_peers() -> list[str]:
    return [name for name in PEERS if importlib.util.find_spec(name)]


def version_of(peer: str) -> str:
    return str(importlib.import_module(peer).__version__)
