#include "opweave/ops/copy/trilu.h"

#include <algorithm>

namespace opweave::ops {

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
    context.TeamFor(target).ForRanges(target.size() / columns, [&](int64_t begin, int64_t end) {
      const Word* from = data.as<Word>() + begin * columns;
      Word* to = target.as<Word>() + begin * columns;
      for (int64_t row = begin % rows, left = end - begin; left > 0; --left, from += columns, to += columns) {
        const int64_t cut = std::clamp<int64_t>(row + k + (upper ? 0 : 1), 0, columns);
        row = row + 1 < rows ? row + 1 : 0;
        // A short row is done before a call of memcpy would have begun.
        if (columns < 16) {
          for (int64_t at = 0; at < columns; ++at) to[at] = (at >= cut) == upper ? from[at] : Word{};
          continue;
        }
        std::fill(upper ? to : to + cut, upper ? to + cut : to + columns, Word{});
        CopyElements(upper ? from + cut : from, upper ? columns - cut : cut, upper ? to + cut : to);
      }
    });
  });
}

}  // namespace opweave::ops
