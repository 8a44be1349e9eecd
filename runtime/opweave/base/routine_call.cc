#include "opweave/base/routine_call.h"

#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"

namespace opweave::runtime {

Value RoutineCall::ValueOf(size_t input) const {
  if (values_ != nullptr) return values_[input] != nullptr ? *values_[input] : Value();
  return Has(input) ? Tensor::CopyOf(inputs_[input]) : Value();
}

void RoutineCall::SetOutputCount(size_t count) {
  if (output_count() == 0 && outputs_.results != nullptr) outputs_.results->resize(count);
  if (output_count() != count)
    Fail("the inputs make ", count, " outputs, but ", output_count(), " are expected");
}

TensorView RoutineCall::Output(size_t index, int32_t element_type, Dims shape) {
  if (outputs_.source != nullptr) return outputs_.source->Output(index, element_type, shape);
  if (outputs_.results != nullptr) {
    Tensor& result = (*outputs_.results)[index].AsNewTensor();
    result.Remake(element_type, shape);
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
  stand_ins_[index] = Tensor(element_type, Shape(shape.begin(), shape.end()));
  return stand_ins_[index].view();
}

void RoutineCall::Share(size_t index, size_t input, Dims shape) {
  if (IsHeld(input) && inputs_[input].strides == nullptr) {
    TensorView reshaped = inputs_[input];
    reshaped.dims = shape.data();
    reshaped.rank = shape.size();
    return (*outputs_.results)[index].AsNewTensor().Share(values_[input]->tensor(), reshaped);
  }
  const TensorView target = Output(index, inputs_[input].element_type, shape);
  TensorView same_shape = inputs_[input];
  same_shape.data = target.data;
  same_shape.strides = nullptr;
  CopyView(inputs_[input], same_shape, TeamFor(target));
}

void RoutineCall::ShareOrCopy(size_t index, size_t input, const TensorView& window) {
  if (options_.may_give_strides && IsHeld(input))
    return (*outputs_.results)[index].AsNewTensor().Share(values_[input]->tensor(), window);
  const TensorView target = Output(index, window.element_type, window.shape());
  CopyView(window, target, TeamFor(target));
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
  CopyView(source, Output(index, source.element_type, source.shape()), TeamFor(source));
}

void RoutineCall::Finish() const {
  for (size_t index = 0; index < stand_ins_.size(); ++index) {
    if (stand_ins_[index].element_type() != kUndefinedType)
      CopyView(stand_ins_[index].view(), outputs_.targets[index]);
  }
}

}  // namespace opweave::runtime
