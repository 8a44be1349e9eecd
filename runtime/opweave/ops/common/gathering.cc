#include "opweave/ops/common/gathering.h"

#include <algorithm>

#include "opweave/ops/common/indices.h"

namespace opweave::ops {

void CopyRuns(const Context& context, const TensorView& data, const Runs& runs, int64_t blocks,
              const TensorView& target) {
  if (target.size() == 0) return;
  const int64_t block_length = data.size() / blocks;
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    context.TeamFor(target).ForRanges(blocks * runs.count, [&](int64_t begin, int64_t end) {
      const int64_t run = runs.run;
      const int64_t* starts = runs.starts.data();
      for (Word* to = target.as<Word>() + begin * run; begin < end;) {
        const Word* block = data.as<Word>() + begin / runs.count * block_length;
        const int64_t first = begin % runs.count;
        const int64_t last = std::min(runs.count, first + end - begin);
        if (run == 1) {
          for (int64_t index = first; index < last; ++index) *to++ = block[starts[index]];
        } else {
          for (int64_t index = first; index < last; ++index)
            to = std::copy_n(block + starts[index] * run, run, to);
        }
        begin += last - first;
      }
    });
  });
}

void GatherAlong(const Context& context, const TensorView& data, const TensorView& indices, size_t axis,
                 Outputs& outputs) {
  const AroundAxis around(data.shape(), axis);
  const Runs runs(context, indices.size(), around.inner);
  for (int64_t at = 0; at < runs.count; ++at) runs.starts[at] = PositionAt(indices, at, axis, around.length);
  CopyRuns(context, data, runs, around.outer, outputs.Make(0));
}

}  // namespace opweave::ops
