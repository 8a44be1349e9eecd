// What the generated source of an operator library defines for the prebuilt rest.
#pragma once

#include <memory>

#include "opweave/base/device_backend.h"

namespace opweave::library {

runtime::List<const runtime::OperatorRow*> Rows();

/// For each of those, the operator that computes its gradient, or null. Empty if none has one.
runtime::List<const runtime::OperatorRow*> Gradients();

/// The YAML of a user's formulas.
runtime::List<const char*> Specs();

using MakeBackendFn = std::shared_ptr<const runtime::DeviceBackend> (*)(runtime::DeviceStream stream);

/// Null if the library has no device kernels.
MakeBackendFn BackendMaker();

}  // namespace opweave::library
