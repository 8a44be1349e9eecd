"""SmolLM2 as ONNX Runtime's model builder writes it, with its cache in place."""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from opweave import Error, Session

from .model_files import cached, downloaded, require

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
PRECISIONS = ("fp32", "int4")
CAPACITY = 2048
STEPS = {"prompt of 128": (0, 128), "step at 128": (128, 1), "step at 2000": (2000, 1)}
"""What is timed: the tokens in the cache, and the new ones."""
TOKENS = np.random.default_rng(0).integers(10, 10_000, CAPACITY).tolist()


def _build(precision: str, folder: Path) -> None:
    require("onnxruntime_genai", SMOLLM)
    files = (
        "config.json",
        "generation_config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    )
    (source,) = {downloaded(SMOLLM, file).parent for file in files}
    command = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-e", "cpu", "-p", precision]
    command += ["-i", str(source), "-o", str(folder), "-c", str(folder.parent / "work")]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode != 0:
        raise Error(f"cannot build {SMOLLM}: {ended.stderr.strip().rpartition(chr(10))[2]}")


def smollm_path(precision: str) -> Path:
    """Built on first use, and kept in the user's cache."""
    return cached(f"smollm2-135m-{precision}", partial(_build, precision)) / "model.onnx"


class Decoder:
    """Feeds tokens to a model that keeps its keys and values in arrays of `capacity` places."""

    def __init__(self, session: Session, capacity: int, kv_heads: int = 3, head_size: int = 64) -> None:
        self.session = session
        self.length = 0
        names = [item.name for item in session.get_inputs() if item.name.startswith("past_key_values")]
        self.past = {name: np.zeros((1, kv_heads, capacity, head_size), np.float32) for name in names}
        self.present = {name.replace("past_key_values", "present"): x for name, x in self.past.items()}

    def feed(self, tokens: Sequence[int]) -> np.ndarray:
        """The logits that follow each of these tokens."""
        mask = np.ones((1, self.length + len(tokens)), np.int64)
        logits = self._run({"input_ids": np.array([tokens], np.int64), "attention_mask": mask})
        self.length += len(tokens)
        return np.asarray(logits[0])

    def feed_at(self, start: int, count: int) -> np.ndarray:
        """Cuts the cache to `start` tokens, and feeds the next of TOKENS."""
        self.length = start
        return self.feed(TOKENS[start : start + count])

    def _run(self, inputs: dict[str, np.ndarray]) -> Any:
        return self.session.run(["logits"], inputs | self.past, out=self.present)[0]


class BoundDecoder(Decoder):
    """The same for a session of ONNX Runtime."""

    def __init__(self, session: Any, capacity: int) -> None:
        super().__init__(session, capacity)
        self._binding: Any = session.io_binding()
        self._binding.bind_output("logits")
        for bind, arrays in (
            (self._binding.bind_input, self.past),
            (self._binding.bind_output, self.present),
        ):
            for name, array in arrays.items():
                bind(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)

    def _run(self, inputs: dict[str, np.ndarray]) -> Any:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.bind_output("logits")
        self.session.run_with_iobinding(self._binding)
        return self._binding.get_outputs()[0].numpy()
