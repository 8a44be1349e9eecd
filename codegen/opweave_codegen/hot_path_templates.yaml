# The names that `template:` takes. Stored specs use them, so none may change. Add none: a new operator is a formula, or
# is `handwritten`.

# Routines that also run on CUDA. For each: the type of each input (T for a float), which of them are read on
# the host or may be left out, the attributes that it reads by name, its header in runtime/opweave/simd/templates
# or the row formula that it is like, and each input of its typical call.
on_devices:
  swap_halves:
    {inputs: [T, int64], host: [1], optional: [1], attributes: [side], like: movement/rotary,
     sample: [[n, 128], {values: [64, 64]}]}
  scatter_into_zeros:
    {inputs: [int64, int64, T], host: [0], optional: [], attributes: [reduction], simd: movement,
     sample: [{values: [n, 1024]}, {indices: [n, 1]}, [n, 1024]]}
  transpose_cast: {inputs: [T], host: [], optional: [], attributes: [], simd: movement, sample: [[n, n]]}
  fill_triangles:
    {inputs: [int64, T], host: [0, 1], optional: [], attributes: [], simd: movement, sample: [{values: [n, n]}, [3]]}

# The other routines, which run on the CPU alone. All routines work out their own outputs.
#   runs        The handwritten operator that does its work, by its path under specs/.
#   like        Otherwise, the built-in spec whose row formula it stands for. For those with neither, see
#               check/template_formulas.py.
#   inputs      T for the spec's main type; index, int64, number, float or any for a tensor of such types; sequence;
#               value for anything. A ? may be optional, and a * is variadic.
#   outputs     One character each: . is required, ? optional and * variadic. One output by default.
#   gives       The kind of its outputs: tensor (default), sequence or any.
#   types       What T may be; anything by default.
#   attributes  The spec's first attributes, in order, each with its type or its choices.
#   options     Switches that the spec may turn on.
#   strides     Whether it reads strided data where it lies.
#   packs       The input that it rearranges once if that is constant.
#   calls       A handwritten base class, in runtime/opweave/dispatch, that has the calls of the spec's class.
#   random      Whether the same inputs can give another result.
#   shapes      Whether it reads only the shapes of its inputs.
#   tiles       Whether it offers each tile of its result to the elementwise nodes after it.
#   permutes    Whether its result is its whole first input under other strides.
#   profile     Its tuning profile.
routines:
  pass_through: {runs: shape/identity, inputs: ["value?"], gives: any, strides: true}
  reshape: {runs: shape/reshape, inputs: [T, index], attributes: {allowzero: bool}, strides: true}
  flatten: {runs: shape/flatten, inputs: [T], attributes: {axis: int}, strides: true}
  squeeze: {runs: shape/squeeze, inputs: [T, "index?"], strides: true}
  unsqueeze: {runs: shape/unsqueeze, inputs: [T, index], strides: true}
  shape_of: {runs: shape/shape, inputs: [T], attributes: {start: int, end: int}, strides: true, shapes: true}
  size_of: {runs: shape/size, inputs: [T], strides: true, shapes: true}
  only_given_input: {runs: shape/constant, inputs: ["any?", "any?", "any?", "any?", "any?", "any?", "any?", "any?"]}

  transpose: {runs: copy/transpose, inputs: [T, "index?"], strides: true, permutes: true}
  expand: {runs: copy/expand, inputs: [T, index], strides: true}
  tile: {runs: copy/tile, inputs: [T, index], strides: true}
  slice: {runs: copy/slice, inputs: [T, index, index, "index?", "index?"], strides: true}
  concatenate: {runs: copy/concat, inputs: ["T*"], attributes: {axis: int}, strides: true}
  split: {runs: copy/split, inputs: [T, "index?"], outputs: "*", attributes: {axis: int, num_outputs: int}, strides: true}
  pad: {runs: copy/pad, inputs: [T, index, "T?", "index?"], attributes: {mode: [constant, reflect, edge, wrap]}, strides: true}

  gather: {runs: indexing/gather, inputs: [T, index], attributes: {axis: int}}
  gather_columns: {runs: ml/array_feature_extractor, inputs: [T, index]}
  gather_elements: {runs: indexing/gather_elements, inputs: [T, index], attributes: {axis: int}}
  gather_slices: {runs: indexing/gather_nd, inputs: [T, index], attributes: {batch_dims: int}}
  scatter_elements: {runs: indexing/scatter_elements, inputs: [T, index, T], attributes: {axis: int, reduction: &merges [none, add, mul, max, min, mean]}}
  scatter_slices: {runs: indexing/scatter_nd, inputs: [T, index, T], attributes: {reduction: *merges}}

  fill: {runs: shape/constant_of_shape, inputs: [index, "T?"]}
  range: {runs: shape/range, inputs: [T, T, T], types: [numbers]}
  eye: {runs: shape/eye_like, inputs: [T], types: [numbers, bool], attributes: {dtype: type, k: int}, strides: true}
  one_hot: {runs: shape/one_hot, inputs: [number, number, any], attributes: {axis: int}}
  triangle: {runs: copy/trilu, inputs: [T, "index?"], attributes: {upper: bool}}
  dropout: {runs: shape/dropout, inputs: [T, "float?", "any?", "index?"], outputs: ".?", types: [floats], random: true}
  dropout_with_typed_mask: {runs: shape/dropout_7, inputs: [T], outputs: ".?", types: [floats]}

  arg_max: &arg {like: indexing/arg_max, inputs: [T], types: [numbers], attributes: {axis: int, keepdims: bool, select_last_index: bool}, profile: compute_bound}
  arg_min: {like: indexing/arg_min, <<: *arg}
  top_k: {runs: indexing/top_k, inputs: [T, index], outputs: "..", types: [numbers], attributes: {axis: int, largest: bool}, profile: compute_bound}
  non_zero: {runs: indexing/non_zero, inputs: [T]}

  sequence_of_inputs: {runs: sequence/sequence_construct, inputs: ["T*"], gives: sequence, strides: true}
  empty_sequence: {runs: sequence/sequence_empty, inputs: [], gives: sequence, attributes: {dtype: type}}
  sequence_at: {runs: sequence/sequence_at, inputs: [sequence, index]}
  sequence_insert: {runs: sequence/sequence_insert, inputs: [sequence, T, "index?"], gives: sequence, strides: true}
  sequence_erase: {runs: sequence/sequence_erase, inputs: [sequence, "index?"], gives: sequence}
  sequence_length: {runs: sequence/sequence_length, inputs: [sequence]}
  split_to_sequence: {runs: sequence/split_to_sequence, inputs: [T, "index?"], gives: sequence, attributes: {axis: int, keepdims: bool}, strides: true}
  concatenate_sequence: {runs: sequence/concat_from_sequence, inputs: [sequence], attributes: {axis: int, new_axis: bool}}
  content_of: {runs: sequence/optional_get_element, inputs: [value], gives: any, strides: true}
  has_content: {runs: sequence/optional_has_element, inputs: ["value?"], strides: true}

  reduce:
    inputs: [T, "index?"]
    types: [numbers, bool]
    attributes: {keepdims: bool, noop_with_empty_axes: bool}
  running_sum:
    runs: indexing/cum_sum
    inputs: [T, index]
    types: [numbers]
    attributes: {exclusive: bool, reverse: bool}
    profile: compute_bound
  softmax:
    inputs: [T]
    types: [floats]
    attributes: {axis: int}
    options: [logarithm, flatten]
    profile: compute_bound
  layer_normalize:
    like: normalization/layer_normalization_1
    inputs: [T, float, "float?"]
    outputs: ".??"
    types: [floats]
    attributes: &normalize {axis: int, stash_type: type, epsilon: float}
    profile: compute_bound
  rms_normalize:
    like: normalization/simplified_layer_normalization
    inputs: [T, float]
    outputs: ".?"
    types: [floats]
    attributes: *normalize
    profile: compute_bound
  divide_by_norm:
    like: ml/normalizer
    inputs: [T]
    types: [float32, float64, int32, int64]
    attributes: {norm: [MAX, L1, L2]}
    profile: compute_bound
  matrix_product: {runs: matrix/mat_mul, inputs: [T, T], types: [numbers], strides: true, packs: 1, tiles: true, profile: compute_bound}
  affine_product:
    runs: matrix/gemm
    inputs: [T, T, "T?"]
    types: [numbers]
    attributes: {transA: bool, transB: bool, alpha: float, beta: float}
    strides: true
    packs: 1
    tiles: true
    profile: compute_bound
  modified_attention:
    runs: attention/flex_attention
    inputs: [T, T, T]
    types: [floats]
    attributes: {scale: float, softmax_precision: type, score_mod: modifier, prob_mod: modifier}
    strides: true
    calls: attention_calls
    profile: attention
  masked_attention:
    runs: attention/attention
    inputs: [T, T, float, "any?", "T?", "float?", "int64?"]
    outputs: ".???"
    types: [floats]
    attributes:
      {scale: float, softmax_precision: type, is_causal: bool, q_num_heads: int, kv_num_heads: int, softcap: float,
       qk_matmul_output_mode: int, left_window_size: int, right_window_size: int}
    strides: true
    profile: attention
  rotate_pairs:
    runs: attention/rotary_embedding
    inputs: [T, T, T, "int64?"]
    types: [floats]
    attributes: {interleaved: bool, rotary_embedding_dim: int, num_heads: int}
