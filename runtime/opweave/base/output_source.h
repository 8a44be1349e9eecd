#pragma once

#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// A host that owns the outputs of a call, and makes each once its type and shape are known.
class OutputSource {
 public:
  /// Dense, if the operator is a routine.
  virtual TensorView Output(size_t index, int32_t element_type, Dims shape) = 0;

 protected:
  ~OutputSource() = default;
};

}  // namespace opweave::runtime
