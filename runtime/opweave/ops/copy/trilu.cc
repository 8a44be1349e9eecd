#include "opweave/ops/copy/trilu.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace opweave::ops {
namespace {

constexpr int64_t kMaskElements = 512;

/// On short rows, calling a fill and a copy costs more than they do. So one mask covers several matrices.
template <class Word, class Keeps>
void MaskSmallMatrices(const Context& context, const TensorView& data, const TensorView& target, int64_t rows,
                       int64_t columns, const Keeps& keeps) {
  const int64_t period = kMaskElements / (rows * columns) * rows * columns;
  Word mask[kMaskElements];
  for (int64_t at = 0; at < period; ++at)
    mask[at] = keeps(at / columns % rows, at % columns) ? std::numeric_limits<Word>::max() : 0;
  context.TeamFor(target).ForRanges(DivideUp(target.size(), period), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * period; first < end * period; first += period) {
      const Word* from = data.as<Word>() + first;
      std::transform(from, from + std::min(period, target.size() - first), mask, target.as<Word>() + first,
                     std::bit_and<Word>());
    }
  });
}

}  // namespace

void TriluOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kInput];
  if (data.rank < 2) Fail("the input must have rank 2 or more, but has shape ", DimsText(data.shape()));
  outputs.Set(kOutput, data.element_type, data.shape());
}

void TriluOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                  Outputs& outputs) {
  const bool upper = attributes.upper;
  const TensorView& data = inputs[kInput];
  const int64_t rows = data.dims[data.rank - 2];
  const int64_t columns = data.dims[data.rank - 1];
  const int64_t k = std::clamp(inputs.Has(kK) ? ReadInteger(inputs, kK) : 0, -rows, columns);
  const TensorView target = outputs.Make(kOutput);
  if (target.size() == 0) return;
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    if constexpr (std::is_integral_v<Word>) {
      if (rows * columns <= kMaskElements && target.size() >= 16 * kMaskElements) {
        return MaskSmallMatrices<Word>(
            context, data, target, rows, columns,
            [&](int64_t row, int64_t column) { return upper ? column >= row + k : column <= row + k; });
      }
    }
    context.TeamFor(target).ForRanges(target.size() / columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t cut = std::clamp<int64_t>(row % rows + k + (upper ? 0 : 1), 0, columns);
        const Word* from = data.as<Word>() + row * columns;
        Word* to = target.as<Word>() + row * columns;
        std::fill(upper ? to : to + cut, upper ? to + cut : to + columns, Word{});
        std::copy(upper ? from + cut : from, upper ? from + columns : from + cut, upper ? to + cut : to);
      }
    });
  });
}

}  // namespace opweave::ops
