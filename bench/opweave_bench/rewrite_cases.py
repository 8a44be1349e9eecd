"""What `rewrite=True` gains and costs, and what `out=` saves a decoder."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnx

from opweave import Session

from . import real_models
from .measure import race
from .peers import onnxruntime_session

_CACHED_TOKENS = 3000
_STEPS = {
    "attention alone": "(q, keys, values) => (y) { y = Attention(q, keys, values) }",
    "Attention's cache": """(q, k, v, past_keys, past_values) => (y, keys, values) {
        y, keys, values = Attention(q, k, v, "", past_keys, past_values) }""",
    "Concat": """(q, k, v, past_keys, past_values) => (y, keys, values) {
        keys = Concat<axis = 2>(past_keys, k) values = Concat<axis = 2>(past_values, v)
        y = Attention(q, keys, values) }""",
}


def text_models(threads: int, rounds: int) -> Iterator[tuple[str, list[float]]]:
    """Times without `rewrite`, with it, and in ONNX Runtime: of loading, and then of runs."""
    for name, source in real_models.TEXT_MODELS.items():
        for exporter in ("dynamo", "TorchScript"):
            path = real_models.exported_path(name, exporter == "dynamo")
            loaders = [
                partial(load, path, threads)
                for load in (Session, partial(Session, rewrite=True), onnxruntime_session)
            ]
            yield f"{name}, {exporter}, loading", race(loaders, 1, 0)
            sessions = [load() for load in loaders]
            for size in ((1, 16), (1, 128), (3, 37)):
                runs = [partial(session.run, None, source.feed(*size)) for session in sessions]
                yield f"{name}, {exporter}, {size[0]} x {size[1]}", race(runs, rounds)


def decoding_steps(threads: int, rounds: int) -> dict[str, float]:
    """One token of 32 heads of 128, on a cache of 8 heads that has room to grow."""
    random = np.random.default_rng(0)
    keys, values = random.standard_normal((2, 1, 8, 4096, 128), np.float32)
    k, v = random.standard_normal((2, 1, 8, 1, 128), np.float32)
    query = {"q": random.standard_normal((1, 32, 1, 128), np.float32)}
    present = {"keys": keys[:, :, : _CACHED_TOKENS + 1], "values": values[:, :, : _CACHED_TOKENS + 1]}
    feed = query | {"k": k, "v": v} | {f"past_{name}": array[:, :, :-1] for name, array in present.items()}
    calls: dict[str, Callable[[], object]] = {}
    for name, graph in _STEPS.items():
        session = Session(
            onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 23]> step {graph}'), threads
        )
        if not calls:
            calls[name] = partial(session.run, None, query | present)
            continue
        calls[f"{name}, with out"] = partial(session.run, ["y"], feed, out=present)
        calls[f"{name}, copied"] = partial(session.run, None, feed)
    return dict(zip(calls, race(list(calls.values()), rounds), strict=True))
