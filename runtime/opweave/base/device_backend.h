#pragma once

#include <span>

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

struct Pass;

/// Runs operators on an accelerator, in the order of one stream. No member waits for the device.
class DeviceBackend {
 public:
  /// The backend's own handle on one variant of an operator.
  using Kernel = const void*;

  virtual ~DeviceBackend() = default;

  virtual DeviceStream stream() const = 0;

  /// Null if the variant has no kernel for this device.
  virtual Kernel Find(const OperatorRow& row, size_t variant) const = 0;

  virtual Tensor Allocate(int32_t element_type, Shape shape) const = 0;

  /// Copies between views of the same shape and type, with any strides.
  virtual void Copy(const TensorView& source, const TensorView& target) const = 0;

  virtual void Launch(Kernel kernel, const Pass& pass, const CudaTuning& tuning) const = 0;
  virtual void Launch(Kernel kernel, RoutineCall& call, const CudaTuning& tuning) const = 0;
};

}  // namespace opweave::runtime
