"""Speaks English text into a WAV file, with a Piper voice.

    apt install espeak-ng && pip install huggingface_hub
    python examples/speak.py "Hello, world." -o hello.wav

eSpeak NG turns the text into phonemes. The first run downloads the voice (60 MB).
"""

import argparse
import json
import re
import subprocess
import sys
import unicodedata
import wave
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

import opweave
from opweave_bench.audio_models import PIPER
from opweave_codegen.files import replacing

PAD, START, END = "_", "^", "$"
PAUSE_SECONDS = 0.2
# The voice's memory grows with the square of what it speaks at once.
LONGEST_SENTENCE = 1000


def spell(clause: str, language: str) -> str:
    """The clause in the phonetic alphabet, or nothing if it has no words."""
    command = ["espeak-ng", "-q", "--ipa", "-b", "1", "-v", language, "--stdin"]
    try:
        spelt = subprocess.run(command, input=clause.encode(errors="ignore"), capture_output=True, check=True)
    except FileNotFoundError:
        raise opweave.Error("the program espeak-ng is not installed; run `apt install espeak-ng`") from None
    except subprocess.CalledProcessError as error:
        raise opweave.Error(f"espeak-ng failed: {error.stderr.decode(errors='replace').strip()}") from None
    # It marks a change of language as in "(fr)".
    words = re.sub(r"\([a-z-]+\)", "", spelt.stdout.decode()).split()
    return unicodedata.normalize("NFD", " ".join(words))


def sentences_as_phonemes(text: str, language: str) -> Iterator[str]:
    """eSpeak drops the punctuation, from which the voice takes its pauses and its tune, so it is put back."""
    for sentence in re.split(r"(?<=[.!?])\s+", text.strip()):
        if len(sentence) > LONGEST_SENTENCE:
            raise opweave.Error(f"a sentence has {len(sentence)} characters; the most is {LONGEST_SENTENCE}")
        clauses = [
            phonemes + (clause[-1] if clause[-1] in ".!?,;:" else "")
            for clause in re.split(r"(?<=[,;:])\s+", sentence)
            if any(map(str.isalnum, clause)) and (phonemes := spell(clause, language))
        ]
        if clauses:
            yield " ".join(clauses)


def as_ids(phonemes: str, numbers: Mapping[str, list[int]]) -> np.ndarray:
    symbols = PAD.join([START, *(phoneme for phoneme in phonemes if phoneme in numbers), END])
    return np.array([[number for symbol in symbols for number in numbers[symbol]]], np.int64)


def synthesise(text: str) -> tuple[np.ndarray, int]:
    """Samples from -1 to 1, and how many make a second."""
    voice = json.loads(PIPER.settings_path().read_bytes())
    sentences = list(sentences_as_phonemes(text, voice["espeak"]["voice"]))
    if not sentences:
        raise opweave.Error("the text has no words to speak")
    session = opweave.Session(PIPER.path(), rewrite=True)
    rate = voice["audio"]["sample_rate"]
    scales = np.array(
        [voice["inference"][key] for key in ("noise_scale", "length_scale", "noise_w")], np.float32
    )
    pieces = []
    for phonemes in sentences:
        ids = as_ids(phonemes, voice["phoneme_id_map"])
        feed = {"input": ids, "input_lengths": np.array([ids.size], np.int64), "scales": scales}
        pieces += [session.run(None, feed)[0].ravel(), np.zeros(int(PAUSE_SECONDS * rate), np.float32)]
    return np.concatenate(pieces), rate


def write_wav(path: Path, samples: np.ndarray, rate: int) -> None:
    """The file appears whole or not at all."""
    try:
        with replacing(path.absolute()) as file, wave.open(file, "wb") as sound:
            sound.setparams((1, 2, rate, samples.size, "NONE", ""))
            sound.writeframes(np.rint(np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes())
    except (OSError, ValueError) as error:
        raise opweave.Error(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Speaks English text into a WAV file, with a Piper voice.")
    parser.add_argument("text")
    parser.add_argument("-o", "--output", type=Path, default=Path("speech.wav"), help="default: speech.wav")
    arguments = parser.parse_args()
    try:
        samples, rate = synthesise(arguments.text)
        write_wav(arguments.output, samples, rate)
    except opweave.Error as error:
        sys.exit(f"error: {error}")
    print(f"wrote {samples.size / rate:.1f} seconds to {arguments.output}")
