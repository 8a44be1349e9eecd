// Converts between ONNX Runtime's values and ours.
#pragma once

#include "onnxruntime/api.h"
#include "opweave/base/value.h"

namespace opweave::ort {

/// Throws for a type that we do not have.
int32_t ElementTypeOf(ONNXTensorElementDataType host_type);

/// Whether both lay out a tensor of this type alike. Strings differ, and so do types of under 8 bits.
bool SharesLayout(int32_t element_type);

/// Refers to the host's memory if the layout is shared.
runtime::Tensor BorrowTensor(Api api, const OrtValue* value);

/// In memory of its own, so that it may outlive the value.
runtime::Tensor CopyTensor(Api api, const OrtValue* value);

/// A tensor is borrowed, and a sequence or a map is copied. Null stands for an empty optional.
runtime::Value ReadValue(Api api, const OrtValue* value);

/// Asks the host for an output of a node. The layout must be shared.
runtime::Tensor MakeOutput(Api api, OrtKernelContext* context, size_t index, int32_t element_type,
                           runtime::Dims shape);

/// For a dense tensor whose layout is not shared.
void ConvertIntoOutput(Api api, OrtKernelContext* context, size_t index, const runtime::Tensor& tensor);

}  // namespace opweave::ort
