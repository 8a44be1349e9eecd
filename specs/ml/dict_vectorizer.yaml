name: DictVectorizer
domain: ai.onnx.ml
doc: A map as one row, with a column for each key of the vocabulary. A key that the map lacks gives 0.
types: {T: [float32, float64, int64, string]}
inputs:
  x: {type: T, kind: map}
outputs: {y: T}
attributes:
  int64_vocabulary: {type: ints, default: []}
  string_vocabulary: {type: strings, default: []}
handwritten: true
prepacks: []
