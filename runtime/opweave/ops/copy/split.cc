#include "opweave/ops/copy/split.h"

#include <algorithm>

namespace opweave::ops {
namespace {

/// The parts are listed, or num_outputs says how many there are, or else the number of outputs does.
class Parts {
 public:
  Parts(const SplitOp::Attributes& attributes, const Inputs& inputs, size_t output_count)
      : lengths_(inputs, SplitOp::kSplit),
        total_(inputs[SplitOp::kInput].dims[NormalAxis(attributes.axis, inputs[SplitOp::kInput].rank)]),
        count_(static_cast<int64_t>(lengths_.size())) {
    constexpr int64_t kMostOutputs = 1 << 20;
    if (lengths_.size() > 0) CheckSplit(lengths_, total_);
    if (count_ == 0)
      count_ = attributes.num_outputs != 0 ? attributes.num_outputs : static_cast<int64_t>(output_count);
    if (count_ < 1 || count_ > kMostOutputs) Fail("needs split, or a num_outputs from 1 to ", kMostOutputs);
    if (lengths_.size() == 0 && attributes.num_outputs == 0 && IsKnown(total_) && total_ % count_ != 0)
      Fail("cannot split an axis of length ", total_, " into ", count_, " equal parts");
  }

  int64_t count() const { return count_; }

  int64_t LengthOf(int64_t part) const {
    if (lengths_.size() > 0) return lengths_[part];
    if (!IsKnown(total_)) return kUnknown;
    const int64_t usual = DivideUp(total_, count_);
    return std::clamp<int64_t>(total_ - part * usual, 0, usual);
  }

 private:
  IntegerList lengths_;
  int64_t total_;
  int64_t count_;
};

}  // namespace

void SplitOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  const size_t axis = NormalAxis(attributes.axis, data.rank);
  FixedShape shape;
  shape.Append(data.shape()).dims[axis] = kUnknown;
  if (!inputs.CanRead(kSplit)) {
    for (size_t output = 0; output < outputs.count(); ++output)
      outputs.Set(output, data.element_type, shape.view());
    return;
  }
  const Parts parts(attributes, inputs, outputs.count());
  for (int64_t output = 0; output < parts.count(); ++output) {
    shape.dims[axis] = parts.LengthOf(output);
    outputs.Set(output, data.element_type, shape.view());
  }
}

void SplitOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                  Outputs& outputs) {
  const size_t axis = NormalAxis(attributes.axis, inputs[kInput].rank);
  const Parts parts(attributes, inputs, outputs.count());
  outputs.SetCount(parts.count());
  for (int64_t output = 0, start = 0; output < parts.count(); start += parts.LengthOf(output++))
    outputs.ShareWindow(output, kInput, Window(inputs[kInput]).Narrow(axis, start, parts.LengthOf(output)));
}

}  // namespace opweave::ops
