#include "opweave/base/routine_call.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"

namespace opweave::runtime {

Value RoutineCall::ValueOf(size_t input) const {
  if (values_ != nullptr) return values_[input] != nullptr ? *values_[input] : Value();
  return Has(input) ? Tensor::CopyOf(inputs_[input]) : Value();
}

Tensor RoutineCall::Allocate(int32_t element_type, Dims shape) const {
  Shape dims(shape.begin(), shape.end());
  return backend_ != nullptr ? backend_->Allocate(element_type, std::move(dims))
                             : Tensor(element_type, std::move(dims));
}

void RoutineCall::Copy(const TensorView& source, const TensorView& target) const {
  if (backend_ == nullptr) return CopyView(source, target, TeamFor(target));
  if (source.device != target.device)
    Fail("a result on ", DeviceName(target.device), " cannot be copied from the host");
  backend_->Copy(source, target);
}

void RoutineCall::SetOutputCount(size_t count) {
  if (output_count() == 0 && outputs_.results != nullptr) outputs_.results->resize(count);
  if (output_count() != count)
    Fail("the inputs make ", count, " outputs, but ", output_count(), " are expected");
}

TensorView RoutineCall::Output(size_t index, int32_t element_type, Dims shape) {
  if (outputs_.source != nullptr) return outputs_.source->Output(index, element_type, shape);
  if (outputs_.results != nullptr) {
    Tensor& result = NewResult(index);
    if (backend_ != nullptr) return (result = Allocate(element_type, shape)).view();
    const Destination* destination = options_.DestinationOf(index);
    destination != nullptr && destination->Takes(element_type, shape)
        ? result.Share(destination->tensor, destination->tensor.view())
        : result.Remake(element_type, shape);
    return result.view();
  }
  const TensorView& target = outputs_.targets[index];
  const char* name = row_.outputs[std::min(index, row_.outputs.size() - 1)].name;
  if (target.element_type != element_type) {
    Fail("output ", name, " must be ", ElementTypeName(element_type), ", not ",
         ElementTypeName(target.element_type));
  }
  if (!SameShape(target.shape(), shape))
    Fail("output ", name, " must have shape ", ShapeText(shape), ", not ", ShapeText(target.shape()));
  if (target.strides == nullptr) return target;
  stand_ins_.resize(outputs_.targets.size());
  stand_ins_[index] = Allocate(element_type, shape);
  return stand_ins_[index].view();
}

void RoutineCall::Share(size_t index, size_t input, Dims shape) {
  if (IsHeld(input) && inputs_[input].strides == nullptr) {
    TensorView reshaped = inputs_[input];
    reshaped.dims = shape.data();
    reshaped.rank = shape.size();
    return NewResult(index).Share(values_[input]->tensor(), reshaped);
  }
  if (Window window(inputs_[input]); IsHeld(input) && window.TryReshape(shape)) {
    const Destination* destination = options_.DestinationOf(index);
    const bool is_in_place =
        destination != nullptr && SameElements(window.view(), destination->tensor.view());
    if (is_in_place || MayGive(window.view()))
      return NewResult(index).Share(values_[input]->tensor(), window.view());
  }
  const TensorView target = Output(index, inputs_[input].element_type, shape);
  TensorView same_shape = inputs_[input];
  same_shape.data = target.data;
  same_shape.strides = nullptr;
  same_shape.device = target.device;
  Copy(inputs_[input], same_shape);
}

bool RoutineCall::TryShare(size_t index, size_t input, const TensorView& window) {
  if (!IsHeld(input) || !MayGive(window)) return false;
  NewResult(index).Share(values_[input]->tensor(), window);
  return true;
}

void RoutineCall::ShareOrCopy(size_t index, size_t input, const TensorView& window) {
  if (TryShare(index, input, window)) return;
  const TensorView target = Output(index, window.element_type, window.shape());
  Copy(window, target);
}

Window RoutineCall::OutputWithAxesSwapped(size_t index, int32_t element_type, Dims shape, size_t first,
                                          size_t second) {
  if (options_.strides == Strides::kDense || options_.DestinationOf(index) != nullptr)
    return Window(Output(index, element_type, shape));
  FixedShape stored;
  stored.Append(shape);
  std::swap(stored.dims[first], stored.dims[second]);
  Window window(Output(index, element_type, stored.view()));
  window.Swap(first, second);
  NewResult(index).Share(NewResult(index), window.view());
  return window;
}

TensorView RoutineCall::OutputFrom(size_t index, size_t input) {
  const TensorView& source = inputs_[input];
  const Destination* destination = options_.DestinationOf(index);
  if (destination != nullptr) destination->Expect(source.element_type, source.shape());
  if (destination != nullptr && destination->inputs_within.size() == 1 && input < kMaxOperands &&
      (options_.read_once >> input & 1U) != 0 && source.strides == nullptr &&
      source.element_type == destination->tensor.element_type() &&
      SameElements(source, destination->tensor.view())) {
    NewResult(index) = destination->tensor;
    return source;
  }
  if (destination == nullptr && IsDisposable(input) && IsHeld(input) &&
      values_[input]->tensor().CanBecome(source.element_type, source.shape())) {
    NewResult(index).Share(values_[input]->tensor(), source);
    return source;
  }
  const TensorView target = Output(index, source.element_type, source.shape());
  Copy(source, target);
  return target;
}

TensorView RoutineCall::Join(size_t index, Dims shape, std::span<const TensorView> parts, size_t axis) {
  const Destination* destination = options_.DestinationOf(index);
  const bool is_in_place = destination != nullptr && CanJoinIn(*destination, shape, parts, axis);
  if (is_in_place) NewResult(index) = destination->tensor;
  const TensorView target =
      is_in_place ? NewResult(index).view() : Output(index, parts[0].element_type, shape);
  if (backend_ == nullptr) {
    JoinInto(parts, axis, false, target, TeamFor(target));
    return target;
  }
  int64_t start = 0;
  for (const TensorView& part : parts) {
    Window place(target);
    place.Narrow(axis, std::exchange(start, start + part.dims[axis]), part.dims[axis]);
    Copy(part, place.view());
  }
  return target;
}

bool RoutineCall::CanJoinIn(const Destination& destination, Dims shape, std::span<const TensorView> parts,
                            size_t axis) const {
  destination.Expect(parts[0].element_type, shape);
  const TensorView whole = destination.tensor.view();
  if (whole.element_type != parts[0].element_type || !SameShape(whole.shape(), shape)) return false;
  int64_t start = 0;
  return std::ranges::all_of(parts, [&](const TensorView& part) {
    Window place(whole);
    place.Narrow(axis, std::exchange(start, start + part.dims[axis]), part.dims[axis]);
    return SameElements(part, place.view()) ||
           std::ranges::none_of(destination.inputs_within,
                                [&](const TensorView& input) { return MayOverlap(input, place.view()); });
  });
}

Value RoutineCall::Take(size_t input) const {
  // The model owns a disposable value, and only lends it as a constant.
  return IsDisposable(input) ? std::exchange(*const_cast<Value*>(values_[input]), {}) : ValueOf(input);
}

bool RoutineCall::IsDisposable(size_t input) const {
  return input < kMaxOperands && (options_.disposable >> input & 1U) != 0 &&
         std::count(values_, values_ + inputs_.size(), values_[input]) == 1;
}

bool RoutineCall::MayGive(const TensorView& window) const {
  // Shorter rows cost their readers more than one copy does.
  constexpr int64_t kShortestRow = 16;
  const auto is_consecutive = [&window](size_t from_end) {
    return window.rank >= from_end && window.strides[window.rank - from_end] == 1;
  };
  if (options_.strides == Strides::kDense) return false;
  if (options_.strides == Strides::kAny || IsDense(window.shape(), window.strides)) return true;
  if (options_.strides == Strides::kMatrices) return is_consecutive(1) || is_consecutive(2);
  return is_consecutive(1) && window.shape().back() >= kShortestRow;
}

bool RoutineCall::IsHeld(size_t input) const {
  return values_ != nullptr && outputs_.results != nullptr &&
         values_[input]->tensor().data() == inputs_[input].data;
}

void RoutineCall::Return(size_t index, Value value) {
  if (outputs_.results != nullptr) {
    (*outputs_.results)[index] = std::move(value);
    return;
  }
  if (!value.is_tensor()) Fail("the result is ", value.KindText(), ", which cannot be written into a tensor");
  const TensorView source = value.tensor().view();
  Copy(source, Output(index, source.element_type, source.shape()));
}

void RoutineCall::Finish() const {
  for (size_t index = 0; index < stand_ins_.size(); ++index) {
    if (stand_ins_[index].element_type() != kUndefinedType)
      Copy(stand_ins_[index].view(), outputs_.targets[index]);
  }
}

}  // namespace opweave::runtime
