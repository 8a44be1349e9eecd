name: CrossEntropy
domain: com.example
doc: The loss of each row of logits, for the class that its target names.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T, target: int64}
outputs: {loss: T}
compute: |
  peak = max(x)
  picked = sum(where(position(x) == target[..., None], x, 0))
  loss = (log(sum(exp(x - peak))) + peak - picked)[..., 0]
cuda: true
examples:
  - {inputs: {x: [[0, 0, 0], [1, 2, 3]], target: [1, 2]}, outputs: {loss: [1.098612, 0.407606]}}
