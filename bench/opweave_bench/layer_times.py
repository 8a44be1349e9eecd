"""Lines up opweave's profile of a model with ONNX Runtime's.

The two fuse and rename nodes differently. So a layer here is a node that multiplies matrices, with all the
nodes from there to the next one.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import onnx

from opweave import Session

from .model_files import Feed
from .peers import onnxruntime_session

Profile = Iterable[tuple[str, float]]
"""Each node's name and seconds, in the order that they ran."""
_PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "GRU", "LSTM", "MatMul", "RNN"}
_FIRST_LAYER = "before the first product"


def _layers_by_name(path: Path) -> dict[str, str]:
    """The layer of each node and each value."""
    graph = onnx.load(path).graph
    weights = {item.name: "x".join(map(str, item.dims)) for item in graph.initializer}
    layers: dict[str, str] = {}
    layer = _FIRST_LAYER
    for node in graph.node:
        if node.op_type in _PRODUCTS:
            layer = f"{node.name or node.output[0]} {weights.get(node.input[1], '')}".strip()
        layers |= dict.fromkeys(filter(None, [node.name, *node.output]), layer)
    return layers


def _our_profiles(path: Path, feed: Feed, threads: int, runs: int) -> Iterator[Profile]:
    session = Session(path, threads, rewrite=True)
    for _ in range(runs):
        yield [(node.name, node.seconds) for node in session.profile(feed)]


def _their_profiles(path: Path, feed: Feed, threads: int, runs: int) -> Iterator[Profile]:
    with tempfile.TemporaryDirectory() as folder:
        session = onnxruntime_session(path, threads, profile_prefix=Path(folder, "profile"))
        for _ in range(runs):
            session.run(None, feed)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    profile = []
    for event in events:
        if event["name"].endswith("_kernel_time"):
            profile.append((event["name"].removeprefix("fused "), event["dur"] * 1e-6))
        elif event["name"] == "model_run":
            yield profile
            profile = []


def _best_by_layer(profiles: Iterable[Profile], layers: Mapping[str, str]) -> dict[str, float]:
    """A new node's name usually starts with an old one. If not, it counts toward the layer before it."""
    best: dict[str, float] = {}
    for profile in profiles:
        totals: dict[str, float] = defaultdict(float)
        layer = _FIRST_LAYER
        for name, seconds in profile:
            prefixes = (name[:end] for end in range(len(name), 0, -1))
            layer = next((layers[prefix] for prefix in prefixes if prefix in layers), layer)
            totals[layer] += seconds
        best = {layer: min(total, best.get(layer, total)) for layer, total in totals.items()}
    return best


def compare(path: Path, feed: Feed, threads: int, runs: int) -> dict[str, tuple[float, float]]:
    """Each layer's best time in opweave and in ONNX Runtime, in the model's order."""
    layers = _layers_by_name(path)
    ours, theirs = (
        _best_by_layer(profiles(path, feed, threads, runs), layers)
        for profiles in (_our_profiles, _their_profiles)
    )
    return {
        layer: (ours.get(layer, 0.0), theirs.get(layer, 0.0))
        for layer in (_FIRST_LAYER, *layers.values())
        if layer in ours or layer in theirs
    }
