"""Two published transformers, an encoder and a decoder, as ONNX files with inputs to match."""

import importlib
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from opweave._native import Error

MINILM = "Xenova/all-MiniLM-L6-v2"
DISTILGPT2 = "distilbert/distilgpt2"
_MINILM_VOCABULARY = 30522
_DISTILGPT2_VOCABULARY = 50257
_OPSET = 18


def _require(package: str, model: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise Error(f"{model} needs the package {package}; run `pip install {package}` ({error})") from None


def _summary(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def minilm_path() -> Path:
    """The publisher's own export (90 MB), downloaded on first use into the Hugging Face cache."""
    hub = _require("huggingface_hub", MINILM)
    try:
        return Path(hub.hf_hub_download(MINILM, "onnx/model.onnx"))
    except Exception as error:  # The errors of the hub and of its HTTP client share no narrower base.
        raise Error(f"cannot download {MINILM}: {_summary(error)}") from None


def distilgpt2_path() -> Path:
    """A PyTorch export (330 MB), made on first use and kept in the user's cache folder."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opweave", "models")
    path = folder / f"distilgpt2-opset{_OPSET}.onnx"
    if not path.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Renamed once it is whole, so that an interrupted export is never taken for a model.
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                export_distilgpt2(Path(scratch, path.name))
                Path(scratch, path.name).replace(path)
        except OSError as error:
            raise Error(f"cannot write {path}: {_summary(error)}") from None
    return path


def export_distilgpt2(path: Path, dynamo: bool = True) -> None:
    """Writes one file that maps `input_ids` and `attention_mask` to `logits`, with no key-value cache.

    `dynamo` chooses between PyTorch's two exporters.
    """
    torch, transformers = (_require(package, DISTILGPT2) for package in ("torch", "transformers"))
    if dynamo:
        _require("onnxscript", DISTILGPT2)
    try:
        decoder = transformers.AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    except Exception as error:
        raise Error(f"cannot download {DISTILGPT2}: {_summary(error)}") from None

    class Logits(torch.nn.Module):  # type: ignore[name-defined, misc]
        def __init__(self) -> None:
            super().__init__()
            self.decoder = decoder

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.decoder(input_ids=input_ids, attention_mask=attention_mask, use_cache=False).logits

    example = distilgpt2_feed(2, 8)
    free = {0: "batch", 1: "tokens"}
    shapes: dict[str, Any] = (
        {"dynamic_shapes": dict.fromkeys(example, free), "external_data": False, "verbose": False}
        if dynamo
        else {"dynamic_axes": dict.fromkeys([*example, "logits"], free)}
    )
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                Logits().eval(),
                tuple(map(torch.from_numpy, example.values())),
                str(path),
                input_names=list(example),
                output_names=["logits"],
                opset_version=_OPSET,
                dynamo=dynamo,
                **shapes,
            )
    except RuntimeError as error:
        raise Error(f"cannot export {DISTILGPT2}: {_summary(error)}") from error


def _token_feed(vocabulary: int, batch: int, tokens: int, seed: int) -> dict[str, np.ndarray]:
    """Random tokens. The first row is full and the others are padded on the right, as in a real batch."""
    random = np.random.default_rng(seed)
    lengths = random.integers((tokens + 1) // 2, max(tokens, 2), batch)
    lengths[:1] = tokens
    return {
        "input_ids": random.integers(0, vocabulary, (batch, tokens), np.int64),
        "attention_mask": (np.arange(tokens) < lengths[:, None]).astype(np.int64),
    }


def minilm_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 512 tokens."""
    feed = _token_feed(_MINILM_VOCABULARY, batch, tokens, seed)
    return feed | {"token_type_ids": np.zeros((batch, tokens), np.int64)}


def distilgpt2_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 1,024 tokens."""
    return _token_feed(_DISTILGPT2_VOCABULARY, batch, tokens, seed)
