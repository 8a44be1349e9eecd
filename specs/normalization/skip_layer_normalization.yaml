name: SkipLayerNormalization
domain: com.microsoft
doc: LayerNormalization of input + skip + bias, over the last axis.
types: {T: [floats]}
inputs:
  input: T
  skip: T
  gamma: T
  beta: {type: T, default: -0.0}
  bias: {type: T, default: -0.0}
outputs:
  output: T
  mean: {type: float32, optional: true}
  inv_std_var: {type: float32, optional: true}
  input_skip_bias_sum: {type: T, optional: true}
attributes:
  epsilon: {type: float, default: 1.0e-12, doc: Added under the square root.}
compute: |
  input_skip_bias_sum = input + skip + bias
  origin = first(input_skip_bias_sum)
  offset = mean(input_skip_bias_sum - origin)
  centred = (input_skip_bias_sum - origin) - offset
  inverse = rsqrt(mean(centred ** 2) + epsilon)
  inv_std_var = cast(inverse, float32)
  output = centred * inverse * gamma + beta
  mean = cast(origin + offset, float32)
tuning: {profile: compute_bound}
sample: {input: [n, 256], skip: [n, 256], gamma: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {input: [[1, 2]], skip: [[0, 5]], gamma: [5, 10]}
    outputs: {output: [[-5, 10]]}
