name: Adagrad
domain: ai.onnx.preview.training
doc: One step of Adagrad.
types: {R: [float32, float64], T: [float32, float64]}
inputs:
  r: {type: R, doc: The learning rate.}
  t: {type: int64, doc: How many steps came before.}
  x: {type: T, doc: The parameter.}
  g: {type: T, doc: Its gradient.}
  h: {type: T, doc: The sum of its squared gradients.}
outputs: {new_x: T, new_h: T}
attributes: {decay_factor: 0.0, epsilon: 1e-6, norm_coefficient: 0.0}
shared_inputs: 2
compute: |
  rate = cast(r, T) / (1 + cast(t, T) * decay_factor)
  slope = norm_coefficient * x + g
  new_h = h + slope * slope
  new_x = x - rate * slope / (sqrt(new_h) + epsilon)
examples:
  - attributes: {decay_factor: 0.5, epsilon: 0, norm_coefficient: 1}
    inputs: {r: 1, t: 2, x: [1], g: [2], h: [16]}
    outputs: {new_x: [0.7], new_h: [25]}
