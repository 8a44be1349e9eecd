#include "opweave/model/destinations.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"

namespace opweave::runtime {
namespace {

template <class... Parts>
[[noreturn]] void FailDestination(const ValueInfo& declared, const Parts&... parts) {
  Fail("out '", declared.name, "' ", parts...);
}

void RequireType(const ValueInfo& declared, const Tensor& given, int32_t element_type) {
  if (given.element_type() != element_type)
    FailDestination(declared, "must be ", ElementTypeName(element_type), ", not ",
                    ElementTypeName(given.element_type()));
}

}  // namespace

void Destinations::Add(size_t output, const Tensor& tensor) {
  by_output_.resize(outputs_.size());
  const ValueInfo& declared = outputs_[output];
  if (declared.key_type != kUndefinedType) FailDestination(declared, "cannot hold a map");
  if (declared.is_sequence) FailDestination(declared, "cannot hold a sequence");
  if (tensor.element_type() == kUndefinedType) FailDestination(declared, "is no tensor");
  if (declared.element_type != kUndefinedType) RequireType(declared, tensor, declared.element_type);
  if (tensor.device() != Device::kCpu)
    FailDestination(declared, "is on ", DeviceName(tensor.device()), ", but must be on cpu");
  if (!tensor.is_writable()) FailDestination(declared, "is read-only");
  const TensorView view = tensor.view();
  if (MayOverlapItself(view)) FailDestination(declared, "has strides that overlap its own elements");
  for (size_t other = 0; other < by_output_.size(); ++other) {
    if (Has(other) && MayOverlap(by_output_[other].tensor.view(), view))
      FailDestination(declared, "overlaps out '", outputs_[other].name, "'");
  }
  Destination& destination = by_output_[output];
  destination.tensor = tensor;
  const auto note = [&](const Tensor& input) {
    if (MayOverlap(input.view(), view)) destination.inputs_within.push_back(input.view());
  };
  for (const auto& [name, value] : feeds_) {
    if (value.is_tensor()) note(value.tensor());
    for (size_t index = 0; value.is_sequence() && index < value.sequence().size(); ++index)
      note(value.sequence()[index]);
  }
}

void Destinations::AddOthers(const OutputAllocator& allocate) {
  by_output_.resize(outputs_.size());
  allocate_ = &allocate;
  for (size_t output = 0; output < by_output_.size(); ++output) {
    if (Has(output)) continue;
    by_output_[output].provide = [this, output](int32_t element_type, Dims shape) {
      const Tensor tensor = (*allocate_)(output, element_type, shape);
      if (tensor.element_type() != kUndefinedType) Add(output, tensor);
    };
  }
}

void Destinations::Direct(Frame& frame) const {
  for (size_t output = 0; output < by_output_.size(); ++output) {
    if (Has(output) || by_output_[output].provide) frame.Direct(output, by_output_[output]);
  }
}

const Tensor* Destinations::Find(size_t output, const Value& result) const {
  if (by_output_.empty()) return nullptr;
  if (result.is_tensor()) by_output_[output].Expect(result.element_type(), result.tensor().shape());
  return Has(output) ? &by_output_[output].tensor : nullptr;
}

void Destinations::Fill(const Frame& frame) const {
  std::vector<std::pair<Tensor, TensorView>> copies;
  for (size_t output = 0; output < by_output_.size(); ++output) {
    if (!Has(output)) continue;
    const ValueInfo& declared = outputs_[output];
    const Destination& destination = by_output_[output];
    if (!frame.output(output).is_tensor())
      FailDestination(declared, "cannot hold ", frame.output(output).KindText());
    const Tensor& result = frame.output(output).tensor();
    RequireType(declared, destination.tensor, result.element_type());
    if (result.shape() != destination.tensor.shape())
      FailDestination(declared, "must have shape ", ShapeText(result.shape()), ", not ",
                      ShapeText(destination.tensor.shape()),
                      !destination.inputs_within.empty() && result.size() > destination.tensor.size()
                          ? "; it is also an input, so this cache is full"
                          : "");
    const TensorView source = HostView(result);
    if (SameElements(source, destination.tensor.view())) continue;
    const bool is_at_risk = std::ranges::any_of(by_output_, [&](const Destination& other) {
      return other.has_memory() && MayOverlap(source, other.tensor.view());
    });
    copies.emplace_back(is_at_risk ? result.Clone() : result, destination.tensor.view());
  }
  for (const auto& [source, target] : copies) CopyView(source.view(), target);
}

}  // namespace opweave::runtime
