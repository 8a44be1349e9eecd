name: SoftmaxCrossEntropyLoss
domain: ai.onnx
since: 12
doc: NegativeLogLikelihoodLoss of the LogSoftmax along axis 1.
types: {T: [floats], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs:
  scores: T
  labels: I
  weights: {type: T, optional: true, doc: One for each class.}
outputs:
  output: T
  log_prob: {type: T, optional: true, doc: The LogSoftmax.}
attributes:
  reduction: {type: string, choices: [none, sum, mean], default: mean, doc: A mean divides by the labels' weights.}
  ignore_index: {type: int, default: 9223372036854775807, doc: A label that has no loss and no weight.}
handwritten: true
tuning: {profile: compute_bound}
examples:
  - attributes: {reduction: none}
    inputs: {scores: [[0, 0, 0], [1, 2, 3]], labels: [1, 2]}
    outputs:
      output: [1.098612, 0.407606]
      log_prob: [[-1.098612, -1.098612, -1.098612], [-2.407606, -1.407606, -0.407606]]
  - attributes: {reduction: sum, ignore_index: 0}
    inputs: {scores: [[1000, 1000], [1, 2]], labels: [1, 0], weights: [1, 2]}
    outputs: {output: 1.386294}
