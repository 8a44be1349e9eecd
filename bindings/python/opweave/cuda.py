"""CUDA arrays. `opweave.ops` takes those of PyTorch and CuPy, and runs on that library's current stream."""

import sys
from typing import Any

from . import _native

_DLPACK_CUDA = (2, 13)
_DLPACK_DO_NOT_SYNCHRONISE = -1


def is_built() -> bool:
    """Whether this build has the CUDA kernels."""
    return _native.WITH_CUDA


def device_count() -> int:
    """0 without the kernels, a GPU or a driver."""
    return _native.cuda_device_count()


def take_index_error(array: Any) -> bool:
    """Waits for the array's stream. True if a kernel on its device skipped a bad index since last asked."""
    return _native.take_index_error(*_stream_of(array))


# The compiled module calls the rest.


def _library_of(array: Any) -> Any:
    for name, class_name in (("torch", "Tensor"), ("cupy", "ndarray")):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], class_name)):
            return sys.modules[name]
    raise _native.Error(f"a CUDA array must come from PyTorch or CuPy, not be a {type(array).__name__}")


def _export(array: Any) -> Any:
    """A CUDA array as a DLPack capsule; anything else as it is. The kernel runs on the array's own stream."""
    try:
        if not hasattr(array, "__dlpack_device__") or array.__dlpack_device__()[0] not in _DLPACK_CUDA:
            return array
        source = array.detach() if _library_of(array).__name__ == "torch" else array
        return source.__dlpack__(stream=_DLPACK_DO_NOT_SYNCHRONISE)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise _native.Error(f"DLPack cannot share this array: {error}") from error


def _stream_of(array: Any) -> tuple[int, int]:
    library = _library_of(array)
    device = int(array.__dlpack_device__()[1])
    if library.__name__ == "torch":
        return library.cuda.current_stream(device).cuda_stream, device
    return library.cuda.get_current_stream(device).ptr, device


def _empty_like(array: Any, shape: tuple[int, ...], element_type: str) -> Any:
    library = _library_of(array)
    if library.__name__ == "torch":
        return library.empty(shape, dtype=getattr(library, element_type), device=array.device)
    with array.device:
        return library.empty(shape, element_type)
