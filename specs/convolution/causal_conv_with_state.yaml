name: CausalConvWithState
domain: ai.onnx
since: 27
doc: A depthwise convolution over time that sees no later sample, and can go on from where an earlier call ended.
types: {T: [float32, float16, bfloat16]}
inputs:
  input: {type: T, doc: "[batch, channels, length]"}
  weight: {type: T, doc: "[channels, 1, taps]"}
  bias: {type: T, optional: true}
  past_state: {type: T, optional: true, doc: "[batch, channels, (taps - 1) * dilation]; zeros by default"}
outputs:
  output: T
  present_state: {type: T, doc: The past_state of the next call.}
attributes:
  activation: {type: string, choices: [none, silu, swish], default: none}
  dilation: {type: int, default: 1}
handwritten: true
traits: [reads_strides]
prepacks: [weight, bias]
tuning: {profile: compute_bound, group: convolution}
sample: {input: [1, 24, n], weight: [24, 1, 4]}
examples:
  - inputs: {input: [[[1, 2, 3], [4, 5, 6]]], weight: [[[10, 1]], [[1, -1]]], bias: [100, 0]}
    outputs: {output: [[[101, 112, 123], [-4, -1, -1]]], present_state: [[[3], [6]]]}
  - inputs: {input: [[[3]]], weight: [[[100, 10, 1]]], past_state: [[[1, 2]]]}
    outputs: {output: [[[123]]], present_state: [[[2, 3]]]}
