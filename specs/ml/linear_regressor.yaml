name: LinearRegressor
domain: ai.onnx.ml
doc: A linear function of each row, for each target.
types: {T: [float32, float64, int32, int64]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs: {y: float32}
attributes:
  coefficients: {type: floats, doc: "[targets, features]"}
  intercepts: {type: floats, default: []}
  targets: {type: int, default: 1}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], default: NONE}
handwritten: true
prepacks: []
tuning: {profile: compute_bound}
examples:
  - attributes: {coefficients: [1, 2, 0, 1], intercepts: [10, 20], targets: 2}
    inputs: {x: [[3, 4]]}
    outputs: {y: [[21, 24]]}
