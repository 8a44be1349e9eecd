"""Attention, with its modifiers given as ONNX subgraphs, timed beside PyTorch and ONNX Runtime."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import onnx

from opweave import Error, Session, _native

from .measure import race
from .peers import Call, onnxruntime_session
from .results import Result

SOFT_CAP = 30.0
WINDOW = 256
# PyTorch's flex_attention is compiled for each case, which needs a C++ compiler and takes a while.
PEERS = ("torch", "onnxruntime", "torch-flex")

_POSITIONS = """
    zero = Constant<value_int = 0>()
    one = Constant<value_int = 1>()
    two = Constant<value_int = 2>()
    three = Constant<value_int = 3>()
    column = Constant<value_ints = [1, 1, -1, 1]>()
    row = Constant<value_ints = [1, 1, 1, -1]>()
    hidden = Constant<value_float = -inf>()
    shape = Shape(s)
    queries = Gather(shape, two)
    keys = Gather(shape, three)
    all_queries = Range(zero, queries, one)
    all_keys = Range(zero, keys, one)
    i = Reshape(all_queries, column)
    j = Reshape(all_keys, row)
"""
# Each turns the scores s into t.
SCORE_MODS = {
    "causal": _POSITIONS + "seen = GreaterOrEqual(i, j)  t = Where(seen, s, hidden)",
    "soft cap": f"cap = Constant<value_float = {SOFT_CAP}>()  a = Div(s, cap)  b = Tanh(a)  t = Mul(b, cap)",
    "ALiBi": _POSITIONS + "d = Sub(j, i)  r = Cast<to = 1>(d)  bias = Mul(r, slopes)  t = Add(s, bias)",
    "window": _POSITIONS
    + f"""
    width = Constant<value_int = {WINDOW}>()
    d = Sub(i, j)
    past = GreaterOrEqual(d, zero)
    near = Less(d, width)
    seen = And(past, near)
    t = Where(seen, s, hidden)""",
}


@dataclass(frozen=True)
class AttentionCase:
    name: str
    modifier: str | None
    element_type: str
    heads: int
    kv_heads: int
    queries: int
    keys: int
    size: int

    @property
    def shape(self) -> str:
        return f"{self.heads}/{self.kv_heads}, {self.queries}, {self.keys}, {self.size}"

    @property
    def slopes(self) -> np.ndarray:
        return (2 ** (-8 * np.arange(1, self.heads + 1) / self.heads)).astype(np.float32).reshape(1, -1, 1, 1)

    def dense_mask(self) -> np.ndarray | None:
        """What a peer takes in place of the modifier: bools for the keys that are seen, or a bias."""
        distance = np.arange(self.queries)[:, None] - np.arange(self.keys)
        if self.modifier == "ALiBi":
            return np.asarray(-distance * self.slopes, np.float32)
        if self.modifier == "window":
            return (distance >= 0) & (distance < WINDOW)
        return distance >= 0 if self.modifier == "causal" else None

    @property
    def operations(self) -> float:
        """The multiplications and additions of the two products, for the keys that are seen."""
        mask = self.dense_mask()
        share = float(mask.mean()) if mask is not None and mask.dtype == bool else 1.0
        return 4 * share * self.heads * self.queries * self.keys * self.size


CASES = (
    AttentionCase("plain", None, "float32", 12, 12, 1024, 1024, 64),
    AttentionCase("causal", "causal", "float32", 12, 12, 1024, 1024, 64),
    AttentionCase("soft cap", "soft cap", "float32", 12, 12, 1024, 1024, 64),
    AttentionCase("ALiBi", "ALiBi", "float32", 12, 12, 1024, 1024, 64),
    AttentionCase("plain", None, "float16", 12, 12, 1024, 1024, 64),
    AttentionCase(f"window of {WINDOW}", "window", "float32", 12, 12, 4096, 4096, 64),
    AttentionCase("causal prefill", "causal", "float32", 32, 8, 512, 512, 128),
    AttentionCase("decode", None, "float32", 32, 8, 1, 4096, 128),
    AttentionCase("decode", None, "float16", 32, 8, 1, 4096, 128),
)


def _model(feed: Mapping[str, np.ndarray], body: str, **constants: np.ndarray) -> bytes:
    graph = onnx.parser.parse_graph(f"attention () => () {{ {body} }}")
    for name, array in {**feed, "y": feed["q"]}.items():
        declared = onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        (graph.output if name == "y" else graph.input).append(declared)
    graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in constants.items())
    opsets = [
        onnx.helper.make_opsetid("", 23),
        *([onnx.helper.make_opsetid("ai.onnx.preview", 1)] if "Flex" in body else []),
    ]
    return bytes(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())


def flex_model(case: AttentionCase, feed: Mapping[str, np.ndarray], prob_mod: str = "") -> bytes:
    bodies = {"score_mod": SCORE_MODS.get(case.modifier or ""), "prob_mod": prob_mod}
    graphs = ", ".join(f"{name} = {name} (s) => (t) {{ {body} }}" for name, body in bodies.items() if body)
    return _model(
        feed,
        f"y = ai.onnx.preview.FlexAttention{f'<{graphs}>' if graphs else ''}(q, k, v)",
        slopes=case.slopes,
    )


def make_feed(case: AttentionCase) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    shapes = {
        "q": (case.heads, case.queries),
        "k": (case.kv_heads, case.keys),
        "v": (case.kv_heads, case.keys),
    }
    return {
        name: random.standard_normal((1, *shape, case.size), np.float32).astype(case.element_type, copy=False)
        for name, shape in shapes.items()
    }


def _onnxruntime(case: AttentionCase, feed: Mapping[str, np.ndarray], threads: int) -> Call:
    attributes = {"causal": "<is_causal = 1>", "soft cap": f"<softcap = {SOFT_CAP}>"}.get(
        case.modifier or "", ""
    )
    if not attributes and (mask := case.dense_mask()) is not None:
        feed = {**feed, "mask": mask}
    session = onnxruntime_session(_model(feed, f"y = Attention{attributes}({', '.join(feed)})"), threads)
    return lambda: session.run(None, feed)[0]


def _torch(case: AttentionCase, feed: Mapping[str, np.ndarray], threads: int) -> Call | None:
    import torch

    if case.modifier == "soft cap":
        return None
    torch.set_num_threads(threads)
    mask = None if case.modifier == "causal" else case.dense_mask()
    return partial(
        torch.nn.functional.scaled_dot_product_attention,
        *map(torch.from_numpy, feed.values()),
        attn_mask=None if mask is None else torch.from_numpy(mask),
        is_causal=case.modifier == "causal",
        enable_gqa=case.heads != case.kv_heads,
    )


def _torch_flex(case: AttentionCase, feed: Mapping[str, np.ndarray], threads: int) -> Call | None:
    import torch
    from torch.nn.attention import flex_attention as flex

    torch.set_num_threads(threads)
    slopes = torch.from_numpy(case.slopes.ravel())
    score_mods: dict[str | None, Callable[..., Any]] = {
        "soft cap": lambda score, b, h, q, k: SOFT_CAP * torch.tanh(score / SOFT_CAP),
        "ALiBi": lambda score, b, h, q, k: score + slopes[h] * (k - q),
    }
    masks: dict[str | None, Callable[..., Any]] = {
        "causal": lambda b, h, q, k: q >= k,
        "window": lambda b, h, q, k: (q >= k) & (q - k < WINDOW),
    }
    mask = masks.get(case.modifier)
    torch.compiler.reset()
    call = partial(
        torch.compile(flex.flex_attention, dynamic=False),
        *map(torch.from_numpy, feed.values()),
        score_mod=score_mods.get(case.modifier),
        block_mask=flex.create_block_mask(mask, None, None, case.queries, case.keys, "cpu") if mask else None,
        enable_gqa=case.heads != case.kv_heads,
    )
    try:
        call()
    except RuntimeError:
        # It cannot be compiled for every case, or on every machine.
        return None
    return call


_PREPARE = {"torch": _torch, "onnxruntime": _onnxruntime, "torch-flex": _torch_flex}


def measure(case: AttentionCase, peers: Sequence[str], threads: int, seconds: float, rounds: int) -> Result:
    feed = make_feed(case)
    session = Session(flex_model(case, feed), threads)
    calls: dict[str, Call] = {"ours": lambda: session.run(None, feed)[0]}
    expected = calls["ours"]().astype(np.float32)
    for peer in peers:
        if call := _PREPARE[peer](case, feed, threads):
            # ALiBi adds up to 600, which costs float32 three digits.
            slack = 5e-3 if case.element_type == "float16" else 1e-3 if case.modifier == "ALiBi" else 1e-4
            if not np.allclose(np.asarray(call(), np.float32), expected, rtol=slack, atol=slack):
                raise Error(f"{peer} disagrees with opweave on attention: {case.name}, {case.element_type}")
            calls[peer] = call
    fma_operations = _native.run_fma_loop()
    calls["limit"] = _native.run_fma_loop
    times = dict(zip(calls, race(list(calls.values()), rounds, seconds), strict=True))
    ours, limit = times.pop("ours"), times.pop("limit") * case.operations / fma_operations
    return Result(
        "attention",
        "FlexAttention",
        case.element_type,
        f"{case.name} {case.shape}",
        0,
        ours,
        times,
        limit,
        operations=case.operations,
    )
