// Calls that cross the boundary between an operator library and its host.
#include <bit>

#include "opweave/base/error.h"
#include "opweave/base/library_link.h"
#include "opweave/call/bound_operator.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {
namespace {

/// Checks that a routine, which may be a user's own body, makes the outputs that its spec declares.
class DeclaredOutputs final : public OutputSource {
 public:
  DeclaredOutputs(const OperatorRow& row, const VariantRow& variant, OutputSource& host)
      : row_(row), variant_(variant), host_(host) {}

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    if (index >= row_.outputs.size()) Fail("the body asks for output ", index, ", which the spec lacks");
    const char* name = row_.outputs[index].name;
    const int32_t declared = variant_.types[row_.inputs.size() + index];
    if ((made_ >> index & 1U) != 0) Fail("the body asks for output ", name, " twice");
    if (element_type != declared && declared != kUndefinedType)
      Fail("the body makes output ", name, " ", ElementTypeName(element_type), ", not ",
           ElementTypeName(declared));
    CheckedElementCount(shape);
    made_ |= 1U << index;
    return host_.Output(index, element_type, shape);
  }

  void RequireAllBut(uint32_t unwanted) const {
    const size_t missing = std::countr_one(made_ | unwanted);
    if (missing < row_.outputs.size()) Fail("the body never makes output ", row_.outputs[missing].name);
  }

 private:
  const OperatorRow& row_;
  const VariantRow& variant_;
  OutputSource& host_;
  uint32_t made_ = 0;
};

class GivenOutputs final : public OutputSource {
 public:
  explicit GivenOutputs(BoundOperator::Views views) : views_(views) {}

  TensorView Output(size_t index, int32_t /*element_type*/, Dims /*shape*/) override { return views_[index]; }

 private:
  BoundOperator::Views views_;
};

}  // namespace

void BoundOperator::RunInto(Views inputs, const AttributeValue* attributes, OutputSource& outputs,
                            const NodeOptions& options) const {
  const VariantRow& variant = SelectVariant(inputs, attributes);
  if (row_->routine != nullptr) {
    DeclaredOutputs declared(*row_, variant, outputs);
    RunRoutine(inputs, nullptr, attributes, options, {.source = &declared});
    return declared.RequireAllBut(options.unwanted);
  }
  TensorView views[kMaxOperands];
  for (size_t output = 0; output < row_->outputs.size(); ++output) {
    views[output] = outputs.Output(output, variant.types[row_->inputs.size() + output],
                                   OutputShape(inputs, attributes, output).view());
  }
  RunVariant(variant, inputs, attributes, {views, row_->outputs.size()});
}

/// A library has its own copy of the CUDA runtime, which alone can launch its kernels.
void BoundOperator::LaunchInLibrary(Views inputs, const AttributeValue* attributes, Views outputs) const {
  GivenOutputs given(outputs);
  row_->link->Run(
      {.inputs = inputs, .attributes = attributes, .device = Device::kCuda, .stream = backend_->stream()},
      given);
}

}  // namespace opweave::runtime
