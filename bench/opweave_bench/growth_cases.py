"""Jobs of any size. Each function takes the size, does what should not be timed, and returns the job."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

import opweave
from opweave.cli import main

from . import decoder

Job = Callable[[], Any]
_OPSETS = '<ir_version: 10, opset_import: ["": 23, "ai.onnx.ml": 3]>'
_IMAGE = "float[1, 4, 4, 4]"
_SCALARS = "float s = {0.5}, uint8 z = {3}, bool yes = {1}, int64[1] zero = {0}, int64[1] one = {1}"

# The text of a layer from {x} to {y}. Its own names end in {n}, and w{n} is a weight of the shape beside it.
_LAYERS: dict[str, tuple[str, tuple[int, ...]]] = {
    "elementwise": ("a{n} = Mul({x}, w{n}) {y} = Tanh(a{n})", (4,)),
    "one weight": ("a{n} = MatMul({x}, w0) {y} = Add(a{n}, x0)", (4, 4)),
    "one input": ("a{n} = MatMul(x0, w{n}) {y} = Add(a{n}, {x})", (4, 4)),
    "convolutions": ("a{n} = Conv({x}, w{n}) b{n} = Relu(a{n}) {y} = Add(b{n}, {x})", (4, 4, 1, 1)),
    "quantised": (
        "q{n} = QuantizeLinear({x}, s, z) d{n} = DequantizeLinear(q{n}, s, z) {y} = Sigmoid(d{n})",
        (1,),
    ),
    "rows": ("m{n} = ReduceMean({x}, one) d{n} = Sub({x}, m{n}) {y} = Softmax(d{n})", (1,)),
    "attention": (
        "t{n} = Transpose<perm = [0, 1, 3, 2]>({x}) p{n} = MatMul({x}, t{n}) e{n} = Softmax(p{n}) "
        "{y} = MatMul(e{n}, x0)",
        (1,),
    ),
    "shapes": ("l{n} = Shape({x}) f{n} = Flatten({x}) {y} = Reshape(f{n}, l{n})", (1,)),
    "views": ("t{n} = Transpose({x}) {y} = Slice(t{n}, zero, four)", (1,)),
    "branches": (
        "{y} = If(yes) <then_branch = t () => (a{n}) {{ a{n} = Neg({x}) }},"
        "else_branch = e () => (b{n}) {{ b{n} = Add({x}, w{n}) }}>",
        (4,),
    ),
}


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).random(shape, np.float32)


def _parsed(graph: str, **weights: np.ndarray) -> bytes:
    model = onnx.parser.parse_model(f"{_OPSETS} {graph}")
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return bytes(model.SerializeToString())


def _load_and_run(model: bytes, feed: dict[str, np.ndarray]) -> Job:
    return lambda: opweave.Session(model, threads=1, rewrite=True).run(None, feed)


def _layers(kind: str, count: int) -> Job:
    text, shape = _LAYERS[kind]
    nodes = "\n".join(text.format(x=f"x{n}", y=f"x{n + 1}", n=n) for n in range(count))
    weights = {
        f"w{n}": _noise(*shape) / (n + 4) for n in range(count) if f"w{n}" in text.format(x=0, y=0, n=n)
    }
    graph = f"layers ({_IMAGE} x0) => (x{count}) <{_SCALARS}, int64[1] four = {{4}}> {{ {nodes} }}"
    return _load_and_run(_parsed(graph, **weights), {"x0": _noise(1, 4, 4, 4)})


def _side_by_side(join: str, count: int) -> Job:
    """So many inputs, each with a node and an output of its own, and one node that reads them all."""
    inputs = ", ".join(f"float[4] x{n}" for n in range(count))
    outputs = ", ".join(f"y{n}" for n in range(count))
    nodes = "\n".join(f"y{n} = Neg(x{n})" for n in range(count))
    graph = f"wide ({inputs}) => (all, {outputs}) {{ {nodes} all = {join}({outputs}) }}"
    return _load_and_run(_parsed(graph), dict.fromkeys((f"x{n}" for n in range(count)), _noise(4)))


def _causal_attention(tokens: int) -> Job:
    q = _noise(1, 2, tokens, 64)
    return partial(opweave.ops.Attention, q, q, q, is_causal=1)


def _window(tokens: int) -> Job:
    q = _noise(1, 2, tokens, 64)
    return partial(opweave.ops.FlexAttention, q, q, q, score_mod="where(0 <= q - k < 256, score, -inf)")


def _prompt(tokens: int) -> Job:
    model = decoder.Decoder(opweave.Session(decoder.smollm_path("int4"), 1, rewrite=True), tokens)
    return partial(model.feed_at, 0, tokens)


def _recurrence(steps: int) -> Job:
    return partial(opweave.ops.LSTM, _noise(steps, 1, 64), _noise(1, 256, 64), _noise(1, 256, 64) / 64)


def _image_layers(rows: int) -> Job:
    graph = """image (float[1, 16, h, 256] x) => (y) <float[4] twice = {1, 1, 2, 2}> {
        a = Conv<pads = [1, 1, 1, 1]>(x, dense) b = Conv<group = 16>(a, depthwise)
        c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b) d = Resize<mode = "linear">(c, "", twice)
        e = ConvTranspose(d, dense) y = InstanceNormalization(e, scale, scale) }"""
    model = _parsed(graph, dense=_noise(16, 16, 3, 3), depthwise=_noise(16, 1, 3, 3), scale=_noise(16))
    return _load_and_run(model, {"x": _noise(1, 16, rows, 256)})


def _forest(trees: int, depth: int, rows: int) -> Job:
    """Full trees, with their nodes numbered level by level."""
    ids = np.tile(np.arange(2 ** (depth + 1) - 1), trees)
    owners = np.repeat(np.arange(trees), 2 ** (depth + 1) - 1)
    is_leaf = ids >= 2**depth - 1
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=owners,
        nodes_nodeids=ids,
        nodes_featureids=(ids + owners) % 30,
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_values=_noise(len(ids)),
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 1),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 2),
        target_treeids=owners[is_leaf],
        target_nodeids=ids[is_leaf],
        target_ids=0 * ids[is_leaf],
        target_weights=_noise(is_leaf.sum()),
    )
    model = onnx.parser.parse_model(f"{_OPSETS} forest (float[n, 30] x) => (y) {{}}")
    model.graph.node.append(node)
    return _load_and_run(model.SerializeToString(), {"x": _noise(rows, 30)})


def _normalisation(rows: int, length: int) -> Job:
    return partial(opweave.ops.LayerNormalization, _noise(rows, length), _noise(length))


def _checked(specs: list[str]) -> Job:
    def check() -> None:
        with tempfile.TemporaryDirectory() as folder:
            for index, compute in enumerate(specs):
                ends = "types: {T: [float32]}\ninputs: {x: T}\noutputs: {y: T}"
                Path(folder, f"{index}.yaml").write_text(
                    f'name: Op{index}\ndomain: com.example\n{ends}\ncompute: "{compute}"'
                )
            if main(["check", folder]) != 0:
                raise opweave.Error("the specs of a growth case were refused")

    return check


def _long_formula(step: str, count: int) -> Job:
    lines = ["v0 = x", *(f"v{n + 1} = {step.format(f'v{n}')}" for n in range(count)), f"y = v{count}"]
    return _checked(["\\n".join(lines)])


@dataclass(frozen=True)
class GrowthCase:
    name: str
    usual_size: int
    job: Callable[[int], Job]
    work_exponent: int = 1
    """The arithmetic itself grows with this power of the size."""


GROWTH_CASES = [
    *(GrowthCase(f"nodes: layers of {kind}", 1000, partial(_layers, kind)) for kind in _LAYERS),
    GrowthCase("nodes: inputs of a Sum", 1000, partial(_side_by_side, "Sum")),
    GrowthCase("nodes: inputs of a Concat", 1000, partial(_side_by_side, "Concat<axis = 0>")),
    GrowthCase("tokens: causal attention", 2048, _causal_attention, work_exponent=2),
    GrowthCase("tokens: a window", 8192, _window),
    GrowthCase("tokens: a prompt of SmolLM2", 128, _prompt),
    GrowthCase("tokens: an LSTM", 5000, _recurrence),
    GrowthCase("pixels: rows of an image", 256, _image_layers),
    GrowthCase("trees: in a forest", 300, lambda count: _forest(count, 6, 1000)),
    GrowthCase("trees: rows for a forest", 50_000, partial(_forest, 100, 6)),
    GrowthCase("rows: of a normalisation", 16_384, lambda count: _normalisation(count, 768)),
    GrowthCase("rows: their length", 1 << 20, partial(_normalisation, 8)),
    GrowthCase("specs: files", 50, lambda count: _checked(["y = x * rsqrt(mean(x * x))"] * count)),
    GrowthCase("specs: steps of a formula", 100, partial(_long_formula, "tanh({0}) + x")),
    GrowthCase("specs: reductions of a formula", 10, partial(_long_formula, "{0} - mean({0})")),
]
