name: RNN
domain: ai.onnx
since: 1
doc: A recurrent layer without gates.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: {type: T, doc: "[steps, batch, inputs]"}
  w: {type: T, doc: "[directions, hidden, inputs]"}
  r: {type: T, doc: "[directions, hidden, hidden]"}
  b: {type: T, optional: true, doc: "[directions, 2 * hidden]: the bias of w, and then that of r"}
  sequence_lens: {type: int32, optional: true, doc: The steps of each sequence. y is 0 after them.}
  initial_h: {type: T, optional: true, doc: "[directions, batch, hidden]"}
outputs:
  y: {type: T, optional: true, doc: "[steps, directions, batch, hidden]"}
  y_h: {type: T, optional: true, doc: The last hidden state.}
attributes:
  activations: {type: strings, default: [], doc: "One, by default Tanh, for each direction."}
  activation_alpha: {type: floats, default: [], doc: Taken in turn by the activations that have an alpha.}
  activation_beta: {type: floats, default: [], doc: The same for beta.}
  clip: {type: float, default: .inf, doc: Bounds what enters each gate's activation.}
  direction: {type: string, choices: [forward, reverse, bidirectional], default: forward}
  hidden_size: {type: int, default: 0, doc: It must be that of the weights. 0 leaves it to them.}
  layout: {type: bool, default: false, doc: "Whether the batch is the first axis of x, y and the states."}
  output_sequence: {type: bool, default: false, doc: "Of the first opsets, and without effect."}
handwritten: true
traits: [reads_strides]
prepacks: [w, r, b]
tuning: {profile: compute_bound, group: recurrence}
sample: {x: [2, n, 8], w: [1, 40, 8], r: [1, 40, 40]}
examples:
  - attributes: {hidden_size: 1, activations: [Relu]}
    inputs: {x: [[[1]], [[2]], [[-9]]], w: [[[2]]], r: [[[3]]], b: [[1, 0]]}
    outputs: {y: [[[[3]]], [[[14]]], [[[25]]]], y_h: [[[25]]]}
  - attributes: {hidden_size: 1, direction: reverse}
    inputs: {x: [[[0]], [[50]]], w: [[[1]]], r: [[[-50]]]}
    outputs: {y: [[[[-1]]], [[[1]]]], y_h: [[[-1]]]}
  - attributes: {hidden_size: 1, layout: true, clip: 99, activations: [Affine], activation_alpha: [2], activation_beta: [1]}
    inputs: {x: [[[1]], [[-1]]], w: [[[3]]], r: [[[1]]]}
    outputs: {y: [[[[7]]], [[[-5]]]], y_h: [[[7]], [[-5]]]}
