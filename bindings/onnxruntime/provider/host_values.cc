#include "onnxruntime/provider/host_values.h"

#include <algorithm>
#include <utility>

#include "opweave/base/narrow_types.h"

namespace opweave::ort {
namespace {

using namespace runtime;

Tensor ReadStrings(Api api, const OrtValue* value, Shape shape) {
  Tensor tensor(kString, std::move(shape));
  size_t index = 0;
  for (std::string& text : tensor.mutable_values<std::string>()) {
    text.resize(api.Get<size_t>(&OrtApi::GetStringTensorElementLength, value, index));
    api.Check(api->GetStringTensorElement(value, text.size(), index++, text.data()));
  }
  return tensor;
}

/// A tensor of a sequence, or the keys or the values of a map.
Tensor CopyPart(Api api, const OrtValue* whole, size_t index) {
  auto* allocator = api.Get<OrtAllocator*>(&OrtApi::GetAllocatorWithDefaultOptions);
  const Owned<OrtValue> part(api.Get<OrtValue*>(&OrtApi::GetValue, whole, static_cast<int>(index), allocator),
                             api->ReleaseValue);
  return CopyTensor(api, part.get());
}

OrtValue* HostOutput(Api api, OrtKernelContext* context, size_t index, Dims shape) {
  return api.Get<OrtValue*>(&OrtApi::KernelContext_GetOutput, context, index, shape.data(), shape.size());
}

}  // namespace

int32_t ElementTypeOf(ONNXTensorElementDataType host_type) {
  // ONNX Runtime's codes are ONNX's up to here, and then follow the order in which it took the types on.
  constexpr int32_t kLater[] = {kUint2, kInt2, kFloat8E8m0fnu};
  const int32_t past_shared = static_cast<int32_t>(host_type) - kFloat4E2m1fn;
  if (past_shared > std::ssize(kLater)) Fail("ONNX Runtime's element type ", host_type, " is not supported");
  const int32_t type = past_shared > 0 ? kLater[past_shared - 1] : static_cast<int32_t>(host_type);
  if (ElementSize(type) == 0) FailUnsupportedType(type);
  return type;
}

bool SharesLayout(int32_t element_type) { return element_type != kString && InfoOf(element_type).bits >= 8; }

Tensor BorrowTensor(Api api, const OrtValue* value) {
  ONNXTensorElementDataType host_type{};
  const int64_t* lengths = nullptr;
  size_t rank = 0;
  api.Check(api->GetTensorElementTypeAndShapeDataReference(value, &host_type, &lengths, &rank));
  const int32_t type = ElementTypeOf(host_type);
  Shape shape(lengths, lengths + rank);
  if (type == kString) return ReadStrings(api, value, std::move(shape));
  const void* data = api.Get<const void*>(&OrtApi::GetTensorData, value);
  // An empty tensor of the host's may have no address.
  if (SharesLayout(type) && data != nullptr) return Tensor::Borrow(type, std::move(shape), data);
  Tensor tensor(type, std::move(shape));
  if (tensor.size() > 0) {
    UnpackBits(static_cast<const uint8_t*>(data), InfoOf(type).bits,
               {tensor.view().as<uint8_t>(), tensor.size_bytes()});
  }
  return tensor;
}

Tensor CopyTensor(Api api, const OrtValue* value) {
  const Tensor tensor = BorrowTensor(api, value);
  return tensor.is_sole_owner() ? tensor : tensor.Clone();
}

Value ReadValue(Api api, const OrtValue* value) {
  if (value == nullptr || api.Get<int>(&OrtApi::HasValue, value) == 0) return {};
  const auto kind = api.Get<ONNXType>(&OrtApi::GetValueType, value);
  if (kind == ONNX_TYPE_MAP) return Map{CopyPart(api, value, 0), CopyPart(api, value, 1)};
  if (kind != ONNX_TYPE_SEQUENCE) return BorrowTensor(api, value);
  std::vector<Tensor> tensors(api.Get<size_t>(&OrtApi::GetValueCount, value));
  for (size_t index = 0; index < tensors.size(); ++index) tensors[index] = CopyPart(api, value, index);
  return Sequence(std::move(tensors));
}

Tensor MakeOutput(Api api, OrtKernelContext* context, size_t index, int32_t element_type, Dims shape) {
  void* data = api.Get<void*>(&OrtApi::GetTensorMutableData, HostOutput(api, context, index, shape));
  Shape lengths(shape.begin(), shape.end());
  return data != nullptr ? Tensor::Borrow(element_type, std::move(lengths), data)
                         : Tensor(element_type, std::move(lengths));
}

void ConvertIntoOutput(Api api, OrtKernelContext* context, size_t index, const Tensor& tensor) {
  OrtValue* output = HostOutput(api, context, index, tensor.shape());
  if (tensor.element_type() != kString) {
    return PackBits({tensor.view().as<uint8_t>(), tensor.size_bytes()}, InfoOf(tensor.element_type()).bits,
                    static_cast<uint8_t*>(api.Get<void*>(&OrtApi::GetTensorMutableData, output)));
  }
  size_t element = 0;
  for (const std::string& text : tensor.values<std::string>()) {
    std::ranges::copy(
        text, api.Get<char*>(&OrtApi::GetResizedStringTensorElementBuffer, output, element++, text.size()));
  }
}

}  // namespace opweave::ort
