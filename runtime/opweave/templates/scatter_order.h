#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "opweave/templates/rules.h"

namespace opweave::runtime {

/// A scatter's updates, grouped by the block of the output that they land in, and in index order within each.
/// Threads can then take whole blocks, and results do not depend on how many there are.
class ScatterOrder {
 public:
  struct Update {
    int64_t source;  ///< The slice of `updates`.
    int64_t target;  ///< The slice of the output.
  };

  /// A block is a power of two of slices, with at most `block_elements` elements unless one slice has more.
  /// Throws for an index that is out of range.
  ScatterOrder(const TemplateCall& call, const ScatterLayout& layout, const ScatterOptions& options,
               int64_t block_elements);

  /// Leaves the memory for the calling thread's next scatter.
  ~ScatterOrder();
  ScatterOrder(const ScatterOrder&) = delete;
  ScatterOrder& operator=(const ScatterOrder&) = delete;

  int64_t slices_per_block() const { return int64_t{1} << shift_; }
  int64_t block_count() const { return static_cast<int64_t>(scratch_.starts.size()) - 2; }

  std::span<const Update> UpdatesOf(int64_t block) const {
    return {scratch_.updates.data() + scratch_.starts[block],
            scratch_.updates.data() + scratch_.starts[block + 1]};
  }

 private:
  struct Scratch {
    std::vector<int64_t> targets;
    std::vector<int64_t> starts;
    std::vector<Update> updates;
  };

  static Scratch& Spare();

  Scratch scratch_;
  int shift_;
};

}  // namespace opweave::runtime
