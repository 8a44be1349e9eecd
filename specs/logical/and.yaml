name: And
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes}
doc: True where both inputs are true.
inputs: {x: bool, y: bool}
outputs: {z: bool}
compute: z = x and y
cuda: true
examples:
  - inputs: {x: [false, false, true, true], y: [false, true, false, true]}
    outputs: {z: [false, false, false, true]}
