"""SmolLM2 in llama.cpp, through llama-cpp-python. Build that on the machine itself, as pip does."""

import ctypes
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from opweave import Error

from .decoder import CAPACITY, SMOLLM, TOKENS
from .model_files import cached, downloaded, require


def _in_pairs(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring elements, where the checkpoint rotates halves."""
    return weights.reshape(heads, 2, -1, weights.shape[-1]).swapaxes(1, 2).reshape(weights.shape)


def _write_gguf(precision: str, path: Path) -> None:
    """Without a tokenizer. Its int4 is Q4_0 for every matrix, in blocks of 32 as in the ONNX file."""
    gguf, checkpoints = (require(name, "llama.cpp") for name in ("gguf", "safetensors.torch"))
    config = json.loads(downloaded(SMOLLM, "config.json").read_text())
    heads = {"q": config["num_attention_heads"], "k": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q"])
    writer.add_head_count_kv(heads["k"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in checkpoints.load_file(downloaded(SMOLLM, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if rotated := re.search(r"\.([qk])_proj", name):
            weights = _in_pairs(weights, heads[rotated[1]])
        kind = gguf.GGMLQuantizationType["Q4_0" if precision == "int4" and weights.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class LlamaDecoder:
    """As `decoder.Decoder`. The cache is in float16, which is llama.cpp's default."""

    def __init__(self, precision: str, threads: int) -> None:
        path = cached(f"smollm2-135m-{precision}.gguf", partial(_write_gguf, precision))
        self._api: Any = require("llama_cpp", "llama.cpp")
        require("llama_cpp._logger", "llama.cpp").set_verbose(False)
        self._api.llama_backend_init()
        self._model = self._api.llama_model_load_from_file(
            bytes(path), self._api.llama_model_default_params()
        )
        if not self._model:
            raise Error(f"llama.cpp cannot load {path}")
        settings = self._api.llama_context_default_params()
        settings.n_ctx = settings.n_batch = CAPACITY
        settings.n_threads = settings.n_threads_batch = threads
        self._context = self._api.llama_init_from_model(self._model, settings)
        self._batch = self._api.llama_batch_init(CAPACITY, 0, 1)
        self._vocabulary = self._api.llama_vocab_n_tokens(self._api.llama_model_get_vocab(self._model))

    def feed_at(self, start: int, count: int) -> np.ndarray:
        """The cache must hold the tokens before `start`, and loses those after."""
        batch = self._batch
        self._api.llama_memory_seq_rm(self._api.llama_get_memory(self._context), 0, start, -1)
        batch.n_tokens = count
        for index in range(count):
            batch.token[index], batch.pos[index] = TOKENS[start + index], start + index
            batch.n_seq_id[index], batch.seq_id[index][0], batch.logits[index] = 1, 0, True
        if status := self._api.llama_decode(self._context, batch):
            raise Error(f"llama.cpp failed with status {status}")
        logits = ctypes.cast(self._api.llama_get_logits(self._context), ctypes.POINTER(ctypes.c_float))
        return np.ctypeslib.as_array(logits, (count, self._vocabulary))

    def close(self) -> None:
        self._api.llama_batch_free(self._batch)
        self._api.llama_free(self._context)
        self._api.llama_model_free(self._model)
