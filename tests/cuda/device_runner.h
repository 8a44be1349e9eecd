#pragma once

#include <memory>

#include "opweave/call/bound_operator.h"
#include "opweave/cuda/backend.h"
#include "support/reference_trial.h"

namespace opweave::testing {

/// Throws if a CUDA call failed.
void Require(int cuda_status);

/// A stream of its own, and a backend on it.
class TestStream {
 public:
  explicit TestStream(const cuda::Families& families,
                      cuda::IndexErrors index_errors = cuda::IndexErrors::kFlag);
  ~TestStream();
  TestStream(const TestStream&) = delete;
  TestStream& operator=(const TestStream&) = delete;

  cuda::Stream get() const { return stream_; }
  const runtime::DeviceBackend& backend() const { return *backend_; }

  runtime::BoundOperator Bind(const runtime::OperatorRow& row, const runtime::CudaTuning& tuning) const {
    return {row, *backend_, std::vector(row.variants.size(), tuning)};
  }

 private:
  cuda::Stream stream_ = nullptr;
  std::shared_ptr<const runtime::DeviceBackend> backend_;
};

/// How a test puts its tensors on the device.
struct DeviceWay {
  const char* name;
  runtime::CudaTuning tuning;
  int first_offset;  ///< Elements from an aligned address to the first operand.
  int offset_step;   ///< How many more for each further operand.
  bool captured;     ///< Whether the call is captured in a CUDA graph, and runs only when that is launched.
};

inline constexpr DeviceWay kDeviceWays[] = {{"aligned", {256, 1}, 0, 0, false},
                                            {"shifted together, in a graph", {32, 3}, 1, 0, true},
                                            {"misaligned", {96, 2}, 1, 1, false}};

/// Copies a call's host tensors to the device, runs it there, and copies the outputs back. It throws if the
/// kernel wrote next to an output.
RunOnHostTensors DeviceRunner(const runtime::OperatorRow& row, const TestStream& stream,
                              const DeviceWay& way);

}  // namespace opweave::testing
