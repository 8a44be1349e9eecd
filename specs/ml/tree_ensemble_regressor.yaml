name: TreeEnsembleRegressor
domain: ai.onnx.ml
doc: Decision trees whose leaves give weights to targets.
types: {T: [float32, float64, int32, int64]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs: {y: float32}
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
  target_treeids: {type: ints, default: []}
  target_nodeids: {type: ints, default: []}
  target_ids: {type: ints, default: []}
  target_weights: {type: floats, default: []}
  target_weights_as_tensor: {type: tensor, default: []}
  base_values: {type: floats, default: []}
  base_values_as_tensor: {type: tensor, default: []}
  n_targets: {type: int}
  aggregate_function: {type: string, choices: [AVERAGE, SUM, MIN, MAX], default: SUM}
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
       target_treeids: [0, 0], target_nodeids: [1, 2], target_ids: [0, 0], target_weights: [1, 2], base_values: [10], n_targets: 1}
    inputs: {x: [[9, 0.5], [9, 0.75]]}
    outputs: {y: [[11], [12]]}
