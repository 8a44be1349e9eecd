"""Speech models with the hub's weights, and recurrent layers with random ones."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .model_files import Feed, downloaded, pretrained, require
from .network import Network, TorchNetwork

_PIPER_VOICES = "rhasspy/piper-voices"
_FIVE_SECONDS = 5 * 16_000


@dataclass(frozen=True)
class PiperVoice:
    """A voice as its publisher exported it."""

    name: str
    file: str
    batches: tuple[int, ...] = (1,)
    tolerance: float = 1e-3
    """The sound is that sensitive to rounding: OpenVINO and ONNX Runtime differ by 3e-4."""

    def path(self, dynamo: bool = False) -> Path:
        return downloaded(_PIPER_VOICES, self.file)

    def settings_path(self) -> Path:
        """A JSON file with the sample rate, the scales and the number of each phoneme."""
        return downloaded(_PIPER_VOICES, f"{self.file}.json")

    def feed(self, batch: int = 1, phonemes: int = 60) -> Feed:
        """Random letters, and no noise, so that every runtime makes the same sound."""
        pad, start, end, a, z = 0, 1, 2, 14, 38
        ids = np.full((batch, 2 * phonemes + 3), pad, np.int64)
        ids[:, 2:-1:2] = np.random.default_rng(0).integers(a, z + 1, (batch, phonemes))
        ids[:, 0], ids[:, -1] = start, end
        return {
            "input": ids,
            "input_lengths": np.full(batch, ids.shape[1], np.int64),
            "scales": np.array([0, 1, 0], np.float32),
        }


def _whisper_encoder() -> Any:
    return pretrained("WhisperModel", "openai/whisper-tiny").encoder


def _two_layers(kind: str) -> Any:
    return getattr(require("torch", kind).nn, kind)(80, 256, num_layers=2, batch_first=True)


def _audio(name: str, make: Any, input_: str, shape: tuple[int, ...], output: str) -> TorchNetwork:
    return TorchNetwork(name, make, input_, shape, (output,), batches=(1,))


PIPER = PiperVoice("piper", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
AUDIO_MODELS: tuple[Network, ...] = (
    # Whisper always takes 30 seconds. A frame of features is 10 ms.
    _audio("whisper-encoder", _whisper_encoder, "input_features", (80, 3000), "last_hidden_state"),
    _audio(
        "wav2vec2",
        partial(pretrained, "Wav2Vec2ForCTC", "facebook/wav2vec2-base-960h"),
        "input_values",
        (_FIVE_SECONDS,),
        "logits",
    ),
    PIPER,
    _audio("gru", partial(_two_layers, "GRU"), "input", (500, 80), "output"),
    _audio("lstm", partial(_two_layers, "LSTM"), "input", (500, 80), "output"),
)
