"""Prepares a case for each library. A call fills the output or returns a new array."""

import importlib.metadata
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
Arrays = Sequence[np.ndarray]
Prepare = Callable[[Case, Arrays, Arrays, int], Call | None]
OPSETS = {"": 23, "ai.onnx.ml": 3}


def _named(inputs: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    return dict(zip(string.ascii_lowercase, inputs, strict=False))


def onnxruntime_options(threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return options


def onnxruntime_session(model: Path | bytes, threads: int, profile_prefix: Path | None = None) -> Any:
    import onnxruntime

    options = onnxruntime_options(threads)
    if profile_prefix:
        options.enable_profiling, options.profile_file_prefix = True, str(profile_prefix)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _onnxruntime(case: Case, inputs: Arrays, outputs: Arrays, threads: int) -> Call | None:
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidGraph
    from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

    def declare(name: str, array: np.ndarray) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )

    if case.recipe.onnx is None:
        return None
    results = {f"y{index or ''}": array for index, array in enumerate(outputs)}
    graph = onnx.parser.parse_graph(f"bench () => () {{ {case.recipe.onnx} }}")
    graph.input.extend(declare(name, array) for name, array in _named(inputs).items())
    graph.output.extend(declare(name, array) for name, array in results.items())
    opsets = [onnx.helper.make_opsetid(*item) for item in OPSETS.items()]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    try:
        session = onnxruntime_session(model.SerializeToString(), threads)
        binding = session.io_binding()
        for name, array in _named(inputs).items():
            binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        for name, array in results.items():
            binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        session.run_with_iobinding(binding)
    except (Fail, InvalidGraph, NoKernel, RuntimeError):
        # It lacks the operator, or this type or setting of it.
        return None
    return partial(session.run_with_iobinding, binding)


def _torch(case: Case, inputs: Arrays, outputs: Arrays, threads: int) -> Call | None:
    if case.recipe.torch is None:
        return None
    import torch

    torch.set_num_threads(threads)
    return partial(case.recipe.torch, torch, *map(torch.from_numpy, (*inputs, *outputs)))


def _numpy(case: Case, inputs: Arrays, outputs: Arrays, threads: int) -> Call | None:
    return case.recipe.numpy and partial(case.recipe.numpy, *inputs, *outputs)


def _numexpr(case: Case, inputs: Arrays, outputs: Arrays, threads: int) -> Call | None:
    import numexpr

    if case.recipe.numexpr is None or case.element_type not in ("bool", "int64", "float32"):
        return None
    numexpr.set_num_threads(threads)
    return partial(
        numexpr.evaluate, case.recipe.numexpr, _named(inputs), {}, out=outputs[0], casting="same_kind"
    )


PEERS: dict[str, Prepare] = {
    "onnxruntime": _onnxruntime,
    "torch": _torch,
    "numpy": _numpy,
    "numexpr": _numexpr,
}


def installed_peers() -> list[str]:
    return [name for name in PEERS if importlib.util.find_spec(name)]


def versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in installed_peers()}
