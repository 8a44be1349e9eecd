"""Writes the model of hosted_test.cc to the given path, and prints where ONNX Runtime's library is."""

import sys
from pathlib import Path

import onnx
import onnxruntime

# For an input that is full of v, the first element of the result is 4 v + 2.
MODEL = """<ir_version: 10, opset_import: ["": 21]> hosted (float[N, K] x) => (float[N, 2] y)
<float[2, 2] w = {1, 0, 1, 0}, float[2] bias = {1, 2}, int64 trips = {1}, bool going = {1}> {
    product = MatMul(x, w)
    start = Add(product, bias)
    y = Loop<body = twice (int64 trip, bool go, float[N, 2] state) => (bool again, float[N, 2] next) {
        again = Identity(go)
        next = Add(state, start)
    }>(trips, going, start)
}"""

onnx.save(onnx.parser.parse_model(MODEL), sys.argv[1])
print(next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*")))
