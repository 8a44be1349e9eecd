name: Sign
domain: ai.onnx
since: 9
doc: 1 where x is positive, -1 where it is negative and 0 where it is zero. NaN stays NaN.
types: {T: [numbers]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute:
  unsigned: y = min(x, 1)
  numbers: y = where(x > 0, 1, where(x < 0, -1, abs(x)))
cuda: true
examples:
  - {inputs: {x: [-0.5, 0, 7, nan]}, outputs: {y: [-1, 0, 1, nan]}}
  - types: {T: uint8}
    inputs: {x: [0, 200]}
    outputs: {y: [0, 1]}
