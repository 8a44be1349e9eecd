name: HardSwish
domain: ai.onnx
since: 14
doc: x times a ramp that rises from 0 at -3 to 1 at 3.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = x * (min(max(x + 3, 0), 6) * (1 / 6))
max_ulp: 3
gradient: grad_x = where(x <= -3, 0, where(x < 3, (x / 3 + 0.5) * grad_y, grad_y))
cuda: true
examples:
  - {inputs: {x: [-4, -1.5, 1.5, 5]}, outputs: {y: [0, -0.375, 1.125, 5]}}
