name: CopySign
domain: ai.opweave
doc: The magnitude of one value with the sign of another.
types: {T: [floats]}
inputs: {magnitude: T, sign: T}
outputs: {y: T}
compute: y = copysign(magnitude, sign)
cuda: true
examples:
  - {inputs: {magnitude: [1, -2, 3], sign: [-5, 5, -0.0]}, outputs: {y: [-1, 2, -3]}}
