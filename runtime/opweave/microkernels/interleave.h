// Interleaves a few runs of consecutive elements into one, and splits one into a few.
#pragma once

#include <cstddef>

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

inline constexpr int64_t kMaxInterleaved = 16;

/// Each of the `ways` separate runs has `count` elements, and they are `stride` bytes apart.
struct InterleaveMicrokernels {
  void (*split)(const std::byte* interleaved, std::byte* runs, int64_t stride, int64_t ways, int64_t count);
  void (*join)(const std::byte* runs, int64_t stride, std::byte* interleaved, int64_t ways, int64_t count);
};

/// For elements of 1, 2, 4 or 8 bytes, and from 2 to kMaxInterleaved runs.
const InterleaveMicrokernels& InterleaveFor(int64_t width, int64_t runs,
                                            runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
