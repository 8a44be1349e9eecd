"""`opweave bench --decoding`."""

import argparse
import importlib.util
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np

from opweave import Error, Session, _native

from ..decoder import CAPACITY, PRECISIONS, STEPS, BoundDecoder, Decoder, smollm_path
from ..llama_cpp_peer import LlamaDecoder
from ..measure import race, streaming_limit
from ..memory import in_fresh_process, status_bytes
from ..peers import onnxruntime_session
from ..results import Result, Run
from .table import print_results

# The mean difference of the logits, over their deviation. In int4 each side rounds its activations to int8 in
# its own way. llama.cpp also rounds its cache to float16, and has int4 weights of its own.
_SLACK = {
    ("onnxruntime", "fp32"): 1e-4,
    ("onnxruntime", "int4"): 0.1,
    ("llama.cpp", "fp32"): 0.01,
    ("llama.cpp", "int4"): 0.5,
}


def _weight_bytes(precision: str) -> tuple[int, int]:
    """The bytes of all the weights, and of those that every step reads whole: the operands of products."""
    import onnx

    graph = onnx.load(smollm_path(precision), load_external_data=False).graph
    sizes = {
        item.name: int(np.prod(item.dims)) * onnx.helper.tensor_dtype_to_np_dtype(item.data_type).itemsize
        for item in graph.initializer
    }
    read = {
        name for node in graph.node if node.op_type.startswith(("MatMul", "Transpose")) for name in node.input
    }
    return sum(sizes.values()), sum(sizes.get(name, 0) for name in read)


def _measure(precision: str, threads: int, rounds: int) -> Iterator[Result]:
    path = smollm_path(precision)
    with ExitStack() as stack:
        peers: dict[str, Any] = {"onnxruntime": BoundDecoder(onnxruntime_session(path, threads), CAPACITY)}
        if importlib.util.find_spec("llama_cpp"):
            peers["llama.cpp"] = stack.enter_context(closing(LlamaDecoder(precision, threads)))
        ours = Decoder(Session(path, threads, rewrite=True), CAPACITY)
        expected = ours.feed_at(0, 2000)[-64:]
        for name, peer in peers.items():
            if (
                np.abs(peer.feed_at(0, 2000)[-64:] - expected).mean()
                > _SLACK[name, precision] * expected.std()
            ):
                raise Error(f"{name} disagrees with opweave on SmolLM2 in {precision}")
        # The longest cache comes first, as each step cuts llama.cpp's.
        for name, (start, count) in reversed(STEPS.items()):
            calls = [partial(decoder.feed_at, start, count) for decoder in (ours, *peers.values())]
            time, *others = race(calls, rounds, 0.3)
            limit = streaming_limit([_weight_bytes(precision)[1], 64], 0.3) if count == 1 else 0
            times = dict(zip(peers, others, strict=True))
            yield Result("decoding", "SmolLM2", precision, name, 0, time, times, limit)


def _resident_bytes(precision: str, threads: int) -> int:
    """What loading and decoding add to a process, without the cache."""
    path, before = smollm_path(precision), status_bytes("VmRSS")
    decoder = Decoder(Session(path, threads, rewrite=True), CAPACITY)
    for array in decoder.past.values():
        array.fill(0)
    for start, count in ((0, 16), (16, 1), (17, 1)):
        decoder.feed_at(start, count)
    return status_bytes("VmRSS") - before - sum(array.nbytes for array in decoder.past.values())


def run(arguments: argparse.Namespace) -> Run:
    threads = _native.get_threads()
    results = [item for name in PRECISIONS for item in _measure(name, threads, 1 if arguments.quick else 4)]
    print_results(results)
    shares = {
        name: in_fresh_process(_resident_bytes, name, threads) / _weight_bytes(name)[0] for name in PRECISIONS
    }
    print(
        "resident memory over the weights:",
        ", ".join(f"{name} {share:.2f}" for name, share in shares.items()),
    )
    return Run(results, {"decoder_memory": shares})
