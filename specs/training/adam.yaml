name: Adam
domain: ai.onnx.preview.training
doc: One step of Adam.
types: {R: [float32, float64], T: [float32, float64]}
inputs:
  r: {type: R, doc: The learning rate.}
  t: {type: int64, doc: "The number of the step. At 0, the bias is not corrected."}
  x: {type: T, doc: The parameter.}
  g: {type: T, doc: Its gradient.}
  v: {type: T, doc: The running mean of its gradients.}
  h: {type: T, doc: The running mean of their squares.}
outputs: {new_x: T, new_v: T, new_h: T}
attributes: {alpha: 0.9, beta: 0.999, epsilon: 1e-6, norm_coefficient: 0.0, norm_coefficient_post: 0.0}
shared_inputs: 2
compute: |
  step = cast(t, T)
  # 1 - beta ** step would cancel in the first steps.
  correction = where(step > 0, sqrt(-expm1(step * log(beta))) / -expm1(step * log(alpha)), 1)
  slope = norm_coefficient * x + g
  new_v = alpha * v + (1 - alpha) * slope
  new_h = beta * h + (1 - beta) * (slope * slope)
  new_x = (1 - norm_coefficient_post) * (x - cast(r, T) * correction * new_v / (sqrt(new_h) + epsilon))
examples:
  - attributes: {alpha: 0.5, beta: 0.75, epsilon: 0, norm_coefficient_post: 0.5}
    inputs: {r: 0.5, t: 1, x: [4], g: [-2], v: [0], h: [0]}
    outputs: {new_x: [2.25], new_v: [-1], new_h: [1]}
