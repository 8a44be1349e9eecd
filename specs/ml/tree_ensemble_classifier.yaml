name: TreeEnsembleClassifier
domain: ai.onnx.ml
doc: >-
  Decision trees whose leaves add weights to the scores of classes. If there are two classes and all weights go to one, their
  sum scores the second.
types: {T: [float32, float64, int32, int64], L: [int64, string]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs:
  y: {type: L, doc: The label of each row.}
  z: {type: float32, doc: The scores.}
attributes:
  nodes_treeids: {type: ints, default: []}
  nodes_nodeids: {type: ints, default: []}
  nodes_featureids: {type: ints, default: []}
  nodes_modes: {type: strings, default: [], doc: "LEAF, or BRANCH_ and then LEQ, LT, GTE, GT, EQ or NEQ."}
  nodes_values: {type: floats, default: [], doc: "The thresholds."}
  nodes_values_as_tensor: {type: tensor, default: [], doc: "The same in float64."}
  nodes_truenodeids: {type: ints, default: []}
  nodes_falsenodeids: {type: ints, default: []}
  nodes_missing_value_tracks_true: {type: ints, default: [], doc: "Whether NaN takes the true branch."}
  class_treeids: {type: ints, default: []}
  class_nodeids: {type: ints, default: []}
  class_ids: {type: ints, default: []}
  class_weights: {type: floats, default: []}
  class_weights_as_tensor: {type: tensor, default: []}
  base_values: {type: floats, default: []}
  base_values_as_tensor: {type: tensor, default: []}
  classlabels_int64s: {type: ints, default: []}
  classlabels_strings: {type: strings, default: []}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], default: NONE}
ignored_attributes: [nodes_hitrates, nodes_hitrates_as_tensor]
handwritten: true
prepacks: []
traits: [checks_at_load]
tuning: {profile: compute_bound}
examples:
  - attributes:
      {nodes_treeids: [0, 0, 0], nodes_nodeids: [0, 1, 2], nodes_featureids: [1, 0, 0], nodes_modes: [BRANCH_LEQ, LEAF, LEAF],
       nodes_values: [0.5, 0, 0], nodes_truenodeids: [1, 0, 0], nodes_falsenodeids: [2, 0, 0],
       class_treeids: [0, 0], class_nodeids: [1, 2], class_ids: [0, 0], class_weights: [0.25, 1], classlabels_strings: [a, b]}
    inputs: {x: [[9, 0.5], [9, nan]]}
    outputs: {y: [a, b], z: [[0.75, 0.25], [0, 1]]}
