name: Range
domain: ai.onnx
since: 11
doc: The numbers from start up to but not including limit, delta apart.
types: {T: [floats, int16, int32, int64]}
types_since: {27: [float16, bfloat16]}
inputs: {start: T, limit: T, delta: T}
outputs: {output: T}
handwritten: true
ignored_attributes: [stash_type]
examples:
  - types: {T: int32}
    inputs: {start: 10, limit: 3, delta: -3}
    outputs: {output: [10, 7, 4]}
  - {inputs: {start: 0, limit: 1, delta: 0.25}, outputs: {output: [0, 0.25, 0.5, 0.75]}}
