#include "opweave/ops/copy/reverse_sequence.h"

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/shapes.h"

namespace opweave::ops {

void ReverseSequenceOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  if (std::min(attributes.batch_axis, attributes.time_axis) != 0 ||
      std::max(attributes.batch_axis, attributes.time_axis) != 1)
    Fail("batch_axis and time_axis must be 0 and 1, not ", attributes.batch_axis, " and ",
         attributes.time_axis);
  if (data.rank < 2) Fail("the input must have rank 2 or more, but has shape ", DimsText(data.shape()));
  ExpectShape(inputs, kSequenceLens, "batch", {data.dims[attributes.batch_axis]});
  outputs.Set(kY, data.element_type, data.shape());
}

void ReverseSequenceOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                            Outputs& outputs) {
  const IntegerList lengths(inputs, kSequenceLens);
  const int64_t steps = inputs[kInput].dims[attributes.time_axis];
  for (size_t index = 0; index < lengths.size(); ++index) {
    if (lengths[index] < 0 || lengths[index] > steps)
      Fail("sequence_lens must hold lengths from 0 to ", steps, ", not ", lengths[index]);
  }
  const TensorView target = outputs.Make(kY);
  if (target.size() == 0) return;
  context.TeamFor(target).ForRanges(std::ssize(lengths), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t length = lengths[index];
      const auto part = [&](const TensorView& whole, int64_t start, int64_t count, int64_t step) {
        return Window(whole).Select(attributes.batch_axis, index).Narrow(0, start, count, step);
      };
      if (length > 0)
        CopyView(part(inputs[kInput], length - 1, length, -1).view(), part(target, 0, length, 1).view());
      if (length < steps)
        CopyView(part(inputs[kInput], length, steps - length, 1).view(),
                 part(target, length, steps - length, 1).view());
    }
  });
}

}  // namespace opweave::ops
