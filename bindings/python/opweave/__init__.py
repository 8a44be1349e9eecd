"""Fast ONNX operators generated from YAML specs."""

import importlib
from types import ModuleType

from . import attention, cuda, ops, tuning
from ._native import Cancelled, Error, get_threads, instruction_set
from ._threads import set_threads
from .attention import Modifier
from .catalogue import operators
from .definitions import define
from .libraries import FUSED_KERNEL_CUDA_LIB_PATH, load_library, ort_library_path
from .options import Limits, RunOptions
from .provider import add_ort_provider, ort_provider_path, register_ort_provider
from .session import Session

__version__ = "0.2.0"
__all__ = [
    "FUSED_KERNEL_CUDA_LIB_PATH",
    "Cancelled",
    "Error",
    "Limits",
    "Modifier",
    "RunOptions",
    "Session",
    "add_ort_provider",
    "attention",
    "cuda",
    "define",
    "get_threads",
    "instruction_set",
    "load_library",
    "operators",
    "ops",
    "ort_library_path",
    "ort_provider_path",
    "register_ort_provider",
    "set_threads",
    "tuning",
]

tuning.load_cache()


def __getattr__(name: str) -> ModuleType:
    # These import onnx and PyTorch, which are slow and which nothing else here needs.
    if name in ("backend", "torch"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
