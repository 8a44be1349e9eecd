"""The operators on PyTorch's tensors: differentiable, traceable and exportable.

Each function is registered with `torch.library`, and its `default` is the registered operator.
"""

from pathlib import Path

from .. import _native

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("opweave.torch needs PyTorch; run `pip install torch`") from error

if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
    raise ImportError(
        f"PyTorch {torch.__version__} lacks DLPack's C exchange API; run `pip install -U torch`"
    )
_native.use_tensor_library(torch.Tensor.__dlpack_c_exchange_api__, Path(torch._C.__file__))

from . import ops  # noqa: E402
from ._export import attach_functions, onnx_translations  # noqa: E402
from ._libraries import define, load_library  # noqa: E402
from ._operator import Operator  # noqa: E402

__all__ = ["Operator", "attach_functions", "define", "load_library", "onnx_translations", "ops"]
