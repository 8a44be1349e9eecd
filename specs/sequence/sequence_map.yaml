name: SequenceMap
domain: ai.onnx
since: 17
doc: >-
  Runs a graph on each tensor of a sequence. The core runs the graph; this kernel packs the results of each
  of its outputs into a sequence.
types: {T: [any]}
inputs:
  results: {type: T, variadic: true, optional: true}
outputs:
  sequence: {type: T, kind: sequence}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {results: [[1], [2, 3], [4]]}, outputs: {sequence: [[1], [2, 3], [4]]}}
