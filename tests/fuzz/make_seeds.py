"""Writes the fuzzers' first inputs into FOLDER/model and FOLDER/cache. Usage: make_seeds.py FOLDER."""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import opweave
from opweave import conformance
from opweave_codegen.check.catalogue import builtin_catalogue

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


def self_contained(model, inputs, prefix):
    """With its inputs as initializers, no declared types, and names that no other seed has."""
    graph = model.graph
    for value, array in zip(graph.input, inputs, strict=False):
        tensor = array if isinstance(array, onnx.TensorProto) else numpy_helper.from_array(np.asarray(array))
        graph.initializer.add().CopyFrom(tensor)
        graph.initializer[-1].name = value.name
    for value in (*graph.input, *graph.output):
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


def example_models():
    """The specs' examples, which also cover the operators that ONNX has no cases for."""
    for operator in builtin_catalogue().operators():
        if any(item.attribute for item in operator.signature.inputs):
            continue
        for example in operator.examples:
            if not all(isinstance(item, np.ndarray) for item in example.inputs):
                continue
            inputs = [f"x{index}" for index in range(len(example.inputs))]
            outputs = [f"y{index}" for index in range(len(example.outputs))]
            domain = operator.domains[0]
            node = onnx.helper.make_node(operator.name, inputs, outputs, domain=domain, **example.attributes)
            declared = (
                [*map(onnx.helper.make_empty_tensor_value_info, names)] for names in (inputs, outputs)
            )
            opsets = [onnx.helper.make_opsetid(domain, operator.signature.since)]
            yield (
                onnx.helper.make_model(onnx.helper.make_graph([node], "", *declared), opset_imports=opsets),
                example.inputs,
            )


def written_models():
    """What neither of those has."""
    for text in WRITTEN:
        header = '<ir_version: 10, opset_import: ["": 21, "local": 1, "ai.onnx.ml": 3]> model'
        yield (
            onnx.parser.parse_model(f"{header} (x, n) => (y) {text}"),
            [np.ones((3, 2), np.float32), np.int64(2)],
        )


def main(folder):
    for name in ("model", "cache"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    models = [*node_models(), *example_models(), *written_models()]
    for number, (model, inputs) in enumerate(models):
        content = self_contained(model, inputs, f"{number}").SerializeToString()
        if len(content) <= LARGEST_BYTES:
            (folder / f"model/seed{number}").write_bytes(content)
    os.environ["OPWEAVE_TUNING_CACHE"] = str(folder / "cache/seed")
    opweave.tuning.tune(["Not"], threads=2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
