#pragma once

#include "onnxruntime/api.h"

namespace opweave::ort {

/// One variant of a row, on one device. ONNX Runtime joins those of one name into a schema, and chooses among
/// them by type.
struct CustomOp : OrtCustomOp {
  CustomOp(Api host_api, const runtime::OperatorRow& operator_row, const runtime::VariantRow& variant_row,
           runtime::Device provider_device);

  Api api;
  const runtime::OperatorRow& row;
  const runtime::VariantRow& variant;
  runtime::Device device;
};

}  // namespace opweave::ort
