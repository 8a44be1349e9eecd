#include "cuda/bandwidth.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "opweave/call/sample_call.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// The best of three batches, each long enough to hide the cost of launching and waiting.
double SecondsPerCall(cuda::Stream stream, int calls, const std::function<void()>& call) {
  double best = 1e9;
  for (int batch = 0; batch < 3; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < calls; ++index) call();
    Require(cudaStreamSynchronize(stream));
    best = std::min(best,
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls);
  }
  return best;
}

}  // namespace

void PrintBandwidths(std::span<const VariantReference> variants, const TestStream& stream, int64_t elements) {
  const int calls = elements > (1 << 20) ? 20 : 1;
  std::printf("\n%-24s %-9s %10s %10s %8s\n", "operator", "type", "GB/s", "copy GB/s", "share");
  for (const VariantReference& item : variants) {
    const VariantRow& variant = item.row->variants[item.variant];
    const BoundOperator bound = stream.Bind(*item.row, item.row->tuning->cuda.defaults);
    const SampleCall call(bound, variant, elements, [](const Tensor& host) { return cuda::ToDevice(host); });
    const double kernel = SecondsPerCall(stream.get(), calls, [&] { call.Run(bound); });

    const Tensor from = stream.backend().Allocate(kUint8, {call.bytes() / 2});
    Tensor to = stream.backend().Allocate(kUint8, from.shape());
    Require(cudaMemsetAsync(from.view().data, 1, from.size_bytes(), stream.get()));
    const double copy = SecondsPerCall(stream.get(), calls, [&] {
      Require(cudaMemcpyAsync(to.mutable_data(), from.data(), from.size_bytes(), cudaMemcpyDeviceToDevice,
                              stream.get()));
    });
    const double gigabytes = static_cast<double>(call.bytes()) / 1e9;
    std::printf("%-24s %-9s %10.1f %10.1f %7.0f%%\n", item.row->name,
                ElementTypeName(variant.main_type).c_str(), gigabytes / kernel, gigabytes / copy,
                100 * copy / kernel);
  }
}

}  // namespace opweave::testing
