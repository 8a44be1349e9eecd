"""Times CUDA kernels beside a device copy, PyTorch and torch.compile, and prints a Markdown table.

Each call is captured in a CUDA graph, so the times are the device's alone. A figure is the bytes of the
operands per second, as a share of a copy of as many.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

from opweave import ops

Function = Callable[..., Any]
Case = tuple[str, Function, Function, list[torch.Tensor]]


def seconds(function: Function, *arguments: Any) -> float:
    """The median of 7 replays of 10 calls."""
    for _ in range(3):
        function(*arguments)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(10):
            function(*arguments)
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(8)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(marks[at].elapsed_time(marks[at + 1]) for at in range(7)) / 1e4)


def noise(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def rotate_half(x: torch.Tensor) -> torch.Tensor:
    first, second = x.chunk(2, -1)
    return torch.cat([-second, first], -1)


def scatter_into_zeros(indices: torch.Tensor, updates: torch.Tensor) -> torch.Tensor:
    return updates.new_zeros(32000, 4096).index_add_(0, indices[:, 0], updates)


def cases() -> Iterator[Case]:
    functional = torch.nn.functional
    gate = (8, 1024, 11008)
    for dtype in torch.float16, torch.float32:
        name = str(dtype).removeprefix("torch.")
        pair = [noise(*gate, dtype=dtype) for _ in range(2)]
        yield f"MulMulSigmoid, {name}", ops.MulMulSigmoid, lambda x, y: x * functional.silu(y), pair
        yield f"Gelu, {name}", ops.Gelu, functional.gelu, pair[:1]
    yield "MulSigmoid", ops.MulSigmoid, functional.silu, [noise(*gate)]
    for name, operands in {
        "a row each": [noise(*gate), noise(11008), noise(11008)],
        "odd rows": [noise(8191, 11007), noise(11007), noise(8191, 1)],
        "rows of 3": [noise(30_000_001, 3), noise(3), noise(3)],
        "misaligned": [noise(60_000_003)[1:], noise(60_000_002), noise(60_000_004)[2:]],
        "one transposed": [noise(8192, 8192), noise(8192, 8192).T, noise(8192, 8192)],
    }.items():
        yield f"MulAdd, {name}", ops.MulAdd, lambda a, b, c: a * b + c, operands
    yield "Rotary", lambda x: ops.Rotary(x, side="right"), rotate_half, [noise(16, 32, 1024, 128)]
    for shape in (8192, 8192), (8191, 8193):
        yield (
            f"Transpose2DCastFP16, {list(shape)}",
            ops.Transpose2DCastFP16,
            lambda x: x.T.to(torch.float16, memory_format=torch.contiguous_format),
            [noise(*shape, dtype=torch.float32)],
        )
    yield (
        "ScatterNDOfShape, float32",
        lambda indices, updates: ops.ScatterNDOfShape([32000, 4096], indices, updates),
        scatter_into_zeros,
        [torch.randint(32000, (8192, 1), device="cuda"), noise(8192, 4096, dtype=torch.float32)],
    )


def microseconds_on_the_host(function: Function, *arguments: Any) -> float:
    times = []
    for _ in range(7):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            function(*arguments)
        times.append((time.perf_counter() - start) / 200 * 1e6)
    return statistics.median(times)


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; float16 unless it is named\n")
    print("| Case | µs | opweave | PyTorch | torch.compile |\n|---|---|---|---|---|")
    for name, ours, theirs, inputs in cases():
        result = ours(*inputs)
        torch.testing.assert_close(result, theirs(*inputs), rtol=1e-2, atol=1e-2)
        source = torch.randint(
            255, (sum(x.nbytes for x in (*inputs, result)) // 2,), dtype=torch.uint8, device="cuda"
        )
        copy = seconds(torch.clone, source)
        torch.compiler.reset()
        times = [
            seconds(function, *inputs) for function in (ours, theirs, torch.compile(theirs, dynamic=False))
        ]
        print(f"| {name} | {times[0] * 1e6:.0f} |", *(f"{copy / taken:.0%} |" for taken in times), flush=True)
    small = [microseconds_on_the_host(function, noise(64)) for function in (ops.Neg, torch.neg)]
    print("\nA call on 64 elements takes {:.1f} µs of the host's time, and PyTorch's {:.1f}.".format(*small))


if __name__ == "__main__":
    main()
