"""The memory that a long causal attention needs."""

from opweave import Session

from .attention_cases import AttentionCase, flex_model, make_feed
from .memory import in_fresh_process, status_bytes

LONG_CASE = AttentionCase("causal", "causal", "float32", 8, 8, 16384, 16384, 64)
PROB_MODS = {"none": "", "square root": "t = Sqrt(s)"}


def _measure(prob_mod: str, threads: int) -> int:
    feed = make_feed(LONG_CASE)
    model = flex_model(LONG_CASE, feed, prob_mod)
    before = status_bytes("VmRSS")
    (output,) = Session(model, threads).run(None, feed)
    return status_bytes("VmHWM") - before - int(output.nbytes)


def extra_bytes(prob_mod: str, threads: int) -> int:
    """The peak of resident memory while the model loads and runs, beyond the inputs and the output."""
    return in_fresh_process(_measure, PROB_MODS[prob_mod], threads)
