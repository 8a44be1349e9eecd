name: AwkwardNames
domain: test
doc: "Names that C++ reserves, and text that could end a comment or a string: */ \" ??/ é \\"
types: {T: [float32, bfloat16]}
broadcast: unidirectional
inputs: {V: T, v: T, int: T}
outputs: {Tanh: T}
attributes:
  float: {type: float, default: 1e-1}
  switch: {type: string, choices: ["a\"b", "a b", "1"], default: "1"}
  new: {type: bool, default: false}
compute: |
  errno = SubMul(V, v, int, negative=new)
  Tanh = where(switch != "a b" or float > 1, errno + float, ReplaceZero(V, by=float))
cuda: true
examples:
  - inputs: {V: [5, 0], v: 2, int: 3}
    outputs: {Tanh: [9.1, -5.9]}
  - attributes: {switch: a b, float: 0.5}
    inputs: {V: [5, 0], v: 2, int: 3}
    outputs: {Tanh: [5, 0.5]}
