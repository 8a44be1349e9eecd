name: OneHotEncoder
domain: ai.onnx.ml
doc: A new last axis with a 1 at each element's category. Floats are rounded toward zero first.
types: {T: [string, int64, int32, float32, float64]}
inputs: {x: T}
outputs: {y: float32}
attributes:
  cats_int64s: {type: ints, default: []}
  cats_strings: {type: strings, default: []}
  zeros: {type: bool, default: true, doc: Whether an unknown category gives zeros rather than an error.}
handwritten: true
prepacks: []
examples:
  - {attributes: {cats_strings: [a, b]}, inputs: {x: [b, c]}, outputs: {y: [[0, 1], [0, 0]]}}
  - {attributes: {cats_int64s: [3, 1]}, inputs: {x: [1.5, 3]}, outputs: {y: [[0, 1], [1, 0]]}}
