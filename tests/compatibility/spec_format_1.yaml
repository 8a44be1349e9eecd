# A spec as users store it. Never edit it: a later release must read it as it is.
name: Stored
domain: com.example
other_domains: [org.example]
since: 2
doc: Uses each key of a formula's spec.
types: {T: [float32, bfloat16, int32]}
types_since: {3: [bfloat16]}
inputs:
  x: T
  floor: {type: T, default: -inf, doc: The least result.}
outputs: {y: T, was_raised: bool}
attributes:
  gain: {type: int, default: 2, other_names: [factor]}
  mode: {type: string, choices: [scale, shift], default: scale, ignore_case: true, codes: [1, 2]}
  negative: {type: bool, default: false}
ignored_attributes: [consumed_inputs]
broadcast: unidirectional
compute:
  floats: |
    moved = where(mode == "scale", x * gain, x + gain) + 1e-1 * tanh(x - x)
    y = max(-moved if negative else moved, floor)
    was_raised = moved < floor
  integers: |
    y = max(Neg(x) // gain, floor)
    was_raised = Neg(x) // gain < floor
cuda: true
max_ulp: 4
tuning:
  profile: compute_bound
  abi: 2
  parameters:
    task_bytes: {type: int, default: 0x1_0000, min: 4096}
examples:
  - {inputs: {x: [1.5, -3], floor: 0}, outputs: {y: [3, 0], was_raised: [false, true]}}
  - attributes: {mode: shift, negative: true}
    inputs: {x: [[1], [2]], floor: -9}
    outputs: {y: [[-3], [-4]], was_raised: [[false], [false]]}
  - {types: {T: int32}, inputs: {x: [7], floor: -9}, outputs: {y: [-4], was_raised: [false]}}
