"""The memory that a long causal attention needs. It runs in a fresh process, whose peak is its own."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .. import Session
from .attention_cases import AttentionCase, flex_model, make_feed

LONG_CASE = AttentionCase("causal", "causal", "float32", 8, 8, 16384, 16384, 64)
PROB_MODS = {"none": "", "square root": "t = Sqrt(s)"}


def _status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _measure(prob_mod: str, threads: int) -> int:
    feed = make_feed(LONG_CASE)
    model = flex_model(LONG_CASE, feed, prob_mod)
    before = _status_bytes("VmRSS")
    (output,) = Session(model, threads).run(None, feed)
    return _status_bytes("VmHWM") - before - int(output.nbytes)


def extra_bytes(prob_mod: str, threads: int) -> int:
    """The peak of resident memory while the model loads and runs, beyond the inputs and the output."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, PROB_MODS[prob_mod], threads).result()
