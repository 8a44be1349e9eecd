#include "opweave/cuda/backend.h"

#include <string_view>
#include <utility>

#include "opweave/cuda/device_scope.cuh"
#include "opweave/cuda/elementwise.cuh"

namespace opweave::cuda {
namespace {

using namespace runtime;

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
  Backend(Families families, Stream stream, int device, IndexErrors index_errors)
      : families_(std::move(families)), stream_(stream), device_(device), index_errors_(index_errors) {}

  DeviceStream stream() const override { return {stream_, device_}; }

  Kernel Find(const OperatorRow& row, size_t variant) const override {
    for (const List<OperatorKernels>& family : families_) {
      for (const OperatorKernels& entry : family) {
        if (std::string_view(entry.kernel) != row.kernel || std::string_view(entry.library) != row.library)
          continue;
        // Those of narrow types come last, and have no entry.
        if (variant >= entry.variants.size()) return nullptr;
        const cuda::Kernel& kernel = entry.variants[variant];
        return kernel.elementwise != nullptr || kernel.routine != nullptr ? &kernel : nullptr;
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

  void Launch(Kernel kernel, RoutineCall& call, const CudaTuning& tuning) const override {
    const DeviceScope scope(device_);
    static_cast<const cuda::Kernel*>(kernel)->routine(call, {stream_, tuning, index_errors_});
  }

 private:
  Families families_;
  Stream stream_;
  int device_;
  IndexErrors index_errors_;
};

}  // namespace

int DeviceCount() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

std::shared_ptr<const DeviceBackend> MakeBackend(Families families, Stream stream, int device,
                                                 IndexErrors index_errors) {
  int count = 0;
  Check(cudaGetDeviceCount(&count), "be used without an NVIDIA GPU and a recent driver");
  if (device < kCurrentDevice || device >= count)
    Fail("there is no CUDA device ", device, "; there are ", count);
  return std::make_shared<Backend>(std::move(families), stream, device, index_errors);
}

}  // namespace opweave::cuda
