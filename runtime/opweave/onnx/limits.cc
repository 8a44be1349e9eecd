#include "opweave/onnx/limits.h"

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/platform/available_memory.h"

namespace opweave::runtime {

uint64_t DefaultMemoryLimit() {
  const ForkDelay delay;
  static const uint64_t kLimit = platform::AvailableMemory() / 4 * 3;
  return kLimit;
}

void Limits::Validate() const {
  if (nesting > kLargestNesting)
    Fail("the limit on nesting can be at most ", kLargestNesting, ", not ", nesting);
}

}  // namespace opweave::runtime
