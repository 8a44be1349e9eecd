name: Sigmoid
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The logistic function, 1 / (1 + exp(-x)).
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = sigmoid(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 2, -20]}, outputs: {y: [0.5, 0.880797, 2.061154e-9]}}
