name: ZipMap
domain: ai.onnx.ml
doc: Each row as a map from the labels to its scores.
inputs: {x: float32}
outputs:
  z: {type: float32, kind: map, doc: A sequence of maps.}
attributes:
  classlabels_int64s: {type: ints, default: []}
  classlabels_strings: {type: strings, default: []}
handwritten: true
