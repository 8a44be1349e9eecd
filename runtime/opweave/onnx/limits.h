#pragma once

#include <cstddef>
#include <cstdint>

namespace opweave::runtime {

/// Three quarters of the memory that this process may use.
uint64_t DefaultMemoryLimit();

/// What a model may ask for. Past a limit it is refused with an Error.
struct Limits {
  /// Deeper models would overflow the stack.
  static constexpr size_t kLargestNesting = 1000;

  /// Throws if a limit is out of range.
  void Validate() const;

  /// Levels of subgraphs and of calls of functions, counted together.
  size_t nesting = 100;
  /// The nodes that calls of functions expand to. A node counts again for each KiB of its names and lists.
  size_t inlined_nodes = 1'000'000;
  /// The tensors that one load, or one run, allocates and holds at once.
  uint64_t memory_bytes = DefaultMemoryLimit();
};

}  // namespace opweave::runtime
