"""Builds soft_cap.yaml, runs it in ONNX Runtime, and times it beside the same three standard nodes."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from opweave.cli import main, terminal
from opweave_bench.measure import best_time

HEADER = '<ir_version: 9, opset_import: ["": 18, "com.example": 1]> cap (float[N] x) => (float[N] y)'
GRAPHS = {
    "Div, Tanh and Mul": "<float limit = {30}> { a = Div(x, limit) b = Tanh(a) y = Mul(limit, b) }",
    "SoftCap": "{ y = com.example.SoftCap<limit = 30.0>(x) }",
}


def time_in_onnxruntime(graph: str, library: Path, x: np.ndarray) -> tuple[float, np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library))
    model = onnx.parser.parse_model(f"{HEADER} {graph}").SerializeToString()
    run = partial(onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run, None, {"x": x})
    return best_time(run, 0.5), run()[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "libsoft_cap.so")
        if main(["build", str(Path(__file__).with_name("soft_cap.yaml")), "-o", str(library)]) != 0:
            sys.exit(1)
        x = 50 * np.random.default_rng(0).standard_normal(1 << 22, np.float32)
        results = {name: time_in_onnxruntime(graph, library, x) for name, graph in GRAPHS.items()}
    (unfused, expected), (fused, actual) = results.values()
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)
    print(f"\nIn ONNX Runtime {onnxruntime.__version__}, on {x.size:,} floats, with the same results:")
    for name, (seconds, _) in results.items():
        print(f"  {name:18} {terminal.duration(seconds)}")
    print(f"SoftCap is {unfused / fused:.1f} times as fast")
