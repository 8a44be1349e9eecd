"""The gallery's row formulas, beside PyTorch's own function or eager chain, and `torch.compile`."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from opweave import Error, get_threads

from .case import Shape
from .measure import PAUSE_SECONDS, best_time, streaming_limit
from .results import Result

TYPES = ("float32", "bfloat16")


@dataclass(frozen=True)
class RowCase:
    operator: str
    shapes: Sequence[Shape]
    torch: Callable[..., Any]
    """Takes the torch module, and then the inputs."""
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def trained_inputs(self) -> int:
        """How many of the first inputs need a gradient. Masks, targets and angles do not."""
        return {"AddRmsNorm": 3, "LayerNorm": 3, "BlockQuantise": 0}.get(self.operator, 1)

    @property
    def elements(self) -> int:
        return math.prod(self.shapes[0])

    @property
    def layout(self) -> str:
        axis = f", axis {self.attributes['axis']}" if "axis" in self.attributes else ""
        return str(list(self.shapes[0])).replace(" ", "") + axis

    def make_inputs(self, element_type: str) -> list[np.ndarray]:
        random = np.random.default_rng(0)
        inputs = [random.standard_normal(shape, np.float32).astype(element_type) for shape in self.shapes]
        if self.operator == "CrossEntropy":
            inputs[1] = random.integers(0, self.shapes[0][1], self.shapes[1])
        if self.operator == "MaskedMean":
            inputs[1] = random.random(self.shapes[1]) < 0.8
        if self.operator == "MaskedSoftmax":
            inputs[1] = np.triu(np.full(self.shapes[1], -np.inf, np.float32), 1).astype(element_type)
        return inputs


def _add_rms_norm(torch: Any, x: Any, residual: Any, weight: Any) -> Any:
    total = x + residual
    return torch.nn.functional.rms_norm(total, weight.shape, weight, 1e-6), total


def _layer_norm(torch: Any, x: Any, weight: Any, bias: Any) -> Any:
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias)


def _softmax(torch: Any, scores: Any, mask: Any) -> Any:
    return torch.softmax(scores * 0.125 + mask, -1)


def _cross_entropy(torch: Any, x: Any, target: Any) -> Any:
    return torch.nn.functional.cross_entropy(x, target, reduction="none")


def _rope(torch: Any, x: Any, cos: Any, sin: Any) -> Any:
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def _rope_of_pairs(torch: Any, x: Any, cos: Any, sin: Any) -> Any:
    a, b = x[..., 0::2], x[..., 1::2]
    return torch.stack([a * cos - b * sin, b * cos + a * sin], -1).flatten(-2)


def _swiglu(torch: Any, x: Any) -> Any:
    gate, value = x.chunk(2, -1)
    return torch.nn.functional.silu(gate) * value


def _quantise(torch: Any, x: Any) -> Any:
    blocks = x.float().unflatten(-1, (-1, 32))
    step = blocks.abs().amax(-1, keepdim=True).clamp(min=1e-10) / 127
    return (blocks / step).round().to(torch.int8).flatten(-2), step[..., 0]


def _masked_mean(torch: Any, x: Any, mask: Any) -> Any:
    return (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def _normalise(torch: Any, x: Any) -> Any:
    return torch.nn.functional.normalize(x, dim=1)


def row_cases(odd: int = 0) -> list[RowCase]:
    """With `odd=1`, their neighbours of awkward sizes."""
    norms = [
        (rows + odd * (rows > 1), length - 3 * odd) for rows, length in ((1, 4096), (512, 768), (2048, 4096))
    ]
    rope = [(1, 32 - odd, 512 - 3 * odd, 128 - 22 * odd), *[(512 - 3 * odd, 64 - 11 * odd)] * 2]
    return [
        *(RowCase("AddRmsNorm", [shape, shape, shape[1:]], _add_rms_norm) for shape in norms),
        *(RowCase("LayerNorm", [shape, shape[1:], shape[1:]], _layer_norm) for shape in norms),
        *(
            RowCase("MaskedSoftmax", [(12, length, length), (length, length)], _softmax, {"scale": 0.125})
            for length in (128 + 3 * odd, 1024 - 3 * odd)
        ),
        *(
            RowCase("CrossEntropy", [(rows, classes), (rows,)], _cross_entropy)
            for rows, classes in ((512 - odd, 32000 + odd), (65536 + odd, 10 + 3 * odd))
        ),
        RowCase("Rope", rope, _rope),
        RowCase("RopeOfPairs", rope, _rope_of_pairs),
        RowCase("PackedSwiglu", [(512 + odd, 22016 - 6 * odd)], _swiglu),
        RowCase("BlockQuantise", [(1024 - odd, 4096 + 32 * odd)], _quantise),
        RowCase("MaskedMean", [(32 + odd, 128 - odd, 384 + 5 * odd), (32 + odd, 128 - odd)], _masked_mean),
        RowCase("L2Normalise", [(1_000_000 + odd, 3 + 2 * odd)], _normalise),
        RowCase("L2Normalise", [(8 - odd, 64 + odd, 56 - odd, 56 + odd)], _normalise, {"axis": 1}),
    ]


def as_tensor(torch: Any, array: np.ndarray) -> Any:
    """Without a copy."""
    if array.dtype.name != "bfloat16":
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)


def _require_agreement(case: RowCase, peer: str, theirs: Any, ours: np.ndarray) -> None:
    # A chain in bfloat16 rounds after each step, and a quotient that is all but a tie may round either way.
    slack = {"bfloat16": 2.0**-4, "int8": 1.0}.get(ours.dtype.name, 1e-4)
    first = (theirs[0] if isinstance(theirs, tuple) else theirs).float().numpy()
    if not np.allclose(
        first, ours.astype(np.float32), rtol=0 if ours.dtype.kind == "i" else slack, atol=slack
    ):
        raise Error(f"{peer} disagrees with opweave on {case.operator} {ours.dtype}, {case.layout}")


def measure(
    case: RowCase, element_type: str, gallery: SimpleNamespace, seconds: float, rounds: int
) -> Result:
    """Every library allocates its outputs, as PyTorch's functions must."""
    import torch

    torch.set_num_threads(get_threads())
    torch.compiler.reset()
    inputs = case.make_inputs(element_type)
    tensors = [as_tensor(torch, array) for array in inputs]
    ours = partial(getattr(gallery, case.operator), *inputs, **case.attributes)
    results = ours()
    outputs = results if isinstance(results, tuple) else (results,)
    calls = {
        "ours": ours,
        "torch": partial(case.torch, torch, *tensors),
        "torch.compile": partial(torch.compile(case.torch, dynamic=False), torch, *tensors),
    }
    for name, call in list(calls.items())[1:]:
        _require_agreement(case, name, call(), outputs[0])
    read, written = (sum(array.nbytes for array in arrays) for arrays in (inputs, outputs))
    times = dict.fromkeys([*calls, "limit"], np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(PAUSE_SECONDS)
            times[name] = min(times[name], best_time(call, seconds))
        time.sleep(PAUSE_SECONDS)
        times["limit"] = min(
            times["limit"],
            streaming_limit([read, written] if read <= 8 * written else [(read + written) // 2] * 2, seconds),
        )
    ours_time, limit = times.pop("ours"), times.pop("limit")
    return Result(
        "rows",
        case.operator,
        element_type,
        case.layout,
        inputs[0].size,
        ours_time,
        times,
        limit,
        read + written,
    )
