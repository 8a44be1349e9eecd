"""Whole models, and their matrix products, timed beside ONNX Runtime."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opweave import Error, Session

from . import real_models
from .measure import best_time, race
from .memory import in_fresh_process, status_bytes
from .model_files import Feed
from .model_peers import MODEL_PEERS
from .peers import onnxruntime_session
from .results import Result


@dataclass(frozen=True)
class ModelCase:
    name: str
    shape: str
    make: Callable[[], tuple[Path | bytes, Feed]]
    operations: float = 0
    """The multiplications and additions of one run, if they are known."""
    tolerance: float = 1e-4
    """The largest difference from ONNX Runtime, as a share of the output's largest value."""
    suite: str = "models"
    rewrite: bool = False
    unfit_peers: tuple[str, ...] = ()
    """The peers that lack one of its operators."""


def _product(a: tuple[int, ...], b: tuple[int, ...], is_weight: bool) -> tuple[bytes, Feed]:
    random = np.random.default_rng(0)
    feed = {name: random.standard_normal(shape, np.float32) for name, shape in (("a", a), ("b", b))}
    weights = [numpy_helper.from_array(feed.pop("b"), "b")] if is_weight else []
    declare = partial(helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT, shape=None)
    node = helper.make_node("MatMul", ["a", "b"], ["y"])
    graph = helper.make_graph([node], "product", [declare(name) for name in feed], [declare("y")], weights)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10
    ).SerializeToString(), feed


def matrix_products() -> Iterator[ModelCase]:
    """Those of MiniLM and distilgpt2: by a weight, and within attention."""
    weights = [(384, 384), (384, 1536), (1536, 384), (768, 2304), (768, 3072), (3072, 768), (768, 50257)]
    products: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
        ((rows, weight[0]), weight)
        for weight in weights
        for rows in ((16, 128, 1024) if 384 in weight else (1, 16, 128))
    ]
    for heads, tokens, size in ((12, 16, 32), (12, 128, 32), (96, 128, 32), (12, 128, 64)):
        products += [
            ((heads, tokens, size), (heads, size, tokens)),
            ((heads, tokens, tokens), (heads, tokens, size)),
        ]
    for a, b in products:
        shape = " by ".join("x".join(map(str, dims)) for dims in (a, b))
        yield ModelCase(
            "MatMul",
            shape,
            partial(_product, a, b, len(b) == 2),
            2 * float(np.prod(a)) * b[-1],
            suite="products",
        )


def whole_models(with_decoder: bool) -> Iterator[ModelCase]:
    def case(
        name: str, path: Callable[[], Path], feed: Callable[[int, int], Feed], batch: int, tokens: int
    ) -> ModelCase:
        return ModelCase(name, f"{batch} x {tokens} tokens", lambda: (path(), feed(batch, tokens)))

    for size in ((1, 16), (1, 128), (8, 128)):
        yield case("MiniLM", real_models.minilm_path, real_models.minilm_feed, *size)
    for size in ((1, 16), (1, 128)) if with_decoder else ():
        yield case("distilgpt2", real_models.distilgpt2_path, real_models.distilgpt2_feed, *size)


def text_models() -> Iterator[ModelCase]:
    """Rewritten, from PyTorch's TorchScript exporter."""

    def make(name: str, batch: int, tokens: int) -> tuple[Path, Feed]:
        return real_models.exported_path(name, False), real_models.TEXT_MODELS[name].feed(batch, tokens)

    for name in real_models.TEXT_MODELS:
        for batch, tokens in ((1, 16), (1, 128), (3, 37), *([(8, 128)] if name == "minilm" else [])):
            shape = f"{batch} x {tokens} tokens"
            yield ModelCase(name, shape, partial(make, name, batch, tokens), suite="text", rewrite=True)


def largest_difference(actual: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> float:
    """As a share of its output's largest value. Infinite if a type or a shape differs."""
    differences = [
        np.abs(a - e).max() / np.abs(e).max() if (a.dtype, a.shape) == (e.dtype, e.shape) else np.inf
        for a, e in zip(actual, expected, strict=True)
    ]
    return float(np.max(differences))


def measure(
    case: ModelCase, threads: int, seconds: float, rounds: int, peers: Sequence[str] = ("onnxruntime",)
) -> Result:
    """First checks every runtime's outputs against ONNX Runtime's, even if that is not among the peers."""
    model, feed = case.make()
    peers = [name for name in peers if name not in case.unfit_peers] or ["onnxruntime"]
    calls = {name: MODEL_PEERS[name](model, feed, threads) for name in dict.fromkeys(["onnxruntime", *peers])}
    calls["opweave"] = partial(Session(model, threads, rewrite=case.rewrite).run, None, feed)
    answers = {name: call() for name, call in calls.items()}
    for name, actual in answers.items():
        difference = largest_difference(actual, answers["onnxruntime"])
        if not difference <= case.tolerance:
            raise Error(
                f"onnxruntime disagrees with {name} on {case.name}, {case.shape}, by {difference:.2g}"
            )
    ours, *others = race([calls[name] for name in ("opweave", *peers)], rounds, seconds)
    element_type, times = answers["opweave"][0].dtype.name, dict(zip(peers, others, strict=True))
    return Result(case.suite, case.name, element_type, case.shape, 0, ours, times, operations=case.operations)


def _peak_bytes(load: Callable[..., Any], model: Path | bytes, feed: Feed, threads: int) -> int:
    if load is onnxruntime_session:
        importlib.import_module("onnxruntime")
    before = status_bytes("VmRSS")
    session = load(model, threads)
    for _ in range(3):
        session.run(None, feed)
    return status_bytes("VmHWM") - before


def peak_memory(case: ModelCase, threads: int) -> list[int]:
    """What loading the model and running it three times adds to a process: ours, and ONNX Runtime's."""
    loaders = (partial(Session, rewrite=case.rewrite), onnxruntime_session)
    return [in_fresh_process(_peak_bytes, load, *case.make(), threads) for load in loaders]


def load_time(nodes: int) -> float:
    """The seconds to load and rewrite a chain of that many nodes, half with a constant of their own."""
    steps = [
        helper.make_node("Add", [f"v{index}", f"c{index}"], [f"v{index + 1}"])
        if index % 2
        else helper.make_node("LeakyRelu", [f"v{index}"], [f"v{index + 1}"], alpha=0.5)
        for index in range(nodes)
    ]
    constants = [numpy_helper.from_array(np.ones(4, np.float32), f"c{index}") for index in range(1, nodes, 2)]
    ends = [[helper.make_tensor_value_info(f"v{index}", onnx.TensorProto.FLOAT, [4])] for index in (0, nodes)]
    model = helper.make_model(helper.make_graph(steps, "chain", *ends, constants)).SerializeToString()
    return best_time(partial(Session, model, rewrite=True), 0.2)
