name: LSTM
domain: ai.onnx
since: 1
doc: A layer of long short-term memory.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: {type: T, doc: "[steps, batch, inputs]"}
  w: {type: T, doc: "[directions, 4 * hidden, inputs], for the input, output and forget gates and the candidate"}
  r: {type: T, doc: "[directions, 4 * hidden, hidden]"}
  b: {type: T, optional: true, doc: "[directions, 8 * hidden]: the bias of w, and then that of r"}
  sequence_lens: {type: int32, optional: true, doc: The steps of each sequence. y is 0 after them.}
  initial_h: {type: T, optional: true, doc: "[directions, batch, hidden]"}
  initial_c: {type: T, optional: true, doc: "[directions, batch, hidden]"}
  p: {type: T, optional: true, doc: "[directions, 3 * hidden]: the peepholes of the three gates"}
outputs:
  y: {type: T, optional: true, doc: "[steps, directions, batch, hidden]"}
  y_h: {type: T, optional: true, doc: The last hidden state.}
  y_c: {type: T, optional: true, doc: The last cell state.}
attributes:
  activations: {type: strings, default: [], doc: "Three, by default Sigmoid, Tanh and Tanh, for each direction."}
  activation_alpha: {type: floats, default: [], doc: Taken in turn by the activations that have an alpha.}
  activation_beta: {type: floats, default: [], doc: The same for beta.}
  clip: {type: float, default: .inf, doc: Bounds what enters each gate's activation.}
  direction: {type: string, choices: [forward, reverse, bidirectional], default: forward}
  hidden_size: {type: int, default: 0, doc: It must be that of the weights. 0 leaves it to them.}
  layout: {type: bool, default: false, doc: "Whether the batch is the first axis of x, y and the states."}
  output_sequence: {type: bool, default: false, doc: "Of the first opsets, and without effect."}
  input_forget: {type: bool, default: false, doc: Whether the forget gate is 1 minus the input gate.}
handwritten: true
traits: [reads_strides]
prepacks: [w, r, b, p]
tuning: {profile: compute_bound, group: recurrence}
sample: {x: [2, n, 8], w: [1, 160, 8], r: [1, 160, 40]}
examples:
  - attributes: {hidden_size: 1}
    inputs: {x: [[[1]], [[-1]]], w: [[[0], [0], [0], [50]]], r: [[[0], [0], [0], [2]]], initial_c: [[[199]]]}
    outputs: {y: [[[[0.5]]], [[[0.5]]]], y_h: [[[0.5]]], y_c: [[[49.5]]]}
  - attributes: {hidden_size: 1, layout: true, clip: 99, activations: [Sigmoid, Tanh, Tanh], activation_alpha: [1], activation_beta: [1]}
    inputs: {x: [[[1]], [[-1]]], w: [[[0], [0], [0], [0]]], r: [[[0], [0], [0], [2]]]}
    outputs: {y: [[[[0]]], [[[0]]]], y_h: [[[0]], [[0]]], y_c: [[[0]], [[0]]]}
