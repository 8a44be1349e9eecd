// Cuts an elementwise pass into regions that one launch each can cover.
#pragma once

#include <cstdint>
#include <functional>

#include "opweave/pipeline/plan.h"

namespace opweave::cuda {

/// The most axes that a kernel walks. A pass with more, after merging, takes several launches.
inline constexpr size_t kMaxKernelAxes = 6;

/// A box of fewer than 2^31 items. An item is one element or, if `packed`, a pack of them in which each
/// operand is either aligned and consecutive or a single value.
struct Region {
  bool packed;
  size_t rank;
  int64_t length[kMaxKernelAxes];                         ///< Innermost first, in items.
  int64_t stride[kMaxKernelAxes][runtime::kMaxOperands];  ///< In bytes.
  std::byte* data[runtime::kMaxOperands];
};

/// Covers the plan, with packs of `pack_length` elements wherever its layout allows them. Operands whose bit
/// is set in `ignored` are not accessed, and constrain nothing.
void ForEachRegion(const runtime::Plan& plan, int64_t pack_length, uint32_t ignored, int64_t max_items,
                   const std::function<void(const Region&)>& launch);

}  // namespace opweave::cuda
