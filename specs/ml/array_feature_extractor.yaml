name: ArrayFeatureExtractor
domain: ai.onnx.ml
since: 1
doc: Picks positions of the last axis. A single row becomes a matrix of one row.
types: {T: [float32, float64, int32, int64, string]}
inputs: {x: T, indices: int64}
outputs: {y: T}
handwritten: true
sample: {x: [n, 64], indices: [64]}
examples:
  - {inputs: {x: [[1, 2, 3], [4, 5, 6]], indices: [2, 0]}, outputs: {y: [[3, 1], [6, 4]]}}
  - {inputs: {x: [a, b, c], indices: [1]}, outputs: {y: [[b]]}}
