"""CUDA arrays. `opweave.ops` takes those of PyTorch and CuPy, and runs on that library's current stream."""

from typing import Any

from . import _foreign_arrays, _native


def is_built() -> bool:
    """Whether this build has the CUDA kernels."""
    return _native.WITH_CUDA


def device_count() -> int:
    """0 without the kernels, a GPU or a driver."""
    return _native.cuda_device_count()


def take_index_error(array: Any) -> bool:
    """Waits for the array's stream. True if a kernel on its device skipped a bad index since last asked."""
    device = int(array.__dlpack_device__()[1]) if hasattr(array, "__dlpack_device__") else 0
    return _native.take_index_error(_foreign_arrays.stream_of(array, device), device)
