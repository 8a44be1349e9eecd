name: Tile
domain: ai.onnx
since: 1
doc: Repeats the input along one axis.
types: {T: [float32, float64, float16], N: [int64, float32, float64, float16]}
inputs: {input: T, tiles: N, axis: N}
outputs: {output: T}
handwritten: true
examples:
  - {inputs: {input: [[1, 2]], tiles: 2, axis: 1}, outputs: {output: [[1, 2, 1, 2]]}}
