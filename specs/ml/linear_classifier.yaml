name: LinearClassifier
domain: ai.onnx.ml
doc: Scores each class by a linear function. Two classes may share one, which then scores the second.
types: {T: [float32, float64, int32, int64], L: [int64, string]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs:
  y: {type: L, doc: The label of each row.}
  z: {type: float32, doc: The scores.}
attributes:
  coefficients: {type: floats, doc: "[functions, features]"}
  intercepts: {type: floats, default: []}
  classlabels_ints: {type: ints, default: []}
  classlabels_strings: {type: strings, default: []}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], default: NONE}
ignored_attributes: [multi_class]
handwritten: true
prepacks: []
tuning: {profile: compute_bound}
examples:
  - attributes: {coefficients: [1, 0, 0, 1], intercepts: [0, 0.5], classlabels_strings: [a, b]}
    inputs: {x: [[2, 1], [1, 1]]}
    outputs: {y: [a, b], z: [[2, 1.5], [1, 1.5]]}
  - attributes: {coefficients: [1], intercepts: [0], classlabels_ints: [7, 9], post_transform: LOGISTIC}
    inputs: {x: [[-1]]}
    outputs: {y: [7], z: [[0.731059, 0.268941]]}
