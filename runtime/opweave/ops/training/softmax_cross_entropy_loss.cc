#include "opweave/ops/training/softmax_cross_entropy_loss.h"

#include <algorithm>

#include "opweave/microkernels/exponentials.h"
#include "opweave/ops/common/losses.h"
#include "opweave/routines/floats.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {
namespace {

/// Takes the classes of a few places at a time into rows of C. `logarithms` has no type if it is not wanted.
template <class C>
void PickLogSoftmax(const Context& context, const TensorView& scores, const Targets& targets, double* picked,
                    const TensorView& logarithms) {
  constexpr int64_t kTileElements = 4096;
  const AroundAxis layout(scores.shape(), 1);
  const int64_t classes = layout.length;
  // With one place in each sample, the samples are the places.
  const bool is_flat = layout.inner == 1;
  const int64_t places = is_flat ? layout.outer : layout.inner;
  const int64_t tile_places = std::max<int64_t>(kTileElements / classes, is_flat ? 1 : 16);
  const int64_t tiles = DivideUp(places, tile_places);
  const int64_t strides[] = {is_flat ? classes : 1, layout.inner};
  const auto log_softmax = microkernels::ExponentialsFor<C>(context.instruction_set()).log_softmax;
  const auto run = [&](int64_t begin, int64_t end) {
    const auto rows = context.Scratch<C>(std::min(tile_places, places) * classes);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t sample = tile / tiles;
      const int64_t first = tile % tiles * tile_places;
      const int64_t shape[] = {std::min(tile_places, places - first), classes};
      const auto part_of = [&](const TensorView& whole) {
        const int64_t offset = sample * classes * places + first * strides[0];
        return TensorView{whole.bytes() + offset * ElementSize(whole.element_type),
                          shape,
                          is_flat ? nullptr : strides,
                          2,
                          whole.element_type,
                          Device::kCpu};
      };
      const TensorView dense{rows.data(), shape, nullptr, 2, kElementTypeOf<C>, Device::kCpu};
      routines::CopyFloats(part_of(scores), dense, context.instruction_set(), {});
      for (int64_t row = 0, at = sample * places + first; row < shape[0]; ++row, ++at) {
        log_softmax(&rows[row * classes], classes);
        if (!targets.IsIgnored(at)) picked[at] = rows[row * classes + targets.ClassOf(at)];
      }
      if (logarithms.element_type != kUndefinedType)
        routines::CopyFloats(dense, part_of(logarithms), context.instruction_set(), {});
    }
  };
  routines::ForPieces(context, context.TeamFor(scores), targets.count() / places * tiles,
                      tile_places * classes, run);
}

}  // namespace

void SoftmaxCrossEntropyLossOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                      OutputFacts& outputs) {
  InferLoss(LossOptions::From(attributes), inputs, outputs);
  outputs.Set(kLogProb, inputs[kScores].element_type, inputs[kScores].shape());
}

void SoftmaxCrossEntropyLossOp::Run(const Context& context, const Attributes& attributes,
                                    const Inputs& inputs, Outputs& outputs) {
  const TensorView& scores = inputs[kScores];
  const Targets targets(LossOptions::From(attributes), inputs);
  const TensorView logarithms = outputs.Wants(kLogProb) ? outputs.Make(kLogProb) : TensorView{};
  const auto picked = context.Scratch<double>(targets.count());
  const auto pick = scores.element_type == kFloat64 ? PickLogSoftmax<double> : PickLogSoftmax<float>;
  if (scores.size() > 0) pick(context, scores, targets, picked.data(), logarithms);
  targets.MakeLoss(picked.data(), outputs);
}

}  // namespace opweave::ops
