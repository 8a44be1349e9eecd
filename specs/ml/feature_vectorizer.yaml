name: FeatureVectorizer
domain: ai.onnx.ml
doc: Lays the rows of the inputs side by side, as floats.
types: {T: [float32, float64, int32, int64]}
inputs:
  x: {type: T, variadic: true}
outputs: {y: float32}
attributes:
  inputdimensions: {type: ints, doc: "The columns that each input gets. It is cut, or padded with zeros, to fit."}
handwritten: true
examples:
  - attributes: {inputdimensions: [1, 2]}
    inputs: {x: [[[1, 2], [3, 4]], [[5], [6]]]}
    outputs: {y: [[1, 5, 0], [3, 6, 0]]}
