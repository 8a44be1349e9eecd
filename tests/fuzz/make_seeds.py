"""Writes each fuzzer's first inputs into a folder of FOLDER.

Usage: make_seeds.py FOLDER, with tests/python on the path.
"""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import opweave
import spec_calls
from image_graphs import ImageGraph
from layer_graphs import LayerGraph
from microsoft_calls import CALLS, Draws
from opweave import conformance
from opweave_codegen.check.catalogue import builtin_catalogue
from quantized_graphs import QuantizedGraph
from row_formulas import random_formula
from test_microsoft_operators import model_of
from test_rewrites import KINDS

LARGEST_BYTES = 12_000
WRITTEN = [
    """{ t = local.Twice<gain = 0.5>(x) y = local.Once(t) }
    <domain: "local", opset_import: ["": 21, "local": 1]>
    Twice <gain> (x) => (y) { t = local.Once<alpha: float = @gain>(x) y = local.Once(t) }
    <domain: "local", opset_import: ["": 21]>
    Once <alpha: float = 0.1> (x) => (y) { y = LeakyRelu<alpha: float = @alpha>(x) }""",
    """{ e = SequenceEmpty()
    s = Loop<body = step (i, go, r) => (go, q) { q = SequenceInsert(r, x) }>(n, "", e)
    t = SequenceInsert(s, x, n) u = SequenceErase(t, n)
    y = ConcatFromSequence<axis = 1, new_axis = 1>(u) }""",
    """{ s = SplitToSequence<axis = 0>(x) m = SequenceMap<body = each (a, b) => (c) { c = Add(a, b) }>(s, x)
    length = SequenceLength(m) at = Sub(n, length) y = SequenceAt(m, at) }""",
    """{ t = Transpose(x) p = MatMul(x, t) a = Relu(p) m = Greater(a, p)
    w = Where(m, a, p) y = Sum(w, a, p) }""",
    """{ y = ai.onnx.ml.Scaler<offset = [1.0, 2.0], scale = [3.0, 4.0]>(x) }""",
]


MODIFIERS = [
    "where(0 <= q - k <= 9, score + slopes[h] * bias[h, (q + k) % 3], -inf)",
    "d = abs(q - k)\nnear = (d // 4 < 2) | seen[k]\nscore - 0.5 * d if near else -inf",
    "where((documents[q] == documents[k]) & ~(b > 0) and not h, 30 * tanh(score / 30), min(score, 1e-3))",
    "sqrt(max(prob, 0)) ** 2 + exp(-log(k + 1)) * (q >> 1 ^ 3)",
]
FORMULAS = [
    "y = where(flag, x * w + other, eps) / n",
    "a, b = split(x, 2)\ny = concat(a * w - b * other, interleave(b, a)[..., ::2])",
    "peak = max(x)\ny = log(sum(exp(x - peak))) + peak - sum(where(position(x) == target[..., None], x, 0))",
    "blocks = unflatten(x, 32)\ny = flatten(round(blocks / max(abs(blocks))))",
    "y = softmax(x * rsqrt(mean(x ** 2, axis=along) + eps)) + gelu(w)",
]


def self_contained(model, inputs, prefix, keeps_types):
    """With its inputs as initializers, and names that no other seed has. Passes need declared types."""
    graph = model.graph
    for value, array in zip(graph.input, inputs, strict=False):
        tensor = array if isinstance(array, onnx.TensorProto) else numpy_helper.from_array(np.asarray(array))
        graph.initializer.add().CopyFrom(tensor)
        graph.initializer[-1].name = value.name
    for value in (*graph.output, *([] if keeps_types else graph.input)):
        value.ClearField("type")
    del graph.value_info[:]
    add_prefix(graph, prefix)
    return model


def add_prefix(graph, prefix):
    for item in (*graph.input, *graph.output, *graph.initializer):
        item.name = prefix + item.name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                add_prefix(attribute.g, prefix)


def node_models():
    for case in conformance.node_cases():
        inputs = case.data_sets[0][0]
        has_only_tensors = not any(isinstance(item, list | None) for item in inputs)
        if has_only_tensors and not conformance.missing_from(case.model):
            yield case.model, inputs


def with_inputs_in_order(model, feed):
    return model, [feed[value.name] for value in model.graph.input]


def example_models():
    """The specs' examples and variations of them, which cover every operator, and the types that it takes."""
    random = np.random.default_rng(0)
    for operator in builtin_catalogue().operators():
        opset = operator.signature.since
        for example in spec_calls.examples_of(operator, opset):
            for call in (example, *(spec_calls.varied(random, example, [opset]) for _ in range(2))):
                try:
                    model, feed = spec_calls.as_model(call)
                except (ValueError, TypeError):  # Some calls, such as those with an empty list, make no node.
                    continue
                if all(isinstance(item, np.ndarray) for item in feed.values()):
                    yield with_inputs_in_order(model, feed)
    for name, draw in CALLS.items():
        for seed in range(10):
            yield with_inputs_in_order(*model_of(name, *draw(Draws(seed))))


def layer_models():
    """The patterns of the passes, and near misses."""
    for seed in range(40):
        for graph in (*(LayerGraph(kind, seed) for kind in KINDS), ImageGraph(seed), QuantizedGraph(seed)):
            yield with_inputs_in_order(graph.model(), graph.feed)


def written_models():
    """What neither of those has."""
    for text in WRITTEN:
        header = '<ir_version: 10, opset_import: ["": 21, "local": 1, "ai.onnx.ml": 3]> model'
        yield (
            onnx.parser.parse_model(f"{header} (x, n) => (y) {text}"),
            [np.ones((3, 2), np.float32), np.int64(2)],
        )


def main(folder):
    for name in ("model", "cache", "formula", "spec"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, texts in {
        "formula": MODIFIERS,
        "spec": [*FORMULAS, *("\n".join(random_formula(seed).lines) for seed in range(20))],
    }.items():
        for number, text in enumerate(texts):
            (folder / name / f"seed{number}").write_text(text)
    single_nodes = [*node_models(), *example_models(), *written_models()]
    for number, (model, inputs) in enumerate([*single_nodes, *layer_models()]):
        content = self_contained(model, inputs, f"{number}", number >= len(single_nodes)).SerializeToString()
        if len(content) <= LARGEST_BYTES:
            (folder / f"model/seed{number}").write_bytes(content)
    os.environ["OPWEAVE_TUNING_CACHE"] = str(folder / "cache/seed")
    opweave.tuning.tune(["Not"], threads=2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
