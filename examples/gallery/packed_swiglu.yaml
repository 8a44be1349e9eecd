name: PackedSwiglu
domain: com.example
doc: SwiGLU on one input, whose rows hold the gate and then the value.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  gate, value = split(x, 2)
  y = silu(gate) * value
cuda: true
examples:
  - {inputs: {x: [[0, 1, 5, 2]]}, outputs: {y: [[0, 1.462117]]}}
