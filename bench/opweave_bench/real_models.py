"""Published transformers, as ONNX files with inputs to match."""

import importlib
import os
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from opweave._native import Error

MINILM = "Xenova/all-MiniLM-L6-v2"
_OPSET = 18


@dataclass(frozen=True)
class TextModel:
    hub_name: str
    vocabulary: int
    loader: str = "AutoModel"
    """The class of `transformers` that loads it."""
    output: str = "last_hidden_state"

    def feed(self, batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
        """Random tokens. The first row is full and the others are padded on the right, as in a real batch."""
        random = np.random.default_rng(seed)
        lengths = random.integers((tokens + 1) // 2, max(tokens, 2), batch)
        lengths[:1] = tokens
        return {
            "input_ids": random.integers(0, self.vocabulary, (batch, tokens), np.int64),
            "attention_mask": (np.arange(tokens) < lengths[:, None]).astype(np.int64),
        }


TEXT_MODELS = {
    "minilm": TextModel("sentence-transformers/all-MiniLM-L6-v2", 30522),
    "bert": TextModel("google-bert/bert-base-uncased", 30522),
    "flan-t5-encoder": TextModel("google/flan-t5-small", 32128, "T5EncoderModel"),
    "distilgpt2": TextModel("distilbert/distilgpt2", 50257, "AutoModelForCausalLM", "logits"),
}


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


def exported_path(name: str, dynamo: bool = True) -> Path:
    """One of TEXT_MODELS from either of PyTorch's exporters, made once and kept in the user's cache."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opweave", "models")
    path = folder / f"{name}-opset{_OPSET}{'' if dynamo else '-torchscript'}.onnx"
    if not path.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Renamed once it is whole, so that an interrupted export is never taken for a model.
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                _export(TEXT_MODELS[name], Path(scratch, path.name), dynamo)
                Path(scratch, path.name).replace(path)
        except OSError as error:
            raise Error(f"cannot write {path}: {_summary(error)}") from None
    return path


def distilgpt2_path() -> Path:
    return exported_path("distilgpt2")


def _export(source: TextModel, path: Path, dynamo: bool) -> None:
    """Writes one file that maps `input_ids` and `attention_mask` to one output, with no key-value cache."""
    torch, transformers = (_require(package, source.hub_name) for package in ("torch", "transformers"))
    if dynamo:
        _require("onnxscript", source.hub_name)
    try:
        model = getattr(transformers, source.loader).from_pretrained(source.hub_name, dtype=torch.float32)
    except Exception as error:
        raise Error(f"cannot download {source.hub_name}: {_summary(error)}") from None
    model.config.use_cache = False

    class OneOutput(torch.nn.Module):  # type: ignore[name-defined, misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.model(input_ids=input_ids, attention_mask=attention_mask)[source.output]

    example = source.feed(2, 8)
    free = {0: "batch", 1: "tokens"}
    shapes: dict[str, Any] = (
        {"dynamic_shapes": dict.fromkeys(example, free), "external_data": False, "verbose": False}
        if dynamo
        else {"dynamic_axes": dict.fromkeys([*example, source.output], free)}
    )
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                OneOutput().eval(),
                tuple(map(torch.from_numpy, example.values())),
                str(path),
                input_names=list(example),
                output_names=[source.output],
                opset_version=_OPSET,
                dynamo=dynamo,
                **shapes,
            )
    except RuntimeError as error:
        raise Error(f"cannot export {source.hub_name}: {_summary(error)}") from error


def minilm_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 512 tokens."""
    feed = TEXT_MODELS["minilm"].feed(batch, tokens, seed)
    return feed | {"token_type_ids": np.zeros((batch, tokens), np.int64)}


def distilgpt2_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 1,024 tokens."""
    return TEXT_MODELS["distilgpt2"].feed(batch, tokens, seed)
