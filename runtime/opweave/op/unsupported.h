#pragma once

#include "opweave/base/error.h"

namespace opweave::ops {

/// A valid use of an operator that we do not implement. Infer throws it before it looks at any shape, so that
/// a host can give the node to another kernel.
class Unsupported : public Error {
 public:
  using Error::Error;
};

}  // namespace opweave::ops
