# The shared tuning profiles. A call's size in bytes is its element count times the widths of its operands.
# A formula that uses exp, tanh or the like inherits compute_bound, and any other memory_bound.
memory_bound:
  parallel_min_bytes: {default: 196608, min: 0, max: 9223372036854775807}
  task_bytes: {default: 524288, min: 64, max: 9223372036854775807}
  streaming_min_bytes: {default: 67108864, min: 0, max: 9223372036854775807}
compute_bound:
  parallel_min_bytes: {default: 49152, min: 0, max: 9223372036854775807}
  task_bytes: {default: 262144, min: 64, max: 9223372036854775807}
  streaming_min_bytes: {default: 67108864, min: 0, max: 9223372036854775807}
