// Loads and runs any bytes as a model. Its inputs are the initializers of the same names.
#include <chrono>

#include "opweave/opweave.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace opweave::runtime;
  static const KernelContext kContext({.threads = 1});
  opweave::kernel::RegisterKernelFunctions();
  const Limits limits{.inlined_nodes = 1000, .memory_bytes = 2 << 20};
  const StopConditions stop{.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50)};
  try {
    const RuntimeSession session(
        ParseModel({reinterpret_cast<const char*>(data), size}, {}, limits), kContext,
        {.fuse = size % 4 != 0, .limits = limits, .stop = stop, .rewrite = size % 3 != 0});
    // The second run takes over the buffers and plans of the first.
    for (int run = 0; run < 2; ++run) session.RunOnValues({}, {}, {stop});
    return 0;
  } catch (const opweave::Error&) {
    return 0;
  } catch (const opweave::Cancelled&) {
    return 0;
  }
}
