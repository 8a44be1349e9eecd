#pragma once

#include <cstdint>
#include <memory>

#include "native/bindings.h"
#include "opweave/dispatch/operator_kernel.h"

namespace opweave::python {

/// A CUDA stream, by its handle, and its device.
struct StreamChoice {
  uintptr_t stream;
  int device;

  bool operator==(const StreamChoice&) const = default;
};

/// The kernels of one function of opweave.ops, each built on first use. The GIL guards it. A call keeps its
/// own reference to a kernel, because another thread may replace that meanwhile.
class OperatorFunction {
 public:
  struct Kernel {
    Kernel(const runtime::OperatorRow& row, runtime::KernelContext kernel_context)
        : context(std::move(kernel_context)), bound(runtime::BindOperator(row, context)) {}

    runtime::KernelContext context;
    runtime::BoundOperator bound;
  };

  explicit OperatorFunction(const runtime::OperatorRow& row) : row_(row) {}

  const runtime::OperatorRow& row() const { return row_; }
  std::shared_ptr<const Kernel> OnCpu();
  /// The same on another library's threads.
  std::shared_ptr<const Kernel> OnCpu(const runtime::KernelContext& context);
  std::shared_ptr<const Kernel> OnStream(const StreamChoice& choice);

  /// Makes later calls take their threads and tuning values afresh.
  void Forget() { cpu_ = device_ = nullptr; }

 private:
  const runtime::OperatorRow& row_;
  std::shared_ptr<const Kernel> cpu_;
  std::shared_ptr<const Kernel> device_;
  StreamChoice device_choice_{};
};

/// A new function that is never destroyed, and forgets its kernels when those of opweave.ops do.
OperatorFunction& KeepFunction(const runtime::OperatorRow& row);

/// The operator rows as they were at import, before a library could replace any.
const std::vector<const runtime::OperatorRow*>& BuiltInRows();

/// The fields of an opweave.catalogue.OperatorInfo.
nb::dict DescribeRow(const runtime::OperatorRow& row);

}  // namespace opweave::python
