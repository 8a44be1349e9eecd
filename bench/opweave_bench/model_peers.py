"""Loads a whole model into each other runtime. A call runs it, and returns its outputs in order."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import opweave

from .model_files import Feed
from .peers import Call, onnxruntime_session


def _onnxruntime(model: Path | bytes, feed: Feed, threads: int) -> Call:
    return partial(onnxruntime_session(model, threads).run, None, feed)


def _openvino(model: Path | bytes, feed: Feed, threads: int) -> Call:
    """It compiles for the feed's shapes alone, as it is fastest with fixed ones."""
    # Importing it would otherwise report to Intel.
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    # Only its convolutions heed this. `make bench-avx2` holds all of it to AVX2.
    if opweave.instruction_set() == "avx2":
        os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")
    import openvino

    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape({name: list(array.shape) for name, array in feed.items()})
    # Without the precision it may compute in bfloat16.
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
    }
    request = core.compile_model(graph, "CPU", options).create_infer_request()
    return lambda: request.infer(dict(feed), share_inputs=True, share_outputs=True).to_tuple()


MODEL_PEERS: dict[str, Callable[[Path | bytes, Feed, int], Call]] = {
    "onnxruntime": _onnxruntime,
    "openvino": _openvino,
}
