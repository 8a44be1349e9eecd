"""The arrays of other libraries, as the compiled module needs them."""

import sys
import warnings
from typing import Any

from ._native import Error

_DLPACK_CUDA = (2, 13)
_DLPACK_DO_NOT_SYNCHRONISE = -1


def _library_of(array: Any, name: str, class_name: str) -> Any:
    """The library, if it made the array."""
    library = sys.modules.get(name)
    return library if library and isinstance(array, getattr(library, class_name, ())) else None


def _cupy_of(array: Any) -> Any:
    if cupy := _library_of(array, "cupy", "ndarray"):
        return cupy
    raise Error(f"a CUDA array must come from PyTorch or CuPy, not be a {type(array).__name__}")


def _export_tensor(torch: Any, tensor: Any, is_output: bool) -> Any:
    if tensor.requires_grad and torch.is_grad_enabled():
        warnings.warn(
            "a tensor requires a gradient, which opweave does not track here; "
            "use opweave.torch, detach it, or use torch.no_grad()",
            stacklevel=3,
        )
    # Such a view keeps its sign in a flag, which DLPack has no place for.
    if tensor.is_neg():
        if is_output:
            raise Error("the tensor is a negated view, which cannot be written")
        tensor = tensor.resolve_neg()
    # Unlike `__dlpack__`, this takes a tensor on any GPU, and leaves the streams alone.
    return torch.utils.dlpack.to_dlpack(tensor)


def export(array: Any, is_output: bool) -> Any:
    """A tensor or a CUDA array as a DLPack capsule; anything else as it is."""
    try:
        if torch := _library_of(array, "torch", "Tensor"):
            return _export_tensor(torch, array, is_output)
        if not hasattr(array, "__dlpack_device__") or array.__dlpack_device__()[0] not in _DLPACK_CUDA:
            return array
        _cupy_of(array)
        # The kernel runs on the array's own stream.
        return array.__dlpack__(stream=_DLPACK_DO_NOT_SYNCHRONISE)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"DLPack cannot share this array: {error}") from error


def stream_of(array: Any, device: int) -> int:
    """The handle of the library's current stream on that GPU."""
    if torch := _library_of(array, "torch", "Tensor"):
        return int(torch.cuda.current_stream(device).cuda_stream)
    return int(_cupy_of(array).cuda.get_current_stream(device).ptr)


def empty_like(array: Any, shape: tuple[int, ...], element_type: str) -> Any:
    """An array of the same library, on the same GPU."""
    if torch := _library_of(array, "torch", "Tensor"):
        return torch.empty(shape, dtype=getattr(torch, element_type), device=array.device)
    with array.device:
        return _cupy_of(array).empty(shape, element_type)
