"""Models that ONNX Runtime's tools have quantised or optimised, each with its float original."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from . import real_models
from .model_files import Feed, cached, downloaded, require
from .network import Network
from .vision_models import VISION_MODELS


@dataclass(frozen=True)
class DerivedModel:
    name: str
    derive: Callable[[], Path]
    original: Callable[[], Path]
    feed_of: Callable[[int], Feed]
    batches: tuple[int, ...] = (1, 8)
    tolerance: float = 0.25
    """One quantised value that rounds the other way changes the outputs about as much as quantising does."""

    def path(self, dynamo: bool = False) -> Path:
        return self.derive()

    def feed(self, batch: int = 1) -> Feed:
        return self.feed_of(batch)


def _quantize(network: Network, form: str, path: Path) -> None:
    """With the tool's defaults, but for uint8 activations in QOperator, as it advises for x86-64."""
    tools = require("onnxruntime.quantization", network.name)
    feeds = iter([dict(network.feed(4))])
    tools.quantize_static(
        network.path(),
        path,
        SimpleNamespace(get_next=partial(next, feeds, None)),
        quant_format=tools.QuantFormat[form],
        activation_type=tools.QuantType.QInt8 if form == "QDQ" else tools.QuantType.QUInt8,
    )


def _quantized(network: Network, form: str) -> DerivedModel:
    name = f"{network.name}-{form.lower()}"
    derive = partial(cached, f"{name}.onnx", partial(_quantize, network, form))
    return DerivedModel(name, derive, network.path, network.feed)


def _bert() -> Path:
    return real_models.exported_path("bert", dynamo=False)


def _optimize_bert(path: Path) -> None:
    optimizer = require("onnxruntime.transformers.optimizer", "bert-optimized")
    optimizer.optimize_model(str(_bert()), "bert", 12, 768).save_model_to_file(str(path))


QUANTIZED_MODELS = (
    DerivedModel(
        "minilm-int8",
        partial(downloaded, real_models.MINILM, "onnx/model_quantized.onnx"),
        real_models.minilm_path,
        partial(real_models.minilm_feed, tokens=128),
    ),
    *(_quantized(network, form) for network in VISION_MODELS[:2] for form in ("QDQ", "QOperator")),
    DerivedModel(
        "bert-optimized",
        partial(cached, "bert-optimized.onnx", _optimize_bert),
        _bert,
        partial(real_models.TEXT_MODELS["bert"].feed, tokens=128),
        batches=(1,),
        tolerance=1e-4,
    ),
)
