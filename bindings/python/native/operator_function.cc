#include "native/operator_function.h"

#include "native/bindings.h"
#include "native/gil.h"
#include "opweave/base/error.h"

#if OPWEAVE_WITH_CUDA
#include "opweave/cuda.h"
#endif

namespace opweave::python {
namespace {

#if OPWEAVE_WITH_CUDA
// NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as a number.
cuda::Stream StreamOf(const StreamChoice& choice) { return reinterpret_cast<cuda::Stream>(choice.stream); }
runtime::KernelContext ContextOn(const StreamChoice& choice) {
  return cuda::Context(StreamOf(choice), choice.device);
}
int DeviceCount() { return cuda::DeviceCount(); }

bool TakeIndexError(const StreamChoice& choice) {
  ContextOn(choice);
  return cuda::TakeIndexError(StreamOf(choice), choice.device);
}
#else
runtime::KernelContext ContextOn(const StreamChoice& /*choice*/) {
  Fail("this opweave was built without CUDA; put nvcc 12 or later on the PATH and build it again");
}
int DeviceCount() { return 0; }
bool TakeIndexError(const StreamChoice& choice) { return ContextOn(choice).device() != nullptr; }
#endif

}  // namespace

std::shared_ptr<const OperatorFunction::Kernel> OperatorFunction::OnCpu() {
  if (!cpu_) cpu_ = std::make_shared<Kernel>(row_, OperatorContext());
  return cpu_;
}

std::shared_ptr<const OperatorFunction::Kernel> OperatorFunction::OnCpu(
    const runtime::KernelContext& context) {
  if (!cpu_ || &cpu_->context.executor() != &context.executor())
    cpu_ = std::make_shared<Kernel>(row_, context);
  return cpu_;
}

std::shared_ptr<const OperatorFunction::Kernel> OperatorFunction::OnStream(const StreamChoice& choice) {
  if (!device_ || choice != device_choice_) device_ = std::make_shared<Kernel>(row_, ContextOn(choice));
  device_choice_ = choice;
  return device_;
}

void BindCuda(nb::module_& module) {
  module.attr("WITH_CUDA") = OPWEAVE_WITH_CUDA != 0;
  module.def("cuda_device_count", DeviceCount);
  module.def(
      "take_index_error",
      [](uintptr_t stream, int device) {
        return TakeIndexError({stream, device});
      },
      nb::call_guard<GilReleased>());
}

}  // namespace opweave::python
