name: Threshold
domain: test
doc: Compares 16-bit floats with a number that they cannot hold.
types: {T: [float16, bfloat16]}
broadcast: none
inputs: {x: T, y: T}
outputs: {z: T}
compute: z = where(x > 0.1, x, y)
tuning:
  parameters:
    task_bytes: {type: int, default: 4096, min: 1024, max: 8192}
cuda: true
examples:
  - {types: {T: bfloat16}, inputs: {x: [0.1], y: [7]}, outputs: {z: [0.1]}}
