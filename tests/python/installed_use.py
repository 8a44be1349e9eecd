"""Uses an installed opweave in each of its ways. It needs onnxruntime and PyTorch, and no checkout."""

import numpy as np
import onnx
import onnxruntime
import torch

import opweave

SPEC = """{name: Cube, domain: org.new, types: {T: [float32]}, inputs: {x: T}, outputs: {y: T},
  compute: y = x * x * x}"""
MODEL = """<ir_version: 10, opset_import: ["": 21]>
model (float[2] x, string[1] text) => (float[2] y, bool[1] is_word) {
    y = Relu(x)
    is_word = RegexFullMatch<pattern = "[a-z]+">(text)
}"""

options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
opweave.add_ort_provider(options)
model = onnx.parser.parse_model(MODEL).SerializeToString()
session = onnxruntime.InferenceSession(model, options, enable_fallback=False)
x = np.float32([-3, 4])
assert [item.tolist() for item in session.run(None, {"x": x, "text": np.array(["ab"])})] == [[0, 4], [True]]

assert opweave.define(SPEC).Cube(x).tolist() == [-27, 64]

leaf = torch.tensor(x, requires_grad=True)
opweave.torch.define(SPEC).Cube(leaf).sum().backward()
assert leaf.grad.tolist() == [27, 48]
print("the provider, define and a gradient work")
