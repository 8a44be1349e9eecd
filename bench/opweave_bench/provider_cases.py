"""Whole models in ONNX Runtime on our execution provider, beside its CPU provider and our own Session."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import opweave

from . import decoder, real_models, tree_cases
from .measure import race
from .memory import in_fresh_process, status_bytes
from .model_cases import largest_difference
from .model_files import Feed
from .network import Network
from .peers import Call, onnxruntime_options, onnxruntime_session
from .results import Result

Timed = tuple[Result, float]
"""The provider's time beside the CPU provider's, and the time of our own Session."""
Measure = Callable[[int, int], Iterator[Timed]]
"""Takes the threads and the rounds."""


def provider_session(model: Path | bytes, threads: int) -> Any:
    """It fails unless the provider takes the whole model."""
    import onnxruntime

    options = onnxruntime_options(threads)
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    opweave.add_ort_provider(options)
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def _sessions(model: Path | bytes, threads: int) -> list[Any]:
    ours = opweave.Session(model, threads, rewrite=True)
    return [provider_session(model, threads), onnxruntime_session(model, threads), ours]


def _timed(name: str, shape: str, calls: Sequence[Call], tolerance: float, rounds: int) -> Timed:
    """The calls are in the order of `_sessions`, and each returns a list of arrays."""
    actual, expected = calls[0](), calls[1]()
    if not (difference := largest_difference(actual, expected)) <= tolerance:
        raise opweave.Error(f"the CPU provider disagrees with ours on {name}, {shape}, by {difference:.2g}")
    on_ours, on_cpu, alone = race(calls, rounds, 0.2)
    return Result("provider", name, actual[-1].dtype.name, shape, 0, on_ours, {"onnxruntime": on_cpu}), alone


def _runs(
    name: str, model: Path | bytes, feeds: dict[str, Feed], tolerance: float, threads: int, rounds: int
) -> Iterator[Timed]:
    sessions = _sessions(model, threads)
    for shape, feed in feeds.items():
        yield _timed(name, shape, [partial(item.run, None, feed) for item in sessions], tolerance, rounds)


def minilm(threads: int, rounds: int) -> Iterator[Timed]:
    """The publisher's own export."""
    sizes = ((1, 16), (1, 128), (8, 128))
    feeds: dict[str, Feed] = {
        f"{size[0]} x {size[1]} tokens": real_models.minilm_feed(*size) for size in sizes
    }
    return _runs("MiniLM", real_models.minilm_path(), feeds, 1e-4, threads, rounds)


def text_model(name: str, dynamo: bool, threads: int, rounds: int) -> Iterator[Timed]:
    source = real_models.TEXT_MODELS[name]
    feeds: dict[str, Feed] = {
        f"{size[0]} x {size[1]} tokens": source.feed(*size) for size in ((1, 128), (3, 37))
    }
    return _runs(name, real_models.exported_path(name, dynamo), feeds, 1e-4, threads, rounds)


def network(source: Network, dynamo: bool, threads: int, rounds: int) -> Iterator[Timed]:
    feeds = {f"batch {batch}": source.feed(batch) for batch in source.batches}
    return _runs(source.name, source.path(dynamo), feeds, source.tolerance, threads, rounds)


def trees(name: str, threads: int, rounds: int) -> Iterator[Timed]:
    trained, rows = tree_cases.train(name, threads)
    sessions = _sessions(trained.model, threads)
    scores = [sessions[0].get_outputs()[-1].name]
    for count in tree_cases.ROW_COUNTS:
        calls = [partial(session.run, scores, {"X": rows[:count]}) for session in sessions]
        yield _timed(name, f"{count} rows", calls, 1e-4, rounds)


def _last_logits(model: decoder.Decoder, start: int, count: int) -> list[Any]:
    return [model.feed_at(start, count)[-1]]


def language_model(precision: str, threads: int, rounds: int) -> Iterator[Timed]:
    *hosted, alone = _sessions(decoder.smollm_path(precision), threads)
    models = [decoder.BoundDecoder(session, decoder.CAPACITY) for session in hosted]
    all_models = [*models, decoder.Decoder(alone, decoder.CAPACITY)]
    for model in all_models:
        model.feed_at(0, 2000)
    # In int4 each side rounds its activations to int8, in its own way.
    tolerance = 0.25 if precision == "int4" else 1e-4
    for shape, step in decoder.STEPS.items():
        calls = [partial(_last_logits, model, *step) for model in all_models]
        yield _timed(f"SmolLM2 {precision}", shape, calls, tolerance, rounds)


def _resident_bytes(load: Callable[[Path, int], Any], model: Path, threads: int) -> int:
    importlib.import_module("onnxruntime")
    before = status_bytes("VmRSS")
    _session = load(model, threads)
    return status_bytes("VmRSS") - before


def resident_shares(threads: int) -> dict[str, float]:
    """What a session of BERT adds to a fresh process, over the size of its file."""
    model = real_models.exported_path("bert", dynamo=False)
    return {
        name: round(in_fresh_process(_resident_bytes, load, model, threads) / model.stat().st_size, 2)
        for name, load in (("our provider", provider_session), ("CPU provider", onnxruntime_session))
    }
