name: NegativeLogLikelihoodLoss
domain: ai.onnx
since: 12
doc: The negated logarithm of the probability that each target was given. The classes are along axis 1.
types: {T: [floats], I: [int64, int32]}
types_since: {22: [bfloat16]}
inputs:
  input: {type: T, doc: Logarithms of probabilities.}
  target: I
  weight: {type: T, optional: true, doc: One for each class.}
outputs: {loss: T}
attributes:
  reduction: {type: string, choices: [none, sum, mean], default: mean, doc: A mean divides by the targets' weights.}
  ignore_index: {type: int, default: 9223372036854775807, doc: A target that has no loss and no weight.}
handwritten: true
examples:
  - attributes: {reduction: none}
    inputs: {input: [[-1, -2], [-3, -4]], target: [1, 0]}
    outputs: {loss: [2, 3]}
  - attributes: {ignore_index: -1}
    inputs: {input: [[-1, -2], [-3, -4], [-5, -6]], target: [1, 0, -1], weight: [1, 3]}
    outputs: {loss: 2.25}
