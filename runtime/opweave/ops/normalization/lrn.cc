#include "opweave/ops/normalization/lrn.h"

#include "opweave/microkernels/normalization.h"
#include "opweave/ops/common/channels.h"
#include "opweave/ops/common/float_copies.h"
#include "opweave/routines/pooling/driver.h"

namespace opweave::ops {
namespace {

/// A pool that slides along the channels. An even size reaches further forward than back.
routines::PoolProblem SumsOfNeighbours(const routines::ChannelLayout& layout, int64_t size) {
  const int64_t before = std::min((size - 1) / 2, layout.channels - 1);
  const int64_t after = std::min(size / 2, layout.channels - 1);
  routines::SlidingWindow window{.rank = 1};
  window[0] = {.input = layout.channels,
               .output = layout.channels,
               .kernel = before + 1 + after,
               .pad_before = before,
               .pad_after = after};
  if (layout.is_channels_last) return {routines::Pooling::kSum, window, layout.batch * layout.pixels, 1};
  return {routines::Pooling::kSum, window, layout.batch, layout.pixels};
}

}  // namespace

void LrnOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ChannelsOf(inputs, attributes.channels_last);
  if (attributes.size < 1) Fail("size must be at least 1, not ", attributes.size);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void LrnOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                Outputs& outputs) {
  const TensorView output = outputs.Make(kY);
  if (output.size() == 0) return;
  const routines::PoolProblem neighbours =
      SumsOfNeighbours(ChannelsOf(inputs, attributes.channels_last), attributes.size);
  const microkernels::Damping damping{
      attributes.bias, attributes.alpha / static_cast<double>(attributes.size), attributes.beta};
  InComputedType(context, inputs[kX], output, [&](const TensorView& x, const TensorView& y) {
    const auto& kernels = microkernels::NormalizationFor(x.element_type, context.instruction_set());
    const auto bytes = static_cast<int64_t>(ElementSize(x.element_type));
    const auto sums = context.Scratch<std::byte>(x.size() * bytes);
    // y holds the squares until they have been summed.
    routines::ForPieces(context, context.TeamFor(x), x.size(), 1, [&](int64_t begin, int64_t end) {
      kernels.square(x.bytes() + begin * bytes, end - begin, y.bytes() + begin * bytes);
    });
    routines::RunPool(context, neighbours, y, ShapedLike(x, x.element_type, sums.data()));
    routines::ForPieces(context, context.TeamFor(x), x.size(), 1, [&](int64_t begin, int64_t end) {
      const int64_t at = begin * bytes;
      kernels.damp(x.bytes() + at, sums.data() + at, damping, end - begin, y.bytes() + at);
    });
  });
}

}  // namespace opweave::ops
