name: SVMRegressor
domain: ai.onnx.ml
doc: A support vector machine. Without support vectors it is a linear function.
types: {T: [float32, float64, int32, int64]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs: {y: float32}
attributes:
  kernel_type: {type: string, choices: [LINEAR, POLY, RBF, SIGMOID], default: LINEAR}
  kernel_params: {type: floats, default: [], doc: "gamma, coef0 and the degree."}
  support_vectors: {type: floats, default: [], doc: "[vectors, features]"}
  n_supports: {type: int, default: 0}
  coefficients: {type: floats, default: []}
  rho: {type: floats, default: [], doc: "The intercept."}
  one_class: {type: bool, default: false, doc: Whether to give 1 for a positive result and -1 for any other.}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], default: NONE}
handwritten: true
prepacks: []
tuning: {profile: compute_bound}
examples:
  - attributes: {kernel_type: POLY, kernel_params: [1, 1, 2], support_vectors: [1, 2], n_supports: 2, coefficients: [1, -1], rho: [10]}
    inputs: {x: [[1], [2]]}
    outputs: {y: [[5], [-6]]}
