#include "opweave/cuda/backend.h"

#include <string_view>
#include <utility>

#include "opweave/cuda/elementwise.cuh"
#include "opweave/cuda/templates/scatter_into_zeros.cuh"
#include "opweave/cuda_kernels.h"

namespace opweave::cuda {
namespace {

using namespace runtime;

/// Makes a device current for a while.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    if (device == kCurrentDevice) return;
    Check(cudaGetDevice(&previous_), "find a GPU");
    Check(cudaSetDevice(device), "select the GPU");
  }
  ~DeviceScope() {
    if (previous_ != kCurrentDevice) cudaSetDevice(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = kCurrentDevice;
};

struct CopyFormula {
  template <class V>
  OPWEAVE_FORMULA V operator()(V x) const {
    return x;
  }
};

template <class U>
constexpr cuda::Kernel kCopy = kElementwise<CopyFormula, Inputs<U>, Outputs<U>>;

class Backend final : public DeviceBackend {
 public:
  Backend(Families families, Stream stream, int device)
      : families_(std::move(families)), stream_(stream), device_(device) {}

  Kernel Find(const OperatorRow& row, size_t variant) const override {
    for (const List<OperatorKernels>& family : families_) {
      for (const OperatorKernels& entry : family) {
        if (std::string_view(entry.kernel) != row.kernel || std::string_view(entry.library) != row.library)
          continue;
        const cuda::Kernel& kernel = entry.variants[variant];
        return kernel.elementwise != nullptr || kernel.handwritten != nullptr ? &kernel : nullptr;
      }
    }
    return nullptr;
  }

  Tensor Allocate(int32_t element_type, Shape shape) const override {
    if (element_type == kString) Fail("a CUDA tensor cannot hold strings");
    const DeviceScope scope(device_);
    const auto memory = AllocateOnStream(CheckedElementCount(shape) * ElementSize(element_type), stream_);
    return Tensor::Borrow(element_type, std::move(shape), memory.get(), {}, memory).On(Device::kCuda);
  }

  void Copy(const TensorView& source, const TensorView& target) const override {
    static constexpr cuda::Kernel kByWidth[] = {kCopy<uint8_t>, kCopy<uint16_t>, kCopy<uint32_t>,
                                                kCopy<uint64_t>};
    if (ElementCount(target.shape()) == 0) return;
    Launch(&kByWidth[std::countr_zero(ElementSize(source.element_type))],
           Pass{{nullptr, kMaxLoopStep}, nullptr, {&source, 1}, {&target, 1}, target.shape(), {}}, {256, 1});
  }

  void Launch(Kernel kernel, const Pass& pass, const CudaTuning& tuning) const override {
    const DeviceScope scope(device_);
    static_cast<const cuda::Kernel*>(kernel)->elementwise(pass, {stream_, tuning});
  }

  void Launch(Kernel kernel, const TemplateCall& call, const CudaTuning& tuning) const override {
    const DeviceScope scope(device_);
    static_cast<const cuda::Kernel*>(kernel)->handwritten(call, {stream_, tuning});
  }

 private:
  Families families_;
  Stream stream_;
  int device_;
};

void CopyAndWait(const Tensor& source, Tensor& target, cudaMemcpyKind kind, Stream stream) {
  if (source.size() > 0)
    Check(cudaMemcpyAsync(target.mutable_data(), source.data(), source.size_bytes(), kind, stream),
          "copy a tensor");
  Check(cudaStreamSynchronize(stream), "finish the stream's work");
}

}  // namespace

int DeviceCount() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

std::shared_ptr<const DeviceBackend> MakeBackend(Stream stream, int device) {
  return MakeBackend(KernelFamilies(), stream, device);
}

std::shared_ptr<const DeviceBackend> MakeBackend(Families families, Stream stream, int device) {
  int count = 0;
  Check(cudaGetDeviceCount(&count), "be used without an NVIDIA GPU and a recent driver");
  if (device < kCurrentDevice || device >= count)
    Fail("there is no CUDA device ", device, "; there are ", count);
  return std::make_shared<Backend>(std::move(families), stream, device);
}

Tensor ToDevice(const Tensor& host, Stream stream) {
  if (host.device() != Device::kCpu) Fail("the tensor is on the device already");
  Tensor device = MakeBackend(stream)->Allocate(host.element_type(), host.shape());
  CopyAndWait(host.is_dense() ? host : host.Clone(), device, cudaMemcpyHostToDevice, stream);
  return device;
}

Tensor ToHost(const Tensor& device, Stream stream) {
  if (device.device() != Device::kCuda) Fail("the tensor is on the host already");
  const auto backend = MakeBackend(stream);
  const Tensor dense = device.is_dense() ? device : backend->Allocate(device.element_type(), device.shape());
  if (!device.is_dense()) backend->Copy(device.view(), dense.view());
  Tensor host(device.element_type(), device.shape());
  CopyAndWait(dense, host, cudaMemcpyDeviceToHost, stream);
  return host;
}

bool TakeIndexError(Stream stream, int device) {
  const DeviceScope scope(device);
  int raised = 0;
  int* flag = IndexErrorFlag();
  Check(cudaMemcpyAsync(&raised, flag, sizeof(raised), cudaMemcpyDeviceToHost, stream),
        "read the index flag");
  Check(cudaMemsetAsync(flag, 0, sizeof(raised), stream), "clear the index flag");
  Check(cudaStreamSynchronize(stream), "finish the stream's work");
  return raised != 0;
}

}  // namespace opweave::cuda
