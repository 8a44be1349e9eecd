// A thin pointwise convolution with the channels first, as the product of its weights and each image. That
// packs nothing. It gives only bare totals, since a product has no scales for its rows.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

struct PointwiseWeights {
  runtime::TensorView values;  ///< Dense, as [outputs, inputs / groups, kernel...].
  runtime::TensorView zeros;   ///< It may have no type.
  int64_t groups;
};

/// A copy that outlives the inputs.
class KeptPointwiseWeights {
 public:
  explicit KeptPointwiseWeights(const PointwiseWeights& weights);

  PointwiseWeights view() const { return {values_.view(), zeros_.view(), groups_}; }

 private:
  runtime::Tensor values_;
  runtime::Tensor zeros_;
  int64_t groups_;
};

/// Whether they have one tap and one zero point, and few inputs or outputs in a group.
bool AreThinAndPointwise(const PointwiseWeights& weights);

/// For such weights. `x` and `y` are dense, and `y` is int32 and not empty. Returns false, and does nothing,
/// if the window has strides or padding, or another way would be quicker.
bool TryAsSmallProducts(const ops::Context& context, const PointwiseWeights& weights,
                        const SlidingWindow& window, const runtime::TensorView& x,
                        const runtime::TensorView& x_zero, const runtime::TensorView& y);

}  // namespace opweave::routines
