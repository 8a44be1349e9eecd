#include "opweave/routines/convolution/filters.h"

#include <cmath>
#include <cstring>

#include "opweave/base/strided_copy.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::Matrix;

Filters::Filters(const TensorView& weights, const TensorView& bias, int64_t groups, bool is_transposed,
                 InstructionSet instruction_set, Team team)
    : instruction_set_(instruction_set),
      kernel_(&microkernels::ConvolutionFor(ComputedType(weights.element_type), instruction_set)),
      groups_(groups),
      group_inputs_(is_transposed ? weights.dims[0] / groups : weights.dims[1]),
      group_outputs_(is_transposed ? weights.dims[1] : weights.dims[0] / groups),
      taps_(ElementCount(weights.shape().subspan(2))),
      is_depthwise_(!is_transposed && IsDepthwise(groups, group_inputs_, group_outputs_)),
      group_vectors_(DivideUp(is_depthwise_ ? SpreadStride(groups) : group_outputs_, kernel_->lanes)),
      group_strips_(DivideUp(group_outputs_, kernel_->tile_columns)),
      packed_(ComputedType(weights.element_type),
              {is_depthwise_ ? 1 : groups, 1 + taps_ * group_inputs_, group_vectors_ * kernel_->lanes}) {
  // A group's vectors are shared out evenly, since a narrow strip is slow.
  for (int64_t strip = 1; strip <= group_strips_; ++strip)
    strip_starts_.push_back(strip * group_vectors_ / group_strips_ * kernel_->lanes);
  const Staged staged_weights(weights, instruction_set, team);
  const Staged dense_bias(bias, instruction_set, team);
  const auto width = static_cast<int64_t>(ElementSize(type()));
  const int64_t input_stride = is_transposed ? group_outputs_ * taps_ : taps_;
  const int64_t output_stride = is_transposed ? taps_ : group_inputs_ * taps_;
  team.ForRanges(strips(), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const FilterStrip strip = Strip(index);
      auto* start = static_cast<std::byte*>(const_cast<void*>(strip.bias));
      const int64_t row_bytes = strip.weights.row_stride * width;
      std::memset(start, 0,
                  row_bytes * (strip.columns < strip.weights.row_stride ? 1 + taps_ * group_inputs_ : 1));
      if (dense_bias.data() != nullptr)
        std::memcpy(start, dense_bias.data() + strip.left * width, strip.columns * width);
      if (group_inputs_ == 0) continue;
      const int64_t first = is_transposed
                                ? strip.first_input * input_stride + strip.left % group_outputs_ * taps_
                                : strip.left * output_stride;
      CopyAxis axes[] = {{taps_, width, group_inputs_ * row_bytes},
                         {group_inputs_, input_stride * width, row_bytes},
                         {strip.columns, output_stride * width, width}};
      StridedCopy(staged_weights.data() + first * width, strip.weights.data, width,
                  std::span(axes).subspan(taps_ == 1 ? 1 : 0));
    }
  });
  if (is_transposed && group_inputs_ > 1 && group_outputs_ < std::min(taps_, kernel_->lanes) &&
      weights.size() > 0) {
    dense_ = Tensor(type(), {weights.size()});
    std::memcpy(dense_.view().data, staged_weights.data(), weights.size() * width);
  }
  if (!is_depthwise_) return;
  VisitReal(type(), [&]<class T>(std::type_identity<T>) {
    const std::span all(packed_.view().as<T>(), packed_.size());
    ignores_zeros_ =
        std::ranges::all_of(all, [](T weight) { return std::isfinite(weight); }) &&
        std::ranges::none_of(all.first(groups), [](T bias) { return bias == 0 && std::signbit(bias); });
  });
}

FilterStrip Filters::Strip(int64_t index) const {
  const int64_t lanes = kernel_->lanes;
  const int64_t rows = 1 + taps_ * group_inputs_;
  const Matrix all(packed_.data(), type(), group_vectors_ * lanes);
  if (is_depthwise_) return {0, groups_, 0, all.From(1), all.data};
  // A division would take as long as a small strip does.
  const int64_t group = groups_ == 1 ? 0 : group_strips_ == 1 ? index : index / group_strips_;
  const int64_t left = strip_starts_[index - group * group_strips_];
  const int64_t right = strip_starts_[index - group * group_strips_ + 1];
  Matrix strip = all.From(group * rows, left * rows);
  strip.row_stride = right - left;
  return {group * group_outputs_ + left, std::min(right, group_outputs_) - left, group * group_inputs_,
          strip.From(1), strip.data};
}

FilterStrip Filters::Channel(int64_t index) const {
  const Matrix column = Matrix(packed_.data(), type(), group_vectors_ * kernel_->lanes).From(0, index);
  return {index, 1, index, column.From(1), column.data};
}

Interval Filters::ColumnsOf(Interval strips) const {
  const FilterStrip last = Strip(strips.end - 1);
  return {Strip(strips.begin).left, last.left + last.columns};
}

}  // namespace opweave::routines
