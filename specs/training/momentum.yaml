name: Momentum
domain: ai.onnx.preview.training
doc: One step of gradient descent with momentum.
types: {R: [float32, float64], T: [float32, float64]}
inputs:
  r: {type: R, doc: The learning rate.}
  t: {type: int64, doc: How many steps came before.}
  x: {type: T, doc: The parameter.}
  g: {type: T, doc: Its gradient.}
  v: {type: T, doc: Its momentum.}
outputs: {new_x: T, new_v: T}
attributes:
  alpha: {type: float, doc: The decay of the momentum.}
  beta: {type: float, doc: "The weight of the gradient, after the first step."}
  mode: {type: string, choices: [standard, nesterov]}
  norm_coefficient: {type: float}
shared_inputs: 2
compute: |
  slope = norm_coefficient * x + g
  new_v = alpha * v + where(cast(t, T) > 0, beta * slope, slope)
  new_x = x - cast(r, T) * where(mode == "nesterov", slope + alpha * new_v, new_v)
examples:
  - attributes: {alpha: 0.5, beta: 0.25, mode: standard, norm_coefficient: 0}
    inputs: {r: 0.5, t: 1, x: [4], g: [8], v: [2]}
    outputs: {new_x: [2.5], new_v: [3]}
  - attributes: {alpha: 0.5, beta: 0.25, mode: nesterov, norm_coefficient: 1}
    inputs: {r: 0.5, t: 0, x: [4], g: [1], v: [2]}
    outputs: {new_x: [0], new_v: [6]}
