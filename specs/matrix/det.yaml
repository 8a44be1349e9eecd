name: Det
domain: ai.onnx
since: 11
doc: The determinant of each matrix, by elimination with partial pivoting in float64.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
handwritten: true
tuning: {profile: compute_bound}
examples:
  - {inputs: {x: [[[0, 1], [2, 3]], [[1, 2], [2, 4]]]}, outputs: {y: [-2, 0]}}
