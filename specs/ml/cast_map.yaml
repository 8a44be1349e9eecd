name: CastMap
domain: ai.onnx.ml
doc: The values of a map with int64 keys, in the order of the keys, as one row.
types: {T: [float32, string], U: [float32, int64, string]}
inputs:
  x: {type: T, kind: map}
outputs: {y: U}
attributes:
  cast_to: {type: string, choices: [TO_FLOAT, TO_STRING, TO_INT64], default: TO_FLOAT}
  map_form: {type: string, choices: [DENSE, SPARSE], default: DENSE, doc: SPARSE puts each value in the column that its key names.}
  max_map: {type: int, default: 1, doc: The length of a sparse row.}
handwritten: true
