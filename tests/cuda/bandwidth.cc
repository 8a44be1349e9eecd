#include "cuda/bandwidth.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "opweave/base/error.h"
#include "opweave/base/sample_data.h"
#include "opweave/call/sample_call.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// The median of five batches, by the device's own clock, after one call to warm up.
double SecondsPerCall(cuda::Stream stream, int calls, const std::function<void()>& call) {
  std::array<cudaEvent_t, 6> marks{};
  for (cudaEvent_t& mark : marks) Require(cudaEventCreate(&mark));
  call();
  Require(cudaEventRecord(marks[0], stream));
  for (cudaEvent_t mark : std::span(marks).subspan(1)) {
    for (int index = 0; index < calls; ++index) call();
    Require(cudaEventRecord(mark, stream));
  }
  Require(cudaStreamSynchronize(stream));
  std::array<float, 5> milliseconds{};
  for (size_t batch = 0; batch < milliseconds.size(); ++batch)
    Require(cudaEventElapsedTime(&milliseconds[batch], marks[batch], marks[batch + 1]));
  for (cudaEvent_t mark : marks) Require(cudaEventDestroy(mark));
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[2] / 1e3 / calls;
}

/// Repeats a short sample on the device, which is far quicker than sending a long one.
Tensor DeviceSample(const TestStream& stream, int32_t type, const Shape& shape, uint64_t seed) {
  Tensor tensor = stream.backend().Allocate(type, shape);
  const Tensor sample = SampleTensor(type, {std::min<int64_t>(tensor.size(), 65521)}, seed);
  std::byte* data = tensor.view().bytes();
  Require(cudaMemcpyAsync(data, sample.data(), sample.size_bytes(), cudaMemcpyHostToDevice, stream.get()));
  for (size_t done = sample.size_bytes(); done < tensor.size_bytes(); done *= 2) {
    Require(cudaMemcpyAsync(data + done, data, std::min(done, tensor.size_bytes() - done),
                            cudaMemcpyDeviceToDevice, stream.get()));
  }
  Require(cudaStreamSynchronize(stream.get()));
  return tensor;
}

/// A variant's sample call, with its operands on the device.
struct DeviceCall {
  DeviceCall(const VariantReference& item, const TestStream& stream, int64_t elements)
      : shapes(*item.row, item.row->variants[item.variant], elements), outputs(item.row->outputs.size()) {
    for (size_t input = 0; input < shapes.inputs.size(); ++input) {
      const auto& [shape, values] = shapes.inputs[input];
      const int32_t type = shapes.input_types[input];
      if (item.row->inputs[input].host) {
        inputs.push_back(values.empty() ? SampleTensor(type, shape, input)
                                        : Tensor::From<int64_t>(shape, values));
      } else {
        inputs.push_back(values.empty() ? DeviceSample(stream, type, shape, input)
                                        : cuda::ToDevice(Tensor::From<int64_t>(shape, values), stream.get()));
      }
    }
    stream.Bind(*item.row, item.row->tuning->cuda.defaults)
        .RunIntoNew(ViewsOf(inputs), shapes.attributes.data(), outputs);
  }

  int64_t Bytes() const {
    size_t bytes = 0;
    for (const Tensor& tensor : inputs) bytes += tensor.size_bytes();
    for (const Tensor& tensor : outputs) bytes += tensor.size_bytes();
    return static_cast<int64_t>(bytes);
  }

  SampleShapes shapes;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

void PrintBandwidth(const VariantReference& item, const TestStream& stream, int64_t bytes,
                    std::span<const CudaTuning> tunings) {
  const int calls = bytes > (1 << 20) ? 4 : 1;
  const VariantRow& variant = item.row->variants[item.variant];
  size_t element_bytes = 0;
  for (size_t operand = 0; operand < item.row->inputs.size() + item.row->outputs.size(); ++operand) {
    const bool is_data =
        item.row->routine == nullptr || item.row->routine->is_row_formula || variant.types[operand] != kInt64;
    element_bytes += is_data ? ElementSize(variant.types[operand]) : 0;
  }
  const DeviceCall call(item, stream, static_cast<int64_t>(std::bit_ceil(bytes / element_bytes)));
  const std::vector<TensorView> inputs = ViewsOf(call.inputs);
  const std::vector<TensorView> outputs = ViewsOf(call.outputs);
  const auto seconds_with = [&](const CudaTuning& tuning) {
    const BoundOperator bound = stream.Bind(*item.row, tuning);
    return SecondsPerCall(stream.get(), calls,
                          [&] { bound.Run(inputs, call.shapes.attributes.data(), outputs); });
  };
  const Tensor from = DeviceSample(stream, kUint8, {call.Bytes() / 2}, 0);
  Tensor to = stream.backend().Allocate(kUint8, from.shape());
  const double copy = SecondsPerCall(stream.get(), calls, [&] {
    Require(cudaMemcpyAsync(to.mutable_data(), from.data(), from.size_bytes(), cudaMemcpyDeviceToDevice,
                            stream.get()));
  });
  const double kernel = seconds_with(item.row->tuning->cuda.defaults);
  const double gigabytes = static_cast<double>(call.Bytes()) / 1e9;
  std::printf(" %8.0f %9.0f %5.0f%%", gigabytes / kernel, gigabytes / copy, 100 * copy / kernel);
  for (const CudaTuning& tuning : tunings) std::printf(" %6.0f%%", 100 * copy / seconds_with(tuning));
}

}  // namespace

bool PrintBandwidths(std::span<const VariantReference> variants, const TestStream& stream, int64_t bytes,
                     std::span<const CudaTuning> tunings) {
  std::printf("\n%-24s %-9s %8s %9s %6s", "operator", "type", "GB/s", "copy GB/s", "share");
  for (const auto& [block_size, work_per_thread] : tunings)
    std::printf(" %7s", Concat(block_size, "x", work_per_thread).c_str());
  bool all_ran = true;
  for (const VariantReference& item : variants) {
    std::printf("\n%-24s %-9s", item.row->name,
                ElementTypeName(item.row->variants[item.variant].main_type).c_str());
    try {
      PrintBandwidth(item, stream, bytes, tunings);
    } catch (const Error& error) {
      std::printf(" FAILED: %s", error.what());
      all_ran = false;
    }
  }
  std::puts("");
  return all_ran;
}

}  // namespace opweave::testing
