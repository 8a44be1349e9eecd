name: TreeEnsemble
domain: ai.onnx.ml
since: 5
doc: Decision trees, with their nodes and their leaves listed apart. A node may test whether a feature is in a set.
types: {T: [float32, float64, float16]}
inputs:
  x: {type: T, doc: "[rows, features], or one row."}
outputs: {y: T}
attributes:
  tree_roots: {type: ints}
  nodes_featureids: {type: ints}
  nodes_modes: {type: tensor, doc: "0 to 6 for <=, <, >=, >, ==, != and membership."}
  nodes_splits: {type: tensor, doc: The thresholds.}
  nodes_truenodeids: {type: ints}
  nodes_trueleafs: {type: ints, doc: Whether that is the number of a leaf.}
  nodes_falsenodeids: {type: ints}
  nodes_falseleafs: {type: ints}
  nodes_missing_value_tracks_true: {type: ints, default: [], doc: Whether NaN takes the true branch.}
  membership_values: {type: tensor, default: [], doc: "The sets in the order of their nodes, with NaN after each."}
  leaf_targetids: {type: ints}
  leaf_weights: {type: tensor}
  n_targets: {type: int}
  aggregate_function: {type: string, choices: [AVERAGE, SUM, MIN, MAX], codes: [0, 1, 2, 3], default: SUM}
  post_transform: {type: string, choices: [NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT], codes: [0, 1, 2, 3, 4], default: NONE}
ignored_attributes: [nodes_hitrates]
handwritten: true
prepacks: []
traits: [checks_at_load]
tuning: {profile: compute_bound}
examples:
  - attributes:
      {tree_roots: [0], nodes_featureids: [0], nodes_modes: {uint8: [6]}, nodes_splits: {float32: [0]}, nodes_truenodeids: [0],
       nodes_trueleafs: [1], nodes_falsenodeids: [1], nodes_falseleafs: [1], membership_values: {float32: [0, 3, nan]},
       leaf_targetids: [0, 1], leaf_weights: {float32: [5, 7]}, n_targets: 2}
    inputs: {x: [[3], [2]]}
    outputs: {y: [[5, 0], [0, 7]]}
