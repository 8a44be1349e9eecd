#include "cuda/device_runner.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "opweave/base/error.h"

namespace opweave::testing {
namespace {

using namespace runtime;

constexpr uint8_t kGuard = 0xA5;

/// A device copy of a tensor. An output has guard bytes on both sides; an input ends where its memory does.
struct Placed {
  Placed(const Tensor& host, int offset, bool is_output, cuda::Stream stream)
      : before(offset * ElementSize(host.element_type())) {
    Tensor padded(kUint8, {static_cast<int64_t>(before + host.size_bytes() + (is_output ? 64 : 0))});
    const std::span<uint8_t> bytes = padded.mutable_values<uint8_t>();
    std::fill(bytes.begin(), bytes.end(), kGuard);
    std::copy_n(static_cast<const uint8_t*>(host.data()), host.size_bytes(), bytes.data() + before);
    memory = cuda::ToDevice(padded, stream);
  }

  TensorView ViewLike(const Tensor& host) const {
    TensorView view = host.view();
    view.data = memory.view().bytes() + before;
    view.device = Device::kCuda;
    return view;
  }

  void CopyBack(const Tensor& host, cuda::Stream stream) const {
    const Tensor padded = cuda::ToHost(memory, stream);
    const std::span<const uint8_t> bytes = padded.values<uint8_t>();
    for (const auto guard : {bytes.first(before), bytes.subspan(before + host.size_bytes())}) {
      if (std::count(guard.begin(), guard.end(), kGuard) != std::ssize(guard))
        Fail("the kernel wrote outside its output");
    }
    std::copy_n(bytes.data() + before, host.size_bytes(), static_cast<uint8_t*>(host.view().data));
  }

  size_t before;
  Tensor memory;
};

/// A capture fails if the call waits for the device or uses another stream.
void RunAsGraph(cuda::Stream stream, const std::function<void()>& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  Require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  call();
  Require(cudaStreamEndCapture(stream, &graph));
  Require(cudaGraphInstantiate(&executable, graph, 0));
  Require(cudaGraphLaunch(executable, stream));
  Require(cudaStreamSynchronize(stream));
  Require(cudaGraphExecDestroy(executable));
  Require(cudaGraphDestroy(graph));
}

}  // namespace

void Require(int cuda_status) {
  if (cuda_status != cudaSuccess) Fail("CUDA: ", cudaGetErrorString(static_cast<cudaError_t>(cuda_status)));
}

TestStream::TestStream(const cuda::Families& families, cuda::IndexErrors index_errors) {
  Require(cudaStreamCreate(&stream_));
  backend_ = cuda::MakeBackend(families, stream_, cuda::kCurrentDevice, index_errors);
}

TestStream::~TestStream() { cudaStreamDestroy(stream_); }

RunOnHostTensors DeviceRunner(const OperatorRow& row, const TestStream& stream, const DeviceWay& way) {
  return [&row, &stream, way, bound = stream.Bind(row, way.tuning)](const std::vector<Tensor>& inputs,
                                                                    const AttributeValue* attributes,
                                                                    const std::vector<Tensor>& outputs) {
    // By host address, so that a call in place stays one.
    std::map<const void*, Placed> placed;
    const auto place = [&](const Tensor& host, bool is_output) {
      const int offset = way.first_offset + way.offset_step * static_cast<int>(placed.size());
      return placed.try_emplace(host.data(), host, offset, is_output, stream.get())
          .first->second.ViewLike(host);
    };
    std::vector<TensorView> output_views(outputs.size());
    std::vector<TensorView> input_views(inputs.size());
    for (size_t output = 0; output < outputs.size(); ++output)
      output_views[output] = place(outputs[output], true);
    for (size_t input = 0; input < inputs.size(); ++input) {
      input_views[input] = row.inputs[input].host ? inputs[input].view() : place(inputs[input], false);
    }
    const auto call = [&] { bound.Run(input_views, attributes, output_views); };
    way.captured ? RunAsGraph(stream.get(), call) : call();
    for (const Tensor& output : outputs) placed.at(output.data()).CopyBack(output, stream.get());
  };
}

}  // namespace opweave::testing
