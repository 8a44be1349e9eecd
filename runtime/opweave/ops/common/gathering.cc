#include "opweave/ops/common/gathering.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/indices.h"

namespace opweave::ops {

namespace {

/// For a few short runs from each of many blocks. Some blocks stay in the cache while each run has its turn.
void CopyRunsAcrossBlocks(const Context& context, const TensorView& data, const Runs& runs, int64_t blocks,
                          const TensorView& target) {
  constexpr int64_t kBlocksAtOnce = 128;
  const auto width = static_cast<int64_t>(ElementSize(data.element_type));
  const int64_t source_stride = data.size() / blocks * width;
  const int64_t run_bytes = runs.run * width;
  const int64_t target_stride = runs.count * run_bytes;
  context.TeamFor(target).ForRanges(blocks, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kBlocksAtOnce) {
      for (int64_t index = 0; index < runs.count; ++index) {
        CopyAxis axes[] = {{std::min(kBlocksAtOnce, end - begin), source_stride, target_stride},
                           {runs.run, width, width}};
        StridedCopy(data.bytes() + begin * source_stride + runs.starts[index] * run_bytes,
                    target.bytes() + begin * target_stride + index * run_bytes, width,
                    std::span(axes).first(runs.run > 1 ? 2 : 1));
      }
    }
  });
}

}  // namespace

void CopyRuns(const Context& context, const TensorView& data, const Runs& runs, int64_t blocks,
              const TensorView& target) {
  constexpr int64_t kFewElements = 12;
  if (target.size() == 0) return;
  if (runs.count * runs.run <= kFewElements && blocks > kFewElements)
    return CopyRunsAcrossBlocks(context, data, runs, blocks, target);
  const int64_t block_length = data.size() / blocks;
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    context.TeamFor(target).ForRanges(blocks * runs.count, [&](int64_t begin, int64_t end) {
      const int64_t run = runs.run;
      const int64_t* starts = runs.starts.data();
      const Word* block = data.as<Word>() + begin / runs.count * block_length;
      Word* to = target.as<Word>() + begin * run;
      for (int64_t first = begin % runs.count; begin < end; first = 0, block += block_length) {
        const int64_t last = std::min(runs.count, first + end - begin);
        if (run == 1) {
#pragma GCC unroll 4
          for (int64_t index = first; index < last; ++index) CopyElement(block[starts[index]], *to++);
        } else {
          for (int64_t index = first; index < last; ++index)
            to = CopyElements(block + starts[index] * run, run, to);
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
