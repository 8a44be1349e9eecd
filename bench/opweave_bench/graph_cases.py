"""What a graph costs beyond its kernels, and what fusion saves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import onnx

from opweave import Session

from .measure import best_time
from .model_cases import ModelCase
from .model_files import Feed

_HEADER = '<ir_version: 10, opset_import: ["": 20]> graph'
_CHAIN = "t = Mul(a, b) u = Add(t, c) v = Relu(u) w = Sub(v, a) x = Mul(w, b) y = Abs(x)"
_CHAIN_ELEMENTS = 1 << 24
_NODES = 200
_TRIPS = 50


def _parsed(graph: str) -> bytes:
    return bytes(onnx.parser.parse_model(f"{_HEADER} {graph}").SerializeToString())


def _chain(dtype: str) -> tuple[bytes, Feed]:
    arrays = np.random.default_rng(0).standard_normal((3, _CHAIN_ELEMENTS), np.float32).astype(dtype)
    type_ = "float[N]" if dtype == "float32" else "float16[N]"
    model = _parsed(f"({type_} a, {type_} b, {type_} c) => ({type_} y) {{ {_CHAIN} }}")
    return model, dict(zip("abc", arrays, strict=True))


def chains() -> Iterator[ModelCase]:
    # ONNX Runtime computes float16 in float32 from end to end, where ours rounds after each node.
    for dtype, tolerance in (("float32", 0.0), ("float16", 4e-3)):
        yield ModelCase("six nodes", "16 Mi elements", partial(_chain, dtype), tolerance=tolerance)


def node_costs(seconds: float) -> dict[str, float]:
    """The whole time of a node on one element, kernel included, without fusion."""
    costs = {}
    for call in ("Add(v{}, x)", "Reshape(v{}, size)", "Transpose(v{})", "Gather(v{}, first)"):
        nodes = " ".join(f"v{index + 1} = {call.format(index)}" for index in range(_NODES))
        constants = f"<int64[1] size = {{1}}, int64[1] first = {{0}}, int64 trips = {{{_TRIPS}}}>"
        body = f"body (trip, go, v0) => (go, v{_NODES}) {{ {nodes} }}"
        graphs = {
            "": (f"(x) => (v{_NODES}) {constants} {{ v0 = Neg(x) {nodes} }}", _NODES),
            " in a Loop": (
                f'(x) => (y) {constants} {{ y = Loop<body = {body}>(trips, "", x) }}',
                _NODES * _TRIPS,
            ),
        }
        for place, (graph, count) in graphs.items():
            run = partial(Session(_parsed(graph), fuse=False).run, None, {"x": np.ones(1, np.float32)})
            costs[call.partition("(")[0] + place] = best_time(run, seconds) / count
    return costs
