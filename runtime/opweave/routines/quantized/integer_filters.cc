#include "opweave/routines/quantized/integer_filters.h"

#include <numeric>

#include "opweave/base/strided_copy.h"
#include "opweave/base/window.h"
#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

using namespace runtime;

IntegerFilters::IntegerFilters(const TensorView& weights, const TensorView& zeros, int64_t groups,
                               bool joins_taps, InstructionSet instruction_set)
    : kernels_(&microkernels::QuantizedFor(instruction_set)),
      groups_(groups),
      group_inputs_(weights.dims[1]),
      group_outputs_(weights.dims[0] / groups),
      joined_taps_(joins_taps && weights.rank > 2 ? weights.shape().back() : 1),
      segments_(ElementCount(weights.shape().subspan(2)) / joined_taps_),
      steps_(DivideUp(joined_taps_ * group_inputs_, kernels_->step_elements())),
      group_vectors_(DivideUp(group_outputs_, kernels_->lanes)),
      group_strips_(DivideUp(group_outputs_, kernels_->tile_columns)),
      sums_(weights.dims[0]) {
  // So many products of two differences of bytes stay below 2^24.
  constexpr int64_t kMostFloatTaps = 256;
  if (groups > 1 && group_inputs_ == 1 && group_outputs_ == 1 && weights.rank <= 4 &&
      segments_ <= kMostFloatTaps) {
    PackDepthwise(Tensor::CopyOf(weights), zeros, instruction_set);
    return;
  }
  for (int64_t output = 0; output < outputs(); ++output)
    zeros_.push_back(ByteAt(zeros, output) - (weights.element_type == kUint8 ? 128 : 0));
  Pack(Tensor::CopyOf(WithChannelsLast(weights).view()));
  if (std::ranges::count(zeros_, 0) == outputs()) zeros_.clear();
}

void IntegerFilters::PackDepthwise(const Tensor& weights, const TensorView& zeros,
                                   InstructionSet instruction_set) {
  const Tensor floats(kFloat32, weights.shape());
  const std::span values(floats.view().as<float>(), floats.size());
  for (int64_t at = 0; at < weights.size(); ++at) {
    const int32_t value = ByteAt(weights.view(), at) - ByteAt(zeros, at / segments_);
    values[at] = static_cast<float>(value);
    sums_[at / segments_] += value;
  }
  as_floats_.emplace(floats.view(), TensorView(), groups_, false, instruction_set);
  if (kernels_->convolve_depthwise == nullptr || weights.shape() != Shape{groups_, 1, 3, 3} ||
      std::ranges::any_of(values, [](float value) { return value < INT8_MIN || value > INT8_MAX; }))
    return;
  const int64_t block = 4 * kernels_->lanes;
  as_depthwise_bytes_.resize(12 * RoundUp(groups_, block));
  for (int64_t at = 0; at < weights.size(); ++at) {
    const int64_t place = microkernels::DepthwisePlaceOf(at / 9, kernels_->lanes);
    as_depthwise_bytes_[((place / block * 3 + at % 3) * block + place % block) * 4 + at % 9 / 3] =
        static_cast<int8_t>(values[at]);
  }
}

void IntegerFilters::Pack(const Tensor& weights) {
  const int64_t step = kernels_->step_elements();
  const int64_t length = joined_taps_ * group_inputs_;
  const int64_t depth = segments_ * length;
  auto* const bytes = weights.view().as<int8_t>();
  if (weights.element_type() == kUint8) {
    std::transform(bytes, bytes + weights.size(), bytes,
                   [](int8_t byte) { return static_cast<int8_t>(byte ^ INT8_MIN); });
  }
  for (int64_t output = 0; output < outputs(); ++output) {
    const int8_t* row = bytes + output * depth;
    // It wraps around, as the totals do.
    sums_[output] = static_cast<int32_t>(std::accumulate(row, row + depth, 0U) - zeros_[output] * depth);
  }

  // Lays rows of `depth` out as the columns of a strip of this width.
  const auto interleave = [&](const int8_t* from, int64_t columns, const int8_t* to, int64_t width) {
    const int64_t whole_steps = length / step;
    const auto copy = [&](int64_t first_step, int64_t steps, int64_t run) {
      if (steps == 0 || run == 0) return;
      CopyAxis axes[] = {{segments_, length, steps_ * width * step},
                         {steps, step, width * step},
                         {columns, depth, step},
                         {run, 1, 1}};
      StridedCopy(reinterpret_cast<const std::byte*>(from + first_step * step),
                  reinterpret_cast<std::byte*>(const_cast<int8_t*>(to) + first_step * width * step), 1, axes);
    };
    copy(0, whole_steps, step);
    copy(whole_steps, 1, length % step);
  };
  packed_ = Tensor(kInt8, {groups_ * group_vectors_, segments_ * steps_, kernels_->lanes * step});
  Clear(packed_.view());
  for (int64_t index = 0; index < strips(); ++index) {
    const IntegerFilterStrip strip = Strip(index);
    interleave(bytes + strip.columns.begin * depth, strip.columns.size(), strip.weights, strip.width);
  }
  if (std::ranges::count(zeros_, 0) == outputs()) return;
  ones_.resize(segments_ * steps_ * kernels_->lanes * step);
  interleave(std::vector<int8_t>(depth, 1).data(), 1, ones_.data(), kernels_->lanes);
}

IntegerFilterStrip IntegerFilters::Strip(int64_t index) const {
  const int64_t lanes = kernels_->lanes;
  const int64_t group = index / group_strips_;
  const Interval vectors = PartOf(group_vectors_, group_strips_, index % group_strips_);
  const int64_t first = group * group_outputs_;
  return {group,
          {first + vectors.begin * lanes, first + std::min(vectors.end * lanes, group_outputs_)},
          vectors.size() * lanes,
          packed_.view().as<int8_t>() + (group * group_vectors_ + vectors.begin) * segments_ * steps_ *
                                            lanes * kernels_->step_elements()};
}

}  // namespace opweave::routines
