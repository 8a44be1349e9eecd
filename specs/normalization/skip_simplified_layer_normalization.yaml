name: SkipSimplifiedLayerNormalization
domain: com.microsoft
doc: RMSNormalization of input + skip + bias, over the last axis. Its mean is 0.
types: {T: [floats]}
inputs:
  input: T
  skip: T
  gamma: T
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
  inverse = rsqrt(mean(input_skip_bias_sum ** 2) + epsilon)
  inv_std_var = cast(inverse, float32)
  output = input_skip_bias_sum * inverse * gamma
  mean = 0 * inv_std_var
tuning: {profile: compute_bound}
sample: {input: [n, 256], skip: [n, 256], gamma: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {input: [[1, 2]], skip: [[0, 5]], gamma: [5, 10]}
    outputs: {output: [[1, 14]]}
