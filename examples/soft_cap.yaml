name: SoftCap
domain: com.example
since: 1
doc: Squashes x smoothly into the range (-limit, limit).
types: {T: [float32, float16, bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  limit: {type: float, default: 30.0, doc: The bound.}
compute: y = limit * tanh(x / limit)
examples:
  - {inputs: {x: [0, 1000]}, outputs: {y: [0, 30]}}
