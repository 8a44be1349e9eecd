name: Hardmax
domain: ai.onnx
since: 13
doc: 1 at the first greatest element along an axis, and 0 elsewhere.
types: {T: [floats]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: -1}
rows: {axes: axis}
compute: |
  # Not argmax, which refuses an empty axis.
  places = where(input == max(input) or isnan(input), position(input), length(input))
  output = cast(position(input) == min(places), T)
sample: {input: [n, 256]}
examples:
  - {inputs: {input: [[1, 3, 3], [5, 2, 0]]}, outputs: {output: [[0, 1, 0], [1, 0, 0]]}}
  - attributes: {axis: 0}
    inputs: {input: [[1, 3], [5, 2]]}
    outputs: {output: [[0, 1], [1, 0]]}
