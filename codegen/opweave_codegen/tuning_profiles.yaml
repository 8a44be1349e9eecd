# The shared tuning profiles. A call's size in bytes is its element count times the widths of its operands.
# A body, or a formula that uses exp, tanh or the like, inherits compute_bound. A template may name its own profile.
# Any other spec inherits memory_bound.
memory_bound: &memory_bound
  parallel_min_bytes: {device: cpu, default: 262144, min: 0, max: &never 9223372036854775807}
  # Starting a task stalls a streaming loop, by several per cent of the time for 512 KiB.
  task_bytes: {device: cpu, default: 2097152, min: 64, max: *never}
  streaming_min_bytes: {device: cpu, default: 67108864, min: 0, max: *never}
  block_size: {device: cuda, default: 256, min: 32, max: 512}
  work_per_thread: {device: cuda, default: 1, min: 1, max: 64}
compute_bound:
  <<: *memory_bound
  parallel_min_bytes: {device: cpu, default: 49152, min: 0, max: *never}
  task_bytes: {device: cpu, default: 262144, min: 64, max: *never}
attention:
  <<: *memory_bound
  parallel_min_bytes: {device: cpu, default: 49152, min: 0, max: *never}
  task_bytes: {device: cpu, default: 524288, min: 64, max: *never}
  query_tile: {device: cpu, default: 192, min: 1, max: 65536}
