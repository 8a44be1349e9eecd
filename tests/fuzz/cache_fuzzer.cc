// Loads any bytes as a tuning cache, and runs a kernel with whatever values that let in.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"
#include "opweave/tuning/cache_format.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace opweave;
  using namespace opweave::runtime;
  static const int kFile = memfd_create("tuning.json", 0);
  static const Tensor kInput = SampleTensor(kBool, {3000}, 1);
  kernel::RegisterKernelFunctions();
  static const Tensor kExpected = kernel::Not(KernelContext())(kInput);

  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  const TuningCacheLoadReport report = LoadTuningCache(Concat("/proc/self/fd/", kFile));
  if (report.warning) return 0;
  if (!IdenticalTensors(kernel::Not(KernelContext({.threads = 2}))(kInput), kExpected)) std::abort();
  const std::string text = FormatTuningCache(ParseTuningCache({reinterpret_cast<const char*>(data), size}));
  if (FormatTuningCache(ParseTuningCache(text)) != text) std::abort();
  return 0;
}
