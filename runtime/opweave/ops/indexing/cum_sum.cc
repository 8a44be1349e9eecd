#include "opweave/ops/indexing/cum_sum.h"

#include <algorithm>

#include "opweave/microkernels/running_sum.h"

namespace opweave::ops {

void CumSumOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  RequireOneElement(inputs, kAxis);
  if (inputs.CanRead(kAxis)) NormalAxis(ReadInteger(inputs, kAxis), inputs[kX].rank);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void CumSumOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  constexpr int64_t kPiece = microkernels::kRunningSumPiece;
  const TensorView& x = inputs[kX];
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  const AroundAxis lines(x.shape(), NormalAxis(ReadInteger(inputs, kAxis), x.rank));
  const microkernels::RunningSumOrder order{attributes.exclusive, attributes.reverse};
  const auto& add_up = microkernels::RunningSumFor(x.element_type, context.instruction_set());
  const auto width = static_cast<int64_t>(ElementSize(x.element_type));
  const int64_t strips = DivideUp(lines.inner, kPiece);
  context.TeamFor(x).ForRanges(lines.outer * strips, [&](int64_t begin, int64_t end) {
    if (lines.inner == 1) {
      const int64_t start = begin * lines.length * width;
      return add_up.rows(x.bytes() + start, y.bytes() + start, end - begin, lines.length, order);
    }
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t left = strip % strips * kPiece;
      const int64_t start = (strip / strips * lines.length * lines.inner + left) * width;
      add_up.columns(x.bytes() + start, y.bytes() + start, lines, std::min(kPiece, lines.inner - left),
                     order);
    }
  });
}

}  // namespace opweave::ops
