name: SVMClassifier
domain: ai.onnx.ml
doc: >-
  A support vector machine for each pair of classes, which vote. The scores are those of the pairs or, with prob_a and
  prob_b, the probabilities of the classes. Without support vectors it has a linear function for each class.
types: {T: [float32, float64, int32, int64], L: [int64, string]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs:
  y: {type: L, doc: The label of each row.}
  z: {type: float32, doc: The scores.}
attributes:
  kernel_type: {type: string, choices: [LINEAR, POLY, RBF, SIGMOID], default: LINEAR}
  kernel_params: {type: floats, default: [], doc: "gamma, coef0 and the degree."}
  support_vectors: {type: floats, default: [], doc: "[vectors, features]"}
  vectors_per_class: {type: ints, default: []}
  coefficients: {type: floats, default: [], doc: "[classes - 1, vectors]"}
  rho: {type: floats, default: [], doc: "The intercept of each pair."}
  prob_a: {type: floats, default: []}
  prob_b: {type: floats, default: []}
  classlabels_ints: {type: ints, default: []}
  classlabels_strings: {type: strings, default: []}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], default: NONE}
handwritten: true
prepacks: []
tuning: {profile: compute_bound}
examples:
  - attributes:
      {kernel_type: RBF, kernel_params: [1, 0, 3], support_vectors: [0, 1], vectors_per_class: [1, 1], coefficients: [1, -1],
       rho: [0], classlabels_ints: [7, 9]}
    inputs: {x: [[0], [1]]}
    outputs: {y: [7, 9], z: [[-0.632121, 0.632121], [0.632121, -0.632121]]}
