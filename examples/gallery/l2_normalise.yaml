name: L2Normalise
domain: com.example
doc: Scales to a length of 1 along an axis.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes: {axis: -1, eps: 1e-12}
compute: y = x * (1 / max(sqrt(sum(x ** 2, axis=axis)), eps))
cuda: true
examples:
  - {inputs: {x: [[3, 4], [0, 0]]}, outputs: {y: [[0.6, 0.8], [0, 0]]}}
