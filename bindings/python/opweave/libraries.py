"""Operator libraries: those that `opweave build` makes, and the built-in one for ONNX Runtime."""

import os
import warnings
from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace

from . import _native, catalogue, ops, tuning
from ._functions import functions_of

_FOLDER = Path(__file__).resolve().parent

FUSED_KERNEL_CUDA_LIB_PATH = str(_FOLDER / "libopweave_ort_cuda.so")
"""The fused operators for ONNX Runtime's CUDA and CPU providers. The file is there in a CUDA build only."""

_loaded: dict[Path, SimpleNamespace] = {}
# The names in `ops` that a library may take over, as it may be older than the built-in operator.
_giving_way: set[str] = {item.unique_name for item in catalogue.operators(shadowed=True)}
_giving_way -= {item.unique_name for item in catalogue.operators(shadowed=True) if not item.gives_way}


def ort_library_path() -> str:
    """The fused operators for the CPU provider; give it to `SessionOptions.register_custom_ops_library`."""
    path = _FOLDER / "libopweave_ort.so"
    if not path.exists():
        raise _native.Error(
            "this opweave was built without its ONNX Runtime library (OPWEAVE_ONNXRUNTIME=OFF)"
        )
    return str(path)


def load_library(path: str | os.PathLike[str]) -> SimpleNamespace:
    """Adds a library's operators to `opweave.ops` and to later sessions, and returns their functions.

    Loading a library runs its code. Loading it again does nothing.
    """
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise _native.Error(f"a library must be a path, not {path!r}")
    described = _native.load_library(Path(path))
    file = Path(path).resolve()
    if file not in _loaded:
        functions = functions_of(map(catalogue.operator_info, described))
        for name, function in functions.items():
            if name in _giving_way:
                _giving_way.remove(name)
                del vars(ops)[name]
            if vars(ops).setdefault(name, function) is not function:
                message = f"opweave.ops has a {name} already; call this one through what load_library returns"
                warnings.warn(message, stacklevel=2)
        vars(ops)["__all__"] = sorted({*vars(ops)["__all__"], *functions})
        _loaded[file] = SimpleNamespace(**functions)
        tuning.load_cache()
    return _loaded[file]


def libraries_with(operators: Collection[str]) -> list[Path]:
    """The loaded libraries that have one of these operators."""
    return [
        path
        for path, functions in list(_loaded.items())
        if any(function.__name__ in operators for function in vars(functions).values())
    ]
