#include "onnxruntime/node_kernel.h"

#include "onnxruntime/session_threads.h"
#include "opweave/base/small_array.h"
#include "opweave/call/checks.h"
#include "opweave/library/contents.h"
#include "opweave/platform/available_cpus.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::ort {
namespace {

using namespace runtime;

/// One run of a node, whose context has its tensors.
class NodeRun final : public OutputSource {
 public:
  NodeRun(Api api, OrtKernelContext* context, Device device)
      : api_(api), context_(context), device_(device) {}

  /// `shape` holds the view's dimensions.
  TensorView Input(size_t index, const OperandRow& operand, FixedShape& shape) const {
    const auto* value = api_.Get<const OrtValue*>(&OrtApi::KernelContext_GetInput, context_, index);
    if (value == nullptr) return {};
    const Owned<OrtTensorTypeAndShapeInfo> info(
        api_.Get<OrtTensorTypeAndShapeInfo*>(&OrtApi::GetTensorTypeAndShape, value),
        api_->ReleaseTensorTypeAndShapeInfo);
    const auto rank = api_.Get<size_t>(&OrtApi::GetDimensionsCount, info.get());
    if (rank > kMaxRank) Fail("input ", operand.name, " has rank ", rank, ", and the limit is ", kMaxRank);
    api_.Check(api_->GetDimensions(info.get(), shape.dims, rank));
    // Before API 23, only a mutable value gives its data.
    return {api_.Get<void*>(&OrtApi::GetTensorMutableData, const_cast<OrtValue*>(value)),
            shape.dims,
            nullptr,
            static_cast<uint32_t>(rank),
            api_.Get<ONNXTensorElementDataType>(&OrtApi::GetTensorElementType, info.get()),
            operand.host ? Device::kCpu : device_};
  }

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    FixedShape& kept = output_shapes_[index];
    kept.rank = 0;
    kept.Append(shape);
    auto* value =
        api_.Get<OrtValue*>(&OrtApi::KernelContext_GetOutput, context_, index, kept.dims, kept.rank);
    if (value == nullptr) Fail("the node must name output ", index);
    return {api_.Get<void*>(&OrtApi::GetTensorMutableData, value),
            kept.dims,
            nullptr,
            static_cast<uint32_t>(kept.rank),
            element_type,
            device_};
  }

 private:
  Api api_;
  OrtKernelContext* context_;
  Device device_;
  FixedShape output_shapes_[kMaxOperands];
};

}  // namespace

NodeKernel::NodeKernel(Api api, const OperatorRow& row, Device device, const OrtKernelInfo* info)
    : api_(api), row_(row), device_(device), attributes_(row) {
  for (const AttributeRow& attribute : row.attributes) {
    ReadAttribute(info, attribute.name);
    for (const char* name : attribute.other_names) ReadAttribute(info, name);
  }
  attributes_.Finish();
  // Never destroyed, because sessions may still run while the process exits.
  static auto& threads = *new SessionThreads(platform::AvailableCpus());
  if (device == Device::kCpu)
    on_cpu_ = library::BindWithDefaults(row, platform::DefaultInstructionSet(), threads);
}

/// The API neither lists a node's attributes nor tells their kinds, so each kind is tried.
void NodeKernel::ReadAttribute(const OrtKernelInfo* info, const char* name) {
  int64_t integer = 0;
  float real = 0;
  size_t size = 0;
  if (api_.Succeeded(api_->KernelInfoGetAttribute_int64(info, name, &integer))) {
    attributes_.Set(name, integer);
  } else if (api_.Succeeded(api_->KernelInfoGetAttribute_float(info, name, &real))) {
    attributes_.Set(name, real);
  } else if (api_.Succeeded(api_->KernelInfoGetAttribute_string(info, name, nullptr, &size))) {
    std::string text(size, '\0');
    api_.Check(api_->KernelInfoGetAttribute_string(info, name, text.data(), &size));
    text.pop_back();
    attributes_.Set(name, text);
  } else if (api_.Succeeded(api_->KernelInfoGetAttributeArray_float(info, name, nullptr, &size)) &&
             size > 0) {
    std::vector<float> reals(size);
    api_.Check(api_->KernelInfoGetAttributeArray_float(info, name, reals.data(), &size));
    attributes_.Set(name, reals);
  } else if (api_.Succeeded(api_->KernelInfoGetAttributeArray_int64(info, name, nullptr, &size))) {
    // A list of another kind reads as an empty one.
    std::vector<int64_t> integers(size);
    if (size > 0) api_.Check(api_->KernelInfoGetAttributeArray_int64(info, name, integers.data(), &size));
    attributes_.Set(name, integers);
  }
}

const BoundOperator& NodeKernel::BoundToStream(const OrtKernelContext* context) const {
  void* stream = api_.Get<void*>(&OrtApi::KernelContext_GetGPUComputeStream, context);
  const std::lock_guard lock(streams_mutex_);
  auto found = on_streams_.find(stream);
  if (found == on_streams_.end()) {
    // The provider has made its device the current one.
    const auto backend = library::BackendMaker()({.handle = stream});
    found = on_streams_.emplace(stream, OnStream{backend, library::BindWithDefaults(row_, *backend)}).first;
  }
  return found->second.bound;
}

void NodeKernel::Run(OrtKernelContext* context) const {
  const auto given = api_.Get<size_t>(&OrtApi::KernelContext_GetInputCount, context);
  const size_t count = std::max(given, row_.inputs.size());
  SmallArray<FixedShape, kMaxOperands> shapes(count);
  SmallArray<TensorView, kMaxOperands> views(count);

  const SessionThreads::Scope threads(api_, context);
  NodeRun run(api_, context, device_);
  for (size_t index = 0; index < count; ++index)
    views.span()[index] =
        index < given ? run.Input(index, InputRow(row_, index), shapes.span()[index]) : TensorView{};
  (on_cpu_ ? *on_cpu_ : BoundToStream(context)).RunInto(views.span(), attributes_.values(), run);
}

OrtStatus* NodeKernel::Compute(OrtKernelContext* context) const noexcept {
  return api_.StatusOf([&] { Run(context); });
}

}  // namespace opweave::ort
