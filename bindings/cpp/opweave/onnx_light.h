// The C++ API under the names of onnx-light, for code that was written against that library.
// Define OPWEAVE_NO_ONNX_ALIAS if the program also includes the onnx package's own headers.
#pragma once

#include "opweave/opweave.h"

#ifndef ONNX_API
#define ONNX_API
#endif

#ifndef ONNX_LIGHT_NAMESPACE
#define ONNX_LIGHT_NAMESPACE onnx_light
#endif

namespace onnx_light {

namespace core {

namespace platform {
using namespace ::opweave::platform;
}  // namespace platform

namespace runtime {
using namespace ::opweave::runtime;
using ::opweave::kernel::KernelBase;
namespace platform = core::platform;
}  // namespace runtime

}  // namespace core

namespace platform = core::platform;

namespace onnx_kernels {

using ::opweave::kernel::RegisterKernelFunctions;

namespace kernel {
using namespace ::opweave::kernel;
}  // namespace kernel

}  // namespace onnx_kernels

}  // namespace onnx_light

#ifndef OPWEAVE_NO_ONNX_ALIAS
namespace onnx = onnx_light;  // NOLINT(misc-unused-alias-decls)
#endif
