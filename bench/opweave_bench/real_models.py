"""Published transformers, as ONNX files with inputs to match."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .model_files import Export, downloaded, exported, pretrained

MINILM = "Xenova/all-MiniLM-L6-v2"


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

    def export(self) -> Export:
        """Maps `input_ids` and `attention_mask` to one output, with no key-value cache."""
        model = pretrained(self.loader, self.hub_name)
        model.config.use_cache = False
        return Export(model, self.feed(2, 8), {0: "batch", 1: "tokens"}, (self.output,))


TEXT_MODELS = {
    "minilm": TextModel("sentence-transformers/all-MiniLM-L6-v2", 30522),
    "bert": TextModel("google-bert/bert-base-uncased", 30522),
    "flan-t5-encoder": TextModel("google/flan-t5-small", 32128, "T5EncoderModel"),
    "distilgpt2": TextModel("distilbert/distilgpt2", 50257, "AutoModelForCausalLM", "logits"),
}


def minilm_path() -> Path:
    """The publisher's own export (90 MB), downloaded on first use into the Hugging Face cache."""
    return downloaded(MINILM, "onnx/model.onnx")


def exported_path(name: str, dynamo: bool = True) -> Path:
    """One of TEXT_MODELS from either of PyTorch's exporters, made once and kept in the user's cache."""
    return exported(name, TEXT_MODELS[name].export, dynamo)


def distilgpt2_path() -> Path:
    return exported_path("distilgpt2")


def minilm_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 512 tokens."""
    feed = TEXT_MODELS["minilm"].feed(batch, tokens, seed)
    return feed | {"token_type_ids": np.zeros((batch, tokens), np.int64)}


def distilgpt2_feed(batch: int, tokens: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The model takes up to 1,024 tokens."""
    return TEXT_MODELS["distilgpt2"].feed(batch, tokens, seed)
