"""What a vision or audio model of the benchmarks is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .model_files import Export, Feed, exported


class Network(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def batches(self) -> tuple[int, ...]:
        """The batch sizes that are timed."""

    @property
    def tolerance(self) -> float:
        """The largest difference from ONNX Runtime, as a share of an output's largest value."""

    def path(self, dynamo: bool = False) -> Path:
        """The ONNX file, from that exporter of PyTorch unless its publisher made one."""

    def feed(self, batch: int = 1) -> Feed: ...


@dataclass(frozen=True)
class TorchNetwork:
    """A PyTorch module with one input, whose first axis is a batch of any size."""

    name: str
    make: Callable[[], Any]
    input: str
    shape: tuple[int, ...]
    """Of one element of the batch."""
    outputs: tuple[str, ...] = ("logits",)
    batches: tuple[int, ...] = (1, 8)
    tolerance: float = 1e-4

    def path(self, dynamo: bool = False) -> Path:
        return exported(
            self.name, lambda: Export(self.make(), self.feed(2), {0: "batch"}, self.outputs), dynamo
        )

    def feed(self, batch: int = 1) -> Feed:
        return {self.input: np.random.default_rng(0).standard_normal((batch, *self.shape), np.float32)}
