name: Softplus
domain: ai.onnx
since: 1
doc: A smooth Relu, log(1 + exp(x)).
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = max(x, 0) + log1p(exp(-abs(x)))
max_ulp: 6
gradient: grad_x = sigmoid(x) * grad_y
cuda: true
examples:
  - {inputs: {x: [0, 100, -20]}, outputs: {y: [0.693147, 100, 2.061154e-9]}}
