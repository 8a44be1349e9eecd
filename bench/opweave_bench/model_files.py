"""Gets ONNX files: downloads them from the hub, or exports them from PyTorch into the user's cache."""

import importlib
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from opweave._native import Error

Feed = Mapping[str, np.ndarray]
_OPSET = 18


@dataclass(frozen=True)
class Export:
    """A PyTorch module, and the signature of the ONNX model that it becomes."""

    module: Any
    example: Feed
    """The inputs, under the names that the module's `forward` gives them."""
    free_axes: Mapping[int, str]
    """The axes of every input that may have any size. In the example they are longer than 1."""
    outputs: tuple[str, ...]
    """The entries to keep if the module returns a mapping, and otherwise the name of its first result."""


def require(package: str, model: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise Error(f"{model} needs the package {package}; run `pip install {package}` ({error})") from None


def _summary(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def downloaded(hub_name: str, file: str) -> Path:
    """Downloaded on first use into the Hugging Face cache."""
    hub = require("huggingface_hub", hub_name)
    try:
        return Path(hub.hf_hub_download(hub_name, file))
    except Exception as error:  # The errors of the hub and of its HTTP client share no narrower base.
        raise Error(f"cannot download {hub_name}: {_summary(error)}") from None


def pretrained(loader: str, hub_name: str) -> Any:
    """The model in float32, through that class of `transformers`."""
    torch, transformers = (require(package, hub_name) for package in ("torch", "transformers"))
    try:
        return getattr(transformers, loader).from_pretrained(hub_name, dtype=torch.float32)
    except Exception as error:
        raise Error(f"cannot download {hub_name}: {_summary(error)}") from None


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A file or a folder in the user's cache, which `write` makes on first use."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opweave", "models", name)
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Renamed once it is whole, so that an interrupted export is never taken for a model.
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                write(Path(scratch, name))
                Path(scratch, name).replace(path)
        except OSError as error:
            raise Error(f"cannot write {path}: {_summary(error)}") from None
    return path


def exported(name: str, make: Callable[[], Export], dynamo: bool) -> Path:
    """From either of PyTorch's exporters, made once and kept. Random weights are the same every time."""
    file = f"{name}-opset{_OPSET}{'' if dynamo else '-torchscript'}.onnx"
    return cached(file, lambda path: _export(name, make, path, dynamo))


def _export(name: str, make: Callable[[], Export], path: Path, dynamo: bool) -> None:
    torch = require("torch", name)
    if dynamo:
        require("onnxscript", name)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        source = make()

    class NamedOutputs(torch.nn.Module):  # type: ignore[name-defined, misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = source.module

        def forward(self, *inputs: Any) -> Any:
            result = self.model(**dict(zip(source.example, inputs, strict=True)))
            if isinstance(result, Mapping):
                return tuple(result[output] for output in source.outputs)
            return result[0] if isinstance(result, tuple) else result

    free = dict(source.free_axes)
    shapes: dict[str, Any] = (
        {"dynamic_shapes": ((free,) * len(source.example),), "external_data": False, "verbose": False}
        if dynamo
        else {"dynamic_axes": dict.fromkeys([*source.example, *source.outputs], free)}
    )
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                NamedOutputs().eval(),
                tuple(map(torch.from_numpy, source.example.values())),
                str(path),
                input_names=list(source.example),
                output_names=list(source.outputs),
                opset_version=_OPSET,
                dynamo=dynamo,
                **shapes,
            )
    except RuntimeError as error:
        raise Error(f"cannot export {name}: {_summary(error)}") from error
