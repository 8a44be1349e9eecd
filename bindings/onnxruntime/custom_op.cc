#include "onnxruntime/custom_op.h"

#include <algorithm>

#include "onnxruntime/node_kernel.h"
#include "onnxruntime/shape_inference.h"

namespace opweave::ort {
namespace {

using namespace runtime;

const CustomOp& Self(const OrtCustomOp* op) { return *static_cast<const CustomOp*>(op); }

/// The two enumerations share ONNX's codes, and 0 stands for any type in both.
ONNXTensorElementDataType OperandType(const OrtCustomOp* op, size_t operand) {
  return static_cast<ONNXTensorElementDataType>(Self(op).variant.types[operand]);
}

OrtCustomOpInputOutputCharacteristic InputCharacteristic(const OrtCustomOp* op, size_t index) {
  const OperandRow& input = Self(op).row.inputs[index];
  if (input.variadic) return INPUT_OUTPUT_VARIADIC;
  return input.optional ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
}

OrtStatus* CreateNodeKernel(const OrtCustomOp* op, const OrtApi* /*api*/, const OrtKernelInfo* info,
                            void** kernel) {
  const CustomOp& self = Self(op);
  return self.api.StatusOf([&] {
    WithPlace(self.row.name, [&] { *kernel = new NodeKernel(self.api, self.row, self.device, info); });
  });
}

/// ONNX Runtime would drop a status without releasing it. The node reports its mistake when it runs.
OrtStatus* InferOrLeaveUnknown(const OrtCustomOp* op, OrtShapeInferContext* context) {
  return library::CatchAll([&] { InferShapes(Self(op).api, Self(op).row, context); },
                           [](const char* /*message*/) -> OrtStatus* { return nullptr; });
}

}  // namespace

CustomOp::CustomOp(Api host_api, const OperatorRow& operator_row, const VariantRow& variant_row,
                   Device provider_device)
    : OrtCustomOp{}, api(host_api), row(operator_row), variant(variant_row), device(provider_device) {
  version = kApiVersion;
  GetName = [](const OrtCustomOp* op) { return Self(op).row.name; };
  GetStartVersion = [](const OrtCustomOp* op) { return Self(op).row.since; };
  GetExecutionProviderType = [](const OrtCustomOp* op) {
    return Self(op).device == Device::kCuda ? "CUDAExecutionProvider" : "CPUExecutionProvider";
  };

  GetInputTypeCount = [](const OrtCustomOp* op) { return Self(op).row.inputs.size(); };
  GetInputType = OperandType;
  GetInputCharacteristic = InputCharacteristic;
  GetInputMemoryType = [](const OrtCustomOp* op, size_t index) {
    return Self(op).device == Device::kCuda && Self(op).row.inputs[index].host ? OrtMemTypeCPUInput
                                                                               : OrtMemTypeDefault;
  };
  GetVariadicInputMinArity = [](const OrtCustomOp* op) {
    return std::prev(Self(op).row.inputs.end())->optional ? 0 : 1;
  };
  GetVariadicInputHomogeneity = [](const OrtCustomOp* /*op*/) { return 1; };

  GetOutputTypeCount = [](const OrtCustomOp* op) { return Self(op).row.outputs.size(); };
  GetOutputType = [](const OrtCustomOp* op, size_t index) {
    return OperandType(op, Self(op).row.inputs.size() + index);
  };
  GetOutputCharacteristic = [](const OrtCustomOp* /*op*/, size_t /*index*/) { return INPUT_OUTPUT_REQUIRED; };

  CreateKernelV2 = CreateNodeKernel;
  KernelComputeV2 = [](void* kernel, OrtKernelContext* context) {
    return static_cast<const NodeKernel*>(kernel)->Compute(context);
  };
  KernelDestroy = [](void* kernel) { delete static_cast<NodeKernel*>(kernel); };
  if (CanInferShapes(api, row)) InferOutputShapeFn = InferOrLeaveUnknown;
}

}  // namespace opweave::ort
